//! The rows that contain a feature, as a sparse bitset that stores only nonzero words.
//!
//! An intersection then takes O(min(df, n_rows / 64)) time.

use std::ops::Range;

use super::GroupedMatrix;
use super::layout::{PADDING, RowLayout};
use crate::bits::{WORD, build_mask, iter_set_bits};
use crate::error::ensure;
use crate::matrix::Reader;
use crate::parallel::split_range;
use crate::{Matrix, Result, Workers, memory};

/// One 64-row word of a bitset.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Word {
    pub word_index: u32,
    pub bits: u64,
}

/// The nonzero words of a column, sorted by index.
pub(super) struct Presence(pub Vec<Word>);

impl Presence {
    /// Iterates over the groups in which the feature occurs, with their words.
    #[inline(always)]
    pub fn iter_groups<'s>(
        &'s self,
        layout: &'s RowLayout,
    ) -> impl Iterator<Item = (usize, &'s [Word])> {
        let group = |word: &Word| layout.groups[word.word_index as usize] as usize;
        (self.0.chunk_by(move |a, b| group(a) == group(b)))
            .map(move |chunk| (group(&chunk[0]), chunk))
    }

    /// Iterates over the groups in which the feature occurs, with its weighted count.
    pub fn iter_group_weights<'s>(
        &'s self,
        layout: &'s RowLayout,
    ) -> impl Iterator<Item = (usize, u64)> {
        let sum_weights = |word: &Word| layout.sum_weights(word.word_index as usize, word.bits);
        (self.iter_groups(layout))
            .map(move |(group, words)| (group, words.iter().map(sum_weights).sum()))
    }
}

/// Loads the bitset of each of the distinct `columns`.
pub(super) fn load_presence(
    input: &GroupedMatrix<'_>,
    layout: &RowLayout<'_>,
    columns: &[u32],
    workers: &Workers,
) -> Result<Vec<Presence>> {
    let n_features = input.matrix.shape().1;
    ensure!(
        columns.iter().all(|&column| (column as usize) < n_features),
        "a candidate column index is out of range for the {n_features} columns of X"
    );
    match input.matrix.is_row_major() {
        true => load_from_rows(input, layout, columns, workers),
        false => load_from_columns(input, layout, columns, workers),
    }
}

fn load_from_rows(
    input: &GroupedMatrix<'_>,
    layout: &RowLayout<'_>,
    columns: &[u32],
    workers: &Workers,
) -> Result<Vec<Presence>> {
    let matrix = input.matrix;
    // All other columns map to dummy slot 0, which avoids an unpredictable branch.
    let mut slots = memory::zeros::<u32>(matrix.shape().1)?;
    (1..).zip(columns).for_each(|(slot, &column)| slots[column as usize] = slot);

    let new_state =
        || Ok((Reader::new(input.present_above), BitSetBuilder::new(columns.len() + 1)?));
    let read = |(reader, by_slot): &mut (Reader, BitSetBuilder), rows: &[u32]| {
        for (bit, &row) in rows.iter().take_while(|&&row| row != PADDING).enumerate() {
            for &column in matrix.read_slice(row as usize, reader)?.indices {
                let slot = slots.get(column as usize);
                by_slot.set(*slot.ok_or_else(|| matrix.index_error(row as usize))?, bit);
            }
        }
        by_slot.drain()
    };
    let (by_word, _) = workers.map_with(matrix.nnz(), layout.rows.chunks(WORD), new_state, read)?;

    // Transpose in blocks of columns, so that the write positions stay in cache.
    let work = 4 * by_word.iter().map(Vec::len).sum::<usize>();
    let step = columns.len().div_ceil(64).max(512);
    let parts = workers.map(work, split_range(columns.len(), step), |span| {
        let within = |words| slice_words(words, span.start + 1..span.end + 1);
        let mut lengths = memory::zeros::<usize>(span.len())?;
        for word in by_word.iter().flat_map(|words| within(words)) {
            lengths[word.word_index as usize - 1 - span.start] += 1;
        }
        let empty = |&length: &usize| memory::with_capacity(length).map(Presence);
        let mut part = lengths.iter().map(empty).collect::<Result<Vec<_>>>()?;
        for (word_index, words) in (0..).zip(&by_word) {
            for &Word { word_index: slot, bits } in within(words) {
                part[slot as usize - 1 - span.start].0.push(Word { word_index, bits });
            }
        }
        Ok(part)
    })?;
    Ok(parts.into_iter().flatten().collect())
}

