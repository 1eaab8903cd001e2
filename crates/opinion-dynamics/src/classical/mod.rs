//! Dynamics with a stated rule, on any scale of opinion.

mod block;
mod bounded;
mod chain;
mod iterate;
mod limit;
mod signed;
mod solve;

use rayon::prelude::*;
use social_graph::Graph;

pub use chain::{perron_vector, stationary_weights};
pub(crate) use signed::has_hostile_ties;
pub use signed::{Laplacian, Signed, balanced_camps, block_growth_factor};

use crate::error::{check_range, check_rounds, check_weights};
use crate::ties::{MAX_MAGNITUDE, check_opinions, check_unsigned, row_mean};
use crate::{Anchoring, DynamicsError, Result};

/// The members that one thread updates at a time.
const CHUNK: usize = 1 << 13;

/// The weight that members give their neighbours, from 0 to 1.
#[derive(Clone, Debug, PartialEq, derive_more::From)]
pub enum Susceptibility {
    /// The same for all.
    Shared(f64),
    /// One for each node.
    Each(Vec<f64>),
}

impl Susceptibility {
    fn of(&self, member: usize) -> f64 {
        match self {
            Self::Shared(gamma) => *gamma,
            Self::Each(gammas) => gammas[member],
        }
    }

    fn values(&self) -> &[f64] {
        match self {
            Self::Shared(gamma) => std::slice::from_ref(gamma),
            Self::Each(gammas) => gammas,
        }
    }
}

/// A classical rule with checked parameters.
///
/// All members update at once. W is the network's weights with each member's incoming ties, its weight on itself
/// among them, scaled to sum to one. A member with no incoming ties holds still.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    gamma: Susceptibility,
    rule: Rule,
}

#[derive(Clone, Debug, PartialEq)]
enum Rule {
    Averaging(Averaging),
    Bounded { radius: f64 },
    Signed(Signed),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Averaging {
    anchoring: Anchoring,
    eta: f64,
    prior: f64,
}

impl Averaging {
    const DEGROOT: Self = Self { anchoring: Anchoring::Current, eta: 0.0, prior: 0.0 };
}

impl Model {
    /// Friedkin-Johnsen: x ← γWx + (1 − γ)x⁰.
    pub fn fj(gamma: impl Into<Susceptibility>) -> Result<Self> {
        Self::averaging(gamma, Anchoring::Initial, 0.0, 0.0)
    }

    /// DeGroot: x ← γWx + (1 − γ)x.
    pub fn degroot(gamma: impl Into<Susceptibility>) -> Result<Self> {
        Self::averaging(gamma, Anchoring::Current, 0.0, 0.0)
    }

    /// Either of those with a prior attractor: x ← γWx + (1 − γ − η)·anchor + η·prior.
    pub fn averaging(gamma: impl Into<Susceptibility>, anchoring: Anchoring, eta: f64, prior: f64) -> Result<Self> {
        check_range("eta", eta, 0.0, 1.0)?;
        check_range("the prior", prior, -MAX_MAGNITUDE, MAX_MAGNITUDE)?;
        Self::new(gamma.into(), eta, Rule::Averaging(Averaging { anchoring, eta, prior }))
    }

    /// Bounded confidence: each member moves a share γ of the way to the mean of itself and the neighbours within
    /// `radius`. With γ = 1 it is Hegselmann and Krause's model.
    pub fn bounded(gamma: impl Into<Susceptibility>, radius: f64) -> Result<Self> {
        check_range("the radius", radius, 0.0, MAX_MAGNITUDE)?;
        Self::new(gamma.into(), 0.0, Rule::Bounded { radius })
    }

    /// Signed dynamics: x ← (I − γL)x, for a signed Laplacian L.
    pub fn signed(gamma: impl Into<Susceptibility>, signed: Signed) -> Result<Self> {
        signed.check()?;
        Self::new(gamma.into(), 0.0, Rule::Signed(signed))
    }

