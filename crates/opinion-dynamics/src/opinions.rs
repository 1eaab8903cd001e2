use social_graph::Graph;
use study_tables::{Column, Table, TableError};

/// A table of starting opinions, `node,opinion` and optionally `gamma`, in the order of a network's nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct Opinions {
    /// Each node's opinion.
    pub opinions: Vec<f64>,
    /// Each node's γ, where the table gives one.
    pub gammas: Vec<Option<f64>>,
}

impl Opinions {
    /// Reads one row for each node of `network`. A missing, repeated or unknown node is an error.
    pub fn read(table: &Table, network: &Graph) -> Result<Self, TableError> {
        let columns = [
            Column::required("node").or(&["agent", "id", "name"]),
            Column::required("opinion"),
            Column::optional("gamma").or(&["γ", "susceptibility"]),
        ];
        let n = network.node_count();
        let (mut opinions, mut gammas, mut lines) = (vec![0.0; n], vec![None; n], vec![None; n]);
        let mut rows = table.rows(&columns)?;
        while let Some(row) = rows.next_row()? {
            let name = row.text(0)?;
            let node = network.find(name).ok_or_else(|| {
                row.error(format!(
                    "the network has no node {name:?}; correct the name, or list it in the network file on a line of \
                     its own if it has no ties"
                ))
            })?;
            if let Some(first) = lines[node].replace(row.line()) {
                return Err(row.error(format!("node {name:?} already has an opinion, on line {first}; keep one")));
            }
            (opinions[node], gammas[node]) = (row.number(1)?, row.optional_number(2)?);
            if let Some(gamma) = gammas[node].filter(|gamma| !(0.0..=1.0).contains(gamma)) {
                return Err(row.error(format!("gamma must be from 0 to 1, but it is {gamma}")));
            }
        }
        let mut missing = (0..n).filter(|&node| lines[node].is_none());
        if let Some(node) = missing.next() {
            let (name, count) = (network.label(node), 1 + missing.count());
            return Err(table.error(format!(
                "there is no opinion for node {name:?} ({count} of {n} nodes lack one); add a row for each"
            )));
        }
        Ok(Self { opinions, gammas })
    }
}
