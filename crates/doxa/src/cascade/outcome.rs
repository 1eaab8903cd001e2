//! What a cascade found, and its findings, figures and large tables.

use std::io;

use netsim::{Cascades, Ignition};
use serde::Serialize;
use social_graph::{Graph, Summary};
use study_report::words::percent;
use study_stats::Estimate;
use study_tables::TableWriter;

use crate::{Axis, Figure, Section};

/// The most points drawn on one line. The tables keep them all.
const MAX_POINTS: usize = 500;
const MAX_TRACES: usize = 20;
const MAX_SHOWN_BLOCKS: usize = 20;
const BINS: usize = 20;

/// The runs of a [`Cascade`](super::Cascade).
#[derive(Clone, Debug, Serialize)]
pub struct CascadeRuns {
    /// The one network, or the mean of the runs' own.
    pub graph: Summary,
    /// The number of agents who believe at the start.
    pub seeds: usize,
    /// The number who believe throughout.
    pub zealots: usize,
    /// The number who never believe.
    #[serde(skip_serializing_if = "is_zero")]
    pub sceptics: usize,
    /// The number of steps.
    pub steps: usize,
    /// Where runs end.
    #[serde(flatten)]
    pub everyone: Ending,
    /// The same in each group or else each block, if there are any and several runs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Ending>,
    /// Whether most runs end with few believers or with many.
    pub bimodal: bool,
    /// The mean believing share at the start and after each step.
    pub mean_trajectory: Vec<f64>,
    /// Each run's believing share at the end.
    pub final_fraction: Vec<f64>,
    /// All that was recorded.
    #[serde(skip)]
    pub runs: Cascades,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Where runs end. A single run has no estimates.
#[derive(Clone, Debug, Serialize)]
pub struct Ending {
    /// The roster's group that this is about, if it is about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// The mean believing share.
    pub mean_final_fraction: Option<Estimate>,
    /// The chance of reaching the cutoff.
    pub ignition_probability: Option<Estimate>,
}

impl CascadeRuns {
    pub(super) fn new(runs: Cascades, ignition: Option<&Ignition>, [seeds, zealots, sceptics]: [usize; 3]) -> Self {
        let ending = |it: Option<&Ignition>| Ending {
            group: it.and_then(|it| it.group.clone()),
            mean_final_fraction: it.map(|it| it.mean_final),
            ignition_probability: it.map(|it| it.probability),
        };
        let (networks, mean_trajectory) = (runs.networks(), runs.mean_trajectory());
        let mean = |of: fn(&Summary) -> f64| networks.iter().map(of).sum::<f64>() / networks.len() as f64;
        Self {
            graph: Summary {
                edges: mean(|network| network.edges as f64).round() as usize,
                components: mean(|network| network.components as f64).round() as usize,
                clustering: mean(|network| network.clustering),
                mean_degree: mean(|network| network.mean_degree),
                ..networks[0]
            },
            seeds,
            zealots,
            sceptics,
            steps: mean_trajectory.len() - 1,
            everyone: ending(ignition),
            blocks: ignition.iter().flat_map(|it| &it.blocks).map(|block| ending(Some(block))).collect(),
            bimodal: ignition.is_some_and(Ignition::is_bimodal),
            mean_trajectory,
            final_fraction: runs.final_fractions(),
            runs,
        }
    }

