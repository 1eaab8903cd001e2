use ndarray::{Array1, ArrayView1, ArrayView2};
use ndarray_linalg::{EigVals, Eigh, JobSvd, SVDDC, Solve, UPLO};

use super::{Eigenvalue, Svd, SymmetricEigen};

pub fn solve(matrix: ArrayView2<f64>, rhs: ArrayView1<f64>) -> Option<Array1<f64>> {
    matrix.to_owned().solve(&rhs.to_owned()).ok()
}

pub fn svd(matrix: ArrayView2<f64>) -> Option<Svd> {
    let (u, values, vt) = matrix.to_owned().svddc(JobSvd::Some).ok()?;
    Some(Svd { u: u?, values, vt: vt? })
}

pub fn eigenvalues(matrix: ArrayView2<f64>) -> Option<Vec<Eigenvalue>> {
    Some(matrix.to_owned().eigvals().ok()?.iter().map(|z| Eigenvalue { re: z.re, im: z.im }).collect())
}

pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Option<SymmetricEigen> {
    let (values, vectors) = matrix.to_owned().eigh(UPLO::Lower).ok()?;
    Some(SymmetricEigen { values, vectors })
}