fn load_from_columns(
    input: &GroupedMatrix<'_>,
    layout: &RowLayout<'_>,
    columns: &[u32],
    workers: &Workers,
) -> Result<Vec<Presence>> {
    let matrix = input.matrix;
    let mut bits = memory::collect(std::iter::repeat_n(None, matrix.shape().0))?;
    for (bit, &row) in layout.rows.iter().enumerate() {
        if row != PADDING {
            bits[row as usize] = Some(((bit / WORD) as u32, (bit % WORD) as u8));
        }
    }
    let new_state =
        || Ok((Reader::new(input.present_above), BitSetBuilder::new(layout.n_words())?));
    let read = |(reader, words): &mut (Reader, BitSetBuilder), &column: &u32| {
        for &row in matrix.read_slice(column as usize, reader)?.indices {
            let position = bits.get(row as usize);
            if let Some((word_index, bit)) =
                *position.ok_or_else(|| matrix.index_error(column as usize))?
            {
                words.set(word_index, bit.into());
            }
        }
        words.drain().map(Presence)
    };
    let work = columns.iter().map(|&c| matrix.slice_nnz(c as usize)).sum();
    Ok(workers.map_with(work, columns, new_state, read)?.0)
}

/// Returns the subslice of the sorted `words` whose indices are in `span`.
pub(super) fn slice_words(words: &[Word], span: Range<usize>) -> &[Word] {
    let first = |bound| words.partition_point(|word| (word.word_index as usize) < bound);
    &words[first(span.start)..first(span.end)]
}

/// A dense bitset under construction, with a dirty flag per chunk of 64 words.
struct BitSetBuilder {
    words: Vec<u64>,
    dirty: Vec<bool>,
}

impl BitSetBuilder {
    fn new(len: usize) -> Result<Self> {
        Ok(Self { words: memory::zeros(len)?, dirty: memory::zeros(len.div_ceil(WORD))? })
    }

    #[inline(always)]
    fn set(&mut self, word_index: u32, bit: usize) {
        self.words[word_index as usize] |= 1 << bit;
        self.dirty[word_index as usize / WORD] = true;
    }

    /// Returns the nonzero words and resets them to zero.
    fn drain(&mut self) -> Result<Vec<Word>> {
        let mut drained = Vec::new();
        for (chunk, dirty) in self.dirty.iter_mut().enumerate().filter(|(_, dirty)| **dirty) {
            *dirty = false;
            let end = self.words.len().min((chunk + 1) * WORD);
            let words = &mut self.words[chunk * WORD..end];
            let filled = iter_set_bits(build_mask(words, |&bits| bits != 0));
            memory::reserve(&mut drained, filled.len())?;
            drained.extend(filled.map(|offset| Word {
                word_index: (chunk * WORD + offset) as u32,
                bits: std::mem::take(&mut words[offset]),
            }));
        }
        Ok(drained)
    }
}

/// Counts the features that are present in each row.
pub fn count_row_features(
    matrix: &Matrix<'_>,
    present_above: f64,
    workers: &Workers,
) -> Result<Vec<u32>> {
    let (n_rows, n_columns) = matrix.shape();
    let by_rows = matrix.is_row_major();
    let new_state = || {
        // The 1-based index of the last slice that contained each index, so that duplicates count
        // once.
        let markers = memory::zeros::<u32>(if by_rows { n_columns } else { n_rows })?;
        Ok((Reader::new(present_above), markers, memory::zeros::<u32>(n_rows)?))
    };
    let (_, states) =
        workers.map_with(matrix.nnz(), matrix.iter_batches(), new_state, |state, majors| {
            let (reader, markers, lengths) = state;
            for major in majors {
                for &minor in matrix.read_slice(major, reader)?.indices {
                    let marker =
                        markers.get_mut(minor as usize).ok_or_else(|| matrix.index_error(major))?;
                    let is_new = std::mem::replace(marker, major as u32 + 1) != major as u32 + 1;
                    lengths[if by_rows { major } else { minor as usize }] += u32::from(is_new);
                }
            }
            Ok(())
        })?;
    memory::collect((0..n_rows).map(|row| states.iter().map(|state| state.2[row]).sum()))
}
