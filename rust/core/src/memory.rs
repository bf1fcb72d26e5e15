//! Fallible allocation, for every buffer whose size depends on the input.
//!
//! The standard constructors abort the process when memory runs out.

use crate::{Error, Result};

fn make_allocation_error<T>(len: usize) -> Error {
    Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) }
}

/// Converts a hash table's allocation failure into [`Error::OutOfMemory`].
pub(crate) fn convert_reserve_error(error: hashbrown::TryReserveError) -> Error {
    let bytes = match error {
        hashbrown::TryReserveError::AllocError { layout } => layout.size(),
        hashbrown::TryReserveError::CapacityOverflow => usize::MAX,
    };
    Error::OutOfMemory { bytes }
}

/// Allocates `len` zeroed items. The operating system maps new pages lazily, on first access.
pub fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| make_allocation_error::<T>(len))
}

/// Allocates an empty vector with exactly this `capacity`.
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| make_allocation_error::<T>(capacity))?;
    Ok(items)
}

/// Reserves capacity for `additional` more items, growing geometrically.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    items
        .try_reserve(additional)
        .map_err(|_| make_allocation_error::<T>(items.len().saturating_add(additional)))
}

/// Collects an iterator of known length with a single allocation.
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = with_capacity(items.len())?;
    collected.extend(items);
    Ok(collected)
}

/// Splits `items` into consecutive mutable slices of the given `sizes`, one per parallel task.
pub(crate) fn split_mut<T>(
    mut items: &mut [T],
    sizes: impl ExactSizeIterator<Item = usize>,
) -> impl ExactSizeIterator<Item = &mut [T]> {
    sizes.map(move |size| {
        items.split_off_mut(..size).expect("the sum of sizes is at most items.len()")
    })
}

/// Fallible [`Vec::push`].
#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    reserve(items, 1)?;
    items.push(item);
    Ok(())
}

pub(crate) const CACHE_LINE: usize = 64;

/// Prefetches the cache line at `address` into the L1 cache. The address need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    prefetch_into(CacheLevel::L1, address);
}

#[derive(Clone, Copy)]
pub(crate) enum CacheLevel {
    L1,
    /// For data that would be evicted from the L1 cache before it is used.
    L2,
}

#[inline(always)]
pub(crate) fn prefetch_into<T>(cache: CacheLevel, address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match cache {
            CacheLevel::L1 => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            CacheLevel::L2 => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (cache, address);
}
