//! The Gini index for text: Σ tpr² (A/df)².

use super::{Cell, Formula, Inputs, LowerBound, Score, compute_zero_base};

pub(super) const SCORE: Score = Score {
    name: "gini",
    summary: "Gini index: how wholly and how purely a feature marks a class",
    formula: Formula::Table {
        base: compute_zero_base,
        term: compute_term,
        add_terms: Some(|batch| batch.add(compute_term)),
        // A sum of squares is at most the square of the sum.
        lower_bound: Some(|threshold, _| LowerBound::Rate(threshold.max(0.0).sqrt())),
        inputs: Inputs::Presence,
    },
};

#[inline(always)]
fn compute_term(cell: Cell<'_>) -> f64 {
    let product = cell.tpr() * (cell.a / cell.df);
    product * product
}
