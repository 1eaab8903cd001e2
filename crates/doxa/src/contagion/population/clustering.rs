//! Whether a belief spreads further on clustered networks than on random ones.

use netsim::{Arm, ClusteringComparison, ClusteringEffect, SeedTrial};
use study_report::words::p_value;
use study_stats::MannWhitney;

use super::agents::{Population, populations};
use super::basis::Basis;
use super::prelude::*;
use crate::Cell;

const RULES: &str = "Every claim and seed fraction is tried first. For each placement of the seeds, the one that \
    converts nearest to half of the other agents, on both kinds of network together, is then tested on fresh runs. It \
    is marginal if it converts 10% to 90%. The test is Mann-Whitney's, one-sided and corrected for ties; its effect, \
    the rank-biserial, runs from -1 to 1. Where wordings differ, the effect is measured in each, and tested over them \
    by a t test. The control shuffles the edges and keeps every degree. Nothing is concluded about clustering unless \
    the network's exceeds the control's by 0.05.";

population_settings! {
    /// Compares cascades on a network with those on random networks, and on a control with the same degrees.
    pub struct Clustering {
        /// The clustered network: a file or a generator.
        graph: GraphSource = small_world(0.0),
        /// The random networks to compare with. They have the same size and density unless this is given.
        random_graph: Option<Topology> = None,
        /// The number of steps.
        steps: usize = 20,
        /// The shares of agents who believe at the start, among which a marginal one is sought.
        seed_fractions: Vec<f64> = vec![0.1, 0.2, 0.3],
        /// Where the seeds are. Each placement gets a test of its own.
        seed_placements: Vec<Placement> = vec![Placement::Clustered, Placement::Random],
        /// The group of the roster that seeds are drawn from: a value of `group_by`, or columns with their values.
        seed_group: Option<SeedGroup> = None,
        /// Whether believers may abandon the belief.
        retention: bool = false,
        /// The final share from which a run counts as ignited.
        cutoff: f64 = DEFAULT_CUTOFF,
    }
}

/// One subject's tests, and the search that chose their settings.
#[derive(Clone, Debug, Serialize)]
pub struct ClusteringTests {
    /// One for each placement of the seeds.
    pub tests: Vec<ClusteringTest>,
    /// Every setting that was tried.
    #[serde(skip)]
    pub search: Vec<Searched>,
    /// What they rest on.
    #[serde(flatten)]
    pub basis: Basis,
}

/// A claim, a seed fraction and a placement, and what they converted.
pub type Searched = (Level, f64, Placement, SeedTrial);

/// One claim and seeding, compared on the three kinds of network.
#[derive(Clone, Debug, Serialize)]
pub struct ClusteringTest {
    /// The claim.
    #[serde(serialize_with = "by_name")]
    pub claim: Level,
    /// The share of agents who believe at the start.
    pub seed_fraction: f64,
    /// Where they are.
    pub seed_placement: Placement,
    /// Whether the belief might or might not spread.
    pub marginal: bool,
    /// What clustering does.
    pub effect: ClusteringEffect,
    /// The cascades and their tests.
    pub comparison: ClusteringComparison,
}

impl ClusteringTest {
    /// Each kind of network, with the test of the clustered one against it.
    fn arms(&self) -> [(&'static str, &Arm, Option<MannWhitney>); 3] {
        let ClusteringComparison { clustered, random, rewired, against_random, against_rewired, .. } = &self.comparison;
        [
            ("clustered", clustered, None),
            ("random", random, Some(*against_random)),
            ("same degrees", rewired, Some(*against_rewired)),
        ]
    }

    fn keys(&self, label: &str, network: &str) -> Vec<Cell> {
        row![label, self.claim.name, self.seed_fraction, self.seed_placement.to_string(), network]
    }
}

impl Experiment for Clustering {
    const KIND: &'static str = "clustering";
    /// With the simulations that search and that test.
    type Plan = (Society, [Simulation; 2], Topology);
    type Found = ClusteringTests;
    type Overall = ();

