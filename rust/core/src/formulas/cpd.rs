//! Categorical proportional difference: (A - B) / df.

use super::{Cell, Formula, Inputs, Score};

pub(super) const SCORE: Score = Score {
    name: "cpd",
    summary: "categorical proportional difference: how much of a feature is in one class",
    formula: Formula::PerClass { score: compute_score, inputs: Inputs::PresenceAndAbsence },
};

pub(super) fn compute_score(cell: Cell<'_>) -> f64 {
    (cell.a - cell.b()) / cell.df
}
