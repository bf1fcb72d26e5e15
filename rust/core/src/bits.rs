//! SIMD-friendly scans and 64-bit masks, for branchless filtering of sparse data.

use crate::{Result, memory};

/// The number of bits in a mask.
pub(crate) const WORD: usize = u64::BITS as usize;

/// Runs `body`, an `#[inline(always)]` closure, compiled for the best SIMD instruction set that the
/// CPU supports.
///
/// The `FnOnce` bound is required: pulp calls other closures through a shim that is compiled for
/// the baseline instruction set.
#[inline(always)]
pub(crate) fn run_vectorized<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// Whether `predicate` is true for all `items`. It does not short-circuit, so it vectorizes.
#[inline(always)]
pub(crate) fn all<T: Copy>(items: &[T], predicate: impl Fn(T) -> bool) -> bool {
    run_vectorized(
        #[inline(always)]
        move || {
            let results = items.iter().map(|&item| predicate(item));
            match size_of::<T>() {
                // A `usize` sum has the lane width of `T`, which avoids narrowing each result.
                8 => items.len() == results.map(usize::from).sum::<usize>(),
                _ => results.fold(true, |all, result| all & result),
            }
        },
    )
}

/// Whether each item exceeds its predecessor. It does not short-circuit, so it vectorizes.
#[inline(always)]
pub(crate) fn is_strictly_increasing<T: PartialOrd>(items: &[T]) -> bool {
    (items.windows(2)).fold(true, |is_increasing, pair| is_increasing & (pair[0] < pair[1]))
}

/// Builds a mask over up to [`WORD`] items, with a bit set where `predicate` is true.
#[inline(always)]
pub(crate) fn build_mask<T>(items: &[T], predicate: impl Fn(&T) -> bool) -> u64 {
    let mut flags = [0_u8; WORD];
    match items.first_chunk::<WORD>() {
        // The arms are identical, but only the fixed-length loop is fully vectorized.
        Some(items) => {
            (flags.iter_mut().zip(items)).for_each(|(f, item)| *f = to_byte_mask(predicate(item)))
        }
        None => {
            (flags.iter_mut().zip(items)).for_each(|(f, item)| *f = to_byte_mask(predicate(item)))
        }
    }
    pack_flags(flags)
}

/// Clears each bit of `masks` whose elements of `left` and `right` fail `predicate`.
#[inline(always)]
pub(crate) fn filter_masks(
    masks: &mut [u64],
    left: &[f64],
    right: &[f64],
    predicate: impl Fn(f64, f64) -> bool,
) {
    for (mask, (left, right)) in masks.iter_mut().zip(left.chunks(WORD).zip(right.chunks(WORD))) {
        let mut flags = [0_u8; WORD];
        let set =
            |((f, &left), &right): ((&mut u8, _), _)| *f = to_byte_mask(predicate(left, right));
        match left.first_chunk::<WORD>().zip(right.first_chunk::<WORD>()) {
            Some((left, right)) => flags.iter_mut().zip(left).zip(right).for_each(set),
            None => flags.iter_mut().zip(left).zip(right).for_each(set),
        }
        *mask &= pack_flags(flags);
    }
}

/// Returns `0xFF` or 0, the representation that a SIMD comparison produces.
#[inline(always)]
fn to_byte_mask(result: bool) -> u8 {
    u8::from(result).wrapping_neg()
}

#[inline(always)]
fn pack_flags(flags: [u8; WORD]) -> u64 {
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::_mm_movemask_epi8;
            // SAFETY: every x86-64 processor has SSE2.
            let top_bits = |vector| unsafe { _mm_movemask_epi8(vector) } as u64;
            let [a, b, c, d] = bytemuck::cast::<_, [_; 4]>(flags).map(top_bits);
            a | b << 16 | c << 32 | d << 48
        }
        _ => {
            // Byte i keeps only bit i, and the multiplication sums all eight into the top byte.
            let top_bits = |bytes| {
                let bits = u64::from_le_bytes(bytes) & 0x8040_2010_0804_0201;
                (bits.wrapping_mul(0x0101_0101_0101_0101) >> 56) as u8
            };
            u64::from_le_bytes(bytemuck::cast::<_, [[u8; 8]; 8]>(flags).map(top_bits))
        }
    }
}

