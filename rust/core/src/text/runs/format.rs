//! The binary format of a run.
//!
//! An entry contains the length of the prefix that its name shares with the previous name, the
//! length and bytes of the suffix, twice its occurrences, its document frequency, its number of
//! classes, and each class with its count. Most n-grams occur once and add 1 to one class: for
//! those, the name is followed only by the odd number `2·class + 1`. Integers are LEB128 varints.
//! Runs of consecutive names can be concatenated.

use super::name::{BLOCK_BYTES, NameBuffer};
use crate::{Error, Result, memory};

const MAX_VARINT_BYTES: usize = 10;
/// Precedes the eight bytes of a non-integer count. Integer counts are written doubled.
const FLOAT_MARKER: usize = 1;

/// An n-gram's frequency over all classes, to which the limits apply.
#[derive(Default, Clone, Copy)]
pub(super) struct Frequency {
    pub occurrences: usize,
    pub documents: usize,
}

/// A sparse accumulator of one n-gram's count per class.
pub(super) struct ClassCounts {
    counts: Vec<f64>,
    classes: Vec<usize>,
}

impl ClassCounts {
    pub fn new(n_classes: usize) -> Result<Self> {
        Ok(Self { counts: memory::zeros(n_classes)?, classes: memory::with_capacity(n_classes)? })
    }

    #[inline(always)]
    pub fn add(&mut self, class: usize, count: f64) {
        if self.counts[class] == 0.0 && count > 0.0 {
            self.classes.push(class);
        }
        self.counts[class] += count;
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.classes.drain(..)).for_each(|class| self.counts[class] = 0.0);
    }
}

/// Writes a run.
#[derive(Default, Clone)]
pub(super) struct RunWriter {
    bytes: Vec<u8>,
    name: NameBuffer,
}

impl RunWriter {
    /// Adds an n-gram whose name sorts after the last one's, and clears `class_counts`.
    #[inline]
    pub fn write(
        &mut self,
        name: &NameBuffer,
        frequency: Frequency,
        class_counts: &mut ClassCounts,
    ) -> Result<()> {
        if let (1, &[class]) = (frequency.occurrences, &class_counts.classes[..])
            && class_counts.counts[class] == 1.0
        {
            class_counts.clear();
            return self.write_single(name, class);
        }
        self.write_name(name, 3 + 2 * class_counts.classes.len())?;
        self.write_varint(2 * frequency.occurrences);
        self.write_varint(frequency.documents);
        self.write_varint(class_counts.classes.len());
        for &class in &class_counts.classes {
            self.write_varint(class);
            let count = class_counts.counts[class];
            if f64::from(count as i32) == count {
                self.write_varint(2 * count as i32 as usize);
            } else {
                self.write_varint(FLOAT_MARKER);
                self.bytes.extend(count.to_le_bytes());
            }
        }
        class_counts.clear();
        Ok(())
    }

    /// Like [`Self::write`], for an n-gram that occurs once and adds 1 to `class`.
    #[inline(always)]
    pub fn write_single(&mut self, name: &NameBuffer, class: usize) -> Result<()> {
        self.write_name(name, 1)?;
        self.write_varint(2 * class + 1);
        Ok(())
    }

    /// Also reserves capacity for the `n_varints` varints that follow.
    #[inline(always)]
    fn write_name(&mut self, name: &NameBuffer, n_varints: usize) -> Result<()> {
        let max_bytes = name.len() + BLOCK_BYTES + MAX_VARINT_BYTES * (2 + n_varints);
        memory::reserve(&mut self.bytes, max_bytes)?;
        let prefix_len = name.count_common_prefix(&self.name);
        let (rest, suffix_len) = (&name.as_padded_bytes()[prefix_len..], name.len() - prefix_len);
        self.name.replace_suffix(prefix_len, rest, suffix_len);
        self.write_varint(prefix_len);
        self.write_varint(suffix_len);
        let end = self.bytes.len() + suffix_len;
        match rest.first_chunk::<BLOCK_BYTES>() {
            Some(block) if suffix_len <= BLOCK_BYTES => self.bytes.extend_from_slice(block),
            _ => self.bytes.extend_from_slice(&rest[..suffix_len]),
        }
        self.bytes.truncate(end);
        Ok(())
    }

    #[inline(always)]
    fn write_varint(&mut self, mut value: usize) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    /// Returns the run, and resets the writer.
    pub fn finish(&mut self) -> Vec<u8> {
        self.name = NameBuffer::default();
        self.bytes.shrink_to_fit();
        std::mem::take(&mut self.bytes)
    }
}

/// Reads a run: [`Self::advance`], then [`Self::read_counts`], for each entry.
pub(super) struct RunReader<'a> {
    rest: &'a [u8],
    pub name: NameBuffer,
}

fn make_corruption_error() -> Error {
    Error::Invalid("a spilled run of n-gram counts is truncated or corrupt".into())
}

impl<'a> RunReader<'a> {
    pub fn new(run: &'a [u8]) -> Self {
        Self { rest: run, name: NameBuffer::default() }
    }

    /// Reads the next name, or returns false at the end.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<bool> {
        if self.rest.is_empty() {
            return Ok(false);
        }
        let (prefix_len, suffix_len) = (self.read_varint()?, self.read_varint()?);
        if prefix_len > self.name.len() || suffix_len > self.rest.len() {
            return Err(make_corruption_error());
        }
        self.name.replace_suffix(prefix_len, self.rest, suffix_len);
        self.rest = &self.rest[suffix_len..];
        Ok(true)
    }

    /// Reads the entry's frequency, and visits each class with its count.
    #[inline]
    pub fn read_counts(&mut self, mut visit: impl FnMut(usize, f64)) -> Result<Frequency> {
        let first = self.read_varint()?;
        if first % 2 == 1 {
            visit(first / 2, 1.0);
            return Ok(Frequency { occurrences: 1, documents: 1 });
        }
        let (occurrences, documents) = (first / 2, self.read_varint()?);
        for _ in 0..self.read_varint()? {
            let class = self.read_varint()?;
            let count = match self.read_varint()? {
                FLOAT_MARKER => {
                    let bytes;
                    (bytes, self.rest) =
                        self.rest.split_first_chunk().ok_or_else(make_corruption_error)?;
                    f64::from_le_bytes(*bytes)
                }
                doubled => f64::from((doubled / 2) as i32),
            };
            visit(class, count);
        }
        Ok(Frequency { occurrences, documents })
    }

    #[inline(always)]
    fn read_varint(&mut self) -> Result<usize> {
        let mut value = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let &byte = self.rest.split_off_first().ok_or_else(make_corruption_error)?;
            value |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(make_corruption_error())
    }
}
