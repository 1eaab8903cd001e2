//! How often a belief takes hold as its claim grows less plausible: panels 2a and 2b.

use belief_kernel::Level;
use netsim::{DEFAULT_CUTOFF, Placement, WithoutPeers};
use serde_json::json;
use social_graph::GraphSource;

use super::agents::{Population, kernels_table, populations};
use super::outcomes::{Outcomes, SHOWN_BLOCKS, groups, in_order, mention, percent};
use super::settings::{paper_network, population_settings};
use super::society::{Society, check_cutoff};
use crate::contagion::curves::{is_above, is_at_most, share_axis};
use crate::section::all_hold;
use crate::{Context, Experiment, Result, Section, row};

/// A claim is in the transition if more than this share of its runs ignite, and more than this share do not.
const RARE: f64 = 0.2;

const RULES: &str = "The transition is sharp if over 80% of runs ignite for the first claim, at most 20% for the last, \
    and at most half of the claims lie between. Outcomes are bimodal if the lowest and the highest third of the scale \
    each hold a tenth of the runs, and more than the middle third. Random seeding alone can do that, so it does not \
    prove bistability.";

population_settings! {
    /// Runs cascades for claims of falling plausibility, and gives the share that ignite and the spread of outcomes.
    pub struct Ignition {
        /// The network: a file or a generator.
        graph: GraphSource = paper_network(0.1),
        /// The number of steps.
        steps: usize = 20,
        /// The share of agents who believe at the start. It is 0.1 unless the seeds are named.
        seed_fraction: Option<f64> = None,
        /// Where the seeds are. They are random unless this is given.
        seed_placement: Option<Placement> = None,
        /// The seeds by name, in place of a fraction.
        #[serde(deserialize_with = "crate::cascade::one_or_more")]
        seed_nodes: Vec<String> = Vec::new(),
        /// Whether believers may abandon the belief.
        retention: bool = false,
        /// The final share from which a run counts as ignited.
        cutoff: f64 = DEFAULT_CUTOFF,
    }
}

/// Each claim's cascades. There is at least one.
type Curve<'a> = [(&'a Level, netsim::Ignition)];

impl Experiment for Ignition {
    const KIND: &'static str = "ignition";

    fn needs_model(&self) -> bool {
        self.kernel_files.is_empty()
    }

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("Which claims take hold?");
        let society = Society::new(self.into(), &self.graph, |claims| claims.iter().collect(), context, &mut section)?;
        let (steps, cutoff) = (self.steps, check_cutoff(self.cutoff)?);
        let simulation = society.simulation(Self::KIND, steps)?.retention(self.retention);
        let simulation =
            society.seeded(simulation, self.seed_fraction, self.seed_placement, &self.seed_nodes, &mut section)?;
        section.method(format!(
            "A run ignites if a share of {cutoff} or more believes after {steps} steps. All claims share their \
             networks, seeds and random draws. {RULES}"
        ));

        let (mut outcomes, mut kernels) = (Outcomes::new(Self::KIND, &["model", "claim"]), kernels_table(Self::KIND));
        for mut population in populations(&society, self.retention, context, &mut section).await? {
            let curve = population.run_each(|rule| simulation.ignition(society.network(), rule, cutoff)).await?;
            let label = population.label;
            for (claim, outcome) in &curve {
                outcomes.push(&row![label, claim.name], outcome);
                for (group, within) in groups(outcome, &outcome.blocks).take(1 + SHOWN_BLOCKS) {
                    let group = if outcome.blocks.is_empty() { String::new() } else { format!(", {group}") };
                    section.measure(label, format!("Runs that ignite: {}{group}", mention(claim)), within.probability);
                }
            }
            let alone =
                population.run_each(|rule| simulation.ignition(society.network(), &WithoutPeers(rule), cutoff)).await?;
            caution_if_spontaneous(&mut section, label, &alone);
            report(&mut section, label, &curve, society.is_small_world());
            figures(&mut section, &population, &curve, cutoff);
            let claims = curve.iter().map(|(claim, outcome)| json!({"claim": claim.name, "outcome": outcome}));
            section.json(label, json!({"claims": claims.collect::<Vec<_>>()}))?;
            population.conclude(&mut section, headline(&curve), &mut kernels);
        }
        outcomes.add_to(&mut section);
        section.table(kernels);
        Ok(section)
    }
}

fn headline(curve: &Curve<'_>) -> String {
    let share = |(claim, outcome): &(&Level, netsim::Ignition)| {
        format!("{} for {}", percent(outcome.probability), mention(claim))
    };
    match curve {
        [first, .., last] => format!("The share of runs that ignite is {} and {}.", share(first), share(last)),
        _ => format!("The belief takes hold in {} of runs.", percent(curve[0].1.probability)),
    }
}

