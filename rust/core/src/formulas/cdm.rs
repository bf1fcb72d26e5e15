//! The class discriminating measure: Σ |ln(tpr / fpr)|, on smoothed cells.

use super::{Cell, Formula, Inputs, Score, compute_zero_base};

pub(super) const SCORE: Score = Score {
    name: "cdm",
    summary: "class discriminating measure: the log rate ratios of all classes",
    formula: Formula::Table {
        base: compute_zero_base,
        term: compute_term,
        add_terms: None,
        lower_bound: None,
        inputs: Inputs::PresenceAndAbsence,
    },
};

fn compute_term(cell: Cell<'_>) -> f64 {
    let [a, b, c, d] = cell.add_smoothing();
    ((a / (a + c)) / (b / (b + d))).ln().abs()
}
