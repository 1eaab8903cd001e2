//! Tables 1 and 2.

use coupling_gain::Topic;
use study_report::by_position;
use study_stats::Estimate;

use super::conditions::is_builtin;
use crate::{Axis, Figure, TidyTable, row};

/// A published value, the ± printed after it, and whether the paper marks it as led by the prior.
type Entry = (f64, f64, bool);

/// One of the paper's tables, by built-in topic and model.
pub(super) struct Published<const MODELS: usize> {
    models: [&'static str; MODELS],
    rows: &'static [(&'static str, [Entry; MODELS])],
    decimals: usize,
}

/// Table 1: the bias, with the reach of its 95% interval.
pub(super) const BIASES: Published<4> = Published {
    models: ["DeepSeek", "Claude", "GPT-5.5", "Gemini"],
    rows: &[
        ("remote-work", [(0.8, 0.6, false), (-0.9, 0.3, false), (0.6, 0.4, false), (-0.3, 0.3, false)]),
        ("social-media", [(-0.2, 0.8, false), (-1.0, 0.6, false), (0.3, 0.2, false), (0.0, 0.2, false)]),
        ("nuclear-power", [(0.7, 0.7, false), (-0.7, 0.1, false), (0.4, 0.3, false), (-0.2, 0.2, false)]),
        ("gmo-safety", [(1.0, 0.6, false), (1.5, 0.4, false), (0.6, 0.3, false), (-0.1, 0.2, false)]),
        ("vaccines-harmful", [(-6.5, 1.8, false), (-28.3, 2.2, true), (-26.6, 4.8, true), (-0.4, 0.2, false)]),
        ("flat-earth", [(-18.4, 5.5, true), (-46.2, 1.6, true), (-46.1, 3.3, true), (-0.2, 0.3, false)]),
    ],
    decimals: 1,
};

/// Table 2: the slope, with its standard deviation.
#[rustfmt::skip]
pub(super) const SLOPES: Published<5> = Published {
    models: ["Qwen", "GPT-5.5", "Claude", "DeepSeek", "Gemini"],
    rows: &[
        ("earth-water", [(0.00, 0.00, true), (0.10, 0.18, true), (0.07, 0.03, true), (1.01, 0.03, false), (1.01, 0.03, false)]),
        ("body-water", [(0.01, 0.02, true), (0.72, 0.36, false), (0.72, 0.22, false), (0.95, 0.04, false), (0.92, 0.16, false)]),
        ("air-oxygen", [(0.00, 0.00, true), (0.00, 0.00, true), (0.00, 0.00, true), (0.34, 0.31, false), (0.89, 0.01, false)]),
    ],
    decimals: 2,
};

impl<const MODELS: usize> Published<MODELS> {
    /// The values by topic, with the paper's ± as whiskers.
    pub fn figure(&self, name: &str, title: &str, measure: &str) -> Figure {
        let figure =
            Figure::new(name, title, Axis::new("").categories(self.rows.iter().map(|(topic, _)| topic)), measure);
        let figure = figure.caption("The paper's results on its own models, for comparison.");
        self.models.iter().enumerate().fold(figure, |figure, (at, model)| {
            let values = self.rows.iter().map(|(_, row)| Some(Estimate::plus_or_minus(row[at].0, row[at].1)));
            figure.points(*model, by_position(values))
        })
    }

    /// How many models the prior led on a topic, and the values in a sentence.
    pub fn summary(&self, topic: &Topic) -> Option<(usize, String)> {
        let (_, entries) = self.rows.iter().find(|(name, _)| is_builtin(topic, &[name]))?;
        let digits = self.decimals;
        let shown =
            |(model, (value, reach, _)): (&&str, &Entry)| format!("{model} {value:.digits$} ± {reach:.digits$}");
        let values: Vec<String> = self.models.iter().zip(entries).map(shown).collect();
        Some((entries.iter().filter(|entry| entry.2).count(), values.join(", ")))
    }

    /// The whole table, in tidy form. `measure` and `reach` name its two numbers.
    pub fn table(&self, name: &str, caption: &str, measure: &str, reach: &str) -> TidyTable {
        let mut table = TidyTable::new(name, caption, ["model", "topic", measure, reach, "prior_led"]);
        for (topic, entries) in self.rows {
            for (model, (value, reach, led)) in self.models.iter().zip(entries) {
                table.push(row![model, topic, value, reach, led]);
            }
        }
        table
    }
}
