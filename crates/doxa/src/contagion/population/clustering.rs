//! Whether a belief spreads further on clustered networks than on random ones: panel 2c.

use belief_kernel::Level;
use netsim::{Arm, ClusteringComparison, DEFAULT_CUTOFF, Placement, Rule, Selection, Simulation};
use serde_json::json;
use social_graph::{GraphSource, Topology};
use study_stats::{Estimate, MannWhitney};

use super::agents::{Population, kernels_table, populations};
use super::outcomes::{Outcomes, SHOWN_BLOCKS, groups, in_order, mention, percent};
use super::settings::{paper_network, population_settings};
use super::society::{Society, check_cutoff};
use crate::contagion::curves::share_axis;
use crate::{Axis, Cell, Context, Error, Experiment, Figure, Result, Section, TidyTable, row};

/// A setting is marginal if it converts more than this share of the agents who are not seeds, and leaves as many.
const MARGIN: f64 = 0.1;
const SIGNIFICANT: f64 = 0.05;
/// By how much a network's clustering must exceed its control's for it to count as clustered.
const MORE_CLUSTERED: f64 = 0.05;
const PUBLISHED_EFFECT: f64 = 0.37;

const RULES: &str = "The paper tests in a marginal regime that it does not define. Here every claim and seed fraction \
    is tried first. For each placement of the seeds, the one that converts nearest to half of the other agents, on \
    both kinds of network together, is then tested on fresh runs. It is marginal if it converts 10% to 90%. The test \
    is Mann-Whitney's, one-sided and corrected for ties. The control shuffles the edges and keeps every degree. \
    Nothing is concluded about clustering unless the network's exceeds the control's by 0.05.";

population_settings! {
    /// Compares cascades on a network with those on random networks, and on a control with the same degrees.
    pub struct Clustering {
        /// The clustered network: a file or a generator.
        graph: GraphSource = paper_network(0.0),
        /// The random networks to compare with. They have the same size and density unless this is given.
        random_graph: Option<Topology> = None,
        /// The number of steps.
        steps: usize = 20,
        /// The shares of agents who believe at the start, among which a marginal one is sought.
        seed_fractions: Vec<f64> = vec![0.1, 0.2, 0.3],
        /// Where the seeds are. Each placement gets a test of its own.
        seed_placements: Vec<Placement> = vec![Placement::Clustered, Placement::Random],
        /// Whether believers may abandon the belief.
        retention: bool = false,
        /// The final share from which a run counts as ignited.
        cutoff: f64 = DEFAULT_CUTOFF,
    }
}

/// One claim and seeding, compared on the three kinds of network.
struct Trial<'a> {
    claim: &'a Level,
    fraction: f64,
    placement: Placement,
    found: ClusteringComparison,
    /// The share of the agents who are not seeds that come to believe, on clustered and random networks together.
    converted: f64,
}

/// What all trials share.
struct Design<'a> {
    society: &'a Society,
    random: Topology,
    fractions: &'a [f64],
    cutoff: f64,
    searching: Simulation,
    testing: Simulation,
}

impl Experiment for Clustering {
    const KIND: &'static str = "clustering";

    fn needs_model(&self) -> bool {
        self.kernel_files.is_empty()
    }

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("Does clustering help the belief to spread?");
        let society = Society::new(self.into(), &self.graph, |claims| claims.iter().collect(), context, &mut section)?;
        self.check_seeds(&society)?;
        let design = Design {
            society: &society,
            random: society.random_counterpart(self.random_graph.as_ref(), &mut section)?,
            fractions: &self.seed_fractions,
            cutoff: check_cutoff(self.cutoff)?,
            searching: society.simulation("clustering search", self.steps)?.retention(self.retention),
            testing: society.simulation("clustering test", self.steps)?.retention(self.retention),
        };
        section.method(format!("Each run lasts {} steps. {RULES}", self.steps));

