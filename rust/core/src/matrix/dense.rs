//! Slices of a dense matrix.

use super::{ReadError, ReadResult, Reader, SliceSource, Value, is_valid_value};
use crate::Result;
use crate::bits::{WORD, build_mask, iter_set_bits, run_vectorized};
use crate::error::ensure;

pub(super) struct Dense<'a, V> {
    values: &'a [V],
    minor_len: usize,
}

impl<'a, V: Value> Dense<'a, V> {
    pub fn new((major_len, minor_len): (usize, usize), values: &'a [V]) -> Result<Self> {
        ensure!(
            major_len.checked_mul(minor_len) == Some(values.len()),
            "X has {} values, but its shape requires {major_len} * {minor_len}",
            values.len()
        );
        Ok(Self { values, minor_len })
    }
}

impl<V: Value> SliceSource for Dense<'_, V> {
    fn read_slice<'s>(&'s self, major: usize, reader: &'s mut Reader) -> ReadResult<'s> {
        reader.ensure_capacity(self.minor_len)?;
        let threshold = V::convert_threshold(reader.present_above);
        let values = &self.values[major * self.minor_len..][..self.minor_len];
        let len = run_vectorized(
            #[inline(always)]
            || {
                let mut len = 0;
                for (word, values) in values.chunks(WORD).enumerate() {
                    for offset in iter_set_bits(build_mask(values, |&value| value != V::zeroed())) {
                        let (position, element) = (word * WORD + offset, values[offset]);
                        let value = element.to_f64();
                        if !is_valid_value(value) {
                            return Err(ReadError::Value { position, value });
                        }
                        (reader.indices[len], reader.values[len]) = (position as u32, value);
                        len += usize::from(element > threshold);
                    }
                }
                Ok(len)
            },
        )?;
        Ok(reader.as_slice(len))
    }
}
