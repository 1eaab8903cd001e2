//! The prefix tree of the tokens in the attention cache. A token's place in the tree is its slot in the cache.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) type Slot = u32;

pub(super) struct Node {
    pub token: u32,
    pub position: u32,
    pub parent: Option<Slot>,
    holders: u32,
}

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    /// Lowest first, so that the cache grows only when it is full.
    free: BinaryHeap<Reverse<Slot>>,
}

impl Tree {
    /// Adds a token with one holder, who must also hold all its ancestors.
    pub fn grow(&mut self, parent: Option<Slot>, token: u32) -> Slot {
        let position = parent.map_or(0, |parent| self.node(parent).position + 1);
        let node = Node { token, position, parent, holders: 1 };
        if let Some(Reverse(slot)) = self.free.pop() {
            self.nodes[slot as usize] = node;
            return slot;
        }
        self.nodes.push(node);
        (self.nodes.len() - 1) as Slot
    }

    pub fn hold(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.nodes[slot as usize].holders += 1);
    }

    pub fn release(&mut self, slots: &[Slot]) {
        for &slot in slots {
            let holders = &mut self.nodes[slot as usize].holders;
            *holders -= 1;
            if *holders == 0 {
                self.free.push(Reverse(slot));
            }
        }
    }

    pub fn node(&self, slot: Slot) -> &Node {
        &self.nodes[slot as usize]
    }

    /// The slot itself, then its ancestors from the nearest.
    pub fn lineage(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(slot), |&slot| self.node(slot).parent)
    }

    /// How many slots are in use.
    pub fn live(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    /// How many slots the cache needs.
    pub fn extent(&self) -> usize {
        self.nodes.len()
    }
}