    pub(super) fn report(&self, section: &mut Section, cutoff: f64) {
        let Self { steps, mean_trajectory: means, final_fraction: finals, runs, .. } = self;
        section.headline(None, format!("In the end {} of agents believe, on average.", percent(means[*steps])));
        let end = match self.everyone.mean_final_fraction {
            Some(mean) => format!("{mean:.3}, on average over {} runs", finals.len()),
            None => format!("{:.3}. One run gives no interval", means[*steps]),
        };
        section.finding(None, format!("By step {steps} the believing share has gone from {:.3} to {end}.", means[0]));
        let drawn = || (0..*steps).step_by(1 + steps / MAX_POINTS).chain([*steps]);
        let path = |shares: &[f64]| drawn().map(|at| (at as f64, shares[at])).collect::<Vec<_>>();
        let spread = Figure::new("spread", "Spread of the belief", "Step", Axis::share("Believing share"));
        let traces = (0..MAX_TRACES).map_while(|replicate| runs.trajectory(replicate));
        let spread = traces.fold(spread, |figure, shares| figure.trace("Single runs", path(&shares)));
        section.figure(spread.line("Mean of all runs", path(means)));

        if let Ending { mean_final_fraction: Some(mean), ignition_probability: Some(chance), .. } = self.everyone {
            section.finding(None, format!("The chance that a run ends with a share of {cutoff} or more is {chance}."));
            if self.bimodal {
                let text = "Most runs end with few believers or with many, so the mean describes neither kind.";
                section.finding(None, text);
            }
            let outcomes = Figure::new("outcomes", "Where runs end", Axis::share("Final believing share"), "Runs");
            section.figure(outcomes.histogram("", finals, (0.0, 1.0), BINS).vertical("Ignition cutoff", cutoff));
            section.measure(None, "Mean final fraction", format!("{mean:.3}"));
            section.measure(None, "Ignition probability", chance);
        }
        let in_blocks = self.blocks.iter().filter_map(|it| it.mean_final_fraction);
        for (block, mean) in in_blocks.enumerate().take(MAX_SHOWN_BLOCKS) {
            let group = runs.group_names().get(block).cloned().unwrap_or_else(|| format!("block {block}"));
            section.measure(None, format!("Mean final fraction in {group}"), format!("{mean:.3}"));
        }
        section.measure(None, "Nodes", self.graph.nodes);
        section.measure(None, "Edges", self.graph.edges);
        section.measure(None, "Clustering", format!("{:.3}", self.graph.clustering));
        let (networks, parts) = (runs.networks(), self.graph.components);
        match (networks.iter().filter(|network| network.components > 1).count(), networks.len()) {
            (0, _) => {}
            (_, 1) => section.finding(None, format!("The network is in {parts} parts that no edge joins.")),
            (split, all) => section.finding(None, format!("{split} of the {all} networks are not connected.")),
        }
    }

    /// The tables that can run to millions of rows, which as text take a tenth of the memory of a tidy table.
    pub(super) fn records(&self, section: &mut Section, graph: &Graph, trajectories: bool) -> io::Result<()> {
        let text = |writer: TableWriter<Vec<u8>>| String::from_utf8(writer.finish()?).map_err(io::Error::other);
        let mut write = |name, columns: [&str; 3], groups: &mut dyn Iterator<Item = Vec<f64>>| {
            let mut writer = TableWriter::new(Vec::new(), columns)?;
            for (group, shares) in groups.enumerate() {
                for (at, share) in shares.into_iter().enumerate() {
                    writer.row([group.into(), at.into(), share.into()])?;
                }
            }
            text(writer).map(|text| section.file(name, text))
        };
        let names = self.runs.group_names();
        if graph.blocks().is_some() && names.is_empty() {
            let blocks = self.runs.block_final_fractions();
            write("cascade_blocks.csv", ["block", "replicate", "final_fraction"], &mut blocks.into_iter())?;
        }
        if trajectories {
            let mut runs = (0..).map_while(|replicate| self.runs.trajectory(replicate));
            write("trajectories.csv", ["replicate", "step", "fraction"], &mut runs)?;
        }
        if !names.is_empty() {
            let mut writer = TableWriter::new(Vec::new(), ["group", "replicate", "final_fraction"])?;
            for (name, shares) in names.iter().zip(self.runs.block_final_fractions()) {
                for (replicate, share) in shares.into_iter().enumerate() {
                    writer.row([name.as_str().into(), replicate.into(), share.into()])?;
                }
            }
            section.file("cascade_groups.csv", text(writer)?);
        }
        if self.runs.adoption_times(0).is_some() {
            let mut writer = TableWriter::new(Vec::new(), ["replicate", "node", "step"])?;
            for (replicate, times) in (0..).map_while(|replicate| self.runs.adoption_times(replicate)).enumerate() {
                for (node, step) in times.into_iter().enumerate() {
                    writer.row([replicate.into(), graph.label(node).into(), step.into()])?;
                }
            }
            section.file("adoption_times.csv", text(writer)?);
        }
        Ok(())
    }
}
