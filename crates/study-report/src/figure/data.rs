//! Figures as data, so that a report can be redrawn from stored results.

use serde::{Deserialize, Serialize};
use study_stats::Estimate;

/// One panel: two axes and the layers drawn on them.
///
/// Layers with one label share a colour and a legend entry, and an empty label gives no entry. On an axis of
/// categories, the first is at 0, the second at 1, and so on.
///
/// ```
/// use study_report::{Axis, Figure};
///
/// let figure = Figure::new("kernel", "Adoption kernel", "Peers who believe", Axis::new("Chance").range(0.0, 1.0))
///     .line("adopt", [(0.0, 0.1), (5.0, 0.5), (10.0, 0.9)])
///     .horizontal("even odds", 0.5);
/// assert_eq!(figure.name, "kernel");
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct Figure {
    /// The file's name, without `.svg`.
    pub name: String,
    /// A short heading.
    pub title: String,
    /// How to read the figure.
    pub caption: String,
    /// The claim that it is about, which is written under its title.
    #[serde(default)]
    pub claim: String,
    /// How many of its section's findings come before it.
    #[serde(default)]
    pub(crate) follows: Option<usize>,
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) layers: Vec<Layer>,
}

/// An axis. A plain string converts into one that fits its data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[must_use]
pub struct Axis {
    pub(super) label: String,
    pub(super) range: Option<(f64, f64)>,
    pub(super) categories: Vec<String>,
}

impl Axis {
    /// An axis that fits its data.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// An axis from 0 to 1.
    pub fn share(label: impl Into<String>) -> Self {
        Self::new(label).range(0.0, 1.0)
    }

    /// Shows at least this range. Data outside it widens the axis and is never hidden.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: (low.is_finite() && high.is_finite()).then_some((low, high)), ..self }
    }

    /// Names the positions 0, 1, 2 and so on.
    pub fn categories(self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { categories: names.into_iter().map(|name| name.to_string()).collect(), ..self }
    }
}

impl<Label: Into<String>> From<Label> for Axis {
    fn from(label: Label) -> Self {
        Self::new(label)
    }
}

/// A point, made from `(x, y)` or, to draw its interval, from `(x, Estimate)`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) interval: Option<(f64, f64)>,
}

impl From<(f64, f64)> for Point {
    fn from((x, y): (f64, f64)) -> Self {
        Self { x, y, interval: None }
    }
}