    fn new(gamma: Susceptibility, eta: f64, rule: Rule) -> Result<Self> {
        gamma.values().iter().try_for_each(|&gamma| check_weights(gamma, eta))?;
        Ok(Self { gamma, rule })
    }

    /// The opinions after `rounds` rounds.
    pub fn after(&self, network: &Graph, starts: &[f64], rounds: usize) -> Result<Vec<f64>> {
        self.follow(network, starts, rounds, |_, _| ())
    }

    /// The same, showing `observe` the number and opinions of every round from 0.
    pub fn follow(
        &self,
        network: &Graph,
        starts: &[f64],
        rounds: usize,
        mut observe: impl FnMut(usize, &[f64]),
    ) -> Result<Vec<f64>> {
        self.check(network, starts)?;
        check_rounds(rounds)?;
        let (mut now, mut next) = (starts.to_vec(), vec![0.0; starts.len()]);
        observe(0, &now);
        for round in 1..=rounds {
            fill(&mut next, |member| self.update(network, starts, &now, member));
            std::mem::swap(&mut now, &mut next);
            if !now.iter().all(|opinion| opinion.abs() <= MAX_MAGNITUDE) {
                return Err(DynamicsError::Unbounded);
            }
            observe(round, &now);
        }
        Ok(now)
    }

    /// The opinions that the rounds converge to. Where there are none, the error says why.
    pub fn limit(&self, network: &Graph, starts: &[f64]) -> Result<Vec<f64>> {
        self.check(network, starts)?;
        let solved = match &self.rule {
            Rule::Averaging(rule) => Some(limit::averaging(network, &self.gamma, *rule, starts)?),
            Rule::Signed(signed) => signed.solved_limit(network, &self.gamma, starts)?,
            Rule::Bounded { .. } => None,
        };
        solved.map_or_else(|| iterate::limit(self, network, starts), Ok)
    }

    pub(crate) fn check(&self, network: &Graph, starts: &[f64]) -> Result<()> {
        check_opinions(network, starts)?;
        if let Susceptibility::Each(gammas) = &self.gamma {
            crate::ties::check_length("gammas", gammas.len(), network)?;
        }
        match &self.rule {
            Rule::Signed(Signed { clip: Some((low, high)), .. }) => starts
                .iter()
                .try_for_each(|&start| check_range("an opinion that is clipped", start, *low, *high).map(drop)),
            Rule::Signed(_) => Ok(()),
            Rule::Averaging(_) | Rule::Bounded { .. } => check_unsigned(network),
        }
    }

    /// A member's opinion in the next round.
    #[inline]
    pub(crate) fn update(&self, network: &Graph, starts: &[f64], now: &[f64], member: usize) -> f64 {
        let (gamma, own) = (self.gamma.of(member), now[member]);
        match &self.rule {
            Rule::Averaging(Averaging { anchoring, eta, prior }) => {
                let anchor = if *anchoring == Anchoring::Initial { starts[member] } else { own };
                let heard = row_mean(network, member, now);
                heard.map_or(own, |heard| anchor + gamma * (heard - anchor) + eta * (prior - anchor))
            }
            Rule::Bounded { radius } => own + gamma * bounded::pull(network, member, now, *radius),
            Rule::Signed(signed) => signed.update(network, member, now, gamma),
        }
    }
}

/// Sets every member's value, on several threads where that pays.
fn fill(values: &mut [f64], value: impl Fn(usize) -> f64 + Sync) {
    let fill_chunk = |(chunk, values): (usize, &mut [f64])| {
        values.iter_mut().zip(chunk * CHUNK..).for_each(|(slot, member)| *slot = value(member));
    };
    if values.len() <= CHUNK {
        fill_chunk((0, values));
    } else {
        values.par_chunks_mut(CHUNK).enumerate().for_each(fill_chunk);
    }
}

/// The largest absolute value. NaN counts as infinite, so that it never passes for convergence.
fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |most, x| if x.is_nan() { f64::INFINITY } else { most.max(x.abs()) })
}
