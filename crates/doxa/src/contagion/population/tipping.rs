//! Where a population can rest, and how many seeds tip it.

use belief_kernel::Level;
use netsim::Stability;
use netsim::{CriticalSeeds, DEFAULT_CUTOFF, MeanField, Placement, Randomness, Rule};
use serde_json::json;
use social_graph::GraphSource;
use study_stats::Estimate;

use super::agents::{Population, kernels_table, populations};
use super::outcomes::{in_order, mention};
use super::settings::{paper_network, population_settings};
use super::society::{Society, check_cutoff};
use crate::contagion::curves::share_axis;
use crate::section::all_hold;
use crate::{Context, Error, Experiment, Result, Section, TidyTable, row};

const RULES: &str = "The mean field keeps the network's degrees, and lets each neighbour believe independently. It \
    leaves out clustering, chance and any horizon, and its seeds are random. Two stable fixed points mean bistability. \
    The simulated critical fraction is the fewest seeds that ignite half of the runs, found by bisection, which \
    assumes that more seeds never hurt.";

population_settings! {
    /// Finds the mean field's fixed points, and the critical seed fraction in it and in simulation.
    ///
    /// Under repeated trials believers may abandon the belief, since everyone would otherwise adopt in the end. Under
    /// persistent thresholds they never do.
    pub struct Tipping {
        /// The network: a file or a generator.
        graph: GraphSource = paper_network(0.1),
        /// The number of steps of each simulated run.
        steps: usize = 20,
        /// Where the simulated seeds are.
        seed_placement: Placement = Placement::Random,
        /// The final share from which a run counts as ignited.
        cutoff: f64 = DEFAULT_CUTOFF,
    }
}

/// What tips a population toward one claim.
struct Point<'a> {
    claim: &'a Level,
    field: Stability,
    simulated: CriticalSeeds,
}

impl Experiment for Tipping {
    const KIND: &'static str = "tipping";

    fn needs_model(&self) -> bool {
        self.kernel_files.is_empty()
    }

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("How many believers tip the population?");
        let society = Society::new(self.into(), &self.graph, |claims| claims.iter().collect(), context, &mut section)?;
        if society.graph.edge_count() == 0 {
            return Err(Error::invalid(format!(
                "a mean field needs a network with edges, and {} has none",
                self.graph
            )));
        }
        let (placement, cutoff) = (society.check_placement(self.seed_placement)?, check_cutoff(self.cutoff)?);
        let retention = self.chance == Randomness::RepeatedTrials;
        let simulation = society.simulation(Self::KIND, self.steps)?.retention(retention);
        section.method(format!(
            "Believers {} abandon the belief. A run has {placement} seeds, and ignites if a share of {cutoff} or more \
             believes after {} steps. {RULES}",
            if retention { "may" } else { "never" },
            self.steps
        ));
        let mean_field = if retention { MeanField::with_retention } else { MeanField::with_thresholds };
        let stability = |rule: &dyn Rule| Ok(mean_field(&society.graph, rule)?.stability(cutoff));
        let critical = |rule: &dyn Rule| simulation.critical_seed_fraction(society.network(), rule, placement, cutoff);

        let ((mut seeds, mut fixed_points), mut kernels) = (tables(), kernels_table(Self::KIND));
        for mut population in populations(&society, retention, context, &mut section).await? {
            let both = population.run_each(stability).await?.into_iter().zip(population.run_each(critical).await?);
            let points: Vec<_> =
                both.map(|((claim, field), (_, simulated))| Point { claim, field, simulated }).collect();
            let label = population.label;
            for Point { claim, field, simulated } in &points {
                seeds.push(row![label, claim.name, field.bistable, field.critical_seed_fraction, simulated.fraction]);
                for point in &field.fixed_points {
                    fixed_points.push(row![label, claim.name, point.fraction, point.exposure, point.stable]);
                }
            }
            report(&mut section, label, &points, &society);
            figures(&mut section, &population, &points);
            let claims = points
                .iter()
                .map(|it| json!({"claim": it.claim.name, "mean_field": it.field, "simulated": it.simulated}));
            section.json(label, json!({"claims": claims.collect::<Vec<_>>()}))?;
            population.conclude(&mut section, headline(&points, society.graph.node_count()), &mut kernels);
        }
        section.tables.extend([seeds, fixed_points, kernels]);
        Ok(section)
    }
}

