//! A truncated Newton method for the primal squared hinge loss, in `f64` lanes.
//!
//! With α = 2 cost · hinge, the duality gap at w is exactly ½‖gradient‖².

use std::array::from_fn;

use super::rows::{Rows, blend, dot_lanes};
use crate::{Result, Workers, memory};

const MAX_STEPS: usize = 300;
const MAX_CONJUGATE_GRADIENT_STEPS: usize = 500;
/// Conjugate gradients stop once the squared residual has fallen by this factor.
const RESIDUAL_REDUCTION: f64 = 0.003;
/// The weight of the Hessian's diagonal in the preconditioner, beside the identity. The full
/// diagonal would spread out the many eigenvalues that are exactly 1.
const DIAGONAL_WEIGHT: f64 = 0.01;

/// Improves `weights`, and returns whether each lane is within `tolerance` of its optimum.
#[inline(always)]
pub(super) fn solve<const L: usize>(
    rows: &Rows,
    costs: &[[f64; L]],
    weights: &mut [[f64; L]],
    tolerance: f64,
    workers: &Workers,
) -> Result<[bool; L]> {
    let mut solver = Solver {
        rows,
        costs,
        workers,
        margins: memory::zeros(rows.len())?,
        curvatures: memory::zeros(rows.len())?,
    };
    let mut previous = [f64::INFINITY; L];
    for step in 0.. {
        let (objective, gradient, preconditioner) = solver.evaluate(weights)?;
        let gaps = dot_lanes(&gradient, &gradient).map(|norm| 0.5 * norm);
        let converged: [bool; L] = from_fn(|l| gaps[l] <= tolerance * (objective[l] - gaps[l]));
        // A lane whose objective no longer falls has reached the limit of precision.
        let is_active: [bool; L] =
            from_fn(|lane| !converged[lane] && objective[lane] < previous[lane]);
        if step == MAX_STEPS || !is_active.contains(&true) {
            return Ok(converged);
        }
        let direction = solver.find_direction(gradient, &preconditioner, is_active)?;
        let step_sizes = solver.search_line(weights, &direction)?;
        blend(weights, [1.0; L], &direction, step_sizes);
        previous = objective;
    }
    unreachable!("the loop returns at MAX_STEPS")
}

type Lanes<const L: usize> = Vec<[f64; L]>;

struct Solver<'a, const L: usize> {
    rows: &'a Rows,
    /// Negative for the negative rows.
    costs: &'a [[f64; L]],
    workers: &'a Workers,
    margins: Lanes<L>,
    /// The second derivative of each row's loss.
    curvatures: Lanes<L>,
}

