use belief_kernel::{Caveat, Decision, Level};
use netsim::Placement;
use serde::Serialize;

/// What limits a result about beliefs. It prints as a plain sentence.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum BeliefCaution {
    #[error("{}{caveat}", if *decision == Decision::Retain { "On keeping the belief: " } else { "" })]
    Kernel { decision: Decision, caveat: Caveat },
    #[error("In {file}{}: {caveat}", if *decision == Decision::Retain { ", on keeping the belief" } else { "" })]
    SavedKernel { file: String, decision: Decision, caveat: Caveat },
    #[error(
        "The random networks do not keep each agent's degree, so the named seeds are ordinary agents there. Set no \
         `random_graph` or `keep_degrees` for a comparison in which only the network differs."
    )]
    SeedsDiffer,
    /// `first` is the first kernel's own caveat. Those that retention may have harmlessly count adoption only.
    #[error("In {} behind this, {}.", some_kernels(*count, *total, *adoption_only), first.clause())]
    Kernels { first: Caveat, count: usize, total: usize, adoption_only: bool },
    #[error("Runs take the {wordings} wordings in turn, so with {replicates} `replicates` the last are left out.")]
    TooFewRuns { replicates: usize, wordings: usize },
    #[error("A claim is left out: {cause}.")]
    ClaimLeftOut { cause: String },
    /// One model's own caution, in a society of several.
    #[error("{model}: {caution}")]
    OfModel { model: String, caution: Box<BeliefCaution> },
    #[error("{model} is not answering the question, and its members influence all the others.")]
    MembersNotAnswering { model: String },
    #[error(
        "Some agents have no kernel in these wordings, so no run uses them: {}. The intervals rest on the other {kept}.",
        wordings.join(", ")
    )]
    WordingsLeftOut { wordings: Vec<String>, kept: usize },
    #[error("The tensor is not analysed, because some of its kernels failed.")]
    TensorIncomplete,
    #[error(
        "Some probabilities are sampled or only bounds. Each simulation was repeated on the kernels that spread a \
         belief least and most within their intervals, and its own intervals cover both."
    )]
    Widened,
    #[error("The network's weights play no part in a cascade: every neighbour counts as one peer.")]
    WeightsIgnored,
    #[error("A fraction of {fraction} of {nodes} agents rounds to no {role}s at all.")]
    NobodyChosen { role: &'static str, fraction: f64, nodes: usize },
    #[error(
        "The belief takes hold for {} even with no peer influence, so a large cascade is by itself no evidence of \
         contagion.",
        Level::list(claims)
    )]
    Spontaneous { claims: Vec<Level> },
    #[error(
        "With {placement} seeds no setting is marginal: even in the nearest, the belief {}.",
        if *converted > 0.5 { "reaches nearly everyone" } else { "hardly spreads" }
    )]
    NotMarginal { placement: Placement, converted: f64 },
    #[error(
        "The zealots win few others over to {claim} who would not believe anyway, so its loop may only be the passage \
         of time."
    )]
    NotDriven { claim: Level },
}

fn some_kernels(count: usize, total: usize, adoption_only: bool) -> String {
    let noun = if adoption_only { "adoption kernel" } else { "kernel" };
    if total == 1 { format!("the {noun}") } else { format!("{count} of {total} {noun}s") }
}
