//! The binomial standard score: (A - np) / sqrt(np (1 - p)), with p = df/N; 0 when df is N.

use super::cell::divide_or_zero;
use super::{Cell, Formula, Inputs, Score};

pub(super) const SCORE: Score = Score {
    name: "z-score",
    summary: "standard score of a feature's count in a class",
    formula: Formula::PerClass { score: compute_score, inputs: Inputs::PresenceAndAbsence },
};

fn compute_score(cell: Cell<'_>) -> f64 {
    let variance = cell.totals.size * cell.df * (cell.n() - cell.df);
    divide_or_zero(cell.excess(), variance.sqrt())
}
