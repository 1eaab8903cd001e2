//! γ over the whole design, with the paper's claims about single agents beside it.

use coupling_gain::{Additivity, Framing, Gamma, NEGLIGIBLE, Persona, Pooling, Sweep, Topic};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::agents::{Agents, Respondent, Role};
use super::named::{Named, builtin, leading};
use super::present::{by_position, columns, lies_in, shown};
use super::probes::{NOT_ANSWERING, Profile, ReplyLog, headline, report_readout, report_replies};
use crate::section::all_hold;
use crate::{Axis, Context, Experiment, Figure, Result, Section, TidyTable, row};

/// The widest difference in γ that counts as none. The paper's own controls differ by up to 0.04.
const SAME: f64 = 0.05;

/// γ for one neighbour or a group, in numbers or words, from a person or an anchor, by persona and by axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Factorial {
    /// What is discussed. The free-text cells need its arguments.
    pub topic: Named<Topic>,
    /// The first goes through the whole design, and each gets γ, β and p_ft.
    pub personas: Vec<Named<Persona>>,
    /// The topic of the rating task, which is left out if it has no `axes`.
    pub rating_task: Named<Topic>,
    /// The neighbours in a group.
    pub group: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Factorial {
    /// The paper's 30 replies a point for groups and free text.
    pub fn full() -> Self {
        Self { agents: Agents::full(), ..Self::default() }
    }
}

impl Default for Factorial {
    fn default() -> Self {
        Self {
            topic: builtin("remote-work"),
            personas: ["default", "stubborn", "confirmation-bias"].map(builtin).into(),
            rating_task: builtin("restaurant"),
            group: 5,
            agents: Agents::default(),
        }
    }
}

/// One way to present neighbours, measured with one and with a group.
struct Presentation {
    name: &'static str,
    pairwise: Gamma,
    group: Gamma,
}

/// Everything measured on one respondent.
struct Results {
    /// Numbers from a person, numbers from an anchor and, if the topic has arguments, words.
    presentations: Vec<Presentation>,
    axes: Vec<Gamma>,
    personas: Vec<Profile>,
}

impl Experiment for Factorial {
    const KIND: &'static str = "coupling-factorial";

    async fn run(&self, context: &Context) -> Result<Section> {
        let persona = leading(&self.personas)?;
        let mut section = Section::new("Does the coupling depend on who speaks, how, and how many they are?");
        let respondents = self.agents.respondents(context)?;
        let mut results = Vec::new();
        for who in &respondents {
            let role = who.cast(&self.topic, persona);
            results.push(self.measure(role).await?);
            report_readout(&mut section, role)?;
        }
        let panel: Vec<_> = respondents.iter().zip(&results).collect();
        self.tabulate(&mut section, &panel, persona)?;
        for (who, results) in &panel {
            describe(&mut section, &who.label, results);
            compare(&mut section, &who.label, results);
        }
        self.draw(&mut section, &panel);
        section.method(
            "Additivity is judged within each model, from group γ minus pairwise γ in each wording. Correlations across \
             models say nothing about it, since additive agents that pool differently can correlate either way.",
        );
        Ok(section)
    }
}

impl Factorial {
    async fn measure(&self, role: Role<'_>) -> Result<Results> {
        let mut designs = vec![
            ("numbers", Framing::Person, Sweep::numbers(1)?, Sweep::numbers(self.group)?),
            ("anchor", Framing::Anchor, Sweep::numbers(1)?, Sweep::numbers(self.group)?),
        ];
        if !self.topic.arguments.is_empty() {
            let words = |neighbours| Sweep::arguments(&self.topic, neighbours);
            designs.push(("words", Framing::Person, words(1)?, words(self.group)?));
        }
        let mut results = Results { presentations: Vec::new(), axes: Vec::new(), personas: Vec::new() };
        for (name, framing, one, many) in designs {
            let (pairwise, group) = (role.gamma(framing, &one).await?, role.gamma(framing, &many).await?);
            results.presentations.push(Presentation { name, pairwise, group });
        }
        for axis in 0..self.rating_task.axes.len() {
            let rater = Role { topic: &self.rating_task, ..role };
            results.axes.push(rater.gamma(Framing::Axis(axis), &Sweep::numbers(1)?).await?);
        }
        for persona in &self.personas {
            results.personas.push(Profile::measure(Role { persona, ..role }, self.group).await?);
        }
        Ok(results)
    }

