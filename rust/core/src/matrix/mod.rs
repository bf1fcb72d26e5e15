//! Borrowed matrices, read one slice at a time.
//!
//! A slice is a row of a row-major matrix or a column of a column-major one, and `major` is its
//! index. Reading erases the storage format and the numeric types, so each algorithm is compiled
//! once. Values are validated either while reading or by a [`PresenceCheck`].

mod canonical;
mod compressed;
mod dense;
mod number;
mod prefetch;
mod presence_check;
mod take;

use std::ops::Range;

use bytemuck::cast_slice;
pub use canonical::to_canonical_csr;
use compressed::Compressed;
use dense::Dense;
pub use number::{Index, Value};
pub(crate) use prefetch::{Prefetcher, STEP};
pub(crate) use presence_check::PresenceCheck;
pub use take::{Csr, take_columns};

use crate::bits::all;
use crate::error::ensure;
use crate::memory::{CACHE_LINE, prefetch};
use crate::parallel::split_range;
use crate::{Error, Result, Workers, memory};

/// Indices are limited to 31 bits, so a negative `i32` index cast to `u32` is always out of range.
const MAX_DIMENSION: usize = i32::MAX as usize;

/// A borrowed document-by-feature matrix of finite, non-negative values.
///
/// Indices may be unsorted. Values with duplicate indices are summed.
pub struct Matrix<'a> {
    source: Box<dyn SliceSource + 'a>,
    offsets: Offsets<'a>,
    /// The indices of a compressed matrix, if their type is 32 bits wide.
    indices: Option<&'a [u32]>,
    /// The raw bytes and the item size of a compressed matrix's arrays, for prefetching.
    index_bytes: (&'a [u8], usize),
    value_bytes: (&'a [u8], usize),
    shape: (usize, usize),
    nnz: usize,
    row_major: bool,
}

/// The offset of each slice in the stored values. An enum avoids a virtual call on the hot path.
#[derive(Clone, Copy)]
enum Offsets<'a> {
    U32(&'a [u32]),
    U64(&'a [u64]),
    Strided(usize),
}

trait SliceSource: Send + Sync {
    /// Whether the stored values in `span` are known to be finite and above the threshold.
    fn are_present(&self, _span: Range<usize>, _present_above: f64) -> bool {
        false
    }
    fn read_slice<'s>(&'s self, major: usize, reader: &'s mut Reader) -> ReadResult<'s>;
    /// Returns the first out-of-range index of slice `major`, formatted, and its offset.
    fn find_out_of_range_index(&self, _major: usize) -> Option<(String, usize)> {
        None
    }
}

type ReadResult<'s> = std::result::Result<Slice<'s>, ReadError>;

/// The entries of a slice whose values exceed the presence threshold.
pub(crate) struct Slice<'s> {
    /// Unsorted, possibly duplicated, and **not bounds-checked**: on an out-of-range index, the
    /// caller returns [`Matrix::index_error`].
    pub indices: &'s [u32],
    /// Parallel to `indices` if the reader was created with [`Reader::with_values`].
    pub values: &'s [f64],
}

/// The reason that a slice could not be read.
enum ReadError {
    Value { position: usize, value: f64 },
    Index,
    Other(Error),
}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// One thread's read options and buffers.
#[derive(Default, Clone)]
pub(crate) struct Reader {
    present_above: f64,
    needs_values: bool,
    /// Return the stored indices unfiltered. Valid only if the [`PresenceCheck`] succeeds.
    skips_values: bool,
    indices: Vec<u32>,
    values: Vec<f64>,
    /// One accumulator per minor index; all are zero between slices.
    sums: Vec<f64>,
}

impl Reader {
    pub fn new(present_above: f64) -> Self {
        Self { present_above, ..Self::default() }
    }

    pub fn with_values(mut self, needs_values: bool) -> Self {
        self.needs_values = needs_values;
        self
    }

    fn ensure_capacity(&mut self, len: usize) -> Result<()> {
        if self.indices.len() < len {
            self.indices = memory::zeros(len.next_power_of_two())?;
            self.values = memory::zeros(len.next_power_of_two())?;
        }
        Ok(())
    }

    fn as_slice(&self, len: usize) -> Slice<'_> {
        Slice { indices: &self.indices[..len], values: &self.values[..len] }
    }
}

