//! Societies whose members are of several classes.

use std::sync::Arc;

use async_trait::async_trait;
use social_graph::Graph;

use crate::ties::{check_length, check_opinions, check_unsigned, neighbour_mean};
use crate::{Agent, AgentError, DynamicsError, Model, Response, Result, Stance, Turn, TurnOutcome, take_turns};

/// One agent, model, response or coupling for each class, and each member's class.
///
/// A mixture of agents is itself the [`Agent`] of a society. Probe its classes one by one.
#[derive(Clone, Debug, PartialEq)]
pub struct Mixture<T> {
    classes: Vec<T>,
    /// Empty if there is one class, which then suits any network.
    class_of: Arc<[u32]>,
}

impl<T> Mixture<T> {
    /// Takes each member's position in `classes`.
    pub fn new(classes: Vec<T>, class_of: impl Into<Arc<[u32]>>) -> Result<Self> {
        let (class_of, count) = (class_of.into(), classes.len());
        if count == 0 || class_of.iter().any(|&class| class as usize >= count) {
            return Err(DynamicsError::Design(format!("every member must be in one of the {count} classes")));
        }
        Ok(Self { class_of: if count == 1 { Arc::default() } else { class_of }, classes })
    }

    /// Members who are all alike.
    pub fn uniform(class: T) -> Self {
        Self { classes: vec![class], class_of: Arc::default() }
    }

    /// What each class has.
    pub fn classes(&self) -> &[T] {
        &self.classes
    }

    /// What every member has, if there is one class.
    pub fn only(&self) -> Option<&T> {
        self.classes.first().filter(|_| self.classes.len() == 1)
    }

    /// The same members with something else for each class, if every class has it.
    pub fn map<U>(&self, of: impl FnMut(&T) -> Option<U>) -> Option<Mixture<U>> {
        Some(Mixture { classes: self.classes.iter().map(of).collect::<Option<_>>()?, class_of: self.class_of.clone() })
    }

    fn class(&self, member: usize) -> Option<usize> {
        if self.classes.len() == 1 { Some(0) } else { self.class_of.get(member).map(|&class| class as usize) }
    }

    fn run(
        &self,
        network: &Graph,
        starts: &[f64],
        rounds: usize,
        next: impl Fn(&T, usize, &[f64]) -> f64,
    ) -> Result<Vec<f64>> {
        check_opinions(network, starts)?;
        check_length("classes", self.class_of.len(), network)?;
        let round = |now: Vec<f64>, _| {
            let each = self.class_of.iter().enumerate();
            each.map(|(member, &class)| next(&self.classes[class as usize], member, &now)).collect()
        };
        Ok((0..rounds).fold(starts.to_vec(), round))
    }
}

impl Mixture<Model> {
    /// The opinions after `rounds` rounds, in which each member follows the model of its class.
    pub fn after(&self, network: &Graph, starts: &[f64], rounds: usize) -> Result<Vec<f64>> {
        if let Some(model) = self.only() {
            return model.after(network, starts, rounds);
        }
        self.classes.iter().try_for_each(|model| model.check(network, starts))?;
        self.run(network, starts, rounds, |model, member, now| model.update(network, starts, now, member))
    }
}

impl Mixture<Response> {
    /// The mean pull of the prior over classes of these sizes, if it is above 0.1.
    pub fn strong_prior(&self, sizes: impl IntoIterator<Item = f64>) -> Option<f64> {
        let add = |(sum, total), (size, class): (f64, &Response)| (sum + size * class.prior_pull(), total + size);
        let (sum, total) = sizes.into_iter().zip(&self.classes).fold((0.0, 0.0), add);
        Some(sum / total).filter(|&weight| weight > crate::anchoring::NEGLIGIBLE)
    }

    /// The opinions after `rounds` rounds, in which each member gives the mean reply of its class.
    pub fn after(&self, network: &Graph, starts: &[f64], rounds: usize) -> Result<Vec<f64>> {
        if let Some(response) = self.only() {
            return response.after(network, starts, rounds);
        }
        check_unsigned(network)?;
        self.run(network, starts, rounds, |response, member, now| {
            let own = Stance { initial: starts[member], current: now[member] };
            neighbour_mean(network, member, now).map_or(own.current, |heard| response.reply(own, heard))
        })
    }
}

#[async_trait]
impl Agent for Mixture<Arc<dyn Agent>> {
    async fn respond(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError> {
        if let Some(agent) = self.only() {
            return agent.respond(turns).await;
        }
        let mut positions = vec![Vec::new(); self.classes.len()];
        for (at, Turn { member, .. }) in turns.iter().enumerate() {
            positions[self.class(*member).ok_or_else(|| format!("member {member} is in no class"))?].push(at);
        }
        let mut outcomes = vec![None; turns.len()];
        for (agent, positions) in self.classes.iter().zip(positions).filter(|(_, own)| !own.is_empty()) {
            let own: Vec<_> = positions.iter().map(|&at| turns[at].clone()).collect();
            for (at, outcome) in positions.into_iter().zip(take_turns(&**agent, &own).await?) {
                outcomes[at] = Some(outcome);
            }
        }
        Ok(outcomes.into_iter().flatten().collect())
    }

    fn name(&self) -> String {
        Vec::from_iter(self.classes.iter().map(|agent| agent.name())).join(" + ")
    }
}
