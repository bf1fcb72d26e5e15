//! Adding runs, and pruning their sum.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::format::{ClassCounts, Frequency, RunReader, RunWriter};
use super::name::NameBuffer;
use crate::error::ensure;
use crate::memory::push;
use crate::text::ngrams::FrequencyLimits;
use crate::{Result, Workers};

/// The sum of `runs`, without the n-grams outside `limits`.
///
/// `classes` maps each run's class indices to those of the sum; `None` is the identity. Counts are
/// added in the order of the runs.
pub fn merge(
    runs: &[&[u8]],
    classes: Option<&[Vec<usize>]>,
    n_classes: usize,
    limits: &FrequencyLimits,
    workers: &Workers,
) -> Result<Vec<u8>> {
    let (n_runs, n_maps) = (runs.len(), classes.map_or(runs.len(), <[_]>::len));
    ensure!(n_maps == n_runs, "len(classes) is {n_maps} but len(runs) is {n_runs}");
    let mut heads = BinaryHeap::new();
    for (run, bytes) in runs.iter().enumerate() {
        let mut reader = RunReader::new(bytes);
        if reader.advance()? {
            heads.push(Box::new(HeapEntry { reader, run }));
        }
    }
    let (mut sum, mut class_counts) = (RunWriter::default(), ClassCounts::new(n_classes)?);
    let (mut name, mut column_sums, mut pending_work) = (NameBuffer::default(), Vec::new(), 0);
    while let Some(first) = heads.peek() {
        workers.check_interrupt_after(&mut pending_work, 16)?;
        name.replace_suffix(0, first.reader.name.as_padded_bytes(), first.reader.name.len());
        let mut total = Frequency::default();
        while let Some(mut head) =
            heads.peek_mut().filter(|head| head.reader.name.compare(&name).is_eq())
        {
            let class_map = classes.map(|classes| &classes[head.run]);
            let frequency = head.reader.read_counts(|class, count| {
                class_counts.add(class_map.map_or(class, |class_map| class_map[class]), count);
            })?;
            total.occurrences += frequency.occurrences;
            total.documents += frequency.documents;
            if !head.reader.advance()? {
                PeekMut::pop(head);
            }
        }
        if total.occurrences < limits.min_count
            || !(limits.min_df..=limits.max_df).contains(&total.documents)
        {
            class_counts.clear();
            continue;
        }
        sum.write(&name, total, &mut class_counts)?;
        if limits.max_features.is_some() {
            push(&mut column_sums, limits.get_column_sum(total.occurrences, total.documents))?;
        }
    }
    match limits.max_features.filter(|&k| k < column_sums.len()) {
        Some(k) => truncate_to_k(&sum.finish(), column_sums, k, limits, &mut class_counts, workers),
        None => Ok(sum.finish()),
    }
}

/// Keeps the `k` entries of `run` with the largest `column_sums`. Ties are broken by name.
fn truncate_to_k(
    run: &[u8],
    mut column_sums: Vec<usize>,
    k: usize,
    limits: &FrequencyLimits,
    class_counts: &mut ClassCounts,
    workers: &Workers,
) -> Result<Vec<u8>> {
    let (best, &mut threshold, _) =
        column_sums.select_nth_unstable_by_key(k, |&column_sum| Reverse(column_sum));
    let mut ties = best.iter().filter(|&&column_sum| column_sum == threshold).count();
    let (mut reader, mut kept, mut pending_work) = (RunReader::new(run), RunWriter::default(), 0);
    while reader.advance()? {
        workers.check_interrupt_after(&mut pending_work, 16)?;
        let frequency = reader.read_counts(|class, count| class_counts.add(class, count))?;
        let column_sum = limits.get_column_sum(frequency.occurrences, frequency.documents);
        if column_sum > threshold || (column_sum == threshold && ties > 0) {
            ties -= usize::from(column_sum == threshold);
            kept.write(&reader.name, frequency, class_counts)?;
        }
        class_counts.clear();
    }
    Ok(kept.finish())
}

/// A reader at its next name. The order is reversed, so that the max-heap yields the smallest name,
/// then the first run.
struct HeapEntry<'a> {
    reader: RunReader<'a>,
    run: usize,
}

impl Ord for HeapEntry<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (other.reader.name.compare(&self.reader.name)).then(other.run.cmp(&self.run))
    }
}

impl PartialOrd for HeapEntry<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for HeapEntry<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for HeapEntry<'_> {}
