#[path = "../own/agent.rs"]
mod agent;

use social_graph::Topology;
use study_stats::Seed;
use validity_diag::{Design, Evidence, Verdict};

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let network = Topology::complete(6)?.generate(Seed::new(0)).into();
    let runs = pollster::block_on(Design::default().run(&agent::Averager, &network, Seed::new(1)))?;
    assert_eq!(Evidence::of(&runs)?.diagnose()?.verdict, Verdict::Real);
    Ok(())
}
