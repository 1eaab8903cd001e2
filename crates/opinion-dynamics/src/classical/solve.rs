//! Fixed points of sparse linear maps.

use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;
use social_graph::Graph;
use study_stats::linalg;

use super::block::{Block, SIZE};
use super::chain::listening_order;
use super::{fill, largest};
use crate::ties::{ties, weighted_sum};
use crate::{DynamicsError, Result};

/// The visits to members and ties after which an iteration gives up: about a minute's worth.
pub const MAX_WORK: usize = 40_000_000_000;
/// Systems up to this size are solved directly.
const DENSE_LIMIT: usize = 200;
/// Above this gain Chebyshev iteration, which assumes the worst spectrum, loses to conjugate gradients, which adapt.
const CHEBYSHEV_LIMIT: f64 = 0.9;

/// The equations x = scale ∘ Ax + constant, for the weights A between members. They must have one solution.
pub struct System<'a> {
    pub network: &'a Graph,
    pub scale: Vec<f64>,
    pub constant: Vec<f64>,
}

impl System<'_> {
    /// Solves the equations from a `guess`. No row of scale ∘ A may sum to more than `gain`, unless that is one.
    pub fn solve(&self, guess: Vec<f64>, gain: f64) -> Result<Vec<f64>> {
        if guess.iter().zip(0..).all(|(x, member)| *x == self.image(member, &guess)) {
            Ok(guess)
        } else if guess.len() <= DENSE_LIMIT {
            self.dense()
        } else if self.constant.iter().all(|&constant| constant == 0.0) {
            Ok(self.constant.clone())
        } else if self.network.is_directed() {
            self.bicgstab(guess)
        } else if gain <= CHEBYSHEV_LIMIT {
            Ok(self.chebyshev(guess, gain))
        } else {
            self.conjugate_gradients(guess, gain)
        }
    }

    /// The residual that bounds every error by 1e-10 of the largest opinion, where rounding allows.
    fn tolerance(&self, guess: &[f64], gain: f64) -> f64 {
        (1e-10 * (1.0 - gain)).max(1e-13) * largest(self.constant.iter().zip(guess).map(|(b, x)| b.abs().max(x.abs())))
    }

    fn blocks(&self) -> Vec<Block> {
        (0..self.scale.len()).into_par_iter().step_by(SIZE).map(|first| Block::new(self.network, first)).collect()
    }

    #[inline]
    fn image(&self, member: usize, x: &[f64]) -> f64 {
        self.scale[member] * weighted_sum(self.network, member, x) + self.constant[member]
    }

    fn dense(&self) -> Result<Vec<f64>> {
        let mut matrix = Array2::eye(self.scale.len());
        for (member, scale) in self.scale.iter().enumerate() {
            ties(self.network, member).for_each(|(from, weight)| matrix[(member, from)] -= scale * weight);
        }
        let solution = linalg::solve(matrix.view(), ArrayView1::from(&self.constant))?;
        // Pivoting leaves rounding error even on members that do not move.
        let exact = |member: usize| if self.scale[member] == 0.0 { self.constant[member] } else { solution[member] };
        Ok((0..solution.len()).map(exact).collect())
    }

    /// Chebyshev iteration. On an undirected network the eigenvalues are real and within ±gain, so it converges almost
    /// as fast as conjugate gradients, with one pass over memory a step and no sums whose order depends on the threads.
    fn chebyshev(&self, guess: Vec<f64>, gain: f64) -> Vec<f64> {
        let tolerance = self.tolerance(&guess, gain);
        let blocks = self.blocks();
        let (mut now, mut other) = (guess, vec![0.0; self.scale.len()]);
        let mut omega = 1.0;
        // By this step the theory has shrunk any error by 1e-30; what is left is rounding.
        let enough = (69.0 / (1.0 / gain).acosh()) as usize + 2;
        for step in 0..enough {
            let sweep = |(chunk, slots): (usize, &mut [f64])| {
                let first = chunk * SIZE;
                let sums = blocks[chunk].sums(first, &now);
                let terms = sums.iter().zip(&self.scale[first..]).zip(&self.constant[first..]);
                let mut is_off = false;
                for ((slot, own), ((sum, &scale), constant)) in slots.iter_mut().zip(&now[first..]).zip(terms) {
                    let image = scale * sum + constant;
                    is_off |= (image - own).abs() > tolerance;
                    *slot = if scale == 0.0 { image } else { *slot + omega * (image - *slot) };
                }
                is_off
            };
            let is_off = other.par_chunks_mut(SIZE).enumerate().map(sweep).reduce(|| false, |a, b| a | b);
            if !is_off && step > 0 {
                break;
            }
            std::mem::swap(&mut now, &mut other);
            omega = 1.0 / (1.0 - gain * gain * if step == 0 { 0.5 } else { omega / 4.0 });
        }
        now
    }

    /// Conjugate gradients. On an undirected network the equations are symmetric once each is divided by its scale.
    fn conjugate_gradients(&self, mut x: Vec<f64>, gain: f64) -> Result<Vec<f64>> {
        let (n, blocks) = (x.len(), self.blocks());
        // A member with no scale is solved already, and its residual stays zero.
        (0..n).filter(|&i| self.scale[i] == 0.0).for_each(|i| x[i] = self.constant[i]);
        let tolerance = self.tolerance(&x, gain);
        let product = |a: &[f64], b: &[f64], first: usize| {
            let terms = a.iter().zip(b).zip(&self.scale[first..]);
            terms.map(|((a, b), &scale)| if scale == 0.0 { 0.0 } else { a * b / scale }).sum::<f64>()
        };
        let (mut residual, mut direction, mut image) = (vec![0.0; n], vec![0.0; n], vec![0.0; n]);
        fill(&mut residual, |i| self.image(i, &x) - x[i]);
        let (mut alpha, mut last_squares) = (0.0, f64::INFINITY);
        let budget = MAX_WORK / (4 * n + 2 * self.network.edge_count());
        for _ in 0..budget {
            // Blocks' sums are added in order, so that the result does not depend on the threads.
            let shrink = |(chunk, residual): (usize, &mut [f64])| {
                add(residual, -alpha, &image[chunk * SIZE..]);
                (product(residual, residual, chunk * SIZE), residual.iter().all(|r| r.abs() <= tolerance))
            };
            let parts: Vec<(f64, bool)> = residual.par_chunks_mut(SIZE).enumerate().map(shrink).collect();
            let squares: f64 = parts.iter().map(|part| part.0).sum();
            let beta = squares / last_squares;
            let vectors = x.par_chunks_mut(SIZE).zip(direction.par_chunks_mut(SIZE)).zip(residual.par_chunks(SIZE));
            vectors.for_each(|((x, direction), residual)| {
                add(x, alpha, direction);
                direction.iter_mut().zip(residual).for_each(|(direction, r)| *direction = r + beta * *direction);
            });
            if parts.iter().all(|part| part.1) {
                return Ok(x);
            }
            let apply = |(chunk, image): (usize, &mut [f64])| {
                let first = chunk * SIZE;
                let sums = blocks[chunk].sums(first, &direction);
                let terms = direction[first..].iter().zip(&self.scale[first..]).zip(&sums);
                image.iter_mut().zip(terms).for_each(|(image, ((own, scale), sum))| *image = own - scale * sum);
                product(image, &direction[first..], first)
            };
            let curvatures: Vec<f64> = image.par_chunks_mut(SIZE).enumerate().map(apply).collect();
            (alpha, last_squares) = (squares / curvatures.iter().sum::<f64>(), squares);
            if !alpha.is_finite() {
                break;
            }
        }
        Err(DynamicsError::TooSlow { steps: budget })
    }

    /// BiCGSTAB on the equations of a Gauss-Seidel sweep, restarted whenever it breaks down or drifts.
    ///
    /// The sweep follows the direction of influence, so it solves a hierarchy in one pass.
    fn bicgstab(&self, mut x: Vec<f64>) -> Result<Vec<f64>> {
        let order = listening_order(self.network);
        let sweep = |x: &mut [f64], constant_share: f64| {
            for &i in &order {
                x[i] = self.scale[i] * weighted_sum(self.network, i, x) + constant_share * self.constant[i];
            }
        };
        let apply = |x: &[f64], out: &mut [f64]| {
            out.copy_from_slice(x);
            sweep(out, 0.0);
            out.iter_mut().zip(x).for_each(|(out, x)| *out = x - *out);
        };
        let n = x.len();
        let budget = MAX_WORK / (20 * n + 8 * self.network.edge_count());
        let mut steps = 0..budget;
        let (mut v, mut t) = (vec![0.0; n], vec![0.0; n]);
        while steps.next().is_some() {
            let mut swept = x.clone();
            sweep(&mut swept, 1.0);
            let mut r: Vec<f64> = swept.iter().zip(&x).map(|(swept, x)| swept - x).collect();
            let tolerance = 1e-13 * largest(swept.iter().copied());
            if !tolerance.is_finite() {
                break;
            } else if largest(r.iter().copied()) <= tolerance {
                return Ok(swept);
            }
            // The usual shadow vector, the residual itself, breaks down at once on chains and rings.
            let seed = study_stats::Seed::new(steps.start as u64);
            let shadow: Vec<f64> = (0..n as u64).map(|i| seed.index(i).uniform()).collect();
            let (mut p, mut rho) = (r.clone(), dot(&shadow, &r));
            for _ in steps.by_ref() {
                apply(&p, &mut v);
                let alpha = rho / dot(&shadow, &v);
                if !alpha.is_finite() {
                    break;
                }
                add(&mut x, alpha, &p);
                add(&mut r, -alpha, &v);
                apply(&r, &mut t);
                let omega = dot(&t, &r) / dot(&t, &t);
                if !omega.is_normal() {
                    break;
                }
                add(&mut x, omega, &r);
                add(&mut r, -omega, &t);
                let next_rho = dot(&shadow, &r);
                if largest(r.iter().copied()) <= tolerance / 2.0 || !next_rho.is_normal() {
                    break;
                }
                let beta = next_rho / rho * alpha / omega;
                p.iter_mut().zip(r.iter().zip(&v)).for_each(|(p, (r, v))| *p = r + beta * (*p - omega * v));
                rho = next_rho;
            }
        }
        Err(DynamicsError::TooSlow { steps: steps.start })
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    ArrayView1::from(a).dot(&ArrayView1::from(b))
}

fn add(to: &mut [f64], factor: f64, values: &[f64]) {
    to.iter_mut().zip(values).for_each(|(to, value)| *to += factor * value);
}
