//! Transposes postings, which arrive column by column, into rows.
//!
//! Writing each posting directly to its row would be a cache miss. They are first partitioned into
//! blocks of 256 rows, and each block is then written by one thread.

use super::count_matrix::{CountMatrix, CountValue};
use crate::counting_sort::Partition;
use crate::memory::push;
use crate::parallel::split_range;
use crate::{Result, Workers, memory};

const BLOCK_ROWS: usize = 1 << u8::BITS;
const PAGE_COLUMNS: usize = 1 << (u32::BITS - u8::BITS);

/// The occurrences of consecutive columns: by block, then by column, then by row.
pub(super) struct PostingPage {
    columns: usize,
    /// The column within the page, and in the low byte the row within the block.
    occurrences: Partition<u32>,
}

/// Receives columns in order and partitions their postings into pages.
#[derive(Default)]
pub(super) struct PageWriter {
    rows: Vec<u32>,
    columns: Vec<u32>,
    n_columns: usize,
    pages: Vec<PostingPage>,
}

impl PageWriter {
    /// Adds a column, given the row of each occurrence in ascending order.
    #[inline]
    pub(super) fn add_column(
        &mut self,
        rows: impl ExactSizeIterator<Item = u32>,
        n_rows: usize,
    ) -> Result<()> {
        memory::reserve(&mut self.columns, rows.len())?;
        memory::reserve(&mut self.rows, rows.len())?;
        self.rows.extend(rows);
        self.columns.resize(self.rows.len(), self.n_columns as u32);
        self.n_columns += 1;
        match self.n_columns {
            PAGE_COLUMNS => self.flush_page(n_rows),
            _ => Ok(()),
        }
    }

    /// The pages of the columns added since the last call.
    pub(super) fn finish(&mut self, n_rows: usize) -> Result<Vec<PostingPage>> {
        if self.n_columns > 0 {
            self.flush_page(n_rows)?;
        }
        Ok(std::mem::take(&mut self.pages))
    }

    fn flush_page(&mut self, n_rows: usize) -> Result<()> {
        let entries = self.rows.iter().zip(&self.columns).map(|(&row, column)| {
            (row as usize / BLOCK_ROWS, column << u8::BITS | u32::from(row as u8))
        });
        let occurrences = Partition::new(n_rows.div_ceil(BLOCK_ROWS), entries)?;
        self.rows.clear();
        self.columns.clear();
        let page = PostingPage { columns: std::mem::take(&mut self.n_columns), occurrences };
        push(&mut self.pages, page)
    }
}

/// Visits a block's occurrences: the row, the column, and whether the pair is new.
#[inline(always)]
fn for_each_in_block(pages: &[PostingPage], block: usize, mut visit: impl FnMut(usize, u32, bool)) {
    let mut last_columns = [u32::MAX; BLOCK_ROWS];
    let mut first_column = 0;
    for page in pages {
        for &packed in page.occurrences.get_bucket(block) {
            let (row, column) = (usize::from(packed as u8), first_column + (packed >> u8::BITS));
            visit(row, column, std::mem::replace(&mut last_columns[row], column) != column);
        }
        first_column += page.columns as u32;
    }
}

/// The matrix whose columns are those of `pages`, in order.
pub(super) fn transpose<T: CountValue>(
    pages: &[PostingPage],
    n_rows: usize,
    binary: bool,
    workers: &Workers,
) -> Result<CountMatrix<T>> {
    let work = pages.iter().map(|page| page.occurrences.items.len()).sum();
    let sizes =
        workers.map(work, split_range(n_rows, BLOCK_ROWS).enumerate(), |(block, rows)| {
            let mut sizes = [0; BLOCK_ROWS];
            for_each_in_block(pages, block, |row, _, is_new| sizes[row] += u32::from(is_new));
            Ok(sizes[..rows.len()].to_vec())
        })?;
    CountMatrix::assemble(&sizes, binary, workers, |block, indices, counts| {
        let mut ends = [0; BLOCK_ROWS];
        for (row, &size) in sizes[block].iter().enumerate().take(BLOCK_ROWS - 1) {
            ends[row + 1] = ends[row] + size as usize;
        }
        for_each_in_block(pages, block, |row, column, is_new| {
            ends[row] += usize::from(is_new);
            indices[ends[row] - 1] = column as i32;
            counts[ends[row] - 1] += 1;
        });
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn column_indices_continue_across_pages() -> Result<()> {
        let n_rows = BLOCK_ROWS + 1;
        let mut writer = PageWriter { n_columns: PAGE_COLUMNS - 1, ..PageWriter::default() };
        writer.add_column([0, 0, 256].into_iter(), n_rows)?;
        writer.add_column([255, 256].into_iter(), n_rows)?;
        let pages = writer.finish(n_rows)?;
        let matrix = transpose::<i32>(&pages, n_rows, false, &Workers::new(1))?.matrix;
        let last = PAGE_COLUMNS as i32 - 1;
        assert_eq!(pages.len(), 2);
        assert_eq!(matrix.indices, [last, last + 1, last, last + 1]);
        assert_eq!(matrix.values, [2, 1, 1, 1]);
        assert_eq!(matrix.indptr[255..], [1, 2, 4]);
        Ok(())
    }
}
