//! The input and the output that all solvers share.

use crate::counting::check_weights;
use crate::error::ensure;
use crate::{Matrix, Result, memory};

/// The loss and the penalty. The intercept is the weight of a column of ones, so is penalized too.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Objective {
    /// ½‖w‖² + Σ cost · max(0, 1 − margin)², for each problem.
    SquaredHinge,
    /// ½Σ‖w‖² + Σ cost · max(0, 1 − the margin over the best other class). The problems are the
    /// classes, so their positive rows must be disjoint.
    CrammerSinger,
    /// Σ|w| + Σ cost · ln(1 + exp(−margin)), for each problem.
    L1Logistic,
}

/// The options that all problems of one call share.
#[derive(Debug, Clone)]
pub struct SolverOptions {
    /// What is minimized.
    pub objective: Objective,
    /// A row's cost is this times its weight.
    pub c: f64,
    /// The SVMs stop when the duality gap is below this fraction of the optimum, and the lasso when
    /// the estimated decrease is.
    pub tolerance: f64,
    /// Whether to append a column of ones.
    pub fit_intercept: bool,
    /// Whether an SVM reads the rows as [`scale_rows`](super::scale_rows) would return them.
    pub scales_rows: bool,
    /// With `scales_rows`, a factor per column that applies before a row is normalized, or none.
    pub column_scales: Vec<f32>,
    /// Seeds the order in which an SVM visits the rows.
    pub seed: u64,
}

impl SolverOptions {
    /// The default options for `objective`.
    pub fn new(objective: Objective) -> Self {
        let tolerance = if objective == Objective::L1Logistic { 1e-8 } else { 1e-3 };
        Self {
            objective,
            c: 1.0,
            tolerance,
            fit_intercept: true,
            scales_rows: false,
            column_scales: Vec::new(),
            seed: 0,
        }
    }
}

/// One set of rows against the rest.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    /// The indices of the positive rows.
    pub positives: &'a [u32],
    /// One weight per row; 1 by default. A weight of 0 omits the row.
    pub row_weights: Option<&'a [f64]>,
    /// The factors of the negative and of the positive rows' weights.
    pub side_weights: [f64; 2],
    /// The weights to start from, followed by the intercept. Crammer-Singer accepts none.
    pub initial_weights: Option<&'a [f64]>,
}

impl<'a> Problem<'a> {
    /// An unweighted problem without a warm start.
    pub fn new(positives: &'a [u32]) -> Self {
        Self { positives, row_weights: None, side_weights: [1.0; 2], initial_weights: None }
    }

    pub(super) fn get_cost(&self, row: usize, is_positive: bool, c: f64) -> f64 {
        c * self.side_weights[usize::from(is_positive)]
            * self.row_weights.map_or(1.0, |weights| weights[row])
    }

    /// Each row's cost, negated for the negative rows.
    pub(super) fn compute_signed_costs(&self, row_count: usize, c: f64) -> Result<Vec<f64>> {
        let mut costs = memory::collect((0..row_count).map(|row| -self.get_cost(row, false, c)))?;
        for &row in self.positives {
            costs[row as usize] = self.get_cost(row as usize, true, c);
        }
        Ok(costs)
    }
}

/// The solution of one problem.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// One weight per column.
    pub weights: Vec<f64>,
    /// The decision value of an all-zero row.
    pub intercept: f64,
    /// Whether the solver reached the tolerance.
    pub converged: bool,
}

pub(super) fn validate(
    matrix: &Matrix<'_>,
    problems: &[Problem<'_>],
    options: &SolverOptions,
) -> Result<()> {
    let (row_count, column_count) = matrix.shape();
    ensure!(matrix.is_row_major(), "matrix must be row-major for a linear solver");
    for (name, value) in [("C", options.c), ("tolerance", options.tolerance)] {
        ensure!(
            value > 0.0 && value.is_finite(),
            "{name} must be finite and positive, not {value}"
        );
    }
    ensure!(
        !options.scales_rows || options.objective != Objective::L1Logistic,
        "scales_rows applies only to the SVMs"
    );
    let scales = &options.column_scales;
    ensure!(
        scales.is_empty()
            || (options.scales_rows
                && scales.len() == column_count
                && scales.iter().all(|scale| (0.0..f32::INFINITY).contains(scale))),
        "column_scales needs scales_rows, and {column_count} finite, non-negative values"
    );
    let mut checked_weights = None;
    for problem in problems {
        check_weights(Some(&problem.side_weights), 2)?;
        ensure!(
            problem.positives.iter().all(|&row| (row as usize) < row_count),
            "positives contains a row index that is out of range for the {row_count} rows of X"
        );
        // Problems usually share one slice of weights.
        let address = problem.row_weights.map(std::ptr::from_ref);
        if std::mem::replace(&mut checked_weights, address) != address {
            check_weights(problem.row_weights, row_count)?;
        }
        if let Some(initial) = problem.initial_weights {
            ensure!(
                options.objective != Objective::CrammerSinger,
                "initial_weights do not apply to the Crammer-Singer objective"
            );
            ensure!(
                initial.len() == column_count + 1 && initial.iter().all(|w| w.is_finite()),
                "initial_weights must be {column_count} finite weights and an intercept"
            );
        }
    }
    Ok(())
}
