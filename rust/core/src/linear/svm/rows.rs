//! The solvers' copy of the matrix, and the two kernels that read it.
//!
//! Weights are stored as `[column][lane]`, with one lane per problem, so that one pass over a row
//! serves several problems with one vector operation per stored value.

use std::array::from_fn;

use bytemuck::Zeroable;

use crate::bits::is_strictly_increasing;
use crate::linear::scale::scale_row_by;
use crate::linear::{Problem, SolverOptions};
use crate::matrix::Reader;
use crate::memory::{CACHE_LINE, prefetch, split_mut};
use crate::{Error, Matrix, Result, Workers, memory};

/// Rows are padded to a multiple of this, so that the kernels need no remainder loop.
const UNROLL: usize = 4;
const ROWS_PER_TASK: usize = 1024;
/// With larger values, a squared norm could overflow `f32`.
const MAX_VALUE: f64 = 1e14;

pub(super) trait Float: num_traits::Float + Zeroable + From<f32> + Into<f64> {
    fn from_f64(value: f64) -> Self;
}

impl Float for f32 {
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    fn from_f64(value: f64) -> Self {
        value
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Entry {
    column: u32,
    value: f32,
}

type Chunk = [Entry; UNROLL];

/// A row's chunks and its norm, together so that a random visit reads one cache line.
#[derive(Clone, Copy)]
struct Header {
    start: usize,
    len: u32,
    squared_norm: f32,
}

/// The rows in canonical form, with the intercept's column of ones.
pub(super) struct Rows {
    /// Every column index is less than [`Self::get_width`].
    chunks: Vec<Chunk>,
    headers: Vec<Header>,
    /// The number of entries in use, padding included.
    pub nnz: usize,
    pub column_count: usize,
}

impl Rows {
    /// A row that has no weight in any of `problems` is left empty.
    pub fn from_matrix(
        matrix: &Matrix<'_>,
        problems: &[Problem<'_>],
        options: &SolverOptions,
        workers: &Workers,
    ) -> Result<Self> {
        let (row_count, column_count) = matrix.shape();
        let (mut headers, mut chunk_count) = (memory::with_capacity(row_count)?, 0);
        let (mut reader, mut pending_work) = (Reader::new(0.0), 0);
        for row in 0..row_count {
            workers.check_interrupt_after(&mut pending_work, matrix.slice_nnz(row))?;
            // A dense row stores its zeros too.
            let nnz = match matrix.is_dense() {
                true => matrix.read_slice(row, &mut reader)?.indices.len(),
                false => matrix.slice_nnz(row).min(column_count),
            };
            let is_used = problems.iter().any(|p| p.row_weights.is_none_or(|w| w[row] > 0.0));
            let len =
                usize::from(is_used) * (nnz + usize::from(options.fit_intercept)).div_ceil(UNROLL);
            headers.push(Header { start: chunk_count, len: len as u32, squared_norm: 0.0 });
            chunk_count += len;
        }

        let mut chunks = memory::zeros(chunk_count)?;
        let sum_lengths =
            |headers: &[Header]| headers.iter().map(|header| header.len as usize).sum::<usize>();
        let sizes = memory::collect(headers.chunks(ROWS_PER_TASK).map(sum_lengths))?;
        let tasks =
            headers.chunks_mut(ROWS_PER_TASK).zip(split_mut(&mut chunks, sizes.into_iter()));
        let new_packer = || {
            let reader = Reader::new(0.0).with_values(true);
            Ok(Packer { matrix, options, reader, columns: Vec::new(), values: Vec::new() })
        };
        workers.map_with(
            4 * matrix.nnz(),
            tasks.enumerate(),
            new_packer,
            |packer, (task, (headers, chunks))| {
                let first = headers[0].start;
                for (row, header) in
                    (task * ROWS_PER_TASK..).zip(headers).filter(|(_, h)| h.len > 0)
                {
                    let output = &mut chunks[header.start - first..][..header.len as usize];
                    (header.len, header.squared_norm) = packer.pack_row(row, output)?;
                }
                Ok(())
            },
        )?;
        Ok(Self { nnz: UNROLL * sum_lengths(&headers), chunks, headers, column_count })
    }

    pub fn len(&self) -> usize {
        self.headers.len()
    }

    /// The number of weights: the columns, the intercept, and the columns that padding refers to.
    pub fn get_width(&self) -> usize {
        self.column_count + 1 + UNROLL
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Row<'_> {
        let Header { start, len, squared_norm } = self.headers[row];
        Row { chunks: &self.chunks[start..][..len as usize], width: self.get_width(), squared_norm }
    }

    /// Prefetches what the visits that follow `order[index]` will read, here and in `by_row`,
    /// which has `stride` items per row.
    #[inline(always)]
    pub fn prefetch_ahead<T>(&self, order: &[u32], index: usize, by_row: &[T], stride: usize) {
        let prefetch_lines = |start: *const u8, count: usize| {
            (0..count).for_each(|line| prefetch(start.wrapping_add(line * CACHE_LINE)));
        };
        if let Some(&row) = order.get(index + 8) {
            prefetch(&self.headers[row as usize]);
            prefetch_lines(by_row[row as usize * stride..].as_ptr().cast(), 2);
        }
        if let Some(&row) = order.get(index + 3) {
            // A fixed count avoids a mispredicted branch; the hardware continues a longer row.
            prefetch_lines(self.chunks[self.headers[row as usize].start..].as_ptr().cast(), 8);
        }
    }
}

struct Packer<'a> {
    matrix: &'a Matrix<'a>,
    options: &'a SolverOptions,
    reader: Reader,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Packer<'_> {
    /// Writes `row` and its padding to `chunks`. Returns the number used, which stored zeros and
    /// duplicates do not affect, and the row's squared norm.
    fn pack_row(&mut self, row: usize, chunks: &mut [Chunk]) -> Result<(u32, f32)> {
        let column_count = self.matrix.shape().1 as u32;
        self.read_canonical(row)?;
        if self.columns.last().is_some_and(|&last| last >= column_count) {
            return Err(self.matrix.index_error(row));
        }
        match (self.options.scales_rows, self.options.column_scales.as_slice()) {
            (false, _) => {}
            (true, []) => scale_row_by(&mut self.values, std::iter::repeat(1.0)),
            (true, scales) => scale_row_by(
                &mut self.values,
                self.columns.iter().map(|&column| scales[column as usize].into()),
            ),
        }
        if !self.values.iter().fold(true, |all, &value| all & (value <= MAX_VALUE)) {
            return Err(Error::Invalid(format!(
                "row {row} of X has a value above {MAX_VALUE:e}, the limit for an SVM. Scale X down"
            )));
        }
        let nnz = self.columns.len() + usize::from(self.options.fit_intercept);
        let chunk_count = nnz.div_ceil(UNROLL).min(chunks.len());
        let chunks = &mut chunks[..chunk_count];
        let (output, mut len) = (chunks.as_flattened_mut(), 0);
        for ((entry, &column), &value) in output.iter_mut().zip(&self.columns).zip(&self.values) {
            (*entry, len) = (Entry { column, value: value as f32 }, len + 1);
        }
        // Distinct padding columns keep the additions to them independent.
        for (index, entry) in output[len..].iter_mut().enumerate() {
            let is_intercept = index == 0 && self.options.fit_intercept;
            let column = column_count + if is_intercept { 0 } else { 1 + (index % UNROLL) as u32 };
            *entry = Entry { column, value: f32::from(is_intercept) };
        }
        let mut sums = [0.0; UNROLL];
        for chunk in &*chunks {
            sums = from_fn(|lane| sums[lane] + chunk[lane].value * chunk[lane].value);
        }
        Ok((chunk_count as u32, sums.iter().sum()))
    }

    /// Reads `row` with ascending columns and duplicates summed.
    fn read_canonical(&mut self, row: usize) -> Result<()> {
        let slice = self.matrix.read_slice(row, &mut self.reader)?;
        let (columns, values) = (&mut self.columns, &mut self.values);
        columns.clear();
        values.clear();
        memory::reserve(columns, slice.indices.len())?;
        memory::reserve(values, slice.indices.len())?;
        if is_strictly_increasing(slice.indices) {
            columns.extend_from_slice(slice.indices);
            values.extend_from_slice(slice.values);
            return Ok(());
        }
        let keys =
            slice.indices.iter().enumerate().map(|(index, &c)| u64::from(c) << 32 | index as u64);
        let mut keys = memory::collect(keys)?;
        keys.sort_unstable();
        for duplicates in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            columns.push((duplicates[0] >> 32) as u32);
            values.push(duplicates.iter().map(|&key| slice.values[key as u32 as usize]).sum());
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    chunks: &'a [Chunk],
    width: usize,
    pub squared_norm: f32,
}

impl Row<'_> {
    pub fn nnz(self) -> usize {
        self.chunks.len() * UNROLL
    }

    /// The row's decision value in each lane.
    #[inline(always)]
    pub fn dot<T: Float, const L: usize>(self, weights: &[[T; L]]) -> [T; L] {
        assert!(weights.len() >= self.width);
        let mut sums = [[T::zeroed(); L]; UNROLL];
        for chunk in self.chunks {
            for index in 0..UNROLL {
                let (sum, entry) = (&mut sums[index], chunk[index]);
                // SAFETY: `pack_row` wrote only columns below the width, which was just checked.
                let weights = unsafe { weights.get_unchecked(entry.column as usize) };
                *sum = from_fn(|lane| sum[lane] + weights[lane] * entry.value.into());
            }
        }
        from_fn(|lane| (sums[0][lane] + sums[1][lane]) + (sums[2][lane] + sums[3][lane]))
    }

    /// Adds the row, times each lane's factor, to `weights`.
    #[inline(always)]
    pub fn add_to<T: Float, const L: usize>(self, weights: &mut [[T; L]], factors: [T; L]) {
        assert!(weights.len() >= self.width);
        for chunk in self.chunks {
            for entry in chunk {
                // SAFETY: as in `dot`.
                let weights = unsafe { weights.get_unchecked_mut(entry.column as usize) };
                *weights = from_fn(|lane| weights[lane] + factors[lane] * entry.value.into());
            }
        }
    }

    /// Adds the squares of the row, times each lane's factor, to `sums`.
    #[inline(always)]
    pub fn add_squares_to<const L: usize>(self, sums: &mut [[f64; L]], factors: [f64; L]) {
        for entry in self.chunks.as_flattened() {
            let (sums, square) = (&mut sums[entry.column as usize], f64::from(entry.value).powi(2));
            *sums = from_fn(|lane| sums[lane] + factors[lane] * square);
        }
    }
}

/// The inner product of two arrays of weights, in each lane.
#[inline(always)]
pub(super) fn dot_lanes<T: Float, const L: usize>(left: &[[T; L]], right: &[[T; L]]) -> [f64; L] {
    let mut sums = [0.0; L];
    for (left, right) in left.iter().zip(right) {
        sums = from_fn(|lane| sums[lane] + left[lane].into() * right[lane].into());
    }
    sums
}

/// Sets `output` to `output * keep + source * add`, in each lane.
#[inline(always)]
pub(super) fn blend<T: Float, const L: usize>(
    output: &mut [[T; L]],
    keep: [T; L],
    source: &[[T; L]],
    add: [T; L],
) {
    for (output, source) in output.iter_mut().zip(source) {
        *output = from_fn(|lane| output[lane] * keep[lane] + source[lane] * add[lane]);
    }
}
