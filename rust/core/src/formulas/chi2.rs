//! Pearson's statistic of the 2 by classes table, without Yates's correction; 0 when df is N.
//!
//! With p = df/N it is Σ A (A/n - p) / (p (1 - p)), so a class with A = 0 contributes 0.

use super::cell::divide_or_zero;
use super::{Cell, Formula, Inputs, LowerBound, Score, compute_zero_base};

pub(super) const SCORE: Score = Score {
    name: "chi2",
    summary: "Pearson's chi-squared of presence by class",
    formula: Formula::Table {
        base: compute_zero_base,
        term: compute_term,
        add_terms: Some(|batch| batch.add(compute_term)),
        lower_bound: Some(|threshold, totals| LowerBound::Phi2(threshold / totals.total)),
        inputs: Inputs::Presence,
    },
};

#[inline(always)]
fn compute_term(cell: Cell<'_>) -> f64 {
    cell.tpr() * cell.n() * divide_or_zero(cell.excess(), cell.df * (cell.n() - cell.df))
}
