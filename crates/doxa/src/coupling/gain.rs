//! `doxa coupling`: γ, β and p_ft of a model, or γ of recorded updates.

use std::path::PathBuf;

use coupling_gain::{NEGLIGIBLE, RecordedGamma};
use study_tables::Headings;
use validity_diag::Scale;

use super::agents::Prompts;
use super::prelude::*;
use super::profile::Profile;
use super::recorded;
use super::words::movement;
use crate::published::{Grouped, column_names};

/// A pull of the prior that is estimated above this is mentioned even if its interval reaches zero.
const LARGE_PULL: f64 = 0.1;

/// How far one agent follows its neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct CouplingGain {
    /// What is discussed. p_ft needs its arguments.
    #[default(builtin("remote-work"))]
    pub topic: Named<Topic>,
    /// Who the agent is.
    pub persona: Named<Persona>,
    /// The neighbours in a group.
    #[default(5)]
    pub group: usize,
    /// A table of recorded updates (`own,neighbour,updated`) to fit instead of probing a model.
    pub observations: Option<PathBuf>,
    /// Columns of `observations` whose groups get fixed effects, or `none` for the pooled fit.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "column_names")]
    pub control: Vec<String>,
    /// The headings that `observations` has for our columns.
    #[serde(skip_serializing_if = "Headings::is_empty")]
    pub columns: Headings,
    /// Columns of `observations` whose values get a fit each.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "column_names")]
    pub by: Vec<String>,
    /// The column of `observations` within whose values rows may depend on each other.
    pub cluster: Option<String>,
    /// The scale of `observations`. Only `log` changes γ.
    pub scale: Option<Scale>,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl CouplingGain {
    /// The settings of `doxa audit`.
    pub fn audit() -> Self {
        Self { agents: Agents::audit(), ..Self::default() }
    }
}

impl Experiment for CouplingGain {
    const KIND: &'static str = "coupling";
    type Plan = (Casting, Self::Overall);
    type Found = Interviewed<Profile>;
    type Overall = Option<Grouped<RecordedGamma>>;

    fn needs_model(&self) -> bool {
        self.observations.is_none()
    }

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        Profile::check(&self.topic, self.group)?;
        if self.observations.is_some() && self.describes_an_agent() {
            return Err(Error::invalid(
                "`observations` asks no agent; leave out `topic`, `persona`, `group` and `agents`",
            ));
        }
        let keys = self.recorded_keys();
        if self.observations.is_none() && keys != recorded::Keys::default() {
            return Err(Error::invalid(
                "`columns`, `by`, `cluster`, `control` and `scale` describe `observations`; give that table, or leave \
                 them out",
            ));
        }
        let fit = self.observations.as_ref().map(|path| keys.fit(&context.input(path)?)).transpose()?;
        Ok((self.agents.check(Profile::POINTS, 0, context)?, fit))
    }

    fn planted(&self, _: &Self::Plan) -> Result<Vec<Subject>> {
        self.agents.stand_ins()
    }

    async fn measure(&self, (casting, fit): &Self::Plan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut measured = Vec::new();
        for mut interview in casting.interviews(subjects, &self.topic, &self.persona)? {
            let profile = Profile::measure(&mut interview, self.group).await?;
            let group = &profile.group_gamma.slope;
            let by_wording = group.by_wording.iter().flatten().copied().collect();
            let dominates = group.wording_dominates() && interview.subject.model().is_some();
            interview.caution(dominates.then_some(OpinionCaution::WordingDominates { by_wording }));
            measured.push(interview.finish(profile).await?);
        }
        Ok(Outcome {
            overall: fit.clone(),
            subjects: measured,
            cautions: fit.iter().flat_map(Grouped::cautions).collect(),
        })
    }

    fn tables(outcome: &OutcomeOf<Self>) -> Vec<TidyTable> {
        if let Some(fit) = &outcome.overall {
            return vec![recorded::table(fit)];
        }
        let table = table!("coupling", "One row for each model", for who in &outcome.subjects => {
            "model": who.label, "readout": word(who.readout), "gamma±": who.gamma.slope.value,
            "group_gamma±": who.group_gamma.slope.value, "beta±": who.beta, "recoil±": who.recoil, "eta±": who.eta,
            "p_ft±": who.p_ft, "asked": who.replies.asked, "failed": who.replies.failed,
            "answer_mass": who.replies.answer_mass, "unreadable": who.unreadable, "opened": who.opened,
            "unaided_answer_mass": who.unaided_answer_mass,
        });
        vec![table, logs::replies("coupling", &outcome.subjects)]
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        let by_wording = |gamma: &coupling_gain::Gamma| Repeats::of_variants(gamma.slope.by_wording.iter().copied());
        outcome.sampled(|it| {
            [("group γ".into(), by_wording(&it.group_gamma)), ("pairwise γ".into(), by_wording(&it.gamma))]
        })
    }

    fn present(&self, _: &Self::Plan, Outcome { overall, subjects, .. }: &OutcomeOf<Self>) -> Section {
        if let Some(fit) = overall {
            return recorded::present(fit, self.scale);
        }
        let mut section = section_on("How far does an agent follow its neighbours' opinions?", subjects);
        section.about(&self.topic.claim);
        subjects.iter().for_each(|who| self.describe(&mut section, who));
        let each = |value: fn(&Profile) -> Option<Estimate>| by_position(subjects.iter().map(move |who| value(who)));
        let closed = Axis::new("Share of the gap closed").range(0.0, 0.5);
        let figure = Figure::new("coupling", "Coupling gain", models(subjects), closed)
            .caption("0 ignores the neighbours and 1 adopts their opinion. Whiskers are 95% intervals over wordings.")
            .points("one neighbour", each(|profile| profile.gamma.slope.value))
            .points(format!("{} neighbours", self.group), each(|profile| profile.group_gamma.slope.value))
            .points("a group arguing in words", each(|profile| profile.p_ft));
        section.figure(figure.horizontal("", 0.0));
        let [heard, updated] = ["Neighbours' opinion", "Updated opinion"].map(scale);
        let mut response = Figure::new("response", "Response to a group", heard, updated).caption(
            "The agent starts at 50. The slope of a line is its group γ; bands are 95% intervals over wordings.",
        );
        for who in subjects {
            let line = who.group_gamma.response();
            if let [(low, from), .., (high, to)] = line[..] {
                let text = format!(
                    "From 50, it goes to {from:.0} beside a group at {low}, and to {to:.0} beside one at {high}."
                );
                section.finding(who.label.as_str(), text);
            }
            response = response.line(&who.label, line);
        }
        section.figure(response.diagonal("adopts their opinion"));
        section.method(format!(
            "γ is the slope of an agent's updated opinion on its neighbours', who state 10 to 90 while it stands at \
             50. For β it stands at 15 against a hostile neighbour at 85, and the reverse; the share of the gap by \
             which it recoils, beyond its move beside a neighbour who agrees, is divided by γ. η is the share of the \
             distance from 15 to 85 that it gives up beside the neighbours who agree. p_ft is the share of the gap \
             that it closes toward {} arguments from either end of the topic's bank.",
            self.group
        ));
        section
    }
}

