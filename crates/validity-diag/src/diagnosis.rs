use opinion_dynamics::Anchoring;
use serde::Serialize;
use study_stats::{Estimate, Line, jackknife, mean, sd};

use crate::prior::attractor;
use crate::verdict::{ARTIFACT_SLOPE, Condition, Measures};
use crate::{DiagnosisError, Evidence, RunSummary, Scale, Verdict};

/// The fewest complete runs that are judged.
pub const MIN_RUNS: usize = 10;
/// The smallest standard deviation of starting means that is judged, on a scale of 0 to 100.
pub const MIN_START_SD: f64 = 10.0;
/// Rounding the replies can give a κ this large.
const CLEAR_PULL: f64 = 0.01;

/// Whether societies end where their members started, or where the model's prior puts them.
///
/// Intervals are leave-one-run-out jackknife t intervals, or CR2 for groups.
/// Opinions and the bias are in the units of the scale.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    /// The slope of a run's final mean on its starting mean: 1 for averaging, 0 for an imposed prior.
    pub slope: Estimate,
    /// That line's final minus starting opinion, at the overall starting mean.
    pub bias: Estimate,
    /// One minus the slope: the prior's share in the outcome after `rounds` rounds. It is not clamped.
    pub kappa: Estimate,
    /// How far members drew together, beyond what the prior explains; `None` unless two runs start in disagreement.
    pub contraction: Option<Estimate>,
    /// The starting mean that runs would keep, where κ's whole interval is above 0.05. It is not clamped to the scale.
    pub attractor: Option<Estimate>,
    /// The verdict.
    pub verdict: Verdict,
    /// Whether the slope or the bias lies wholly outside the range of plain averaging.
    pub excludes_averaging: bool,
    /// Whether the slope lies wholly above 0.5, so that a prior did not set most of the outcome in these rounds.
    pub excludes_takeover: bool,
    /// The conditions that gave the verdict, or that failed, in sentences.
    pub reason: String,
    /// For an inconclusive test, about how many runs in all would settle it, if more runs can.
    pub runs_needed: Option<usize>,
    /// The complete runs.
    pub runs: usize,
    /// The incomplete runs, which were dropped whole.
    pub dropped: usize,
    /// The rounds in each run.
    pub rounds: usize,
    /// The mean of the runs' starting means.
    pub initial_mean: f64,
    /// The runs' mean starting spread, from lowest opinion to highest.
    pub initial_spread: f64,
    /// The runs' mean final spread. Averaging need not end in unanimity.
    pub final_spread: f64,
    /// The share of replies on either end of the scale.
    pub share_at_ends: f64,
    /// Whether means used the network's stationary weights.
    pub weighted: bool,
    /// The scale of the opinions.
    pub scale: Scale,
}

impl Diagnosis {
    /// The fitted final mean of a run that starts at `initial_mean`.
    pub fn fitted(&self, initial_mean: f64) -> f64 {
        self.initial_mean + self.bias.estimate + self.slope.estimate * (initial_mean - self.initial_mean)
    }

