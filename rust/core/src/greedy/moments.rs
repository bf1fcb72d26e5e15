//! Weighted covariances, within strata, of a pool of candidates and the class indicators.

use super::layout::RowLayout;
use super::presence::{Presence, Word, slice_words};
use crate::bits::{WORD, iter_set_bits};
use crate::counting_sort::Partition;
use crate::parallel::split_range;
use crate::{Result, Workers, memory};

/// The number of words transposed per row block, sized to stay in cache.
const WORDS_PER_BLOCK: usize = 8;

pub(super) struct Moments<'a> {
    layout: &'a RowLayout<'a>,
    presence: &'a [Presence],
    classes: &'a [u32],
    pub n_classes: usize,
    /// The weight of all rows.
    pub total: f64,
    /// The total number of candidate occurrences.
    pub nnz: usize,
    strata: Vec<Stratum>,
    /// For each block of rows, the candidates present in each row.
    blocks: Vec<Partition<u32>>,
}

#[derive(Default, Clone)]
struct Stratum {
    size: u64,
    groups: Vec<usize>,
    /// The candidates that occur in it, and their weight there.
    weights: Vec<(u32, f64)>,
}

/// Lists the candidates present in each row of the block that starts at word `first`.
fn transpose_block(presence: &[Presence], first: usize) -> Result<Partition<u32>> {
    let words = memory::collect(
        presence.iter().map(|column| slice_words(&column.0, first..first + WORDS_PER_BLOCK)),
    )?;
    let entries = (0..).zip(&words).flat_map(|(slot, words)| {
        words.iter().flat_map(move |&Word { word_index, bits }| {
            iter_set_bits(bits).map(move |bit| ((word_index as usize - first) * WORD + bit, slot))
        })
    });
    Partition::new(WORDS_PER_BLOCK * WORD, entries)
}

impl<'a> Moments<'a> {
    pub fn new(
        layout: &'a RowLayout<'a>,
        presence: &'a [Presence],
        classes: &'a [u32],
        workers: &Workers,
    ) -> Result<Self> {
        let n_strata = layout.strata.last().map_or(0, |&last| last as usize + 1);
        let mut strata = vec![Stratum::default(); n_strata];
        for (group, &size) in layout.sizes.iter().enumerate().filter(|(_, size)| **size > 0) {
            let stratum = &mut strata[layout.strata[group] as usize];
            stratum.size += size;
            stratum.groups.push(group);
        }
        let work = 10 * presence.iter().map(|column| column.0.len()).sum::<usize>();
        let weights = workers.map(work, presence, |column| Ok(sum_by_stratum(column, layout)))?;
        for (slot, weights) in (0..).zip(weights) {
            for (stratum, weight) in weights {
                memory::reserve(&mut strata[stratum].weights, 1)?;
                strata[stratum].weights.push((slot, weight as f64));
            }
        }
        let blocks =
            workers.map(work, split_range(layout.n_words(), WORDS_PER_BLOCK), |words| {
                transpose_block(presence, words.start)
            })?;
        Ok(Self {
            layout,
            presence,
            classes,
            n_classes: classes.iter().max().map_or(0, |&last| last as usize + 1),
            total: layout.sizes.iter().sum::<u64>() as f64,
            nnz: blocks.iter().map(|block| block.items.len()).sum(),
            strata,
            blocks,
        })
    }

    /// The variance contribution of an indicator with weight `part` in a stratum of weight `size`.
    fn compute_indicator_variance(&self, part: u64, size: u64) -> f64 {
        part as f64 / size as f64 * (size - part) as f64 / self.total
    }

    /// Sums the variances of all class indicators.
    pub fn compute_class_variance(&self) -> f64 {
        let of_group =
            |group: usize, size| self.compute_indicator_variance(self.layout.sizes[group], size);
        let strata = self.strata.iter();
        (strata.flat_map(|s| s.groups.iter().map(|&group| of_group(group, s.size)))).sum()
    }

    /// Returns a candidate's variance, and calls `add` with each term of its class covariances.
    pub fn compute_moments(&self, slot: usize, mut add: impl FnMut(usize, f64)) -> f64 {
        let (layout, column) = (self.layout, &self.presence[slot]);
        let (mut weights, mut variance) = (column.iter_group_weights(layout).peekable(), 0.0);
        for (stratum, in_stratum) in sum_by_stratum(column, layout) {
            let Stratum { size, groups, .. } = &self.strata[stratum];
            variance += self.compute_indicator_variance(in_stratum, *size);
            for &group in groups {
                let observed = weights.next_if(|&(g, _)| g == group).map_or(0, |(_, a)| a);
                let expected = in_stratum as f64 / *size as f64 * layout.sizes[group] as f64;
                add(self.classes[group] as usize, (observed as f64 - expected) / self.total);
            }
        }
        variance
    }

    /// Computes the covariance of candidate `slot` with every candidate, in one pass over its rows.
    pub fn compute_covariances(&self, slot: usize, workers: &Workers) -> Result<Vec<f64>> {
        let (layout, column, len) = (self.layout, &self.presence[slot], self.presence.len());
        let n_rows: usize = column.0.iter().map(|word| iter_set_bits(word.bits).len()).sum();
        let work = n_rows * (self.nnz / layout.rows.len().max(1));
        let add = |sums: &mut Vec<u64>, words: &[Word]| {
            for &Word { word_index, bits } in words {
                let block = &self.blocks[word_index as usize / WORDS_PER_BLOCK];
                for bit in iter_set_bits(bits).map(|bit| word_index as usize * WORD + bit) {
                    let (row, weight) = (bit % (WORDS_PER_BLOCK * WORD), layout.weights[bit]);
                    for &other in block.get_bucket(row) {
                        sums[other as usize] += weight;
                    }
                }
            }
            Ok(())
        };
        let (_, sums) = workers.map_with(work, column.0.chunks(32), || memory::zeros(len), add)?;
        let co_occurrence = |other: usize| sums.iter().map(|sums| sums[other]).sum::<u64>() as f64;
        let mut covariances = memory::collect((0..len).map(co_occurrence))?;
        for (stratum, weight) in sum_by_stratum(column, layout) {
            let Stratum { size, weights, .. } = &self.strata[stratum];
            let fraction = weight as f64 / *size as f64;
            for &(other, weight) in weights {
                covariances[other as usize] -= fraction * weight;
            }
        }
        covariances.iter_mut().for_each(|sum| *sum /= self.total);
        Ok(covariances)
    }
}

/// Returns the weighted count of the feature in each stratum where it occurs.
fn sum_by_stratum(column: &Presence, layout: &RowLayout<'_>) -> Vec<(usize, u64)> {
    let mut weights: Vec<(usize, u64)> = Vec::new();
    for (group, weight) in column.iter_group_weights(layout) {
        let stratum = layout.strata[group] as usize;
        match weights.last_mut() {
            Some(last) if last.0 == stratum => last.1 += weight,
            _ => weights.push((stratum, weight)),
        }
    }
    weights
}
