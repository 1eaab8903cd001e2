//! Values recorded from SciPy by `record.py`.

use ndarray::{Array1, Array2, s};
use serde_json::Value;
use study_stats::*;

fn recorded(key: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("scipy.json")).unwrap()[key].take()
}

fn cases(key: &str) -> Vec<Value> {
    serde_json::from_value(recorded(key)).unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_f64().map_or_else(|| serde_json::from_value(value.clone()).unwrap(), |number| vec![number])
}

fn by_alternative(value: &Value) -> impl Iterator<Item = (Alternative, &Value)> {
    value.as_object().unwrap().iter().map(|(key, value)| (serde_json::from_value(key.as_str().into()).unwrap(), value))
}

/// The tolerance is relative, so that a p-value of 1e-27 is checked as closely as one of 0.05.
#[track_caller]
fn assert_matches(ours: impl IntoIterator<Item = f64>, theirs: &Value) {
    let (ours, theirs): (Vec<f64>, _) = (ours.into_iter().collect(), numbers(theirs));
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-8 * b.abs();
    assert!(ours.len() == theirs.len() && ours.iter().zip(&theirs).all(close), "{ours:?} against {theirs:?}");
}

#[test]
fn t_quantiles() {
    for case in cases("critical") {
        assert_matches([t_interval(0.0, 1.0, case[0].as_u64().unwrap() as usize).unwrap().high], &case[1]);
    }
}

#[test]
fn wilson_intervals() {
    for case in cases("wilson") {
        let (k, n) = (case[0].as_u64().unwrap(), case[1].as_u64().unwrap());
        let interval = wilson(k, n).unwrap();
        assert_matches([k as f64, n as f64, interval.low, interval.high], &case);
    }
}

#[test]
fn t_tests() {
    for case in cases("t") {
        let (x, y) = (numbers(&case["x"]), numbers(&case["y"]));
        for (name, run) in [("paired", paired_t as fn(&[f64], &[f64], _) -> _), ("welch", welch_t)] {
            for (alternative, expected) in by_alternative(&case[name]) {
                let test = run(&x, &y, alternative).unwrap();
                assert_matches([test.t, test.degrees_of_freedom, test.p_value], expected);
            }
        }
        let test = paired_t(&x, &y, Alternative::TwoSided).unwrap();
        assert_matches([test.difference.low, test.difference.high], &case["interval"]);
        assert_matches([test.equivalence(1.5).unwrap()], &case["equivalence"]);
        let differences: Vec<f64> = x.iter().zip(&y).map(|(x, y)| x - y).collect();
        assert_eq!(mean_interval(&differences).unwrap(), test.difference);
    }
}

#[test]
fn mann_whitney_with_and_without_ties() {
    for case in cases("rank") {
        let (x, y) = (numbers(&case["x"]), numbers(&case["y"]));
        for (alternative, expected) in by_alternative(&case["p"]) {
            let test = mann_whitney(&x, &y, alternative).unwrap();
            assert_matches([test.p_value], expected);
            assert_matches([test.u], &case["u"]);
            assert_matches([(1.0 + test.rank_biserial.estimate) * (x.len() * y.len()) as f64 / 2.0], &case["u"]);
        }
        for (alternative, expected) in by_alternative(&case["normal"]) {
            assert_matches([mann_whitney(&x, &y, alternative).unwrap().normal_p_value], expected);
        }
    }
}

#[test]
fn correlations_with_exact_permutation_tests() {
    for case in cases("correlation") {
        let kind: Correlation = serde_json::from_value(case["kind"].clone()).unwrap();
        for (alternative, expected) in by_alternative(&case["p"]) {
            let test = kind.test(&numbers(&case["x"]), &numbers(&case["y"]), alternative, 720, Seed::new(0)).unwrap();
            assert!(test.exact);
            assert_matches([test.coefficient.estimate], &case["r"]);
            assert_matches([test.p_value], expected);
        }
    }
}

#[test]
fn least_squares() {
    let case = recorded("regression");
    let y = numbers(&case["y"]);
    let columns = [0, 1, 2].map(|j| numbers(&case["columns"][j]));
    let fit = Regression::fit(&columns.each_ref().map(Vec::as_slice), &y).unwrap();
    let terms = || [&fit.intercept].into_iter().chain(&fit.coefficients);
    assert_matches(terms().map(|term| term.estimate), &case["fitted"]);
    assert_matches(terms().map(Estimate::half_width), &case["reach"]);
    assert_matches(fit.r_squared, &case["r_squared"]);
    assert_matches(fit.variance_inflation, &case["inflation"]);
    let line = Line::fit(&columns[0], &y).unwrap();
    assert_matches([line.slope, line.intercept, line.r_squared.unwrap()], &case["line"]);
}

#[test]
fn linear_algebra() {
    let case = recorded("linalg");
    let matrix = Array2::from_shape_vec((5, 5), numbers(&case["matrix"])).unwrap();
    let rhs = Array1::from(numbers(&case["rhs"]));
    assert_matches(linalg::solve(matrix.view(), rhs.view()).unwrap(), &case["solution"]);
    assert_eq!(linalg::solve(Array2::ones((5, 5)).view(), rhs.view()), Err(StatsError::Singular));

    let wide = matrix.slice(s![..3, ..]);
    for view in [wide, wide.t()] {
        let svd = linalg::svd(view).unwrap();
        assert!(((&svd.u * &svd.values).dot(&svd.vt) - view).abs().sum() < 1e-12);
        assert_matches(svd.values, &case["singular"]);
    }

    let values = linalg::eigenvalues(matrix.view()).unwrap();
    assert_matches(values.iter().map(|z| z.re), &case["real"]);
    let mut moduli: Vec<f64> = values.iter().map(|z| z.modulus()).collect();
    moduli.sort_by(f64::total_cmp);
    assert_matches(moduli, &case["modulus"]);

    let symmetric = &matrix + &matrix.t();
    let eigen = linalg::symmetric_eigen(symmetric.view()).unwrap();
    assert!((symmetric.dot(&eigen.vectors) - &eigen.vectors * &eigen.values).abs().sum() < 1e-12);
    assert_matches(eigen.values, &case["symmetric"]);
}
