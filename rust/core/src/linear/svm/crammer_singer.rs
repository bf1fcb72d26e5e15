//! The sequential dual method for the Crammer-Singer SVM (Keerthi et al. 2008).
//!
//! Each row divides its cost among the classes, as `shares` ≥ 0. A class's weights are Σ x times
//! the row's cost, if it is the row's class, minus its share. The dual maximizes the sum of the
//! wrong classes' shares minus ½Σ‖w‖².

use std::array::from_fn;

use super::rows::{Float, Rows, blend, dot_lanes};
use super::split_lanes;
use crate::bits::run_vectorized;
use crate::error::ensure;
use crate::linear::{Fit, Problem, SolverOptions};
use crate::{Result, Workers, memory};

/// The work limit, in passes over all rows.
const MAX_PASSES: usize = 100_000;
/// A round takes this fraction of the work so far, which bounds the cost of checking the gap.
const ROUND_GROWTH: f64 = 0.15;
/// Rows share their frequent columns, so a step that is optimal alone is too short.
const OVER_RELAXATION: f64 = 1.5;
/// Scores are uncertain by about this times the square root of the relative gap.
const LEAD_FACTOR: f64 = 0.3;
const MAX_SNAPSHOTS: usize = 32;
/// A snapshot is taken after at least this many stored values per weight.
const VALUES_PER_SNAPSHOT: usize = 8;

/// Each row's class and cost. A row that is in no class has a cost of 0.
pub(super) fn label_rows(rows: &Rows, classes: &[Problem<'_>], c: f64) -> Result<Vec<(u32, f64)>> {
    ensure!(classes.len() >= 2, "Crammer-Singer needs at least 2 classes, not {}", classes.len());
    let mut labels = memory::collect(std::iter::repeat_n((0, 0.0), rows.len()))?;
    for (class, problem) in (0..).zip(classes) {
        for row in problem.positives.iter().map(|&row| row as usize) {
            ensure!(
                labels[row].1 == 0.0,
                "row {row} is in several classes, but Crammer-Singer needs one"
            );
            labels[row] = (class, problem.get_cost(row, true, c));
        }
    }
    Ok(labels)
}

pub(super) fn solve<T: Float, const L: usize>(
    rows: &Rows,
    labels: &[(u32, f64)],
    class_count: usize,
    options: &SolverOptions,
    workers: &Workers,
) -> Result<Vec<Fit>> {
    let mut solver = Solver::<T, L>::new(rows, labels, class_count, workers)?;
    let mut rng = fastrand::Rng::with_seed(options.seed);
    let mut average = memory::zeros(solver.weights.len())?;
    let mut active = memory::collect(0..rows.len() as u32)?;
    let (mut visit_count, mut converged) = (0, false);
    while !converged && visit_count < MAX_PASSES.saturating_mul(rows.len()) {
        let budget = ((visit_count as f64 * ROUND_GROWTH) as usize).max(2 * rows.len());
        let (primal, dual, leads) = run_vectorized(
            #[inline(always)]
            || {
                solver.run_round(&mut active, budget, &mut average, &mut rng)?;
                let (primal, leads) = solver.compute_primal(&average)?;
                Ok((primal, solver.compute_dual(), leads))
            },
        )?;
        let gap = primal - dual;
        converged = gap <= options.tolerance * dual;
        // A row that gives its whole cost to one class, by a wide lead, is unlikely to change.
        let min_lead = (LEAD_FACTOR * (gap / dual).abs().sqrt()).min(1.0);
        active.clear();
        active.extend((0..).zip(leads).filter(|&(_, lead)| lead < min_lead).map(|(row, _)| row));
        visit_count += budget;
    }
    let mut fits = Vec::new();
    for (block, weights) in average.chunks(rows.get_width()).enumerate() {
        fits.extend(split_lanes(rows, weights, &[converged; L][..L.min(class_count - block * L)])?);
    }
    Ok(fits)
}

struct Solver<'a, T, const L: usize> {
    rows: &'a Rows,
    labels: &'a [(u32, f64)],
    workers: &'a Workers,
    /// For each block of `L` classes, all its weights.
    weights: Vec<[T; L]>,
    /// For each row, its blocks.
    shares: Vec<[f64; L]>,
    /// By block: 1 for a class, and minus infinity for a spare lane.
    margins: Vec<[f64; L]>,
    /// The current row's score for each class, plus a margin of 1 for the wrong ones.
    scores: Vec<[f64; L]>,
}

