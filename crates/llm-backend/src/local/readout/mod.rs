//! What is read from the logits: choices, whole answers and written replies.

mod answers;
mod choices;
mod distribution;
mod draw;
mod logits;
mod reply;
mod routes;
#[cfg(test)]
mod tests;

pub(super) use self::answers::Answers;
pub(super) use self::choices::Choices;
pub(super) use self::distribution::Distribution;
pub(super) use self::draw::Draw;
pub(super) use self::logits::Logits;
pub(super) use self::reply::Writing;
pub(super) use self::routes::Routes;
use crate::Outcome;

/// A point after the prompt. The prompt's end is 0, and further ones are numbered as they are added.
pub(super) type Branch = usize;

/// Reads one query's logits, and may extend its prompt to read more.
pub(super) trait Reader: Send {
    type Output;

    /// About how many branches it will add, so that the cache can keep room for them.
    fn expected_branches(&self) -> usize;

    /// Takes the logits at a branch. Branches are read in the order that they were added.
    fn read(&mut self, branch: Branch, logits: &Logits<'_>, shoots: &mut Shoots);

    /// Called once every branch has been read.
    fn finish(self) -> Outcome<Self::Output>;
}

/// The branches that a reader adds.
pub(super) struct Shoots {
    existing: usize,
    added: Vec<(Branch, u32)>,
}

impl Shoots {
    pub fn after(existing: usize) -> Self {
        Self { existing, added: Vec::new() }
    }

    /// Asks for the logits that follow `token` at `parent`.
    fn add(&mut self, parent: Branch, token: u32) -> Branch {
        self.added.push((parent, token));
        self.existing + self.added.len() - 1
    }

    pub fn into_added(self) -> Vec<(Branch, u32)> {
        self.added
    }
}
