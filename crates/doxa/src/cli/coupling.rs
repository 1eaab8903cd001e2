use std::path::PathBuf;

use coupling_gain::{Persona, Topic};

use super::flags::RunFlags;
use crate::coupling::{Agents, CouplingGain, Named, Prompts};
use crate::{FromName, Result, Study};

/// Measure how far a model follows its neighbours (γ, β and p_ft), or γ of recorded updates
#[derive(clap::Args)]
pub(super) struct Args {
    /// Fit γ to this table of updates (own,neighbour,updated), on any scale, and ask no model
    #[arg(long, value_name = "O.csv", conflicts_with_all = AgentFlags::IDS)]
    observations: Option<PathBuf>,

    /// Compare only updates that agree in these columns of the table (fixed effects), or `none` to pool all rows
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', requires = "observations")]
    control: Vec<String>,

    /// The table's headings for our columns, as in own=x_i,neighbour=x_j,change=dx
    #[arg(long, value_name = "OURS=THEIRS", requires = "observations")]
    columns: Option<study_tables::Headings>,

    /// Give one fit for each value of these columns of the table
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', requires = "observations")]
    by: Vec<String>,

    /// Allow for dependence between rows that agree in this column, or in several joined by +
    #[arg(long, value_name = "COLUMN", requires = "observations")]
    cluster: Option<String>,

    /// `log` fits the logarithms of unbounded estimates; LOW,HIGH only checks the table's range
    #[arg(long, allow_hyphen_values = true, requires = "observations")]
    scale: Option<validity_diag::Scale>,

    /// Measure planted agents, whose responses are known, and ask no model
    #[arg(long, conflicts_with = "observations")]
    planted: bool,

    #[command(flatten)]
    agent: AgentFlags,

    #[command(flatten)]
    run: RunFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { observations, control, by, cluster, scale, .. } = self;
        let columns = self.columns.unwrap_or_default();
        let mut coupling =
            CouplingGain { observations, control, columns, by, cluster, scale, ..CouplingGain::default() };
        self.agent.apply(&mut coupling.topic, &mut coupling.persona, &mut coupling.agents)?;
        self.run.run(Study::of(coupling).planted(self.planted))
    }
}

// What a model is asked, in the commands that make it an agent.
#[derive(clap::Args)]
pub(super) struct AgentFlags {
    /// A built-in topic, such as nuclear-power or flat-earth [default: remote-work]
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    /// Your own statement, for agents to agree with from 0 to 100
    #[arg(long, value_name = "TEXT", conflicts_with = "topic", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    claim: Option<String>,

    /// A built-in persona, such as stubborn or confirmation-bias, or a sentence that says who the agent is
    #[arg(long, value_name = "NAME")]
    persona: Option<String>,

    /// Prompt templates that replace the built-in ones
    #[arg(long, value_name = "FILE.toml")]
    prompts: Option<PathBuf>,

    /// Replies for each point and wording, where the model gives no exact distribution [default: 20]
    #[arg(long, value_name = "N")]
    samples: Option<usize>,

    /// The temperature of its replies, exact or sampled [default: 1]
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
}

impl AgentFlags {
    pub const IDS: [&str; 6] = ["topic", "claim", "persona", "prompts", "samples", "temperature"];

    /// Overrides the settings for which a flag was given.
    pub fn apply(self, topic: &mut Named<Topic>, persona: &mut Named<Persona>, agents: &mut Agents) -> Result<()> {
        if let Some(name) = self.topic {
            topic.0 = Topic::builtin(&name)?;
        }
        if let Some(claim) = self.claim {
            topic.0 = Topic::new("claim", claim);
        }
        if let Some(name) = self.persona {
            persona.0 = Persona::find(&name)?;
        }
        if let Some(path) = self.prompts {
            agents.prompts = Prompts::File(path);
        }
        agents.sampling.temperature = self.temperature.unwrap_or(agents.sampling.temperature);
        agents.samples = self.samples.unwrap_or(agents.samples);
        Ok(())
    }
}
