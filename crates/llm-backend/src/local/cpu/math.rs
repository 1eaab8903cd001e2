//! Loops that the compiler vectorises inside [`vectorised`]. Each sums in a fixed order, so results are repeatable.

/// Independent running totals, enough to fill two of the widest registers.
const LANES: usize = 32;

/// Runs `work`, which must be marked `#[inline(always)]`, with the processor's widest vector instructions.
#[inline(always)]
pub(in crate::local) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// e^x within 3 parts in 10^7. It is exactly zero below -87, and stops growing at 88.
#[inline(always)]
pub(in crate::local) fn exp(x: f32) -> f32 {
    // Adding 1.5 × 2^23 rounds to a whole number, and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;
    let clamped = x.clamp(-87.0, 88.0);
    let rounded = clamped.mul_add(std::f32::consts::LOG2_E, ROUND);
    let power = rounded - ROUND;
    let rest = power.mul_add(-LN_2_LOW, power.mul_add(-LN_2_HIGH, clamped));
    let mut series: f32 = 1.0 / 720.0;
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, coefficient);
    }
    let scale = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < -87.0 { 0.0 } else { series * scale }
}

#[inline(always)]
fn fold(values: &[f32], start: f32, map: impl Fn(f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [start; LANES];
    let (chunks, rest) = values.as_chunks::<LANES>();
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], map(chunk[lane]));
        }
    }
    let mut total = start;
    for lane in lanes {
        total = join(total, lane);
    }
    for &value in rest {
        total = join(total, map(value));
    }
    total
}

#[inline(always)]
pub(in crate::local) fn sum_of(values: &[f32], map: impl Fn(f32) -> f32) -> f32 {
    fold(values, 0.0, map, |a, b| a + b)
}

#[inline(always)]
pub(in crate::local) fn max(values: &[f32]) -> f32 {
    fold(values, f32::NEG_INFINITY, |value| value, |a, b| if a > b { a } else { b })
}

/// The factor that brings `values` to a root mean square of one.
#[inline(always)]
pub(super) fn rms_scale(values: &[f32], epsilon: f32) -> f32 {
    1.0 / (sum_of(values, |value| value * value) / values.len() as f32 + epsilon).sqrt()
}

#[cfg(test)]
mod tests {
    use super::exp;

    #[test]
    fn exp_keeps_its_stated_error() {
        for step in -87_000..=88_000 {
            let x = step as f32 / 1000.0;
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 3e-7, "at {x}");
        }
        assert_eq!([exp(0.0), exp(-88.0), exp(f32::NEG_INFINITY)], [1.0, 0.0, 0.0]);
        assert!(exp(f32::NAN).is_nan());
    }
}
