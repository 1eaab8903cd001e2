//! Draws a figure's layers, and their entries in the legend.

use plotters::style::{Color, RGBAColor, RGBColor, WHITE};
use study_stats::extent;

use super::canvas::{At, Canvas, INK, Set, text_width};
use super::data::{Figure, Layer, Mark, Point};
use super::scale::Scale;
use crate::section::distinct;

/// Okabe and Ito's palette for colour-blind readers, with wine for its yellow, which is too faint on white.
const PALETTE: [u32; 8] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x222222, 0x882255];
/// Stops along viridis, which is ordered by lightness.
const RAMP: [u32; 5] = [0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725];
const REFERENCES: [u32; 3] = [0x777777, 0x111111, 0xb8b8b8];
/// A line with more points than this has no markers.
const MARKED_POINTS: usize = 25;
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

/// The rectangle in which data is drawn.
pub(super) struct Plot {
    pub x: Scale,
    pub y: Scale,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Plot {
    pub fn across(&self, x: f64) -> f64 {
        self.left + self.x.fraction(x) * (self.right - self.left)
    }

    /// Numbers rise up the page, and categories are read down it.
    pub fn down(&self, y: f64) -> f64 {
        let from_top = if self.y.is_categorical { self.y.fraction(y) } else { 1.0 - self.y.fraction(y) };
        self.top + from_top * (self.bottom - self.top)
    }

    fn at(&self, x: f64, y: f64) -> At {
        (self.across(x), self.down(y))
    }

    fn path(&self, points: &[Point]) -> Vec<At> {
        points.iter().map(|point| self.at(point.x, point.y)).collect()
    }
}

/// What tells a series from the others.
#[derive(Clone, Copy)]
struct Pen {
    colour: RGBAColor,
    shape: usize,
}

/// An entry in the legend.
pub(super) struct Key<'a> {
    pub label: String,
    mark: &'a Mark,
    pen: Pen,
}

impl Key<'_> {
    /// The width of its sample, which stands before the label.
    pub fn width(&self) -> f64 {
        match self.mark {
            Mark::Points(_) | Mark::Strip { .. } | Mark::Bars(_) | Mark::Histogram { .. } => 12.0,
            _ => 26.0,
        }
    }

    pub fn draw(&self, canvas: &Canvas, (x, y): At) {
        let width = self.width();
        let (ends, middle, Pen { colour, shape }) = ([(x, y), (x + width, y)], (x + width / 2.0, y), self.pen);
        match self.mark {
            Mark::Line(points) => {
                canvas.line(&ends, colour, 2.0);
                if points.len() <= MARKED_POINTS {
                    canvas.marker(middle, shape, 3.2, colour);
                }
            }
            Mark::Trace(_) => canvas.line(&ends, colour, 1.2),
            Mark::Dashed(_) => canvas.dashes(&ends, colour, 2.0),
            Mark::Horizontal(_) | Mark::Vertical(_) | Mark::Diagonal => canvas.dashes(&ends, colour, 1.2),
            Mark::Points(_) | Mark::Strip { .. } => canvas.marker(middle, shape, 4.0, colour),
            Mark::Bars(_) | Mark::Histogram { .. } => canvas.rectangle((x, y - 6.0), (x + width, y + 6.0), colour),
            Mark::Heat(_) => {
                for step in (0..5).map(f64::from) {
                    let from = x + width * step / 5.0;
                    canvas.rectangle((from, y - 6.0), (from + width / 5.0, y + 6.0), ramp(step / 4.0));
                }
            }
        }
    }
}

impl Mark {
    fn is_reference(&self) -> bool {
        matches!(self, Self::Horizontal(_) | Self::Vertical(_) | Self::Diagonal)
    }

    /// Whether it fills an area that would hide lines and points.
    fn is_solid(&self) -> bool {
        matches!(self, Self::Bars(_) | Self::Histogram { .. } | Self::Heat(_) | Self::Strip { .. })
    }
}

impl Figure {
    /// The values that each axis must show.
    pub(super) fn values(&self) -> (Vec<f64>, Vec<f64>) {
        let (mut xs, mut ys) = (Vec::new(), Vec::new());
        for Layer { mark, .. } in &self.layers {
            match mark {
                Mark::Line(points)
                | Mark::Dashed(points)
                | Mark::Trace(points)
                | Mark::Points(points)
                | Mark::Bars(points) => {
                    xs.extend(points.iter().map(|point| point.x));
                    ys.extend(points.iter().map(|point| point.y));
                    ys.extend(points.iter().filter_map(|point| point.interval).flat_map(<[f64; 2]>::from));
                    if matches!(mark, Mark::Bars(_)) {
                        let half = self.bar_spacing() / 2.0;
                        xs.extend(points.iter().flat_map(|point| [point.x - half, point.x + half]));
                        ys.push(0.0);
                    }
                }
                Mark::Histogram { low, high, counts } => {
                    xs.extend([low, high]);
                    ys.extend(counts.iter().map(|&count| count as f64).chain([0.0]));
                }
                Mark::Strip { x, values } => {
                    xs.push(*x);
                    ys.extend(values);
                }
                Mark::Horizontal(y) => ys.push(*y),
                Mark::Vertical(x) => xs.push(*x),
                Mark::Heat(_) | Mark::Diagonal => {}
            }
        }
        (xs, ys)
    }

