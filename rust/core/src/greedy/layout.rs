//! Assignment of rows to bit positions, sorted by group and padded so that no word spans two
//! groups.

use super::GroupedMatrix;
use crate::bits::{WORD, iter_set_bits};
use crate::counting::{check_weights, choose_unit, to_fixed_point};
use crate::counting_sort::Partition;
use crate::error::ensure;
use crate::{Result, memory};

/// The row index of a padding bit.
pub(super) const PADDING: u32 = u32::MAX;

/// The bit position and weight of each row. Rows of weight 0 are omitted.
///
/// Weights are fixed-point numbers, whose sums are exact in any order.
pub(super) struct RowLayout<'a> {
    /// The row of each bit.
    pub rows: Vec<u32>,
    /// The group of each word.
    pub groups: Vec<u32>,
    /// The stratum of each group.
    pub strata: &'a [u32],
    /// The weight of each group.
    pub sizes: Vec<u64>,
    /// The weight of each bit.
    pub weights: Vec<u64>,
    /// The real weight of one fixed-point unit.
    pub unit: f64,
    /// Whether weights are constant within each group, so that a popcount gives the weighted sum.
    pub has_uniform_weights: bool,
}

impl<'a> RowLayout<'a> {
    pub fn new(input: &GroupedMatrix<'a>) -> Result<Self> {
        let GroupedMatrix { groups, strata, .. } = *input;
        let (n_rows, weights) = (input.matrix.shape().0, input.weights.unwrap_or_default());
        let total: f64 = weights.iter().sum();
        ensure!(
            groups.len() == n_rows
                && groups.iter().all(|&group| (group as usize) < strata.len())
                && strata.is_sorted(),
            "groups must have {n_rows} elements, each less than len(strata), and strata must be sorted"
        );
        check_weights(input.weights, n_rows)?;
        ensure!(total.is_finite(), "the sum of weights must be finite, not {total}");
        let unit = input.weights.map_or(1.0, |_| choose_unit(total));
        let get_weight = |row: usize| weights.get(row).map_or(1, |w| to_fixed_point(w / unit));
        let weighted_rows = (0..n_rows).filter(|&row| get_weight(row) > 0);
        let by_group = Partition::new(
            strata.len(),
            weighted_rows.map(|row| (groups[row] as usize, row as u32)),
        )?;

        let n_words =
            (0..strata.len()).map(|group| by_group.get_bucket(group).len().div_ceil(WORD)).sum();
        let mut layout = Self {
            rows: memory::with_capacity(n_words * WORD)?,
            groups: memory::with_capacity(n_words)?,
            strata,
            sizes: memory::with_capacity(strata.len())?,
            weights: memory::with_capacity(n_words * WORD)?,
            unit,
            has_uniform_weights: true,
        };
        for group in 0..strata.len() {
            let (rows, start) = (by_group.get_bucket(group), layout.rows.len());
            layout.rows.extend(rows);
            layout.weights.extend(rows.iter().map(|&row| get_weight(row as usize)));
            let group_weights = &layout.weights[start..];
            layout.has_uniform_weights &=
                group_weights.array_windows().all(|[left, right]| left == right);
            layout.sizes.push(group_weights.iter().sum());

            let end = layout.rows.len().next_multiple_of(WORD);
            layout.rows.resize(end, PADDING);
            layout.weights.resize(end, 0);
            layout.groups.resize(end / WORD, group as u32);
        }
        Ok(layout)
    }

    pub fn n_words(&self) -> usize {
        self.groups.len()
    }

    /// Sums the weights of the rows whose `bits` are set in word `word_index`.
    #[inline(always)]
    pub fn sum_weights(&self, word_index: usize, bits: u64) -> u64 {
        let weights = &self.weights[word_index * WORD..][..WORD];
        match self.has_uniform_weights {
            true => u64::from(bits.count_ones()) * weights[0],
            false => iter_set_bits(bits).map(|bit| weights[bit]).sum(),
        }
    }
}
