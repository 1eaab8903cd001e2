//! Lays out a figure's title, legend and axes around its marks.

use plotters::style::{Color, RGBColor};

use super::Figure;
use super::canvas::{At, CHARACTER, Canvas, INK, LINE_HEIGHT, Set, page, text_width};
use super::marks::{Key, Plot};
use super::scale::Scale;
use crate::text::{length, shorten, wrap};

/// Narrow enough that the text is still legible when a phone shrinks it.
const WIDTH: f64 = 520.0;
const PLOT_HEIGHT: f64 = 260.0;
const EDGE: f64 = 12.0;
const GAP: f64 = 8.0;
const GRID: RGBColor = RGBColor(0xe6, 0xe8, 0xeb);
const STRIPE: RGBColor = RGBColor(0xf5, 0xf6, 0xf8);
const FRAME: RGBColor = RGBColor(0x8a, 0x91, 0x99);
/// The most characters in a line of a category's name.
const CATEGORY: usize = 22;

impl Figure {
    /// The figure as an SVG document.
    pub fn to_svg(&self) -> String {
        let (xs, ys) = self.values();
        let (x, y) = (Scale::new(&self.x, &xs), Scale::new(&self.y, &ys));
        let title = lines(&self.title, WIDTH * 0.84, 4);
        let claim = if self.claim.is_empty() { Vec::new() } else { lines(&self.claim, WIDTH - 2.0 * EDGE, 2) };
        let claim_top = EDGE + title.len() as f64 * (LINE_HEIGHT + 2.0);
        let legend_top = claim_top + claim.len() as f64 * LINE_HEIGHT + 4.0;
        let (legend, legend_height) = flow(self.keys());
        let top = legend_top + legend_height + 1.5 * GAP;

        let rows = if y.is_categorical { y.ticks.len() as f64 } else { 0.0 };
        let height = PLOT_HEIGHT.max(rows * (2.0 * LINE_HEIGHT + 2.0));
        let y_label = lines(&self.y.label, height + 30.0, 3);
        let y_ticks: Vec<_> = y.ticks.iter().map(|(_, name)| lines(name, CATEGORY as f64 * CHARACTER, 2)).collect();
        let left = EDGE + y_label.len() as f64 * LINE_HEIGHT + widest(y_ticks.iter().flatten()) + 2.0 * GAP;
        let plot = Plot { x, y, left, right: WIDTH - 1.5 * EDGE, top, bottom: top + height };

        let x_ticks = XTicks::fit(&plot);
        let x_label = lines(&self.x.label, plot.right - plot.left, 3);
        let x_label_top = plot.bottom + GAP + x_ticks.height() + 4.0;
        page(WIDTH, x_label_top + x_label.len() as f64 * LINE_HEIGHT + EDGE, |canvas| {
            stack(canvas, &title, (EDGE, EDGE), Set::Title);
            stack(canvas, &claim, (EDGE, claim_top), Set::Start);
            for (key, (x, y)) in &legend {
                let middle = legend_top + y + LINE_HEIGHT / 2.0;
                key.draw(canvas, (*x, middle));
                canvas.text(&key.label, (x + key.width() + 5.0, middle), Set::Start, INK);
            }
            for (line, text) in (0..).zip(&y_label) {
                let x = EDGE + (f64::from(line) + 0.5) * LINE_HEIGHT;
                canvas.text(text, (x, top + height / 2.0), Set::Upright, INK);
            }
            // Stripes show which marks belong to one category.
            let is_striped = plot.x.is_categorical && !plot.y.is_categorical && plot.x.ticks.len() > 2;
            for (value, _) in plot.x.ticks.iter().skip(1).step_by(2).filter(|_| is_striped) {
                let [from, to] = [value - 0.5, value + 0.5].map(|edge| plot.across(edge));
                canvas.rectangle((from, top), (to, plot.bottom), STRIPE.into());
            }
            for ((value, _), name) in plot.y.ticks.iter().zip(&y_ticks) {
                let y = plot.down(*value);
                stack(canvas, name, (left - GAP, y - name.len() as f64 * LINE_HEIGHT / 2.0), Set::End);
                if !plot.y.is_categorical {
                    canvas.line(&[(left, y), (plot.right, y)], GRID.to_rgba(), 1.0);
                }
            }
            canvas.line(&[(left, top), (left, plot.bottom), (plot.right, plot.bottom)], FRAME.to_rgba(), 1.0);
            x_ticks.draw(canvas, &plot);
            stack(canvas, &x_label, ((left + plot.right) / 2.0, x_label_top), Set::Middle);
            self.draw_marks(canvas, &plot);
        })
    }
}

