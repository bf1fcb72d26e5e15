//! Counting a row-major matrix.
//!
//! Rows are processed one class at a time, so each thread updates a single cache-resident array of
//! counters, and memory does not scale with `n_classes * n_features`.

use super::accumulator::{Accumulator, MAX_ROW_MARKER};
use super::counters::{Counters, mark_dirty};
use super::schedule::{End, RowQueue, partition_by_cost};
use super::sum::sum_groups;
use super::vector::CountVector;
use crate::counting_sort::Partition;
use crate::matrix::{Prefetcher, PresenceCheck, Reader, STEP, Slice};
use crate::{Matrix, Result, Workers, memory};

/// The minimum and maximum mean number of values that a thread dequeues per batch.
const BATCH_NNZ_BOUNDS: [usize; 2] = [1 << 15, 1 << 17];
const ROW_PREFETCH_DISTANCE: usize = 12;
/// A matrix with fewer values probably fits in the last-level cache.
const MAX_CACHED_NNZ: usize = 1 << 19;
/// A larger counter array is prefetched, [`COUNTER_PREFETCH_DISTANCE`] steps ahead. Gains up to 1.14x.
const MAX_CACHED_COUNTER_BYTES: usize = 1 << 19;
const COUNTER_PREFETCH_DISTANCE: usize = 2;
/// Large enough to amortize a call, and small enough that the prefetched values are still cached.
const PRESENCE_CHECK_LEN: usize = 1 << 12;

pub(super) fn count<M: Accumulator>(
    matrix: &Matrix<'_>,
    codes: &[u32],
    n_classes: usize,
    presence_check: &PresenceCheck<'_>,
    accumulator: &M,
    workers: &Workers,
) -> Result<Vec<CountVector<M::Count>>> {
    let n_features = matrix.shape().1;
    let entries = (0..codes.len() as u32).zip(codes).map(|(row, &class)| (class as usize, row));
    let rows = Partition::new(n_classes, entries)?.items;
    let slice_nnz = |index: usize| matrix.slice_nnz(rows[index] as usize);
    let (work, threads) = (matrix.nnz(), workers.choose_thread_count(matrix.nnz()));
    let queues = partition_by_cost(rows.len(), slice_nnz, work, threads, 2).into_iter();
    let queues: Vec<_> = queues.map(|span| RowQueue::new(&rows[span], codes)).collect();

    let reader = match has_long_rows(matrix) {
        // Speculation gains up to 1.11x over checking all values first.
        true => presence_check.create_speculative_reader(),
        false => presence_check.complete(workers)?,
    };
    let partial_counts = workers.map(work, 0..threads, |thread| {
        let mut counter = RowCounter {
            matrix,
            accumulator,
            workers,
            presence_check,
            reader: reader.clone(),
            counters: Counters::new(n_features)?,
            pending_work: 0,
        };
        let (queue, end) = (&queues[thread / 2], [End::Front, End::Back][thread % 2]);
        let mut parts = Vec::new();
        while let Some((class, remaining)) = queue.peek(end)
            && !presence_check.invalidates(&reader)
        {
            let part = counter.count_class(remaining, |max_len| queue.take(end, class, max_len))?;
            parts.push((class as usize, part));
        }
        Ok(parts)
    })?;
    presence_check.complete(workers)?;
    if presence_check.invalidates(&reader) {
        // Speculation failed: absent values may have been counted. The retry reads every value.
        drop(partial_counts);
        return count(matrix, codes, n_classes, presence_check, accumulator, workers);
    }

    let mut parts = vec![Vec::new(); n_classes];
    for (class, part) in partial_counts.into_iter().flatten() {
        parts[class].push(part);
    }
    let split = parts.iter().filter(|parts| parts.len() > 1);
    let split: Vec<Vec<_>> = split.map(|parts| parts.iter().collect()).collect();
    let mut summed = sum_groups(&split, n_features, workers)?.into_iter();
    let merge_parts = |mut parts: Vec<_>| match parts.len() {
        ..=1 => parts.pop(),
        _ => summed.next(),
    };
    memory::collect(parts.into_iter().map(merge_parts).map(Option::unwrap_or_default))
}

/// Whether to prefetch rows incrementally and interleave the presence check with counting.
fn has_long_rows(matrix: &Matrix<'_>) -> bool {
    matrix.nnz() >= MAX_CACHED_NNZ && matrix.nnz() / matrix.shape().0 >= STEP
}

struct RowCounter<'a, M: Accumulator> {
    matrix: &'a Matrix<'a>,
    accumulator: &'a M,
    workers: &'a Workers,
    presence_check: &'a PresenceCheck<'a>,
    reader: Reader,
    counters: Counters<M::Cell>,
    pending_work: usize,
}

