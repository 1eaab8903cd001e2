//! The probes behind a forecast with the prior.

use opinion_dynamics::{Response, Stance};
use study_stats::mean;

use crate::probe::mean_at;
use crate::{Gamma, Measurement, Observation, Probe, Result, Sweep};

/// The strong opinions from which a sweep is repeated.
const ENDS: [f64; 2] = [10.0, 90.0];

impl Probe<'_> {
    /// Repeats the sweep that gave `gamma` with the agent at 10 and at 90, which shows where its prior draws it.
    ///
    /// If it may know its initial opinion, that is varied too. The response is `None` if a situation got no readable
    /// reply, or refusals depend on the situation. The measurement holds the replies, and their mean as its value.
    pub async fn response(
        &self,
        sweep: &Sweep,
        gamma: &Gamma,
        knows_initial: bool,
    ) -> Result<(Option<Response>, Measurement)> {
        let mut situations = Vec::new();
        for opinion in ENDS {
            situations.extend((0..sweep.points()).map(|pool| (Stance { initial: opinion, current: opinion }, pool)));
        }
        let grid = situations.len();
        if knows_initial {
            situations.extend(ENDS.map(|initial| (Stance { initial, current: sweep.own() }, sweep.points() / 2)));
        }
        let replies = sweep.observe_at(self, "response", &situations).await?;
        let readable = |all: &[Observation]| mean(&Vec::from_iter(all.iter().filter_map(|it| it.updated.clone().ok())));
        let measured = self.measure(replies, readable);

        let (middle, ends) = (&gamma.slope.observations, &measured.observations);
        let point = |all: &[Observation], at: usize| Some([all.get(at)?.own?, all[at].heard?, mean_at(all, at)?]);
        let points = (0..sweep.points()).map(|at| point(middle, at)).chain((0..grid).map(|at| point(ends, at)));
        let weight = || Some((mean_at(ends, grid + 1)? - mean_at(ends, grid)?) / (ENDS[1] - ENDS[0]));
        let parts = points.collect::<Option<Vec<_>>>().zip(if knows_initial { weight() } else { Some(0.0) });
        let is_sound = gamma.slope.value.is_some() && measured.value.is_some();
        Ok((parts.filter(|_| is_sound).and_then(|(points, weight)| Response::new(points, weight)), measured))
    }
}
