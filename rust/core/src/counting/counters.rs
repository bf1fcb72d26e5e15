//! A dense array of counters that can be drained into a sparse or dense vector.

use bytemuck::Zeroable;

use super::sparse::{Count, SparseVector};
use super::vector::{CountVector, is_dense};
use crate::bits::{WORD, append_set_bits, build_mask, run_vectorized};
use crate::{Result, memory};

pub(super) struct Counters<C> {
    pub cells: Vec<C>,
    /// One bit per cell, set if the cell may be nonzero.
    pub dirty: Vec<u64>,
    dirty_indices: Vec<u32>,
}

/// Records that `cell` may be nonzero.
#[inline(always)]
pub(super) fn mark_dirty(dirty: &mut [u64], cell: usize) {
    dirty[cell / WORD] |= 1 << (cell % WORD);
}

impl<C: Zeroable + Copy + PartialEq> Counters<C> {
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self {
            cells: memory::zeros(len)?,
            dirty: memory::zeros(len.div_ceil(WORD))?,
            dirty_indices: Vec::new(),
        })
    }

    /// Borrows the cells and the dirty bits as slices, so that a loop can keep both in registers.
    #[inline(always)]
    pub fn as_mut_slices(&mut self) -> (&mut [C], &mut [u64]) {
        (&mut self.cells, &mut self.dirty)
    }

    /// Whether the sum of `additions` is so small that [`mark_dirty`] is cheaper than a full scan.
    pub fn is_sparse(&self, mut additions: impl Iterator<Item = usize>) -> bool {
        (additions.try_fold(self.cells.len() / 4, usize::checked_sub)).is_some()
    }

    /// Recomputes the dirty bits by scanning all cells.
    pub fn mark_nonzero_dirty(&mut self) {
        run_vectorized(
            #[inline(always)]
            || {
                for (mask, cells) in self.dirty.iter_mut().zip(self.cells.chunks(WORD)) {
                    *mask = build_mask(cells, |&cell| cell != C::zeroed());
                }
            },
        );
    }

    /// Moves all cells into a vector, ignoring the dirty bits, and resets them to zero.
    pub fn drain_all<T: Count>(&mut self, get_count: impl Fn(C) -> T) -> Result<CountVector<T>> {
        // A rough density estimate suffices, because the representation does not affect results.
        const SAMPLE_STRIDE: usize = 61;
        let sample = self.cells.iter().step_by(SAMPLE_STRIDE);
        let nnz = SAMPLE_STRIDE * sample.filter(|&&c| c != C::zeroed()).count();
        if !is_dense(nnz, self.cells.len()) {
            self.mark_nonzero_dirty();
            return self.drain(get_count).map(CountVector::Sparse);
        }
        let mut values = memory::with_capacity(self.cells.len())?;
        let nnz = run_vectorized(
            #[inline(always)]
            || {
                let mut nnz = 0;
                values.extend(self.cells.iter_mut().map(|cell| {
                    let value = get_count(std::mem::replace(cell, C::zeroed()));
                    nnz += u32::from(value != T::default());
                    value
                }));
                nnz as usize
            },
        );
        Ok(CountVector::Dense { values, nnz })
    }

    /// Moves the dirty cells into a sparse vector, and resets them to zero.
    pub fn drain<T: Count>(&mut self, get_count: impl Fn(C) -> T) -> Result<SparseVector<T>> {
        run_vectorized(
            #[inline(always)]
            || {
                self.dirty_indices.clear();
                append_set_bits(&self.dirty, 0, &mut self.dirty_indices)?;
                self.dirty.fill(0);
                let columns = memory::collect(self.dirty_indices.iter().copied())?;
                let cells = &mut self.cells[..];
                let mut take = |column| std::mem::replace(&mut cells[column], C::zeroed());
                let values = (columns.iter()).map(|&c| get_count(take(c as usize)));
                let values = memory::collect(values)?;
                Ok(SparseVector { columns, values }.remove_zeros())
            },
        )
    }
}
