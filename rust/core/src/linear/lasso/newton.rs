//! A proximal Newton method with an active set.

use super::columns::ColumnMatrix;
use super::loss::Loss;
use super::model::{Coordinate, QuadraticModel};
use crate::linear::{Fit, SolverOptions};
use crate::{Result, Workers, memory};

/// With nearly collinear columns, the estimated decrease is small even far from the optimum. The
/// solver therefore also requires KKT violations below this value, which bounds the duality gap.
const KKT_TOLERANCE: f64 = 0.01;
/// With very large values, rounding error dominates the gradient. The solver then stops after this
/// many full checks without progress.
const MAX_STALLED_STEPS: usize = 5;
const MAX_STEPS: usize = 500;
/// The maximum number of columns added in the first step. The limit quadruples with each step.
const INITIAL_NEW_COLUMNS: usize = 100;
/// A weight that changes no row's score by at least this much is rounding noise, and is dropped.
const MIN_EFFECT: f64 = 1e-7;

pub(super) fn solve(
    columns: &ColumnMatrix,
    loss: Loss,
    initial_weights: Option<&[f64]>,
    options: &SolverOptions,
    workers: &Workers,
) -> Result<Fit> {
    let (mut iterate, mut rng) = (
        Iterate::new(columns, loss, initial_weights, options.fit_intercept)?,
        fastrand::Rng::with_seed(0),
    );
    let (mut active_set, mut buffer, mut max_new_columns) =
        (Vec::new(), Vec::new(), INITIAL_NEW_COLUMNS);
    let (mut decrease, mut full_check_threshold, mut stalled_steps) = (0.0, 0.0, 0);
    for _ in 0..MAX_STEPS {
        // Inactive columns are rechecked only after the estimated decrease has fallen tenfold.
        let is_full_check = decrease <= full_check_threshold;
        if is_full_check {
            active_set = memory::collect(0..columns.len())?;
        }
        let (coordinates, has_all) =
            iterate.select_coordinates(&mut active_set, max_new_columns)?;
        let satisfies_kkt = coordinates.iter().all(|c| c.kkt_violation() <= KKT_TOLERANCE);
        max_new_columns = max_new_columns.saturating_mul(4);
        let mut model =
            QuadraticModel::new(coordinates, columns, &iterate.loss.hessians, &mut buffer)?;
        let tolerance = options.tolerance * iterate.objective;
        decrease = model.estimate_decrease();
        if !(decrease + tolerance).is_finite() {
            break;
        }
        let (is_within_tolerance, has_checked_all) =
            (decrease <= tolerance, is_full_check && has_all);
        if is_within_tolerance
            && has_checked_all
            && (satisfies_kkt || stalled_steps >= MAX_STALLED_STEPS)
        {
            return Ok(iterate.into_fit(true));
        }
        if is_within_tolerance {
            full_check_threshold = f64::INFINITY;
        } else if is_full_check {
            full_check_threshold = decrease / 10.0;
        }

        if !model.run_coordinate_descent(decrease / 100.0, &mut rng, workers)?
            || is_within_tolerance
        {
            model.run_conjugate_gradient(KKT_TOLERANCE / 4.0, workers)?;
        }
        let is_stalled = model.objective_change() >= -tolerance / 100.0;
        stalled_steps = if is_stalled && has_checked_all { stalled_steps + 1 } else { 0 };
        if !iterate.run_line_search(&model.coordinates, workers)? && !is_stalled {
            break;
        }
    }
    Ok(iterate.into_fit(false))
}

/// The current weights, with their row scores, loss derivatives and objective.
struct Iterate<'a> {
    columns: &'a ColumnMatrix,
    weights: Vec<f64>,
    scores: Vec<f64>,
    loss: Loss,
    objective: f64,
}

