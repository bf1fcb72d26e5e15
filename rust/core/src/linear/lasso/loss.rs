//! The logistic loss, and its first and second derivatives with respect to each row's score.

use crate::{Result, memory};

/// A lower bound on a row's second derivative, relative to its gradient. A strongly misclassified
/// row has a second derivative near 0, which would produce a huge Newton step.
const MIN_HESSIAN_RATIO: f64 = 0.01;

pub(super) struct Loss {
    /// Each row's weight, negated for rows of the negative class.
    signed_weights: Vec<f64>,
    pub gradients: Vec<f64>,
    pub hessians: Vec<f64>,
}

impl Loss {
    pub fn new(signed_weights: Vec<f64>) -> Result<Self> {
        let (gradients, hessians) =
            (memory::zeros(signed_weights.len())?, memory::zeros(signed_weights.len())?);
        Ok(Self { signed_weights, gradients, hessians })
    }

    /// Returns the optimal intercept when all other weights are 0.
    pub fn solve_intercept_only(&self) -> f64 {
        let side = |sign: f64| (self.signed_weights.iter()).map(move |w| (sign * w).max(0.0));
        let (inside, outside): (f64, f64) = (side(1.0).sum(), side(-1.0).sum());
        // The L1 penalty is equivalent to moving a weight of 1 from the larger class to the
        // smaller.
        let shift_by_penalty = ((inside - outside) / 2.0).clamp(-1.0, 1.0);
        match shift_by_penalty.abs() == 1.0 {
            true => ((inside - shift_by_penalty) / (outside + shift_by_penalty)).ln(),
            false => 0.0,
        }
    }

    /// Returns the loss at `scores`, and updates `gradients` and `hessians`.
    pub fn evaluate(&mut self, scores: impl Iterator<Item = f64>) -> f64 {
        let derivatives = self.gradients.iter_mut().zip(&mut self.hessians);
        let mut loss = 0.0;
        for ((score, weight), (gradient, hessian)) in
            scores.zip(&self.signed_weights).zip(derivatives)
        {
            let margin = score * weight.signum();
            // This form cannot overflow for any margin.
            let odds = (-margin.abs()).exp();
            let max_probability = 1.0 / (1.0 + odds);
            let (p_correct, p_incorrect) = match margin > 0.0 {
                true => (max_probability, odds * max_probability),
                false => (odds * max_probability, max_probability),
            };
            *gradient = -weight * p_incorrect;
            *hessian = gradient.abs() * p_correct.max(MIN_HESSIAN_RATIO);
            loss += weight.abs() * (odds.ln_1p() - margin.min(0.0));
        }
        loss
    }
}
