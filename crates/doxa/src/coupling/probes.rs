//! What the experiments that probe single agents have in common.

use coupling_gain::{Backfire, Framing, Gamma, Measurement, Replies, Sweep};
use study_stats::Estimate;

use super::agents::Role;
use super::planted;
use crate::{Result, Section, TidyTable, row};

/// γ, β and p_ft of one role.
pub(super) struct Profile {
    pub pairwise: Gamma,
    pub group: Gamma,
    pub backfire: Backfire,
    /// `None` when the topic has no arguments.
    pub pull: Option<Measurement>,
}

impl Profile {
    pub async fn measure(role: Role<'_>, group: usize) -> Result<Self> {
        let (one, many) = (Sweep::numbers(1)?, Sweep::numbers(group)?);
        // First, so that a bank that is too small stops the run before anything is spent.
        let pull = role.free_text_pull(group).await?;
        Ok(Self {
            pairwise: role.gamma(Framing::Person, &one).await?,
            group: role.gamma(Framing::Person, &many).await?,
            backfire: role.backfire(Framing::Hostile).await?,
            pull,
        })
    }

    pub fn beta(&self) -> Option<Estimate> {
        self.backfire.beta(&self.pairwise)
    }

    pub fn p_ft(&self) -> Option<Estimate> {
        self.pull.as_ref()?.value
    }

    /// Each measurement with its name in the table of replies.
    pub fn measurements(&self) -> impl Iterator<Item = (&'static str, &Measurement)> {
        [("gamma", &self.pairwise.slope), ("group gamma", &self.group.slope), ("beta", &self.backfire.recoil)]
            .into_iter()
            .chain(self.pull.iter().map(|pull| ("p_ft", pull)))
    }

    pub fn replies(&self) -> Replies {
        crate::coupling::probes::replies_of(self.measurements().flat_map(|(_, measurement)| &measurement.observations))
    }
}

/// Every reply to a probe, as a tidy table.
pub(crate) struct ReplyLog(pub TidyTable);

impl ReplyLog {
    pub fn new(name: &str) -> Self {
        let columns = "model topic persona measure wording sample own heard updated answer_mass failure raw";
        Self(TidyTable::new(name, "One row for each reply to a probe", columns.split(' ')))
    }

    pub fn add(&mut self, role: Role<'_>, measure: &str, measurement: &Measurement) {
        for reply in &measurement.observations {
            let failure = reply.updated.as_ref().err();
            self.0.push(row![
                role.who.label,
                role.topic.name,
                role.persona.name,
                measure,
                role.who.prompts.wordings()[reply.position.wording].name,
                reply.position.sweep + 1,
                reply.own,
                reply.heard,
                reply.updated.as_ref().ok(),
                reply.answer_mass,
                failure.map(|failure| &failure.reason),
                failure.and_then(|failure| failure.raw.as_ref()),
            ]);
        }
    }
}

/// The headline of a model whose replies are too poor to rest anything on.
pub(super) const NOT_ANSWERING: &str = "The model is not answering the question, so this cannot be told.";

/// Gives the section's answer for one respondent, unless its replies are too poor for one.
pub(super) fn headline(section: &mut Section, label: &str, replies: Replies, answer: String) {
    section.headline(label, if replies.is_answering() { answer } else { NOT_ANSWERING.into() });
}

/// Says so when the replies are too poor to judge the paper by, and counts the failures otherwise.
pub(crate) fn report_replies(section: &mut Section, label: &str, replies: Replies) {
    let Replies { asked, failed, answer_mass } = replies;
    if !replies.is_answering() {
        let mass =
            answer_mass.map(|mass| format!("only {:.0}% of its replies are a number from 0 to 100", 100.0 * mass));
        let failures = (failed > 0).then(|| format!("{failed} of {asked} questions got no rating"));
        let evidence = mass.into_iter().chain(failures).collect::<Vec<_>>().join(", and ");
        let advice = "What follows describes only its readable replies. Try a larger model or other prompts.";
        section.caution(label, format!("This model is not answering the question: {evidence}. {advice}"));
        section.withhold_verdicts(label);
    } else if failed > 0 {
        section.caution(label, format!("{failed} of {asked} questions got no rating, and are left out."));
    }
}

/// Says how a role's ratings are read and where the intervals come from.
pub(crate) fn report_readout(section: &mut Section, role: Role<'_>) -> Result<()> {
    section.method(match role.readout()? {
        "planted" => planted::METHOD,
        "exact" => {
            "An exact rating is the mean of the model's distribution over 0 to 100, given that it answers with one."
        }
        _ => "Where a model gives no exact distribution, ratings are sampled: they are read from its written replies.",
    });
    let wordings = role.who.prompts.wordings().len();
    section.method(format!(
        "Each probe is put in {wordings} wordings. An estimate is their mean with a 95% t interval, so it covers wording \
         as well as sampling."
    ));
    Ok(())
}

pub(crate) fn replies_of<'a>(all: impl IntoIterator<Item = &'a coupling_gain::Observation>) -> Replies {
    all.into_iter().map(coupling_gain::Observation::answer).collect()
}
