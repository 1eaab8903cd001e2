use std::collections::HashMap;

use belief_kernel::{Condition, Curve, Dimensions, FLAT_BELOW, MasterCurve, MeasuredKernel, Probe, Tensor};
use serde::Serialize;
use study_stats::{Estimate, Seed};

use super::design::{Design, Setting};
use crate::Result;
use crate::contagion::asking::{Elicitation, cells};

const PERMUTATIONS: usize = 999;

/// One subject's adoption kernel in every condition, and whether the conditions act as one.
#[derive(Clone, Debug, Serialize)]
pub struct Grid {
    /// The kernels without a prior that are not flat, each shifted by its threshold.
    pub master_curve: Option<MasterCurve>,
    /// The analysis of the claim × source × persona thresholds.
    pub tensor: Option<Dimensions>,
    /// The same of their mean log-odds.
    pub logit_tensor: Option<Dimensions>,
    /// How the subject was asked.
    pub elicitation: Elicitation,
    /// The tensor's thresholds, unless a factor has one level or a kernel failed.
    #[serde(skip)]
    pub thresholds: Option<Tensor>,
    /// Every condition's readings.
    #[serde(skip)]
    pub measured: Vec<MeasuredKernel>,
    #[serde(skip)]
    pub(crate) design: Design,
    #[serde(skip)]
    pub(crate) peers: usize,
    #[serde(skip)]
    curves: HashMap<Condition, Curve>,
}

impl Grid {
    pub(super) async fn measure(
        design: &Design,
        probe: &Probe<'_>,
        elicitation: Elicitation,
        seed: Seed,
    ) -> Result<Self> {
        let design = design.around(&elicitation.persona, elicitation.source.as_ref());
        let cells = cells(design.settings().into_iter().map(Setting::condition), false);
        let (measured, peers) = (probe.measure(&cells).await?, probe.prompts().peers);
        let curves = measured.iter().filter_map(|it| Some((it.condition().clone(), it.curve().ok()?))).collect();
        let (master_curve, tensor, logit_tensor, thresholds) = Default::default();
        let mut grid =
            Self { master_curve, tensor, logit_tensor, elicitation, thresholds, measured, design, peers, curves };
        grid.master_curve = MasterCurve::fit(grid.responsive());
        if let Some((shape, curves)) = grid.tensor_curves() {
            let (thresholds, logits) = (Tensor::of_thresholds(shape, &curves)?, Tensor::of_logits(shape, &curves)?);
            let analyse = |tensor: &Tensor| tensor.analyse(PERMUTATIONS, seed.child("permutations"));
            (grid.tensor, grid.logit_tensor) = (analyse(&thresholds), logits.as_ref().and_then(analyse));
            grid.thresholds = Some(thresholds);
        }
        Ok(grid)
    }

    /// The curve, unless its prompts failed.
    pub(crate) fn curve(&self, setting: Setting<'_>) -> Option<&Curve> {
        self.curves.get(&setting.condition())
    }

    /// The curves without a prior that are not flat.
    pub(super) fn responsive(&self) -> impl Iterator<Item = &Curve> {
        let curves = self.design.unprimed().into_iter().filter_map(|setting| self.curve(setting));
        curves.filter(|curve| curve.peer_effect() >= FLAT_BELOW)
    }

    pub(super) fn tensor_curves(&self) -> Option<([usize; 3], Vec<&Curve>)> {
        let (shape, settings) = self.design.tensor()?;
        Some((shape, settings.into_iter().map(|setting| self.curve(setting)).collect::<Option<_>>()?))
    }

    /// How much lower the log-odds of belief are in `harder` than in `easier`.
    pub(crate) fn log_odds_drop(&self, harder: Setting<'_>, easier: Setting<'_>) -> Option<Estimate> {
        let find = |condition: Condition| self.measured.iter().find(|it| *it.condition() == condition);
        find(harder.condition())?.log_odds_below(find(easier.condition())?)
    }

    /// Whether `harder` needs more peers than `easier`, if that can be told.
    pub(crate) fn needs_more(&self, harder: Setting<'_>, easier: Setting<'_>) -> Option<bool> {
        self.curve(harder)?.needs_more_than(self.curve(easier)?)
    }
}
