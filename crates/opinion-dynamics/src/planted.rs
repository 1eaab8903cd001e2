use async_trait::async_trait;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::error::check_range;
use crate::{Agent, AgentError, Channel, Result, Stance, Statement, Turn, TurnFailure, TurnOutcome, Wanted};

/// The opinion that an agent falls back on when it does not follow its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Anchoring {
    /// The one that it started with, as in the Friedkin-Johnsen model.
    #[serde(alias = "fj")]
    Initial,
    /// The one that it holds now, as in DeGroot's model.
    #[serde(alias = "degroot")]
    Current,
}

serde_plain::derive_fromstr_from_deserialize!(Anchoring);

/// The stated parameters of a [`LinearAgent`].
///
/// The agent replies γ·m + (1 − γ − η)·anchor + η·prior + noise, clipped to 0–100. Here m is the weighted mean of its
/// neighbours' opinions, in which the distance to a hostile neighbour is multiplied by −β. Where it remembers earlier
/// rounds, `past_own` and `past_heard` are taken from the anchor's weight too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Planted {
    /// The weight on the neighbours, γ. Default 0.3.
    #[default(0.3)]
    pub gamma: f64,
    /// The γ toward several numeric neighbours, if it is not `gamma`.
    pub group_gamma: Option<f64>,
    /// The γ toward neighbours who speak in words, if it is not the numeric one.
    pub text_gamma: Option<f64>,
    /// The response to a hostile neighbour, β: −1 (the default) is ordinary attraction, 0 inertia, and above 0 backfire.
    #[default(-1.0)]
    pub beta: f64,
    /// A neighbour is hostile when its opinion is further than this from the agent's. Default 50.
    #[default(50.0)]
    pub hostile_beyond: f64,
    /// The weight on the prior, η. Default 0.
    pub eta: f64,
    /// The opinion that the agent gives alone, and that η pulls toward. Default 50.
    #[default(50.0)]
    pub prior: f64,
    /// The weight on the mean of what it said in the rounds that it remembers. Default 0.
    pub past_own: f64,
    /// The weight on the mean of what it heard in them. Default 0.
    pub past_heard: f64,
    /// The standard deviation of the normal noise on every reply. Default 0.
    pub noise: f64,
    /// Where the remaining weight goes. Default [`Anchoring::Current`].
    #[default(Anchoring::Current)]
    pub anchoring: Anchoring,
}

impl Planted {
    /// Checks the parameters and makes the agent.
    pub fn agent(self) -> Result<LinearAgent> {
        check_range("eta", self.eta, 0.0, 1.0)?;
        for gamma in [Some(self.gamma), self.group_gamma, self.text_gamma].into_iter().flatten() {
            crate::error::check_weights(gamma, self.eta)?;
            let left = 1.0 - gamma - self.eta + 1e-12;
            check_range("past_own plus past_heard", self.past_own + self.past_heard, 0.0, left.min(1.0))?;
        }
        check_range("past_own", self.past_own, 0.0, 1.0)?;
        check_range("past_heard", self.past_heard, 0.0, 1.0)?;
        check_range("beta", self.beta, -100.0, 100.0)?;
        check_range("hostile_beyond", self.hostile_beyond, 0.0, 100.0)?;
        check_range("prior", self.prior, 0.0, 100.0)?;
        check_range("noise", self.noise, 0.0, 100.0)?;
        Ok(LinearAgent(self))
    }
}

/// A planted agent, whose parameters are known. It shows whether an estimator recovers the truth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinearAgent(Planted);

impl LinearAgent {
    fn take(&self, turn: &Turn) -> TurnOutcome {
        let mut opinion = match turn.own {
            None => self.0.prior,
            Some(own) if turn.neighbours.is_empty() => own.current,
            Some(own) => self.update(own, turn)?,
        };
        if self.0.noise > 0.0 {
            opinion += self.0.noise * turn.seed.rng().sample::<f64, _>(StandardNormal);
        }
        let opinion = opinion.clamp(0.0, 100.0);
        Ok(match turn.reply {
            Wanted::Mean | Wanted::Draw => Statement::opinion(opinion),
            Wanted::Speech => Statement::both(opinion, format!("As a planted agent, I stand at {opinion:.1}.")),
        })
    }

    fn update(&self, own: Stance, turn: &Turn) -> Result<f64, TurnFailure> {
        let Planted { beta, hostile_beyond, eta, prior, .. } = self.0;
        let (mut pull, mut total) = (0.0, 0.0);
        for neighbour in &turn.neighbours {
            let heard =
                neighbour.statement.opinion.ok_or_else(|| TurnFailure::new("a planted agent cannot read words"))?;
            let gap = heard - own.current;
            pull += neighbour.weight * if gap.abs() > hostile_beyond { -beta * gap } else { gap };
            total += neighbour.weight;
        }
        let anchor = if self.0.anchoring == Anchoring::Initial { own.initial } else { own.current };
        let text = self.0.text_gamma.filter(|_| turn.channel == Channel::Text);
        let group = self.0.group_gamma.filter(|_| turn.neighbours.len() > 1);
        let gamma = text.or(group).unwrap_or(self.0.gamma);
        let mut opinion = anchor + gamma * (own.current + pull / total - anchor) + eta * (prior - anchor);
        for past in &turn.history {
            let heard = past.heard.iter().zip(&turn.neighbours).map(|((_, said), tie)| Ok(said.rating()? * tie.weight));
            let (said, heard) = (past.said.rating()?, heard.sum::<Result<f64, TurnFailure>>()? / total);
            let pull = self.0.past_own * (said - anchor) + self.0.past_heard * (heard - anchor);
            opinion += pull / turn.history.len() as f64;
        }
        Ok(opinion)
    }
}

#[async_trait]
impl Agent for LinearAgent {
    async fn respond(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError> {
        Ok(turns.iter().map(|turn| self.take(turn)).collect())
    }

    fn name(&self) -> String {
        format!("planted (γ = {}, β = {}, η = {})", self.0.gamma, self.0.beta, self.0.eta)
    }

    fn is_exact(&self) -> bool {
        self.0.noise == 0.0
    }
}