impl<'a> Matrix<'a> {
    /// A matrix in compressed sparse row format. `shape` is rows by columns.
    pub fn csr<I: Index, V: Value>(
        shape: (usize, usize),
        indptr: &'a [I],
        indices: &'a [I],
        values: &'a [V],
    ) -> Result<Self> {
        let source = Compressed::new(shape, indptr, indices, values)?;
        let nnz = source.nnz();
        let (offsets, narrow_indices) = match size_of::<I>() {
            4 => (Offsets::U32(cast_slice(indptr)), Some(cast_slice(indices))),
            _ => (Offsets::U64(cast_slice(indptr)), None),
        };
        Ok(Self {
            indices: narrow_indices,
            index_bytes: (cast_slice(indices), size_of::<I>()),
            value_bytes: (cast_slice(values), size_of::<V>()),
            ..Self::new(source, offsets, shape, nnz)?
        })
    }

    /// A dense matrix in row-major order.
    pub fn dense<V: Value>(shape: (usize, usize), values: &'a [V]) -> Result<Self> {
        Self::new(Dense::new(shape, values)?, Offsets::Strided(shape.1), shape, values.len())
    }

    /// Transposes without copying: CSR becomes CSC, and C order becomes Fortran order.
    pub fn transposed(self) -> Self {
        Self { shape: (self.shape.1, self.shape.0), row_major: !self.row_major, ..self }
    }

    fn new(
        source: impl SliceSource + 'a,
        offsets: Offsets<'a>,
        shape: (usize, usize),
        nnz: usize,
    ) -> Result<Self> {
        ensure!(
            shape.0.max(shape.1) <= MAX_DIMENSION,
            "X.shape is ({}, {}), which exceeds the limit of {MAX_DIMENSION} rows or columns",
            shape.0,
            shape.1
        );
        Ok(Self {
            source: Box::new(source),
            offsets,
            indices: None,
            index_bytes: (&[], 0),
            value_bytes: (&[], 0),
            shape,
            nnz,
            row_major: true,
        })
    }

    /// The number of rows and the number of columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// Returns an error for the first out-of-range index, negative value or non-finite value.
    pub fn validate(&self, workers: &Workers) -> Result<()> {
        let minor_len = self.storage_shape().1;
        let reader = self.create_presence_reader(workers)?;
        let validate_batch = |reader: &mut Reader, mut majors: Range<usize>| {
            if self.get_valid_indices_in(self.batch_span(&majors), reader).is_some() {
                return Ok(());
            }
            majors.try_for_each(|major| {
                match self.read_slice(major, reader)?.indices.iter().max() {
                    Some(&last) if last as usize >= minor_len => Err(self.index_error(major)),
                    _ => Ok(()),
                }
            })
        };
        let new_reader = || Ok(reader.clone());
        workers.map_with(self.nnz(), self.iter_batches(), new_reader, validate_batch)?;
        Ok(())
    }

    /// Creates a reader that returns only the indices of positive values.
    pub(crate) fn create_presence_reader(&self, workers: &Workers) -> Result<Reader> {
        PresenceCheck::new(self, 0.0, false).complete(workers)
    }