    population_subjects!();

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        check_cutoff(self.cutoff)?;
        let mut society = Society::new(
            self.common(),
            &self.graph,
            self.seed_group.as_ref(),
            self.retention,
            |all| all.iter().collect(),
            context,
        )?;
        if self.seed_fractions.is_empty() || self.seed_placements.is_empty() {
            return Err(Error::invalid("`seed_fractions` and `seed_placements` each need at least one entry"));
        }
        let simulations =
            [society.simulation("clustering search", self.steps)?, society.simulation("clustering test", self.steps)?];
        let others = simulations[0].persuadable(society.nodes());
        for &fraction in &self.seed_fractions {
            let count = Selection::Fraction(fraction, Placement::Random).count(society.nodes());
            society.members().map_or(Ok(()), |members| members.check_room(count, "seed", "seed_fractions"))?;
            let refusal =
                format!("a seed fraction must make some but not all of {others} agents seeds, unlike {fraction}");
            crate::refuse_if(!(1..others).contains(&count), refusal)?;
        }
        self.seed_placements.iter().try_for_each(|&placement| society.check_placement(placement).map(drop))?;
        let random = society.random_counterpart(self.random_graph.as_ref())?;
        society.check_rows(3 * self.seed_placements.len(), self.replicates)?;
        Ok((society, simulations, random))
    }

    async fn measure(&self, plan: &Self::Plan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut each = Vec::new();
        for mut population in populations(&plan.0, subjects).await? {
            let (mut tests, mut search) = (Vec::new(), Vec::new());
            for &placement in &self.seed_placements {
                tests.extend(self.test(plan, &mut population, placement, &mut search).await?);
            }
            each.push(population.finish(|basis| ClusteringTests { tests, search, basis }));
        }
        Ok(Outcome::each(each))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let all = || subjects.iter().flat_map(|who| who.tests.iter().map(|it| (&who.label, it)));
        let arms =
            || all().flat_map(|(label, it)| it.arms().map(|(network, arm, test)| (it.keys(label, network), arm, test)));
        let tests = table!("clustering-tests",
            "The settings that were tested; each test is of the clustered network against the row's",
            for (keys, arm, test) in arms() => {
                "model claim seed_fraction seed_placement network": keys, "clustering": arm.clustering,
                "disconnected": arm.disconnected, "u": test.map(|it| it.u), "p_value": test.map(|it| it.p_value),
                "rank_biserial±": test.map(|it| it.rank_biserial),
        });
        let search = table!("clustering-search",
            "The mean final share in every setting that was tried, and the share of the other agents converted",
            for who in subjects, for (claim, fraction, placement, trial) in &who.search => {
                "model": who.label, "claim": claim.name, "seed_fraction": fraction,
                "seed_placement": placement.to_string(),
                "clustered±": trial.clustered, "random±": trial.random, "converted": trial.converted,
        });
        let outcomes = arms().map(|(keys, arm, _)| (keys, &arm.outcome)).collect();
        let outcomes = outcome_tables(Self::KIND, "model claim seed_fraction seed_placement network", outcomes);
        [vec![tests, search], outcomes, basis_tables(Self::KIND, subjects, |it| &it.basis)].concat()
    }

    fn present(&self, (society, ..): &Self::Plan, outcome: &OutcomeOf<Self>) -> Section {
        let mut section = society.section("Does clustering help the belief to spread?");
        section.method(format!("Each run lasts {} steps. {RULES}", self.steps));
        for (canvas, found) in reported(&mut section, &outcome.subjects, |it| &it.basis) {
            let arms = found.tests[0].arms();
            let each = |of: fn(&Arm) -> f64| arms.map(|(name, arm, _)| format!("{name}: {:.2}", of(arm))).join("; ");
            section.headline(canvas.label, headline(&found.tests[0]));
            section.measure(canvas.label, "Clustering", each(|arm| arm.clustering));
            section.measure(canvas.label, "Share of networks in pieces", each(|arm| arm.disconnected));
            found.tests.iter().for_each(|test| report(&mut section, canvas, test));
        }
        section
    }
}