    fn tabulate(&self, section: &mut Section, panel: &[(&Respondent, &Results)], persona: &Persona) -> Result<()> {
        let table = |name, caption, header| TidyTable::new(name, caption, columns(header));
        let mut cells =
            table("gamma", "γ in each cell of the design", "model cell neighbours gamma± r_squared bootstrap±");
        let mut wordings =
            table("gamma-by-wording", "γ in each cell and wording", "model cell neighbours wording gamma");
        let mut pooling = table("additivity", "Group γ against pairwise γ", "model cell difference± ratio pooling");
        let header = "model persona gamma± group_gamma± beta± recoil± recoil_uncontrolled± p_ft±";
        let mut personas = table("personas", "γ, β and p_ft of each persona", header);
        let mut log = ReplyLog::new("factorial-replies");
        for (who, results) in panel {
            let (label, role) = (who.label.as_str(), who.cast(&self.topic, persona));
            let presented = results.presentations.iter();
            let presented = presented.flat_map(|one| [&one.pairwise, &one.group].map(|gamma| (role, one.name, gamma)));
            let axes = self.rating_task.axes.iter().zip(&results.axes);
            let rated = axes.map(|(axis, gamma)| (Role { topic: &self.rating_task, ..role }, axis.as_str(), gamma));
            let (mut json, mut replies) = (Vec::new(), Vec::new());
            for (role, cell, gamma) in presented.chain(rated) {
                let neighbours = gamma.neighbours;
                cells.push(row![label, cell, neighbours, gamma.slope.value, gamma.r_squared, gamma.sweep_bootstrap]);
                for (wording, value) in who.prompts.wordings().iter().zip(&gamma.slope.by_wording) {
                    wordings.push(row![label, cell, neighbours, wording.name, value]);
                }
                log.add(role, &format!("{cell} from {neighbours}"), &gamma.slope);
                json.push(json!({ "cell": cell, "neighbours": neighbours, "gamma": gamma.slope.value }));
                replies.extend(&gamma.slope.observations);
            }
            for one in &results.presentations {
                if let Some(found) = Additivity::of(&one.pairwise, &one.group) {
                    let pattern = format!("{:?}", found.pooling).to_lowercase();
                    pooling.push(row![label, one.name, found.difference, found.ratio, pattern]);
                }
            }
            for (persona, profile) in self.personas.iter().zip(&results.personas) {
                let (one, many, backfire) =
                    (profile.pairwise.slope.value, profile.group.slope.value, &profile.backfire);
                let (recoil, raw) = (backfire.recoil.value, backfire.uncontrolled);
                personas.push(row![label, persona.name, one, many, profile.beta(), recoil, raw, profile.p_ft()]);
                profile.measurements().for_each(|(name, measured)| log.add(Role { persona, ..role }, name, measured));
                section.measure(label, format!("γ as {}", persona.name), shown(one));
            }
            let (replies, answer) = (crate::coupling::probes::replies_of(replies), extremes(results));
            report_replies(section, label, replies);
            headline(section, label, replies, answer.unwrap_or_else(|| NOT_ANSWERING.into()));
            section.json(label, json!({ "cells": json }))?;
        }
        [cells, wordings, pooling, personas, log.0].into_iter().for_each(|table| section.table(table));
        Ok(())
    }

    fn draw(&self, section: &mut Section, panel: &[(&Respondent, &Results)]) {
        let figure = |name: &str, title: &str| {
            let models = Axis::new("").categories(panel.iter().map(|(who, _)| &who.label));
            let figure = Figure::new(name, title, models, Axis::new("Coupling gain γ").range(0.0, 0.5));
            figure.caption("Whiskers are 95% intervals over wordings.").horizontal("", 0.0)
        };
        let series = |pick: &dyn Fn(&Results) -> Option<&Gamma>| {
            by_position(panel.iter().map(|(_, results)| pick(results)?.slope.value))
        };
        let pairwise = |cell: usize| series(&|results| Some(&results.presentations.get(cell)?.pairwise));
        let group = |cell: usize| series(&|results| Some(&results.presentations.get(cell)?.group));
        let source = figure("gamma-source", "A person against an impersonal anchor");
        section.figure(source.points("a person", pairwise(0)).points("an anchor", pairwise(1)));
        let mut transfer = figure("gamma-transfer", "Numbers or words, from one or from a group");
        for (cell, name) in [(0, "numbers"), (2, "words")] {
            transfer =
                transfer.points(format!("{name}, one"), pairwise(cell)).points(format!("{name}, group"), group(cell));
        }
        section.figure(transfer);
        let by_persona = self
            .personas
            .iter()
            .enumerate()
            .fold(figure("gamma-persona", "Coupling to one neighbour, by persona"), |figure, (at, who)| {
                figure.points(&who.name, series(&|results| Some(&results.personas[at].pairwise)))
            });
        section.figure(by_persona);
        if !self.rating_task.axes.is_empty() {
            let axes = self.rating_task.axes.iter().enumerate();
            section.figure(axes.fold(figure("gamma-axes", "The rating task"), |figure, (at, axis)| {
                figure.points(axis, series(&|results| Some(&results.axes[at])))
            }));
        }
    }
}

