//! Accumulators, which define what a present value adds: 1, its row's weight, or the value.
//!
//! Weights and token counts are summed in 64-bit fixed point. Integer addition is associative, so
//! the sum is independent of the thread count and the storage format.

use bytemuck::Zeroable;

use super::sparse::Count;

/// The update rule of a counter. In a row-major count, each cell stores a marker (1 to
/// [`MAX_ROW_MARKER`]) of the last row that updated it, so that duplicate indices count once.
pub(super) trait Accumulator: Sync {
    type Count: Count;
    type Cell: Zeroable + Copy + PartialEq + Send;
    /// Whether the increment depends on the stored value. If so, duplicate indices are all added.
    const USES_VALUES: bool = false;

    fn compute_increment(&self, row: usize, value: f64) -> Self::Count;
    fn add(cell: &mut Self::Cell, row_marker: u32, count: Self::Count);
    fn get_total(cell: Self::Cell) -> Self::Count;
}

pub(super) const MAX_ROW_MARKER: usize = u16::MAX as usize;

/// Adds 1 per row.
pub(super) struct DocumentCount;

impl Accumulator for DocumentCount {
    type Count = u32;
    /// The negated count in the high 16 bits and the row marker in the low 16 bits, so an update is
    /// one load and one store.
    type Cell = u32;

    #[inline(always)]
    fn compute_increment(&self, _row: usize, _value: f64) -> u32 {
        1
    }

    #[inline(always)]
    fn add(cell: &mut u32, row_marker: u32, _count: u32) {
        // The subtraction borrows from the high half only if `row_marker` exceeds the stored
        // marker. A count never exceeds its marker, so it fits in 16 bits.
        *cell = cell.wrapping_sub(row_marker) & !0xFFFF | row_marker;
    }

    #[inline(always)]
    fn get_total(cell: u32) -> u32 {
        (cell & !0xFFFF).wrapping_neg() >> 16
    }
}

/// Adds each row's weight, in its class's fixed-point unit.
pub(super) struct WeightedDocumentCount(pub Vec<u64>);

#[derive(Clone, Copy, PartialEq, Zeroable)]
#[repr(C, packed)]
pub(super) struct MarkedCount {
    count: u64,
    row_marker: u16,
}

impl Accumulator for WeightedDocumentCount {
    type Count = u64;
    type Cell = MarkedCount;

    #[inline(always)]
    fn compute_increment(&self, row: usize, _value: f64) -> u64 {
        self.0[row]
    }

    #[inline(always)]
    fn add(cell: &mut MarkedCount, row_marker: u32, count: u64) {
        if cell.row_marker != row_marker as u16 {
            (cell.count, cell.row_marker) = (cell.count + count, row_marker as u16);
        }
    }

    #[inline(always)]
    fn get_total(cell: MarkedCount) -> u64 {
        cell.count
    }
}

/// Adds each value times its row's weight, in its class's fixed-point unit.
pub(super) struct TokenCount(pub Vec<f64>);

impl Accumulator for TokenCount {
    type Count = u64;
    type Cell = u64;
    const USES_VALUES: bool = true;

    #[inline(always)]
    fn compute_increment(&self, row: usize, value: f64) -> u64 {
        to_fixed_point(value * self.0[row])
    }

    #[inline(always)]
    fn add(cell: &mut u64, _row_marker: u32, count: u64) {
        *cell += count;
    }

    #[inline(always)]
    fn get_total(cell: u64) -> u64 {
        cell
    }
}

/// Chooses a power-of-two fixed-point unit for values whose sum is at most `total`.
pub(crate) fn choose_unit(total: f64) -> f64 {
    // The arbitrary factor moves round totals, such as 1.0, away from a power of two, where
    // summation order could change the chosen unit.
    let exponent = (1.2345 * total).log2().ceil().clamp(-900.0, 1000.0);
    2_f64.powi(exponent as i32 - 62)
}

/// Rounds the non-negative `units` to the nearest integer.
#[inline(always)]
pub(crate) fn to_fixed_point(units: f64) -> u64 {
    // Conversion to a signed integer is a single instruction.
    (units + 0.5) as i64 as u64
}
