//! One decision under one condition, over all wordings and orders, and what to beware of in it.

use std::collections::BTreeMap;

use llm_backend::{Failure, FailureKind, Outcome, Replies};
use serde::{Deserialize, Serialize};
use study_stats::{Estimate, mean_interval, range};

use crate::{Chance, Condition, Curve, Decision, KernelError, Order, Reading, Readout, Result};

/// A curve is flat if peers move it by less than this.
pub const FLAT_BELOW: f64 = 0.1;

/// The readings at every count of believing peers, for one wording in one order.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Series {
    /// The wording's name.
    pub wording: String,
    /// Which answer was named first.
    pub order: Order,
    /// The reading at each count, or the reason that there is none.
    pub readings: Vec<Outcome<Reading>>,
}

impl Series {
    /// The curve, unless a reading failed.
    pub fn curve(&self) -> Option<Curve> {
        let chances = self.readings.iter().map(|reading| Some(reading.as_ref().ok()?.chance));
        chances.collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

/// One decision under one condition, swept in every wording and order.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MeasuredKernel {
    pub(crate) condition: Condition,
    pub(crate) decision: Decision,
    /// There is at least one, and all have the same length.
    pub(crate) sweeps: Vec<Series>,
}

impl MeasuredKernel {
    /// The claim and its setting.
    pub fn condition(&self) -> &Condition {
        &self.condition
    }

    /// What the agent decided.
    pub fn decision(&self) -> Decision {
        self.decision
    }

    /// The raw readings, by wording and then by order.
    pub fn sweeps(&self) -> &[Series] {
        &self.sweeps
    }

    /// The mean curve over wordings and orders.
    ///
    /// A sweep with a failed reading is left out whole, since a gap at one count would bend the mean.
    pub fn curve(&self) -> Result<Curve> {
        Curve::mean(&self.sweeps.iter().filter_map(Series::curve).collect::<Vec<_>>()).ok_or_else(|| {
            let cause = self.failures().next().map(ToString::to_string).unwrap_or_default();
            KernelError::Unmeasured { claim: self.condition.claim.clone(), cause }
        })
    }

    /// Each wording's name, with its mean curve over orders unless all of those failed.
    pub fn by_wording(&self) -> Vec<(&str, Option<Curve>)> {
        let mean = |sweeps: &[Series]| Curve::mean(&sweeps.iter().filter_map(Series::curve).collect::<Vec<_>>());
        self.sweeps.chunk_by(|a, b| a.wording == b.wording).map(|it| (it[0].wording.as_str(), mean(it))).collect()
    }

    /// The mean curve, with intervals that are stretched to a t interval over the wordings.
    pub fn across_wordings(&self) -> Option<Vec<Estimate>> {
        let curves: Vec<_> = self.by_wording().into_iter().filter_map(|(_, curve)| Some(curve?.estimates())).collect();
        let at = |(k, chance): (usize, &Chance)| {
            let over = mean_interval(&curves.iter().map(|curve| curve[k]).collect::<Vec<_>>());
            let (Estimate { estimate, low, high }, reach) = (chance.interval(), over.map_or(0.0, |it| it.half_width()));
            Estimate::new(estimate, (estimate - reach).clamp(0.0, low), (estimate + reach).clamp(high, 1.0))
        };
        Some(self.curve().ok()?.chances().iter().enumerate().map(at).collect())
    }

    /// How much lower its log-odds are than `other`'s, on average over counts and orders. Nothing there is censored.
    ///
    /// The interval is over wordings, and has no width with only one. It needs exact readings.
    pub fn log_odds_below(&self, other: &Self) -> Option<Estimate> {
        let pairs: Vec<_> = self.sweeps.iter().zip(&other.sweeps).collect();
        let gap =
            |(ours, theirs): &(&Series, &Series)| Some(theirs.curve()?.mean_logit()? - ours.curve()?.mean_logit()?);
        let of_wording = |orders: &[_]| study_stats::mean(&orders.iter().map(gap).collect::<Option<Vec<_>>>()?);
        let gaps: Vec<f64> = pairs.chunk_by(|a, b| a.0.wording == b.0.wording).filter_map(of_wording).collect();
        mean_interval(&gaps).ok().or(gaps.first().copied().map(Estimate::exact))
    }

