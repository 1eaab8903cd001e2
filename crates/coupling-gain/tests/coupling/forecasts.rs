//! The forecast with the prior, on agents whose societies are known.

use coupling_gain::{Probe, Sweep, Topic};
use opinion_dynamics::{Anchoring, Planted, Response, Stance};
use pollster::block_on;
use study_stats::Seed;

#[test]
fn a_linear_agent_is_forecast_exactly_on_and_off_the_grid_in_numbers_and_words() {
    let words = Sweep::arguments(&Topic::builtin("remote-work").unwrap(), 5).unwrap();
    for (anchoring, sweep) in [(Anchoring::Current, Sweep::numbers(5).unwrap()), (Anchoring::Initial, words)] {
        let agent = Planted { gamma: 0.3, eta: 0.2, prior: 86.0, anchoring, ..Planted::default() }.agent().unwrap();
        let probe = Probe::new(&agent, Seed::new(1));
        let gamma = block_on(probe.gamma(&sweep)).unwrap();
        let response = block_on(probe.response(&sweep, &gamma, true)).unwrap().0.unwrap();
        for (initial, current, heard) in [(50.0, 50.0, 30.0), (20.0, 37.0, 81.0), (100.0, 2.0, 97.0)] {
            let anchor = if anchoring == Anchoring::Initial { initial } else { current };
            let truth = 0.3 * heard + 0.5 * anchor + 0.2 * 86.0;
            assert!((response.reply(Stance { initial, current }, heard) - truth).abs() < 1e-9, "{anchoring:?}");
        }
    }
}

#[test]
fn a_forecast_bends_with_the_replies_and_stays_on_the_scale() {
    let grid = [10.0, 50.0, 90.0].into_iter().flat_map(|own| [10.0, 50.0, 90.0].map(|heard| (own, heard)));
    let response =
        Response::new(grid.map(|(own, heard): (f64, f64)| [own, heard, own.max(heard) + 10.0]), 0.0).unwrap();
    let reply = |own, heard| response.reply(Stance { initial: own, current: own }, heard);
    assert_eq!([reply(50.0, 30.0), reply(50.0, 70.0), reply(50.0, 100.0)], [60.0, 80.0, 100.0]);
    assert_eq!(Response::new([[50.0, 10.0, 40.0], [50.0, 90.0, 60.0]], 0.0), None);
}
