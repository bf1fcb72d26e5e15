//! The distinguishing feature selector: Σ (A/df) / ((1 - tpr) + fpr + 1).

use super::{Cell, Formula, Inputs, LowerBound, Score, compute_zero_base};

pub(super) const SCORE: Score = Score {
    name: "dfs",
    summary: "distinguishing feature selector: common in one class, rare in the rest",
    formula: Formula::Table {
        base: compute_zero_base,
        term: compute_term,
        add_terms: Some(|batch| batch.add(compute_term)),
        // A term is at most (A/df) (1 + tpr) / 2.
        lower_bound: Some(|threshold, _| LowerBound::Rate(2.0 * threshold - 1.0)),
        inputs: Inputs::Presence,
    },
};

#[inline(always)]
fn compute_term(cell: Cell<'_>) -> f64 {
    (cell.a / cell.df) / ((1.0 - cell.tpr()) + cell.fpr() + 1.0)
}
