//! Pruning by document frequency. Most columns have a low df, and no distribution of so few
//! documents over the classes can exceed the current top-k threshold. Gains up to 1.28x.

use super::ClassScorer;
use super::top_k::TopKCollector;
use crate::Counts;

/// The largest df at which no column can exceed its threshold.
pub(super) struct DfBound {
    df: u32,
    max_df: u32,
    /// Upper bounds on the score at `df + 1`, one per collector.
    upper_bounds: Vec<f64>,
}

impl DfBound {
    pub fn new(counts: &Counts, class_scorers: &[ClassScorer]) -> Self {
        // Only integer counts can be enumerated, and the enumeration must cost less than it saves.
        let is_integer = counts.classes.iter().all(|class| class.as_integer().is_some());
        let budget = (counts.n_cells() / (64 * class_scorers.len())).isqrt() as f64;
        let max_df = (class_scorers.iter()).fold(budget, |max_df, s| max_df.min(s.totals.rest));
        Self { df: 0, max_df: if is_integer { max_df as u32 } else { 0 }, upper_bounds: Vec::new() }
    }

    /// Raises the bound to match the thresholds of `collectors`, which never decrease, and returns
    /// it. `upper_bounds` maps a df to each collector's maximum possible score.
    pub fn update(
        &mut self,
        collectors: &[TopKCollector],
        upper_bounds: impl Fn(f64) -> Vec<f64>,
    ) -> f64 {
        while self.df < self.max_df {
            if self.upper_bounds.is_empty() {
                self.upper_bounds = upper_bounds(f64::from(self.df + 1));
            }
            if !self
                .upper_bounds
                .iter()
                .zip(collectors)
                .all(|(&upper_bound, collector)| upper_bound <= collector.threshold())
            {
                break;
            }
            self.upper_bounds.clear();
            self.df += 1;
        }
        self.df.into()
    }
}

/// Returns the maximum of `class_scorer` over all columns with this `df`.
pub(super) fn bound_score(class_scorer: &ClassScorer, df: f64) -> f64 {
    let values = iter_possible_counts(class_scorer, df).map(|a| class_scorer.evaluate(a, df));
    values.fold(f64::NEG_INFINITY, f64::max)
}

/// Returns an upper bound on `base` plus the weighted sum of the class scores, for a column with
/// this `df`. Each document adds at most the maximum per-document slope over all classes.
pub(super) fn bound_weighted_sum(
    class_scorers: &[ClassScorer],
    weight: impl Fn(&ClassScorer) -> f64,
    base: f64,
    df: f64,
) -> f64 {
    let (mut sum, mut magnitude, mut max_slope) = (base, base.abs(), f64::NEG_INFINITY);
    for class_scorer in class_scorers {
        let value = |a| weight(class_scorer) * class_scorer.evaluate(a, df);
        let absent = value(0.0);
        let slopes =
            (iter_possible_counts(class_scorer, df).skip(1)).map(|a| (value(a) - absent) / a);
        max_slope = slopes.fold(max_slope, f64::max);
        sum += absent;
        magnitude += absent.abs();
    }
    let rounding = 1e-9 * (magnitude + df * max_slope.abs());
    sum + df * max_slope + rounding
}

fn iter_possible_counts(class_scorer: &ClassScorer, df: f64) -> impl Iterator<Item = f64> {
    (0..=df.min(class_scorer.totals.size) as u32).map(f64::from)
}
