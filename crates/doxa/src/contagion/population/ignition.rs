//! How often a belief takes hold as its claim grows less plausible.

use netsim::{Prevalence, Transition, WithoutPeers};

use super::prelude::*;

const RULES: &str = "All claims share their networks, seeds and random draws. The transition is sharp if over 80% of \
    runs ignite for the first claim, at most 20% for the last, and at most half of the claims lie between. Outcomes \
    are bimodal if the lowest and the highest third of the scale each hold a tenth of the runs, and more than the \
    middle third, within one wording. Random seeding alone can do that, so it does not prove bistability.";

population_settings! {
    /// Runs cascades for claims of falling plausibility, and gives the share that ignite and the spread of outcomes.
    pub struct Ignition {
        /// The network: a file or a generator.
        graph: GraphSource = small_world(0.1),
        /// The number of steps.
        steps: usize = 20,
        /// The share of agents who believe at the start. It is 0.1 unless the seeds are named.
        seed_fraction: Option<f64> = None,
        /// Where the seeds are. They are random unless this is given.
        seed_placement: Option<Placement> = None,
        /// The seeds by name, in place of a fraction.
        #[serde(deserialize_with = "crate::cascade::cast::one_or_more")]
        seed_nodes: Vec<String> = Vec::new(),
        /// The group of the roster that seeds are drawn from: a value of `group_by`, or columns with their values.
        seed_group: Option<SeedGroup> = None,
        /// Whether believers may abandon the belief.
        retention: bool = false,
        /// The final share from which a run counts as ignited.
        cutoff: f64 = DEFAULT_CUTOFF,
    }
}

/// One claim's cascades.
#[derive(Clone, Debug, Serialize)]
pub struct Ignited {
    /// The claim.
    #[serde(serialize_with = "by_name")]
    pub claim: Level,
    /// How often it took hold, and how far it spread.
    pub outcome: netsim::Ignition,
    /// The share of the same runs that ignite among agents who ignore their peers.
    pub without_peers: Estimate,
}

impl ByClaim<Ignited> {
    /// How ignition falls along the claims, if there are several.
    pub fn transition(&self) -> Option<Transition> {
        Transition::of(&self.claims.iter().map(|it| &it.outcome).collect::<Vec<_>>())
    }
}

impl Experiment for Ignition {
    const KIND: &'static str = "ignition";
    type Plan = (Society, Simulation);
    type Found = ByClaim<Ignited>;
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
        let seeds = Group::new("seed", self.seed_fraction, self.seed_placement, &self.seed_nodes)?;
        let simulation = society.seeded(society.simulation(Self::KIND, self.steps)?, seeds, context)?;
        society.check_rows(society.claims.len(), self.replicates)?;
        Ok((society, simulation))
    }

    async fn measure(&self, (society, simulation): &Self::Plan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let ignition = |rule: &dyn Rule| simulation.ignition(society.network(), rule, self.cutoff);
        let both = |rule: &dyn Rule| Ok((ignition(rule)?, ignition(&WithoutPeers(rule))?.probability));
        let keep = |claim, (outcome, without_peers)| Ignited { claim, outcome, without_peers };
        let cautions = |all: &[Ignited]| {
            let claims: Vec<_> =
                all.iter().filter(|it| it.without_peers.low > 0.5).map(|it| it.claim.clone()).collect();
            Vec::from_iter((!claims.is_empty()).then_some(BeliefCaution::Spontaneous { claims }))
        };
        Ok(Outcome::each(by_claim(society, subjects, both, keep, cautions).await?))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let all =
            subjects.iter().flat_map(|who| who.claims.iter().map(|it| (row![who.label, it.claim.name], &it.outcome)));
        let mut tables = outcome_tables(Self::KIND, "model claim", all.collect());
        tables.extend(basis_tables(Self::KIND, subjects, |found| &found.basis));
        tables
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        outcome.sampled(|found| found.repeats("final share", |it| (&it.claim, it.outcome.repeats())))
    }

    fn present(&self, (society, _): &Self::Plan, outcome: &OutcomeOf<Self>) -> Section {
        let (mut section, Self { steps, cutoff, .. }) = (society.section("Which claims take hold?"), self);
        section.method(format!("A run ignites if a share of {cutoff} or more believes after {steps} steps. {RULES}"));
        for (canvas, found) in reported(&mut section, &outcome.subjects, |it| &it.basis) {
            section.about(from_to(found.claims.iter().map(|it| &it.claim)));
            report_ignition(&mut section, canvas, &found.claims);
            report_outcomes(&mut section, canvas, &found.claims, *cutoff);
        }
        section
    }
}