    /// Returns the whole index array, if `reader` skips values and every index is in range.
    pub(crate) fn get_valid_indices(&self, reader: &Reader) -> Option<&'a [u32]> {
        self.get_valid_indices_in(0..self.nnz(), reader)
    }

    fn get_valid_indices_in(&self, span: Range<usize>, reader: &Reader) -> Option<&'a [u32]> {
        let indices = self.indices.filter(|_| reader.skips_values)?.get(span)?;
        let minor_len = self.storage_shape().1 as u32;
        all(indices, |position| position < minor_len).then_some(indices)
    }

    pub(crate) fn is_dense(&self) -> bool {
        matches!(self.offsets, Offsets::Strided(_))
    }

    pub(crate) fn is_row_major(&self) -> bool {
        self.row_major
    }

    fn storage_shape(&self) -> (usize, usize) {
        match self.row_major {
            true => self.shape,
            false => (self.shape.1, self.shape.0),
        }
    }

    /// The number of stored values.
    pub(crate) fn nnz(&self) -> usize {
        self.nnz
    }

    #[inline(always)]
    pub(crate) fn slice_nnz(&self, major: usize) -> usize {
        self.span(major).len()
    }

    #[inline(always)]
    pub(crate) fn span(&self, major: usize) -> Range<usize> {
        match self.offsets {
            Offsets::U32(offsets) => offsets[major] as usize..offsets[major + 1] as usize,
            Offsets::U64(offsets) => offsets[major] as usize..offsets[major + 1] as usize,
            Offsets::Strided(minor_len) => major * minor_len..(major + 1) * minor_len,
        }
    }

    /// The offsets of the stored values of one range from [`Self::iter_batches`].
    fn batch_span(&self, batch: &Range<usize>) -> Range<usize> {
        self.span(batch.start).start..self.span(batch.end - 1).end
    }

    /// Splits the slices into batches that take about one millisecond each to read.
    pub(crate) fn iter_batches(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let majors = self.storage_shape().0;
        split_range(majors, majors.div_ceil((self.nnz() >> 19).max(1)))
    }

    /// Prefetches the first three cache lines of each array that `reader` reads for slice `major`.
    #[inline(always)]
    pub(crate) fn prefetch_slice_start(&self, major: usize, reader: &Reader) {
        let start = self.span(major).start;
        let fetch = |(bytes, size): (&[u8], usize)| {
            for step in 0..3 {
                prefetch(bytes.as_ptr().wrapping_add(start * size + step * CACHE_LINE));
            }
        };
        fetch(self.index_bytes);
        if !reader.skips_values {
            fetch(self.value_bytes);
        }
    }

    #[inline(always)]
    pub(crate) fn read_slice<'s>(
        &'s self,
        major: usize,
        reader: &'s mut Reader,
    ) -> Result<Slice<'s>> {
        match self.indices {
            Some(all) if reader.skips_values => Ok(Slice {
                indices: all.get(self.span(major)).ok_or_else(make_indptr_modified_error)?,
                values: &[],
            }),
            _ => self.read_from_source(major, reader),
        }
    }

    fn read_from_source<'s>(&'s self, major: usize, reader: &'s mut Reader) -> Result<Slice<'s>> {
        self.source.read_slice(major, reader).map_err(|error| match error {
            ReadError::Value { position, value } if self.row_major => {
                make_value_error(major, position, value)
            }
            ReadError::Value { position, value } => make_value_error(position, major, value),
            ReadError::Index => self.index_error(major),
            ReadError::Other(error) => error,
        })
    }

    /// Builds the error for an out-of-range index in slice `major`.
    #[cold]
    pub(crate) fn index_error(&self, major: usize) -> Error {
        let (major_axis, minor_axis) = match self.row_major {
            true => ("row", "column"),
            false => ("column", "row"),
        };
        let minor_len = self.storage_shape().1;
        let (index, offset) = self.source.find_out_of_range_index(major).unwrap_or_default();
        Error::Invalid(format!(
            "X is a malformed sparse matrix: {major_axis} {major} has the {minor_axis} index {index} \
             (X.indices[{offset}]), out of range for {minor_len} {minor_axis}s. Rebuild it with the correct shape"
        ))
    }
}

/// The error for an entry of `array` that is out of range although it passed validation.
#[cold]
pub(crate) fn make_modified_error(array: &str) -> Error {
    Error::Invalid(format!("X.{array} was modified by another thread during the call"))
}

/// `indptr` is validated once, so only another thread's write puts a span out of range.
#[cold]
fn make_indptr_modified_error() -> Error {
    make_modified_error("indptr")
}

fn is_valid_value(value: f64) -> bool {
    (0.0..f64::INFINITY).contains(&value)
}

fn make_value_error(row: usize, column: usize, value: f64) -> Error {
    match value.is_finite() {
        true => Error::Negative { row, column, value },
        false => Error::NotFinite { row, column, value },
    }
}
