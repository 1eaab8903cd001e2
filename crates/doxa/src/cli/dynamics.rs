//! `doxa dynamics`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use opinion_dynamics::Laplacian;
use social_graph::GraphSource;
use validity_diag::Scale;

use super::OutputFlags;
use super::flags::IdleFlags;
use crate::dynamics::{Classical, ClassicalRule};
use crate::{Result, Study};

/// Run classical opinion dynamics on a network, to the limit or for some rounds
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// An edge list or GraphML file, or a generator such as ws:n=30,degree=6,p=0.1
    #[arg(long, value_name = "G")]
    graph: GraphSource,

    /// Read each row source,target,weight as the source influencing the target
    #[arg(long)]
    directed: bool,

    /// A table of node,opinion and optionally gamma, on any scale
    #[arg(long, value_name = "X.csv")]
    opinions: PathBuf,

    /// How nodes update
    #[arg(long)]
    rule: ClassicalRule,

    /// The weight on the neighbours, from 0 to 1, for nodes with none in the table
    #[arg(long)]
    gamma: Option<f64>,

    /// Stop after this many rounds [default: find the limit]
    #[arg(long, value_name = "T")]
    rounds: Option<usize>,

    /// fj, degroot: the weight on a prior that all share
    #[arg(long, requires = "prior")]
    eta: Option<f64>,

    /// fj, degroot: the opinion that --eta pulls toward
    #[arg(long, requires = "eta")]
    prior: Option<f64>,

    /// bounded: how far a neighbour may be and still be heard [default: 20]
    #[arg(long, visible_alias = "epsilon")]
    radius: Option<f64>,

    /// signed: the response to a hostile tie; -1 attracts, 0 is inert, above 0 repels [default: 1]
    #[arg(long)]
    beta: Option<f64>,

    /// signed: move away from a hostile neighbour, or to its mirror image [default: repelling]
    #[arg(long, value_parser = PossibleValuesParser::new(["repelling", "altafini"]).map(|name| laplacian(&name)))]
    laplacian: Option<Laplacian>,

    /// signed: the opinion that --laplacian altafini mirrors about [default: 0]
    #[arg(long)]
    neutral: Option<f64>,

    /// signed: clip opinions to this range after each round
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true)]
    clip: Option<Scale>,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    idle: IdleFlags,
}

fn laplacian(name: &str) -> Laplacian {
    if name == "altafini" { Laplacian::Altafini } else { Laplacian::Repelling }
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.idle.mention();
        self.output.run(Study::of(Classical {
            graph: Some(self.graph),
            directed: self.directed,
            opinions: self.opinions,
            rule: self.rule,
            gamma: self.gamma,
            rounds: self.rounds,
            eta: self.eta,
            prior: self.prior,
            radius: self.radius,
            beta: self.beta,
            laplacian: self.laplacian,
            neutral: self.neutral,
            clip: self.clip,
        }))
    }
}
