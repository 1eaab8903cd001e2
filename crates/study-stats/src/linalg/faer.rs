use faer::linalg::solvers::Solve;
use faer::{Col, Mat, MatRef, Side};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::{Eigenvalue, Svd, SymmetricEigen};

pub fn solve(matrix: ArrayView2<f64>, rhs: ArrayView1<f64>) -> Option<Array1<f64>> {
    let solution = to_faer(matrix).partial_piv_lu().solve(Col::from_fn(rhs.len(), |i| rhs[i]));
    Some(solution.iter().copied().collect())
}

pub fn svd(matrix: ArrayView2<f64>) -> Option<Svd> {
    let svd = to_faer(matrix).thin_svd().ok()?;
    let values = svd.S().column_vector().iter().copied().collect();
    Some(Svd { u: to_array(svd.U()), values, vt: to_array(svd.V().transpose()) })
}

pub fn eigenvalues(matrix: ArrayView2<f64>) -> Option<Vec<Eigenvalue>> {
    Some(to_faer(matrix).eigenvalues().ok()?.iter().map(|z| Eigenvalue { re: z.re, im: z.im }).collect())
}

pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Option<SymmetricEigen> {
    let eigen = to_faer(matrix).self_adjoint_eigen(Side::Lower).ok()?;
    Some(SymmetricEigen { values: eigen.S().column_vector().iter().copied().collect(), vectors: to_array(eigen.U()) })
}

fn to_faer(matrix: ArrayView2<f64>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)])
}

fn to_array(matrix: MatRef<f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |index| matrix[index])
}
