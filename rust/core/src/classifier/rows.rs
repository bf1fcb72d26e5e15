//! The inputs of a model, read as rows of counts in one canonical form.

use crate::matrix::Reader;
use crate::text::{Text, TextScratch, Vectorizer};
use crate::{Error, Matrix, Result, Workers, memory};

/// A column and its positive count.
pub(super) type Entry = (u32, f64);

/// Rows of counts that threads read independently.
pub(super) trait RowSource: Sync {
    /// One thread's buffers.
    type Scratch: Send;

    /// The number of rows and the number of columns.
    fn get_shape(&self) -> (usize, usize);
    /// The cost of reading and scoring all rows, in units of about one nanosecond.
    fn estimate_work(&self) -> usize;
    fn create_scratch(&self) -> Self::Scratch;
    /// Offers a scratch for reuse by a later call.
    fn release_scratch(&self, _scratch: Self::Scratch) {}
    /// Fills the empty `entries` with a row's distinct columns, in ascending order.
    fn read_row(
        &self,
        row: usize,
        scratch: &mut Self::Scratch,
        entries: &mut Vec<Entry>,
        workers: &Workers,
    ) -> Result<()>;
}

pub(super) struct TextRows<'a> {
    pub vectorizer: &'a Vectorizer,
    pub texts: &'a [Text<'a>],
}

impl RowSource for TextRows<'_> {
    type Scratch = TextScratch;

    fn get_shape(&self) -> (usize, usize) {
        (self.texts.len(), self.vectorizer.get_vocabulary().n_columns())
    }

    fn estimate_work(&self) -> usize {
        self.texts.iter().map(|text| 15 * text.byte_len() + 100).sum()
    }

    fn create_scratch(&self) -> TextScratch {
        self.vectorizer.acquire_scratch()
    }

    fn release_scratch(&self, scratch: TextScratch) {
        self.vectorizer.release_scratch(scratch);
    }

    fn read_row(
        &self,
        row: usize,
        scratch: &mut TextScratch,
        entries: &mut Vec<Entry>,
        workers: &Workers,
    ) -> Result<()> {
        self.vectorizer.count_ngrams(&self.texts[row], scratch, entries, workers)
    }
}

pub(super) struct MatrixRows<'a> {
    matrix: &'a Matrix<'a>,
    /// A copy of a column-major matrix by row.
    transposed: Option<Vec<Vec<Entry>>>,
}

impl<'a> MatrixRows<'a> {
    pub fn new(matrix: &'a Matrix<'a>, workers: &Workers) -> Result<Self> {
        let mut source = Self { matrix, transposed: None };
        if !matrix.is_row_major() {
            let (row_count, column_count) = matrix.shape();
            let mut rows = memory::collect((0..row_count).map(|_| Vec::new()))?;
            let (mut reader, mut pending_work) = (source.create_scratch(), 0);
            for column in 0..column_count {
                workers.check_interrupt_after(&mut pending_work, 8 * matrix.slice_nnz(column))?;
                let slice = matrix.read_slice(column, &mut reader)?;
                for (&row, &count) in slice.indices.iter().zip(slice.values) {
                    let row = rows.get_mut(row as usize).ok_or_else(|| matrix.index_error(column));
                    memory::push(row?, (column as u32, count))?;
                }
            }
            source.transposed = Some(rows);
        }
        Ok(source)
    }
}

impl RowSource for MatrixRows<'_> {
    type Scratch = Reader;

    fn get_shape(&self) -> (usize, usize) {
        self.matrix.shape()
    }

    fn estimate_work(&self) -> usize {
        20 * (self.matrix.nnz() + self.matrix.shape().0)
    }

    fn create_scratch(&self) -> Reader {
        Reader::new(0.0).with_values(true)
    }

    fn read_row(
        &self,
        row: usize,
        reader: &mut Reader,
        entries: &mut Vec<Entry>,
        _: &Workers,
    ) -> Result<()> {
        if let Some(rows) = &self.transposed {
            memory::reserve(entries, rows[row].len())?;
            entries.extend_from_slice(&rows[row]);
        } else {
            let slice = self.matrix.read_slice(row, reader)?;
            memory::reserve(entries, slice.indices.len())?;
            entries.extend(slice.indices.iter().copied().zip(slice.values.iter().copied()));
        }
        if !entries.is_sorted_by(|left, right| left.0 < right.0) {
            sum_duplicates(entries, |entry| entry.0, |sum, entry| sum.1 += entry.1);
            if let Some(&(column, value)) = entries.iter().find(|entry| !entry.1.is_finite()) {
                return Err(Error::NotFinite { row, column: column as usize, value });
            }
        }
        match entries.last() {
            Some(&(column, _)) if column as usize >= self.matrix.shape().1 => {
                Err(self.matrix.index_error(row))
            }
            _ => Ok(()),
        }
    }
}

/// Sorts `items` by column, and adds each item to the first one of its column.
pub(super) fn sum_duplicates<T>(
    items: &mut Vec<T>,
    get_column: impl Fn(&T) -> u32,
    add: impl Fn(&mut T, &T),
) {
    items.sort_by_key(&get_column);
    items.dedup_by(|item, sum| {
        let is_duplicate = get_column(item) == get_column(sum);
        if is_duplicate {
            add(sum, item);
        }
        is_duplicate
    });
}
