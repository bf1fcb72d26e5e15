//! Verifies that every stored value exceeds the presence threshold, so readers can skip the values.
//!
//! This is almost always true. One sequential pass verifies it much faster than a check per slice,
//! and is cheaper still when interleaved with latency-bound counting.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::{Matrix, Reader};
use crate::parallel::split_range;
use crate::{Result, Workers};

/// If any value is absent, one usually occurs within this prefix.
const INITIAL_SAMPLE_LEN: usize = 1 << 12;
const BATCH_LEN: usize = 1 << 17;

/// A presence check of all stored values, shared between threads.
pub(crate) struct PresenceCheck<'a> {
    matrix: &'a Matrix<'a>,
    present_above: f64,
    needs_values: bool,
    /// True while `needs_values` is false and every checked value is present.
    can_skip_values: AtomicBool,
    /// The number of values that are checked, or claimed by a thread for checking.
    claimed: AtomicUsize,
}

impl<'a> PresenceCheck<'a> {
    /// Checks an initial sample. If `needs_values`, the check is disabled.
    pub fn new(matrix: &'a Matrix<'a>, present_above: f64, needs_values: bool) -> Self {
        let presence = Self {
            matrix,
            present_above,
            needs_values,
            can_skip_values: AtomicBool::new(!needs_values),
            claimed: AtomicUsize::new(0),
        };
        presence.check_span(presence.claim_span(INITIAL_SAMPLE_LEN));
        presence
    }

    /// Checks all unclaimed values and returns a reader that is not speculative.
    pub fn complete(&self, workers: &Workers) -> Result<Reader> {
        let remaining = self.claim_span(self.matrix.nnz());
        workers.map(remaining.len() / 2, split_range(remaining.len(), BATCH_LEN), |span| {
            self.check_span(remaining.start + span.start..remaining.start + span.end);
            Ok(())
        })?;
        Ok(self.create_speculative_reader())
    }

    /// Returns a reader that skips the values if all checked so far are present. Its output must be
    /// discarded if the completed check [`Self::invalidates`] it.
    pub fn create_speculative_reader(&self) -> Reader {
        Reader {
            skips_values: self.can_skip_values(),
            ..Reader::new(self.present_above).with_values(self.needs_values)
        }
    }

    pub fn invalidates(&self, reader: &Reader) -> bool {
        reader.skips_values && !self.can_skip_values()
    }

    /// Claims up to `len` unchecked values, which the caller must pass to [`Self::check_span`].
    pub fn claim_span(&self, len: usize) -> Range<usize> {
        let max_len = if self.can_skip_values() { len } else { 0 };
        let end_from = |start: usize| self.matrix.nnz().min(start + max_len);
        let start = self.claimed.update(Relaxed, Relaxed, end_from);
        start..end_from(start)
    }

    pub fn check_span(&self, span: Range<usize>) {
        if self.can_skip_values() && !self.matrix.source.are_present(span, self.present_above) {
            self.can_skip_values.store(false, Relaxed);
        }
    }

    fn can_skip_values(&self) -> bool {
        self.can_skip_values.load(Relaxed)
    }
}
