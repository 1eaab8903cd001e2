#[path = "../own/model.rs"]
mod model;

use belief_kernel::{Condition, Probe, Prompts, Respondent};
use llm_backend::Identity;
use study_stats::Seed;

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = model::Conformist(Identity::named("conformist"));
    let probe = Probe::new(Respondent::Model(&model), Prompts::default(), Seed::new(0))?;
    let (adopt, _) = pollster::block_on(probe.measure_both(&Condition::new("It will rain.")))?;
    assert_eq!(adopt.curve()?.threshold().to_string(), "3.5 of 10 peers");
    Ok(())
}
