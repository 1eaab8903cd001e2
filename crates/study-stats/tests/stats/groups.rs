//! Fixed effects against a regression with a column for each group.

use study_stats::{Groups, Regression, Seed, StatsError};

fn draws(label: &str, rows: u64) -> impl Iterator<Item = f64> {
    (0..rows).map(move |row| Seed::new(1).child(label).index(row).uniform())
}

#[test]
fn fixed_effects_are_a_column_for_each_group() {
    let [topic, model] =
        ["topic", "model"].map(|label| draws(label, 60).map(|u| (4.0 * u * u) as u32).collect::<Vec<_>>());
    let family: Vec<u32> = model.iter().map(|model| model / 2).collect();
    let x: Vec<f64> = draws("x", 60).zip(&topic).map(|(u, &topic)| u + f64::from(topic)).collect();
    let y: Vec<f64> = draws("y", 60).zip(&x).zip(&model).map(|((u, x), &model)| u + x + f64::from(model)).collect();
    for (factors, distinct) in [(vec![&topic[..]], 1), (vec![&topic[..], &model, &family], 2)] {
        let dummy = |factor: &[u32], level| factor.iter().map(|&of| f64::from(u8::from(of == level))).collect();
        let dummies: Vec<Vec<f64>> =
            factors[..distinct].iter().flat_map(|factor| (1..4).map(|level| dummy(factor, level))).collect();
        let columns: Vec<&[f64]> = [&x].into_iter().chain(&dummies).map(Vec::as_slice).collect();
        let expected = Regression::fit(&columns, &y).unwrap().coefficients[0];
        let found = Regression::fit_within(&Groups::new(&factors), &[&x], &y).unwrap().coefficients[0];
        assert!((found.estimate - expected.estimate).abs() + (found.low - expected.low).abs() < 1e-8, "{found:?}");
    }
    let by_topic: Vec<f64> = topic.iter().map(|&topic| 0.1 * f64::from(topic)).collect();
    assert_eq!(Regression::fit_within(&Groups::new(&[&topic, &model]), &[&by_topic], &y), Err(StatsError::Constant));
}
