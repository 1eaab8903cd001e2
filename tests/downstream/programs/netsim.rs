use netsim::{Placement, Rule, Selection, Simulation, Situation};
use social_graph::Topology;

/// Adopts as soon as one neighbour believes.
struct Gullible;

impl Rule for Gullible {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        Some(if situation.believers > 0 { 1.0 } else { 0.0 })
    }
}

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let three_steps = Simulation::new(3).replicates(1).seeds(Selection::Count(1, Placement::Random));
    // The belief moves one place each way around the ring in every step.
    assert_eq!(three_steps.run(&Topology::ring(20, 2)?, &Gullible)?.final_fractions(), [7.0 / 20.0]);
    Ok(())
}
