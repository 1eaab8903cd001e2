//! From an axis and its data to positions and ticks.

use study_stats::extent;

use super::Axis;

/// The span that an axis shows, with its labelled ticks.
pub(super) struct Scale {
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<(f64, String)>,
    pub is_categorical: bool,
}

/// Keeps differences between values finite.
const LARGEST: f64 = 1e300;

impl Scale {
    /// Fits `axis` to `values`, with room around them so that no marker sits on the frame.
    pub fn new(axis: &Axis, values: &[f64]) -> Self {
        if !axis.categories.is_empty() {
            let ticks = (0..).map(f64::from).zip(axis.categories.iter().cloned()).collect();
            return Self { low: -0.5, high: axis.categories.len() as f64 - 0.5, ticks, is_categorical: true };
        }
        let asked = axis.range.into_iter().flat_map(|(low, high)| [low, high]);
        let shown: Vec<f64> = values.iter().copied().chain(asked).map(|value| value.clamp(-LARGEST, LARGEST)).collect();
        let (mut low, mut high) = extent(shown.iter().copied()).unwrap_or((0.0, 1.0));
        if high - low <= 1e-9 * high.abs().max(1e-9) {
            let room = (high.abs() * 0.1).max(0.5);
            (low, high) = (low - room, high + room);
        }
        let counts = high - low >= 2.0 && shown.iter().all(|value| value.fract() == 0.0);
        let step = round_step((high - low) / 6.0).max(if counts { 1.0 } else { 0.0 });
        let margin = (high - low) * 0.04;
        let (low, high) = (low - margin, high + margin);
        let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
        let ticks = multiples.map(|n| n as f64 * step).map(|at| (at, tick_label(at, step))).collect();
        Self { low, high, ticks, is_categorical: false }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

/// The smallest of 1, 2 and 5 times a power of ten that is at least `step`.
fn round_step(step: f64) -> f64 {
    let power = 10f64.powf(step.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|&round| round >= step).unwrap_or(10.0 * power)
}

fn tick_label(at: f64, step: f64) -> String {
    let step_power = (step.log10() + 1e-9).floor();
    if at == 0.0 {
        "0".into()
    } else if (1e-5..1e6).contains(&step) {
        format!("{at:.*}", (-step_power).max(0.0) as usize)
    } else {
        format!("{at:.*e}", ((at.abs().log10() + 1e-9).floor() - step_power).max(0.0) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> Vec<String> {
        Scale::new(&Axis::default(), values).ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(labels(&[0.0, 1.0]), ["0", "0.2", "0.4", "0.6", "0.8", "1.0"]);
        assert_eq!(labels(&[0.0, 2.0]), ["0", "1", "2"]);
        assert_eq!(labels(&[-1e7, 1e7]), ["-1.0e7", "-5e6", "0", "5e6", "1.0e7"]);
    }

    #[test]
    fn any_data_gives_a_few_ticks() {
        for values in [&[][..], &[0.0], &[7e15], &[f64::MIN, f64::MAX], &[1.0, 1.0 + 1e-15], &[0.0, 1e-320]] {
            assert!((2..=8).contains(&labels(values).len()), "{values:?}");
        }
    }
}
