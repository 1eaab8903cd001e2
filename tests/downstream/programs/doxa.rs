use doxa::contagion::{Hysteresis, Kernels};
use doxa::validity::ModelDiagnosis;
use doxa::{Experiment, Study, Subject};
use llm_backend::Identity;
use pollster::block_on;
use study_stats::Seed;

#[path = "../own/agent.rs"]
mod agent;
#[path = "../own/model.rs"]
mod model;
#[path = "../own/rule.rs"]
mod rule;

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let averager = [Subject::from_agent(agent::Averager)];
    let outcome = block_on(ModelDiagnosis::default().outcome(Seed::new(0), &averager))?;
    let found = &outcome.subjects[0];
    assert!((found.trial.diagnosis.as_ref().ok_or("no diagnosis")?.slope.estimate - 1.0).abs() < 1e-9);
    assert!((found.group_gamma.slope.value.ok_or("no γ")?.estimate - 0.25).abs() < 1e-9);

    // On the way up, only the zealots believe until there are five of them. On the way down, everyone does.
    let settings = Hysteresis { graph: "complete:n=20".parse()?, increments: 10, ..Hysteresis::default() };
    let run = block_on(Study::of(settings).run_with(&[Subject::from_rule("five", rule::Threshold(5))]))?;
    let loops = &run.outcome::<Hysteresis>("hysteresis").ok_or("no outcome")?.subjects[0].claims[0].loops;
    assert!((loops.everyone.area.estimate - 0.05 * (0.5 + 0.95 + 0.9 + 0.85 + 0.8)).abs() < 1e-9);

    let conformist = [Subject::from_logits(model::Conformist(Identity::named("conformist")))];
    let outcome = block_on(Kernels::default().outcome(Seed::new(0), &conformist))?;
    assert!((outcome.subjects[0].threshold.and_then(|it| it.count()).ok_or("no threshold")? - 3.5).abs() < 1e-9);

    let refusal =
        block_on(Kernels::default().outcome(Seed::new(0), &averager)).err().ok_or("an agent has no kernel")?;
    assert!(refusal.to_string().contains("planted averager"));
    Ok(())
}
