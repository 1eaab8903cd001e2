//! A user's own rule as the subject of the population experiments.

use doxa::contagion::{Clustering, Hysteresis, Ignition, Kernels, Spread, Tipping};
use doxa::{Experiment, OutcomeOf, Subject};
use netsim::{ClusteringEffect, PeerEffect, Placement, Rule, Situation};

use crate::support::block_on;

/// Adopts once three neighbours believe, whatever its degree.
struct Three;

impl Rule for Three {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        Some(f64::from(situation.believers >= 3))
    }
}

fn on_rule<E: Experiment>(settings: E) -> doxa::Result<OutcomeOf<E>> {
    block_on(settings.outcome(0.into(), &[Subject::from_rule("three", Three)]))
}

#[test]
fn a_rule_enters_every_population_experiment_at_true_degrees() {
    // Out of ten peers, two and three of 39 neighbours would be the same count.
    let (graph, claim, replicates) = (|| "complete:n=40".parse().unwrap(), || "It rains.".to_owned(), 10);
    let tipping = on_rule(Tipping { graph: graph(), claim: claim(), replicates, ..Default::default() }).unwrap();
    assert_eq!(tipping.subjects[0].claims[0].simulated.fraction.unwrap().estimate, 3.0 / 40.0);

    for (seeds, ignites) in [(2.0, 0.0), (3.0, 1.0)] {
        let settings = Ignition { graph: graph(), seed_fraction: Some(seeds / 40.0), replicates, ..Default::default() };
        assert_eq!(on_rule(settings).unwrap().subjects[0].claims[0].outcome.probability.estimate, ignites);
    }
    let spread = on_rule(Spread { graph: graph(), replicates, ..Default::default() }).unwrap();
    assert_eq!(spread.subjects[0].by_claim.claims[0].effect, PeerEffect::Spread);

    let ramped = on_rule(Hysteresis { graph: graph(), claim: claim(), replicates, ..Default::default() }).unwrap();
    let loops = &ramped.subjects[0].claims[0].loops;
    assert_eq!(loops.locks_in(), Some(true));

    let settings = Clustering { claim: claim(), seed_placements: vec![Placement::Clustered], ..Default::default() };
    assert_eq!(on_rule(settings).unwrap().subjects[0].tests[0].effect, ClusteringEffect::Helps);
    assert!(on_rule(Kernels::default()).is_err_and(|error| error.to_string().contains("gives no probabilities")));
}