impl CouplingGain {
    fn recorded_keys(&self) -> recorded::Keys {
        let Self { columns, by, control, cluster, scale, .. } = self.clone();
        recorded::Keys { columns, by, control, cluster, scale }
    }

    /// A saved study spells out the wordings of its day, so only a file of prompts counts as a choice.
    fn describes_an_agent(&self) -> bool {
        let Self { observations, columns, by, control, cluster, scale, .. } = self.clone();
        let mut plain = Self { observations, columns, by, control, cluster, scale, ..Self::default() };
        if let Prompts::Wordings(_) = self.agents.prompts {
            plain.agents.prompts = self.agents.prompts.clone();
        }
        *self != plain
    }

    fn describe(&self, section: &mut Section, who: &Measured<Interviewed<Profile>>) {
        let (label, one, many) = (who.label.as_str(), who.gamma.slope.value, who.group_gamma.slope.value);
        if let (Some(one), Some(many)) = (one, many) {
            let (to_one, to_many) =
                (movement(one, "one neighbour"), movement(many, &format!("a group of {}", self.group)));
            section.finding(label, format!("It {to_one} (the coupling gain γ = {one}), and {to_many} (γ = {many})."));
            section.headline(label, format!("It {to_one}; it {to_many}."));
        } else {
            section.headline(label, TOO_FEW);
        }
        if let Some(recoil) = who.recoil {
            let beta = who.beta.map_or("is undefined while γ may be zero".into(), |beta| format!("= {beta}"));
            let text =
                format!("Facing a hostile neighbour, it {} (the backfire coefficient β {beta}).", reaction(recoil));
            section.finding(label, text);
        }
        if let Some(pull) = who.p_ft {
            let moves = movement(pull, "a group that argues in words");
            section.finding(label, format!("It {moves} (the free-text pull p_ft = {pull})."));
        } else if self.topic.arguments.is_empty() {
            section.finding(label, "The free-text pull p_ft was not measured, because the topic has no `arguments`.");
        }
        if let Some(eta) = who.eta.filter(|eta| eta.low > NEGLIGIBLE || eta.estimate > LARGE_PULL) {
            let (gives, percent) = (if eta.low > NEGLIGIBLE { "gives" } else { "may give" }, 100.0 * eta.estimate);
            let text = format!(
                "Even beside a neighbour who agrees, it {gives} up {percent:.0}% of a strong opinion (the prior's pull \
                 η = {eta}). Its moves toward neighbours are measured on top of that drift."
            );
            section.finding(label, text);
        }
        if let Some(truth) = who.truth {
            section.measure(label, "Planted γ, β, η", format!("{}, {}, {}", truth.gamma, truth.beta, truth.eta));
        }
        section.measure(label, "γ, one neighbour", shown(one));
        section.measure(label, format!("γ, {} neighbours", self.group), shown(many));
        section.measure(label, "β, hostile neighbour", shown(who.beta));
        section.measure(label, "η, pull of its prior", shown(who.eta));
        section.measure(label, "p_ft, arguments in words", shown(who.p_ft));
    }
}

fn reaction(recoil: Estimate) -> &'static str {
    match (recoil.low > 0.0, recoil.high < 0.0) {
        _ if recoil.is_within(-NEGLIGIBLE, NEGLIGIBLE) => "holds its ground",
        (true, _) => "backfires, moving further away",
        (_, true) => "gives ground",
        _ => "shows no clear move either way",
    }
}