    /// What the verdict means, as a clause. For an inconclusive one, it says what is excluded and what is open.
    pub fn meaning(&self) -> &'static str {
        match (self.verdict, self.excludes_averaging, self.excludes_takeover) {
            (Verdict::Inconclusive, true, false) => {
                "plain averaging is excluded, but whether the prior sets most of the outcome is open"
            }
            (Verdict::Inconclusive, true, true) => {
                "plain averaging and a takeover by the prior are both excluded, but what does move these societies is \
                 open"
            }
            (Verdict::Inconclusive, false, true) => {
                "a takeover by the prior is excluded, but whether the agents simply average is open"
            }
            (Verdict::Inconclusive, false, false) => "plain averaging and a takeover by the prior are both still open",
            (verdict, ..) => verdict.meaning(),
        }
    }

    /// The later round from which the prior would set most of the outcome, if it clearly pulls and keeps its η.
    pub fn takeover_round(&self, anchoring: Anchoring, gamma: f64) -> Option<usize> {
        let is_pending = self.kappa.low > CLEAR_PULL && self.slope.estimate > ARTIFACT_SLOPE;
        let eta = self.eta(anchoring, gamma).filter(|_| is_pending)?.estimate;
        let round = match anchoring {
            Anchoring::Current => ARTIFACT_SLOPE.ln() / (1.0 - eta).ln(),
            Anchoring::Initial if gamma == 1.0 => (1.0 - ARTIFACT_SLOPE) / eta,
            Anchoring::Initial => (1.0 - (1.0 - ARTIFACT_SLOPE) * (1.0 - gamma) / eta).ln() / gamma.ln(),
        };
        round.is_finite().then(|| round.ceil() as usize)
    }

    /// Whether members ended clearly further apart than they started: by over 5% of the scale.
    pub fn has_scattered(&self) -> bool {
        self.final_spread - self.initial_spread > self.scale.span(5.0)
    }

    /// The prior's pull in one round, η, which is identified only when the anchoring is known.
    ///
    /// After T rounds the slope is 1 − η(1 − γᵀ)/(1 − γ) when anchored to the initial opinion, and (1 − η)ᵀ when
    /// anchored to the current one. Only the first uses `gamma`, and the interval treats it as known.
    pub fn eta(&self, anchoring: Anchoring, gamma: f64) -> Option<Estimate> {
        let rounds = self.rounds as f64;
        match anchoring {
            Anchoring::Current => Some(self.slope.map(|slope| 1.0 - slope.max(0.0).powf(1.0 / rounds))),
            Anchoring::Initial if gamma == 1.0 => Some(self.kappa.map(|kappa| kappa / rounds)),
            Anchoring::Initial => {
                (gamma.abs() < 1.0).then(|| self.kappa.map(|kappa| kappa * (1.0 - gamma) / (1.0 - gamma.powf(rounds))))
            }
        }
    }
}

/// What a fit of the runs gives.
pub(crate) struct Fitted {
    pub slope: Estimate,
    pub bias: Estimate,
    pub contraction: Option<Estimate>,
    pub attractor: Option<Estimate>,
}

impl Evidence {
    /// Runs the test, or refuses if these runs cannot identify a slope.
    pub fn diagnose(&self) -> Result<Diagnosis, DiagnosisError> {
        let column = |value: fn(&RunSummary) -> f64| self.runs.iter().map(value).collect::<Vec<_>>();
        let (starts, finals) = (column(|run| run.initial_mean), column(|run| run.final_mean));
        self.check(&starts)?;
        let initial_mean = mean(&starts).unwrap_or_default();
        let line = Line::fit(&starts, &finals)?;

        // Leaving a run out changes the line by a closed form, so the jackknife takes one pass.
        let n = starts.len() as f64;
        let squares: f64 = starts.iter().map(|start| (start - initial_mean).powi(2)).sum();
        let bias = line.at(initial_mean) - initial_mean;
        let without = |(start, last): (&f64, &f64)| {
            let offset = start - initial_mean;
            let error = (last - line.at(*start)) / (1.0 - 1.0 / n - offset * offset / squares);
            (line.slope - error * offset / squares, bias - error / n)
        };
        let (slopes, biases): (Vec<f64>, Vec<f64>) = starts.iter().zip(&finals).map(without).unzip();
        let df = starts.len() - 2;
        let (slope, bias) = (jackknife(line.slope, &slopes, df)?, jackknife(bias, &biases, df)?);
        let contraction =
            self.contraction(line.slope, &slopes).map(|(all, each)| jackknife(all, &each, df)).transpose()?;
        // In units of the scale, the bias and κ are of a size, so their sum loses the digits of neither.
        let unit = self.scale.span(100.0);
        let sums: Vec<f64> = biases.iter().zip(&slopes).map(|(bias, slope)| bias / unit - slope).collect();
        let sum_reach = jackknife(0.0, &sums, df)?.half_width();
        let attractor = attractor(initial_mean, bias, slope.map(|slope| 1.0 - slope), sum_reach, self.scale);
        Ok(self.judge(Fitted { slope, bias, contraction, attractor }))
    }