impl<const L: usize> Solver<'_, L> {
    /// Returns the objective, its gradient and the diagonal preconditioner at `weights`.
    #[inline(always)]
    fn evaluate(&mut self, weights: &[[f64; L]]) -> Result<([f64; L], Lanes<L>, Lanes<L>)> {
        let mut objective = dot_lanes(weights, weights).map(|norm| 0.5 * norm);
        let mut gradient = memory::collect(weights.iter().copied())?;
        let mut diagonal = memory::collect(weights.iter().map(|_| [1.0; L]))?;
        let mut pending_work = 0;
        for (index, costs) in self.costs.iter().enumerate() {
            let row = self.rows.get(index);
            self.workers.check_interrupt_after(&mut pending_work, 4 * row.nnz())?;
            let scores = row.dot(weights);
            let margins: [f64; L] = from_fn(|lane| costs[lane].signum() * scores[lane]);
            let hinges = margins.map(|margin| (1.0 - margin).max(0.0));
            let curvatures = from_fn(|l| if hinges[l] > 0.0 { 2.0 * costs[l].abs() } else { 0.0 });
            objective = from_fn(|l| objective[l] + costs[l].abs() * hinges[l] * hinges[l]);
            row.add_to(&mut gradient, from_fn(|lane| -2.0 * costs[lane] * hinges[lane]));
            row.add_squares_to(&mut diagonal, curvatures.map(|c: f64| DIAGONAL_WEIGHT * c));
            (self.margins[index], self.curvatures[index]) = (margins, curvatures);
        }
        diagonal.iter_mut().for_each(|lanes| *lanes = lanes.map(f64::recip));
        Ok((objective, gradient, diagonal))
    }

    /// Approximates −Hessian⁻¹ · gradient by preconditioned conjugate gradients.
    #[inline(always)]
    fn find_direction(
        &self,
        gradient: Lanes<L>,
        preconditioner: &[[f64; L]],
        mut is_active: [bool; L],
    ) -> Result<Lanes<L>> {
        let mut residual = gradient;
        let (mut direction, mut search, mut product) = (
            memory::zeros(residual.len())?,
            memory::zeros(residual.len())?,
            memory::zeros(residual.len())?,
        );
        let (mut norms, mut targets) = ([f64::INFINITY; L], [0.0; L]);
        for step in 0..MAX_CONJUGATE_GRADIENT_STEPS {
            for ((output, residual), scales) in
                product.iter_mut().zip(&residual).zip(preconditioner)
            {
                *output = from_fn(|lane| residual[lane] * scales[lane]);
            }
            let new_norms = dot_lanes(&residual, &product);
            if step == 0 {
                targets = new_norms.map(|norm| RESIDUAL_REDUCTION * norm);
            }
            is_active = from_fn(|lane| is_active[lane] && new_norms[lane] > targets[lane]);
            if !is_active.contains(&true) {
                break;
            }
            let select = |values: [f64; L]| from_fn(|l| if is_active[l] { values[l] } else { 0.0 });
            blend(
                &mut search,
                select(from_fn(|l| new_norms[l] / norms[l])),
                &product,
                select([-1.0; L]),
            );
            norms = new_norms;
            self.multiply_hessian(&search, &mut product)?;
            let curvature = dot_lanes(&search, &product);
            let step_sizes = select(from_fn(|lane| norms[lane] / curvature[lane]));
            blend(&mut direction, [1.0; L], &search, step_sizes);
            blend(&mut residual, [1.0; L], &product, step_sizes);
        }
        Ok(direction)
    }

    #[inline(always)]
    fn multiply_hessian(&self, vector: &[[f64; L]], product: &mut [[f64; L]]) -> Result<()> {
        product.copy_from_slice(vector);
        let mut pending_work = 0;
        for (index, curvatures) in self.curvatures.iter().enumerate() {
            if *curvatures != [0.0; L] {
                let row = self.rows.get(index);
                self.workers.check_interrupt_after(&mut pending_work, 2 * row.nnz())?;
                let scores = row.dot(vector);
                row.add_to(product, from_fn(|lane| curvatures[lane] * scores[lane]));
            }
        }
        self.workers.check_interrupt()
    }

    /// Minimizes the objective along `direction`, on which it is convex and piecewise quadratic.
    #[inline(always)]
    fn search_line(&self, weights: &[[f64; L]], direction: &[[f64; L]]) -> Result<[f64; L]> {
        let mut changes = memory::zeros::<[f64; L]>(self.rows.len())?;
        for (index, (change, costs)) in changes.iter_mut().zip(self.costs).enumerate() {
            let scores = self.rows.get(index).dot(direction);
            *change = from_fn(|lane| costs[lane].signum() * scores[lane]);
        }
        let (overlap, norm) = (dot_lanes(weights, direction), dot_lanes(direction, direction));
        let (mut lower, mut upper, mut sizes) = ([0.0; L], [f64::INFINITY; L], [1.0; L]);
        for _ in 0..50 {
            self.workers.check_interrupt()?;
            let (mut first, mut second) =
                (from_fn::<_, L, _>(|l| overlap[l] + sizes[l] * norm[l]), norm);
            for ((margins, changes), costs) in self.margins.iter().zip(&changes).zip(self.costs) {
                let hinges: [f64; L] = from_fn(|l| 1.0 - margins[l] - sizes[l] * changes[l]);
                let factors: [f64; L] =
                    from_fn(
                        |l| if hinges[l] > 0.0 { 2.0 * costs[l].abs() * changes[l] } else { 0.0 },
                    );
                first = from_fn(|lane| first[lane] - factors[lane] * hinges[lane]);
                second = from_fn(|lane| second[lane] + factors[lane] * changes[lane]);
            }
            let mut is_settled = true;
            // A Newton step on the derivative, or a bisection if that leaves the bracket.
            for lane in (0..L).filter(|&lane| norm[lane] > 0.0) {
                let (size, next) = (sizes[lane], sizes[lane] - first[lane] / second[lane]);
                *(if first[lane] > 0.0 { &mut upper } else { &mut lower })
                    .get_mut(lane)
                    .expect("lane < L") = size;
                let is_inside = (lower[lane]..=upper[lane]).contains(&next);
                sizes[lane] = if is_inside {
                    next
                } else {
                    lower[lane].midpoint(upper[lane].min(2.0 * size))
                };
                is_settled &= (sizes[lane] - size).abs() <= 1e-3 * size;
            }
            if is_settled {
                break;
            }
        }
        Ok(sizes)
    }
}
