//! Entropies as fixed-point numbers, and information gain within strata.
//!
//! Every score here is a difference of two conditional entropies of a feature's presence X. Groups
//! without the feature contribute 0 to both, so the cost is O(nonzero cells). Integer addition is
//! associative, so tables that are permutations of each other tie exactly.

use crate::error::ensure;
use crate::formulas::compute_entropy_term;
use crate::parallel::split_range;
use crate::{Counts, Result, Workers};

/// An entropy, in units of 2⁻⁵⁴ nats.
pub(super) type Entropy = i64;

const UNITS_PER_NAT: f64 = (1_u64 << 54) as f64;
/// Differences up to this value, about 10⁻¹⁴ nats, are treated as rounding error.
const TOLERANCE: Entropy = 1 << 8;

/// -p ln p.
#[inline(always)]
pub(super) fn compute_fixed_entropy_term(probability: f64) -> Entropy {
    (compute_entropy_term(probability) * UNITS_PER_NAT) as Entropy
}

/// Returns `before - after` in nats, or 0 if that is at most [`TOLERANCE`].
#[inline(always)]
pub(super) fn compute_entropy_difference(before: Entropy, after: Entropy) -> f64 {
    match before - after {
        ..=TOLERANCE => 0.0,
        difference => difference as f64 / UNITS_PER_NAT,
    }
}

/// The information gain of every column about the class, given the stratum: Σ P(s) IG(s).
///
/// Each class of `counts` is a group, and the sorted `strata` holds each group's stratum.
pub fn compute_conditional_gain(
    counts: &Counts,
    strata: &[u32],
    workers: &Workers,
) -> Result<Vec<f64>> {
    let [given_stratum, given_group] = compute_entropies(counts, strata, workers)?;
    let gains = given_stratum.into_iter().zip(given_group);
    Ok(gains.map(|(s, g)| compute_entropy_difference(s, g)).collect())
}

/// H(X | stratum) and H(X | group) of every column.
pub(super) fn compute_entropies(
    counts: &Counts,
    strata: &[u32],
    workers: &Workers,
) -> Result<[Vec<Entropy>; 2]> {
    ensure!(
        strata.len() == counts.classes.len() && strata.is_sorted(),
        "strata must be sorted and have one element for each of {} groups",
        counts.classes.len()
    );
    let mut groups = 0..;
    let members: Vec<Vec<usize>> =
        (strata.chunk_by(u32::eq)).map(|run| groups.by_ref().take(run.len()).collect()).collect();
    let total = counts.sizes().iter().sum();
    Ok([
        compute_conditional_entropy(&counts.regroup(&members, workers)?, total, workers)?,
        compute_conditional_entropy(counts, total, workers)?,
    ])
}

fn compute_conditional_entropy(
    counts: &Counts,
    total: f64,
    workers: &Workers,
) -> Result<Vec<Entropy>> {
    const COLUMNS_PER_TASK: usize = 1 << 15;
    let mut entropies = crate::memory::zeros(counts.n_features())?;
    let spans = split_range(counts.n_features(), COLUMNS_PER_TASK)
        .zip(entropies.chunks_mut(COLUMNS_PER_TASK));
    workers.map(10 * counts.n_cells(), spans, |(span, entropies)| {
        for class in &counts.classes {
            let size = class.size();
            let size_term = compute_fixed_entropy_term(size / total);
            // A direct-mapped cache: most counts are small and recur.
            let mut cache = [(0.0, 0); 32];
            class.for_each_in_range(&span, |column, weight| {
                let cache = &mut cache[(weight / class.scale) as usize % 32];
                if cache.0 != weight {
                    let split = compute_fixed_entropy_term(weight / total)
                        + compute_fixed_entropy_term((size - weight) / total)
                        - size_term;
                    *cache = (weight, split);
                }
                entropies[column - span.start] += cache.1;
            });
        }
        Ok(())
    })?;
    Ok(entropies)
}
