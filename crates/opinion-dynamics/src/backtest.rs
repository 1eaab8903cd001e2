use std::collections::BTreeMap;

use serde::Serialize;
use study_stats::{Estimate, mean_interval};

use crate::{DynamicsError, Mixture, Model, Response, Result, SocietyRun, forecast_error};

/// A way to forecast a society's final opinions from its starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
pub enum Forecast {
    /// Friedkin-Johnsen dynamics.
    #[display("Friedkin-Johnsen")]
    Fj,
    /// DeGroot dynamics.
    #[display("DeGroot")]
    Degroot,
    /// Nobody moves: the baseline that a forecast should beat.
    #[display("nobody moves")]
    Unchanged,
    /// The measured [`Response`], which has the prior and its pull as well as the coupling.
    #[display("with the prior")]
    Prior,
}

impl Forecast {
    /// Every forecast.
    pub const ALL: [Self; 4] = [Self::Fj, Self::Degroot, Self::Unchanged, Self::Prior];
}

/// How far forecasts from one-step probes miss what societies did.
#[derive(Clone, Debug, PartialEq)]
pub struct Backtest {
    gamma: f64,
    errors: BTreeMap<Forecast, Vec<f64>>,
}

impl Backtest {
    /// Forecasts each run for as many rounds as it lasted. A measured γ outside 0 to 1 is clipped to that range.
    pub fn of(gamma: f64, runs: &[SocietyRun]) -> Result<Self> {
        Self::of_each(gamma, &Mixture::uniform(gamma), runs)
    }

    /// The same with a γ for each class. Their `mean` is only reported.
    pub fn of_each(mean: f64, gammas: &Mixture<f64>, runs: &[SocietyRun]) -> Result<Self> {
        gammas.classes().iter().try_for_each(|gamma| Model::fj(gamma.clamp(0.0, 1.0)).map(drop))?;
        let each = |model: fn(f64) -> Result<Model>| gammas.map(|it| model(it.clamp(0.0, 1.0)).ok());
        let (models, mut errors) =
            ([each(Model::fj), each(Model::degroot), each(|_| Model::degroot(0.0))], BTreeMap::new());
        for (forecast, model) in Forecast::ALL.into_iter().zip(models.iter().flatten()) {
            errors.insert(forecast, misses(runs, |run, rounds| model.after(&run.network, run.starts(), rounds))?);
        }
        Ok(Self { gamma: mean.clamp(0.0, 1.0), errors })
    }

    /// Adds the forecast with the prior, for the same runs.
    pub fn add_prior(&mut self, response: &Response, runs: &[SocietyRun]) -> Result<()> {
        self.add_priors(&Mixture::uniform(response.clone()), runs)
    }

    /// The same with a response for each class.
    pub fn add_priors(&mut self, responses: &Mixture<Response>, runs: &[SocietyRun]) -> Result<()> {
        let errors = misses(runs, |run, rounds| responses.after(&run.network, run.starts(), rounds))?;
        self.errors.insert(Forecast::Prior, errors);
        Ok(())
    }

    /// The γ that was used.
    pub fn gamma(&self) -> f64 {
        self.gamma
    }

    /// Each run's [`forecast_error`], or none for a forecast that was not made.
    pub fn by_run(&self, forecast: Forecast) -> &[f64] {
        self.errors.get(&forecast).map_or(&[], Vec::as_slice)
    }

    /// A forecast's mean error, with its t interval over runs. It needs two runs.
    pub fn error(&self, forecast: Forecast) -> Option<Estimate> {
        mean_interval(self.by_run(forecast)).ok()
    }

    /// The forecast whose error is below each other's over the whole interval of their paired difference.
    ///
    /// The one with the prior contains the other three, so it wins only by beating them all, and they need not beat it.
    pub fn best(&self) -> Option<Forecast> {
        let beats = |a: Forecast, b: Forecast| {
            let leads: Vec<f64> = self.by_run(a).iter().zip(self.by_run(b)).map(|(a, b)| b - a).collect();
            // The margin keeps rounding error from deciding between forecasts that coincide.
            a == b || mean_interval(&leads).is_ok_and(|lead| lead.low > 1e-9)
        };
        let simple = &Forecast::ALL[..3];
        Forecast::ALL.into_iter().rev().find(|&a| simple.iter().all(|&b| beats(a, b)))
    }

    /// The share of the baseline's error that a forecast removes, and whether that is of use: a tenth or more.
    pub fn skill(&self, forecast: Forecast) -> Option<(f64, bool)> {
        let removed = 1.0 - self.error(forecast)?.estimate / self.error(Forecast::Unchanged)?.estimate;
        Some((removed, removed >= 0.1))
    }
}

fn misses(runs: &[SocietyRun], forecast: impl Fn(&SocietyRun, usize) -> Result<Vec<f64>>) -> Result<Vec<f64>> {
    let miss = |run: &SocietyRun| {
        let forecast = forecast(run, run.opinions.len().saturating_sub(1))?;
        let (found, nodes) = (run.finals().len(), forecast.len());
        forecast_error(&forecast, run.finals()).ok_or(DynamicsError::WrongLength { what: "opinions", found, nodes })
    };
    runs.iter().map(miss).collect()
}
