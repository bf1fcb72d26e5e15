//! Counts as a sparse vector.

use std::ops::{AddAssign, Range};

use crate::{Result, Value, memory};

/// A count type: `u32` for documents, `u64` for fixed-point weights, `f64` for final weighted
/// counts.
pub(crate) trait Count: Value + AddAssign + Default {}
impl Count for u32 {}
impl Count for u64 {}
impl Count for f64 {}

/// Positive values, sorted by column index.
#[derive(Debug, Clone, Default)]
pub(crate) struct SparseVector<T> {
    pub columns: Vec<u32>,
    pub values: Vec<T>,
}

impl<T: Count> SparseVector<T> {
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        Ok(Self {
            columns: memory::with_capacity(capacity)?,
            values: memory::with_capacity(capacity)?,
        })
    }

    #[inline]
    pub fn push(&mut self, column: u32, value: T) -> Result<()> {
        memory::push(&mut self.columns, column)?;
        memory::push(&mut self.values, value)
    }

    pub fn extend(&mut self, columns: impl Iterator<Item = u32>, values: &[T]) -> Result<()> {
        memory::reserve(&mut self.columns, values.len())?;
        memory::reserve(&mut self.values, values.len())?;
        self.columns.extend(columns);
        self.values.extend(values);
        Ok(())
    }

    /// Removes explicit zeros, which rows of weight 0 produce.
    #[inline(always)]
    pub fn remove_zeros(mut self) -> Self {
        if self.values.contains(&T::default()) {
            let mut values = self.values.iter();
            self.columns.retain(|_| values.next() != Some(&T::default()));
            self.values.retain(|&value| value != T::default());
        }
        self
    }

    /// Iterates over the entries whose index is in `columns`.
    #[inline(always)]
    pub fn iter_range(
        &self,
        columns: &Range<usize>,
    ) -> impl Iterator<Item = (usize, T)> + use<'_, T> {
        let (columns, values) = self.slice_range(columns);
        (columns.iter().map(|&c| c as usize)).zip(values.iter().copied())
    }

    /// Like [`Self::iter_range`], but returns parallel slices.
    #[inline(always)]
    pub fn slice_range(&self, columns: &Range<usize>) -> (&[u32], &[T]) {
        let lower_bound = |column: usize| match self.columns[..] {
            [first, ..] if column <= first as usize => 0,
            [.., last] if column > last as usize => self.columns.len(),
            _ => self.columns.partition_point(|&c| (c as usize) < column),
        };
        let span = lower_bound(columns.start)..lower_bound(columns.end);
        (&self.columns[span.clone()], &self.values[span])
    }

    /// Selects the sorted `columns`; output column i is `columns[i]`.
    pub fn take(&self, columns: &[u32]) -> Result<Self> {
        let mut selected = Self::with_capacity(columns.len().min(self.columns.len()))?;
        let (mut index, mut position) = (0, 0);
        while let Some(&requested) = columns.get(position) {
            index += gallop_to(requested, &self.columns[index..]);
            let Some(&actual) = self.columns.get(index) else {
                break;
            };
            if actual == requested {
                selected.push(position as u32, self.values[index])?;
            }
            position += 1;
            if columns.get(position).is_some_and(|&next| next < actual) {
                position += gallop_to(actual, &columns[position..]);
            }
        }
        Ok(selected)
    }

    /// Concatenates vectors that cover consecutive column ranges.
    pub fn concat(mut chunks: Vec<Self>) -> Result<Self> {
        if chunks.len() == 1 {
            return Ok(chunks.remove(0));
        }
        let mut joined = Self::with_capacity(chunks.iter().map(|chunk| chunk.columns.len()).sum())?;
        for chunk in chunks {
            joined.columns.extend(chunk.columns);
            joined.values.extend(chunk.values);
        }
        Ok(joined)
    }
}

/// Galloping search: the number of elements of the sorted `columns` that are less than `target`.
fn gallop_to(target: u32, columns: &[u32]) -> usize {
    const LINEAR_SCAN_LEN: usize = 32;
    if let Some(prefix @ [.., last]) = columns.first_chunk::<LINEAR_SCAN_LEN>()
        && *last >= target
    {
        return prefix.iter().map(|&c| u32::from(c < target)).sum::<u32>() as usize;
    }
    let mut upper_bound = LINEAR_SCAN_LEN;
    while columns.get(upper_bound).is_some_and(|&column| column < target) {
        upper_bound *= 4;
    }
    columns[..upper_bound.min(columns.len())].partition_point(|&column| column < target)
}