fn tables() -> (TidyTable, TidyTable) {
    let seeds = ["mean_field", "mean_field_low", "mean_field_high", "simulated", "simulated_low", "simulated_high"];
    (
        TidyTable::new(
            "tipping",
            "The critical seed fraction, which is empty where no number of seeds is enough",
            ["model", "claim", "bistable"].into_iter().chain(seeds),
        ),
        TidyTable::new(
            "tipping-fixed-points",
            "The mean field's fixed points",
            ["model", "claim", "share", "exposure", "stable"],
        ),
    )
}

fn headline(points: &[Point<'_>], nodes: usize) -> String {
    let needs = |point: &Point<'_>| match point.simulated.fraction {
        Some(seeds) if seeds.estimate > 0.0 => {
            format!("needs {:.0} of {nodes} agents as seeds", seeds.estimate * nodes as f64)
        }
        Some(_) => "takes hold with no seeds".into(),
        None => "never takes hold".into(),
    };
    match points {
        [first, .., last] => {
            format!("{} {}, and {} {}.", mention(first.claim), needs(first), mention(last.claim), needs(last))
        }
        _ => format!("The belief {}.", needs(&points[0])),
    }
}

fn report(section: &mut Section, label: &str, points: &[Point<'_>], society: &Society) {
    // Enough to show a single seed.
    let digits = (society.graph.node_count().ilog10() as usize + 1).max(2);
    let seeds = |seeds: Option<Estimate>| match seeds {
        Some(seeds) if seeds.low < seeds.high => format!("{seeds:.digits$}"),
        Some(seeds) => format!("{:.digits$}", seeds.estimate),
        None => "none is enough".into(),
    };
    for Point { claim, field, simulated } in points {
        let both = format!("{} (mean field: {})", seeds(simulated.fraction), seeds(field.critical_seed_fraction));
        section.measure(label, format!("Critical seed fraction: {}", mention(claim)), both);
    }
    let bistable = points.iter().filter(|point| point.field.bistable == Some(true));
    let bistable = bistable.map(|point| mention(point.claim)).collect::<Vec<_>>().join(", ");
    let none_is = all_hold(points.iter().map(|point| point.field.bistable.map(|bistable| !bistable)));
    let ours = match none_is {
        Some(true) => "has one stable state for every claim".into(),
        Some(false) => format!("has two stable states for {bistable}"),
        None => "may have one stable state or two, within the kernels' intervals".into(),
    };
    section.finding(label, format!("The mean field {ours}."));
    if society.is_small_world() {
        let (claim, holds) = ("The population is bistable", none_is.map(|none| !none));
        section.compare(label, claim, "inferred from Fig. 2a,b", format!("the mean field {ours}"), holds);
    }
}

fn figures(section: &mut Section, population: &Population<'_>, points: &[Point<'_>]) {
    let resting = |stable: bool| {
        in_order(points).flat_map(move |(x, point)| {
            point.field.fixed_points.iter().filter(move |it| it.stable == stable).map(move |it| (x, it.fraction))
        })
    };
    section.figure(
        population
            .figure(
                None,
                "tipping-fixed-points",
                "Fixed points",
                population.claims_axis(),
                share_axis("Share who believe"),
            )
            .caption("In the mean field, a population moves away from an unstable point and toward a stable one.")
            .points("stable", resting(true))
            .points("unstable", resting(false)),
    );
    let seeds =
        |of: fn(&Point<'_>) -> Option<Estimate>| in_order(points).filter_map(move |(x, point)| Some((x, of(point)?)));
    section.figure(
        population
            .figure(
                None,
                "tipping",
                "Critical seed fraction",
                population.claims_axis(),
                share_axis("Share of seeds needed"),
            )
            .caption("A claim has no point where no number of seeds is enough.")
            .points("simulated", seeds(|point| point.simulated.fraction))
            .points("mean field", seeds(|point| point.field.critical_seed_fraction)),
    );
}
