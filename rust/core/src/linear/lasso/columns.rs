//! A column-major copy of the matrix, shared by all fits.

use std::ops::Range;

use crate::matrix::Reader;
use crate::{Error, Matrix, Result, Workers, memory};

/// The matrix's columns, followed by the intercept's, which may be empty. Row indices are strictly
/// increasing.
pub(super) struct ColumnMatrix {
    spans: Vec<Range<usize>>,
    rows: Vec<u32>,
    values: Vec<f64>,
}

impl ColumnMatrix {
    pub fn from_rows(matrix: &Matrix<'_>, fit_intercept: bool, workers: &Workers) -> Result<Self> {
        let (n_rows, n_columns) = matrix.shape();
        let (mut reader, mut pending_work) = (matrix.create_presence_reader(workers)?, 0);
        let mut sizes = memory::zeros::<usize>(n_columns)?;
        for row in 0..n_rows {
            workers.check_interrupt_after(&mut pending_work, matrix.slice_nnz(row))?;
            for &column in matrix.read_slice(row, &mut reader)?.indices {
                *(sizes.get_mut(column as usize)).ok_or_else(|| matrix.index_error(row))? += 1;
            }
        }
        memory::push(&mut sizes, n_rows)?;

        let mut nnz = 0;
        let spans = memory::collect(sizes.into_iter().map(|size| {
            nnz += size;
            nnz - size..nnz - size
        }))?;
        let (rows, values) = (memory::zeros(nnz)?, memory::zeros(nnz)?);
        let mut columns = Self { spans, rows, values };
        let mut reader = Reader::new(0.0).with_values(true);
        for row in 0..n_rows {
            workers.check_interrupt_after(&mut pending_work, matrix.slice_nnz(row))?;
            let slice = matrix.read_slice(row, &mut reader)?;
            for (&column, &value) in slice.indices.iter().zip(slice.values) {
                columns.push_value(row, column as usize, value)?;
            }
            if fit_intercept {
                columns.push_value(row, n_columns, 1.0)?;
            }
        }
        Ok(columns)
    }

    /// Appends `value` to `column`, or adds it to the last entry if that has the same `row`.
    #[inline(always)]
    fn push_value(&mut self, row: usize, column: usize, mut value: f64) -> Result<()> {
        let span = &mut self.spans[column];
        if self.rows[span.clone()].last() == Some(&(row as u32)) {
            span.end -= 1;
            value += self.values[span.end];
            if value.is_infinite() {
                return Err(Error::NotFinite { row, column, value });
            }
        }
        (self.rows[span.end], self.values[span.end]) = (row as u32, value);
        span.end += 1;
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline(always)]
    pub fn get(&self, column: usize) -> Column<'_> {
        Column {
            rows: &self.rows[self.spans[column].clone()],
            values: &self.values[self.spans[column].clone()],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    pub rows: &'a [u32],
    pub values: &'a [f64],
}

impl Column<'_> {
    #[inline(always)]
    pub fn dot(self, by_row: &[f64]) -> f64 {
        // Four accumulators break the dependency chain of the additions.
        let (rows, last_rows) = self.rows.as_chunks::<4>();
        let (values, last_values) = self.values.as_chunks::<4>();
        let mut sums = [0.0; 4];
        for (rows, values) in rows.iter().zip(values) {
            for lane in 0..4 {
                sums[lane] += values[lane] * by_row[rows[lane] as usize];
            }
        }
        let sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        (last_rows.iter().zip(last_values)).fold(sum, |sum, (&r, v)| sum + v * by_row[r as usize])
    }

    /// Adds `factor` times the column to `by_row`.
    #[inline(always)]
    pub fn add_to(self, by_row: &mut [f64], factor: f64) {
        for (&row, value) in self.rows.iter().zip(self.values) {
            by_row[row as usize] += factor * value;
        }
    }
}
