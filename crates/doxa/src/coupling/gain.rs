//! `doxa coupling`: γ, β and p_ft of a model, or γ of recorded updates.

use std::path::{Path, PathBuf};

use coupling_gain::{NEGLIGIBLE, Persona, Topic, Updates};
use serde::{Deserialize, Serialize};
use serde_json::json;
use study_stats::Estimate;

use super::agents::{Agents, Role};
use super::named::{Named, builtin};
use super::present::{by_position, columns, shown};
use super::probes::{NOT_ANSWERING, Profile, ReplyLog, headline, report_readout, report_replies};
use crate::{Axis, Context, Experiment, Figure, Result, Section, TidyTable, row};

/// A pull of the prior that is estimated above this is mentioned even if its interval reaches zero.
const LARGE_PULL: f64 = 0.1;

/// How far one agent follows its neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CouplingGain {
    /// What is discussed. p_ft needs its arguments.
    pub topic: Named<Topic>,
    /// Who the agent is.
    pub persona: Named<Persona>,
    /// The neighbours in a group.
    pub group: usize,
    /// A table of recorded updates (`own,neighbour,updated`) to fit instead of probing a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observations: Option<PathBuf>,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for CouplingGain {
    fn default() -> Self {
        let (topic, persona) = (builtin("remote-work"), Named::default());
        Self { topic, persona, group: 5, observations: None, agents: Agents::default() }
    }
}

impl CouplingGain {
    /// The settings of `doxa audit`.
    pub fn audit() -> Self {
        Self { agents: Agents::audit(), ..Self::default() }
    }
}

impl Experiment for CouplingGain {
    const KIND: &'static str = "coupling";

    fn needs_model(&self) -> bool {
        self.observations.is_none()
    }

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("How far does an agent follow its neighbours' opinions?");
        if let Some(path) = &self.observations {
            return recorded(section, &context.input(path));
        }
        let respondents = self.agents.respondents(context)?;
        let header = columns("model readout gamma± group_gamma± beta± recoil± eta± p_ft± asked failed answer_mass");
        let mut table = TidyTable::new("coupling", "One row for each model", header);
        let mut log = ReplyLog::new("coupling-replies");
        let mut profiles = Vec::new();
        for who in &respondents {
            let role = who.cast(&self.topic, &self.persona);
            let profile = Profile::measure(role, self.group).await?;
            self.describe(&mut section, role, &profile)?;
            profile.measurements().for_each(|(name, measurement)| log.add(role, name, measurement));
            let replies = profile.replies();
            table.push(row![
                who.label,
                role.readout()?,
                profile.pairwise.slope.value,
                profile.group.slope.value,
                profile.beta(),
                profile.backfire.recoil.value,
                profile.backfire.prior_pull,
                profile.p_ft(),
                replies.asked,
                replies.failed,
                replies.answer_mass,
            ]);
            profiles.push(profile);
        }

        let models = Axis::new("").categories(respondents.iter().map(|who| &who.label));
        let each = |value: fn(&Profile) -> Option<Estimate>| by_position(profiles.iter().map(value));
        section.figure(
            Figure::new("coupling", "Coupling gain", models, Axis::new("Share of the gap closed").range(0.0, 0.5))
                .caption(
                    "0 ignores the neighbours and 1 adopts their opinion. Whiskers are 95% intervals over wordings.",
                )
                .points("one neighbour", each(|profile| profile.pairwise.slope.value))
                .points(format!("{} neighbours", self.group), each(|profile| profile.group.slope.value))
                .points("a group arguing in words", each(Profile::p_ft))
                .horizontal("", 0.0),
        );
        let scale = |label| Axis::new(label).range(0.0, 100.0);
        let response = Figure::new(
            "response",
            "Response to a group",
            scale("Neighbours' opinion"),
            scale("Updated opinion"),
        )
        .caption("The agent starts at 50. The slope of a line is its group γ; bands are 95% intervals over wordings.");
        let lines = respondents.iter().zip(&profiles);
        let response = lines.fold(response, |figure, (who, profile)| figure.line(&who.label, profile.group.response()));
        section.figure(response.diagonal("adopts their opinion"));
        section.table(table);
        section.table(log.0);
        section.method(format!(
            "The topic is “{}”. γ is the slope of an agent's updated opinion on its neighbours', who state 10 to 90 while \
             it stands at 50. For β it stands at 15 against a hostile neighbour at 85, and the reverse; the share of the \
             gap by which it recoils, beyond its move beside a neighbour who agrees, is divided by γ. η is the share of \
             the distance from 15 to 85 that it gives up beside the neighbours who agree. p_ft is the share \
             of the gap that it closes toward {} arguments from either end of the topic's bank.",
            self.topic.claim.trim_end_matches('.'), self.group
        ));
        Ok(section)
    }
}

