#[path = "../own/agent.rs"]
mod agent;

use coupling_gain::{Probe, Sweep};
use study_stats::Seed;

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gamma = pollster::block_on(Probe::new(&agent::Averager, Seed::new(0)).gamma(&Sweep::numbers(1)?))?;
    assert!((gamma.slope.value.expect("every turn is answered").estimate - 0.25).abs() < 1e-12);
    Ok(())
}
