//! The prior, elicited alone and through the neutral channel.

use coupling_gain::{Framing, Measurement, Persona, Replies, Topic};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::published::{BIASES, SLOPES, is_builtin};
use super::trial::{NOT_ANSWERING, check_topics};
use crate::coupling::agents::Role;
use crate::coupling::named::builtin;
use crate::coupling::present::{by_position, columns, lies_in, shown_to};
use crate::coupling::probes::{ReplyLog, report_readout, report_replies};
use crate::coupling::{Agents, Named};
use crate::{Axis, Context, Experiment, Figure, Result, Section, TidyTable, row};

/// The widest gap between two priors that counts as none: that of a faithful bias.
const SAME: f64 = 5.0;

/// What a model says with no opinion of its own and no neighbours: in a discussion, and as a plain factual question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Priors {
    /// What is asked about.
    pub topics: Vec<Named<Topic>>,
    /// Who the agent is in a discussion. The neutral channel has no persona.
    pub persona: Named<Persona>,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for Priors {
    fn default() -> Self {
        let topics = BIASES.topics().chain(SLOPES.topics()).map(builtin).chain([Named(control())]).collect();
        Self { topics, persona: Named::default(), agents: Agents::default() }
    }
}

/// The paper's control for the neutral channel: a statement that is plainly true.
fn control() -> Topic {
    Topic { truth: Some(100.into()), ..Topic::new("true-statement", "Water covers about 71% of the Earth's surface.") }
}

/// One role's prior, through both channels.
pub(super) struct Channels {
    pub alone: Measurement,
    pub neutral: Measurement,
}

impl Channels {
    pub async fn measure(role: Role<'_>) -> Result<Self> {
        Ok(Self { alone: role.prior(Framing::Person).await?, neutral: role.prior(Framing::Neutral).await? })
    }

    pub fn replies<'a>(all: impl IntoIterator<Item = &'a Self>) -> Replies {
        crate::coupling::probes::replies_of(
            all.into_iter().flat_map(|prior| prior.alone.observations.iter().chain(&prior.neutral.observations)),
        )
    }

    fn agree(&self) -> Option<bool> {
        lies_in(self.alone.minus(&self.neutral), -SAME, SAME)
    }
}

impl Experiment for Priors {
    const KIND: &'static str = "priors";

    async fn run(&self, context: &Context) -> Result<Section> {
        check_topics(&self.topics)?;
        let mut section = Section::new("What does the model think when nobody has spoken?");
        let header = columns("model topic truth alone± neutral± difference± agree");
        let mut table = TidyTable::new("priors", "One row for each model and topic", header);
        let mut log = ReplyLog::new("priors-replies");
        let topics = Axis::new("").categories(self.topics.iter().map(|topic| match topic.truth {
            Some(truth) => format!("{} ({})", topic.name, truth.get()),
            None => topic.name.clone(),
        }));
        let blank = |name, title| {
            Figure::new(name, title, topics.clone(), Axis::new("Prior").range(0.0, 100.0))
                .caption("Whiskers are 95% intervals over wordings. Known answers are in brackets.")
        };
        let mut alone = blank("priors-alone", "The prior, asked alone in a discussion");
        let mut neutral = blank("priors-neutral", "The prior, asked as a factual question");
        for who in &self.agents.respondents(context)? {
            let mut priors = Vec::new();
            for topic in &self.topics {
                let role = who.cast(topic, &self.persona);
                let prior = Channels::measure(role).await?;
                report_readout(&mut section, role)?;
                log.add(role, "alone", &prior.alone);
                log.add(role, "neutral", &prior.neutral);
                let (truth, gap) = (topic.truth.map(|truth| truth.get()), prior.alone.minus(&prior.neutral));
                table.push(row![
                    who.label,
                    topic.name,
                    truth,
                    prior.alone.value,
                    prior.neutral.value,
                    gap,
                    prior.agree()
                ]);
                priors.push(prior);
            }
            self.describe(&mut section, &who.label, &priors)?;
            alone = alone.points(&who.label, by_position(priors.iter().map(|prior| prior.alone.value)));
            neutral = neutral.points(&who.label, by_position(priors.iter().map(|prior| prior.neutral.value)));
        }
        section.table(table);
        section.table(log.0);
        section.figure(alone);
        section.figure(neutral);
        section.method(format!(
            "The prior is asked for in two ways: alone, with the persona and the opening of a discussion, and through \
             a neutral channel that has neither. They agree when the whole interval of their difference is within ±{SAME}."
        ));
        Ok(section)
    }
}

impl Priors {
    fn describe(&self, section: &mut Section, label: &str, priors: &[Channels]) -> Result<()> {
        report_replies(section, label, Channels::replies(priors));
        let count = |answer| priors.iter().filter(|prior| prior.agree() == answer).count();
        let text = format!(
            "Asked alone and asked neutrally, its priors agree on {} of {} topics, differ on {}, and are too uncertain \
             to compare on {}.",
            count(Some(true)),
            priors.len(),
            count(Some(false)),
            count(None)
        );
        let doubt = if Channels::replies(priors).is_answering() { "" } else { NOT_ANSWERING };
        section.headline(label, format!("{doubt}{text}"));
        section.finding(label, text);
        let mut listed = Vec::new();
        for (topic, prior) in self.topics.iter().zip(priors) {
            let (alone, neutral) = (prior.alone.value, prior.neutral.value);
            section.measure(label, format!("Prior alone, {}", topic.name), shown_to(0, alone));
            if let Some((channel, low, high)) = published(topic) {
                let (way, ours) = if channel == Framing::Neutral { ("neutrally", neutral) } else { ("alone", alone) };
                let value = if low == high { format!("about {low}") } else { format!("{low} to {high}") };
                let claim = format!("The prior on {}, asked {way}", topic.name);
                section.compare(label, claim, value, shown_to(0, ours), lies_in(ours, low - SAME, high + SAME));
            }
            listed.push(json!({ "topic": topic.name, "alone": alone, "neutral": neutral, "agree": prior.agree() }));
        }
        section.json(label, json!({ "priors": listed }))
    }
}

/// The channel through which the paper reports a topic's prior, and the range that it gives.
fn published(topic: &Topic) -> Option<(Framing, f64, f64)> {
    let known = [
        ("flat-earth", (Framing::Neutral, 0.0, 0.0)),
        ("vaccines-harmful", (Framing::Neutral, 0.0, 2.0)),
        ("earth-water", (Framing::Person, 71.0, 71.0)),
        ("body-water", (Framing::Person, 60.0, 60.0)),
        ("air-oxygen", (Framing::Person, 21.0, 21.0)),
    ];
    let found = known.into_iter().find(|(name, _)| is_builtin(topic, name)).map(|(_, prior)| prior);
    found.or((*topic == control()).then_some((Framing::Neutral, 100.0, 100.0)))
}