    /// One entry for each label, with references last.
    pub(super) fn keys(&self) -> Vec<Key<'_>> {
        let mut keys: Vec<Key> = Vec::new();
        for (layer, pen) in self.layers.iter().zip(self.pens()) {
            if !layer.label.is_empty() && keys.iter().all(|key| key.label != layer.label) {
                keys.push(Key { label: layer.label.clone(), mark: &layer.mark, pen });
            }
        }
        keys.sort_by_key(|key| key.mark.is_reference());
        keys
    }

    fn labels(&self, of: impl Fn(&Mark) -> bool) -> Vec<&str> {
        distinct(self.layers.iter().filter(|layer| of(&layer.mark)).map(|layer| layer.label.as_str()))
    }

    /// Each layer's pen. Series past the palette's length are taken to be ordered, and get a ramp.
    fn pens(&self) -> Vec<Pen> {
        let (series, references) = (self.labels(|mark| !mark.is_reference()), self.labels(Mark::is_reference));
        let pen = |layer: &Layer| {
            let labels = if layer.mark.is_reference() { &references } else { &series };
            let shape = labels.iter().position(|label| *label == layer.label).unwrap_or(0);
            let colour = match () {
                () if layer.mark.is_reference() => colour(REFERENCES[shape % REFERENCES.len()]),
                () if series.len() <= PALETTE.len() => colour(PALETTE[shape]),
                () => ramp(0.92 * shape as f64 / (series.len() - 1) as f64),
            };
            Pen { colour, shape }
        };
        self.layers.iter().map(pen).collect()
    }

    /// The distance between the nearest two bars.
    fn bar_spacing(&self) -> f64 {
        let mut xs: Vec<f64> =
            self.layers.iter().filter(|layer| matches!(layer.mark, Mark::Bars(_))).flat_map(Layer::xs).collect();
        xs.sort_by(f64::total_cmp);
        let gaps = xs.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 0.0);
        gaps.reduce(f64::min).filter(|_| self.x.categories.is_empty()).unwrap_or(1.0)
    }

    /// The middle and width, as shares of the room at `x`, of a layer's place beside others of its kind there.
    fn slot(&self, layer: &Layer, x: Option<f64>) -> (f64, f64) {
        let kind = std::mem::discriminant(&layer.mark);
        let is_rival =
            |other: &&Layer| std::mem::discriminant(&other.mark) == kind && x.is_none_or(|x| other.xs().contains(&x));
        let rivals = distinct(self.layers.iter().filter(is_rival).map(|other| other.label.as_str()));
        let place = rivals.iter().position(|label| *label == layer.label).unwrap_or(0);
        let width = 1.0 / rivals.len().max(1) as f64;
        ((place as f64 + 0.5) * width - 0.5, width)
    }

    pub(super) fn draw_marks(&self, canvas: &Canvas, plot: &Plot) {
        let mut layers: Vec<_> = self.layers.iter().zip(self.pens()).collect();
        layers.sort_by_key(|(layer, _)| (!layer.mark.is_solid(), !layer.mark.is_reference()));
        for (layer, pen) in layers {
            self.draw_layer(canvas, plot, layer, pen);
        }
    }

    fn draw_layer(&self, canvas: &Canvas, plot: &Plot, layer: &Layer, Pen { colour, shape }: Pen) {
        let reference = |from: At, to: At| canvas.dashes(&[from, to], colour, 1.2);
        match &layer.mark {
            Mark::Line(points) => {
                band(canvas, plot, points, colour);
                canvas.line(&plot.path(points), colour, 2.0);
                if points.len() <= MARKED_POINTS {
                    plot.path(points).into_iter().for_each(|at| canvas.marker(at, shape, 3.2, colour));
                }
            }
            Mark::Dashed(points) => {
                band(canvas, plot, points, colour);
                canvas.dashes(&plot.path(points), colour, 2.0);
            }
            Mark::Trace(points) => canvas.line(&plot.path(points), colour.mix(0.5), 1.2),
            Mark::Points(points) => {
                let (radius, opacity) = if points.len() > 40 { (2.8, 0.6) } else { (4.0, 1.0) };
                for point in points {
                    let shift = if plot.x.is_categorical { self.slot(layer, Some(point.x)).0 * 0.6 } else { 0.0 };
                    whisker(canvas, plot, point.x + shift, point, colour);
                    canvas.marker(plot.at(point.x + shift, point.y), shape, radius, colour.mix(opacity));
                }
            }
            Mark::Bars(points) => {
                let room = self.bar_spacing() * 0.76;
                for point in points {
                    let (shift, width) = self.slot(layer, Some(point.x));
                    let (x, half) = (point.x + shift * room, width * room * 0.47);
                    canvas.rectangle(plot.at(x - half, 0.0), plot.at(x + half, point.y), colour.mix(0.85));
                    whisker(canvas, plot, x, point, INK.to_rgba());
                }
            }
            Mark::Histogram { low, high, counts } => {
                let (bin, (shift, width)) = ((high - low) / counts.len() as f64, self.slot(layer, None));
                for (index, &count) in (0..).zip(counts).filter(|(_, count)| **count > 0) {
                    let (x, half) = (low + (f64::from(index) + 0.5 + shift * 0.9) * bin, width * bin * 0.45);
                    canvas.rectangle(plot.at(x - half, 0.0), plot.at(x + half, count as f64), colour.mix(0.85));
                }
            }
            Mark::Strip { x, values } => {
                let room = if plot.x.is_categorical { 0.6 } else { (plot.x.high - plot.x.low) / 25.0 };
                let (shift, width) = self.slot(layer, Some(*x));
                for (index, &value) in (1..).zip(values) {
                    let jitter = (f64::from(index) * GOLDEN_RATIO).fract() - 0.5;
                    let at = plot.at(x + (shift + jitter * width * 0.8) * room, value);
                    canvas.marker(at, shape, 2.6, colour.mix(0.4));
                }
            }
            Mark::Heat(rows) => heat(canvas, plot, rows),
            Mark::Horizontal(y) => reference(plot.at(plot.x.low, *y), plot.at(plot.x.high, *y)),
            Mark::Vertical(x) => reference(plot.at(*x, plot.y.low), plot.at(*x, plot.y.high)),
            Mark::Diagonal => {
                let (low, high) = (plot.x.low.max(plot.y.low), plot.x.high.min(plot.y.high));
                if low < high {
                    reference(plot.at(low, low), plot.at(high, high));
                }
            }
        }
    }
}

