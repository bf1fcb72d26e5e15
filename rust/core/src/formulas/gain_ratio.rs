//! Gain ratio: IG / H(presence); 0 when df is N.

use super::cell::{compute_binary_entropy, divide_or_zero};
use super::mig;
use super::{Cell, Formula, Inputs, Score};

pub(super) const SCORE: Score = Score {
    name: "gain-ratio",
    summary: "information gain over the entropy of presence",
    formula: Formula::Table {
        base: |df, n| divide_or_zero(compute_binary_entropy(df, n), compute_binary_entropy(df, n)),
        term: compute_term,
        add_terms: None,
        lower_bound: None,
        inputs: Inputs::Presence,
    },
};

fn compute_term(cell: Cell<'_>) -> f64 {
    divide_or_zero(mig::compute_term(cell), compute_binary_entropy(cell.df, cell.n()))
}
