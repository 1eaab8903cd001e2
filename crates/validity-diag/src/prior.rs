use serde::Serialize;
use study_stats::{Estimate, all_hold, mean_interval};

use crate::{Diagnosis, Evidence, RunSummary, Scale};

/// An attractor is given only where κ is wholly above this.
pub(crate) const LEAST_KAPPA: f64 = 0.05;

/// The bias that a separately elicited prior predicts, beside the bias observed. No parameter is fitted to the bias.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PriorCheck {
    /// The prior.
    pub prior: Estimate,
    /// κ × (prior − starting mean), over the range that the intervals of κ and the prior allow.
    pub predicted_bias: Estimate,
    /// The same with κ clipped to 0–1, as the coupling paper computes it.
    pub clipped_prediction: f64,
    /// The bias of the runs.
    pub observed_bias: Estimate,
    /// Whether the two intervals come within 1% of the scale of each other. Replies are rounded about that much.
    pub agrees: bool,
    /// Whether both reach no further than 10% of the scale to each side.
    pub sharp: bool,
    /// The outcome. Agreement counts only where the intervals are sharp and there is a pull to explain.
    pub holds: Option<bool>,
}

impl Diagnosis {
    /// Sets the observed bias against the one that `prior` predicts.
    pub fn check_prior(&self, prior: Estimate) -> PriorCheck {
        let gap = prior.map(|prior| prior - self.initial_mean);
        let [a, b] = [gap.low, gap.high].map(|gap| self.kappa.map(|kappa| kappa * gap));
        let predicted_bias = Estimate::new(self.kappa.estimate * gap.estimate, a.low.min(b.low), a.high.max(b.high));
        let slack = self.scale.span(1.0);
        let agrees = !predicted_bias.is_outside(self.bias.low - slack, self.bias.high + slack);
        let sharp = predicted_bias.half_width().max(self.bias.half_width()) <= self.scale.span(10.0);
        PriorCheck {
            prior,
            predicted_bias,
            clipped_prediction: self.kappa.estimate.clamp(0.0, 1.0) * gap.estimate,
            observed_bias: self.bias,
            agrees,
            sharp,
            holds: (!agrees || (sharp && self.attractor.is_some())).then_some(agrees),
        }
    }
}

/// The opinion `start` + bias/κ, with Fieller's interval for the ratio. It may lie past an end of the scale.
///
/// `sum_reach` is the half-width for κ plus the bias as a share of the scale, which tells how the two vary together.
pub(crate) fn attractor(start: f64, bias: Estimate, kappa: Estimate, sum_reach: f64, scale: Scale) -> Option<Estimate> {
    let unit = scale.span(100.0);
    let (b, k) = (bias.estimate / unit, kappa.estimate);
    let [bb, kk] = [bias.half_width() / unit, kappa.half_width()].map(|reach| reach * reach);
    let bk = (sum_reach * sum_reach - bb - kk) / 2.0;
    let (square, middle) = (k * k - kk, b * k - bk);
    let reach = (middle * middle - square * (b * b - bb)).max(0.0).sqrt();
    let ratio = Estimate::new(b / k, ((middle - reach) / square).min(b / k), ((middle + reach) / square).max(b / k));
    (kappa.low > LEAST_KAPPA).then(|| ratio.map(|ratio| start + unit * ratio))
}

/// How the runs that start furthest out move. Clipping at one end of the scale cannot draw both inward.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Approach {
    /// The final minus starting mean of the lowest-starting fifth of the runs.
    pub lowest: Estimate,
    /// The same for the highest-starting fifth.
    pub highest: Estimate,
}

impl Approach {
    /// Whether the lowest rise and the highest fall, or `None` if an interval leaves that open.
    pub fn is_inward(&self) -> Option<bool> {
        all_hold([self.lowest, self.highest.map(|rise| -rise)].map(|inward| inward.is_above(0.0)))
    }
}

impl Evidence {
    /// How the outermost runs move, if there are at least ten runs.
    pub fn approach(&self) -> Option<Approach> {
        let mut runs: Vec<&RunSummary> = self.runs.iter().collect();
        runs.sort_by(|a, b| a.initial_mean.total_cmp(&b.initial_mean));
        let moves: Vec<f64> = runs.iter().map(|run| run.final_mean - run.initial_mean).collect();
        let fifth = moves.len() / 5;
        let (lowest, highest) = (&moves[..fifth], &moves[moves.len() - fifth..]);
        Some(Approach { lowest: mean_interval(lowest).ok()?, highest: mean_interval(highest).ok()? })
    }
}