/// Iterates over the indices of the set bits of `mask`, in ascending order.
#[inline(always)]
pub(crate) fn iter_set_bits(mut mask: u64) -> impl ExactSizeIterator<Item = usize> + Clone {
    (0..mask.count_ones()).map(move |_| {
        let lowest = mask.trailing_zeros() as usize % WORD;
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// Lookup table: the indices of the set bits of each byte value, padded with zeros.
static SET_BITS_BY_BYTE: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0_usize);
    while byte < 256 {
        let (mut left, mut index) = (byte, 0);
        while left != 0 {
            table[byte][index] = left.trailing_zeros();
            (left, index) = (left & (left - 1), index + 1);
        }
        byte += 1;
    }
    table
};

/// Appends `first` plus the index of each set bit of `masks` to `output`.
#[inline(always)]
pub(crate) fn append_set_bits(masks: &[u64], first: u32, output: &mut Vec<u32>) -> Result<()> {
    for (first, masks) in (first..).step_by(WORD * WORD).zip(masks.chunks(WORD)) {
        memory::reserve(output, WORD * (masks.len() + 1))?;
        let nonzero = iter_set_bits(build_mask(masks, |&mask| mask != 0));
        let words = nonzero.map(|word| (masks[word], first + (word * WORD) as u32));
        if 2 * words.len() < masks.len() {
            // Most sparse masks have one set bit, so the loop exit is well predicted.
            for (mask, first) in words {
                for index in iter_set_bits(mask) {
                    output.push(first + index as u32);
                }
            }
            continue;
        }
        let mut len = output.len();
        let bit_count: u32 = masks.iter().map(|mask| mask.count_ones()).sum();
        output.resize(len + bit_count as usize + WORD, 0);
        for (mask, first) in words {
            len += write_set_bits(mask, first, &mut output[len..][..WORD]);
        }
        output.truncate(len);
    }
    Ok(())
}

/// Writes eight indices per byte, which the next byte partly overwrites, and returns the number of
/// valid ones. A variable-length loop would mispredict its exit branch.
#[inline(always)]
fn write_set_bits(mask: u64, first: u32, slots: &mut [u32]) -> usize {
    let (mut first, mut len) = ([first; 8], 0);
    for byte in mask.to_le_bytes() {
        let positions = &SET_BITS_BY_BYTE[usize::from(byte)];
        let positions: [u32; 8] = std::array::from_fn(|index| first[index] + positions[index]);
        slots[len..][..8].copy_from_slice(&positions);
        len += byte.count_ones() as usize;
        first = first.map(|first| first + 8);
    }
    len
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_detects_one_failure_at_any_index() {
        for len in 2046..2054 {
            let items: Vec<u64> = (0..len).collect();
            assert!(all(&items, |item| item < len));
            assert!((0..len).all(|rejected| !all(&items, |item| item != rejected)));
        }
    }

    #[test]
    fn append_set_bits_preserves_existing_items_at_any_density() {
        let mut rng = fastrand::Rng::with_seed(0);
        for inverse_density in [1, 2, 10, 90, 1000] {
            let flags: Vec<bool> = (0..9000).map(|_| rng.u32(..inverse_density) == 0).collect();
            let masks: Vec<u64> = flags.chunks(WORD).map(|w| build_mask(w, |&f| f)).collect();
            let mut output = vec![7];
            append_set_bits(&masks, 100, &mut output).unwrap();
            let expected = (100..).zip(flags).filter_map(|(index, flag)| flag.then_some(index));
            assert!(output.into_iter().eq([7].into_iter().chain(expected)));
        }
    }

    #[test]
    fn mask_bits_match_the_predicate() {
        for len in 0..=WORD {
            let items: Vec<usize> = (0..len).collect();
            let predicate = |item: &usize| item % 3 != 1;
            let (mask, mut output) = (build_mask(&items, predicate), Vec::new());
            append_set_bits(&[mask], 0, &mut output).unwrap();
            assert!(iter_set_bits(mask).eq((0..len).filter(predicate)));
            assert!(iter_set_bits(mask).eq(output.into_iter().map(|index| index as usize)));
        }
    }
}
