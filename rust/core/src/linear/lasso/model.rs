//! The quadratic approximation of the loss on a working set, and two solvers that minimize it.

use super::columns::{Column, ColumnMatrix};
use crate::{Result, Workers, memory};

/// The maximum number of passes over the columns, for each solver.
const MAX_PASSES: usize = 100;
const MAX_MOMENTUM: f64 = 0.9;

/// A weight in the working set.
pub(super) struct Coordinate {
    pub column: usize,
    /// The gradient of the loss at `initial`.
    pub gradient: f64,
    pub initial: f64,
    pub current: f64,
}

impl Coordinate {
    /// The violation of the KKT optimality condition; at most 0 at the optimum.
    pub fn kkt_violation(&self) -> f64 {
        match self.initial == 0.0 {
            true => self.gradient.abs() - 1.0,
            false => (self.gradient + self.initial.signum()).abs(),
        }
    }

    /// The change in the objective under a first-order approximation of the loss.
    pub fn linear_change(&self) -> f64 {
        self.gradient * (self.current - self.initial) + (self.current.abs() - self.initial.abs())
    }
}

pub(super) struct QuadraticModel<'a> {
    pub coordinates: Vec<Coordinate>,
    /// Each coordinate's column, scaled by the square roots of the row Hessians, and its Hessian
    /// diagonal entry.
    columns: Vec<(Column<'a>, f64)>,
    /// The sum of `columns`, each multiplied by its coordinate's `current - initial`.
    score_deltas: Vec<f64>,
}

impl<'a> QuadraticModel<'a> {
    /// Builds the model for the row `hessians`. The scaled values are stored in `buffer`.
    pub fn new(
        coordinates: Vec<Coordinate>,
        matrix: &'a ColumnMatrix,
        hessians: &[f64],
        buffer: &'a mut Vec<f64>,
    ) -> Result<Self> {
        let roots = memory::collect(hessians.iter().map(|hessian| hessian.sqrt()))?;
        let unscaled = || coordinates.iter().map(|c| matrix.get(c.column));
        buffer.clear();
        memory::reserve(buffer, unscaled().map(|column| column.rows.len()).sum())?;
        for Column { rows, values } in unscaled() {
            buffer.extend((rows.iter().zip(values)).map(|(&row, v)| v * roots[row as usize]));
        }
        let mut remaining = &buffer[..];
        let columns = memory::collect(unscaled().map(|Column { rows, .. }| {
            let values =
                remaining.split_off(..rows.len()).expect("buffer has one value per column entry");
            (Column { rows, values }, squared_norm(values) + f64::MIN_POSITIVE)
        }))?;
        let score_deltas = memory::zeros(hessians.len())?;
        Ok(Self { coordinates, columns, score_deltas })
    }

    /// Sums the objective decrease that each coordinate would achieve if optimized alone.
    pub fn estimate_decrease(&self) -> f64 {
        let decrease = |(c, (_, hessian)): (&Coordinate, &_)| {
            minimize_coordinate(c.initial, c.gradient, *hessian).1
        };
        self.coordinates.iter().zip(&self.columns).map(decrease).sum()
    }

