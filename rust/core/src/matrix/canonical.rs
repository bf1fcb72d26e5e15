//! Conversion of a CSR matrix to canonical format.

use std::ops::AddAssign;

use super::{Compressed, Csr, Index, Matrix, SliceSource, Value, make_indptr_modified_error};
use crate::bits::{all, is_strictly_increasing, run_vectorized};
use crate::memory::{self, split_mut};
use crate::{Result, Workers};

/// Copies a CSR matrix with sorted indices, summed duplicates and no explicit zeros.
///
/// Values are not validated, and their sums must fit in `V`. A malformed matrix is rejected.
pub fn to_canonical_csr<I: Index, V: Value + AddAssign>(
    shape: (usize, usize),
    indptr: &[I],
    indices: &[I],
    values: &[V],
    workers: &Workers,
) -> Result<Csr<V>> {
    let matrix = Matrix::csr(shape, indptr, indices, values)?;
    let rows = Compressed::new(shape, indptr, indices, values)?;
    let mut output = Csr::<V> {
        indptr: memory::with_capacity(shape.0 + 1)?,
        indices: memory::zeros(matrix.nnz())?,
        values: memory::zeros(matrix.nnz())?,
    };

    // Each batch is written at its input offset; the gaps between batches are compacted afterwards.
    let sizes =
        memory::collect(matrix.iter_batches().map(|batch| matrix.batch_span(&batch).len()))?;
    let sizes = || sizes.iter().copied();
    if sizes().try_fold(matrix.nnz(), usize::checked_sub) != Some(0) {
        return Err(make_indptr_modified_error());
    }
    let outputs =
        split_mut(&mut output.indices, sizes()).zip(split_mut(&mut output.values, sizes()));
    let parts = matrix.iter_batches().zip(outputs);
    let ends = workers.map(4 * matrix.nnz(), parts, |(batch, (columns, sums))| {
        let (mut ends, mut keys, mut len) = (memory::with_capacity(batch.len())?, Vec::new(), 0);
        let indices =
            indices.get(matrix.batch_span(&batch)).ok_or_else(make_indptr_modified_error)?;
        if !all(indices, |index| index.position() < shape.1) {
            let row = batch.clone().find(|&row| rows.find_out_of_range_index(row).is_some());
            return Err(matrix.index_error(row.unwrap_or(batch.start)));
        }
        run_vectorized(
            #[inline(always)]
            || {
                for row in batch {
                    let entries = rows.get_entries(row)?;
                    let span = len..len + entries.0.len();
                    let (columns, sums) = (columns.get_mut(span.clone()).zip(sums.get_mut(span)))
                        .ok_or_else(make_indptr_modified_error)?;
                    copy_sorted(entries, (columns, sums), &mut keys)?;
                    len += sum_duplicates(columns, sums);
                    ends.push(len);
                }
                Ok(ends)
            },
        )
    })?;

    let (mut start, mut nnz) = (0, 0);
    output.indptr.push(0);
    for (size, ends) in sizes().zip(ends) {
        let len = ends.last().map_or(0, |&end| end);
        if start > nnz {
            output.indices.copy_within(start..start + len, nnz);
            output.values.copy_within(start..start + len, nnz);
        }
        (output.indptr).extend(ends.iter().map(|end| (nnz + end) as i64));
        (start, nnz) = (start + size, nnz + len);
    }
    output.indices.truncate(nnz);
    output.values.truncate(nnz);
    Ok(output)
}

/// Copies a row sorted by column index; the indices must be in range. The sort is stable, so the
/// rounding of summed duplicates is deterministic.
#[inline(always)]
fn copy_sorted<I: Index, V: Value>(
    (indices, values): (&[I], &[V]),
    (columns, sums): (&mut [i32], &mut [V]),
    keys: &mut Vec<u64>,
) -> Result<()> {
    const MAX_SHORT_ROW_LEN: usize = 32;
    const POSITION_BITS: u32 = 33;
    let input_columns = || indices.iter().map(|index| index.position() as i32);
    if is_strictly_increasing(indices) {
        (columns.iter_mut().zip(input_columns())).for_each(|(slot, column)| *slot = column);
        sums.copy_from_slice(values);
        return Ok(());
    }
    if indices.len() <= MAX_SHORT_ROW_LEN {
        // Branchless rank sort. `rank_sum` is below its maximum only if there are duplicates.
        let (mut padded, mut rank_sum) = ([i32::MAX; MAX_SHORT_ROW_LEN], 0);
        (padded.iter_mut().zip(input_columns())).for_each(|(slot, column)| *slot = column);
        for (&column, &value) in padded.iter().zip(values) {
            let rank = padded.iter().map(|&c| u32::from(c < column)).sum::<u32>() as usize;
            (columns[rank], sums[rank], rank_sum) = (column, value, rank_sum + rank);
        }
        if rank_sum == (0..indices.len()).sum::<usize>() {
            return Ok(());
        }
    }
    keys.clear();
    memory::reserve(keys, indices.len())?;
    keys.extend(
        (input_columns().zip(0..))
            .map(|(column, position)| (column as u64) << POSITION_BITS | position),
    );
    keys.sort_unstable();
    for ((column, sum), key) in columns.iter_mut().zip(sums).zip(&*keys) {
        *column = (key >> POSITION_BITS) as i32;
        *sum = values[(key % (1 << POSITION_BITS)) as usize];
    }
    Ok(())
}

/// Sums the duplicates of a sorted row in place, removes zeros, and returns the new length.
#[inline(always)]
fn sum_duplicates<V: Value + AddAssign>(columns: &mut [i32], sums: &mut [V]) -> usize {
    if is_strictly_increasing(columns) && !sums.contains(&V::zeroed()) {
        return columns.len();
    }
    let (mut len, mut sum) = (0, V::zeroed());
    for index in 0..columns.len() {
        sum += sums[index];
        if columns.get(index + 1) != Some(&columns[index]) {
            (columns[len], sums[len]) = (columns[index], sum);
            len += usize::from(std::mem::replace(&mut sum, V::zeroed()) != V::zeroed());
        }
    }
    len
}
