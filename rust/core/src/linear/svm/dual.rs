//! Dual coordinate descent for the squared hinge loss (Hsieh et al. 2008), in lanes.
//!
//! The dual maximizes Σα − ½‖w‖² − Σα²/(4 cost), with w = Σ α y x and α ≥ 0.

use std::array::from_fn;

use super::MAX_F32_CONDITION;
use super::rows::{Float, Rows, blend, dot_lanes};
use crate::{Result, Workers, memory};

/// Costs outside this factor of 1 would leave the range of `f32`.
const MAX_COST: f64 = 1e12;
/// Rows share their frequent columns, so a step that is optimal alone is too short.
const OVER_RELAXATION: f64 = 1.4;
/// How often an epoch visits a row of average cost, before rounding.
const MEAN_VISITS: f64 = 1.4;
/// A row whose α is 0 in every lane is visited only once in this many epochs.
const INACTIVE_PERIOD: usize = 3;
const MAX_SNAPSHOTS: usize = 16;
/// A snapshot is taken after at least this many stored values per weight.
const VALUES_PER_SNAPSHOT: usize = 20;

/// Whether `f32` is precise enough for these signed `costs`.
pub(super) fn is_well_conditioned<const L: usize>(rows: &Rows, costs: &[[f64; L]]) -> bool {
    costs.iter().enumerate().all(|(row, costs)| {
        let max_cost = MAX_COST.min(MAX_F32_CONDITION / f64::from(rows.get(row).squared_norm));
        costs.iter().all(|cost| *cost == 0.0 || (1.0 / MAX_COST..=max_cost).contains(&cost.abs()))
    })
}

/// Returns the weights, and whether every lane is within the tolerance of its optimum.
#[inline(always)]
pub(super) fn solve<T: Float, const L: usize>(
    rows: &Rows,
    costs: &[[f64; L]],
    initial: &[[f64; L]],
    (tolerance, max_epochs): (f64, usize),
    seed: u64,
    workers: &Workers,
) -> Result<(Vec<[T; L]>, bool)> {
    let mut solver = Solver::<T, L>::new(rows, costs, initial, workers)?;
    let mut rng = fastrand::Rng::with_seed(seed);
    let schedule = schedule_rows(rows, costs)?;
    let mut order = memory::with_capacity(schedule.len())?;
    // Where rows outnumber columns, each step disturbs the frequent columns' weights. The mean of
    // an epoch's snapshots is then much closer to the optimum than its last weights are.
    let snapshot_count =
        (rows.nnz / (VALUES_PER_SNAPSHOT * rows.get_width())).clamp(1, MAX_SNAPSHOTS);
    let mut average = memory::zeros(if snapshot_count > 1 { rows.get_width() } else { 0 })?;
    let (mut dual, mut converged) = (solver.compute_dual(), false);
    for epoch in 0..max_epochs {
        let is_due = |row: usize| epoch < 2 || (epoch + row).is_multiple_of(INACTIVE_PERIOD);
        order.clear();
        order.extend(
            schedule.iter().filter(|&&row| solver.is_active[row as usize] | is_due(row as usize)),
        );
        rng.shuffle(&mut order);
        let previous = dual;
        for (index, part) in order.chunks(order.len().div_ceil(snapshot_count).max(1)).enumerate() {
            let (gains, fraction) =
                (solver.update_rows(part)?, T::from_f64(1.0 / (index + 1) as f64));
            dual = from_fn(|lane| dual[lane] + gains[lane].into());
            blend(&mut average, [T::one() - fraction; L], &solver.weights, [fraction; L]);
        }
        // The gap costs a pass, so it is computed only once the dual has almost stopped rising.
        if (0..L).all(|lane| dual[lane] - previous[lane] <= tolerance * dual[lane]) {
            dual = solver.compute_dual();
            let primal = solver.compute_primal(if snapshot_count > 1 {
                &average
            } else {
                &solver.weights
            })?;
            converged = (0..L).all(|lane| primal[lane] - dual[lane] <= tolerance * dual[lane]);
            if converged {
                break;
            }
        }
    }
    let weights = if snapshot_count > 1 { average } else { solver.weights };
    Ok((weights, converged))
}

/// One epoch's rows. A row converges more slowly the larger its cost is, so it is repeated.
fn schedule_rows<const L: usize>(rows: &Rows, costs: &[[f64; L]]) -> Result<Vec<u32>> {
    let conditions = memory::collect(costs.iter().enumerate().map(|(row, costs)| {
        let cost = costs.iter().fold(0.0, |largest: f64, cost| largest.max(cost.abs()));
        if cost > 0.0 { 1.0 + 2.0 * cost * f64::from(rows.get(row).squared_norm) } else { 0.0 }
    }))?;
    let used_count = conditions.iter().filter(|&&condition| condition > 0.0).count();
    let scale = MEAN_VISITS * used_count as f64 / conditions.iter().sum::<f64>();
    let mut schedule = memory::with_capacity(3 * used_count)?;
    for (row, condition) in (0..).zip(conditions).filter(|&(_, condition)| condition > 0.0) {
        schedule.extend(std::iter::repeat_n(row, ((scale * condition + 0.5) as usize).max(1)));
    }
    Ok(schedule)
}

#[derive(Clone, Copy)]
struct RowState<T: Float, const L: usize> {
    alphas: [T; L],
    /// y/(2 cost), or 0 for a row without cost.
    diagonals: [T; L],
}