/// The names under the x axis: level where their words fit, and otherwise hanging.
struct XTicks {
    names: Vec<Vec<String>>,
    hang: bool,
}

impl XTicks {
    fn fit(plot: &Plot) -> Self {
        let slot = (plot.right - plot.left) / plot.x.ticks.len().max(1) as f64;
        let room = (slot / CHARACTER) as usize;
        let names = plot.x.ticks.iter().map(|(_, name)| name);
        let level: Vec<_> = names.clone().map(|name| wrap(name, room)).collect();
        if level.iter().all(|name| name.len() <= 4 && name.iter().all(|line| length(line) <= room)) {
            return Self { names: level, hang: false };
        }
        let most = ((slot / LINE_HEIGHT) as usize).clamp(1, 3);
        let fits = |room: &usize| names.clone().all(|name| wrap(name, *room).len() <= most);
        let longest_word = names.clone().flat_map(|name| wrap(name, 0)).map(|word| length(&word)).max();
        let room = (longest_word.unwrap_or(0)..CATEGORY).find(fits).unwrap_or(CATEGORY);
        Self { names: names.map(|name| lines(name, (room as f64 + 0.5) * CHARACTER, most)).collect(), hang: true }
    }

    fn height(&self) -> f64 {
        let tallest = self.names.iter().map(Vec::len).max().unwrap_or(0) as f64 * LINE_HEIGHT;
        if self.hang { widest(self.names.iter().flatten()) } else { tallest }
    }

    fn draw(&self, canvas: &Canvas, plot: &Plot) {
        for ((value, _), name) in plot.x.ticks.iter().zip(&self.names) {
            let x = plot.across(*value);
            canvas.line(&[(x, plot.bottom), (x, plot.bottom + 4.0)], FRAME.to_rgba(), 1.0);
            if self.hang {
                let first = x - (name.len() as f64 - 1.0) * LINE_HEIGHT / 2.0;
                for (line, text) in (0..).map(f64::from).zip(name) {
                    canvas.text(text, (first + line * LINE_HEIGHT, plot.bottom + GAP), Set::Hanging, INK);
                }
            } else {
                stack(canvas, name, (x, plot.bottom + GAP - 2.0), Set::Middle);
            }
        }
    }
}

/// `text` in at most `most` lines of `width` pixels.
fn lines(text: &str, width: f64, most: usize) -> Vec<String> {
    let room = (width / CHARACTER) as usize;
    let mut lines = wrap(text, room);
    if lines.len() > most {
        let rest = lines.split_off(most - 1).join(" ");
        lines.push(rest);
    }
    lines.iter().map(|line| shorten(line, room)).collect()
}

fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| text_width(text)).fold(0.0, f64::max)
}

/// Writes lines downward from `top`.
fn stack(canvas: &Canvas, lines: &[String], (x, top): At, set: Set) {
    for (line, text) in (0..).zip(lines) {
        canvas.text(text, (x, top + (f64::from(line) + 0.5) * LINE_HEIGHT), set, INK);
    }
}

/// Places legend entries in rows, and gives the height of them all.
fn flow(keys: Vec<Key>) -> (Vec<(Key, At)>, f64) {
    let (mut x, mut y, mut placed) = (EDGE, 0.0, Vec::new());
    for mut key in keys {
        key.label = shorten(&key.label, 64);
        let width = key.width() + 5.0 + text_width(&key.label);
        if x > EDGE && x + width > WIDTH - EDGE {
            (x, y) = (EDGE, y + LINE_HEIGHT + 2.0);
        }
        placed.push((key, (x, y)));
        x += width + 1.5 * GAP;
    }
    let height = if placed.is_empty() { 0.0 } else { y + LINE_HEIGHT };
    (placed, height)
}
