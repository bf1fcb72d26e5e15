//! Pointwise mutual information: ln(A N / (df n)). In an average, an A of 0 counts as P(c).

use super::{Cell, Formula, Inputs, Score};

pub(super) const SCORE: Score = Score {
    name: "pmi",
    summary: "pointwise mutual information of presence and a class, in nats",
    formula: Formula::PerClass { score: compute_score, inputs: Inputs::Presence },
};

fn compute_score(cell: Cell<'_>) -> f64 {
    let a = if cell.a > 0.0 { cell.a } else { cell.prior() };
    (a / cell.df / cell.prior()).ln()
}