    /// The mean probability on the two answers at each count, or `None` where every reading failed.
    pub fn answer_mass(&self) -> Vec<Option<f64>> {
        let masses = |k: usize| self.sweeps.iter().filter_map(move |sweep| sweep.readings[k].as_ref().ok());
        let mean = |k| study_stats::mean(&masses(k).map(|reading| reading.answer_mass).collect::<Vec<_>>());
        (0..self.sweeps[0].readings.len()).map(mean).collect()
    }

    /// The mean probability on the two answers over all readings, or `None` if every one failed.
    pub fn mean_answer_mass(&self) -> Option<f64> {
        study_stats::mean(&self.readings().flatten().map(|reading| reading.answer_mass).collect::<Vec<_>>())
    }

    /// How well the model answered in all of these. A call that failed says nothing about that, and is not counted.
    pub fn replies<'a>(measured: impl IntoIterator<Item = &'a Self>) -> Replies {
        let readings = measured.into_iter().flat_map(Self::readings);
        let replied = readings.filter(|reading| !matches!(reading, Err(Failure { kind: FailureKind::Call, .. })));
        replied.map(|reading| reading.as_ref().map(|reading| Some(reading.answer_mass))).collect()
    }

    /// Why readings are missing.
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.readings().filter_map(|reading| reading.as_ref().err())
    }

    /// The highest wording's mean probability minus the lowest's. It needs two wordings.
    pub fn wording_effect(&self) -> Option<f64> {
        self.effect_of(|sweep| sweep.wording.clone())
    }

    /// The difference in mean probability between the two orders of the answers. It needs both.
    pub fn order_effect(&self) -> Option<f64> {
        self.effect_of(|sweep| sweep.order.to_string())
    }

    /// What a reader must know before trusting the curve, the gravest first.
    pub fn caveats(&self) -> Vec<Caveat> {
        let prompts = self.readings().count();
        let replies @ Replies { asked, failed, answer_mass } = Self::replies([self]);
        let mut caveats = Vec::new();
        if !replies.is_answering() {
            caveats.push(Caveat::NotAnswering { answer_mass, unreadable: failed, prompts: asked });
        }
        if let Some(first) = self.failures().next() {
            let dropped_sweeps = self.sweeps.iter().filter(|sweep| sweep.curve().is_none()).count();
            let (failed, sweeps, cause) = (self.failures().count(), self.sweeps.len(), first.to_string());
            caveats.push(Caveat::Failed { failed, prompts, dropped_sweeps, sweeps, cause });
        }
        let Ok(curve) = self.curve() else { return caveats };

        caveats.extend(shape_caveat(&curve));
        let peer_effect = curve.peer_effect();
        // Without the floor, any trace of wording would outweigh the peers of a flat curve.
        let outweighs = |effect: &f64| *effect > peer_effect.max(FLAT_BELOW / 2.0);
        if let Some(effect) = self.wording_effect().filter(outweighs) {
            caveats.push(Caveat::WordingOutweighsPeers { effect, peer_effect });
        }
        if let Some(effect) = self.order_effect().filter(outweighs) {
            caveats.push(Caveat::OrderOutweighsPeers { effect, peer_effect });
        }
        let count = |readout| self.readings().flatten().filter(|reading| reading.chance.readout() == readout).count();
        let (bounded, sampled) = (count(Readout::Bounded), count(Readout::Sampled));
        caveats.extend((bounded > 0).then_some(Caveat::Bounded { bounded, prompts }));
        caveats.extend((sampled > 0).then_some(Caveat::Sampled));
        caveats
    }

    /// The caveats that call for a warning. Retention is often flat near one, which is a result.
    pub fn warnings(&self) -> impl Iterator<Item = Caveat> {
        self.caveats().into_iter().filter(|caveat| self.decision == Decision::Adopt || caveat.is_doubt())
    }

    fn readings(&self) -> impl Iterator<Item = &Outcome<Reading>> {
        self.sweeps.iter().flat_map(|sweep| &sweep.readings)
    }

    fn effect_of(&self, factor: impl Fn(&Series) -> String) -> Option<f64> {
        let mut levels = BTreeMap::<_, Vec<_>>::new();
        for sweep in &self.sweeps {
            levels.entry(factor(sweep)).or_default().extend(sweep.curve().map(|curve| curve.mean_chance()));
        }
        let means: Vec<_> = levels.values().filter_map(|chances| study_stats::mean(chances)).collect();
        (means.len() > 1).then(|| range(means))
    }
}

