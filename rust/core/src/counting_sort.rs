//! Stable counting sort.

use bytemuck::Zeroable;

use crate::{Result, memory};

/// Items sorted by bucket index. Items in the same bucket keep their input order.
pub(crate) struct Partition<T> {
    pub items: Vec<T>,
    /// The start offset of each bucket in `items`, followed by `items.len()`.
    pub offsets: Vec<usize>,
}

impl<T: Zeroable> Partition<T> {
    /// Sorts (bucket, item) `entries` in two passes. Every bucket must be less than `n_buckets`.
    #[inline]
    pub fn new(
        n_buckets: usize,
        entries: impl Iterator<Item = (usize, T)> + Clone,
    ) -> Result<Self> {
        let mut offsets = memory::zeros::<usize>(n_buckets + 1)?;
        // Bucket i's write cursor is `offsets[i + 1]`, and finishes at the start of bucket i + 1.
        let cursors = &mut offsets[1..];
        entries.clone().for_each(|(bucket, _)| cursors[bucket] += 1);
        let len =
            (cursors.iter_mut()).fold(0, |start, size| start + std::mem::replace(size, start));
        let mut items = memory::zeros(len)?;
        let output = &mut items[..];
        entries.for_each(move |(bucket, item)| {
            let cursor = &mut cursors[bucket];
            output[std::mem::replace(cursor, *cursor + 1)] = item;
        });
        Ok(Self { items, offsets })
    }

    #[inline(always)]
    pub fn get_bucket(&self, bucket: usize) -> &[T] {
        &self.items[self.offsets[bucket]..self.offsets[bucket + 1]]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_keep_input_order_and_may_be_empty() {
        let entries = [(2, 7_u8), (0, 9), (2, 1), (0, 3)];
        let partition = Partition::new(4, entries.into_iter()).unwrap();
        assert_eq!(partition.items, [9, 3, 7, 1]);
        assert_eq!(partition.offsets, [0, 2, 2, 4, 4]);
        assert_eq!(partition.get_bucket(2), [7, 1]);
    }
}
