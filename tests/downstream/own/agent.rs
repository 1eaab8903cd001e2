use opinion_dynamics::{Agent, AgentError, Statement, Turn, TurnFailure, TurnOutcome};

/// Moves a quarter of the way to its neighbours' mean.
pub struct Averager;

#[async_trait::async_trait]
impl Agent for Averager {
    async fn respond(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError> {
        Ok(turns.iter().map(average).collect())
    }

    fn name(&self) -> String {
        "planted averager".into()
    }
}

fn average(turn: &Turn) -> TurnOutcome {
    let own = turn.own.ok_or_else(|| TurnFailure::new("an averager has no prior"))?.current;
    let gaps = turn.neighbours.iter().map(|neighbour| Ok(neighbour.statement.rating()? - own));
    let pull = gaps.sum::<Result<f64, TurnFailure>>()? / turn.neighbours.len().max(1) as f64;
    Ok(Statement::opinion(own + 0.25 * pull))
}
