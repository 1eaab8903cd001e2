//! The tokens that go through the decoder together, and which cached tokens each of them sees.

use super::tree::{Slot, Tree};

/// Rows of one pass. A row's ancestors are earlier rows, or are cached already.
pub(super) struct Block<'a> {
    pub tree: &'a Tree,
    pub slots: Vec<Slot>,
    /// The rows whose logits are wanted.
    pub read_rows: Vec<u32>,
}

/// What some rows attend to, in groups that share one list of keys.
pub(super) type Sight = Vec<Group>;

pub(super) struct Group {
    /// At most 32 rows of the block.
    pub rows: Vec<u32>,
    /// In order of position, so that a row meets its keys in the same order whoever shares its group.
    pub keys: Vec<Key>,
}

#[derive(Clone, Copy)]
pub(super) struct Key {
    pub slot: Slot,
    /// Bit `i` is set if the group's row `i` sees this key.
    pub seen_by: u32,
}

impl Block<'_> {
    pub fn tokens(&self) -> Vec<u32> {
        self.slots.iter().map(|&slot| self.tree.node(slot).token).collect()
    }

    /// The cosines and the sines of each row's rotary angles.
    pub fn rotations(&self, frequencies: &[f32]) -> (Vec<f32>, Vec<f32>) {
        let positions = self.slots.iter().map(|&slot| self.tree.node(slot).position as f32);
        let angles = positions.flat_map(|position| frequencies.iter().map(move |frequency| position * frequency));
        angles.map(|angle| (angle.cos(), angle.sin())).unzip()
    }

    pub fn sight(&self, rows: &[u32], group_rows: usize, window: Option<usize>) -> Sight {
        let mut seen_by = vec![0_u32; self.tree.extent()];
        let group = |rows: &[u32]| {
            let mut slots = Vec::new();
            for (bit, &row) in rows.iter().enumerate() {
                for slot in self.tree.lineage(self.slots[row as usize]).take(window.unwrap_or(usize::MAX)) {
                    if seen_by[slot as usize] == 0 {
                        slots.push(slot);
                    }
                    seen_by[slot as usize] |= 1 << bit;
                }
            }
            slots.sort_by_key(|&slot| self.tree.node(slot).position);
            let key = |slot: Slot| Key { slot, seen_by: std::mem::take(&mut seen_by[slot as usize]) };
            Group { rows: rows.to_vec(), keys: slots.into_iter().map(key).collect() }
        };
        rows.chunks(group_rows).map(group).collect()
    }
}