    /// Runs coordinate descent until a sweep decreases the objective by at most `tolerance`.
    /// Returns whether it converged.
    pub fn run_coordinate_descent(
        &mut self,
        tolerance: f64,
        rng: &mut fastrand::Rng,
        workers: &Workers,
    ) -> Result<bool> {
        let mut order = memory::collect(0..self.coordinates.len())?;
        let mut previous = memory::collect(self.coordinates.iter().map(|c| c.current))?;
        let mut previous_score_deltas = memory::zeros(self.score_deltas.len())?;
        let (mut value, mut descents) = (0.0, 0.0);
        for _ in 0..MAX_PASSES {
            workers.check_interrupt()?;
            // Nesterov momentum, restarted when the objective increases.
            let momentum = f64::min(descents / (descents + 3.0), MAX_MOMENTUM);
            self.apply_momentum(momentum, &mut previous, &mut previous_score_deltas);
            // Non-negative columns are positively correlated, so a fixed order converges slowly.
            rng.shuffle(&mut order);
            let decrease = self.sweep_coordinates(&mut order);
            let before = std::mem::replace(&mut value, self.objective_change());
            descents = if value <= before { descents + 1.0 } else { 0.0 };
            if decrease == 0.0 || decrease <= tolerance && value < 0.0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs conjugate gradients on the nonzero weights until no KKT violation exceeds `tolerance`.
    /// It handles ill-conditioned problems on which coordinate descent is slow, but a weight that
    /// reaches 0 stays at 0.
    pub fn run_conjugate_gradient(&mut self, tolerance: f64, workers: &Workers) -> Result<()> {
        let mut gradients = memory::zeros::<f64>(self.coordinates.len())?;
        let mut direction = memory::zeros::<f64>(gradients.len())?;
        let mut score_steps = memory::zeros::<f64>(self.score_deltas.len())?;
        let mut last_norm = f64::INFINITY;
        for _ in 0..MAX_PASSES {
            workers.check_interrupt()?;
            let (coordinates, columns) = (&mut self.coordinates, &self.columns);
            let mut norm = 0.0;
            for ((gradient, c), (column, hessian)) in
                gradients.iter_mut().zip(&*coordinates).zip(columns)
            {
                *gradient = if c.current == 0.0 {
                    0.0
                } else {
                    c.gradient + c.current.signum() + column.dot(&self.score_deltas)
                };
                norm += *gradient * *gradient / hessian;
            }
            if gradients.iter().all(|gradient| gradient.abs() <= tolerance) {
                break;
            }
            score_steps.fill(0.0);
            let mut descent = 0.0;
            for ((d, gradient), (column, hessian)) in
                direction.iter_mut().zip(&gradients).zip(columns)
            {
                *d = *d * (norm / last_norm) - gradient / hessian;
                descent -= *d * gradient;
                if *d != 0.0 {
                    column.add_to(&mut score_steps, *d);
                }
            }
            let step_to_zero = |c: &Coordinate, d: f64| {
                if d != 0.0 && c.current.signum() != d.signum() {
                    -c.current / d
                } else {
                    f64::INFINITY
                }
            };
            let unconstrained_step = descent / squared_norm(&score_steps);
            let step = (coordinates.iter().zip(&direction))
                .fold(unconstrained_step, |step, (c, &d)| step.min(step_to_zero(c, d)));
            if !(step > 0.0 && step.is_finite()) {
                break;
            }
            for (c, &d) in coordinates.iter_mut().zip(&direction) {
                c.current = if step_to_zero(c, d) <= step { 0.0 } else { c.current + step * d };
            }
            (self.score_deltas.iter_mut().zip(&score_steps))
                .for_each(|(score_deltas, score_step)| *score_deltas += step * score_step);
            // Restart when a weight reaches 0, because earlier directions are no longer conjugate.
            last_norm = if step < unconstrained_step { f64::INFINITY } else { norm };
        }
        Ok(())
    }

    /// Minimizes over each coordinate in `order`, and removes those that remain 0. Returns the
    /// total decrease.
    fn sweep_coordinates(&mut self, order: &mut Vec<usize>) -> f64 {
        let mut total_decrease = 0.0;
        order.retain(|&index| {
            let (coordinate, (column, hessian)) =
                (&mut self.coordinates[index], self.columns[index]);
            let gradient = coordinate.gradient + column.dot(&self.score_deltas);
            let (weight, (current, decrease)) =
                (coordinate.current, minimize_coordinate(coordinate.current, gradient, hessian));
            if current != weight {
                column.add_to(&mut self.score_deltas, current - weight);
                (coordinate.current, total_decrease) = (current, total_decrease + decrease);
            }
            current != 0.0 || weight != 0.0
        });
        total_decrease
    }

    /// Extrapolates from the previous iterate by `momentum`, clipping at 0 any weight that would
    /// change sign.
    fn apply_momentum(
        &mut self,
        momentum: f64,
        previous: &mut [f64],
        previous_score_deltas: &mut [f64],
    ) {
        let extrapolate = |current: &mut f64, previous: &mut f64| {
            *current += momentum * (*current - std::mem::replace(previous, *current));
        };
        (self.score_deltas.iter_mut().zip(previous_score_deltas))
            .for_each(|(current, previous)| extrapolate(current, previous));
        for ((c, (column, _)), previous) in
            self.coordinates.iter_mut().zip(&self.columns).zip(previous)
        {
            extrapolate(&mut c.current, previous);
            if c.current != 0.0 && (*previous == 0.0 || c.current.signum() != previous.signum()) {
                column.add_to(&mut self.score_deltas, -std::mem::take(&mut c.current));
            }
        }
    }

    /// The model's change in the objective, relative to the initial weights.
    pub fn objective_change(&self) -> f64 {
        let linear: f64 = self.coordinates.iter().map(Coordinate::linear_change).sum();
        linear + squared_norm(&self.score_deltas) / 2.0
    }
}

/// Minimizes the model over one weight by soft thresholding. Returns the new weight and the
/// decrease.
#[inline(always)]
fn minimize_coordinate(weight: f64, gradient: f64, hessian: f64) -> (f64, f64) {
    let target = hessian * weight - gradient;
    let minimizer = (target - target.clamp(-1.0, 1.0)) / hessian;
    let step = minimizer - weight;
    (minimizer, weight.abs() - minimizer.abs() - step * (gradient + hessian * step / 2.0))
}

fn squared_norm(values: &[f64]) -> f64 {
    let (steps, rest) = values.as_chunks::<8>();
    let add =
        |sums: [f64; 8], step: &[f64; 8]| std::array::from_fn(|i| sums[i] + step[i] * step[i]);
    let sums = steps.iter().fold([0.0; 8], add);
    sums.into_iter().chain(rest.iter().map(|value| value * value)).sum()
}
