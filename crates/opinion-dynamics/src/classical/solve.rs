//! Fixed points of sparse linear maps.

use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;
use social_graph::Graph;
use study_stats::linalg;

use super::chain::listening_order;
use super::{CHUNK, largest};
use crate::DynamicsError;
use crate::ties::{ties, weighted_sum};

/// The visits to members and ties after which an iteration gives up: about a minute's worth.
pub const MAX_WORK: usize = 40_000_000_000;
/// Systems up to this size are solved directly.
const DENSE_LIMIT: usize = 200;
/// Above this gain Chebyshev iteration, which assumes the worst spectrum, loses to a method that adapts.
const CHEBYSHEV_LIMIT: f64 = 0.999;

/// The equations x = scale ∘ Ax + constant, for the network's weights A. They must have one solution.
pub struct System<'a> {
    pub network: &'a Graph,
    pub scale: Vec<f64>,
    pub constant: Vec<f64>,
}

impl System<'_> {
    /// Solves the equations from a `guess`. No row of scale ∘ A may sum to more than `gain`, unless that is one.
    pub fn solve(&self, guess: Vec<f64>, gain: f64) -> Result<Vec<f64>, DynamicsError> {
        if guess.iter().zip(0..).all(|(x, member)| *x == self.image(member, &guess)) {
            Ok(guess)
        } else if guess.len() <= DENSE_LIMIT {
            self.dense()
        } else if self.constant.iter().all(|&constant| constant == 0.0) {
            Ok(self.constant.clone())
        } else if gain <= CHEBYSHEV_LIMIT && !self.network.is_directed() {
            Ok(self.chebyshev(guess, gain))
        } else {
            self.bicgstab(guess)
        }
    }

    #[inline]
    fn image(&self, member: usize, x: &[f64]) -> f64 {
        self.scale[member] * weighted_sum(self.network, member, x) + self.constant[member]
    }

    fn dense(&self) -> Result<Vec<f64>, DynamicsError> {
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
        let tolerance = 1e-10 * largest(self.constant.iter().copied());
        let (mut now, mut other) = (guess, vec![0.0; self.scale.len()]);
        let mut omega = 1.0;
        // By this step the theory has shrunk any error by 1e-30; what is left is rounding.
        let enough = (69.0 / (1.0 / gain).acosh()) as usize + 2;
        for step in 0..enough {
            let sweep = |(chunk, slots): (usize, &mut [f64])| {
                let mut residual = 0.0;
                for (slot, member) in slots.iter_mut().zip(chunk * CHUNK..) {
                    let image = self.image(member, &now);
                    let error = (image - now[member]).abs();
                    residual = if error > residual { error } else { residual };
                    *slot = if self.scale[member] == 0.0 { image } else { *slot + omega * (image - *slot) };
                }
                residual
            };
            let residual = other.par_chunks_mut(CHUNK).enumerate().map(sweep).reduce(|| 0.0, f64::max);
            if residual <= tolerance && step > 0 {
                break;
            }
            std::mem::swap(&mut now, &mut other);
            omega = 1.0 / (1.0 - gain * gain * if step == 0 { 0.5 } else { omega / 4.0 });
        }
        now
    }

    /// BiCGSTAB on the equations of a Gauss-Seidel sweep, restarted whenever it breaks down or drifts.
    ///
    /// The sweep follows the direction of influence, so it solves a hierarchy in one pass.
    fn bicgstab(&self, mut x: Vec<f64>) -> Result<Vec<f64>, DynamicsError> {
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
