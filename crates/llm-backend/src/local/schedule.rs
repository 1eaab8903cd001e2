//! Feeds a batch through the decoder, computing each shared token once within a bounded cache.

use std::collections::{BTreeSet, HashMap, VecDeque};

use candle_core::Tensor;
use rayon::prelude::*;

use super::block::Block;
use super::decoder::Network;
use super::error::{LocalError, Result};
use super::readout::{Branch, Logits, Reader, Shoots};
use super::tree::{Slot, Tree};
use crate::{Error, Outcome, Sink};

/// A vocabulary's worth of logits is held for this many rows at a time.
const HEAD_ROWS: usize = 126;
/// At least this many prompts, spread over a batch, leave what they share with others in the cache for the next batch.
const KEPT_PROMPTS: usize = 32;
/// They may take one part in this many of the cache.
const KEPT_PART: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The most tokens in one pass.
    pub block_rows: usize,
    /// Prompts wait while they would take the cache past this many tokens. One prompt may always run.
    pub cached_tokens: usize,
}

/// A prompt, and what is read from it.
pub(super) struct Job<R> {
    /// Never empty.
    pub prompt: Vec<u32>,
    pub reader: R,
}

/// What stays in the attention cache between batches. The rounds of a society start their prompts alike.
#[derive(Default)]
pub(super) struct Kept {
    tree: Tree,
    /// Each is held once, as are its ancestors.
    slots: Vec<Slot>,
}

/// Runs the jobs, handing over those that finish in each block, and counting the tokens computed.
pub(super) fn run<R: Reader>(
    network: &mut dyn Network,
    kept: &mut Kept,
    limits: Limits,
    jobs: Vec<Job<R>>,
    sink: &Sink<'_, R::Output>,
    computed: &mut u64,
) -> Result<(), Error> {
    let mut waiting: Vec<_> = jobs.into_iter().enumerate().collect();
    // In sorted order, a prompt shares with the one before it all that it shares with any earlier one.
    waiting.sort_by(|(_, a), (_, b)| a.prompt.cmp(&b.prompt));
    // A batch that fails keeps nothing, since its tree may hold tokens that were never computed.
    let Kept { tree, slots: earlier } = std::mem::take(kept);
    let mut schedule = Schedule {
        limits,
        earlier: earlier.iter().map(|&slot| ((tree.node(slot).parent, tree.node(slot).token), slot)).collect(),
        keeping: BTreeSet::new(),
        keep_every: (waiting.len() / KEPT_PROMPTS).max(1),
        waiting: waiting.into(),
        running: HashMap::new(),
        queue: VecDeque::new(),
        tree,
        latest: Vec::new(),
        reserved: 0,
    };
    while schedule.admit() {
        let rows: Vec<Row> = schedule.queue.drain(..limits.block_rows.min(schedule.queue.len())).collect();
        *computed += rows.len() as u64;
        sink(schedule.step(network, &rows)?)?;
    }
    let Schedule { mut tree, latest, keeping, .. } = schedule;
    tree.release(&latest);
    tree.release(&earlier);
    *kept = Kept { tree, slots: keeping.into_iter().collect() };
    Ok(())
}

struct Schedule<R> {
    limits: Limits,
    /// What the last batch kept, by parent and token.
    earlier: HashMap<(Option<Slot>, u32), Slot>,
    keeping: BTreeSet<Slot>,
    keep_every: usize,
    waiting: VecDeque<(usize, Job<R>)>,
    running: HashMap<usize, Running<R>>,
    /// Tokens in the tree that are not computed yet, parents first.
    queue: VecDeque<Row>,
    tree: Tree,
    /// The last prompt admitted, held for the next to share.
    latest: Vec<Slot>,
    /// The slots that running readers still expect to take.
    reserved: usize,
}

struct Running<R> {
    reader: R,
    /// The prompt, then each branch that the reader added.
    slots: Vec<Slot>,
    /// Where branch 0, the prompt's last token, is in `slots`.
    root: usize,
    unread: usize,
    reserved: usize,
}

struct Row {
    slot: Slot,
    read_by: Option<(usize, Branch)>,
}

