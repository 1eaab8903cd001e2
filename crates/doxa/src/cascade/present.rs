//! Cascades as findings, tables and figures.

use std::io;

use netsim::{Cascades, Ignition, Placement, Randomness, Schedule, Selection};
use serde::Serialize;
use serde_json::json;
use social_graph::{Graph, GraphSource, Summary};
use study_stats::Estimate;
use study_tables::TableWriter;

use super::Cascade;
use crate::{Axis, Error, Figure, Result, Section, TidyTable, row};

/// The most points drawn on one line. The tables keep them all.
const MAX_POINTS: usize = 500;
const MAX_TRACES: usize = 20;
const MAX_SHOWN_BLOCKS: usize = 20;
const BINS: usize = 20;

#[derive(Serialize)]
struct Fields {
    seeds: usize,
    zealots: usize,
    steps: usize,
    mean_final_fraction: Option<Estimate>,
    ignition_probability: Option<Estimate>,
    mean_trajectory: Vec<f64>,
    final_fraction: Vec<f64>,
}

/// `cast` holds the seeds and the zealots. A single run has no `ignition`.
pub(super) fn results(
    section: &mut Section,
    settings: &Cascade,
    graph: &Graph,
    cast: &[Selection; 2],
    cascades: &Cascades,
    ignition: Option<&Ignition>,
) -> Result<()> {
    let (finals, trajectory) = (cascades.final_fractions(), cascades.mean_trajectory());
    let [seeds, zealots] = cast.each_ref().map(|selection| selection.count(graph.node_count()));
    let cautions = std::mem::take(&mut section.findings);
    findings(section, settings, &trajectory, ignition);
    section.findings.extend(cautions);
    network(section, graph, cascades.networks())?;
    methods(section, settings, graph, cast);
    tables(section, &finals, &trajectory);
    if let Some(ignition) = ignition.filter(|ignition| !ignition.blocks.is_empty()) {
        blocks(section, &ignition.blocks)?;
    }
    records(section, settings, graph, cascades).map_err(Error::Output)?;
    figures(section, settings, cascades, &finals, &trajectory);
    section.json(
        None,
        Fields {
            seeds,
            zealots,
            steps: settings.steps,
            mean_final_fraction: ignition.map(|ignition| ignition.mean_final),
            ignition_probability: ignition.map(|ignition| ignition.probability),
            mean_trajectory: trajectory,
            final_fraction: finals,
        },
    )
}

fn findings(section: &mut Section, settings: &Cascade, trajectory: &[f64], ignition: Option<&Ignition>) {
    let (steps, runs) = (settings.steps, settings.replicates);
    section.headline(None, format!("In the end {:.0}% of agents believe, on average.", 100.0 * trajectory[steps]));
    let opening = format!("By step {steps} the believing share has gone from {:.3} to", trajectory[0]);
    let Some(ignition) = ignition else {
        section.finding(None, format!("{opening} {:.3}. One run gives no interval.", trajectory[steps]));
        return;
    };
    section.finding(None, format!("{opening} {:.3}, on average over {runs} runs.", ignition.mean_final));
    section.finding(
        None,
        format!("The chance that a run ends with a share of {} or more is {}.", settings.cutoff, ignition.probability),
    );
    if ignition.is_bimodal() {
        section.finding(None, "Most runs end with few believers or with many, so the mean describes neither kind.");
    }
    section.measure(None, "Mean final fraction", format!("{:.3}", ignition.mean_final));
    section.measure(None, "Ignition probability", ignition.probability);
}

/// Describes the one network, or the mean of the replicates' own.
fn network(section: &mut Section, graph: &Graph, networks: &[Summary]) -> Result<()> {
    let mean = |of: fn(&Summary) -> f64| networks.iter().map(of).sum::<f64>() / networks.len() as f64;
    let whole = |mean: f64| mean.round() as usize;
    let summary = Summary {
        edges: whole(mean(|network| network.edges as f64)),
        components: whole(mean(|network| network.components as f64)),
        clustering: mean(|network| network.clustering),
        mean_degree: mean(|network| network.mean_degree),
        ..networks[0]
    };
    section.measure(None, "Nodes", summary.nodes);
    section.measure(None, "Edges", summary.edges);
    section.measure(None, "Clustering", format!("{:.3}", summary.clustering));
    match networks.iter().filter(|network| network.components > 1).count() {
        0 => {}
        _ if networks.len() == 1 => {
            section.finding(None, format!("The network is in {} parts that no edge joins.", summary.components));
        }
        split => section.finding(None, format!("{split} of the {} networks are not connected.", networks.len())),
    }
    if graph.is_weighted() {
        section.caution(None, "The network's weights play no part in a cascade: every neighbour counts as one peer.");
    }
    section.json(None, json!({ "graph": summary }))
}

