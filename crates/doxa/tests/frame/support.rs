use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use doxa::{
    Axis, Caution, Context, Experiment, Figure, Measured, Outcome, Result, Run, Section, Study, Subject, TidyTable, row,
};
use serde::{Deserialize, Serialize};
use study_stats::Estimate;

/// Text that a page, a spreadsheet or a template would run.
pub const HOSTILE: [&str; 3] = ["<script>alert(1)</script>", "=1+1", "{{ 7 * 7 }}"];

/// Puts `text` wherever an experiment can put text, and draws every kind of mark.
#[derive(Serialize, Deserialize)]
pub struct Gallery {
    pub text: String,
}

impl Experiment for Gallery {
    const KIND: &'static str = "gallery";

    type Plan = f64;
    type Found = Shown;
    type Overall = ();

    fn needs_model(&self) -> bool {
        false
    }

    fn check(&self, context: &mut Context) -> Result<f64> {
        Ok(context.seed().uniform())
    }

    async fn measure(&self, &draw: &f64, _: &[Subject]) -> Result<Outcome<Shown>> {
        let cautions = vec![Caution::Other(self.text.clone())];
        let measured = |(label, value): (&str, f64)| Measured {
            label: label.into(),
            found: Shown { value, draw },
            cautions: cautions.clone(),
        };
        Ok(Outcome::each([(self.text.as_str(), 0.25), ("second", 0.75)].map(measured).into()))
    }

    fn tables(outcome: &Outcome<Shown>) -> Vec<TidyTable> {
        let Measured { label: text, found, .. } = &outcome.subjects[0];
        let mut table = TidyTable::new("cells", text, [text, "draw", "missing"]).shown();
        table.push(row![text, found.draw, None::<f64>]);
        vec![table]
    }

    fn present(&self, _: &f64, outcome: &Outcome<Shown>) -> Section {
        let text = self.text.as_str();
        let mut section = Section::new(text);
        section.about(text);
        for (subject, found) in outcome.labels().zip(&outcome.subjects) {
            section.finding(subject, text);
            section.measure(subject, text, Estimate::plus_or_minus(found.value, 0.1));
            section.compare(subject, text, text, text, found.value > 0.5);
        }
        section.method(text);
        section.file(format!("../{text}.txt"), text);
        figures(text).into_iter().for_each(|figure| section.figure(figure));
        section
    }
}

#[derive(Serialize)]
pub struct Shown {
    pub value: f64,
    draw: f64,
}

fn figures(text: &str) -> [Figure; 6] {
    let curve = |middle: f64| (0..=10).map(f64::from).map(move |k| (k, 1.0 / (1.0 + (middle - k).exp())));
    let uncertain = |(x, y): (f64, f64)| (x, Estimate::plus_or_minus(y, 0.06));
    let values: Vec<f64> = curve(5.0).map(|(_, y)| y).collect();
    let categories = || Axis::new(text).categories([text, "a much longer category name", "short"]);
    [
        Figure::new(text, text, text, text)
            .caption(text)
            .line(text, curve(4.0).map(uncertain))
            .dashed("dashed", curve(6.0))
            .trace("trace", curve(8.0))
            .horizontal("horizontal", 0.5)
            .vertical("vertical", 4.0),
        Figure::new("bars", "Bars", categories(), "Value")
            .bars(text, [(0.0, 0.4), (1.0, -0.2), (2.0, 0.7)].map(uncertain))
            .bars("other", [(0.0, 0.3), (1.0, f64::NAN), (2.0, 0.5)]),
        Figure::new("strips", "Strips", categories(), "Value")
            .strip(text, 0.0, &values)
            .strip("other", 1.0, &values)
            .points("mean", [(0.0, 0.5), (1.0, 0.5)].map(uncertain)),
        Figure::new("histogram", "Histogram", "Value", "Runs").histogram(text, &values, (0.0, 1.0), 10),
        Figure::new("heat", "Heat", categories(), categories())
            .heat(text, [[1.0, 2.0, 3.0], [4.0, f64::NAN, 6.0], [7.0, 8.0, 11.0]]),
        (0..10).fold(Figure::new("ramp", "Many series", "x", "y").diagonal("y = x"), |figure, middle| {
            figure.line(format!("{middle} °C"), curve(middle.into()))
        }),
    ]
}

pub fn gallery(text: &str) -> Run {
    finish(Study::of(Gallery { text: text.into() }).description(text))
}

pub fn finish(study: Study) -> Run {
    tokio::runtime::Runtime::new().unwrap().block_on(study.run_on(&[])).unwrap()
}

/// The names of the files that two folders do not have alike.
pub fn differing(one: &Path, other: &Path) -> Vec<String> {
    let (one, other) = (files(one), files(other));
    let names: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    names.into_iter().filter(|&name| one.get(name) != other.get(name)).cloned().collect()
}

/// Every file under `folder`, by its relative path.
pub fn files(folder: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            found.extend(files(&entry.path()).into_iter().map(|(inner, text)| (format!("{name}/{inner}"), text)));
        } else {
            found.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    found
}