impl From<(f64, Estimate)> for Point {
    fn from((x, y): (f64, Estimate)) -> Self {
        let is_drawable = y.low.is_finite() && y.high.is_finite() && y.low < y.high;
        Self { x, y: y.estimate, interval: is_drawable.then_some((y.low, y.high)) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Layer {
    pub(super) label: String,
    pub(super) mark: Mark,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mark {
    Line(Vec<Point>),
    Dashed(Vec<Point>),
    Trace(Vec<Point>),
    Points(Vec<Point>),
    Bars(Vec<Point>),
    Histogram { low: f64, high: f64, counts: Vec<u64> },
    Strip { x: f64, values: Vec<f64> },
    Heat(Vec<Vec<Option<f64>>>),
    Horizontal(f64),
    Vertical(f64),
    Diagonal,
}

/// The most values that one strip draws. More would only hide each other.
const STRIP_LIMIT: usize = 400;

impl Figure {
    /// A figure with no layers.
    pub fn new(name: impl Into<String>, title: impl Into<String>, x: impl Into<Axis>, y: impl Into<Axis>) -> Self {
        let (name, title, x, y) = (name.into(), title.into(), x.into(), y.into());
        Self { name, title, caption: String::new(), claim: String::new(), follows: None, x, y, layers: Vec::new() }
    }

    /// Says how to read the figure.
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Names the claim that it is about, where that is not its section's.
    pub fn about(self, claim: impl Into<String>) -> Self {
        let claim = claim.into();
        Self { claim: if claim.is_empty() || claim.contains('“') { claim } else { format!("“{claim}”") }, ..self }
    }

    /// Adds a line through the points in order, with a band through their intervals.
    pub fn line(self, label: impl Into<String>, points: impl IntoIterator<Item = impl Into<Point>>) -> Self {
        self.with(label, Mark::Line(finite(points)))
    }

    /// Adds a dashed line, as for a forecast, a fit or a control.
    pub fn dashed(self, label: impl Into<String>, points: impl IntoIterator<Item = impl Into<Point>>) -> Self {
        self.with(label, Mark::Dashed(finite(points)))
    }

    /// Adds a thin, faint line, as for one of many trajectories.
    pub fn trace(self, label: impl Into<String>, points: impl IntoIterator<Item = impl Into<Point>>) -> Self {
        self.with(label, Mark::Trace(finite(points)))
    }

    /// Adds markers, with whiskers for their intervals. Series that share a category stand side by side.
    pub fn points(self, label: impl Into<String>, points: impl IntoIterator<Item = impl Into<Point>>) -> Self {
        self.with(label, Mark::Points(finite(points)))
    }

    /// Adds bars from zero, with whiskers for their intervals. Series stand side by side.
    pub fn bars(self, label: impl Into<String>, points: impl IntoIterator<Item = impl Into<Point>>) -> Self {
        self.with(label, Mark::Bars(finite(points)))
    }

    /// Adds the counts of `values` in equal bins across `range`. Values outside it are left out.
    pub fn histogram(self, label: impl Into<String>, values: &[f64], range: (f64, f64), bins: usize) -> Self {
        let (low, high) = range;
        if !(low.is_finite() && high.is_finite() && low < high && bins > 0) {
            return self;
        }
        let mut counts = vec![0; bins];
        for value in values.iter().filter(|value| (low..=high).contains(value)) {
            counts[(((value - low) / (high - low) * bins as f64) as usize).min(bins - 1)] += 1;
        }
        self.with(label, Mark::Histogram { low, high, counts })
    }

    /// Adds `values` as a jittered column of dots at `x`. A long list is thinned to evenly spaced ranks.
    pub fn strip(self, label: impl Into<String>, x: f64, values: &[f64]) -> Self {
        let mut values: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
        values.sort_by(f64::total_cmp);
        if values.len() > STRIP_LIMIT {
            values = (0..STRIP_LIMIT).map(|rank| values[rank * (values.len() - 1) / (STRIP_LIMIT - 1)]).collect();
        }
        if x.is_finite() { self.with(label, Mark::Strip { x, values }) } else { self }
    }

    /// Adds a heat map, with each value written in its cell. `rows[y][x]` lies on the categories of both axes, and
    /// `label` says what the values are.
    pub fn heat(self, label: impl Into<String>, rows: impl IntoIterator<Item = impl IntoIterator<Item = f64>>) -> Self {
        let cells = rows.into_iter().map(|row| row.into_iter().map(|z| z.is_finite().then_some(z)).collect());
        self.with(label, Mark::Heat(cells.collect()))
    }

    /// Adds a grey reference line at `y`.
    pub fn horizontal(self, label: impl Into<String>, y: f64) -> Self {
        if y.is_finite() { self.with(label, Mark::Horizontal(y)) } else { self }
    }

    /// Adds a grey reference line at `x`.
    pub fn vertical(self, label: impl Into<String>, x: f64) -> Self {
        if x.is_finite() { self.with(label, Mark::Vertical(x)) } else { self }
    }

    /// Adds the grey reference line y = x.
    pub fn diagonal(self, label: impl Into<String>) -> Self {
        self.with(label, Mark::Diagonal)
    }

    /// The words that it shows.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &String> {
        [&self.title, &self.caption, &self.x.label, &self.y.label]
            .into_iter()
            .chain(self.layers.iter().map(|it| &it.label))
    }

    fn with(mut self, label: impl Into<String>, mark: Mark) -> Self {
        self.layers.push(Layer { label: label.into(), mark });
        self
    }
}

fn finite(points: impl IntoIterator<Item = impl Into<Point>>) -> Vec<Point> {
    points.into_iter().map(Into::into).filter(|point| point.x.is_finite() && point.y.is_finite()).collect()
}

/// Values at the positions 0, 1, 2 and so on.
pub fn in_order<T>(values: impl IntoIterator<Item = T>) -> impl Iterator<Item = (f64, T)> {
    (0u32..).map(f64::from).zip(values)
}

/// [`in_order`], leaving a gap for each value that is missing.
pub fn by_position<T>(values: impl IntoIterator<Item = Option<T>>) -> impl Iterator<Item = (f64, T)> {
    in_order(values).filter_map(|(position, value)| Some((position, value?)))
}

/// At most 1,000 evenly spaced items, which are few enough to draw.
pub fn thinned<I: ExactSizeIterator>(items: I) -> impl Iterator<Item = I::Item> {
    let stride = items.len().div_ceil(1000).max(1);
    items.step_by(stride)
}
