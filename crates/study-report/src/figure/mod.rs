//! Figures as data, and their drawing to SVG.

mod canvas;
mod data;
mod layout;
mod marks;
mod scale;

pub use data::{Axis, Figure, Point, by_position, in_order, thinned};
