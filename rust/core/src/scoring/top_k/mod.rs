//! Top-k selection, ordered by descending score and then by ascending column index.

mod sort;

use std::ops::Range;

use bytemuck::Zeroable;
use sort::{WORK_PER_ENTRY, sort_top_k};

use crate::bits::{WORD, build_mask, iter_set_bits};
use crate::error::ensure;
use crate::parallel::split_range;
use crate::{Result, Workers, memory};

/// Columns and their scores, in descending order of score.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ranked {
    /// The column indices.
    pub columns: Vec<u32>,
    /// The score of each column.
    pub scores: Vec<f64>,
}

/// Selects the top `k` of the sorted `columns`, given their finite `scores`.
pub fn top_k(columns: &[u32], scores: &[f64], k: usize, workers: &Workers) -> Result<Ranked> {
    ensure!(
        columns.len() == scores.len()
            && columns.is_sorted()
            && scores.iter().all(|s| s.is_finite()),
        "columns (length {}) must be sorted, and scores (length {}) must be finite and of equal length",
        columns.len(),
        scores.len()
    );
    if prefers_full_sort(k, scores.len()) {
        let mut best = select_top_k(scores, k, workers)?;
        (best.columns.iter_mut()).for_each(|position| *position = columns[*position as usize]);
        return Ok(best);
    }
    let mut collector = TopKCollector::new(k);
    collector.push_batch(columns, scores)?;
    TopKCollector::merge(vec![collector], workers)
}

/// A sort key: the order-flipped score bits in the high half, the column index in the low half.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Zeroable)]
struct Entry(u128);

impl Entry {
    fn new(column: u32, score: f64) -> Self {
        // Adding 0.0 normalizes -0.0, so that both zeros compare equal.
        Self(u128::from(Self::flip_order((score + 0.0).to_bits())) << 64 | u128::from(column))
    }

    /// Maps float bits to integers in descending order of value. It is its own inverse.
    fn flip_order(bits: u64) -> u64 {
        bits ^ (!(bits as i64 >> 63) as u64 >> 1)
    }

    fn column(self) -> u32 {
        self.0 as u32
    }

    fn key(self) -> u64 {
        (self.0 >> 64) as u64
    }

    fn score(self) -> f64 {
        f64::from_bits(Self::flip_order(self.key()))
    }
}

/// One thread's candidates for the top `k`.
#[derive(Clone)]
pub(crate) struct TopKCollector {
    k: usize,
    entries: Vec<Entry>,
    /// A score must exceed this. Ties are rejected, because columns arrive in ascending order.
    threshold: f64,
}

impl TopKCollector {
    pub fn new(k: usize) -> Self {
        Self { k, entries: Vec::new(), threshold: f64::NEG_INFINITY }
    }

    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// Adds candidates. `columns` must be sorted and follow all earlier ones. A score of negative
    /// infinity is never selected.
    pub fn push_batch(&mut self, columns: &[u32], scores: &[f64]) -> Result<()> {
        for (columns, scores) in columns.chunks(WORD).zip(scores.chunks(WORD)) {
            let passing = iter_set_bits(build_mask(scores, |&score| score > self.threshold));
            memory::reserve(&mut self.entries, passing.len())?;
            (self.entries).extend(passing.map(|index| Entry::new(columns[index], scores[index])));
            if self.entries.len() > self.k.saturating_add(self.k / 2) {
                self.truncate_to_k();
            }
        }
        Ok(())
    }

    fn truncate_to_k(&mut self) {
        self.threshold = self.entries.select_nth_unstable(self.k).1.score();
        self.entries.truncate(self.k);
    }

    /// Merges the collectors of all threads into a sorted top k.
    pub fn merge(collectors: Vec<Self>, workers: &Workers) -> Result<Ranked> {
        let k = collectors.first().map_or(0, |collector| collector.k);
        let parts: Vec<_> =
            collectors.iter().map(|collector| collector.entries.iter().copied()).collect();
        let len = collectors.iter().map(|collector| collector.entries.len()).sum();
        sort_top_k(&parts, len, k, workers)
    }
}

/// Whether `k` is a large enough fraction of `len` that a full sort is faster than a [`TopKCollector`].
pub(crate) fn prefers_full_sort(k: usize, len: usize) -> bool {
    k >= len / 4
}

/// Selects the indices of the top `k` of `scores`, omitting negative infinity.
pub(crate) fn select_top_k(scores: &[f64], k: usize, workers: &Workers) -> Result<Ranked> {
    let threads = workers.choose_thread_count(WORK_PER_ENTRY * scores.len());
    let part = |span: Range<usize>| {
        let scored = (span.start as u32..).zip(&scores[span]);
        (scored.filter(|&(_, &score)| score > f64::NEG_INFINITY))
            .map(|(column, &score)| Entry::new(column, score))
    };
    let parts = split_range(scores.len(), scores.len().div_ceil(threads)).map(part);
    sort_top_k(&parts.collect::<Vec<_>>(), scores.len(), k, workers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn top_k_is_a_prefix_of_a_stable_sort() {
        let columns: Vec<u32> = (0..500).collect();
        let scores: Vec<f64> = (columns.iter())
            .map(|&c| [0.0, -0.0, 2.5, -1.0, 1e-300, -7.0, 9.0][(c * c + c / 9) as usize % 7])
            .collect();
        let mut sorted = columns.clone();
        sorted.sort_by(|&a, &b| scores[b as usize].partial_cmp(&scores[a as usize]).unwrap());
        for k in [0, 1, 2, 63, 100, 499, 500, 501] {
            let best = top_k(&columns, &scores, k, &Workers::new(1)).unwrap();
            assert_eq!(best.columns, sorted[..k.min(500)]);
            assert!((best.columns.iter().map(|&c| scores[c as usize])).eq(best.scores));
        }
    }

    #[test]
    fn large_k_is_independent_of_thread_count() {
        let mut rng = fastrand::Rng::with_seed(0);
        let columns: Vec<u32> = (0..60_000).collect();
        let score = |_| f64::from(rng.i32(-5..200)).powi(rng.i32(1..130));
        let scores: Vec<f64> = columns.iter().map(score).collect();
        let mut sorted = columns.clone();
        sorted.sort_by(|&a, &b| scores[b as usize].total_cmp(&scores[a as usize]));
        assert_eq!(top_k(&[], &[], 3, &Workers::new(2)), Ok(Ranked::default()));
        for (k, threads) in [(14_999, 2), (15_000, 3), (33_333, 2), (60_000, 3)] {
            let best = top_k(&columns, &scores, k, &Workers::new(threads)).unwrap();
            assert_eq!(best.columns, sorted[..k]);
        }
    }
}
