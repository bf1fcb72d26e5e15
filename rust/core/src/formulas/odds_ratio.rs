//! The log odds ratio: ln(AD / BC), on smoothed cells.

use super::{Cell, Formula, Inputs, Score};

pub(super) const SCORE: Score = Score {
    name: "odds-ratio",
    summary: "log odds ratio of presence in a class",
    formula: Formula::PerClass { score: compute_score, inputs: Inputs::Presence },
};

fn compute_score(cell: Cell<'_>) -> f64 {
    let [a, b, c, d] = cell.add_smoothing();
    ((a * d) / (b * c)).ln()
}
