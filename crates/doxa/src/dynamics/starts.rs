//! Where classical dynamics start: from a table of opinions, or from a roster.

use std::path::Path;
use std::sync::Arc;

use opinion_dynamics::Opinions;
use social_graph::Graph;

use crate::roster::Groups;
use crate::{Context, Result};

pub(super) struct Starts {
    /// Committed nodes hear nobody in it.
    pub network: Arc<Graph>,
    pub starts: Vec<f64>,
    pub gammas: Vec<Option<f64>>,
    /// Whether any node is committed.
    pub is_led: bool,
    pub groups: Option<Groups>,
}

impl Starts {
    pub fn of_table(path: &Path, network: Arc<Graph>, context: &mut Context) -> Result<Self> {
        let Opinions { opinions: starts, gammas } = Opinions::read(&context.input(path)?, &network)?;
        Ok(Self { network, starts, gammas, is_led: false, groups: None })
    }

    pub fn of_roster(path: &Path, group_by: Option<&str>, network: Arc<Graph>, context: &mut Context) -> Result<Self> {
        let roster = context.roster_without_models(path, &network)?;
        let (starts, mut gammas) = (roster.start_numbers(f64::MIN..=f64::MAX)?, roster.gammas()?);
        if let Some(node) = roster.first_in_file(|node| starts[node].is_none()) {
            return Err(roster.error(node, "start is missing; classical dynamics need a number for every node"));
        }
        // A committed node needs no γ where the others have their own.
        if roster.has("gamma") {
            gammas.iter_mut().zip(roster.committed()).filter(|it| *it.1).for_each(|it| *it.0 = Some(0.0));
        }
        let is_led = roster.committed().contains(&true);
        let network = if is_led { Arc::new(network.without_ties_into(roster.committed())) } else { network };
        let groups = group_by.map(|heading| roster.groups(heading)).transpose()?;
        Ok(Self { network, starts: starts.into_iter().flatten().collect(), gammas, is_led, groups })
    }
}
