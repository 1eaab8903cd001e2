//! How γ, p_ft and the final spread of town halls go together across a panel of models.

use std::collections::BTreeMap;

use coupling_gain::{Association, Convergence};
use opinion_dynamics::Cohort;
use serde::Serialize;
use study_report::words::p_value;
use study_stats::{CorrelationTest, Estimate, Seed};

use crate::{Axis, Figure, Section, TidyTable, row, table};

/// The key, the label and the top of the axis of each of a member's values.
const VARIABLES: [(&str, &str, f64); 3] =
    [("gamma", "pairwise γ", 0.5), ("p_ft", "p_ft", 0.5), ("spread", "final spread", 100.0)];
/// Those that are correlated.
const PAIRS: [[usize; 2]; 3] = [[1, 2], [0, 2], [0, 1]];

/// What one model brings to the panel.
#[derive(Clone, Debug)]
pub(super) struct Member {
    pub label: String,
    pub values: [Option<Estimate>; 3],
    /// `None` also if chance rules its societies.
    pub forecast: Option<Convergence>,
    /// The final spread on each network.
    pub spreads: Vec<Option<Estimate>>,
}

/// What [`TownHalls`](super::TownHalls) finds across subjects.
#[derive(Clone, Debug, Serialize)]
pub struct Panel {
    /// `p_ft_and_spread`, `gamma_and_spread` and `gamma_and_p_ft`, each of which needs four subjects that differ.
    pub panel: BTreeMap<String, Option<Association>>,
    /// The networks on which every yielder ends with less spread than every resister, if the panel has both.
    pub separated_networks: Option<Vec<String>>,
    /// The networks on which that could be judged.
    pub judged_networks: usize,
    #[serde(skip)]
    members: Vec<Member>,
}

fn key(pair: [usize; 2]) -> String {
    pair.map(|at| VARIABLES[at].0).join("_and_")
}

impl Panel {
    pub(super) fn of(members: Vec<Member>, cohorts: &[Cohort], seed: Seed) -> Self {
        let associate = |pair @ [x, y]: [usize; 2]| {
            let points: Vec<_> =
                members.iter().map(|one| pair.map(|at| Some(one.values[at]?.estimate)).into()).collect();
            (key(pair), Association::of(&points, seed.child(VARIABLES[x].0).child(VARIABLES[y].0)).ok())
        };
        let judge = |(at, cohort): (usize, &Cohort)| {
            let spreads = members.iter().filter_map(|one| Some((one.forecast?, one.spreads[at]?.estimate)));
            Some(Convergence::separates(&Vec::from_iter(spreads))?.then(|| cohort.name.clone()))
        };
        let judged: Vec<_> = cohorts.iter().enumerate().filter_map(judge).collect();
        let separated_networks = (!judged.is_empty()).then(|| judged.iter().flatten().cloned().collect());
        Self { panel: PAIRS.map(associate).into(), separated_networks, judged_networks: judged.len(), members }
    }

    pub(super) fn tables(&self) -> Vec<TidyTable> {
        let mut tests = Vec::new();
        for pair @ [x, y] in PAIRS {
            let Some(Association { models, pearson, spearman }) = &self.panel[&key(pair)] else { continue };
            let named = |(kind, test)| (row![VARIABLES[x].0, VARIABLES[y].0, kind], models, test);
            tests.extend([("pearson", pearson), ("spearman", spearman)].map(named));
        }
        let whole = table!("panel", "Correlations across models", for (names, models, test) in &tests => {
            "x y correlation": names, "models": models.len(), "coefficient±": test.coefficient, "p_value": test.p_value,
            "exact": test.exact, "sign_survives_leaving_one_out": test.sign_is_robust(),
        });
        let left_out = table!("panel-leave-one-out", "Each correlation without each model",
            for (names, models, test) in &tests, for (&model, coefficient) in models.iter().zip(&test.left_out) => {
            "x y correlation": names, "without": self.members[model].label, "coefficient": coefficient,
        });
        if tests.is_empty() { Vec::new() } else { vec![whole, left_out] }
    }

    pub(super) fn present(&self, section: &mut Section) {
        for pair @ [x, y] in PAIRS.into_iter().filter(|_| self.members.len() > 1) {
            let [(x_key, across, _), (y_key, up, _)] = pair.map(|at| VARIABLES[at]);
            let found = self.panel[&key(pair)].as_ref().map(|found| {
                let survives = if found.spearman.sign_is_robust() { "survives" } else { "does not survive" };
                format!("have {}. The sign of ρ {survives} leaving any one model out", in_words(found))
            });
            let found = found.unwrap_or("need four models that differ to be correlated".into());
            section.finding(None, format!("Across models, {across} and {up} {found}."));
            let [x_axis, y_axis] = pair.map(|at| Axis::new(VARIABLES[at].1).range(0.0, VARIABLES[at].2));
            let title = format!("Across models: {up} against {across}");
            let figure = Figure::new(format!("panel-{x_key}-{y_key}"), title, x_axis, y_axis)
                .caption("Each point is a model. Whiskers are 95% intervals.");
            section.figure(self.members.iter().fold(figure, |figure, one| {
                figure.points(&one.label, one.values[x].map(|x| x.estimate).zip(one.values[y]))
            }));
            section.method(
                "Correlations across models use the first network. They have percentile bootstrap intervals, which are \
                 too narrow for a small panel, and two-sided permutation tests. Models of one family are not \
                 independent.",
            );
        }
    }
}

pub(crate) fn in_words(found: &Association) -> String {
    let of = |test: &CorrelationTest| format!("{} ({})", test.coefficient, p_value(test.p_value));
    format!("Pearson's r {} and Spearman's ρ {}", of(&found.pearson), of(&found.spearman))
}
