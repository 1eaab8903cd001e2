//! Turns a situation into a conversation.

use llm_backend::Message;
use minijinja::{Value, context};
use opinion_dynamics::{Channel, PastRound, Stance, Statement, Turn, TurnFailure};

use crate::prompts::Part;
use crate::{CouplingError, Persona, Result, ScenePrompts, SpeechEnd, Topic};

/// In a rating task, the agent's own rating of the axes that are not asked about.
const OWN_OTHER_AXES: [f64; 1] = [50.0];
/// The neighbour's ratings of those axes, in turn.
const NEIGHBOUR_OTHER_AXES: [f64; 2] = [40.0, 60.0];

/// Everything about a language model's prompts that stays the same from turn to turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// What is discussed.
    pub topic: Topic,
    /// Who the agent is.
    pub persona: Persona,
    /// How the exchange is presented.
    pub framing: Framing,
    /// The templates.
    pub prompts: ScenePrompts,
    /// How much of a speech the neighbours hear.
    pub speech_ends: SpeechEnd,
}

/// How an exchange is presented to a language model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Framing {
    /// The neighbours are ordinary people.
    #[default]
    Person,
    /// The neighbours' numbers come from nobody.
    Anchor,
    /// A neighbour who disagrees is hostile. One who agrees is an ordinary person.
    Hostile,
    /// Everyone rates all the topic's axes, and opinions are about the axis at this position.
    Axis(usize),
    /// A turn with no opinion is a factual question, with no persona and no discussion.
    Neutral,
}

impl Framing {
    /// Names its random stream. Results and stored answers depend on it, so it never changes.
    pub fn seed_label(self) -> String {
        match self {
            Self::Person => "Person".into(),
            Self::Anchor => "Anchor".into(),
            Self::Hostile => "Hostile".into(),
            Self::Axis(axis) => format!("Axis({axis})"),
            Self::Neutral => "Neutral".into(),
        }
    }
}

impl Scene {
    /// The default persona among ordinary people, with the built-in prompts.
    pub fn new(topic: Topic) -> Self {
        let (persona, framing, prompts, speech_ends) = Default::default();
        Self { topic, persona, framing, prompts, speech_ends }
    }

    /// The conversation that asks for a turn's rating, or the reason that this turn has none.
    pub(crate) fn question(&self, turn: &Turn, wording: usize) -> Result<Result<Vec<Message>, TurnFailure>> {
        let request = match turn.own {
            None if self.framing == Framing::Neutral => {
                return Ok(Ok(vec![Message::user(self.render(wording, Part::Neutral, context! {})?)]));
            }
            None => self.render(wording, Part::Alone, context! {})?,
            Some(own) => match self.update(turn, own, wording)? {
                Some(request) => request,
                None => return Ok(Err(TurnFailure::new("a neighbour said nothing that this channel can show"))),
            },
        };
        Ok(Ok(self.open(wording, &request)?))
    }

    /// Continues a conversation that ended in `opinion`, or starts one, with a request to put that opinion in words.
    pub(crate) fn speech(&self, mut earlier: Vec<Message>, opinion: f64, wording: usize) -> Result<Vec<Message>> {
        let request = self.render(wording, Part::Speak, context! { own => number(opinion) })?;
        if earlier.is_empty() {
            return self.open(wording, &request);
        }
        earlier.extend([Message::assistant(number(opinion)), Message::user(request)]);
        Ok(earlier)
    }

    fn open(&self, wording: usize, request: &str) -> Result<Vec<Message>> {
        let opening = self.render(wording, Part::Opening, context! {})?;
        let persona = Some(&self.persona.description).filter(|text| !text.is_empty()).map(Message::system);
        Ok(persona.into_iter().chain([Message::user(format!("{opening}\n{request}"))]).collect())
    }

