//! Kernels whose wordings differ.

use belief_kernel::{Caveat, Condition, Decision, Kernel, MeasuredKernel, Prompts};
use llm_backend::Readout;
use netsim::Simulation;
use pollster::block_on;
use social_graph::Topology;
use study_stats::mean_interval;
use study_tables::Table;

use crate::scripted::{Scripted, assert_close, exact, share, text};

/// The place of a prompt's wording among the built-in ones.
fn wording(prompt: &str) -> usize {
    let is_start = |template: &str| prompt.starts_with(template.split("{{").next().unwrap());
    Prompts::default().wordings.iter().position(|it| is_start(&it.adopt) || is_start(&it.retain)).unwrap()
}

fn measure(model: &Scripted) -> (MeasuredKernel, MeasuredKernel) {
    block_on(model.probe(Prompts::default()).measure_both(&Condition::new("x"))).unwrap()
}

fn reread(json: String) -> Kernel {
    Kernel::read(&Table::from_text("kernel.json", json)).unwrap()
}

#[test]
fn a_saved_kernel_keeps_its_wordings_and_a_cascade_covers_them() {
    let chances = [0.01, 0.02, 0.05, 0.1, 0.2, 0.4];
    let (adopt, retain) = measure(&Scripted::with_chance(move |query| chances[wording(text(query))]));
    let kernel = Kernel::measured(&adopt, Some(&retain)).unwrap();
    assert_eq!(reread(kernel.to_json()), kernel);

    let ends = chances.map(|chance| 1.0 - (1.0_f64 - chance).powi(10));
    let (ring, simulation) = (Topology::ring(200, 2).unwrap(), Simulation::new(10).replicates(120));
    let (found, expected) = (simulation.ignition(&ring, &kernel, 0.5).unwrap(), mean_interval(&ends).unwrap());
    let found = found.mean_final;
    assert!((found.low - expected.low).abs() < 0.02 && (found.high - expected.high).abs() < 0.02, "{found}");
    let mixed = simulation.ignition(&ring, &kernel.averaged(), 0.5).unwrap().mean_final;
    assert!((mixed.estimate - (1.0 - 0.87_f64.powi(10))).abs() < 0.01 && mixed.half_width() < 0.01, "{mixed}");
    assert_close(adopt.across_wordings().unwrap()[0].high, mean_interval(&chances).unwrap().high);
}

#[test]
fn caveats_are_saved_and_a_table_shows_those_of_its_shape() {
    let (adopt, _) = measure(&Scripted::new(|_| Ok(vec![exact(0.03), exact(0.01)])));
    let kernel = Kernel::measured(&adopt, None).unwrap();
    let saved = reread(kernel.to_json());
    assert!(matches!(saved.caveats(), [(Decision::Adopt, Caveat::NotAnswering { .. }), (_, Caveat::Flat { .. })]));
    let table = Kernel::read(&Table::from_text("kernel.csv", kernel.to_csv())).unwrap();
    assert!(matches!(table.caveats(), [(_, Caveat::Flat { .. })]));
}

#[test]
fn a_kernel_of_format_1_was_read_by_its_first_token_with_no_opening() {
    let point = r#"{ "estimate": 0.5, "low": 0.5, "high": 0.5, "readout": "exact" }"#;
    let record =
        r#"{ "model": { "name": "m", "details": {} }, "condition": { "claim": "x" }, "prompts": { "peers": 1 } }"#;
    let kernel =
        reread(format!(r#"{{ "format": 1, "record": {record}, "adopt": [{point}, {point}], "retain": null }}"#));
    let record = kernel.record().unwrap();
    assert_eq!((record.method.readout, record.prompts.reply_opening.as_str()), (Readout::FirstToken, ""));
    assert!(matches!(kernel.caveats(), [(_, Caveat::Flat { .. })]));
}

#[test]
fn log_odds_show_a_shift_that_the_floor_hides_from_thresholds() {
    let shifts = [0.5, 0.7, 0.9, 1.1, 1.3, 1.5];
    let at = |scale: f64| {
        let logit = move |query: &_| share(query) - 6.0 - scale * shifts[wording(text(query))];
        measure(&Scripted::with_chance(move |query| 1.0 / (1.0 + (-logit(query)).exp()))).0
    };
    let (easier, harder) = (at(0.0), at(1.0));
    assert_eq!(harder.curve().unwrap().needs_more_than(&easier.curve().unwrap()), None);
    assert_close(harder.log_odds_below(&easier).unwrap().low, mean_interval(&shifts).unwrap().low);
}
