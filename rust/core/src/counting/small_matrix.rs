//! Counting of a small matrix with short rows, for all classes in one pass.
//!
//! The whole table fits in cache, so rows are not sorted by class. Mispredicted row ends would
//! dominate the time, so values are processed in fixed-size chunks that span rows.
//!
//! Gains 1.07x in repeated calls, and about 1.25x when calls alternate with other work.

use super::accumulator::{Accumulator, MAX_ROW_MARKER};
use super::counters::Counters;
use super::vector::CountVector;
use crate::bits::run_vectorized;
use crate::matrix::make_modified_error;
use crate::{Matrix, Result, Workers, memory};

const MAX_CELLS: usize = 1 << 16;
const MAX_MEAN_ROW_NNZ: usize = 20;
/// The number of values per chunk, sized for the L1 cache.
const CHUNK_LEN: usize = 1 << 10;
/// Row metadata is written in blocks of this length; the next row overwrites any overshoot.
const FILL_LEN: usize = 32;

/// Whether this path is faster than counting one class at a time.
pub(super) fn is_applicable(matrix: &Matrix<'_>, n_classes: usize, workers: &Workers) -> bool {
    let ((n_rows, n_features), nnz) = (matrix.shape(), matrix.nnz());
    n_rows <= MAX_ROW_MARKER
        && nnz <= MAX_MEAN_ROW_NNZ * n_rows
        && n_classes.saturating_mul(n_features) <= nnz.min(MAX_CELLS)
        && workers.choose_thread_count(nnz) == 1
}

/// `columns` is the matrix's whole index array. Every stored value must be present.
pub(super) fn count<M: Accumulator>(
    matrix: &Matrix<'_>,
    columns: &[u32],
    codes: &[u32],
    n_classes: usize,
    accumulator: &M,
) -> Result<Vec<CountVector<M::Count>>> {
    let n_features = matrix.shape().1;
    let mut table = memory::zeros(n_classes * n_features)?;
    // For each value of a chunk: its index in `table`, and its 1-based row number.
    let (mut cell_indices, mut row_markers) =
        ([0u32; CHUNK_LEN + FILL_LEN], [0; CHUNK_LEN + FILL_LEN]);
    let mut first_row = 0;
    for (first, chunk) in (0..).step_by(CHUNK_LEN).zip(columns.chunks(CHUNK_LEN)) {
        first_row = run_vectorized(
            #[inline(always)]
            || {
                let (mut row, mut index) = (first_row, 0);
                while row < codes.len() {
                    let end = chunk.len().min(matrix.span(row).end.saturating_sub(first));
                    let class_offset = codes[row] * n_features as u32;
                    while index < end {
                        row_markers[index..][..FILL_LEN].fill(row as u16 + 1);
                        cell_indices[index..][..FILL_LEN].fill(class_offset);
                        index += FILL_LEN;
                    }
                    if end == chunk.len() {
                        (cell_indices.iter_mut().zip(chunk)).for_each(|(cell_index, &column)| {
                            *cell_index = cell_index.wrapping_add(column);
                        });
                        return Ok(row);
                    }
                    (row, index) = (row + 1, end);
                }
                Err(make_modified_error("indptr"))
            },
        )?;
        add_chunk(&mut table, &cell_indices[..chunk.len()], &row_markers, accumulator)
            .ok_or_else(|| make_modified_error("indices"))?;
    }

    let mut counters = Counters::new(n_features)?;
    let drain_class = |class| {
        (counters.cells).copy_from_slice(&table[class * n_features..][..n_features]);
        counters.drain_all(M::get_total)
    };
    (0..n_classes).map(drain_class).collect()
}

/// Returns `None` if a cell index is out of range for `table`.
#[inline(never)]
fn add_chunk<M: Accumulator>(
    table: &mut [M::Cell],
    cell_indices: &[u32],
    row_markers: &[u16],
    accumulator: &M,
) -> Option<()> {
    const UNROLL_FACTOR: usize = 8;
    let mut add = |(&cell_index, &row_marker): (&u32, &u16)| {
        let increment = accumulator.compute_increment(usize::from(row_marker) - 1, 1.0);
        M::add(table.get_mut(cell_index as usize)?, row_marker.into(), increment);
        Some(())
    };
    let (steps, rest) = cell_indices.as_chunks::<UNROLL_FACTOR>();
    for (cell_indices, row_markers) in steps.iter().zip(row_markers.as_chunks::<UNROLL_FACTOR>().0)
    {
        cell_indices.iter().zip(row_markers).try_for_each(&mut add)?;
    }
    (rest.iter().zip(&row_markers[steps.len() * UNROLL_FACTOR..])).try_for_each(add)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::counting::accumulator::DocumentCount;

    /// `columns` differs from the validated matrix, as it does after another thread's write.
    #[test]
    fn arrays_modified_after_validation_return_an_error() {
        let matrix = Matrix::csr((2, 2), &[0i32, 1, 2], &[0, 1], &[1.0f64, 1.0]).unwrap();
        let get_error = |columns| count(&matrix, columns, &[0, 1], 2, &DocumentCount).err();
        assert_eq!(get_error(&[0, 1]), None);
        assert_eq!(get_error(&[0, 1, 1]), Some(make_modified_error("indptr")));
        assert_eq!(get_error(&[0, 9]), Some(make_modified_error("indices")));
    }
}
