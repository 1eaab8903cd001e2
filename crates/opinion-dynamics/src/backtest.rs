use serde::Serialize;
use study_stats::{Estimate, mean_interval};

use crate::{DynamicsError, Model, Result, SocietyRun, forecast_error};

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
}

impl Forecast {
    /// Every forecast, in the order of [`Backtest::by_run`].
    pub const ALL: [Self; 3] = [Self::Fj, Self::Degroot, Self::Unchanged];
}

/// How far classical forecasts from one γ miss what societies did.
#[derive(Clone, Debug, PartialEq)]
pub struct Backtest {
    gamma: f64,
    by_run: Vec<[f64; 3]>,
}

impl Backtest {
    /// Forecasts each run for as many rounds as it lasted. A measured γ outside 0 to 1 is clipped to that range.
    pub fn of(gamma: f64, runs: &[SocietyRun]) -> Result<Self> {
        let gamma = gamma.clamp(0.0, 1.0);
        let (fj, degroot, unchanged) = (Model::fj(gamma)?, Model::degroot(gamma)?, Model::degroot(0.0)?);
        let errors = |run: &SocietyRun| {
            let error = |model: &Model| {
                let forecast = model.after(&run.network, run.starts(), run.opinions.len().saturating_sub(1))?;
                let (what, found, nodes) = ("opinions", run.finals().len(), forecast.len());
                forecast_error(&forecast, run.finals()).ok_or(DynamicsError::WrongLength { what, found, nodes })
            };
            Ok([error(&fj)?, error(&degroot)?, error(&unchanged)?])
        };
        Ok(Self { gamma, by_run: runs.iter().map(errors).collect::<Result<_>>()? })
    }

    /// The γ that was used.
    pub fn gamma(&self) -> f64 {
        self.gamma
    }

    /// Each run's [`forecast_error`] under each of [`Forecast::ALL`].
    pub fn by_run(&self) -> &[[f64; 3]] {
        &self.by_run
    }

    /// A forecast's mean error, with its t interval over runs. It needs two runs.
    pub fn error(&self, forecast: Forecast) -> Option<Estimate> {
        self.mean(|errors| errors[forecast as usize])
    }

    /// The forecast whose error is below each other's over the whole interval of their paired difference.
    pub fn best(&self) -> Option<Forecast> {
        // The margin keeps rounding error from deciding between forecasts that coincide.
        let beats = |a: Forecast, b: Forecast| {
            a == b || self.mean(|errors| errors[b as usize] - errors[a as usize]).is_some_and(|lead| lead.low > 1e-9)
        };
        Forecast::ALL.into_iter().find(|&a| Forecast::ALL.into_iter().all(|b| beats(a, b)))
    }

    /// The share of the baseline's error that a forecast removes, and whether that is of use: a tenth or more.
    pub fn skill(&self, forecast: Forecast) -> Option<(f64, bool)> {
        let removed = 1.0 - self.error(forecast)?.estimate / self.error(Forecast::Unchanged)?.estimate;
        Some((removed, removed >= 0.1))
    }

    fn mean(&self, value: impl Fn(&[f64; 3]) -> f64) -> Option<Estimate> {
        mean_interval(&self.by_run.iter().map(value).collect::<Vec<_>>()).ok()
    }
}
