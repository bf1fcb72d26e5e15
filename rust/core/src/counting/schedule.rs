//! Distribution of a matrix's slices among threads.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

/// Splits `0..slice_count` into ranges of equal cost per thread, each for `threads_per_partition`
/// threads.
pub(super) fn partition_by_cost(
    slice_count: usize,
    slice_nnz: impl Fn(usize) -> usize,
    nnz: usize,
    threads: usize,
    threads_per_partition: usize,
) -> Vec<Range<usize>> {
    /// The fixed cost of a slice, relative to the cost of one value.
    const SLICE_OVERHEAD: usize = 16;
    let cost_per_thread = (nnz + SLICE_OVERHEAD * slice_count).div_ceil(threads);
    let mut partitions = Vec::with_capacity(threads);
    let (mut start, mut end, mut cost) = (0, 0, 0);
    for threads_before in (threads_per_partition..threads).step_by(threads_per_partition) {
        while end < slice_count && cost < threads_before * cost_per_thread {
            cost += SLICE_OVERHEAD + slice_nnz(end);
            end += 1;
        }
        partitions.push(start..end);
        start = end;
    }
    partitions.push(start..slice_count);
    partitions
}

/// A double-ended queue of rows sorted by class, with one consumer thread per end. This balances
/// the load dynamically, and at most one class is split between the two threads.
pub(super) struct RowQueue<'a> {
    remaining: Mutex<&'a [u32]>,
    codes: &'a [u32],
}

#[derive(Clone, Copy)]
pub(super) enum End {
    Front,
    Back,
}

impl<'a> RowQueue<'a> {
    pub fn new(rows: &'a [u32], codes: &'a [u32]) -> Self {
        let remaining = Mutex::new(rows);
        Self { remaining, codes }
    }

    /// Returns the class at `end` and its remaining rows.
    pub fn peek(&self, end: End) -> Option<(u32, &'a [u32])> {
        let remaining = *self.lock_remaining();
        let outermost = match end {
            End::Front => remaining.first(),
            End::Back => remaining.last(),
        };
        let class = self.codes[*outermost? as usize];
        Some((class, self.split_rows(remaining, end, class, usize::MAX).0))
    }

    /// Dequeues up to `max_len` rows of `class` from `end`.
    pub fn take(&self, end: End, class: u32, max_len: usize) -> &'a [u32] {
        let mut remaining = self.lock_remaining();
        let (taken, rest) = self.split_rows(*remaining, end, class, max_len);
        *remaining = rest;
        taken
    }

    fn lock_remaining(&self) -> MutexGuard<'_, &'a [u32]> {
        self.remaining.lock().expect("the mutex is not poisoned")
    }

    /// Splits `rows` into up to `max_len` rows of `class` at `end`, and the remainder.
    fn split_rows(
        &self,
        rows: &'a [u32],
        end: End,
        class: u32,
        max_len: usize,
    ) -> (&'a [u32], &'a [u32]) {
        let is_in_class = |&row: &u32| self.codes[row as usize] == class;
        match end {
            End::Front => {
                rows.split_at(rows[..max_len.min(rows.len())].partition_point(is_in_class))
            }
            End::Back => {
                let first = rows.len().saturating_sub(max_len);
                let others = rows[first..].partition_point(|row| !is_in_class(row));
                let (rest, taken) = rows.split_at(first + others);
                (taken, rest)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_dequeue_each_row_once_with_its_class() {
        let mut rng = fastrand::Rng::with_seed(0);
        let codes: Vec<u32> = (0..300_u32).map(u32::isqrt).collect();
        let rows: Vec<u32> = (0..300).collect();
        let (queue, mut seen) = (RowQueue::new(&rows, &codes), Vec::<u32>::new());
        while let Some((class, _)) = queue.peek(End::Front) {
            let last = queue.peek(End::Back).unwrap().0;
            for (end, class) in [(End::Front, class), (End::Back, last)] {
                let taken = queue.take(end, class, rng.usize(..9));
                assert!(taken.iter().all(|&row| codes[row as usize] == class));
                seen.extend(taken);
            }
        }
        seen.sort_unstable();
        assert_eq!(rows, seen);
    }
}
