//! The paper's findings, each with what it reports, and the conditions under which it found them.

use belief_kernel::{Catalogue, Family, Level, Prompts};
use netsim::Randomness;
use study_report::Section;

use crate::contagion::drawing::Canvas;
use crate::contagion::population::society::Society;
use crate::contagion::{Basis, Elicitation};

/// A finding, and the paper's value for it.
pub(super) type Published = (&'static str, &'static str);

pub(super) const REINFORCEMENT: Published =
    ("Adoption needs reinforcement: rare with no peer, near certain with all", "0 and 1");
pub(super) const PLAUSIBILITY: Published = ("Less plausible claims need more peers", "yes (Fig. 1a)");
pub(super) const WON_OVER: Published =
    ("Enough peers win over the agent even to an implausible claim", "yes (Fig. 1a)");
pub(super) const SOURCE: Published = ("Unreliable sources need more peers than experts", "expert: 3; unreliable: 9.4");
pub(super) const PERSONA: Published =
    ("Hardened agents need more peers than credulous ones", "credulous: 1; hardened: never");
pub(super) const CREDULOUS: Published = ("Credulous agents adopt either claim from a single peer", "1 peer for both");
pub(super) const HARDENED: Published = ("Hardened agents are immune", "never, for both");
pub(super) const BETWEEN: Published = ("Only personas between the extremes respond to plausibility", "trusting");
pub(super) const PRIORS: [Published; 3] = [
    ("A prior that conflicts with a plausible claim raises its threshold", "substantially higher (Fig. 1e)"),
    ("Believing that the source has a poor record raises the threshold", "yes (Fig. 1f)"),
    ("Trusting one's own judgement over the peers' raises the threshold", "spans the whole range (Fig. 1g)"),
];
pub(super) const COLLAPSE: Published = ("Shifted kernels collapse onto one curve", "yes (Fig. 1h)");
pub(super) const ONE_COMPONENT: Published = ("One component explains the thresholds", "98%");
pub(super) const ADDITIVE: Published = ("Claim, source and persona add up", "R² = 92%");

pub(super) const SHARP: Published =
    ("Ignition drops sharply as claims grow less plausible", "from full to low adoption (Fig. 2a)");
pub(super) const BIMODAL: Published = ("Outcomes are bimodal within the transition", "yes (Fig. 2b)");
pub(super) const BISTABLE: Published = ("The population is bistable", "inferred from Fig. 2a,b");
pub(super) const REWIRING: Published =
    ("Rewiring removes clustering (a check of the networks, not of the agents)", "C = 0.60 to 0.20");
pub(super) const CLUSTERING: Published =
    ("Marginal cascades are larger on clustered networks", "0.67 against 0.43; p = 2.7e-6, rank-biserial 0.37");
pub(super) const RANK_BISERIAL: f64 = 0.37;
pub(super) const LOCK_IN: Published =
    ("A consensus needs pressure to form, and stays when it is removed", "locked at full adoption (Fig. 2d-f)");
pub(super) const LOOPS: [Published; 3] = [
    ("There is a loop for the plausible claim", "area 0.067"),
    ("There is a loop for the borderline claim", "area 0.096"),
    ("There is a loop for the implausible claim", "area 0.252"),
];
pub(super) const WIDENS: Published = ("The loop widens with implausibility", "0.067, 0.096, 0.252");
pub(super) const RETENTION: Published =
    ("The retention kernel widens the implausible claim's loop", "yes, with no control");

/// The built-in family of these claims, if they were put with the paper's stimulus to one of its personas and sources.
pub(super) fn papers_family(claims: &[Level], asked: &Elicitation, prompts: &Prompts) -> Option<&'static Family> {
    let (Catalogue { families, personas, sources, .. }, paper) = (Catalogue::built_in(), Prompts::default());
    let is_among = |level: &Level, all: &[Level]| all.iter().any(|it| it.text == level.text);
    let is_papers = (prompts.peers, &prompts.peers_sentence) == (paper.peers, &paper.peers_sentence)
        && asked.method.temperature.is_one()
        && is_among(&asked.persona, personas)
        && asked.source.iter().all(|source| is_among(source, sources));
    families.iter().find(|family| is_papers && family.claims == claims)
}

/// Whether the agents, claims, rules and kind of network are the paper's.
pub(super) fn is_papers_population(society: &Society, basis: &Basis) -> bool {
    let settings = &society.settings;
    let has_own_rules = settings.true_counts || settings.chance != Randomness::RepeatedTrials;
    basis.elicitation.as_ref().and_then(|asked| papers_family(&society.family, asked, &settings.prompts)).is_some()
        && society.is_small_world()
        && settings.roster.is_none()
        && settings.prior.is_empty()
        && !has_own_rules
}

/// Withdraws the verdicts from `first` on, where the agent is at the floor or the ceiling.
pub(super) fn withhold(section: &mut Section, first: usize) {
    for comparison in section.comparisons[first..].iter_mut().filter(|it| it.claim != REWIRING.0) {
        comparison.holds = None;
        comparison.ours += " (at the floor or ceiling)";
    }
}

impl Canvas<'_> {
    pub(super) fn compare(self, section: &mut Section, finding: Published, ours: impl ToString, holds: Option<bool>) {
        section.compare(self.label, finding.0, finding.1, ours, holds);
    }

    /// Gives this subject's figure the name of the panel that it stands for.
    pub(super) fn panel(self, section: &mut Section, stem: &str, panel: &str) {
        if let Some(figure) = section.figures.iter_mut().find(|figure| figure.name == self.name(stem)) {
            (figure.name, figure.title) = (self.name(&format!("figure-{panel}")), format!("{panel}. {}", figure.title));
        }
    }
}
