//! Attention over the prefix tree, with one query in each vector lane.
//!
//! Lanes never mix, and a key that a query cannot see adds exactly zero to it. A row's result therefore does not depend
//! on which rows share its group.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::math::{self, vectorised};
use super::memory::Buffer;
use super::product::Kernel;
use crate::local::block::{Block, Group};
use crate::local::decoder::HeadNorms;
use crate::local::error::Result;
use crate::local::files::Config;
use crate::local::tree::Slot;

/// The cache grows by this many slots.
const PAGE_SLOTS: usize = 64;

/// Independent sums in the inner loops, enough to hide the latency of a multiply-add.
const UNROLL: usize = 8;

/// Keys and values, in pages laid out by layer, head and slot. A slot holds its key and then its value.
#[derive(Default)]
pub(super) struct Cache(Vec<Buffer>);

pub(in crate::local) struct Places {
    slots: Vec<Slot>,
    cosines: Vec<f32>,
    sines: Vec<f32>,
}

impl Cache {
    pub fn places(&mut self, config: &Config, block: &Block<'_>) -> Result<Places> {
        while self.0.len() * PAGE_SLOTS < block.tree.extent() {
            self.0.push(Buffer::zeroed(config.windows.len() * PAGE_SLOTS * config.cached_width() * size_of::<f32>())?);
        }
        let (cosines, sines) = block.rotations(&config.frequencies);
        Ok(Places { slots: block.slots.clone(), cosines, sines })
    }
}

/// One layer's queries, keys and values for a block.
#[derive(Clone, Copy)]
pub(super) struct Attention<'a> {
    pub config: &'a Config,
    pub layer: usize,
    pub qkv: &'a [f32],
    pub norms: Option<&'a HeadNorms<Vec<f32>>>,
    pub places: &'a Places,
}

impl Attention<'_> {
    pub fn store(&self, cache: &mut Cache) {
        let &Config { heads, kv_heads, head_size, .. } = self.config;
        cache.0.par_iter_mut().with_max_len(1).enumerate().for_each(|(index, page)| {
            let page = page.values_mut::<f32>();
            let rows = self.places.slots.iter().enumerate().filter(|&(_, &slot)| slot as usize / PAGE_SLOTS == index);
            vectorised(
                #[inline(always)]
                || {
                    for (row, &slot) in rows {
                        for head in 0..kv_heads {
                            let (key, value) = page[self.offset(head, slot)..][..2 * head_size].split_at_mut(head_size);
                            self.rotate(row, heads + head, self.norms.map(|norms| &norms.key), key);
                            value.copy_from_slice(self.head(row, heads + kv_heads + head));
                        }
                    }
                },
            );
        });
    }

    pub fn attend<K: Kernel>(&self, cache: &Cache, groups: &[Group]) -> Vec<K::Operand> {
        let width = self.config.heads * self.config.head_size;
        let Some(first) = groups.first() else { return Vec::new() };
        let pages: Vec<&[f32]> = cache.0.iter().map(Buffer::values).collect();
        let mut output = vec![K::operand(0.0); groups.iter().map(|group| group.rows.len() * width).sum()];
        output.par_chunks_mut(first.rows.len() * width).zip(groups).with_max_len(1).for_each(|(output, group)| {
            pulp::Arch::new().dispatch(GroupAttention::<K> { attention: *self, pages: &pages, group, output });
        });
        output
    }

    #[inline(always)]
    fn offset(&self, kv_head: usize, slot: Slot) -> usize {
        let head = self.layer * self.config.kv_heads + kv_head;
        (head * PAGE_SLOTS + slot as usize % PAGE_SLOTS) * 2 * self.config.head_size
    }

    /// A row's heads are numbered through its queries, keys and values.
    #[inline(always)]
    fn head(&self, row: usize, head: usize) -> &[f32] {
        let &Config { heads, kv_heads, head_size, .. } = self.config;
        &self.qkv[(row * (heads + 2 * kv_heads) + head) * head_size..][..head_size]
    }

    /// Copies a query or key, normalised and turned to its position if the layer does so.
    #[inline(always)]
    fn rotate(&self, row: usize, head: usize, norm: Option<&Vec<f32>>, into: &mut [f32]) {
        into.copy_from_slice(self.head(row, head));
        if let Some(norm) = norm {
            let scale = math::rms_scale(into, self.config.norm_epsilon);
            into.iter_mut().zip(norm).for_each(|(value, weight)| *value = *value * scale * weight);
        }
        if !self.config.rotary[self.layer] {
            return;
        }
        let half = into.len() / 2;
        let (low, high) = into.split_at_mut(half);
        let angles = self.places.cosines[row * half..][..half].iter().zip(&self.places.sines[row * half..][..half]);
        for ((low, high), (cos, sin)) in low.iter_mut().zip(high).zip(angles) {
            (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
        }
    }
}

struct GroupAttention<'a, K: Kernel> {
    attention: Attention<'a>,
    pages: &'a [&'a [f32]],
    group: &'a Group,
    output: &'a mut [K::Operand],
}

