//! How γ, p_ft and the final spread of town halls go together across a panel of models.

use coupling_gain::{Association, Convergence};
use serde_json::{Map, json};
use study_stats::{CorrelationTest, Estimate, Seed, StatsError};

use super::layout::Cohort;
use super::present::{columns, p_value};
use crate::{Axis, Figure, Result, Section, TidyTable, row};

/// The level at which a permutation test counts as a finding.
const SIGNIFICANT: f64 = 0.05;

/// What one model brings to the panel.
pub(super) struct Member<'a> {
    pub label: &'a str,
    pub gamma: Option<Estimate>,
    pub p_ft: Option<Estimate>,
    /// The final spread on each network.
    pub spreads: Vec<Option<Estimate>>,
    /// Whether that spread mostly shows how much its replies vary by chance.
    pub by_chance: bool,
}

/// Something measured on each model.
struct Variable {
    key: &'static str,
    label: &'static str,
    top: f64,
    of: fn(&Member<'_>) -> Option<Estimate>,
}

const GAMMA: Variable = Variable { key: "gamma", label: "pairwise γ", top: 0.5, of: |member| member.gamma };
const P_FT: Variable = Variable { key: "p_ft", label: "p_ft", top: 0.5, of: |member| member.p_ft };
const SPREAD: Variable = Variable { key: "spread", label: "final spread", top: 100.0, of: |member| member.spreads[0] };

/// Two variables, with what the paper says of them and the sign that it reports.
const PAIRS: [(Variable, Variable, &str, &str, f64); 3] = [
    (P_FT, SPREAD, "A higher p_ft goes with a lower final spread", "r −0.70 [−0.87, −0.48], ρ −0.66, p = 0.008", -1.0),
    (GAMMA, SPREAD, "Pairwise γ orders societies backwards", "the highest γ holds, the lowest two converge", 1.0),
    (GAMMA, P_FT, "A higher pairwise γ goes with a lower p_ft", "ρ −0.48, p = 0.07", -1.0),
];

/// Adds the correlations, and whether yielders end below resisters on each network.
pub(super) fn present(section: &mut Section, cohorts: &[Cohort], panel: &[Member<'_>], seed: Seed) -> Result<()> {
    let header = columns("x y correlation models coefficient± p_value exact sign_survives_leaving_one_out");
    let mut table = TidyTable::new("panel", "Correlations across models", header);
    let header = columns("x y correlation without coefficient");
    let mut left_out = TidyTable::new("panel-leave-one-out", "Each correlation without each model", header);
    let mut json = Map::new();
    for (x, y, claim, published, sign) in &PAIRS {
        let point = |variable: &Variable, member| Some((variable.of)(member)?.estimate);
        let pairs: Vec<_> = panel.iter().map(|member| (point(x, member), point(y, member))).collect();
        let found = Association::of(&pairs, seed.child(x.key).child(y.key));
        json.insert(format!("{}_and_{}", x.key, y.key), json!(found.as_ref().ok()));
        if panel.len() > 1 {
            section.figure(scatter(x, y, panel));
        }
        let Association { models, pearson, spearman } = match found {
            Ok(association) => association,
            Err(error) => {
                let why = if let StatsError::TooFew { .. } = error {
                    "needs four models"
                } else {
                    "the models hardly differ"
                };
                section.compare(None, *claim, *published, why, None);
                continue;
            }
        };
        for (kind, test) in [("pearson", &pearson), ("spearman", &spearman)] {
            let (count, robust) = (models.len(), test.sign_is_robust());
            table.push(row![x.key, y.key, kind, count, test.coefficient, test.p_value, test.exact, robust]);
            for (&model, coefficient) in models.iter().zip(&test.left_out) {
                left_out.push(row![x.key, y.key, kind, panel[model].label, coefficient]);
            }
        }
        let ours = format!("r {}, ρ {}", in_words(&pearson), in_words(&spearman));
        let survives = if spearman.sign_is_robust() { "survives" } else { "does not survive" };
        let text = format!(
            "Across {} models, {} and {} have {ours}. The sign of ρ {survives} leaving any one model out.",
            models.len(),
            x.label,
            y.label
        );
        section.finding(None, text);
        let holds = (spearman.p_value < SIGNIFICANT).then_some(spearman.coefficient.estimate * sign > 0.0);
        let by_chance = y.key == SPREAD.key && models.iter().any(|&model| panel[model].by_chance);
        section.compare(None, *claim, *published, ours, holds.filter(|_| !by_chance));
    }
    if !table.rows.is_empty() {
        section.table(table);
        section.table(left_out);
        section.method(
            "Correlations across models use the first network. They have percentile bootstrap intervals, which are too \
             narrow for a small panel, and two-sided permutation tests. Models of one family are not independent.",
        );
    }
    let separated = separation(section, cohorts, panel);
    section.json(None, json!({ "panel": json, "separated_networks": separated }))
}

fn in_words(test: &CorrelationTest) -> String {
    format!("{} ({})", test.coefficient, p_value(test.p_value))
}

/// The networks on which every yielder ends with less spread than every resister, if the panel has both.
fn separation<'a>(section: &mut Section, cohorts: &'a [Cohort], panel: &[Member<'_>]) -> Option<Vec<&'a str>> {
    let spreads = |kind, at: usize| {
        let orderly = panel.iter().filter(|member| !member.by_chance);
        let alike = orderly.filter(move |member| member.p_ft.and_then(Convergence::forecast) == Some(kind));
        alike.filter_map(move |member| Some(member.spreads[at]?.estimate))
    };
    let is_separated = |at| {
        let widest_yielder = spreads(Convergence::Converges, at).reduce(f64::max)?;
        Some(widest_yielder < spreads(Convergence::Holds, at).reduce(f64::min)?)
    };
    let judged: Vec<_> =
        (0..cohorts.len()).filter_map(|at| Some((cohorts[at].name.as_str(), is_separated(at)?))).collect();
    let separated: Vec<_> = judged.iter().filter(|(_, is)| *is).map(|(name, _)| *name).collect();
    let (ours, holds) = match judged.len() {
        0 => ("needs a yielder and a resister".into(), None),
        count => (format!("on {} of {count} networks", separated.len()), Some(separated.len() == count)),
    };
    section.compare(None, "Every yielder ends below every resister", "on 5 of 5 networks", ours, holds);
    holds.map(|_| separated)
}

fn scatter(x: &Variable, y: &Variable, panel: &[Member<'_>]) -> Figure {
    let axis = |variable: &Variable| Axis::new(variable.label).range(0.0, variable.top);
    let title = format!("Across models: {} against {}", y.label, x.label);
    let figure = Figure::new(format!("panel-{}-{}", x.key, y.key), title, axis(x), axis(y))
        .caption("Each point is a model. Whiskers are 95% intervals.");
    panel.iter().fold(figure, |figure, member| {
        figure.points(member.label, (x.of)(member).map(|x| x.estimate).zip((y.of)(member)))
    })
}
