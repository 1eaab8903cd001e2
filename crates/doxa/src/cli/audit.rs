use clap::builder::NonEmptyStringValueParser;
use coupling_gain::Topic;
use social_graph::GraphSource;

use super::flags::RunFlags;
use crate::{Audit, Named, Result};

/// Measure a model, forecast a society of it, run that society, and test whether its consensus is real
#[derive(clap::Args)]
pub(super) struct Args {
    /// Your own statement, for agents to judge and, without --topic, to hold opinions about
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    claim: Option<String>,

    /// A built-in topic for opinions, such as nuclear-power or flat-earth [default: remote-work]
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    /// The network for the cascades: a file or a generator [default: ws:n=30,degree=6,p=0]
    #[arg(long, value_name = "G")]
    graph: Option<GraphSource>,

    /// Audit planted agents, whose responses are known, and no model
    #[arg(long)]
    planted: bool,

    #[command(flatten)]
    flags: RunFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let topic = self.topic.map(|name| Topic::builtin(&name)).transpose()?.map(Named);
        self.flags.run(Audit { claim: self.claim, topic, graph: self.graph }.study().planted(self.planted))
    }
}
