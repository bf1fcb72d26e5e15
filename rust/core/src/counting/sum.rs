//! Parallel summation of count vectors.

use super::counters::{Counters, mark_dirty};
use super::sparse::Count;
use super::vector::{CountVector, is_dense};
use crate::parallel::split_range;
use crate::{Result, Workers, memory};

/// Sums each group of vectors, in the given order.
pub(super) fn sum_groups<T: Count>(
    groups: &[Vec<&CountVector<T>>],
    n_features: usize,
    workers: &Workers,
) -> Result<Vec<CountVector<T>>> {
    let nnz = |group: &[&CountVector<T>]| group.iter().map(|vector| vector.nnz()).sum::<usize>();
    let work = 2 * groups.iter().map(|group| nnz(group)).sum::<usize>();
    // If there are fewer groups than threads, each group is split into column ranges.
    let width =
        n_features.div_ceil(workers.choose_thread_count(work).div_ceil(groups.len().max(1)));
    let (dense, sparse): (Vec<_>, Vec<_>) =
        (groups.iter()).partition(|group| is_dense(nnz(group), n_features));

    let mut totals =
        (dense.iter().map(|_| memory::zeros(n_features))).collect::<Result<Vec<_>>>()?;
    let chunks = dense.iter().zip(&mut totals).flat_map(|(group, total)| {
        (split_range(n_features, width).zip(total.chunks_mut(width)))
            .map(move |chunk| (group, chunk))
    });
    workers.map(work, chunks, |(group, (span, sums))| {
        (group.iter()).for_each(|vector| vector.add_terms_to(sums, span.start, |value| value));
        Ok(())
    })?;

    let new_counters = || Counters::<T>::new(n_features);
    let (vectors, _) = workers.map_with(work, sparse, new_counters, |counters, group| {
        for vector in group {
            vector.for_each_in_range(&(0..n_features), |column, value| {
                counters.cells[column] += value;
                mark_dirty(&mut counters.dirty, column);
            });
        }
        counters.drain(|cell| cell)
    })?;

    let (mut totals, mut vectors) = (totals.into_iter(), vectors.into_iter());
    let in_order = groups.iter().map(|group| match is_dense(nnz(group), n_features) {
        true => totals.next().map(CountVector::from_dense),
        false => vectors.next().map(CountVector::Sparse),
    });
    memory::collect(in_order.map(Option::unwrap_or_default))
}
