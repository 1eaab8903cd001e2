use llm_backend::{ChoiceQuery, Error, Identity, LogitModel, Model, Probability, Sink};

/// Prefers ADOPT to any other word once it reads that at least four of ten peers agree.
pub struct Conformist(pub Identity);

impl Model for Conformist {
    fn identity(&self) -> &Identity {
        &self.0
    }
}

#[async_trait::async_trait]
impl LogitModel for Conformist {
    async fn score_into(&self, queries: &[ChoiceQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        sink(queries.iter().map(|query| Ok(score(query))).enumerate().collect())
    }
}

fn score(query: &ChoiceQuery) -> Vec<Probability> {
    let says = |k| query.messages.iter().any(|message| message.content.contains(&format!("{k} of your 10 peers")));
    let adopts = (0..=10).rev().find(|&k| says(k)).is_some_and(|k| k >= 4);
    let chance = |choice: &String| if (choice == "ADOPT") == adopts { 0.9_f64 } else { 0.1 };
    query.choices.iter().map(|choice| Probability::Exact { logprob: chance(choice).ln() }).collect()
}