impl<'a, T: Float, const L: usize> Solver<'a, T, L> {
    fn new(
        rows: &'a Rows,
        labels: &'a [(u32, f64)],
        class_count: usize,
        workers: &'a Workers,
    ) -> Result<Self> {
        let block_count = class_count.div_ceil(L);
        let mut shares = memory::zeros::<[f64; L]>(rows.len().saturating_mul(block_count))?;
        for (row, (&(class, cost), shares)) in
            labels.iter().zip(shares.chunks_mut(block_count)).enumerate()
        {
            // An empty row has a loss of 1 whatever the weights, so its share is final.
            let owner =
                (class as usize + usize::from(rows.get(row).squared_norm == 0.0)) % class_count;
            shares.as_flattened_mut()[owner] = cost;
        }
        let mut margins = vec![[f64::NEG_INFINITY; L]; block_count];
        margins.as_flattened_mut()[..class_count].fill(1.0);
        let weights = memory::zeros(rows.get_width().saturating_mul(block_count))?;
        Ok(Self { rows, labels, workers, weights, shares, scores: margins.clone(), margins })
    }

    /// Updates `active` rows about `budget` times in all, and sets `average` to the mean weights.
    #[inline(always)]
    fn run_round(
        &mut self,
        active: &mut [u32],
        budget: usize,
        average: &mut [[T; L]],
        rng: &mut fastrand::Rng,
    ) -> Result<()> {
        let rows = self.rows;
        let rows_per_snapshot =
            VALUES_PER_SNAPSHOT * rows.get_width() * rows.len() / rows.nnz.max(1);
        let interval = (budget / MAX_SNAPSHOTS).max(rows_per_snapshot);
        let epoch_count = budget.div_ceil(active.len().max(1));
        let (mut remaining, mut next_snapshot, mut snapshot_count) =
            (epoch_count * active.len(), interval, 0.0);
        let mut pending_work = 0;
        for _ in 0..epoch_count {
            rng.shuffle(active);
            for (position, &row) in active.iter().enumerate() {
                rows.prefetch_ahead(active, position, &self.shares, self.scores.len());
                self.workers.check_interrupt_after(
                    &mut pending_work,
                    rows.get(row as usize).nnz() * self.scores.len(),
                )?;
                self.update_row(row as usize);
                (remaining, next_snapshot) = (remaining - 1, next_snapshot.saturating_sub(1));
                if remaining == 0 || next_snapshot == 0 {
                    (snapshot_count, next_snapshot) = (snapshot_count + 1.0, interval);
                    let [keep, add] =
                        [1.0 - 1.0 / snapshot_count, 1.0 / snapshot_count].map(T::from_f64);
                    blend(average, [keep; L], &self.weights, [add; L]);
                }
            }
        }
        if active.is_empty() {
            average.copy_from_slice(&self.weights);
        }
        Ok(())
    }

    /// Sets `scores` from `weights`, by default the current ones.
    #[inline(always)]
    fn compute_scores(&mut self, row: usize, weights: Option<&[[T; L]]>) {
        let (weights, width) = (weights.unwrap_or(&self.weights), self.rows.get_width());
        let class = self.labels[row].0 as usize;
        for (block, scores) in self.scores.iter_mut().enumerate() {
            let (products, margins) =
                (self.rows.get(row).dot(&weights[block * width..]), self.margins[block]);
            *scores = from_fn(|l| {
                products[l].into() + if block * L + l == class { 0.0 } else { margins[l] }
            });
        }
    }

