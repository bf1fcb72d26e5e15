//! Scaling rows of counts for a linear model.

use std::sync::LazyLock;

use crate::error::ensure;
use crate::memory::{self, split_mut};
use crate::{Result, Workers};

const ROWS_PER_TASK: usize = 256;

/// Replaces each value x of a CSR matrix with ln(1 + x), then normalizes each row to unit L2 norm.
pub fn scale_rows(indptr: &[usize], values: &mut [f64], workers: &Workers) -> Result<()> {
    ensure!(
        indptr.first() == Some(&0) && indptr.is_sorted() && indptr.last() == Some(&values.len()),
        "indptr must be non-decreasing from 0 to len(values), which is {}",
        values.len()
    );
    let work = 4 * values.len();
    let lengths = indptr.array_windows().map(|[start, end]| end - start);
    let mut rows = memory::collect(split_mut(values, lengths))?;
    workers.map(work, rows.chunks_mut(ROWS_PER_TASK), |rows| {
        rows.iter_mut().for_each(|row| scale_row_by(row, std::iter::repeat(1.0)));
        Ok(())
    })?;
    Ok(())
}

/// Returns ln(1 + `value`). Most values are small integer counts, which use a lookup table.
#[inline]
pub(crate) fn compute_log1p(value: f64) -> f64 {
    static LOGARITHMS: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|count| (count as f64).ln_1p()));
    match value as u8 {
        count if f64::from(count) == value => LOGARITHMS[usize::from(count)],
        _ => value.ln_1p(),
    }
}

/// Like [`scale_rows`] for one row, with a factor for each logarithm.
pub(super) fn scale_row_by(row: &mut [f64], factors: impl Iterator<Item = f64>) {
    let mut squared_norm = 0.0;
    for (value, factor) in row.iter_mut().zip(factors) {
        *value = factor * compute_log1p(*value);
        squared_norm += *value * *value;
    }
    if squared_norm > 0.0 {
        let norm = f64::sqrt(squared_norm);
        row.iter_mut().for_each(|value| *value /= norm);
    }
}
