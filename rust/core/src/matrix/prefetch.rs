//! Software prefetching of slices that are not contiguous in memory. Gains up to 1.38x.

use super::{Matrix, Reader};
use crate::memory::{CACHE_LINE, CacheLevel, prefetch_into};

/// The number of values per prefetch step: one cache line of 32-bit indices.
pub(crate) const STEP: usize = CACHE_LINE / size_of::<u32>();
/// The prefetch distance in steps, which covers several times the memory latency.
const PREFETCH_DISTANCE: usize = 40;

/// Prefetches a sequence of slices, a fixed distance ahead of the reader.
///
/// It advances one step at a time, because prefetching a whole slice in one burst stalls the
/// reader.
pub(crate) struct Prefetcher<'a> {
    matrix: &'a Matrix<'a>,
    majors: std::slice::Iter<'a, u32>,
    remaining_steps: usize,
    indices: PrefetchCursor,
    values: PrefetchCursor,
    reads_values: bool,
}

impl<'a> Prefetcher<'a> {
    /// If `reader` skips the values, those from offset `checked_start` are prefetched instead.
    pub fn new(
        matrix: &'a Matrix<'a>,
        majors: &'a [u32],
        reader: &Reader,
        checked_start: usize,
    ) -> Self {
        let mut prefetcher = Self {
            matrix,
            majors: majors.iter(),
            remaining_steps: 0,
            indices: PrefetchCursor::new(matrix.index_bytes, 0),
            values: PrefetchCursor::new(matrix.value_bytes, checked_start),
            reads_values: !reader.skips_values,
        };
        prefetcher.advance_by(PREFETCH_DISTANCE);
        prefetcher
    }

    /// Advances to the end of slice `major`. The caller has already advanced once per [`STEP`] of
    /// its `read_count` values.
    #[inline(always)]
    pub fn finish_slice(&mut self, major: usize, read_count: usize) {
        // The hardware prefetcher handles dense slices.
        if self.matrix.index_bytes.1 > 0 {
            self.advance_by(self.locate_steps(major).1 - read_count / STEP);
        }
    }

    /// Returns the offset of the first step of slice `major`, and its number of steps.
    #[inline(always)]
    fn locate_steps(&self, major: usize) -> (usize, usize) {
        let span = self.matrix.span(major);
        let first = span.start / STEP;
        (first * STEP, span.end.div_ceil(STEP) - first)
    }

    #[inline(always)]
    fn advance_by(&mut self, steps: usize) {
        for _ in 0..steps {
            self.advance();
        }
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        if self.remaining_steps == 0 {
            std::hint::cold_path();
            self.start_next_slice();
        }
        self.remaining_steps -= 1;
        self.indices.advance(CacheLevel::L1);
        self.values.advance(CacheLevel::L2);
    }

    #[inline(always)]
    fn start_next_slice(&mut self) {
        self.remaining_steps = 1;
        if let Some(&major) = self.majors.next() {
            let (start, steps) = self.locate_steps(major as usize);
            (self.indices, self.remaining_steps) =
                (PrefetchCursor::new(self.matrix.index_bytes, start), steps.max(1));
            if self.reads_values {
                self.values = PrefetchCursor::new(self.matrix.value_bytes, start);
            }
        }
    }
}

/// The next address to prefetch in an array.
struct PrefetchCursor {
    next: *const u8,
    bytes_per_step: usize,
}

impl PrefetchCursor {
    #[inline(always)]
    fn new((bytes, size): (&[u8], usize), index: usize) -> Self {
        Self { next: bytes.as_ptr().wrapping_add(index * size), bytes_per_step: STEP * size }
    }

    #[inline(always)]
    fn advance(&mut self, cache: CacheLevel) {
        prefetch_into(cache, self.next);
        if self.bytes_per_step > CACHE_LINE {
            prefetch_into(cache, self.next.wrapping_add(CACHE_LINE));
        }
        self.next = self.next.wrapping_add(self.bytes_per_step);
    }
}