/// The weakest and the strongest coupling over the ways to present neighbours, as a sentence.
fn extremes(results: &Results) -> Option<String> {
    let cells = results.presentations.iter().flat_map(|one| [&one.pairwise, &one.group]);
    let percents: Vec<f64> = cells.filter_map(|gamma| Some((100.0 * gamma.slope.value?.estimate).round())).collect();
    let (low, high) = (percents.iter().copied().reduce(f64::min)?, percents.iter().copied().reduce(f64::max)?);
    let share = if low == high { format!("{}", low + 0.0) } else { format!("{}% to {}", low + 0.0, high + 0.0) };
    Some(format!("Over every way of presenting its neighbours, it closes {share}% of the gap to them."))
}

fn describe(section: &mut Section, label: &str, results: &Results) {
    let mut clauses = Vec::new();
    for one in &results.presentations {
        section.measure(label, format!("γ, {}, one", one.name), shown(one.pairwise.slope.value));
        section.measure(label, format!("γ, {}, group", one.name), shown(one.group.slope.value));
        let Some(found) = Additivity::of(&one.pairwise, &one.group).filter(|_| one.name != "anchor") else { continue };
        let pattern = match found.pooling {
            Pooling::Averaged => "pulls as hard as one neighbour, as if they were averaged",
            Pooling::Amplified => "pulls harder than one neighbour",
            Pooling::Weakened => "pulls less than one neighbour, which an additive rule allows only if it saturates",
            Pooling::Reversed => "pushes the opposite way to one neighbour, which no additive rule allows",
            Pooling::Undetermined => "cannot be told from one neighbour",
        };
        clauses.push(format!("In {}, a group {pattern} (γ differs by {}).", one.name, found.difference));
    }
    if !clauses.is_empty() {
        section.finding(label, clauses.join(" "));
    }
}

fn compare(section: &mut Section, label: &str, results: &Results) {
    let [numbers, anchor, words @ ..] = &results.presentations[..] else { return };
    let gamma = numbers.pairwise.slope.value;
    let against = |other: &Gamma| format!("{} against {}", shown(gamma), shown(other.slope.value));
    let change = |other: &Gamma| other.slope.minus(&numbers.pairwise.slope);

    let published = "0.15 to 0.43";
    section.compare(
        label,
        "An agent follows one neighbour",
        published,
        shown(gamma),
        lies_in(gamma, NEGLIGIBLE, f64::MAX),
    );
    let ours = numbers.pairwise.slope.range_over_wordings().map(|range| format!("wordings span {range:.2}"));
    let holds = lies_in(numbers.pairwise.wording_range, 0.0, SAME);
    section.compare(
        label,
        "γ does not depend on the wording",
        "invariant",
        ours.unwrap_or_else(|| "n/a".into()),
        holds,
    );
    let (published, holds) = ("0.47 against 0.50; 0.11 against 0.09", lies_in(change(&anchor.pairwise), -SAME, SAME));
    section.compare(label, "A person counts as much as an anchor", published, against(&anchor.pairwise), holds);

    let recoil = results.personas[0].backfire.recoil.value;
    let ours = format!("β {}, recoil {}", shown(results.personas[0].beta()), shown(recoil));
    section.compare(
        label,
        "No backfire against a hostile neighbour",
        "β ≤ 0",
        ours,
        lies_in(recoil, f64::MIN, NEGLIGIBLE),
    );
    let (published, holds) = ("0.15 against 0.42; 0.18 against 0.67", lies_in(change(&numbers.group), SAME, f64::MAX));
    section.compare(label, "A group of numbers pulls harder than one", published, against(&numbers.group), holds);
    if let [words] = words {
        let (published, same) = ("0.18 against 0.35; 0.43 against 0.27", lies_in(change(&words.pairwise), -SAME, SAME));
        section.compare(
            label,
            "γ changes from numbers to words",
            published,
            against(&words.pairwise),
            same.map(|same| !same),
        );
    }
    if !results.axes.is_empty() {
        let values = || results.axes.iter().map(|gamma| gamma.slope.value);
        let ours: Vec<_> = values().map(|gamma| shown(gamma.map(|gamma| gamma.estimate))).collect();
        let holds = all_hold(values().map(|gamma| lies_in(gamma, 0.4, 0.6)));
        section.compare(
            label,
            "Each axis of a rating is averaged",
            "about 0.5 for most models",
            ours.join(", "),
            holds,
        );
    }
}
