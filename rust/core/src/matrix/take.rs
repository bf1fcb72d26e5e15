//! Column selection on a CSR matrix.

use super::{Compressed, Index, Matrix, SliceSource, Value, make_indptr_modified_error};
use crate::bits::{WORD, all, iter_set_bits, run_vectorized};
use crate::error::ensure;
use crate::memory::{self, split_mut};
use crate::parallel::split_range;
use crate::{Error, Result, Workers};

const MASKS_PER_TASK: usize = 1 << 12;

/// The arrays of an owned matrix in compressed sparse row format.
#[derive(Debug, Default, PartialEq)]
pub struct Csr<V> {
    /// The start offset of each row, followed by the end offset of the last row.
    pub indptr: Vec<i64>,
    /// The column of each value.
    pub indices: Vec<i32>,
    /// The values, in row-major order.
    pub values: Vec<V>,
}

/// Selects the distinct `columns` of a CSR matrix; output column i is `columns[i]`.
///
/// The order of values within a row is preserved. A malformed or non-finite matrix is rejected.
pub fn take_columns<I: Index, V: Value>(
    shape: (usize, usize),
    indptr: &[I],
    indices: &[I],
    values: &[V],
    columns: &[u32],
    workers: &Workers,
) -> Result<Csr<V>> {
    let matrix = Matrix::csr(shape, indptr, indices, values)?;
    let rows = Compressed::new(shape, indptr, indices, values)?;
    let nnz = matrix.nnz();

    // Every value reads `is_selected`, so it is a separate byte array with a smaller cache
    // footprint.
    let mut output_columns = memory::zeros::<i32>(shape.1)?;
    let mut is_selected = memory::zeros::<u8>(shape.1)?;
    for (output_column, &column) in (0..).zip(columns) {
        let column = column as usize;
        ensure!(
            is_selected.get(column) == Some(&0),
            "column index {column} is duplicated or out of range for the {} columns of X",
            shape.1
        );
        (output_columns[column], is_selected[column]) = (output_column, 1);
    }

    // One bit per stored value, set if it is selected. The scan has no per-row overhead.
    let mut masks = memory::zeros::<u64>(nnz.div_ceil(WORD))?;
    let batches = || split_range(nnz, MASKS_PER_TASK * WORD);
    let sizes =
        workers.map(nnz, batches().zip(masks.chunks_mut(MASKS_PER_TASK)), |(span, masks)| {
            if !all(&values[span.clone()], V::is_finite) {
                return Err(find_first_error(&matrix, &rows));
            }
            let mut size = 0;
            for (mask, indices) in masks.iter_mut().zip(indices[span].chunks(WORD)) {
                let add_bit =
                    |mask: u64, i: &I| Some(2 * mask + u64::from(*is_selected.get(i.position())?));
                *mask = (indices.iter().try_rfold(0, add_bit))
                    .ok_or_else(|| find_first_error(&matrix, &rows))?;
                size += mask.count_ones() as usize;
            }
            Ok(size)
        })?;

    let sizes = || sizes.iter().copied();
    let mut output = Csr {
        indptr: count_set_bits_before(indptr, &masks)?,
        indices: memory::zeros(sizes().sum())?,
        values: memory::zeros(sizes().sum())?,
    };
    let outputs =
        split_mut(&mut output.indices, sizes()).zip(split_mut(&mut output.values, sizes()));
    let parts = batches().zip(masks.chunks(MASKS_PER_TASK)).zip(outputs);
    workers.map(nnz, parts, |((span, masks), (new_indices, new_values))| {
        let mut len = 0;
        for (first, &mask) in span.step_by(WORD).zip(masks) {
            for offset in iter_set_bits(mask).map(|bit| first + bit) {
                let column = (output_columns.get(indices[offset].position()))
                    .ok_or_else(|| find_first_error(&matrix, &rows))?;
                (new_indices[len], new_values[len]) = (*column, values[offset]);
                len += 1;
            }
        }
        Ok(())
    })?;
    Ok(output)
}

/// Counts the set bits of `masks` that precede each of `offsets` (a rank query).
fn count_set_bits_before<I: Index>(offsets: &[I], masks: &[u64]) -> Result<Vec<i64>> {
    run_vectorized(
        #[inline(always)]
        || {
            let mut words = memory::with_capacity(masks.len() + 1)?;
            let mut prefix_count = 0;
            for &mask in masks.iter().chain([&0]) {
                words.push((prefix_count, mask));
                prefix_count += i64::from(mask.count_ones());
            }
            let mut counts = memory::zeros(offsets.len())?;
            for (count, offset) in counts.iter_mut().zip(offsets.iter().map(|o| o.position())) {
                let (prefix_count, mask) =
                    words.get(offset / WORD).ok_or_else(make_indptr_modified_error)?;
                *count =
                    prefix_count + i64::from((mask & ((1 << (offset % WORD)) - 1)).count_ones());
            }
            Ok(counts)
        },
    )
}

/// Builds the error for the first row with an out-of-range index or a non-finite value.
#[cold]
fn find_first_error<I: Index, V: Value>(matrix: &Matrix<'_>, rows: &Compressed<'_, I, V>) -> Error {
    let find_row_error = |row| {
        let Ok((indices, values)) = rows.get_entries(row) else {
            return Some(make_indptr_modified_error());
        };
        let Some(offset) = values.iter().position(|value| !value.is_finite()) else {
            return rows.find_out_of_range_index(row).map(|_| matrix.index_error(row));
        };
        let (column, value) = (indices[offset].position(), values[offset].to_f64());
        Some(Error::NotFinite { row, column, value })
    };
    let modified_error = || Error::Invalid("X was modified while it was being read".into());
    (0..matrix.shape().0).find_map(find_row_error).unwrap_or_else(modified_error)
}
