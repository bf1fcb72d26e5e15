//! Bi-normal separation: |Φ⁻¹(tpr) - Φ⁻¹(fpr)|, with the rates clipped to [0.0005, 0.9995].

use super::{Cell, Formula, Inputs, Score};
use statrs::function::erf::erfc_inv;

pub(super) const SCORE: Score = Score {
    name: "bns",
    summary: "bi-normal separation of the rates inside and outside a class",
    formula: Formula::PerClass { score: compute_score, inputs: Inputs::PresenceAndAbsence },
};

fn compute_score(cell: Cell<'_>) -> f64 {
    let quantile =
        |rate: f64| -std::f64::consts::SQRT_2 * erfc_inv(2.0 * rate.clamp(0.0005, 0.9995));
    (quantile(cell.tpr()) - quantile(cell.fpr())).abs()
}