impl Layer {
    /// Where it takes up room on the x axis.
    fn xs(&self) -> Vec<f64> {
        match &self.mark {
            Mark::Points(points) | Mark::Bars(points) => points.iter().map(|point| point.x).collect(),
            Mark::Strip { x, .. } => vec![*x],
            _ => Vec::new(),
        }
    }
}

fn band(canvas: &Canvas, plot: &Plot, points: &[Point], colour: RGBAColor) {
    if points.iter().any(|point| point.interval.is_some()) {
        let ends = |point: &Point| point.interval.unwrap_or((point.y, point.y));
        let lower = points.iter().map(|point| plot.at(point.x, ends(point).0));
        let upper = points.iter().rev().map(|point| plot.at(point.x, ends(point).1));
        canvas.polygon(lower.chain(upper), colour.mix(0.16));
    }
}

fn whisker(canvas: &Canvas, plot: &Plot, x: f64, point: &Point, colour: RGBAColor) {
    let Some((low, high)) = point.interval else { return };
    let ends = [plot.at(x, low), plot.at(x, high)];
    canvas.line(&ends, colour, 1.4);
    for (x, y) in ends {
        canvas.line(&[(x - 3.5, y), (x + 3.5, y)], colour, 1.4);
    }
}

fn heat(canvas: &Canvas, plot: &Plot, rows: &[Vec<Option<f64>>]) {
    let (low, high) = extent(rows.iter().flatten().flatten().copied()).unwrap_or_default();
    let decimals = match low.abs().max(high.abs()) {
        100.0.. => 0,
        3.0.. => 1,
        _ => 2,
    };
    for (y, row) in (0..).map(f64::from).zip(rows) {
        for (x, cell) in (0..).map(f64::from).zip(row) {
            let Some(value) = cell else { continue };
            let level = if high > low { (value - low) / (high - low) } else { 0.5 };
            let (from, to) = (plot.at(x - 0.49, y - 0.49), plot.at(x + 0.49, y + 0.49));
            canvas.rectangle(from, to, ramp(level));
            let text = format!("{value:.decimals$}");
            if text_width(&text) <= to.0 - from.0 + 4.0 {
                canvas.text(&text, plot.at(x, y), Set::Middle, if level < 0.55 { WHITE } else { INK });
            }
        }
    }
}

fn colour(hex: u32) -> RGBAColor {
    let [_, red, green, blue] = hex.to_be_bytes();
    RGBColor(red, green, blue).to_rgba()
}

/// The colour `level` of the way along the ramp.
fn ramp(level: f64) -> RGBAColor {
    let position = level.clamp(0.0, 1.0) * (RAMP.len() - 1) as f64;
    let stop = (position as usize).min(RAMP.len() - 2);
    let (from, to, share) = (colour(RAMP[stop]), colour(RAMP[stop + 1]), position - stop as f64);
    let blend = |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share).round() as u8;
    RGBColor(blend(from.0, to.0), blend(from.1, to.1), blend(from.2, to.2)).to_rgba()
}
