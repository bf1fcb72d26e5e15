//! `ppd` where `cpd` is above a threshold.
//!
//! Otherwise the score is `ppd` - 2N/V. Since |`ppd`| < N/V, those features rank last, ordered by
//! `ppd`.

use super::{Cell, Formula, Inputs, Score};
use super::{cpd, ppd};

pub(super) const SCORE: Score = Score {
    name: "cppd",
    summary: "ppd, among the features whose cpd passes a threshold",
    formula: Formula::PerClass { score: compute_score, inputs: Inputs::Vocabulary },
};

fn compute_score(cell: Cell<'_>) -> f64 {
    match cpd::compute_score(cell) > cell.totals.threshold {
        true => ppd::compute_score(cell),
        false => ppd::compute_score(cell) - 2.0 * cell.n() / cell.totals.n_features,
    }
}
