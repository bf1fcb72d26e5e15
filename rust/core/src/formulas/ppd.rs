//! Probability proportion difference: A / (W + V) - B / (W' + V).
//!
//! W and W' are the distinct features in the class and in the rest, and V is the number of columns.

use super::{Cell, Formula, Inputs, Score};

pub(super) const SCORE: Score = Score {
    name: "ppd",
    summary: "probability proportion difference between a class and the rest",
    formula: Formula::PerClass { score: compute_score, inputs: Inputs::Vocabulary },
};

pub(super) fn compute_score(cell: Cell<'_>) -> f64 {
    let [inside, outside] = cell.totals.vocabulary.map(|w| w + cell.totals.n_features);
    cell.a / inside - cell.b() / outside
}
