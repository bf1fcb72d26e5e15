//! Slices of a CSR or CSC matrix.

use std::ops::Range;

use super::{
    Index, ReadError, ReadResult, Reader, Slice, SliceSource, Value, is_valid_value,
    make_indptr_modified_error,
};
use crate::bits::{all, run_vectorized};
use crate::error::ensure;
use crate::{Result, memory};

pub(super) struct Compressed<'a, I, V> {
    indptr: &'a [I],
    indices: &'a [I],
    values: &'a [V],
    minor_len: usize,
}

impl<'a, I: Index, V: Value> Compressed<'a, I, V> {
    pub fn new(
        (major_len, minor_len): (usize, usize),
        indptr: &'a [I],
        indices: &'a [I],
        values: &'a [V],
    ) -> Result<Self> {
        const PREFIX: &str = "X is a malformed sparse matrix";
        ensure!(
            indptr.len().checked_sub(1) == Some(major_len),
            "{PREFIX}: len(X.indptr) is {}, but its shape requires {major_len} + 1",
            indptr.len()
        );
        ensure!(indptr[0].position() == 0, "{PREFIX}: X.indptr[0] is {}, but must be 0", indptr[0]);
        ensure!(
            indptr.is_sorted(),
            "{PREFIX}: X.indptr decreases after index {}",
            indptr.windows(2).take_while(|pair| pair[0] <= pair[1]).count()
        );
        let nnz = indptr[major_len].position();
        ensure!(
            nnz <= indices.len().min(values.len()),
            "{PREFIX}: X.indptr[-1] is {nnz}, but len(X.indices) is {} and len(X.data) is {}",
            indices.len(),
            values.len()
        );
        Ok(Self { indptr, indices: &indices[..nnz], values: &values[..nnz], minor_len })
    }

    /// The number of stored values at the time of validation.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub fn span(&self, major: usize) -> Range<usize> {
        self.indptr[major].position()..self.indptr[major + 1].position()
    }

    #[inline(always)]
    pub fn get_entries(&self, major: usize) -> Result<(&'a [I], &'a [V])> {
        let span = self.span(major);
        (self.indices.get(span.clone()).zip(self.values.get(span)))
            .ok_or_else(make_indptr_modified_error)
    }

    /// Whether a slice is valid and presence can be decided per value. That requires either a
    /// threshold of 0 or no duplicate indices.
    fn can_skip_summation(&self, indices: &[I], values: &[V], present_above: f64) -> bool {
        let is_valid = |value: V| (value >= V::zeroed()) & value.is_finite();
        (present_above == 0.0 || indices.is_sorted_by(|a, b| a < b))
            && all(indices, |index| index.position() < self.minor_len)
            && all(values, is_valid)
    }

    fn read_filtered<'s>(indices: &[I], values: &[V], reader: &'s mut Reader) -> ReadResult<'s> {
        reader.ensure_capacity(indices.len())?;
        let (threshold, needs_values, mut len) =
            (V::convert_threshold(reader.present_above), reader.needs_values, 0);
        let (output_indices, output_values) = (&mut reader.indices[..], &mut reader.values[..]);
        for (index, &value) in indices.iter().zip(values) {
            output_indices[len] = index.position() as u32;
            if needs_values {
                output_values[len] = value.to_f64();
            }
            len += usize::from(value > threshold);
        }
        Ok(reader.as_slice(len))
    }

    /// Sums the values of duplicate indices before comparing them with the threshold.
    fn read_summed<'s>(
        &self,
        indices: &[I],
        values: &[V],
        reader: &'s mut Reader,
    ) -> ReadResult<'s> {
        reader.ensure_capacity(indices.len())?;
        if reader.sums.is_empty() {
            reader.sums = memory::zeros(self.minor_len)?;
        }
        for (index, value) in indices.iter().zip(values) {
            *reader.sums.get_mut(index.position()).ok_or(ReadError::Index)? += value.to_f64();
        }
        let threshold = V::convert_sum_threshold(reader.present_above);
        let mut len = 0;
        for position in indices.iter().map(|index| index.position()) {
            let value = std::mem::take(reader.sums.get_mut(position).ok_or(ReadError::Index)?);
            if !is_valid_value(value) {
                return Err(ReadError::Value { position, value });
            }
            (reader.indices[len], reader.values[len]) = (position as u32, value);
            len += usize::from(value > threshold);
        }
        Ok(reader.as_slice(len))
    }
}

impl<I: Index, V: Value> SliceSource for Compressed<'_, I, V> {
    #[inline(always)]
    fn are_present(&self, span: Range<usize>, present_above: f64) -> bool {
        are_all_present(&self.values[span], present_above)
    }

    fn read_slice<'s>(&'s self, major: usize, reader: &'s mut Reader) -> ReadResult<'s> {
        let (indices, values) = self.get_entries(major)?;
        if !(reader.skips_values || are_all_present(values, reader.present_above)) {
            return match self.can_skip_summation(indices, values, reader.present_above) {
                true => Self::read_filtered(indices, values, reader),
                false => self.read_summed(indices, values, reader),
            };
        }
        if size_of::<I>() == size_of::<u32>() && !reader.needs_values {
            return Ok(Slice { indices: bytemuck::cast_slice(indices), values: &[] });
        }
        reader.ensure_capacity(indices.len())?;
        run_vectorized(
            #[inline(always)]
            || {
                for (position, index) in reader.indices.iter_mut().zip(indices) {
                    *position = index.position().min(u32::MAX as usize) as u32;
                }
            },
        );
        if reader.needs_values {
            for (copy, value) in reader.values.iter_mut().zip(values) {
                *copy = value.to_f64();
            }
        }
        Ok(reader.as_slice(indices.len()))
    }

    fn find_out_of_range_index(&self, major: usize) -> Option<(String, usize)> {
        let span = self.span(major);
        let mut indices = self.indices.get(span.clone())?.iter().zip(span);
        let (index, offset) = indices.find(|(index, _)| index.position() >= self.minor_len)?;
        Some((index.to_string(), offset))
    }
}

#[inline(always)]
fn are_all_present<V: Value>(values: &[V], present_above: f64) -> bool {
    let threshold = V::convert_threshold(present_above);
    all(values, |value| (value > threshold) & value.is_finite())
}