    pub(crate) fn judge(&self, Fitted { slope, bias, contraction, attractor }: Fitted) -> Diagnosis {
        let average =
            |value: fn(&RunSummary) -> f64| mean(&self.runs.iter().map(value).collect::<Vec<_>>()).unwrap_or_default();
        let share_at_ends = self.replies_at_ends as f64 / self.replies as f64;
        let measures = Measures { slope, bias, contraction, share_at_ends, scale: self.scale };
        let (kappa, runs_needed) = (slope.map(|slope| 1.0 - slope), measures.runs_needed(self.runs.len()));
        Diagnosis {
            slope: measures.slope,
            bias: measures.bias,
            kappa,
            contraction: measures.contraction,
            attractor,
            verdict: measures.verdict(),
            excludes_averaging: measures.conditions().iter().any(Condition::is_excluded),
            excludes_takeover: measures.slope.low >= ARTIFACT_SLOPE,
            reason: measures.reason(runs_needed),
            runs_needed,
            runs: self.runs.len(),
            dropped: self.dropped.len(),
            rounds: self.runs[0].rounds,
            initial_mean: average(|run| run.initial_mean),
            initial_spread: average(|run| run.initial_spread),
            final_spread: average(|run| run.final_spread),
            share_at_ends: measures.share_at_ends,
            weighted: self.weighted,
            scale: self.scale,
        }
    }

    /// The contraction, and its value without each run.
    fn contraction(&self, slope: f64, slopes: &[f64]) -> Option<(f64, Vec<f64>)> {
        self.runs.iter().filter(|run| run.initial_spread > self.scale.span(1e-4)).nth(1)?;
        let kept: f64 = self.runs.iter().map(|run| run.kept).sum();
        let dispersion: f64 = self.runs.iter().map(|run| run.dispersion).sum();
        let without = |(run, slope): (&RunSummary, &f64)| slope - (kept - run.kept) / (dispersion - run.dispersion);
        Some((slope - kept / dispersion, self.runs.iter().zip(slopes).map(without).collect()))
    }

    pub(crate) fn check(&self, starts: &[f64]) -> Result<(), DiagnosisError> {
        if let Some(shares) = self.selective {
            return Err(DiagnosisError::SelectiveRefusals { shares });
        }
        let lengths = || self.runs.iter().map(|run| (run.rounds, &run.name));
        if let (Some(shorter), Some(longer)) = (lengths().min(), lengths().max())
            && shorter.0 != longer.0
        {
            let named = |(rounds, name): (usize, &String)| (name.clone(), rounds);
            return Err(DiagnosisError::UnequalLengths { shorter: named(shorter), longer: named(longer) });
        }
        if starts.len() < MIN_RUNS {
            return Err(DiagnosisError::TooFewRuns { complete: starts.len(), dropped: self.dropped.clone() });
        }
        check_starts(starts, self.scale)
    }
}

/// Checks that starting means are varied enough to identify a slope.
pub(crate) fn check_starts(starts: &[f64], scale: Scale) -> Result<(), DiagnosisError> {
    let mut distinct = starts.to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    // The same opinions summed in another order, or rounded in a log, are the same start.
    distinct.dedup_by(|next, kept| *next - *kept < scale.span(1e-3));
    if distinct.len() < 3 {
        return Err(DiagnosisError::TooFewStarts(distinct.len()));
    }
    let sd = sd(starts).unwrap_or_default();
    if sd < scale.span(MIN_START_SD) { Err(DiagnosisError::NarrowStarts { sd, scale }) } else { Ok(()) }
}
