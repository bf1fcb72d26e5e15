//! Logistic regression with an L1 penalty.

mod columns;
mod loss;
mod model;
mod newton;

use columns::ColumnMatrix;
use loss::Loss;

use super::{Fit, Problem, SolverOptions};
use crate::{Matrix, Result, Workers};

/// Solves the problems in parallel, each on one thread.
pub(super) fn fit(
    matrix: &Matrix<'_>,
    problems: &[Problem<'_>],
    options: &SolverOptions,
    workers: &Workers,
) -> Result<Vec<Fit>> {
    let row_count = matrix.shape().0;
    let columns = ColumnMatrix::from_rows(matrix, options.fit_intercept, workers)?;
    let work = (100 * (matrix.nnz() + row_count)).saturating_mul(problems.len());
    workers.map(work, problems, |problem| {
        let loss = Loss::new(problem.compute_signed_costs(row_count, options.c)?)?;
        newton::solve(&columns, loss, problem.initial_weights, options, workers)
    })
}