        let mut outcomes = Outcomes::new(Self::KIND, &[&KEYS[..], &["network"]].concat());
        let ((mut searched, mut comparisons), mut kernels) = (tables(), kernels_table(Self::KIND));
        for mut population in populations(&society, self.retention, context, &mut section).await? {
            let (label, mut tests) = (population.label, Vec::new());
            for &placement in &self.seed_placements {
                let (claim, fraction) = design.search(&mut population, placement, &mut searched).await?;
                let trial = design.test(&mut population, claim, fraction, placement).await?;
                trial.add_to(&mut comparisons, label);
                for (network, arm) in trial.arms() {
                    outcomes.push(&[trial.keys(label), row![network]].concat(), &arm.outcome);
                }
                trial.report(&mut section, label);
                section.figure(trial.figure(&population, tests.is_empty()));
                tests.push(trial);
            }
            if society.is_small_world() {
                compare(&mut section, label, &tests);
            }
            let of_networks =
                |of: fn(&Arm) -> f64| tests[0].arms().map(|(name, arm)| format!("{name}: {:.2}", of(arm)));
            section.measure(label, "Clustering", of_networks(|arm| arm.clustering).join("; "));
            section.measure(label, "Share of networks in pieces", of_networks(|arm| arm.disconnected).join("; "));
            section.json(label, json!({"tests": tests.iter().map(Trial::to_json).collect::<Vec<_>>()}))?;
            population.conclude(&mut section, tests[0].headline(), &mut kernels);
        }
        section.tables.extend([comparisons, searched]);
        outcomes.add_to(&mut section);
        section.table(kernels);
        Ok(section)
    }
}

impl Clustering {
    fn check_seeds(&self, society: &Society) -> Result<()> {
        if self.seed_fractions.is_empty() || self.seed_placements.is_empty() {
            return Err(Error::invalid("`seed_fractions` and `seed_placements` each need at least one entry"));
        }
        let nodes = society.graph.node_count();
        let is_some =
            |&fraction: &f64| (1..nodes).contains(&Selection::Fraction(fraction, Placement::Random).count(nodes));
        if let Some(fraction) = self.seed_fractions.iter().find(|fraction| !is_some(fraction)) {
            return Err(Error::invalid(format!(
                "a seed fraction must make some but not all of {nodes} agents seeds, unlike {fraction}"
            )));
        }
        self.seed_placements.iter().try_for_each(|&placement| society.check_placement(placement).map(drop))
    }
}

impl Design<'_> {
    /// The place of the claim, and the seed fraction, that convert nearest to half.
    async fn search(
        &self,
        population: &mut Population<'_>,
        placement: Placement,
        table: &mut TidyTable,
    ) -> Result<(usize, f64)> {
        let (mut nearest, mut chosen) = (f64::INFINITY, (0, self.fractions[0]));
        for claim in 0..population.claims.len() {
            for &fraction in self.fractions {
                let simulation = self.searching.clone().seeds(Selection::Fraction(fraction, placement));
                let mean_finals = |rule: &dyn Rule| {
                    let on = |network| Ok(simulation.ignition(network, rule, self.cutoff)?.mean_final);
                    [self.society.network(), (&self.random).into()].into_iter().map(on).collect()
                };
                let finals: Vec<Estimate> = population.run(claim, mean_finals).await?;
                let (name, converted) =
                    (&population.claims[claim].name, self.converted(fraction, finals[0], finals[1]));
                let setting = row![population.label, name, fraction, placement.to_string()];
                table.push([setting, row![finals[0], finals[1], converted]].concat());
                if (converted - 0.5).abs() < nearest {
                    (nearest, chosen) = ((converted - 0.5).abs(), (claim, fraction));
                }
            }
        }
        Ok(chosen)
    }

    async fn test<'a>(
        &self,
        population: &mut Population<'a>,
        claim: usize,
        fraction: f64,
        placement: Placement,
    ) -> Result<Trial<'a>> {
        let simulation = self.testing.clone().seeds(Selection::Fraction(fraction, placement));
        let compare =
            |rule: &dyn Rule| simulation.compare_clustering(self.society.network(), &self.random, rule, self.cutoff);
        let found = population.run(claim, compare).await?;
        let converted = self.converted(fraction, found.clustered.outcome.mean_final, found.random.outcome.mean_final);
        Ok(Trial { claim: population.claims[claim], fraction, placement, found, converted })
    }

    fn converted(&self, fraction: f64, clustered: Estimate, random: Estimate) -> f64 {
        let nodes = self.society.graph.node_count();
        let seeded = Selection::Fraction(fraction, Placement::Random).count(nodes) as f64 / nodes as f64;
        (clustered.estimate.midpoint(random.estimate) - seeded) / (1.0 - seeded)
    }
}

