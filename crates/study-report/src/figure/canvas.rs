//! Lines, shapes and text on an SVG page, in fractional pixels.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::text::{length, printable};

/// A position, from the top left.
pub(super) type At = (f64, f64);

/// plotters rounds to whole units, which makes gentle slopes jagged, so a pixel is several units.
const UNITS: f64 = 8.0;
/// plotters divides a font's size by this.
const FONT_SHRINK: f64 = 1.24;

pub(super) const INK: RGBColor = RGBColor(0x1f, 0x24, 0x2b);
pub(super) const FONT: f64 = 14.0;
pub(super) const LINE_HEIGHT: f64 = 18.0;
/// A generous mean width of a character, since the viewer chooses the font.
pub(super) const CHARACTER: f64 = 7.6;

pub(super) fn text_width(text: &str) -> f64 {
    length(text) as f64 * CHARACTER
}

/// How a piece of text sits at its position.
#[derive(Clone, Copy)]
pub(super) enum Set {
    Title,
    Start,
    Middle,
    End,
    Upright,
    Hanging,
}

pub(super) struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

/// An SVG document of the given size, with whatever `draw` puts on it.
pub(super) fn page(width: f64, height: f64, draw: impl FnOnce(&Canvas)) -> String {
    let (across, down) = ((width * UNITS) as u32, (height * UNITS) as u32);
    let mut svg = String::new();
    {
        let canvas = Canvas(SVGBackend::with_string(&mut svg, (across, down)).into_drawing_area());
        canvas.rectangle((0.0, 0.0), (width, height), WHITE.into());
        draw(&canvas);
    }
    svg.replacen(&format!(r#"width="{across}" height="{down}""#), &format!(r#"width="{width}" height="{height}""#), 1)
}

fn units((x, y): At) -> (i32, i32) {
    ((x * UNITS).round() as i32, (y * UNITS).round() as i32)
}

fn stroke(colour: RGBAColor, width: f64) -> ShapeStyle {
    colour.stroke_width((width * UNITS) as u32)
}

// Drawing into a string cannot fail, so plotters' results are dropped.
impl Canvas<'_> {
    pub fn line(&self, points: &[At], colour: RGBAColor, width: f64) {
        let mut points: Vec<_> = points.iter().copied().map(units).collect();
        points.dedup();
        let _ = self.0.draw(&PathElement::new(points, stroke(colour, width)));
    }

    pub fn dashes(&self, points: &[At], colour: RGBAColor, width: f64) {
        let points: Vec<_> = points.iter().copied().map(units).collect();
        let (dash, gap) = ((7.0 * UNITS) as i32, (4.0 * UNITS) as i32);
        let _ = self.0.draw(&plotters::element::DashedPathElement::new(points, dash, gap, stroke(colour, width)));
    }

    pub fn polygon(&self, corners: impl IntoIterator<Item = At>, colour: RGBAColor) {
        let _ = self.0.draw(&Polygon::new(corners.into_iter().map(units).collect::<Vec<_>>(), colour.filled()));
    }

    pub fn rectangle(&self, a: At, b: At, colour: RGBAColor) {
        self.polygon([a, (b.0, a.1), b, (a.0, b.1)], colour);
    }

    /// One of five shapes, so that series differ by more than colour.
    pub fn marker(&self, (x, y): At, shape: usize, radius: f64, colour: RGBAColor) {
        let corners: &[At] = match shape % 5 {
            0 => return drop(self.0.draw(&Circle::new(units((x, y)), (radius * UNITS) as i32, colour.filled()))),
            1 => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            2 => &[(0.0, -1.3), (1.2, 0.9), (-1.2, 0.9)],
            3 => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
            _ => &[(0.0, 1.3), (1.2, -0.9), (-1.2, -0.9)],
        };
        self.polygon(corners.iter().map(|(dx, dy)| (x + dx * radius, y + dy * radius)), colour);
    }

    pub fn text(&self, text: &str, at: At, set: Set, colour: RGBColor) {
        let font = |size: f64| ("Helvetica, Arial, sans-serif", size * UNITS * FONT_SHRINK).into_font();
        let (font, across) = match set {
            Set::Title => (font(FONT + 2.0).style(FontStyle::Bold), HPos::Left),
            Set::Start => (font(FONT), HPos::Left),
            Set::Middle => (font(FONT), HPos::Center),
            Set::End => (font(FONT), HPos::Right),
            Set::Upright => (font(FONT).transform(FontTransform::Rotate270), HPos::Center),
            Set::Hanging => (font(FONT).transform(FontTransform::Rotate270), HPos::Right),
        };
        let _ = self.0.draw_text(&printable(text), &font.color(&colour).pos(Pos::new(across, VPos::Center)), units(at));
    }
}