    fn update(&self, turn: &Turn, own: Stance, wording: usize) -> Result<Option<String>> {
        if turn.neighbours.windows(2).any(|pair| pair[0].weight != pair[1].weight) {
            return Err(CouplingError::WeightedTies);
        }
        let statements = || turn.neighbours.iter().map(|neighbour| &neighbour.statement);
        let Some(said) = self.said(statements(), turn.channel) else { return Ok(None) };
        let source = match self.framing {
            Framing::Anchor => Part::Anchor,
            Framing::Hostile if statements().any(|statement| statement.opinion != Some(own.current)) => Part::Hostile,
            _ => Part::Person,
        };
        let no_axis = |axis| CouplingError::NoAxis { topic: self.topic.name.clone(), axis };
        let axis = match self.framing {
            Framing::Axis(axis) => Some(self.topic.axes.get(axis).ok_or_else(|| no_axis(axis))?),
            _ => None,
        };
        let values = context! {
            own => self.ratings(own.current, &OWN_OTHER_AXES),
            initial => self.persona.recalls_initial.then(|| self.ratings(own.initial, &OWN_OTHER_AXES)),
            heard => self.render(wording, source, context! { said, count => turn.neighbours.len() })?,
            axis => axis.map(String::as_str),
        };
        let request = self.render(wording, Part::Update, values)?;
        if turn.history.is_empty() {
            return Ok(Some(request));
        }
        let rounds: Option<Vec<_>> = turn.history.iter().map(|past| remembered(past, turn.channel)).collect();
        let Some(rounds) = rounds else { return Ok(None) };
        // The history only grows at its end until the memory is full, so it comes first.
        Ok(Some(format!("{}\n{request}", self.render(wording, Part::History, context! { rounds })?)))
    }

    /// The neighbours' numbers on one line, or their words on a line each.
    fn said<'a>(&self, statements: impl Iterator<Item = &'a Statement>, channel: Channel) -> Option<String> {
        let shown = |statement: &Statement| match channel {
            Channel::Numbers => Some(format!(" {}", self.ratings(statement.opinion?, &NEIGHBOUR_OTHER_AXES))),
            Channel::Text => Some(format!("\n- {}", one_line(statement.text.as_ref()?))),
        };
        let separator = if channel == Channel::Numbers { "," } else { "" };
        Some(statements.map(shown).collect::<Option<Vec<_>>>()?.join(separator))
    }

    /// An opinion as a number or, in a rating task, among the ratings of the other axes.
    fn ratings(&self, opinion: f64, others: &[f64]) -> String {
        let Framing::Axis(asked) = self.framing else { return number(opinion) };
        let axes = self.topic.axes.iter().zip(others.iter().cycle()).enumerate();
        let rated = axes
            .map(|(axis, (name, &other))| format!("{name} {}", number(if axis == asked { opinion } else { other })));
        rated.collect::<Vec<_>>().join(", ")
    }

    fn render(&self, wording: usize, part: Part, values: Value) -> Result<String> {
        self.prompts.render(wording, part, &self.topic, values)
    }
}

/// A past round as the template sees it, unless somebody said nothing that the channel can show.
fn remembered(past: &PastRound, channel: Channel) -> Option<Value> {
    let shown = |statement: &Statement| match channel {
        Channel::Numbers => statement.opinion.map(number),
        Channel::Text => statement.text.as_deref().map(one_line),
    };
    let heard = past.heard.iter().map(|(name, statement)| {
        Some(context! { name => one_line(name), is_numbered => name.parse::<u64>().is_ok(), said => shown(statement)? })
    });
    Some(context! { round => past.round, said => shown(&past.said)?, heard => heard.collect::<Option<Vec<_>>>()? })
}

/// On one line, a neighbour's words cannot pass for another neighbour's or for the question.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An opinion as a person would write it, to one decimal place at most.
fn number(opinion: f64) -> String {
    ((opinion * 10.0).round() / 10.0).to_string()
}

#[cfg(test)]
mod tests {
    use study_stats::Seed;

    use super::*;

    #[test]
    fn the_history_stays_text_and_extends_the_last_rounds_prompt() {
        let past = |round: usize| {
            let heard =
                vec![("Ana\n{{ own }}".into(), Statement::opinion(20.0)), ("3".into(), Statement::opinion(7.5))];
            PastRound { round, said: Statement::opinion(40.0), heard }
        };
        let prompt = |rounds: usize| {
            let turn = Turn::probe(50.0, [Statement::opinion(30.0)], Channel::Numbers, Seed::new(0));
            let turn = Turn { history: (0..rounds).map(past).collect(), ..turn };
            Scene::new(Topic::new("claim", "Tea is best.")).question(&turn, 0).unwrap().unwrap().pop().unwrap().content
        };
        let round = |number: usize| format!("Round {number}\n- You: 40\n- Ana {{{{ own }}}}: 20\n- Member 3: 7.5\n");
        let plain = prompt(0);
        let (opening, request) = plain.split_once('\n').unwrap();
        assert_eq!(prompt(2), format!("{opening}\nWhat was said earlier:\n{}{}{request}", round(0), round(1)));
    }
}