fn methods(section: &mut Section, settings: &Cascade, graph: &Graph, [seeds, zealots]: &[Selection; 2]) {
    let network = match &settings.graph {
        GraphSource::Generated(topology) if settings.redraw => format!("Each run has its own draw of {topology}"),
        GraphSource::Generated(topology) => format!("All runs share one draw of {topology}"),
        GraphSource::File(path) => format!("All runs are on the network in {}", path.display()),
    };
    let group = |selection: &Selection| {
        let place = match selection {
            _ if selection.count(graph.node_count()) == 0 => return "none".to_owned(),
            Selection::Listed(_) => "chosen by name",
            Selection::Fraction(_, placement) | Selection::Count(_, placement) => match placement {
                Placement::Random => "at random",
                Placement::Clustered => "clustered round a random agent",
                Placement::HighestDegree => "those of highest degree",
                Placement::FirstBlock => "in the first block",
            },
        };
        format!("{}, {place}", selection.count(graph.node_count()))
    };
    section.method(format!(
        "{network}. Seeds, who believe at the start: {}. Zealots, who believe throughout and count as believers: {}.",
        group(seeds),
        group(zealots)
    ));
    let order = match settings.schedule {
        Schedule::Synchronous => "all at once",
        Schedule::RandomSequential => "one at a time in a fresh random order",
    };
    let chance = match settings.chance {
        Randomness::RepeatedTrials => "Every decision is a new trial, so the result depends on the number of steps",
        Randomness::PersistentThresholds => "Each agent keeps one random threshold for the whole run",
    };
    let retention = if settings.retention { "keep the belief with the chance p_retain" } else { "never abandon it" };
    section.method(format!(
        "In each step agents decide {order}, by the kernel's row nearest to their share of believing neighbours (ties \
         rounded {}). {chance}. Believers {retention}. Intervals are 95%: t for a mean, Wilson for a probability.",
        settings.rounding
    ));
}

fn tables(section: &mut Section, finals: &[f64], trajectory: &[f64]) {
    let mut table = TidyTable::new("cascade", "Each run's believing share at the end", ["replicate", "final_fraction"]);
    finals.iter().enumerate().for_each(|(replicate, fraction)| table.push(row![replicate, fraction]));
    section.table(table);

    let mut table =
        TidyTable::new("mean_trajectory", "The mean believing share at each step", ["step", "mean_fraction"]);
    trajectory.iter().enumerate().for_each(|(step, fraction)| table.push(row![step, fraction]));
    section.table(table);
}

fn blocks(section: &mut Section, blocks: &[Ignition]) -> Result<()> {
    for (block, outcome) in blocks.iter().enumerate().take(MAX_SHOWN_BLOCKS) {
        section.measure(None, format!("Mean final fraction in block {block}"), format!("{:.3}", outcome.mean_final));
    }
    let fields =
        |it: &Ignition| json!({ "mean_final_fraction": it.mean_final, "ignition_probability": it.probability });
    section.json(None, json!({ "blocks": blocks.iter().map(fields).collect::<Vec<_>>() }))
}

/// The tables that can run to millions of rows, which as text take a tenth of the memory of a [`TidyTable`].
fn records(section: &mut Section, settings: &Cascade, graph: &Graph, cascades: &Cascades) -> io::Result<()> {
    let text = |writer: TableWriter<Vec<u8>>| String::from_utf8(writer.finish()?).map_err(io::Error::other);
    if graph.blocks().is_some() {
        let mut writer = TableWriter::new(Vec::new(), ["block", "replicate", "final_fraction"])?;
        for (block, finals) in cascades.block_final_fractions().into_iter().enumerate() {
            for (replicate, fraction) in finals.into_iter().enumerate() {
                writer.row([block.into(), replicate.into(), fraction.into()])?;
            }
        }
        section.file("cascade_blocks.csv", text(writer)?);
    }
    if settings.trajectories {
        let mut writer = TableWriter::new(Vec::new(), ["replicate", "step", "fraction"])?;
        for replicate in 0..settings.replicates {
            for (step, fraction) in cascades.trajectory(replicate).into_iter().flatten().enumerate() {
                writer.row([replicate.into(), step.into(), fraction.into()])?;
            }
        }
        section.file("trajectories.csv", text(writer)?);
    }
    if settings.adoption_times {
        let mut writer = TableWriter::new(Vec::new(), ["replicate", "node", "step"])?;
        for replicate in 0..settings.replicates {
            for (node, step) in cascades.adoption_times(replicate).into_iter().flatten().enumerate() {
                writer.row([replicate.into(), graph.label(node).into(), step.into()])?;
            }
        }
        section.file("adoption_times.csv", text(writer)?);
    }
    Ok(())
}

fn figures(section: &mut Section, settings: &Cascade, cascades: &Cascades, finals: &[f64], trajectory: &[f64]) {
    let steps: Vec<usize> =
        (0..settings.steps).step_by(1 + settings.steps / MAX_POINTS).chain([settings.steps]).collect();
    let path = |shares: &[f64]| steps.iter().map(|&step| (step as f64, shares[step])).collect::<Vec<_>>();
    let share = |label: &str| Axis::new(label).range(0.0, 1.0);
    let spread = Figure::new("spread", "Spread of the belief", "Step", share("Believing share"));
    let traces = (0..MAX_TRACES).map_while(|replicate| cascades.trajectory(replicate));
    let spread = traces.fold(spread, |figure, shares| figure.trace("Single runs", path(&shares)));
    section.figure(spread.line("Mean of all runs", path(trajectory)));
    if finals.len() > 1 {
        let outcomes = Figure::new("outcomes", "Where runs end", share("Final believing share"), "Runs");
        section.figure(outcomes.histogram("", finals, (0.0, 1.0), BINS).vertical("Ignition cutoff", settings.cutoff));
    }
}
