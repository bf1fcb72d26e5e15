//! Parallel bucket sort of the top k entries. Each thread partitions its entries by score, then
//! each bucket within the top k is sorted independently. Tied scores are common, and remain in
//! column order because partitioning is stable. Gains up to 1.21x over a comparison sort.

use std::ops::Range;

use super::{Entry, Ranked};
use crate::counting_sort::Partition;
use crate::memory::{self, split_mut};
use crate::{Result, Workers};

/// The cost of sorting one entry, in the work units of [`Workers`].
pub(super) const WORK_PER_ENTRY: usize = 10;
/// The target task size. A larger bucket is still one task.
const ENTRIES_PER_TASK: usize = 1 << 13;
/// The key range of a factor of 2³² in score. The cap keeps a score of 0 from widening all buckets.
const MAX_KEY_SPAN: u64 = 32 << 52;

/// Sorts the top `k` of `parts`, which contain at most `len` entries in total.
pub(super) fn sort_top_k(
    parts: &[impl Iterator<Item = Entry> + Clone + Send + Sync],
    len: usize,
    k: usize,
    workers: &Workers,
) -> Result<Ranked> {
    let work = WORK_PER_ENTRY * len;
    let keys = workers.map(work, parts, |part| Ok(find_key_range(part.clone())))?;
    let (low, high) = merge_ranges(keys.into_iter());
    let buckets = KeyBuckets::new((low, high.min(low.saturating_add(MAX_KEY_SPAN - 1))), len);
    let partitions = workers.map(work, parts, |part| buckets.partition_entries(part.clone()))?;

    let count_before =
        |bucket: usize| k.min(partitions.iter().map(|partition| partition.offsets[bucket]).sum());
    let len = count_before(buckets.last + 1);
    let count_entries =
        |buckets: &Range<usize>| count_before(buckets.end) - count_before(buckets.start);
    let (mut runs, mut first) = (Vec::new(), 0);
    for end in 1..=buckets.last + 1 {
        if count_entries(&(first..end)) >= ENTRIES_PER_TASK.min(len - count_before(first)).max(1) {
            runs.push(std::mem::replace(&mut first, end)..end);
        }
    }

    let (mut columns, mut scores) = (memory::zeros(len)?, memory::zeros(len)?);
    let sizes = || runs.iter().map(count_entries);
    let outputs = split_mut(&mut columns, sizes()).zip(split_mut(&mut scores, sizes()));
    let tasks = runs.iter().cloned().zip(outputs);
    let new_buffer = || memory::with_capacity(len.min(ENTRIES_PER_TASK));
    workers.map_with(work, tasks, new_buffer, |buffer, (run, (columns, scores))| {
        buffer.clear();
        sort_into(buffer, &partitions, run)?;
        for ((column, score), entry) in columns.iter_mut().zip(scores).zip(&*buffer) {
            (*column, *score) = (entry.column(), entry.score());
        }
        Ok(())
    })?;
    Ok(Ranked { columns, scores })
}

/// Appends the sorted entries of `buckets`. A large bucket with distinct scores is partitioned recursively.
fn sort_into(
    buffer: &mut Vec<Entry>,
    partitions: &[Partition<Entry>],
    buckets: Range<usize>,
) -> Result<()> {
    for bucket in buckets {
        let start = buffer.len();
        for entries in partitions.iter().map(|partition| partition.get_bucket(bucket)) {
            memory::reserve(buffer, entries.len())?;
            buffer.extend_from_slice(entries);
        }
        let entries = &mut buffer[start..];
        if entries.len() > 128
            && let (low, high) = find_key_range(entries.iter().copied())
            && low < high
        {
            let finer = KeyBuckets::new((low, high), entries.len());
            let partition = finer.partition_entries(entries.iter().copied())?;
            buffer.truncate(start);
            sort_into(buffer, &[partition], 0..finer.last + 1)?;
        } else {
            entries.sort_unstable();
        }
    }
    Ok(())
}

/// Returns the minimum and maximum key.
fn find_key_range(entries: impl Iterator<Item = Entry>) -> (u64, u64) {
    merge_ranges(entries.map(|entry| (entry.key(), entry.key())))
}

fn merge_ranges(ranges: impl Iterator<Item = (u64, u64)>) -> (u64, u64) {
    ranges.fold((u64::MAX, 0), |all, one| (all.0.min(one.0), all.1.max(one.1)))
}

/// Equal-width key ranges that start at the best score, followed by one overflow bucket.
#[derive(Clone, Copy)]
struct KeyBuckets {
    first_key: u64,
    shift: u32,
    last: usize,
}

impl KeyBuckets {
    fn new((low, high): (u64, u64), len: usize) -> Self {
        let bits = (len / 4).clamp(1, 1 << 12).ilog2();
        let span = high.saturating_sub(low).max(1);
        Self { first_key: low, shift: (span.ilog2() + 1).saturating_sub(bits), last: 1 << bits }
    }

    #[inline(always)]
    fn find_bucket(self, entry: Entry) -> usize {
        ((entry.key() - self.first_key) >> self.shift).min(self.last as u64) as usize
    }

    fn partition_entries(
        self,
        entries: impl Iterator<Item = Entry> + Clone,
    ) -> Result<Partition<Entry>> {
        Partition::new(self.last + 1, entries.map(|entry| (self.find_bucket(entry), entry)))
    }
}