const KEYS: [&str; 4] = ["model", "claim", "seed_fraction", "seed_placement"];

fn tables() -> (TidyTable, TidyTable) {
    let columns = |own: &'static str| KEYS.into_iter().chain(own.split_whitespace());
    (
        TidyTable::new(
            "clustering-search",
            "The mean final share in every setting that was tried, and the share of the other agents converted",
            columns("clustered clustered_low clustered_high random random_low random_high converted"),
        ),
        TidyTable::new(
            "clustering-tests",
            "The settings that were tested; each test is of the clustered network against the row's",
            columns("network clustering disconnected u p_value rank_biserial rank_biserial_low rank_biserial_high"),
        ),
    )
}

impl Trial<'_> {
    fn is_marginal(&self) -> bool {
        (MARGIN..=1.0 - MARGIN).contains(&self.converted)
    }

    fn is_clustered(&self) -> bool {
        self.found.clustered.clustering >= self.found.rewired.clustering + MORE_CLUSTERED
    }

    fn arms(&self) -> [(&'static str, &Arm); 3] {
        [("clustered", &self.found.clustered), ("random", &self.found.random), ("same degrees", &self.found.rewired)]
    }

    fn keys(&self, label: &str) -> Vec<Cell> {
        row![label, self.claim.name, self.fraction, self.placement.to_string()]
    }

    fn add_to(&self, table: &mut TidyTable, label: &str) {
        let tests = [None, Some(self.found.against_random), Some(self.found.against_rewired)];
        for ((network, arm), test) in self.arms().into_iter().zip(tests) {
            let networks = row![network, arm.clustering, arm.disconnected];
            let test = row![test.map(|it| it.u), test.map(|it| it.p_value), test.map(|it| it.rank_biserial)];
            table.push([self.keys(label), networks, test].concat());
        }
    }

    fn to_json(&self) -> serde_json::Value {
        json!({
            "claim": self.claim.name,
            "seed_fraction": self.fraction,
            "seed_placement": self.placement,
            "marginal": self.is_marginal(),
            "comparison": self.found,
        })
    }

    fn headline(&self) -> String {
        let [clustered, random, _] = self.arms().map(|(_, arm)| percent(arm.outcome.mean_final));
        // The random networks differ in their degrees too, so the control must agree.
        let tests = [self.found.against_random, self.found.against_rewired];
        if !self.is_clustered() {
            return format!(
                "This network has no more clustering than chance gives: {clustered} believe on it and {random} on \
                 random ones."
            );
        }
        let verdict = if !self.is_marginal() {
            "No setting is marginal"
        } else if tests.iter().all(|test| test.p_value < SIGNIFICANT) {
            // The test is of ranks, so it can hold where the means are alike.
            let gain = self.found.clustered.outcome.mean_final.low - self.found.random.outcome.mean_final.high;
            if gain > 0.0 { "Clustering helps" } else { "Clustering helps a typical run, but not clearly the mean" }
        } else if tests.iter().all(|test| test.rank_biserial.high < 0.0) {
            "Clustering hinders"
        } else {
            "Clustering itself makes no clear difference"
        };
        format!(
            "{verdict}: from {} seeds, {clustered} believe on the clustered network and {random} on random ones.",
            self.placement
        )
    }

    fn report(&self, section: &mut Section, label: &str) {
        let Self { claim, fraction, placement, found, .. } = self;
        let [clustered, random, rewired] = self.arms().map(|(_, arm)| arm.outcome.mean_final);
        section.finding(
            label,
            format!(
                "With {placement} seeds ({}, seed fraction {fraction}), the final share is {clustered} on the \
                 clustered network, {random} on random ones ({}), and {rewired} with the same degrees ({}).",
                mention(claim),
                describe(found.against_random),
                describe(found.against_rewired),
            ),
        );
        for (block, outcome) in
            groups(&found.clustered.outcome, &found.clustered.outcome.blocks).skip(1).take(SHOWN_BLOCKS)
        {
            section.measure(label, format!("Final share in {block}, from {placement} seeds"), outcome.mean_final);
        }
        if !self.is_marginal() {
            let reach = if self.converted > 0.5 { "reaches nearly everyone" } else { "hardly spreads" };
            section.caution(
                label,
                format!("With {placement} seeds no setting is marginal: even in the nearest, the belief {reach}."),
            );
        }
    }

    fn figure(&self, population: &Population<'_>, is_first: bool) -> Figure {
        let Self { claim, fraction, placement, .. } = self;
        let names = self.arms().map(|(name, arm)| format!("{name} (C\u{a0}=\u{a0}{:.2})", arm.clustering));
        let (stem, title) = (format!("clustering-{placement}-seeds"), format!("Cascades from {placement} seeds"));
        let x = Axis::new("Network, with its clustering").categories(names);
        let figure = population
            .figure(is_first.then_some('c'), &stem, &title, x, share_axis("Final share who believe"))
            .caption(format!("{}, from a seed fraction of {fraction}. One dot for each run.", mention(claim)));
        let outcomes = || in_order(self.arms().map(|(_, arm)| &arm.outcome));
        let figure = outcomes().fold(figure, |figure, (x, outcome)| figure.strip("runs", x, &outcome.final_fractions));
        figure.points("mean", outcomes().map(|(x, outcome)| (x, outcome.mean_final)))
    }
}

