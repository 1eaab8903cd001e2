use netsim::{Placement, Selection, Simulation};
use social_graph::Topology;

#[path = "../own/rule.rs"]
mod rule;

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let three_steps = Simulation::new(3).replicates(1).seeds(Selection::Count(1, Placement::Random));
    // The belief moves one place each way around the ring in every step.
    assert_eq!(three_steps.run(&Topology::ring(20, 2)?, &rule::Threshold(1))?.final_fractions(), [7.0 / 20.0]);
    Ok(())
}
