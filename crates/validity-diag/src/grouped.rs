//! The test on runs that come in groups: fixed effects, and clustered intervals.

use study_stats::{Clustered, ClusteredFit, Groups, Line, StatsError, mean};

use crate::diagnosis::Fitted;
use crate::prior::LEAST_KAPPA;
use crate::{Diagnosis, DiagnosisError, Evidence, RunSummary};

/// A slope within groups is clearly another when the pooled one lies this many of its half-widths away.
const CLEARLY_APART: f64 = 2.0;

impl Evidence {
    /// The test with a fixed effect for each group of each `control`, and intervals that allow for dependence within
    /// `clusters`. Each numbers the complete runs' groups from 0.
    ///
    /// The bias is still the mean over all runs, so groups that drift differently widen its interval.
    pub fn diagnose_within(&self, control: &[&[u32]], clusters: Option<&[u32]>) -> Result<Diagnosis, DiagnosisError> {
        if control.is_empty() && clusters.is_none() {
            return self.diagnose();
        }
        let column = |value: fn(&RunSummary) -> f64| self.runs.iter().map(value).collect::<Vec<_>>();
        let (starts, finals) = (column(|run| run.initial_mean), column(|run| run.final_mean));
        self.check(&starts)?;
        let each: Vec<u32> = (0..starts.len() as u32).collect();
        let clusters = clusters.unwrap_or(&each);
        let only = |mut fit: ClusteredFit| fit.coefficients.remove(0);
        let slope = match ClusteredFit::within(&Groups::new(control), &[&starts], &finals, clusters) {
            Err(StatsError::Constant | StatsError::TooFew { .. }) => {
                let problem = "too few runs of one group start apart to give a slope; control for fewer columns";
                return Err(DiagnosisError::Invalid(problem.into()));
            }
            fit => only(fit?),
        };

        let start = mean(&starts).unwrap_or_default();
        let drift = |(first, last): (&f64, &f64)| last - start - slope.estimate * (first - start);
        let drifts: Vec<f64> = starts.iter().zip(&finals).map(drift).collect();
        let bias = only(ClusteredFit::through_origin(&[&vec![1.0; drifts.len()]], &drifts, clusters)?);
        let kappa = slope.taken_from(1.0);
        let attractor = bias.over(&kappa).filter(|_| kappa.interval().low > LEAST_KAPPA);
        Ok(self.judge(Fitted {
            slope: slope.interval(),
            bias: bias.interval(),
            contraction: self.share_kept(clusters).map(|kept| slope.minus(&kept).interval()),
            attractor: attractor.map(|offset| offset.map(|offset| start + offset)),
        }))
    }

    /// The test within groups, if it gives another verdict than the `pooled` one from a slope that is clearly another.
    ///
    /// Groups that leave nothing to compare, such as a condition that sets the start, give none.
    pub(crate) fn overturning(
        &self,
        pooled: &Diagnosis,
        control: &[&[u32]],
        clusters: Option<&[u32]>,
    ) -> Option<Diagnosis> {
        let groups = Groups::new(control);
        let within =
            |value: fn(&RunSummary) -> f64| groups.within(&self.runs.iter().map(value).collect::<Vec<_>>()).ok();
        let slope = Line::fit(&within(|run| run.initial_mean)?, &within(|run| run.final_mean)?).ok()?.slope;
        // The slope alone is cheap, and clears most columns.
        let gap = Some((slope - pooled.slope.estimate).abs()).filter(|&gap| gap > pooled.slope.half_width())?;
        let other = self.diagnose_within(control, clusters).ok()?;
        (other.verdict != pooled.verdict && gap > CLEARLY_APART * other.slope.half_width()).then_some(other)
    }

    /// Σkept / Σdispersion, which is a regression through the origin.
    fn share_kept(&self, clusters: &[u32]) -> Option<Clustered> {
        let point = |run: &RunSummary| match run.dispersion.sqrt() {
            root if run.initial_spread > self.scale.span(1e-4) => (root, run.kept / root),
            _ => (0.0, 0.0),
        };
        let (roots, kept): (Vec<_>, Vec<_>) = self.runs.iter().map(point).unzip();
        ClusteredFit::through_origin(&[&roots], &kept, clusters).ok()?.coefficients.pop()
    }
}
