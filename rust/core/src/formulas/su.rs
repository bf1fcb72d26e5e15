//! Symmetrical uncertainty: 2 IG / (H(presence) + H(class)).
//!
//! The H(presence) in IG is distributed over the classes in proportion to A/df.

use super::cell::compute_binary_entropy;
use super::mig;
use super::{Cell, Formula, Inputs, LowerBound, Score, compute_zero_base};

pub(super) const SCORE: Score = Score {
    name: "su",
    summary: "symmetrical uncertainty: information gain over the mean of both entropies",
    formula: Formula::Table {
        base: compute_zero_base,
        term: compute_term,
        add_terms: None,
        lower_bound: Some(|threshold, totals| {
            LowerBound::Phi2(threshold * totals.class_entropy / 2.0)
        }),
        inputs: Inputs::Presence,
    },
};

fn compute_term(cell: Cell<'_>) -> f64 {
    let presence = compute_binary_entropy(cell.df, cell.n());
    let gain = cell.a / cell.df * presence + mig::compute_term(cell);
    2.0 * gain / (presence + cell.totals.class_entropy)
}