struct Solver<'a, T: Float, const L: usize> {
    rows: &'a Rows,
    workers: &'a Workers,
    states: Vec<RowState<T, L>>,
    /// Whether a row has any α above 0.
    is_active: Vec<bool>,
    weights: Vec<[T; L]>,
}

impl<'a, T: Float, const L: usize> Solver<'a, T, L> {
    #[inline(always)]
    fn new(
        rows: &'a Rows,
        costs: &[[f64; L]],
        initial: &[[f64; L]],
        workers: &'a Workers,
    ) -> Result<Self> {
        let mut states = memory::collect(costs.iter().map(|costs| RowState {
            alphas: [T::zero(); L],
            diagonals: costs.map(|cost| T::from_f64(if cost == 0.0 { 0.0 } else { 0.5 / cost })),
        }))?;
        let (mut weights, mut pending_work) = (memory::zeros(rows.get_width())?, 0);
        // At the optimum, α is twice the cost times the hinge loss.
        for (index, state) in states.iter_mut().enumerate().filter(|_| !initial.is_empty()) {
            let (row, costs) = (rows.get(index), costs[index]);
            workers.check_interrupt_after(&mut pending_work, row.nnz())?;
            let scores = row.dot(initial);
            // A larger loss comes from poor weights, which should not dominate the start.
            let hinges: [f64; L] =
                from_fn(|l| (1.0 - costs[l].signum() * scores[l]).clamp(0.0, 4.0));
            let factors = from_fn(|lane| T::from_f64(2.0 * costs[lane] * hinges[lane]));
            row.add_to(&mut weights, factors);
            state.alphas = factors.map(T::abs);
        }
        Ok(Self { rows, workers, states, is_active: memory::zeros(rows.len())?, weights })
    }

    /// Raises the dual along each row of `order` in turn, and returns its increase.
    #[inline(always)]
    fn update_rows(&mut self, order: &[u32]) -> Result<[T; L]> {
        let (zero, half, one) = (T::zero(), T::from_f64(0.5), T::one());
        let (mut gains, mut pending_work) = ([zero; L], 0);
        for (position, &index) in order.iter().enumerate() {
            self.rows.prefetch_ahead(order, position, &self.states, 1);
            let (row, state) = (self.rows.get(index as usize), &mut self.states[index as usize]);
            self.workers.check_interrupt_after(&mut pending_work, row.nnz())?;
            let RowState { alphas, diagonals } = *state;
            let signs = diagonals.map(|diagonal| one.copysign(diagonal));
            let curvatures = diagonals.map(|diagonal| diagonal.abs() + row.squared_norm.into());
            let step_sizes: [T; L] = from_fn(|l| {
                if diagonals[l] == zero {
                    zero
                } else {
                    T::from_f64(OVER_RELAXATION) / curvatures[l]
                }
            });
            let scores = row.dot(&self.weights);
            let gradients: [T; L] =
                from_fn(|l| one - alphas[l] * diagonals[l].abs() - signs[l] * scores[l]);
            let steps: [T; L] = from_fn(|lane| {
                let (step, limit) = (gradients[lane] * step_sizes[lane], -alphas[lane]);
                if step > limit { step } else { limit }
            });
            if is_nonzero(steps) {
                row.add_to(&mut self.weights, from_fn(|lane| steps[lane] * signs[lane]));
                state.alphas = from_fn(|lane| alphas[lane] + steps[lane]);
                gains = from_fn(|l| {
                    gains[l] + steps[l] * (gradients[l] - half * steps[l] * curvatures[l])
                });
            }
            self.is_active[index as usize] = is_nonzero(state.alphas);
        }
        Ok(gains)
    }

    /// The dual objective, a lower bound on the optimum.
    #[inline(always)]
    fn compute_dual(&self) -> [f64; L] {
        let mut dual = dot_lanes(&self.weights, &self.weights).map(|norm| -0.5 * norm);
        for RowState { alphas, diagonals } in &self.states {
            dual = from_fn(|l| {
                let (alpha, diagonal): (f64, f64) = (alphas[l].into(), diagonals[l].into());
                dual[l] + alpha * (1.0 - 0.5 * alpha * diagonal.abs())
            });
        }
        dual
    }

    /// The primal objective at `weights`, an upper bound on the optimum.
    #[inline(always)]
    fn compute_primal(&self, weights: &[[T; L]]) -> Result<[f64; L]> {
        let (mut primal, mut pending_work) =
            (dot_lanes(weights, weights).map(|norm| 0.5 * norm), 0);
        for (index, RowState { diagonals, .. }) in self.states.iter().enumerate() {
            let row = self.rows.get(index);
            self.workers.check_interrupt_after(&mut pending_work, row.nnz())?;
            let scores = row.dot(weights);
            let losses: [T; L] = from_fn(|lane| {
                let hinge = T::one() - T::one().copysign(diagonals[lane]) * scores[lane];
                let loss = T::from_f64(0.5) * hinge * hinge / diagonals[lane].abs();
                if (hinge > T::zero()) & !diagonals[lane].is_zero() { loss } else { T::zero() }
            });
            primal = from_fn(|lane| primal[lane] + losses[lane].into());
        }
        Ok(primal)
    }
}

/// Whether any lane is nonzero. It does not short-circuit, so it vectorizes.
#[inline(always)]
fn is_nonzero<T: Float, const L: usize>(lanes: [T; L]) -> bool {
    lanes.iter().fold(false, |any, &lane| any | !lane.is_zero())
}
