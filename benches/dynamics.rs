//! Classical dynamics on a million agents, and the validity test on a million rows.
//!
//! `peers/compare_fj.py` runs the `fj limit` group, and times SciPy on the problem that it leaves behind.

use std::cell::LazyCell;
use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use opinion_dynamics::{Laplacian, Model, Signed};
use social_graph::{Graph, Topology};
use study_stats::Seed;
use study_tables::Table;
use validity_diag::{Log, Scale};

const AGENTS: usize = 1_000_000;

fn main() {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(1));
    let mut criterion = quick.measurement_time(Duration::from_millis(100)).configure_from_args();
    let network = LazyCell::new(|| Topology::watts_strogatz(AGENTS, 6, 0.1).unwrap().generate(Seed::new(1)));
    let starts: Vec<f64> = (0..AGENTS as u64).map(|agent| 100.0 * Seed::new(2).index(agent).uniform()).collect();

    let mut group = criterion.benchmark_group("fj limit");
    for gamma in [0.43, 0.99] {
        let (model, mut limit) = (Model::fj(gamma).unwrap(), None);
        group.sampling_mode(SamplingMode::Flat).bench_function(gamma.to_string(), |bench| {
            let network: &Graph = &network;
            bench.iter(|| limit = Some(model.limit(network, &starts).unwrap()));
        });
        if let Some(limit) = limit {
            save("edges", network.edges().flat_map(|edge| [edge.source as f64, edge.target as f64]));
            save("starts", starts.iter().copied());
            save(&format!("limit-{gamma}"), limit);
        }
    }
    group.finish();

    let mut group = criterion.benchmark_group("20 rounds");
    let altafini = Signed { laplacian: Laplacian::Altafini, ..Signed::default() };
    let models = [Model::fj(0.43), Model::degroot(0.43), Model::bounded(1.0, 20.0), Model::signed(0.43, altafini)];
    for (name, model) in ["fj", "degroot", "bounded", "signed"].into_iter().zip(models.map(Result::unwrap)) {
        group.sampling_mode(SamplingMode::Flat).bench_function(name, |bench| {
            let network: &Graph = &network;
            bench.iter(|| model.after(network, &starts, 20).unwrap());
        });
    }
    group.finish();

    criterion.bench_function("diagnose a million rows", |bench| {
        let table = Table::from_text("log", log(1_000_000));
        bench.iter(|| Log::read(&table, Scale::default()).unwrap().evidence(None).unwrap().diagnose().unwrap());
    });
    criterion.final_summary();
}

/// Runs of 20 agents and five rounds.
fn log(rows: u64) -> String {
    (0..rows).fold("run,round,agent,opinion\n".to_owned(), |mut text, row| {
        let opinion = (row / 100 % 70) as f64 + 30.0 * Seed::new(3).index(row).uniform();
        writeln!(text, "{},{},{},{opinion:.2}", row / 100, row / 20 % 5, row % 20).unwrap();
        text
    })
}

/// Writes numbers for `numpy.fromfile`.
fn save(name: &str, numbers: impl IntoIterator<Item = f64>) {
    let bytes: Vec<u8> = numbers.into_iter().flat_map(f64::to_ne_bytes).collect();
    std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fj-{name}")), bytes).unwrap();
}