impl<R: Reader> Schedule<R> {
    /// Starts waiting jobs until a block or the cache is full, and says whether there is work.
    fn admit(&mut self) -> bool {
        while self.queue.len() < self.limits.block_rows
            && let Some((index, job)) = self.waiting.pop_front()
        {
            // The last token is never shared, since its logits may be gone.
            let root = job.prompt.len() - 1;
            let shared = self.share(&job.prompt[..root]);
            let reserved = job.reader.expected_branches();
            let needed = self.tree.live() + self.reserved + job.prompt.len() - shared + reserved;
            if needed > self.limits.cached_tokens && !self.running.is_empty() {
                self.waiting.push_front((index, job));
                break;
            }
            if self.waiting.len().is_multiple_of(self.keep_every) {
                self.keep_latest();
            }
            for (position, &token) in job.prompt.iter().enumerate().skip(shared) {
                let slot = self.tree.grow(self.latest.last().copied(), token);
                self.latest.push(slot);
                self.queue.push_back(Row { slot, read_by: (position == root).then_some((index, 0)) });
            }
            self.tree.hold(&self.latest);
            self.reserved += reserved;
            self.running
                .insert(index, Running { reader: job.reader, slots: self.latest.clone(), root, unread: 1, reserved });
        }
        !self.queue.is_empty()
    }

    /// Makes `latest` the longest start of `prompt` that is in the tree, and gives its length.
    fn share(&mut self, prompt: &[u32]) -> usize {
        let pairs = prompt.iter().zip(&self.latest);
        let shared = pairs.take_while(|&(&token, &slot)| self.tree.node(slot).token == token).count();
        self.tree.release(&self.latest.split_off(shared));
        for &token in &prompt[shared..] {
            let Some(&slot) = self.earlier.get(&(self.latest.last().copied(), token)) else { break };
            self.tree.hold(&[slot]);
            self.latest.push(slot);
        }
        self.latest.len()
    }

    fn keep_latest(&mut self) {
        for &slot in &self.latest {
            if self.keeping.len() < self.limits.cached_tokens / KEPT_PART && self.keeping.insert(slot) {
                self.tree.hold(&[slot]);
            }
        }
    }

    fn step(&mut self, network: &mut dyn Network, rows: &[Row]) -> Result<Vec<(usize, Outcome<R::Output>)>> {
        let reads = rows.iter().zip(0..).filter_map(|(row, index)| Some((index, row.read_by?)));
        let (read_rows, readers): (Vec<u32>, Vec<_>) = reads.unzip();
        let block = Block { tree: &self.tree, slots: rows.iter().map(|row| row.slot).collect(), read_rows };
        let mut finished = Vec::new();
        let Some(states) = network.forward(&block)? else { return Ok(finished) };
        for (chunk, readers) in readers.chunks(HEAD_ROWS).enumerate() {
            let logits = network.logits(&states.narrow(0, chunk * HEAD_ROWS, readers.len())?)?;
            with_rows(&logits, |rows| {
                for (&(job, branch), logits) in readers.iter().zip(rows) {
                    finished.extend(self.read(job, branch, logits).map(|outcome| (job, outcome)));
                }
            })?;
        }
        Ok(finished)
    }

    /// Shows a job one row of logits, and gives its outcome if that was its last.
    fn read(&mut self, index: usize, branch: Branch, logits: &Logits<'_>) -> Option<Outcome<R::Output>> {
        let job = self.running.get_mut(&index)?;
        let mut shoots = Shoots::after(job.slots.len() - job.root);
        job.reader.read(branch, logits, &mut shoots);
        job.unread -= 1;
        for (parent, token) in shoots.into_added() {
            let slot = self.tree.grow(Some(job.slots[job.root + parent]), token);
            self.queue.push_back(Row { slot, read_by: Some((index, job.slots.len() - job.root)) });
            job.slots.push(slot);
            job.unread += 1;
            self.reserved -= job.reserved.min(1);
            job.reserved = job.reserved.saturating_sub(1);
        }
        if job.unread > 0 {
            return None;
        }
        let job = self.running.remove(&index)?;
        self.tree.release(&job.slots);
        self.reserved -= job.reserved;
        Some(job.reader.finish())
    }
}

fn with_rows(logits: &Tensor, read: impl FnOnce(&[Logits<'_>])) -> Result<()> {
    let vocabulary = logits.dim(1)?;
    super::cpu::with_values(&logits.to_device(&candle_core::Device::Cpu)?, |values: &[f32]| {
        let rows: Option<Vec<_>> = values.par_chunks(vocabulary).map(Logits::new).collect();
        read(&rows.ok_or_else(|| LocalError::Compute("the logits are not finite; the weights may be damaged".into()))?);
        Ok(())
    })?
}
