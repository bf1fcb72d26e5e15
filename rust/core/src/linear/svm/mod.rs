//! Linear support vector machines, which solve several problems in each pass over the matrix.

mod crammer_singer;
mod dual;
mod newton;
mod rows;

use rows::{Float, Rows};

use super::{Fit, Problem, SolverOptions};
use crate::bits::run_vectorized;
use crate::{Matrix, Result, Workers, memory};

/// The `f32` lanes of an AVX2 register.
const MAX_LANES: usize = 8;
/// The limit on a row's cost · ‖x‖² for weights in `f32`. Above it, rounding errors could separate
/// the weights from the dual variables that define them, and so falsify the duality gap.
const MAX_F32_CONDITION: f64 = 1e3;
/// `f32` cannot certify a smaller duality gap.
const MIN_F32_TOLERANCE: f64 = 1e-6;
/// Beyond this many epochs of dual coordinate descent, Newton's method is usually the faster.
const MAX_EPOCHS: usize = 100;
/// With fewer rows than columns, the classes are usually separable, and at large costs Newton's
/// method then finds the support vectors only a few per step.
const MAX_WIDE_EPOCHS: usize = 3000;

pub(super) fn fit_squared_hinge(
    matrix: &Matrix<'_>,
    problems: &[Problem<'_>],
    options: &SolverOptions,
    workers: &Workers,
) -> Result<Vec<Fit>> {
    let rows = Rows::from_matrix(matrix, problems, options, workers)?;
    let work = (10 * rows.nnz).saturating_mul(problems.len().div_ceil(MAX_LANES));
    // The groups do not depend on the thread count, so neither do the results.
    let groups = workers.map(work, problems.chunks(MAX_LANES), |group| match group.len() {
        1 => solve_group::<1>(&rows, group, options, workers),
        2..=4 => solve_group::<4>(&rows, group, options, workers),
        _ => solve_group::<MAX_LANES>(&rows, group, options, workers),
    })?;
    Ok(groups.into_iter().flatten().collect())
}

pub(super) fn fit_crammer_singer(
    matrix: &Matrix<'_>,
    classes: &[Problem<'_>],
    options: &SolverOptions,
    workers: &Workers,
) -> Result<Vec<Fit>> {
    let rows = Rows::from_matrix(matrix, classes, options, workers)?;
    let labels = crammer_singer::label_rows(&rows, classes, options.c)?;
    let is_well_conditioned = |(row, &(_, cost)): (usize, &(u32, f64))| {
        cost * f64::from(rows.get(row).squared_norm) <= MAX_F32_CONDITION && cost < 1e12
    };
    let suits_f32 = options.tolerance >= MIN_F32_TOLERANCE
        && labels.iter().enumerate().all(is_well_conditioned);
    let solve = match (suits_f32, classes.len() <= 4) {
        (true, true) => crammer_singer::solve::<f32, 4>,
        (true, false) => crammer_singer::solve::<f32, MAX_LANES>,
        (false, true) => crammer_singer::solve::<f64, 4>,
        (false, false) => crammer_singer::solve::<f64, MAX_LANES>,
    };
    solve(&rows, &labels, classes.len(), options, workers)
}

/// Dual coordinate descent is the faster on text. Where it is slow or too imprecise, as with large
/// costs, large values or a tight tolerance, Newton's method continues from its result.
fn solve_group<const L: usize>(
    rows: &Rows,
    problems: &[Problem<'_>],
    options: &SolverOptions,
    workers: &Workers,
) -> Result<Vec<Fit>> {
    // A spare lane has costs of 0, so its weights stay 0.
    let mut costs = memory::zeros::<[f64; L]>(rows.len())?;
    let mut initial = Vec::new();
    for (lane, problem) in problems.iter().enumerate() {
        for (costs, cost) in
            costs.iter_mut().zip(problem.compute_signed_costs(rows.len(), options.c)?)
        {
            costs[lane] = cost;
        }
        if let Some(weights) = problem.initial_weights {
            if initial.is_empty() {
                initial = memory::zeros::<[f64; L]>(rows.get_width())?;
            }
            let used = &weights[..rows.column_count + usize::from(options.fit_intercept)];
            initial.iter_mut().zip(used).for_each(|(lanes, &weight)| lanes[lane] = weight);
        }
    }
    run_vectorized(
        #[inline(always)]
        || {
            let (tolerance, seed) = (options.tolerance, options.seed);
            let all_converged = &[true; L][..problems.len()];
            if dual::is_well_conditioned(rows, &costs) {
                let limits = (tolerance.max(MIN_F32_TOLERANCE), MAX_EPOCHS);
                let (weights, converged) =
                    dual::solve::<f32, L>(rows, &costs, &initial, limits, seed, workers)?;
                if converged && tolerance >= MIN_F32_TOLERANCE {
                    return split_lanes(rows, &weights, all_converged);
                }
                initial = memory::collect(weights.iter().map(|lanes| lanes.map(f64::from)))?;
            } else if rows.len() < rows.column_count {
                // At large costs, initial weights imply dual variables far from the optimum.
                let limits = (tolerance, MAX_WIDE_EPOCHS);
                let (weights, converged) =
                    dual::solve::<f64, L>(rows, &costs, &[], limits, seed, workers)?;
                if converged {
                    return split_lanes(rows, &weights, all_converged);
                }
                initial = weights;
            } else if initial.is_empty() {
                initial = approach_costs(rows, &costs, workers)?;
            }
            let converged = newton::solve(rows, &costs, &mut initial, options.tolerance, workers)?;
            split_lanes(rows, &initial, &converged[..problems.len()])
        },
    )
}

/// Starting weights from rough solutions at a tenth, a hundredth, ... of large `costs`, which
/// halve the total time of Newton's method.
#[inline(always)]
fn approach_costs<const L: usize>(
    rows: &Rows,
    costs: &[[f64; L]],
    workers: &Workers,
) -> Result<Vec<[f64; L]>> {
    let mean_cost = costs.iter().map(|lanes| lanes[0].abs()).sum::<f64>() / costs.len() as f64;
    let mut weights = memory::zeros(rows.get_width())?;
    for exponent in (1..=mean_cost.log10().round().min(4.0) as i32).rev() {
        let factor = 0.1_f64.powi(exponent);
        let reduced = memory::collect(costs.iter().map(|lanes| lanes.map(|cost| cost * factor)))?;
        newton::solve(rows, &reduced, &mut weights, 0.05, workers)?;
    }
    Ok(weights)
}

/// One fit for each of the first `converged.len()` lanes.
fn split_lanes<T: Float, const L: usize>(
    rows: &Rows,
    weights: &[[T; L]],
    converged: &[bool],
) -> Result<Vec<Fit>> {
    let (columns, intercept) = (&weights[..rows.column_count], weights[rows.column_count]);
    let extract = |(lane, &converged): (usize, &bool)| {
        let weights = memory::collect(columns.iter().map(|lanes| lanes[lane].into()))?;
        Ok(Fit { weights, intercept: intercept[lane].into(), converged })
    };
    converged.iter().enumerate().map(extract).collect()
}
