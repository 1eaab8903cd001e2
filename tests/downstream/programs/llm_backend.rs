#[path = "../own/model.rs"]
mod model;

use llm_backend::{ChoiceQuery, Identity, LogitModel, Message, Probability};

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = model::Conformist(Identity::named("conformist"));
    let messages = vec![Message::user("7 of your 10 peers agree.")];
    let outcomes =
        pollster::block_on(model.score(&[ChoiceQuery { messages, choices: vec!["ADOPT".into()], seed: 0 }]))?;
    assert_eq!(outcomes, [Ok(vec![Probability::Exact { logprob: 0.9_f64.ln() }])]);
    Ok(())
}
