//! Linear classifiers: one problem type, and a solver for each loss and penalty.

mod lasso;
mod problem;
mod scale;
mod svm;

pub use problem::{Fit, Objective, Problem, SolverOptions};
pub(crate) use scale::compute_log1p;
pub use scale::scale_rows;

use crate::{Matrix, Result, Workers};

/// Fits one linear model per problem on the row-major `matrix`.
///
/// Problems run in parallel, and the results are independent of the thread count.
///
/// ```
/// use fastig_core::linear::{Objective, Problem, SolverOptions, fit};
/// use fastig_core::{Matrix, Workers};
///
/// let matrix = Matrix::dense((4, 2), &[1_u8, 0, 1, 0, 0, 1, 0, 1])?;
/// let options = SolverOptions::new(Objective::SquaredHinge);
/// let fits = fit(&matrix, &[Problem::new(&[0, 1])], &options, &Workers::default())?;
///
/// assert!(fits[0].converged && fits[0].weights[0] > 0.0 && fits[0].weights[1] < 0.0);
/// # Ok::<(), fastig_core::Error>(())
/// ```
pub fn fit(
    matrix: &Matrix<'_>,
    problems: &[Problem<'_>],
    options: &SolverOptions,
    workers: &Workers,
) -> Result<Vec<Fit>> {
    problem::validate(matrix, problems, options)?;
    match options.objective {
        Objective::SquaredHinge => svm::fit_squared_hinge(matrix, problems, options, workers),
        Objective::CrammerSinger => svm::fit_crammer_singer(matrix, problems, options, workers),
        Objective::L1Logistic => lasso::fit(matrix, problems, options, workers),
    }
}