impl<M: Accumulator> RowCounter<'_, M> {
    /// Counts the rows that `take` dequeues, which are a subset of `remaining`.
    fn count_class<'r>(
        &mut self,
        remaining: &[u32],
        take: impl Fn(usize) -> &'r [u32],
    ) -> Result<CountVector<M::Count>> {
        let lengths_of_rows = remaining.iter().map(|&row| self.matrix.slice_nnz(row as usize));
        (self.workers).check_interrupt_after(&mut self.pending_work, self.counters.dirty.len())?;
        if self.counters.is_sparse(lengths_of_rows.take(MAX_ROW_MARKER)) {
            self.add_batches::<true>(take)?;
            self.counters.drain(M::get_total).map(CountVector::Sparse)
        } else {
            self.add_batches::<false>(take)?;
            self.counters.drain_all(M::get_total)
        }
    }

    fn add_batches<'r, const TRACK_DIRTY: bool>(
        &mut self,
        take: impl Fn(usize) -> &'r [u32],
    ) -> Result<()> {
        let nnz = self.matrix.nnz();
        let mean_row_nnz = nnz / self.matrix.shape().0;
        let batch_nnz = (nnz / 128).clamp(BATCH_NNZ_BOUNDS[0], BATCH_NNZ_BOUNDS[1]);
        let (batch_len, mut marker_count) = (batch_nnz.div_ceil(mean_row_nnz + 1), 0);
        while !self.presence_check.invalidates(&self.reader)
            && let rows @ [_, ..] = take(batch_len.min(MAX_ROW_MARKER - marker_count))
        {
            match has_long_rows(self.matrix) {
                true => self.add_long_rows::<TRACK_DIRTY>(rows, marker_count as u32)?,
                false => self.add_short_rows::<TRACK_DIRTY>(rows, marker_count as u32)?,
            }
            marker_count += rows.len();
        }
        Ok(())
    }

    /// The hot loop. It interleaves the presence check of an equal number of values.
    #[inline(never)]
    fn add_long_rows<const TRACK_DIRTY: bool>(
        &mut self,
        rows: &[u32],
        last_marker: u32,
    ) -> Result<()> {
        let matrix = self.matrix;
        let (cells, dirty) = self.counters.as_mut_slices();
        let nnz = rows.iter().map(|&row| matrix.slice_nnz(row as usize));
        let (mut claimed, mut unchecked_nnz) = (self.presence_check.claim_span(nnz.sum()), 0);
        let mut prefetcher = Prefetcher::new(matrix, rows, &self.reader, claimed.start);
        let (first_cell, prefetches_counters) =
            (cells.as_ptr(), size_of_val(cells) > MAX_CACHED_COUNTER_BYTES);
        for (&row, row_marker) in rows.iter().zip(last_marker + 1..) {
            let row = row as usize;
            (self.workers).check_interrupt_after(&mut self.pending_work, matrix.slice_nnz(row))?;
            let slice = matrix.read_slice(row, &mut self.reader)?;
            let increment_for = |value| self.accumulator.compute_increment(row, value);
            let steps = slice.indices.as_chunks::<STEP>().0;
            let prefetch = |step: usize| {
                prefetcher.advance();
                if prefetches_counters
                    && let Some(columns) = steps.get(step + COUNTER_PREFETCH_DISTANCE)
                {
                    for &column in columns {
                        memory::prefetch(first_cell.wrapping_add(column as usize));
                    }
                }
            };
            add_slice::<M, TRACK_DIRTY, STEP>(
                cells,
                dirty,
                &slice,
                row_marker,
                increment_for,
                prefetch,
            )
            .ok_or_else(|| matrix.index_error(row))?;
            prefetcher.finish_slice(row, slice.indices.len());
            unchecked_nnz += matrix.slice_nnz(row);
            if unchecked_nnz >= PRESENCE_CHECK_LEN {
                let end = claimed.end.min(claimed.start + std::mem::take(&mut unchecked_nnz));
                self.presence_check.check_span(claimed.start..end);
                claimed.start = end;
            }
        }
        self.presence_check.check_span(claimed);
        Ok(())
    }

    /// For short or cached rows, which are prefetched whole, several rows ahead.
    #[inline(never)]
    fn add_short_rows<const TRACK_DIRTY: bool>(
        &mut self,
        rows: &[u32],
        last_marker: u32,
    ) -> Result<()> {
        let (matrix, mut work) = (self.matrix, 0);
        let (cells, dirty) = self.counters.as_mut_slices();
        for (index, &row) in rows.iter().enumerate() {
            let (row, row_marker) = (row as usize, last_marker + 1 + index as u32);
            if let Some(&next_row) = rows.get(index + ROW_PREFETCH_DISTANCE) {
                matrix.prefetch_slice_start(next_row as usize, &self.reader);
            }
            let slice = matrix.read_slice(row, &mut self.reader)?;
            let increment_for = |value| self.accumulator.compute_increment(row, value);
            work += slice.indices.len();
            add_slice::<M, TRACK_DIRTY, 4>(cells, dirty, &slice, row_marker, increment_for, |_| ())
                .ok_or_else(|| matrix.index_error(row))?;
        }
        self.workers.check_interrupt_after(&mut self.pending_work, work)
    }
}

/// Adds a row in steps of `N` values, calling `before_step` before each. Returns `None` if an index
/// is out of range.
#[inline(always)]
fn add_slice<M: Accumulator, const TRACK_DIRTY: bool, const N: usize>(
    cells: &mut [M::Cell],
    dirty: &mut [u64],
    slice: &Slice<'_>,
    row_marker: u32,
    increment_for: impl Fn(f64) -> M::Count,
    mut before_step: impl FnMut(usize),
) -> Option<()> {
    let row_increment = increment_for(1.0);
    let mut add = |index: usize, column: usize| {
        let increment = match M::USES_VALUES {
            true => increment_for(slice.values[index]),
            false => row_increment,
        };
        M::add(cells.get_mut(column)?, row_marker, increment);
        if TRACK_DIRTY {
            mark_dirty(dirty, column);
        }
        Some(())
    };
    let (steps, rest) = slice.indices.as_chunks::<N>();
    for (step, columns) in steps.iter().enumerate() {
        before_step(step);
        for (index, &column) in columns.iter().enumerate() {
            add(step * N + index, column as usize)?;
        }
    }
    for (index, &column) in rest.iter().enumerate() {
        add(steps.len() * N + index, column as usize)?;
    }
    Some(())
}
