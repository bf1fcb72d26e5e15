//! The matrix of counts in scipy's CSR layout.

use super::ensure_len;
use crate::memory::split_mut;
use crate::{Csr, Result, Workers, memory};

/// The value type of a matrix of counts.
pub trait CountValue: bytemuck::Zeroable + Send {
    /// Converts `count`. The caller detects an inexact conversion from [`CountMatrix::max_count`].
    fn from_count(count: u32) -> Self;
}

macro_rules! impl_count_value {
    ($($number:ty),+) => {$(
        impl CountValue for $number {
            fn from_count(count: u32) -> Self {
                count as Self
            }
        }
    )+};
}
impl_count_value!(i32, i64, f32, f64);

/// A matrix of counts.
#[derive(Debug, PartialEq)]
pub struct CountMatrix<T> {
    /// The matrix, with sorted indices.
    pub matrix: Csr<T>,
    /// The largest value before its conversion to `T`.
    pub max_count: u32,
}

impl<T: CountValue> CountMatrix<T> {
    /// Builds the matrix from blocks of rows, in parallel. `sizes` contains the nnz of each row of
    /// each block. `fill` writes a block's column indices and adds its counts to a zeroed buffer.
    pub(super) fn assemble(
        sizes: &[Vec<u32>],
        binary: bool,
        workers: &Workers,
        fill: impl Fn(usize, &mut [i32], &mut [u32]) + Sync,
    ) -> Result<Self> {
        let mut indptr = memory::with_capacity(sizes.iter().map(Vec::len).sum::<usize>() + 1)?;
        let mut total = 0;
        indptr.push(0);
        for &size in sizes.iter().flatten() {
            total += size as usize;
            indptr.push(total as i64);
        }
        let (mut indices, mut values) = (memory::zeros(total)?, memory::zeros(total)?);
        let totals = || (sizes.iter()).map(|rows| rows.iter().map(|&size| size as usize).sum());
        let blocks = split_mut(&mut indices, totals()).zip(split_mut(&mut values, totals()));
        let max_value = if binary { 1 } else { u32::MAX };
        let (max_count, _) = workers.map_with(
            4 * total,
            blocks.enumerate(),
            || Ok(Vec::new()),
            |counts, (block, (indices, values))| {
                ensure_len(counts, indices.len())?;
                fill(block, indices, &mut counts[..values.len()]);
                let mut max_count = 0;
                for (value, count) in values.iter_mut().zip(counts) {
                    let count = std::mem::take(count).min(max_value);
                    *value = T::from_count(count);
                    max_count = max_count.max(count);
                }
                Ok(max_count)
            },
        )?;
        Ok(Self {
            matrix: Csr { indptr, indices, values },
            max_count: max_count.into_iter().max().unwrap_or(0),
        })
    }
}
