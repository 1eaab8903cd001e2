use serde::Serialize;

/// A way in which what was read may differ from what a file meant.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputCaution {
    #[error("Edges from a node to itself were left out: {count} in {file}.")]
    SelfLoops { file: String, count: usize },
    #[error("Edges without a weight were given a weight of 1: {count} in {file}.")]
    MissingWeights { file: String, count: usize },
    #[error(
        "“{}” and “{}” were read as two nodes in {file}. If they are one, spell them alike, and look for other such names.",
        nodes[0], nodes[1]
    )]
    Lookalikes { file: String, nodes: [String; 2] },
}