impl<'a> Iterate<'a> {
    fn new(
        columns: &'a ColumnMatrix,
        mut loss: Loss,
        initial_weights: Option<&[f64]>,
        fit_intercept: bool,
    ) -> Result<Self> {
        let mut weights = memory::zeros(columns.len())?;
        match initial_weights {
            Some(initial) => weights.copy_from_slice(initial),
            None => weights[columns.len() - 1] = loss.solve_intercept_only(),
        }
        if !fit_intercept {
            weights[columns.len() - 1] = 0.0;
        }
        let (mut scores, mut penalty) = (memory::zeros(loss.gradients.len())?, 0.0);
        for (column, &weight) in weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0) {
            columns.get(column).add_to(&mut scores, weight);
            penalty += weight.abs();
        }
        let objective = penalty + loss.evaluate(scores.iter().copied());
        Ok(Self { columns, weights, scores, loss, objective })
    }

    /// Returns the working set (the nonzero weights of `active_set`, plus up to `max_new_columns`
    /// KKT violators) and whether it contains all violators. Removes zero weights with a small
    /// gradient from `active_set`.
    fn select_coordinates(
        &self,
        active_set: &mut Vec<usize>,
        max_new_columns: usize,
    ) -> Result<(Vec<Coordinate>, bool)> {
        let mut coordinates = memory::with_capacity(active_set.len())?;
        active_set.retain(|&column| {
            let (gradient, initial) =
                (self.columns.get(column).dot(&self.loss.gradients), self.weights[column]);
            if initial != 0.0 || gradient.abs() > 1.0 {
                coordinates.push(Coordinate { column, gradient, initial, current: initial });
            }
            initial != 0.0 || gradient.abs() > 0.5
        });
        let max_len =
            max_new_columns.saturating_add(coordinates.iter().filter(|c| c.initial != 0.0).count());
        let has_all = coordinates.len() <= max_len;
        if !has_all {
            let priority = |c: &Coordinate| {
                if c.initial == 0.0 { -c.gradient.abs() } else { f64::MIN }
            };
            coordinates.select_nth_unstable_by(max_len, |a, b| priority(a).total_cmp(&priority(b)));
            coordinates.truncate(max_len);
        }
        Ok((coordinates, has_all))
    }

    /// Applies `updates` with a backtracking (Armijo) line search. Returns false if no step size
    /// decreases the objective sufficiently.
    fn run_line_search(&mut self, updates: &[Coordinate], workers: &Workers) -> Result<bool> {
        let mut score_steps = memory::zeros(self.scores.len())?;
        for c in updates.iter().filter(|c| c.current != c.initial) {
            self.columns.get(c.column).add_to(&mut score_steps, c.current - c.initial);
        }
        let predicted_change: f64 = updates.iter().map(Coordinate::linear_change).sum();
        for step_size in (0..60).map(|halvings| 0.5_f64.powi(halvings)) {
            workers.check_interrupt()?;
            let weight = |c: &Coordinate| step_size * c.current + (1.0 - step_size) * c.initial;
            let scores = (self.scores.iter().zip(&score_steps))
                .map(|(score, score_step)| score + step_size * score_step);
            // `updates` contains every nonzero weight.
            let penalty: f64 = updates.iter().map(|c| weight(c).abs()).sum();
            let objective = penalty + self.loss.evaluate(scores.clone());
            if objective < self.objective + 0.01 * step_size * predicted_change.min(0.0) {
                (self.scores, self.objective) = (memory::collect(scores)?, objective);
                updates.iter().for_each(|c| self.weights[c.column] = weight(c));
                return Ok(true);
            }
        }
        self.loss.evaluate(self.scores.iter().copied());
        Ok(false)
    }

    fn into_fit(mut self, converged: bool) -> Fit {
        let intercept = self.weights.pop().unwrap_or_default();
        for (column, weight) in self.weights.iter_mut().enumerate().filter(|(_, w)| **w != 0.0) {
            if self.columns.get(column).values.iter().all(|value| value * weight.abs() < MIN_EFFECT)
            {
                *weight = 0.0;
            }
        }
        Fit { weights: self.weights, intercept, converged }
    }
}
