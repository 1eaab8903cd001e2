use serde::{Deserialize, Serialize};
use social_graph::Graph;
use study_stats::Estimate;
use study_stats::linalg::Eigenvalue;

use crate::classical::has_hostile_ties;
use crate::error::check_range;
use crate::ties::{check_unsigned, ties};
use crate::{Anchoring, Channel, Laplacian, Result, Signed};

/// Multipliers within this of one, in size, neither grow nor decay.
const MARGINAL: f64 = 1e-9;

/// A coupling gain, with the interaction in which it was measured.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coupling {
    /// The gain: γ, or p_ft for a free-text group.
    pub gain: Estimate,
    /// Whether the neighbours gave numbers or words.
    pub channel: Channel,
    /// Whether there were several neighbours.
    pub group: bool,
}

/// What a society comes to in the long run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Regime {
    /// Everyone comes to agree.
    Consensus,
    /// Opinions draw together but settle apart.
    Pluralism,
    /// Nobody moves, or the gap between hostile blocks stays as it is.
    Frozen,
    /// Differences grow: without bound, or until opinions reach the ends of the scale.
    Polarising,
    /// Opinions overshoot each other and never settle.
    Oscillating,
}

/// The society that a forecast is about.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    /// Who hears whom.
    pub network: &'a Graph,
    /// What they hear.
    pub channel: Channel,
    /// What they fall back on.
    pub anchoring: Anchoring,
    /// The response to negative ties and to ties between blocks, if it is not ordinary attraction.
    pub hostility: Option<Signed>,
}

/// The regime that a measured coupling implies.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RegimeForecast {
    /// The regime at the coupling's point estimate.
    pub regime: Regime,
    /// Whether both ends of the coupling's interval give the same regime.
    pub robust: bool,
    /// The factor by which the slowest or fastest-growing difference between members scales each round.
    pub rate: f64,
    /// The coupling behind the forecast.
    pub coupling: Coupling,
    /// Why this coupling may not govern this society, if it was measured in another kind of interaction.
    pub mismatch: Option<String>,
}

impl Setting<'_> {
    /// Forecasts the regime from the spectrum of the linearised dynamics, for up to 3,000 nodes.
    pub fn forecast(&self, coupling: Coupling) -> Result<RegimeForecast> {
        let Estimate { estimate, low, high } = coupling.gain;
        for gain in [estimate, low, high] {
            check_range("the coupling", gain, -100.0, 100.0)?;
        }
        let modes = self.modes()?;
        let (regime, rate) = self.classify(&modes, estimate);
        let robust = [low, high].iter().all(|&gain| self.classify(&modes, gain).0 == regime);
        Ok(RegimeForecast { regime, robust, rate, coupling, mismatch: self.mismatch(coupling) })
    }

    /// The regime and [rate](RegimeForecast::rate) for a γ that is stated, not measured.
    pub fn regime(&self, gamma: f64) -> Result<(Regime, f64)> {
        Ok(self.classify(&self.modes()?, check_range("gamma", gamma, 0.0, 1.0)?))
    }

    /// The factor by which the distance to the limit shrinks each round, in the end. At one or more it does not shrink.
    ///
    /// For DeGroot dynamics it is the second largest eigenvalue modulus, for up to 3,000 nodes. For Friedkin-Johnsen
    /// dynamics it is γ.
    pub fn convergence_rate(&self, gamma: f64) -> Result<f64> {
        check_range("gamma", gamma, 0.0, 1.0)?;
        if self.anchoring == Anchoring::Initial && self.hostility().is_none() {
            return Ok(gamma);
        }
        let modes = self.modes()?;
        let moving = modes.iter().filter(|mode| self.anchoring == Anchoring::Initial || mode.modulus() > MARGINAL);
        let floor = if self.anchoring == Anchoring::Initial && self.keeps_unanimity() { gamma } else { 0.0 };
        Ok(moving.map(|&mode| self.multiplier(mode, gamma).modulus()).fold(floor, f64::max))
    }

    /// The response to hostile ties, if the network has any.
    fn hostility(&self) -> Option<Signed> {
        self.hostility.filter(|_| has_hostile_ties(self.network))
    }

    fn keeps_unanimity(&self) -> bool {
        self.hostility().is_none_or(|signed| signed.laplacian == Laplacian::Repelling || signed.beta <= 0.0)
    }

    /// The Laplacian's eigenvalues, without the zero that belongs to unanimity.
    fn modes(&self) -> Result<Vec<Eigenvalue>> {
        let mut modes = match self.hostility {
            Some(signed) => signed.spectrum(self.network)?,
            None => check_unsigned(self.network)
                .and_then(|()| Signed { beta: -1.0, ..Signed::default() }.spectrum(self.network))?,
        };
        if self.keeps_unanimity() {
            modes.sort_by(|a, b| b.modulus().total_cmp(&a.modulus()));
            modes.pop();
        }
        Ok(modes)
    }

    fn multiplier(&self, mode: Eigenvalue, gamma: f64) -> Eigenvalue {
        let kept = if self.anchoring == Anchoring::Initial { gamma } else { 1.0 };
        Eigenvalue { re: kept - gamma * mode.re, im: gamma * mode.im }
    }

    fn classify(&self, modes: &[Eigenvalue], gamma: f64) -> (Regime, f64) {
        let multipliers: Vec<Eigenvalue> = modes.iter().map(|&mode| self.multiplier(mode, gamma)).collect();
        let rate = multipliers.iter().map(|m| m.modulus()).fold(0.0, f64::max);
        let turning = |m: &Eigenvalue| m.re < 0.0 || m.im.abs() > MARGINAL;
        let steadiest = multipliers.iter().filter(|m| !turning(m)).map(|m| m.re).fold(0.0, f64::max);
        let regime = if gamma.abs() < MARGINAL || self.network.edge_count() == 0 {
            Regime::Frozen
        } else if steadiest > 1.0 + MARGINAL && steadiest >= rate - MARGINAL {
            Regime::Polarising
        } else if multipliers.iter().any(|m| turning(m) && m.modulus() > 1.0 - MARGINAL) {
            Regime::Oscillating
        } else if steadiest > 1.0 - MARGINAL && self.hostility().is_some_and(|signed| signed.beta.abs() < MARGINAL) {
            Regime::Frozen
        } else if steadiest > 1.0 - MARGINAL || (self.anchoring == Anchoring::Initial && gamma < 1.0) {
            Regime::Pluralism
        } else {
            Regime::Consensus
        };
        (regime, rate)
    }

    fn mismatch(&self, coupling: Coupling) -> Option<String> {
        let group = (0..self.network.node_count()).any(|member| ties(self.network, member).nth(1).is_some());
        let describe = |group: bool, channel: Channel| match (group, channel) {
            (false, Channel::Numbers) => "one neighbour's number",
            (true, Channel::Numbers) => "several neighbours' numbers",
            (false, Channel::Text) => "one neighbour's words",
            (true, Channel::Text) => "several neighbours' words",
        };
        let (measured, met) = (describe(coupling.group, coupling.channel), describe(group, self.channel));
        (measured != met).then(|| {
            format!("The coupling was measured against {measured}, but this society's members face {met}, so it may not apply.")
        })
    }
}