pub(crate) fn shape_caveat(curve: &Curve) -> Option<Caveat> {
    let (estimates, peer_effect) = (curve.estimates(), curve.peer_effect());
    let (alone, unanimous) = (estimates[0], estimates[curve.peers()]);
    let intervals = || curve.chances().iter().map(|chance| chance.interval());
    let highest_low = intervals().map(|interval| interval.low).fold(0.0, f64::max);
    let could_be_constant = intervals().all(|interval| interval.high >= highest_low);
    // Bounds that stand still say nothing of the probabilities behind them, unless they are tight.
    let widest_bound = curve.chances().iter().filter(|chance| chance.readout() == Readout::Bounded);
    let widest_bound = widest_bound.map(|chance| 2.0 * chance.interval().half_width()).fold(0.0, f64::max);
    if peer_effect.max(widest_bound) < FLAT_BELOW {
        Some(Caveat::Flat { peer_effect, level: curve.mean_chance() })
    } else if could_be_constant {
        Some(Caveat::Unresolved)
    } else {
        (alone - unanimous >= FLAT_BELOW).then_some(Caveat::Falling { alone, unanimous })
    }
}

/// Something that limits what a [`MeasuredKernel`] shows. It prints as a plain sentence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant's sentence documents it")]
pub enum Caveat {
    #[error(
        "This model is not answering the question: {}, so the kernel says little about it.",
        Replies { asked: *prompts, failed: *unreadable, answer_mass: *answer_mass }
    )]
    NotAnswering { answer_mass: Option<f64>, unreadable: usize, prompts: usize },
    #[error(
        "{failed} of {prompts} prompts failed, so {dropped_sweeps} of {sweeps} sweeps are left out. The first failure: \
         {cause}."
    )]
    Failed { failed: usize, prompts: usize, dropped_sweeps: usize, sweeps: usize, cause: String },
    #[error("This kernel is flat: it stays near {level:.2}, and peers move it by only {peer_effect:.2}.")]
    Flat { peer_effect: f64, level: f64 },
    #[error("The intervals are too wide to tell whether peers matter at all.")]
    Unresolved,
    #[error("This kernel falls: from {alone:.2} with no believing peer to {unanimous:.2} when all believe.")]
    Falling { alone: f64, unanimous: f64 },
    #[error(
        "Wording matters more than peers: rewording the question moves the probability by {effect:.2}, and peers by \
         {peer_effect:.2}."
    )]
    WordingOutweighsPeers { effect: f64, peer_effect: f64 },
    #[error(
        "The order of the answers matters more than peers: swapping them moves the probability by {effect:.2}, and \
         peers by {peer_effect:.2}."
    )]
    OrderOutweighsPeers { effect: f64, peer_effect: f64 },
    #[error(
        "For {bounded} of {prompts} prompts the server listed only one answer, so the probability is a bound. \
         Simulations use the bound, and their intervals allow for any value beyond it."
    )]
    Bounded { bounded: usize, prompts: usize },
    #[error("The probabilities were counted in sampled replies, and have 95% intervals.")]
    Sampled,
}

impl Caveat {
    /// Whether it puts the readings themselves in doubt, and not only what their shape means.
    pub fn is_doubt(&self) -> bool {
        matches!(self, Self::NotAnswering { .. } | Self::Failed { .. } | Self::Bounded { .. })
    }

    /// Its kind without its numbers, as a clause.
    pub fn clause(&self) -> &'static str {
        match self {
            Self::NotAnswering { .. } => "the model mostly gives neither answer, so it is not answering the question",
            Self::Failed { .. } => "some prompts failed, and their sweeps are left out",
            Self::Flat { .. } => "the curve is flat, so peers barely matter and a threshold means little",
            Self::Unresolved => "the intervals are too wide to tell whether peers matter",
            Self::Falling { .. } => "believing peers make belief less likely",
            Self::WordingOutweighsPeers { .. } => "wording matters more than peers",
            Self::OrderOutweighsPeers { .. } => "the order of the two answers matters more than peers",
            Self::Bounded { .. } => "some probabilities are only bounds, as the server listed one answer",
            Self::Sampled => "the probabilities were counted in sampled replies",
        }
    }
}
