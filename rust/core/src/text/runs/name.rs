//! A byte buffer optimized for replacing its suffix.
//!
//! Most suffixes are a few bytes, for which the call overhead of `memcpy` or `memcmp` dominates.
//! The name is therefore padded, and is copied and compared in fixed-size blocks.

use std::cmp::Ordering;

pub(super) const BLOCK_BYTES: usize = 16;

#[derive(Clone)]
pub(super) struct NameBuffer {
    /// A buffer that is at least one block longer than the name.
    padded: Vec<u8>,
    len: usize,
}

impl Default for NameBuffer {
    fn default() -> Self {
        Self { padded: vec![0; BLOCK_BYTES], len: 0 }
    }
}

impl NameBuffer {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        &self.padded[..self.len]
    }

    /// The name, followed by at least one block of arbitrary bytes.
    #[inline(always)]
    pub fn as_padded_bytes(&self) -> &[u8] {
        &self.padded
    }

    /// Keeps the first `prefix_len` bytes, and adds the first `suffix_len` of `source`.
    #[inline(always)]
    pub fn replace_suffix(&mut self, prefix_len: usize, source: &[u8], suffix_len: usize) {
        self.len = prefix_len + suffix_len;
        if self.padded.len() < self.len + BLOCK_BYTES {
            self.padded.resize(self.len + BLOCK_BYTES, 0);
        }
        match source.first_chunk::<BLOCK_BYTES>() {
            Some(block) if suffix_len <= BLOCK_BYTES => {
                self.padded[prefix_len..][..BLOCK_BYTES].copy_from_slice(block)
            }
            _ => self.padded[prefix_len..self.len].copy_from_slice(&source[..suffix_len]),
        }
    }

    /// The first eight bytes as a little-endian integer, padded with zeros.
    #[inline(always)]
    pub fn get_prefix_key(&self) -> u64 {
        (self.load_block(0) & ((1 << (8 * self.len.min(8))) - 1)) as u64
    }

    /// The length of the common prefix.
    #[inline(always)]
    pub fn count_common_prefix(&self, other: &Self) -> usize {
        let (min_length, mut offset) = (self.len.min(other.len), 0);
        loop {
            let difference = self.load_block(offset) ^ other.load_block(offset);
            offset += difference.trailing_zeros() as usize / 8;
            if difference != 0 || offset >= min_length {
                return offset.min(min_length);
            }
        }
    }

    #[inline(always)]
    pub fn compare(&self, other: &Self) -> Ordering {
        let offset = self.count_common_prefix(other);
        let next =
            |name: &Self| u32::from(offset < name.len) * (1 + u32::from(name.padded[offset]));
        next(self).cmp(&next(other))
    }

    #[inline(always)]
    fn load_block(&self, offset: usize) -> u128 {
        u128::from_le_bytes(*self.padded[offset..].first_chunk().expect("a name is padded"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparison_ignores_padding() {
        let mut texts = Vec::new();
        for len in [0, 1, 15, 16, 17, 31, 32, 33, 50] {
            texts.extend([&[][..], &[0], &[7, 7], &[255]].map(|end| [&vec![7; len], end].concat()));
        }
        let name = |text: &[u8], filler| {
            let mut name = NameBuffer::default();
            let (source, half) = ([text, &[filler; BLOCK_BYTES]].concat(), text.len() / 2);
            name.replace_suffix(0, &source, half);
            name.replace_suffix(half, &source[half..], text.len() - half);
            name
        };
        for (a, b) in texts.iter().flat_map(|a| texts.iter().map(move |b| (a, b))) {
            let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
            for filler in [0, 7, 255] {
                let (left, right) = (name(a, filler), name(b, 7));
                assert_eq!(left.as_bytes(), a);
                assert_eq!(left.count_common_prefix(&right), shared);
                assert_eq!(left.compare(&right), a.cmp(b));
            }
        }
    }
}
