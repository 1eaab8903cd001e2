use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use study_stats::Seed;

/// A fault that stops a whole batch of turns, such as a spent budget. A fault of one turn is a [`TurnFailure`].
pub type AgentError = Box<dyn std::error::Error + Send + Sync>;

/// The statement made in one turn, or the reason that there is none.
pub type TurnOutcome = Result<Statement, TurnFailure>;

/// Anything that forms an opinion from 0 to 100, given its own and what its neighbours say.
///
/// One value stands for every member of a society. It keeps no state: a turn holds all that the member knows.
#[async_trait]
pub trait Agent: Send + Sync {
    /// Takes every turn and returns one outcome for each, in order. No outcome may depend on the rest of the batch.
    async fn respond(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError>;

    /// The name that results give to this agent. That of a planted agent says that it is planted.
    fn name(&self) -> String;

    /// Whether [`Wanted::Mean`] is free of sampling noise, so that asking twice is a waste.
    fn is_exact(&self) -> bool {
        false
    }

    /// How many paraphrases it has, if a turn that asks for the mean is worded by its member's number.
    fn wordings(&self) -> Option<usize> {
        None
    }
}

/// One member's occasion to update its opinion.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    /// The member's number in its society, for agents whose members differ.
    pub member: usize,
    /// What the member thinks so far; `None` when the turn elicits the prior.
    pub own: Option<Stance>,
    /// What its neighbours last said. With a stance and no neighbours, the member states the view that it holds.
    pub neighbours: Vec<Neighbour>,
    /// The rounds before that one which it remembers, oldest first. There are none unless its society has a memory.
    pub history: Vec<PastRound>,
    /// Which part of the neighbours' statements the member is shown.
    pub channel: Channel,
    /// What is wanted back.
    pub reply: Wanted,
    /// The source of all randomness in this turn.
    pub seed: Seed,
}

impl Turn {
    /// A turn with no opinion and no neighbours, which elicits the mean of the agent's prior.
    pub fn alone(seed: Seed) -> Self {
        let (neighbours, history) = Default::default();
        Self { member: 0, own: None, neighbours, history, channel: Channel::Numbers, reply: Wanted::Mean, seed }
    }

    /// A first turn for a member that holds `opinion` and weighs its neighbours equally. It asks for the mean reply.
    pub fn probe(opinion: f64, neighbours: impl IntoIterator<Item = Statement>, channel: Channel, seed: Seed) -> Self {
        Self {
            own: Some(Stance { initial: opinion, current: opinion }),
            neighbours: neighbours.into_iter().map(|statement| Neighbour { statement, weight: 1.0 }).collect(),
            channel,
            ..Self::alone(seed)
        }
    }
}

/// A member's own opinions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stance {
    /// The opinion that it started with.
    pub initial: f64,
    /// The opinion that it holds now.
    pub current: f64,
}

/// One neighbour's part in a turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbour {
    /// What the neighbour said.
    pub statement: Statement,
    /// The weight of the tie, relative to the member's other ties.
    pub weight: f64,
}

/// One round that a member remembers.
#[derive(Clone, Debug, PartialEq)]
pub struct PastRound {
    /// Its number; round 0 has the starts.
    pub round: usize,
    /// What the member said.
    pub said: Statement,
    /// Each neighbour's name and statement, in the order of the turn's neighbours.
    pub heard: Vec<(Arc<str>, Statement)>,
}

/// What members are shown of each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    /// Their opinions, as numbers.
    #[default]
    Numbers,
    /// Their words alone. A planted agent cannot read, so it takes the opinion that goes with the words.
    Text,
}

impl Channel {
    /// Names its random stream. Results and stored answers depend on it, so it never changes.
    pub fn seed_label(self) -> &'static str {
        match self {
            Self::Numbers => "Numbers",
            Self::Text => "Text",
        }
    }
}

/// The kinds of answer that a turn can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// The mean of the agent's distribution over opinions, or one draw from it if the mean is not available.
    Mean,
    /// One seeded draw from that distribution.
    Draw,
    /// A seeded draw, with words for the neighbours to read.
    Speech,
}

/// An opinion, a text, or both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    /// The opinion, from 0 to 100.
    pub opinion: Option<f64>,
    /// The words.
    pub text: Option<Arc<str>>,
    /// The probability that the agent answers with an opinion at all, where that was measured.
    pub answer_mass: Option<f64>,
    /// The unreadable replies that came before this one.
    #[serde(default)]
    pub unreadable: u32,
}

impl Statement {
    /// An opinion without words.
    pub fn opinion(opinion: f64) -> Self {
        Self { opinion: Some(opinion), text: None, answer_mass: None, unreadable: 0 }
    }

    /// Words without an opinion.
    pub fn text(text: impl Into<Arc<str>>) -> Self {
        Self { opinion: None, text: Some(text.into()), answer_mass: None, unreadable: 0 }
    }

    /// Words with the opinion that they express.
    pub fn both(opinion: f64, text: impl Into<Arc<str>>) -> Self {
        Self { opinion: Some(opinion), ..Self::text(text) }
    }

    /// The opinion, or the failure to give one from 0 to 100.
    pub fn rating(&self) -> Result<f64, TurnFailure> {
        self.opinion.filter(|opinion| (0.0..=100.0).contains(opinion)).ok_or_else(|| TurnFailure {
            reason: "the agent gave no opinion from 0 to 100".to_owned(),
            raw: self.text.as_deref().map(str::to_owned).or(self.opinion.map(|opinion| opinion.to_string())),
            unreadable: self.unreadable + 1,
        })
    }
}

/// Why one turn has no statement. It is counted, and never replaced by the opinion that the member held.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct TurnFailure {
    /// A sentence that names the cause.
    pub reason: String,
    /// What the agent wrote, if anything.
    pub raw: Option<String>,
    /// The replies that were unreadable or refused. It is 0 where no call completed.
    #[serde(default)]
    pub unreadable: u32,
}

impl TurnFailure {
    /// A failure with no text from the agent.
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), raw: None, unreadable: 1 }
    }
}

/// Has `agent` take the turns, and checks that it answered each.
pub async fn take_turns(agent: &dyn Agent, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError> {
    let outcomes = agent.respond(turns).await?;
    if outcomes.len() != turns.len() {
        return Err(format!("{} gave {} outcomes for {} turns", agent.name(), outcomes.len(), turns.len()).into());
    }
    Ok(outcomes)
}
