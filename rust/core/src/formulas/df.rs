//! Document frequency: Σ A.

use super::{Cell, Formula, Inputs, Score, compute_zero_base};

pub(super) const SCORE: Score = Score {
    name: "df",
    summary: "document frequency, whatever the class",
    formula: Formula::Table {
        base: compute_zero_base,
        term: compute_term,
        add_terms: Some(|batch| batch.add(compute_term)),
        lower_bound: None,
        inputs: Inputs::Count,
    },
};

#[inline(always)]
fn compute_term(cell: Cell<'_>) -> f64 {
    cell.a
}
