//! Ranking with a large k and few classes. Most columns are rare and have the same count vector as
//! many others, so each distinct vector (pattern) is scored and sorted once. Gains up to 1.49x.

use super::Scorer;
use super::top_k::select_top_k;
use crate::bits::{WORD, build_mask, iter_set_bits};
use crate::counting::{CountVector, Storage};
use crate::{Counts, Ranked, Result, Workers, memory};

/// With more classes, too few columns share a pattern.
const MAX_CLASSES: usize = 5;
/// With more cells, scattering the columns misses the cache, and a parallel sort is faster.
const MAX_CELLS: usize = 1 << 21;
/// Added to a pattern ID for each count that overflows its bit field. It exceeds every valid ID.
const OVERFLOW: u32 = 1 << 28;

/// The columns of a table, grouped by their counts.
pub(super) struct CountPatterns {
    /// Each column's pattern ID, or 0 if the column is not ranked.
    by_column: Vec<u32>,
    /// The number of columns that have each pattern.
    sizes: Vec<u32>,
    /// The first column of each nonzero pattern, in ascending order.
    representatives: Vec<u32>,
}

impl CountPatterns {
    /// Returns `None` unless the table is small, has few classes and has integer storage.
    pub fn new(counts: &Counts, candidates: Option<&[bool]>) -> Result<Option<Self>> {
        let integer_vectors = counts.classes.iter().map(|class| match &*class.storage {
            Storage::Integer(vector) => Some(vector),
            Storage::Float(_) => None,
        });
        let (n_classes, n_features) = (counts.classes.len(), counts.n_features());
        if n_classes > MAX_CLASSES || n_features > MAX_CELLS / n_classes {
            return Ok(None);
        }
        let classes = integer_vectors.collect::<Option<Vec<_>>>();
        (classes.map(|classes| Self::from_integer_counts(&classes, n_features, candidates)))
            .transpose()
    }

    fn from_integer_counts(
        classes: &[&CountVector<u32>],
        n_features: usize,
        candidates: Option<&[bool]>,
    ) -> Result<Self> {
        // A pattern ID concatenates the counts as bit fields, and is small enough to index an
        // array.
        let bits = n_features.clamp(1, 1 << 16).ilog2() / classes.len() as u32;
        let mut by_column = memory::zeros::<u32>(n_features)?;
        for (index, class) in (0..).zip(classes) {
            class.add_terms_to(&mut by_column, 0, move |count| match count >> bits {
                0 => count << (index * bits),
                _ => OVERFLOW,
            });
        }
        for (pattern, &is_candidate) in by_column.iter_mut().zip(candidates.unwrap_or_default()) {
            *pattern *= u32::from(is_candidate);
        }

        // A column whose counts overflow gets a unique ID, after the shared IDs.
        let shared = 1 << (bits as usize * classes.len());
        let mut sizes = memory::with_capacity::<u32>(shared + n_features)?;
        sizes.resize(shared, 0);
        let mut representatives = memory::with_capacity(n_features)?;
        sizes[0] = 1;
        for (column, pattern) in (0..).zip(&mut by_column) {
            match sizes.get_mut(*pattern as usize) {
                Some(size @ 1..) => {
                    *size += 1;
                    continue;
                }
                Some(size) => *size = 1,
                None => {
                    *pattern = sizes.len() as u32;
                    sizes.push(1);
                }
            }
            representatives.push(column);
        }
        Ok(Self { by_column, sizes, representatives })
    }

    /// Returns the top `k` columns. `scorer` must use the table that the patterns were built from.
    pub fn select_top_k(&self, scorer: &Scorer<'_>, k: usize, workers: &Workers) -> Result<Ranked> {
        let scores = scorer.score_columns(&self.representatives, workers)?;
        let ranked = select_top_k(&scores, k, workers)?;

        // Patterns with equal scores share a run of output positions, filled in column order.
        // Patterns outside the top k have run 0.
        let k = k.min(self.by_column.len());
        let mut scores = memory::with_capacity(k)?;
        let mut runs = memory::zeros::<u32>(self.sizes.len())?;
        let mut next_positions = memory::with_capacity(ranked.columns.len() + 1)?;
        next_positions.push(0);
        for (&representative, &score) in ranked.columns.iter().zip(&ranked.scores) {
            if scores.last() != Some(&score) {
                if scores.len() == k {
                    break;
                }
                next_positions.push(scores.len() as u32);
            }
            let pattern =
                self.by_column[self.representatives[representative as usize] as usize] as usize;
            runs[pattern] = next_positions.len() as u32 - 1;
            scores.resize(k.min(scores.len() + self.sizes[pattern] as usize), score);
        }

        let mut columns = memory::zeros(scores.len())?;
        let get_run = |&pattern: &u32| runs[pattern as usize] as usize;
        for (first, patterns) in (0..).step_by(WORD).zip(self.by_column.chunks(WORD)) {
            for index in iter_set_bits(build_mask(patterns, |pattern| get_run(pattern) > 0)) {
                let next = &mut next_positions[get_run(&patterns[index])];
                if let Some(column) = columns.get_mut(*next as usize) {
                    (*column, *next) = ((first + index) as u32, *next + 1);
                }
            }
        }
        Ok(Ranked { columns, scores })
    }
}
