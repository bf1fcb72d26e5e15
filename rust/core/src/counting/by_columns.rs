//! Counting of a column-major matrix, one block of columns at a time.

use std::ops::Range;

use super::accumulator::Accumulator;
use super::counters::{Counters, mark_dirty};
use super::schedule::partition_by_cost;
use super::sparse::SparseVector;
use super::vector::CountVector;
use crate::bits::is_strictly_increasing;
use crate::matrix::Reader;
use crate::parallel::split_range;
use crate::{Matrix, Result, Workers, memory};

/// The number of counters per block, over all classes; sized to stay in cache.
const BLOCK_CELLS: usize = 1 << 14;

pub(super) fn count<M: Accumulator>(
    matrix: &Matrix<'_>,
    codes: &[u32],
    n_classes: usize,
    reader: &Reader,
    accumulator: &M,
    workers: &Workers,
) -> Result<Vec<CountVector<M::Count>>> {
    let work = matrix.nnz();
    let (slice_nnz, threads) = (|index| matrix.slice_nnz(index), workers.choose_thread_count(work));
    let partitions = partition_by_cost(matrix.shape().1, slice_nnz, work, threads, 1);
    let width = (BLOCK_CELLS / n_classes.max(1)).max(1);

    let mut partial_counts = workers.map(work, partitions, |partition| {
        let mut counter = ColumnCounter {
            matrix,
            codes,
            accumulator,
            workers,
            width,
            reader: reader.clone(),
            counters: Counters::new(n_classes * width)?,
            distinct: Vec::new(),
            pending_work: 0,
        };
        let mut vectors = memory::collect((0..n_classes).map(|_| SparseVector::default()))?;
        for block in split_range(partition.len(), width) {
            let first = partition.start + block.start;
            let cells = counter.count_range(first..first + block.len())?;
            let mut index = 0;
            while let Some(&cell) = cells.columns.get(index) {
                let class = cell as usize / width;
                let (offsets, values) = cells.slice_range(&(class * width..(class + 1) * width));
                let column = |&offset: &u32| (first + offset as usize - class * width) as u32;
                vectors[class].extend(offsets.iter().map(column), values)?;
                index += offsets.len();
            }
        }
        Ok(vectors)
    })?;

    let by_class = (0..n_classes).map(|class| {
        let chunks = partial_counts.iter_mut();
        chunks.map(|partition| std::mem::take(&mut partition[class])).collect()
    });
    let concatenate = |chunks| SparseVector::concat(chunks).map(CountVector::Sparse);
    workers.map(work, by_class, concatenate)
}

struct ColumnCounter<'a, M: Accumulator> {
    matrix: &'a Matrix<'a>,
    codes: &'a [u32],
    accumulator: &'a M,
    workers: &'a Workers,
    /// The number of columns per block.
    width: usize,
    reader: Reader,
    counters: Counters<M::Count>,
    distinct: Vec<u32>,
    pending_work: usize,
}

impl<M: Accumulator> ColumnCounter<'_, M> {
    /// Returns the counts of `columns`, flattened in class-major order.
    fn count_range(&mut self, columns: Range<usize>) -> Result<SparseVector<M::Count>> {
        let lengths = columns.clone().map(|column| self.matrix.slice_nnz(column));
        let tracks_dirty = self.counters.is_sparse(lengths);
        let (codes, width) = (self.codes, self.width);
        for (offset, column) in columns.enumerate() {
            let slice = self.matrix.read_slice(column, &mut self.reader)?;
            let rows = match M::USES_VALUES {
                true => slice.indices,
                false => deduplicate_rows(slice.indices, &mut self.distinct)?,
            };
            let (cells, dirty) = self.counters.as_mut_slices();
            (self.workers)
                .check_interrupt_after(&mut self.pending_work, self.matrix.slice_nnz(column))?;
            for (index, &row) in rows.iter().enumerate() {
                let row = row as usize;
                let class = codes.get(row).ok_or_else(|| self.matrix.index_error(column))?;
                let cell = *class as usize * width + offset;
                let value = if M::USES_VALUES { slice.values[index] } else { 1.0 };
                cells[cell] += self.accumulator.compute_increment(row, value);
                if tracks_dirty {
                    mark_dirty(dirty, cell);
                }
            }
        }
        if !tracks_dirty {
            self.counters.mark_nonzero_dirty();
        }
        (self.workers).check_interrupt_after(&mut self.pending_work, self.counters.dirty.len())?;
        self.counters.drain(|value| value)
    }
}

/// Returns `rows` if strictly increasing (the common case), otherwise a deduplicated copy.
#[inline(always)]
fn deduplicate_rows<'a>(rows: &'a [u32], buffer: &'a mut Vec<u32>) -> Result<&'a [u32]> {
    if is_strictly_increasing(rows) {
        return Ok(rows);
    }
    buffer.clear();
    memory::reserve(buffer, rows.len())?;
    buffer.extend(rows);
    buffer.sort_unstable();
    buffer.dedup();
    Ok(buffer)
}