impl Clustering {
    /// Tries every claim and seed fraction, and tests the nearest to marginal on fresh runs.
    async fn test(
        &self,
        (society, [searching, testing], random): &<Self as Experiment>::Plan,
        population: &mut Population<'_>,
        seed_placement: Placement,
        search: &mut Vec<Searched>,
    ) -> Result<Option<ClusteringTest>> {
        let seeded = |runs: &Simulation, fraction| runs.clone().seeds(Selection::Fraction(fraction, seed_placement));
        let mut trials = Vec::new();
        for at in 0..population.claims.len() {
            for &fraction in &self.seed_fractions {
                let runs = seeded(searching, fraction);
                let trial = population.run(at, |rule| runs.try_seeds(society.network(), random.into(), rule)).await?;
                search.push((population.claims[at].0.clone(), fraction, seed_placement, trial));
                trials.push(((at, fraction), trial));
            }
        }
        let Some((at, seed_fraction)) = SeedTrial::nearest_to_marginal(trials) else { return Ok(None) };
        let (runs, claim) = (seeded(testing, seed_fraction), population.claims[at].0.clone());
        let compare = |rule: &dyn Rule| runs.compare_clustering(society.network(), random, rule, self.cutoff);
        let comparison = population.run(at, compare).await?;
        let (marginal, effect) = (comparison.is_marginal(), comparison.effect());
        let caution = BeliefCaution::NotMarginal { placement: seed_placement, converted: comparison.converted };
        population.cautions.extend((!marginal).then_some(caution.into()));
        Ok(Some(ClusteringTest { claim, seed_fraction, seed_placement, marginal, effect, comparison }))
    }
}

fn headline(test: &ClusteringTest) -> String {
    let verdict = match test.effect {
        ClusteringEffect::NotClustered => "This network has no more clustering than chance gives",
        ClusteringEffect::NotMarginal => "No setting is marginal",
        ClusteringEffect::Little => "Clustering makes no practical difference",
        ClusteringEffect::Helps => "Clustering helps",
        ClusteringEffect::HelpsTypicalRun => "Clustering helps a typical run, but not clearly the mean",
        ClusteringEffect::Hinders => "Clustering hinders",
        ClusteringEffect::Unclear => "Clustering itself makes no clear difference",
    };
    let ([given, random, _], placement) =
        (test.arms().map(|it| percent(it.1.outcome.mean_final.estimate)), test.seed_placement);
    format!("{verdict}: from {placement} seeds, {given} believe on this network and {random} on random ones.")
}

fn report(section: &mut Section, canvas: Canvas<'_>, test: &ClusteringTest) {
    let ClusteringTest { claim, seed_fraction, seed_placement: placement, comparison, .. } = test;
    let [clustered, random, rewired] = test.arms().map(|(_, arm, _)| arm.outcome.mean_final);
    section.finding(
        canvas.label,
        format!(
            "With {placement} seeds ({claim}, seed fraction {seed_fraction}), the final share is {clustered} on the \
             clustered network, {random} on random ones ({}), and {rewired} with the same degrees ({}).",
            describe_test(comparison.against_random),
            describe_test(comparison.against_rewired),
        ),
    );
    for (block, outcome) in shown_blocks(&comparison.clustered.outcome.blocks) {
        section.measure(canvas.label, format!("Final share in {block}, from {placement} seeds"), outcome.mean_final);
    }
    let names = test.arms().map(|(name, arm, _)| format!("{name} (C\u{a0}=\u{a0}{:.2})", arm.clustering));
    let (stem, title) = (format!("clustering-{placement}-seeds"), format!("Cascades from {placement} seeds"));
    let (x, y) =
        (Axis::new("Network, with its clustering C").categories(names), Axis::share("Final share who believe"));
    let caption = format!("From a seed fraction of {seed_fraction}. One dot for each run.");
    let figure = canvas.figure(&stem, &title, x, y).about(quoted([claim])).caption(caption);
    let outcomes = || in_order(test.arms().map(|(_, arm, _)| &arm.outcome));
    let figure = outcomes().fold(figure, |figure, (x, outcome)| figure.strip("runs", x, &outcome.final_fractions));
    section.figure(figure.points("mean", outcomes().map(|(x, outcome)| (x, outcome.mean_final))));
}

pub(crate) fn describe_test(test: MannWhitney) -> String {
    format!("{}, rank-biserial {}", p_value(test.p_value), test.rank_biserial)
}
