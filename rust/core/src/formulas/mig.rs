//! Information gain: H(presence) - Σ P(c) H(presence | c).
//!
//! Equal to H(class) - H(class | presence), but a class with A = 0 contributes 0.

use super::cell::compute_binary_entropy;
use super::{Cell, Formula, Inputs, LowerBound, Score};

pub(super) const SCORE: Score = Score {
    name: "mig",
    summary: "information gain about the class, in nats",
    formula: Formula::Table {
        base: compute_binary_entropy,
        term: compute_term,
        add_terms: None,
        lower_bound: Some(|threshold, _| LowerBound::Phi2(threshold)),
        inputs: Inputs::Count,
    },
};

pub(super) fn compute_term(cell: Cell<'_>) -> f64 {
    -cell.prior() * compute_binary_entropy(cell.a, cell.totals.size)
}