impl<K: Kernel> WithSimd for GroupAttention<'_, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { attention, pages, group, output } = self;
        let &Config { heads, kv_heads, head_size, .. } = attention.config;
        let (lanes, sharing) = (size_of::<S::f32s>() / size_of::<f32>(), heads / kv_heads);
        let scale = 1.0 / (head_size as f32).sqrt();
        // Each is a row of the group, and one of the heads that share a key.
        let askers: Vec<_> = (0..group.rows.len()).flat_map(|row| (0..sharing).map(move |head| (row, head))).collect();
        let mut query = vec![0.0; head_size];
        let mut columns = vec![simd.splat_f32s(0.0); head_size];
        let mut weights = vec![simd.splat_f32s(0.0); group.keys.len().next_multiple_of(UNROLL)];
        let mut entries: Vec<&[f32]> = Vec::with_capacity(weights.len());
        for kv_head in 0..kv_heads {
            entries.clear();
            entries.extend(group.keys.iter().map(|key| {
                &pages[key.slot as usize / PAGE_SLOTS][attention.offset(kv_head, key.slot)..][..2 * head_size]
            }));
            entries.resize(weights.len(), entries[0]);
            for askers in askers.chunks(lanes) {
                let mut row_bits = [simd.splat_u32s(1)];
                for (lane, &(row, head)) in askers.iter().enumerate() {
                    bytemuck::cast_slice_mut::<_, u32>(&mut row_bits)[lane] = 1 << row;
                    let norm = attention.norms.map(|norms| &norms.query);
                    attention.rotate(group.rows[row] as usize, kv_head * sharing + head, norm, &mut query);
                    for (column, value) in
                        bytemuck::cast_slice_mut::<_, f32>(&mut columns).chunks_exact_mut(lanes).zip(&query)
                    {
                        column[lane] = value * scale;
                    }
                }
                score(simd, &columns, &entries, &mut weights);
                let weights = &mut weights[..group.keys.len()];
                let total = exponentiate(simd, weights, group, row_bits[0]);
                if S::REGISTER_COUNT > 2 * UNROLL && head_size % (2 * UNROLL) == 0 {
                    mix::<S, { 2 * UNROLL }>(simd, weights, total, &entries, &mut columns);
                } else {
                    mix::<S, UNROLL>(simd, weights, total, &entries, &mut columns);
                }
                for (lane, &(row, head)) in askers.iter().enumerate() {
                    let cells = &mut output[(row * heads + kv_head * sharing + head) * head_size..][..head_size];
                    for (value, column) in
                        query.iter_mut().zip(bytemuck::cast_slice::<_, f32>(&columns).chunks_exact(lanes))
                    {
                        *value = column[lane];
                    }
                    cells.iter_mut().zip(&query).for_each(|(cell, &value)| *cell = K::operand(value));
                }
            }
        }
    }
}

/// Multiplies every query by every key.
#[inline(always)]
fn score<S: Simd>(simd: S, queries: &[S::f32s], entries: &[&[f32]], scores: &mut [S::f32s]) {
    for (entries, scores) in entries.as_chunks::<UNROLL>().0.iter().zip(scores.as_chunks_mut::<UNROLL>().0) {
        let mut keys = *entries;
        for key in &mut keys {
            *key = &key[..queries.len()];
        }
        let mut sums = [simd.splat_f32s(0.0); UNROLL];
        for (at, &query) in queries.iter().enumerate() {
            for (sum, key) in sums.iter_mut().zip(keys) {
                *sum = simd.mul_add_e_f32s(query, simd.splat_f32s(key[at]), *sum);
            }
        }
        *scores = sums;
    }
}

/// Turns scores into softmax weights, not yet divided by the total that it returns.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, scores: &mut [S::f32s], group: &Group, row_bits: S::u32s) -> S::f32s {
    let hidden = simd.splat_f32s(f32::NEG_INFINITY);
    let mut largest = hidden;
    for (score, key) in scores.iter_mut().zip(&group.keys) {
        let seen = simd.greater_than_u32s(simd.and_u32s(simd.splat_u32s(key.seen_by), row_bits), simd.splat_u32s(0));
        *score = simd.select_f32s(seen, *score, hidden);
        largest = simd.max_f32s(largest, *score);
    }
    for score in scores.iter_mut() {
        *score = simd.sub_f32s(*score, largest);
    }
    for score in bytemuck::cast_slice_mut::<_, f32>(scores) {
        *score = math::exp(*score);
    }
    let mut total = simd.splat_f32s(0.0);
    for &weight in scores.iter() {
        total = simd.add_f32s(total, weight);
    }
    total
}

/// Averages the values by the weights, `WIDTH` of a head's values at a time.
#[inline(always)]
fn mix<S: Simd, const WIDTH: usize>(
    simd: S,
    weights: &[S::f32s],
    total: S::f32s,
    entries: &[&[f32]],
    mixed: &mut [S::f32s],
) {
    let head_size = mixed.len();
    let scale = simd.div_f32s(simd.splat_f32s(1.0), total);
    for (chunk, mixed) in mixed.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
        let mut sums = [simd.splat_f32s(0.0); WIDTH];
        for (&weight, entry) in weights.iter().zip(entries) {
            for (sum, &value) in sums.iter_mut().zip(&entry[head_size + chunk * WIDTH..][..WIDTH]) {
                *sum = simd.mul_add_e_f32s(weight, simd.splat_f32s(value), *sum);
            }
        }
        for (mixed, sum) in mixed.iter_mut().zip(sums) {
            *mixed = simd.mul_f32s(sum, scale);
        }
    }
}
