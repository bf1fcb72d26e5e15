//! Pruning with cheap bounds that need no logarithm or division. Every comparison has a rounding
//! tolerance, so it can keep a column unnecessarily but never drops one incorrectly.
//! Gains up to 1.39x.

use crate::bits::{filter_masks, run_vectorized};
use crate::counting::ClassCounts;
use crate::formulas::{ClassTotals, Formula, LowerBound, Score};

const RELATIVE_TOLERANCE: f64 = 1e-9;
/// A score near 0 results from cancellation of larger terms, so its error is absolute.
const ABSOLUTE_TOLERANCE: f64 = 1e-12;

/// Returns a necessary condition for `score` to exceed `threshold`, or `None` if the formula has no
/// bound or the bound prunes nothing.
pub(super) fn compute_lower_bound(
    score: &Score,
    threshold: f64,
    totals: &ClassTotals,
) -> Option<LowerBound> {
    let Formula::Table { lower_bound, .. } = score.formula else {
        return None;
    };
    let relax = |lower_bound: f64| {
        Some(lower_bound * (1.0 - RELATIVE_TOLERANCE) - ABSOLUTE_TOLERANCE)
            .filter(|&lower_bound| lower_bound > 0.0)
    };
    match lower_bound?(threshold, totals) {
        LowerBound::Phi2(lower_bound) => relax(lower_bound).map(LowerBound::Phi2),
        LowerBound::Rate(lower_bound) => relax(lower_bound).map(LowerBound::Rate),
    }
}

/// Clears the bits of `masks` for columns whose whole-table statistic is below `lower_bound`.
/// Index 0 of `df` corresponds to column `first`, and `squares` is a scratch buffer.
pub(super) fn prune_by_table_bound(
    classes: &[ClassCounts],
    first: usize,
    df: &[f64],
    lower_bound: LowerBound,
    squares: &mut Vec<f64>,
    masks: &mut [u64],
) {
    let total: f64 = classes.iter().map(ClassCounts::size).sum();
    squares.clear();
    squares.resize(df.len(), 0.0);
    for class in classes.iter().filter(|class| class.size() > 0.0) {
        let weight = total / class.size() * (1.0 + RELATIVE_TOLERANCE);
        class.add_terms_to(squares, first, move |count| count * count * weight);
    }
    let (slope, intercept) = match lower_bound {
        LowerBound::Phi2(lower_bound) => (1.0 - lower_bound, lower_bound * total),
        LowerBound::Rate(lower_bound) => (0.0, lower_bound * total),
    };
    let predicate = |squares: f64, df: f64| squares >= df * (slope * df + intercept);
    run_vectorized(
        #[inline(always)]
        || filter_masks(masks, squares, df, predicate),
    );
}

/// Returns a predicate on (count, df): whether the one-vs-rest φ² is at least `lower_bound`.
#[inline(always)]
pub(super) fn create_phi2_predicate(
    totals: &ClassTotals,
    lower_bound: f64,
) -> impl Fn(f64, f64) -> bool + Copy {
    let (total, fraction) = (totals.total, totals.size / totals.total);
    let variance = fraction * (totals.rest / total);
    move |count, df| {
        let excess = (count - df * fraction).abs() + RELATIVE_TOLERANCE * df;
        excess * excess >= variance * df * (lower_bound * (total - df) - RELATIVE_TOLERANCE * df)
    }
}
