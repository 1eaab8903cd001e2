use rand::SeedableRng;
use serde::{Deserialize, Serialize};

/// The generator behind every seeded draw: ChaCha8, whose output is the same on every platform.
pub type Generator = rand_chacha::ChaCha8Rng;

/// A point in a tree of independent random streams.
///
/// Give each replicate, agent or round its own child, and the result no longer depends on the order in which work is
/// done. The derivation is part of the file formats: it never changes between releases.
///
/// ```
/// use study_stats::Seed;
///
/// let runs = Seed::new(7).child("runs");
/// assert_eq!(runs.index(3), Seed::new(7).child("runs").index(3));
/// assert_ne!(runs.index(3), runs.index(4));
/// ```
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    derive_more::Display,
    derive_more::From,
    derive_more::FromStr,
)]
#[serde(transparent)]
pub struct Seed(u64);

// Tags keep named children, numbered children and draws of one seed apart.
const NAMED: u64 = 1;
const NUMBERED: u64 = 2;
const UNIFORM: u64 = 3;
const KEY: u64 = 4;

impl Seed {
    /// The root of a tree.
    pub const fn new(value: u64) -> Self {
        Self(value)
    }

    /// The number that [`Seed::new`] turns back into this seed.
    pub const fn value(self) -> u64 {
        self.0
    }

    /// The child stream with this name.
    #[must_use]
    pub fn child(self, name: &str) -> Self {
        let start = self.absorb(NAMED).absorb(name.len() as u64);
        name.bytes().fold(start, |seed, byte| seed.absorb(byte.into()))
    }

    /// The child stream with this number.
    #[inline]
    #[must_use]
    pub const fn index(self, number: u64) -> Self {
        self.absorb(NUMBERED).absorb(number)
    }

    /// A fresh generator. Two calls give the same draws.
    pub fn rng(self) -> Generator {
        let mut key = [0; 32];
        for (number, word) in (0..).zip(key.as_chunks_mut::<8>().0) {
            *word = self.absorb(KEY).absorb(number).0.to_le_bytes();
        }
        Generator::from_seed(key)
    }

    /// One draw from [0, 1), without the cost of a generator.
    #[inline]
    pub const fn uniform(self) -> f64 {
        (self.absorb(UNIFORM).0 >> 11) as f64 / (1u64 << 53) as f64
    }

    #[inline]
    const fn absorb(self, word: u64) -> Self {
        Self(split_mix(split_mix(self.0) ^ word))
    }
}

/// One step of SplitMix64 (Steele, Lea and Flood 2014): a bijection in which every input bit reaches every output bit.
#[inline]
const fn split_mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