    /// Raises the dual over one row's shares: a projection onto a simplex.
    #[inline(always)]
    fn update_row(&mut self, index: usize) {
        let (row, cost) = (self.rows.get(index), self.labels[index].1);
        if cost == 0.0 || row.squared_norm == 0.0 {
            return;
        }
        self.compute_scores(index, None);
        let shares = &mut self.shares[index * self.scores.len()..][..self.scores.len()];
        let step_size = OVER_RELAXATION / f64::from(row.squared_norm);
        for block in 0..shares.len() {
            self.scores[block] =
                from_fn(|lane| shares[block][lane] + self.scores[block][lane] * step_size);
        }
        project_onto_simplex(&mut self.scores, cost);
        for (block, weights) in self.weights.chunks_exact_mut(self.rows.get_width()).enumerate() {
            let changes: [f64; L] = from_fn(|lane| shares[block][lane] - self.scores[block][lane]);
            if changes.iter().fold(false, |any, &change| any | (change != 0.0)) {
                row.add_to(weights, changes.map(T::from_f64));
                shares[block] = self.scores[block];
            }
        }
    }

    /// The dual objective, a lower bound on the optimum.
    #[inline(always)]
    fn compute_dual(&self) -> f64 {
        let rows = self.shares.chunks(self.scores.len()).zip(self.labels);
        let wrong: f64 =
            rows.map(|(shares, &(class, cost))| cost - shares.as_flattened()[class as usize]).sum();
        wrong - 0.5 * dot_lanes(&self.weights, &self.weights).iter().sum::<f64>()
    }

    /// The primal objective at `weights`, and for each row the lead of the class that has its whole
    /// cost, or minus infinity if none has.
    #[inline(always)]
    fn compute_primal(&mut self, weights: &[[T; L]]) -> Result<(f64, Vec<f64>)> {
        let mut primal = 0.5 * dot_lanes(weights, weights).iter().sum::<f64>();
        let (mut leads, mut pending_work) = (memory::zeros(self.rows.len())?, 0);
        for (row, (&(class, cost), lead)) in self.labels.iter().zip(&mut leads).enumerate() {
            self.workers.check_interrupt_after(
                &mut pending_work,
                self.rows.get(row).nnz() * self.scores.len(),
            )?;
            self.compute_scores(row, Some(weights));
            let (scores, shares) =
                (self.scores.as_flattened(), self.shares[row * self.scores.len()..].as_flattened());
            let (mut owner, mut others) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
            for (&score, &share) in scores.iter().zip(shares) {
                let is_owner = share == cost;
                owner = if is_owner & (score > owner) { score } else { owner };
                others = if !is_owner & (score > others) { score } else { others };
            }
            primal += cost * (owner.max(others) - scores[class as usize]);
            *lead = owner - others;
        }
        Ok((primal, leads))
    }
}

/// Replaces `values` with the nearest non-negative ones that sum to `total` (Michelot 1986).
#[inline(always)]
fn project_onto_simplex<const L: usize>(values: &mut [[f64; L]], total: f64) {
    let largest =
        values.as_flattened().iter().fold(f64::NEG_INFINITY, |a, &b| if b > a { b } else { a });
    // Relative to the largest, so that large values cannot absorb the total.
    values.iter_mut().for_each(|lanes| *lanes = lanes.map(|value| value - largest));
    let (mut threshold, mut previous_count) = (-total, 0.0);
    loop {
        let (mut sums, mut counts) = ([0.0; L], [0.0; L]);
        for lanes in &*values {
            sums = from_fn(|l| sums[l] + if lanes[l] > threshold { lanes[l] } else { 0.0 });
            counts = from_fn(|l| counts[l] + if lanes[l] > threshold { 1.0 } else { 0.0 });
        }
        let count: f64 = counts.iter().sum();
        if count <= 1.0 || count == previous_count {
            break;
        }
        (threshold, previous_count) =
            (threshold.max((sums.iter().sum::<f64>() - total) / count), count);
    }
    values
        .iter_mut()
        .for_each(|lanes| *lanes = lanes.map(|v| if v > threshold { v - threshold } else { 0.0 }));
}
