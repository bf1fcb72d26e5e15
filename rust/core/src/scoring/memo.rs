//! Memoization of a formula. Most features are rare, so the same small counts recur often.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Result, memory};

/// A NaN bit pattern that no formula returns. Slots store `bits ^ EMPTY`, so 0 means empty.
const EMPTY: u64 = u64::MAX;

/// A two-dimensional cache with integer keys, filled lazily and shared between threads.
///
/// Out-of-range keys are clamped to an extra row and column, which always stay empty.
pub(super) struct Memo {
    slots: Vec<AtomicU64>,
    height: usize,
    width: usize,
}

impl Memo {
    pub fn new(height: usize, width: usize) -> Result<Self> {
        let slots = (0..(height + 1) * (width + 1)).map(|_| AtomicU64::new(0));
        Ok(Self { slots: memory::collect(slots)?, height, width })
    }

    /// Returns the cached value, or calls `compute`. Out-of-range keys are never cached.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize, compute: impl FnOnce() -> f64) -> f64 {
        let (row, column) = (row.min(self.height), column.min(self.width));
        let slot = &self.slots[row * (self.width + 1) + column];
        match slot.load(Relaxed) {
            0 => fill_slot(slot, row < self.height && column < self.width, compute),
            bits => f64::from_bits(bits ^ EMPTY),
        }
    }
}

#[cold]
#[inline(never)]
fn fill_slot(slot: &AtomicU64, is_inside: bool, compute: impl FnOnce() -> f64) -> f64 {
    let value = compute();
    if is_inside {
        slot.store(value.to_bits() ^ EMPTY, Relaxed);
    }
    value
}

/// Converts an integer-valued `number` to an index. Floats from 2^52 have a spacing of 1, so the
/// mantissa of the sum is the integer. A saturating cast takes five times as many instructions.
#[inline(always)]
pub(super) fn to_index(number: f64) -> usize {
    const TWO_POW_52: f64 = (1_u64 << 52) as f64;
    usize::try_from((number + TWO_POW_52).to_bits() - TWO_POW_52.to_bits()).unwrap_or(usize::MAX)
}
