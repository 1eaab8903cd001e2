use opinion_dynamics::{Anchoring, Planted};
use study_stats::Seed;
use validity_diag::{Design, Verdict};

use crate::support::{assert_close, complete};

#[test]
fn eta_is_recovered_under_either_anchoring_whether_or_not_that_is_given() {
    for anchoring in [Anchoring::Initial, Anchoring::Current] {
        let agent = Planted { gamma: 0.4, eta: 0.15, noise: 0.5, anchoring, ..Planted::default() }.agent().unwrap();
        for known in [Some(anchoring), None] {
            let trial = pollster::block_on(Design::default().trial(&agent, known, &complete(), Seed::new(1))).unwrap();
            assert_close(trial.eta.unwrap().estimate, 0.15, 0.005);
            assert_eq!(trial.is(Verdict::Mixed), Some(true));
        }
    }
}
