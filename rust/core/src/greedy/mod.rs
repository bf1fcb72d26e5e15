//! Greedy selection that accounts for redundancy between features, and information gain within
//! strata.
//!
//! Rows are partitioned into *groups*, one per (stratum, class) pair. Without strata, the groups
//! are the classes. [`compute_conditional_gain`] needs only the count table of the groups; [`select_by_information`] and
//! [`select_forward`] also read feature co-occurrence from the matrix.

mod forward;
mod information;
mod layout;
mod lazy;
mod moments;
mod presence;
mod selected;

pub use forward::{Regression, select_forward};
pub use information::compute_conditional_gain;
pub use lazy::{Criterion, select_by_information};
pub use presence::count_row_features;

use crate::{Matrix, Result};

/// A matrix whose rows are partitioned into groups.
#[derive(Clone, Copy)]
pub struct GroupedMatrix<'a> {
    /// Documents by features.
    pub matrix: &'a Matrix<'a>,
    /// A feature is present in a row if its value exceeds this threshold.
    pub present_above: f64,
    /// The group of each row.
    pub groups: &'a [u32],
    /// The stratum of each group, in non-decreasing order.
    pub strata: &'a [u32],
    /// One non-negative weight per row. An integer weight is equivalent to repeating the row.
    pub weights: Option<&'a [f64]>,
}

/// The options common to all greedy methods.
#[derive(Clone, Copy)]
pub struct GreedyOptions<'a> {
    /// The maximum number of features to select.
    pub k: usize,
    /// Called with the number of selected features after each iteration. An error aborts the call.
    pub progress: &'a dyn Fn(usize) -> Result<()>,
}

/// A column and its score.
#[derive(Clone, Copy)]
struct ScoredCandidate {
    score: f64,
    column: u32,
    /// The column's index in the candidate list.
    slot: usize,
}

impl ScoredCandidate {
    const NONE: Self = Self { score: f64::NEG_INFINITY, column: u32::MAX, slot: usize::MAX };

    /// Ties are broken in favor of the lower column index.
    #[inline(always)]
    fn is_worse_than(self, score: f64, column: u32) -> bool {
        score > self.score || (score == self.score && column < self.column)
    }

    fn max(self, other: Self) -> Self {
        match self.is_worse_than(other.score, other.column) {
            true => other,
            false => self,
        }
    }
}