/// `alone` holds the same runs among agents who ignore their peers.
fn caution_if_spontaneous(section: &mut Section, label: &str, alone: &Curve<'_>) {
    let spontaneous = alone.iter().filter(|(_, outcome)| outcome.probability.low > 0.5);
    let claims = spontaneous.map(|(claim, _)| mention(claim)).collect::<Vec<_>>().join(", ");
    if !claims.is_empty() {
        let text = "even with no peer influence, so that is no evidence of contagion";
        section.caution(label, format!("Most runs ignite for {claims} {text}."));
    }
}

fn report(section: &mut Section, label: &str, curve: &Curve<'_>, is_comparable: bool) {
    let names = |chosen: fn(&netsim::Ignition) -> bool| -> Vec<String> {
        curve.iter().filter(|(_, outcome)| chosen(outcome)).map(|(claim, _)| mention(claim)).collect()
    };
    let usual = names(|outcome| outcome.probability.estimate >= 1.0 - RARE);
    let rare = names(|outcome| outcome.probability.estimate <= RARE);
    let bimodal = names(netsim::Ignition::is_bimodal);
    let between = names(|outcome| RARE < outcome.probability.estimate && outcome.probability.estimate < 1.0 - RARE);
    for (how_many, claims) in [("At least 80%", &usual), ("Between 20% and 80%", &between), ("At most 20%", &rare)] {
        if !claims.is_empty() {
            section.finding(label, format!("{how_many} of runs ignite for {}.", claims.join(", ")));
        }
    }
    if !bimodal.is_empty() {
        section.finding(label, format!("Outcomes split between low and high for {}.", bimodal.join(", ")));
    }

    let ([(_, first), .., (_, last)], true) = (curve, is_comparable) else { return };
    let between = between.len();
    let falls_rarely = is_at_most(last.probability, RARE);
    let is_sharp = all_hold([is_above(first.probability, 1.0 - RARE), falls_rarely, Some(2 * between <= curve.len())]);
    section.compare(
        label,
        "Ignition drops sharply as claims grow less plausible",
        "from full to low adoption (Fig. 2a)",
        format!("from {} to {}, with {between} of {} claims between", first.probability, last.probability, curve.len()),
        is_sharp,
    );
    // A transition can fall between two claims.
    let is_missed = bimodal.is_empty() && between == 0 && is_sharp != Some(false);
    let ours = if bimodal.is_empty() { "for no claim".into() } else { format!("for {}", bimodal.join(", ")) };
    let holds = (!is_missed).then_some(!bimodal.is_empty());
    section.compare(label, "Outcomes are bimodal within the transition", "yes (Fig. 2b)", ours, holds);
}

fn figures(section: &mut Section, population: &Population<'_>, curve: &Curve<'_>, cutoff: f64) {
    let outcomes = || curve.iter().map(|(_, outcome)| outcome);
    let y = share_axis("Share of runs that ignite");
    let mut ignition = population
        .figure(Some('a'), "ignition", "Ignition", population.claims_axis(), y)
        .caption("The share of runs in which the belief takes hold, with Wilson intervals.");
    let blocks = &curve[0].1.blocks;
    let everyone = if blocks.is_empty() { "" } else { "everyone" };
    let overall = || in_order(outcomes().map(|outcome| outcome.probability));
    ignition = ignition.line(everyone, overall()).points(everyone, overall());
    for block in 0..blocks.len().min(SHOWN_BLOCKS) {
        let within = in_order(outcomes().map(|outcome| outcome.blocks[block].probability));
        ignition = ignition.dashed(format!("block {block}"), within);
    }
    section.figure(ignition);

    let spread = population
        .figure(
            Some('b'),
            "ignition-outcomes",
            "Outcomes",
            population.claims_axis(),
            share_axis("Final share who believe"),
        )
        .caption("One dot for each run. Two clumps above one claim mean that chance decides its fate.")
        .horizontal("cutoff", cutoff);
    section.figure(
        in_order(outcomes()).fold(spread, |figure, (x, outcome)| figure.strip("runs", x, &outcome.final_fractions)),
    );

    // Dots hide each other where runs pile up, so the claim whose runs differ most gets their counts too.
    let scatter = |(_, outcome): &(&Level, netsim::Ignition)| study_stats::sd(&outcome.final_fractions).unwrap_or(0.0);
    if let Some((claim, outcome)) = curve.iter().max_by(|a, b| scatter(a).total_cmp(&scatter(b))) {
        let (title, x) = (format!("Outcomes for {}", mention(claim)), share_axis("Final share who believe"));
        let counts = population.figure(None, "ignition-histogram", &title, x, "Runs".into());
        let counts = counts.caption("The claim whose runs differ most.");
        section.figure(counts.histogram("", &outcome.final_fractions, (0.0, 1.0), 10));
    }
}