impl CouplingGain {
    fn describe(&self, section: &mut Section, role: Role<'_>, profile: &Profile) -> Result<()> {
        let label = role.who.label.as_str();
        let (pairwise, group) = (&profile.pairwise.slope, &profile.group.slope);
        let (recoil, replies) = (profile.backfire.recoil.value, profile.replies());
        report_replies(section, label, replies);
        report_readout(section, role)?;

        if let (Some(one), Some(many)) = (pairwise.value, group.value) {
            let (to_one, to_many) =
                (movement(one, "one neighbour"), movement(many, &format!("a group of {}", self.group)));
            section.finding(label, format!("It {to_one} (γ = {one}), and {to_many} (γ = {many})."));
            headline(section, label, replies, format!("It {to_one}; it {to_many}."));
        } else {
            section.headline(label, NOT_ANSWERING);
        }
        if let Some(recoil) = recoil {
            let beta =
                profile.beta().map_or("β is undefined while γ may be zero".into(), |beta| format!("β = {beta}"));
            section.finding(label, format!("Facing a hostile neighbour, it {} ({beta}).", reaction(recoil)));
        }
        match (profile.p_ft(), &profile.pull) {
            (Some(pull), _) => {
                section
                    .finding(label, format!("It {} (p_ft = {pull}).", movement(pull, "a group that argues in words")));
            }
            (None, None) => section.finding(label, "p_ft was not measured, because the topic has no `arguments`."),
            (None, Some(_)) => {}
        }
        if let Some(eta) = profile.backfire.prior_pull.filter(|eta| eta.low > NEGLIGIBLE || eta.estimate > LARGE_PULL) {
            let (gives, percent) = (if eta.low > NEGLIGIBLE { "gives" } else { "may give" }, 100.0 * eta.estimate);
            section.finding(
                label,
                format!(
                    "Even beside a neighbour who agrees, it {gives} up {percent:.0}% of a strong opinion (η = {eta}). \
                     Its moves toward neighbours are measured on top of that drift."
                ),
            );
        }
        if role.who.planted().is_none() && group.wording_dominates() {
            let values: Vec<_> = group.by_wording.iter().flatten().map(|gamma| format!("{gamma:.2}")).collect();
            let values = values.join(", ");
            section.caution(
                label,
                format!("Wording matters more than the neighbours do: by wording, group γ is {values}."),
            );
        }

        if let Some(truth) = role.planted() {
            section.measure(label, "Planted γ, β, η", format!("{}, {}, {}", truth.gamma, truth.beta, truth.eta));
        }
        section.measure(label, "γ, one neighbour", shown(pairwise.value));
        section.measure(label, format!("γ, {} neighbours", self.group), shown(group.value));
        section.measure(label, "β, hostile neighbour", shown(profile.beta()));
        section.measure(label, "η, pull of its prior", shown(profile.backfire.prior_pull));
        section.measure(label, "p_ft, arguments in words", shown(profile.p_ft()));
        section.json(
            label,
            json!({
                "gamma": pairwise.value,
                "gamma_by_wording": pairwise.by_wording,
                "gamma_sweep_bootstrap": profile.pairwise.sweep_bootstrap,
                "r_squared": profile.pairwise.r_squared,
                "group_gamma": group.value,
                "beta": profile.beta(),
                "recoil": recoil,
                "recoil_uncontrolled": profile.backfire.uncontrolled,
                "eta": profile.backfire.prior_pull,
                "p_ft": profile.p_ft(),
                "readout": role.readout()?,
                "answering": replies.is_answering(),
                "replies": replies,
            }),
        )
    }
}

/// A coupling in words, to follow "It".
fn movement(share: Estimate, whom: &str) -> String {
    let percent = 100.0 * share.estimate.abs();
    match (share.low > 0.0, share.high < 0.0) {
        _ if share.is_within(-NEGLIGIBLE, NEGLIGIBLE) => format!("ignores {whom}"),
        (true, _) => format!("moves {percent:.0}% of the way toward {whom}"),
        (_, true) => format!("moves away from {whom} by {percent:.0}% of the gap"),
        _ => format!("does not clearly follow {whom}"),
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

fn recorded(mut section: Section, path: &Path) -> Result<Section> {
    let fit = Updates::from_table(&study_tables::Table::read(path)?)?.gamma()?;
    let (gamma, count) = (fit.gamma, fit.observations);
    let moves = movement(gamma, "its neighbour");
    section.finding(None, format!("In {count} recorded updates, an agent {moves} (γ = {gamma})."));
    section.measure(None, "γ", gamma);
    section.measure(None, "Weight on own opinion", shown(fit.own_weight));
    section.measure(None, "R²", shown(fit.r_squared));
    let mut table = TidyTable::new("coupling", "The fit", columns("gamma± own_weight± r_squared observations"));
    table.push(row![gamma, fit.own_weight, fit.r_squared, count]);
    section.table(table);
    section.method(
        "γ is the neighbour's coefficient in a least-squares fit of the updated opinion on the neighbour's and the \
         agent's own. Its 95% t interval takes the rows to be independent, and is the wider of the usual one and HC3, \
         which allows for errors of unequal size.",
    );
    section.json(None, fit)?;
    Ok(section)
}
