#[path = "../own/agent.rs"]
mod agent;

use opinion_dynamics::{Channel, Society, simulate};
use social_graph::Topology;
use study_stats::Seed;

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seed = Seed::new(0);
    let pair = Society { network: Topology::complete(2)?.generate(seed).into(), starts: vec![10.0, 90.0], seed };
    let runs = pollster::block_on(simulate(&agent::Averager, &[pair], Channel::Numbers, 2))?;
    assert_eq!(runs.complete[0].finals(), [40.0, 60.0]);
    Ok(())
}
