use serde::Serialize;

/// A way in which what was read may differ from what a file meant.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputCaution {
    #[error("Nobody is their own peer, so edges from a node to itself play no part: {count} in {file}.")]
    SelfLoops { file: String, count: usize },
    #[error(
        "Rows whose target is NA or the like give a node and no edge: {count} in {file}. Quote it if it is a name."
    )]
    MissingTargets { file: String, count: usize },
    #[error(
        "“{}” and “{}” were read as two nodes in {file}. If they are one, spell them alike, and look for other such names.",
        nodes[0], nodes[1]
    )]
    Lookalikes { file: String, nodes: [String; 2] },
    #[error("No row of {file} names the model {model}, so it plays no part here.")]
    UnusedModel { file: String, model: String },
    #[error("The column `{column}` of {file} is not used here, since {because}.")]
    UnusedColumn { file: String, column: &'static str, because: &'static str },
}
