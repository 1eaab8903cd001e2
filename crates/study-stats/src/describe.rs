/// The arithmetic mean, or `None` of nothing.
pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| centre(values))
}

/// The sample standard deviation (divisor n − 1), or `None` of fewer than two values.
pub fn sd(values: &[f64]) -> Option<f64> {
    (values.len() > 1).then(|| variance(values).sqrt())
}

/// The least and the greatest value, or `None` of nothing.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|value| (value, value)).reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

/// The greatest value minus the least, or zero of nothing.
pub fn range(values: impl IntoIterator<Item = f64>) -> f64 {
    extent(values).map_or(0.0, |(low, high)| high - low)
}

/// The quantile at `level` in [0, 1], interpolated linearly as NumPy and R do by default.
pub fn quantile(values: &[f64], level: f64) -> Option<f64> {
    if values.is_empty() || !(0.0..=1.0).contains(&level) {
        return None;
    }
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let position = level * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    Some(below + position.fract() * (above - below))
}

/// Ranks from 1, in which tied values share the mean of their ranks.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut ranks = vec![0.0; values.len()];
    let mut below = 0;
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        for &index in tied {
            ranks[index] = below as f64 + (tied.len() + 1) as f64 / 2.0;
        }
        below += tied.len();
    }
    ranks
}

/// The mean of a sample that is not empty. Summing offsets from the first value makes it exact for a constant sample.
pub(crate) fn centre(values: &[f64]) -> f64 {
    values[0] + values.iter().map(|x| x - values[0]).sum::<f64>() / values.len() as f64
}

pub(crate) fn sum_of_squares(values: &[f64]) -> f64 {
    let centre = centre(values);
    values.iter().map(|x| (x - centre).powi(2)).sum()
}

pub(crate) fn sum_of_products(x: &[f64], y: &[f64]) -> f64 {
    let (x_centre, y_centre) = (centre(x), centre(y));
    x.iter().zip(y).map(|(x, y)| (x - x_centre) * (y - y_centre)).sum()
}

pub(crate) fn variance(values: &[f64]) -> f64 {
    sum_of_squares(values) / (values.len() - 1) as f64
}

pub(crate) fn standard_error(values: &[f64]) -> f64 {
    (variance(values) / values.len() as f64).sqrt()
}

/// Whether the values differ by no more than rounding error.
pub(crate) fn is_constant(values: &[f64]) -> bool {
    values.iter().all(|x| (x - values[0]).abs() <= 1e-13 * values[0].abs())
}
