//! Dense linear algebra on ndarray's arrays: by faer, or with the `lapack` feature by the system's LAPACK.

#[cfg_attr(feature = "lapack", path = "lapack.rs")]
#[cfg_attr(not(feature = "lapack"), path = "faer.rs")]
mod backend;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::StatsError;

/// A thin singular value decomposition: the matrix is `u · diag(values) · vt`.
#[derive(Clone, Debug)]
pub struct Svd {
    /// The left singular vectors, as columns.
    pub u: Array2<f64>,
    /// The singular values, largest first.
    pub values: Array1<f64>,
    /// The right singular vectors, as rows.
    pub vt: Array2<f64>,
}

/// The eigendecomposition of a symmetric matrix.
#[derive(Clone, Debug)]
pub struct SymmetricEigen {
    /// The eigenvalues, smallest first.
    pub values: Array1<f64>,
    /// The matching eigenvectors, as columns of unit length.
    pub vectors: Array2<f64>,
}

/// An eigenvalue of a real matrix, which may be complex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eigenvalue {
    /// The real part.
    pub re: f64,
    /// The imaginary part.
    pub im: f64,
}

impl Eigenvalue {
    /// The distance from zero.
    pub fn modulus(self) -> f64 {
        self.re.hypot(self.im)
    }
}

/// Solves `matrix · x = rhs` by LU decomposition with partial pivoting.
pub fn solve(matrix: ArrayView2<f64>, rhs: ArrayView1<f64>) -> Result<Array1<f64>, StatsError> {
    check_square(matrix)?;
    if matrix.nrows() != rhs.len() {
        return Err(StatsError::LengthMismatch(matrix.nrows(), rhs.len()));
    }
    check_finite(rhs)?;
    backend::solve(matrix, rhs).filter(|x| check_finite(x).is_ok()).ok_or(StatsError::Singular)
}

/// The thin singular value decomposition.
pub fn svd(matrix: ArrayView2<f64>) -> Result<Svd, StatsError> {
    check_entries(matrix)?;
    backend::svd(matrix).ok_or(StatsError::NoConvergence)
}

/// The eigenvalues of a square matrix, by rising real part and then imaginary part.
pub fn eigenvalues(matrix: ArrayView2<f64>) -> Result<Vec<Eigenvalue>, StatsError> {
    check_square(matrix)?;
    let mut values = backend::eigenvalues(matrix).ok_or(StatsError::NoConvergence)?;
    values.sort_by(|a, b| a.re.total_cmp(&b.re).then(a.im.total_cmp(&b.im)));
    Ok(values)
}

/// The eigenvalues and eigenvectors of a symmetric matrix.
pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Result<SymmetricEigen, StatsError> {
    check_square(matrix)?;
    backend::symmetric_eigen(matrix).ok_or(StatsError::NoConvergence)
}

fn check_square(matrix: ArrayView2<f64>) -> Result<(), StatsError> {
    if !matrix.is_square() {
        return Err(StatsError::LengthMismatch(matrix.nrows(), matrix.ncols()));
    }
    check_entries(matrix)
}

fn check_entries(matrix: ArrayView2<f64>) -> Result<(), StatsError> {
    crate::error::check_count(matrix.len(), 1)?;
    check_finite(matrix)
}

fn check_finite<'a>(values: impl IntoIterator<Item = &'a f64>) -> Result<(), StatsError> {
    if values.into_iter().all(|x| x.is_finite()) { Ok(()) } else { Err(StatsError::NotFinite) }
}