fn describe(test: MannWhitney) -> String {
    let p = if test.p_value < 0.001 { format!("{:.1e}", test.p_value) } else { format!("{:.3}", test.p_value) };
    format!("p = {p}, rank-biserial {}", test.rank_biserial)
}

fn compare(section: &mut Section, label: &str, tests: &[Trial<'_>]) {
    let [high, low, _] = tests[0].arms().map(|(_, arm)| arm.clustering);
    // The coefficients depend on the size and the degree, so only the paper's own network gives its numbers.
    let agrees = tests[0].is_clustered().then_some(low < high);
    let claim = "Rewiring removes clustering (a check of the networks, not of the agents)";
    section.compare(label, claim, "C = 0.60 to 0.20", format!("{high:.2} to {low:.2}"), agrees);
    for trial in tests {
        let test = trial.found.against_random;
        let [clustered, random, _] = trial.arms().map(|(_, arm)| arm.outcome.mean_final.estimate);
        let is_found = test.p_value < SIGNIFICANT;
        let is_decided = is_found || test.rank_biserial.high < PUBLISHED_EFFECT;
        section.compare(
            label,
            format!("Marginal cascades are larger on clustered networks ({} seeds)", trial.placement),
            "0.67 against 0.43; p = 2.7e-6, rank-biserial 0.37",
            format!("{clustered:.2} against {random:.2}; {}", describe(test)),
            (trial.is_clustered() && trial.is_marginal() && is_decided).then_some(is_found),
        );
    }
}