fn report_ignition(section: &mut Section, canvas: Canvas<'_>, claims: &[Ignited]) {
    let share = |it: &Ignited| percent(it.outcome.probability.estimate);
    let of_claim = |it: &Ignited| format!("{} for {}", share(it), it.claim);
    let headline = match claims {
        [first, .., last] => format!("The share of runs that ignite is {} and {}.", of_claim(first), of_claim(last)),
        _ => format!("The belief takes hold in {} of runs.", share(&claims[0])),
    };
    section.headline(canvas.label, headline);
    for (prevalence, how_many) in [
        (Prevalence::Usual, "At least 80%"),
        (Prevalence::Between, "Between 20% and 80%"),
        (Prevalence::Rare, "At most 20%"),
    ] {
        let names = Level::list(claims.iter().filter(|it| it.outcome.prevalence() == prevalence).map(|it| &it.claim));
        if !names.is_empty() {
            section.finding(canvas.label, format!("{how_many} of runs ignite for {names}."));
        }
    }
    for Ignited { claim, outcome, .. } in claims {
        section.measure(canvas.label, format!("Runs that ignite: {claim}"), outcome.probability);
        for (block, within) in shown_blocks(&outcome.blocks) {
            section.measure(canvas.label, format!("Runs that ignite: {claim}, {block}"), within.probability);
        }
    }
    let (blocks, overall) = (&claims[0].outcome.blocks, || in_order(claims.iter().map(|it| it.outcome.probability)));
    let everyone = if blocks.is_empty() { "" } else { "everyone" };
    let (x, y) = (claims_axis(claims.iter().map(|it| &it.claim)), Axis::share("Share of runs that ignite"));
    let figure = canvas
        .figure("ignition", "Ignition", x, y)
        .caption("The share of runs in which the belief takes hold.")
        .line(everyone, overall())
        .points(everyone, overall());
    section.figure(shown_blocks(blocks).enumerate().fold(figure, |figure, (block, (name, _))| {
        figure.dashed(name, in_order(claims.iter().map(|it| it.outcome.blocks[block].probability)))
    }));
}

fn report_outcomes(section: &mut Section, canvas: Canvas<'_>, claims: &[Ignited], cutoff: f64) {
    let bimodal = Level::list(claims.iter().filter(|it| it.outcome.is_bimodal()).map(|it| &it.claim));
    let bimodal = if bimodal.is_empty() { "no claim" } else { &bimodal };
    section.finding(canvas.label, format!("Outcomes split between low and high for {bimodal}."));
    let share = || Axis::share("Final share who believe");
    let figure = canvas
        .figure("ignition-outcomes", "Outcomes", claims_axis(claims.iter().map(|it| &it.claim)), share())
        .caption("One dot for each run. Two clumps above one claim mean that chance decides its fate.")
        .horizontal("cutoff", cutoff);
    section
        .figure(in_order(claims).fold(figure, |figure, (x, it)| figure.strip("runs", x, &it.outcome.final_fractions)));

    // Dots hide each other where runs pile up, so the claim whose runs differ most gets their counts too.
    let scatter = |it: &Ignited| study_stats::sd(&it.outcome.final_fractions).unwrap_or(0.0);
    if let Some(Ignited { claim, outcome, .. }) = claims.iter().max_by(|a, b| scatter(a).total_cmp(&scatter(b))) {
        section.finding(
            canvas.label,
            format!("Runs differ most for {claim}, and end at {} on average.", outcome.mean_final),
        );
        let counts = canvas.figure("ignition-histogram", "Where runs end", share(), "Runs").about(quoted([claim]));
        section.figure(counts.histogram("", &outcome.final_fractions, (0.0, 1.0), 10));
    }
}
