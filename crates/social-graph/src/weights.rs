//! Which of the numbers on a file's edges are weights, and whether every edge has one.

use study_tables::{Table, fold};

use crate::Graph;

/// The names of a weight, best first.
pub(crate) const WEIGHT_NAMES: &[&str] = &["weight", "weights", "edge weight", "w", "strength", "value", "sign"];

/// How good a name for a weight this is, with 0 the best.
pub(crate) fn weight_rank(name: &str) -> Option<usize> {
    let name = fold(name);
    WEIGHT_NAMES.iter().position(|known| fold(known) == name)
}

/// Whether a name says that its numbers identify or date an edge, or describe one of its ends.
pub(crate) fn is_incidental(name: &str) -> bool {
    const WHOLE: &str =
        "id eid edgeid x t ts key row label name type kind class note notes comment start end since when day week";
    const OPENINGS: &str = "unnamed source target from";
    const ENDINGS: &str = "index time timestamp date year month round step wave";
    // As the end of a word, it is also that of `paid`.
    let is_id = ["Id", "ID", "_id", " id", ".id", "-id"].iter().any(|ending| name.trim().ends_with(ending));
    let name = fold(name);
    is_id
        || name.is_empty()
        || WHOLE.split(' ').any(|whole| name == whole)
        || OPENINGS.split(' ').any(|opening| name.starts_with(opening))
        || ENDINGS.split(' ').any(|ending| name.ends_with(ending))
}

/// What a reader saw that leaves the weights in doubt.
#[derive(Default)]
pub(crate) struct Doubts {
    missing: usize,
    /// The first edge without a weight, and its line if that is known.
    first_missing: Option<([usize; 2], Option<usize>)>,
    has_weights: bool,
    is_weighted: bool,
    /// The name of other numbers on the edges.
    unused: Option<String>,
}

impl Doubts {
    /// An edge's weight, with 1 standing in for a missing one.
    #[inline]
    pub fn weight(&mut self, weight: Option<f64>, ends: [usize; 2], line: Option<usize>) -> f64 {
        let Some(weight) = weight else {
            self.missing += 1;
            self.first_missing.get_or_insert((ends, line));
            return 1.0;
        };
        self.has_weights = true;
        self.is_weighted |= weight != 1.0;
        weight
    }

    /// Notes a number on an edge that was not read as its weight.
    pub fn note_unused(&mut self, name: &str, number: f64) {
        let matters = if is_sign(name) { number < 0.0 } else { self.unused.is_none() && number != 1.0 };
        if matters && !is_incidental(name) {
            self.unused = Some(name.to_owned());
        }
    }

    /// The network, with what [`Graph::check_weights`] will say of it.
    pub fn attach(self, mut graph: Graph, file: &Table) -> Graph {
        let missing = self.first_missing.filter(|_| self.is_weighted).map(|(ends, line)| {
            let [source, target] = ends.map(|node| graph.label(node));
            let problem = format!(
                "the edge {source:?} to {target:?} has no weight, as others do ({} lack one); give each a weight",
                self.missing
            );
            line.map_or_else(|| file.error(&problem), |line| file.error_at(line, &problem))
        });
        graph.repairs.missing_weights = if missing.is_some() { self.missing } else { 0 };
        let unused = self.unused.and_then(|name| match (self.has_weights, is_sign(&name)) {
            (true, true) => Some(
                "the edges have a sign beside their weight; make hostile ties' weights negative, and remove the sign"
                    .to_owned(),
            ),
            (true, false) => None,
            (false, _) => Some(format!(
                "the edges have numbers under {name:?}, which could be weights; rename that to weight, or to note if \
                 they are not"
            )),
        });
        graph.weight_problem = missing.or(unused.map(|it| file.error(it))).map(|error| error.to_string().into());
        graph
    }
}

fn is_sign(name: &str) -> bool {
    name.eq_ignore_ascii_case("sign")
}
