//! Evaluation of one class's formula over a block of columns.

use super::block::Block;
use super::memo::{self, Memo};
use super::{Scratch, pruning};
use crate::bits::{WORD, append_set_bits, build_mask, filter_masks, iter_set_bits, run_vectorized};
use crate::counting::{ClassCounts, Count, CountVector, Storage};
use crate::formulas::{Cell, CellBatch, ClassTotals, Formula, Inputs};
use crate::{Result, Score};

const MAX_MEMO_LEN: usize = 16_384;

/// Which of a score's formulas a class evaluates.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The class's term in a whole-table score.
    Term,
    /// The class's one-vs-rest score.
    AgainstRest,
    /// The one-vs-rest score, or negative infinity where the class's count is 0.
    AgainstRestIfPresent,
}

pub(super) struct ClassScorer {
    /// The class's row in the table.
    pub row: usize,
    pub totals: ClassTotals,
    score: &'static Score,
    role: Role,
    /// Keyed by (A, df), or by A alone if the formula ignores df.
    memo: Memo,
    /// ANDed with the df key: 0 if the formula ignores df, otherwise all ones.
    df_mask: usize,
    scale: f64,
}

impl ClassScorer {
    /// `has_integer_df` states that every df is an integer, and can be used as a memo key.
    pub fn new(
        row: usize,
        class: &ClassCounts,
        totals: ClassTotals,
        score: &'static Score,
        role: Role,
        has_integer_df: bool,
    ) -> Result<Self> {
        let reads_df = role != Role::Term || score.inputs() != Inputs::Count;
        // Capped by the class's nnz, so that total memory is proportional to the table's size.
        let slots = (class.nnz() / 2).min(MAX_MEMO_LEN);
        let memo = if !reads_df {
            Memo::new(slots.min((totals.size / class.scale) as usize + 1), 1)
        } else if has_integer_df {
            // A rarely exceeds three times its expected value, prior * df.
            let fraction = (3.0 * totals.size / totals.total).min(1.0);
            let height = (slots as f64 * fraction).sqrt().max(4.0) as usize;
            Memo::new(height, slots / height)
        } else {
            Memo::new(0, 0)
        }?;
        Ok(Self {
            row,
            totals,
            score,
            role,
            memo,
            df_mask: if reads_df { usize::MAX } else { 0 },
            scale: class.scale,
        })
    }

    pub fn evaluate(&self, a: f64, df: f64) -> f64 {
        let cell = Cell::new(a, df, &self.totals);
        match (self.role, self.score.formula) {
            (Role::Term, Formula::Table { term, .. }) => term(cell),
            (Role::AgainstRestIfPresent, _) if a == 0.0 => f64::NEG_INFINITY,
            _ => self.score.score_against_rest(cell),
        }
    }

    /// [`Self::evaluate`] for an unscaled integer count, with memoization.
    #[inline(always)]
    fn evaluate_memoized(&self, a: u32, df: f64) -> f64 {
        let compute = move || self.evaluate(f64::from(a) * self.scale, df);
        (self.memo).get(a as usize, memo::to_index(df) & self.df_mask, compute)
    }

    /// Adds the class's terms to `sums`, which has one element per column of `block.span`.
    pub fn add_terms(&self, class: &ClassCounts, block: &Block, sums: &mut [f64]) {
        let (
            Formula::Table { add_terms: Some(add), .. },
            Storage::Integer(CountVector::Dense { values: counts, .. }),
        ) = (self.score.formula, &*class.storage)
        else {
            return self.for_each_score(class, block, move |offset, term| sums[offset] += term);
        };
        let (scale, totals) = (self.scale, self.totals);
        let add = |counts: &[u32], df: &[f64], sums: &mut [f64]| {
            add(CellBatch { values: counts, scale, df, totals, sums })
        };
        if !block.is_sparse() {
            return add(&counts[block.span.clone()], &block.df, sums);
        }
        let (mut packed, mut df) = ([0; WORD], [0.0; WORD]);
        for columns in block.columns.chunks(WORD) {
            let offsets = columns.iter().map(|&column| column as usize - block.span.start);
            for (index, offset) in (0..WORD).zip(offsets.clone()) {
                (packed[index], df[index]) = (counts[block.span.start + offset], block.df[offset]);
            }
            let mut terms = [0.0; WORD];
            add(&packed, &df, &mut terms);
            offsets.zip(terms).for_each(|(offset, term)| sums[offset] += term);
        }
    }

    /// Calls `visit` with the offset and score of each column to score whose count is nonzero. A
    /// sparse class may also visit filtered-out columns; a dense class visits exactly the columns
    /// to score, including zeros.
    #[inline(never)]
    fn for_each_score(
        &self,
        class: &ClassCounts,
        block: &Block,
        mut visit: impl FnMut(usize, f64),
    ) {
        let df = &block.df[..block.span.len()];
        match &*class.storage {
            // Specialized so that a formula that ignores df does not load it.
            Storage::Integer(vector) if self.df_mask == 0 => {
                for_each_count(vector, block, |index, a| {
                    visit(index, self.evaluate_memoized(a, 0.0))
                });
            }
            Storage::Integer(vector) => {
                for_each_count(vector, block, |index, a| {
                    visit(index, self.evaluate_memoized(a, df[index]))
                });
            }
            Storage::Float(vector) => for_each_count(vector, block, |index, a| {
                visit(index, self.evaluate(a * self.scale, df[index]));
            }),
        }
    }

    /// Computes `scratch.values` for all columns to score.
    pub fn score_block(&self, class: &ClassCounts, scratch: &mut Scratch) {
        let (block, values) = (&scratch.block, &mut scratch.values);
        values.clear();
        if class.is_dense() {
            values.resize(block.columns.len(), 0.0);
            let (values, mut position) = (&mut values[..], 0);
            return self.for_each_score(class, block, move |_, value| {
                values[position] = value;
                position += 1;
            });
        }
        let levels = scratch.levels.load(block);
        let absent: Vec<f64> = levels.df.iter().map(|&df| self.evaluate_memoized(0, df)).collect();
        values.extend(levels.by_column.iter().map(|&l| absent[l as usize]));
        let (values, positions) = (&mut values[..], &scratch.packed.load(block).positions[..]);
        self.for_each_score(class, block, move |offset, value| {
            if let Some(slot) = values.get_mut(positions[offset] as usize) {
                *slot = value;
            }
        });
    }

    /// Stores the columns whose φ² is at least `lower_bound` in `scratch.survivors`, and their
    /// scores in `scratch.values`.
    pub fn score_pruned(
        &self,
        class: &ClassCounts,
        lower_bound: f64,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let (block, packed) = (&scratch.block, scratch.packed.load(&scratch.block));
        scratch.counts.clear();
        scratch.counts.resize(block.columns.len() + 1, 0.0);
        let (counts, positions) = (&mut scratch.counts[..], &packed.positions[..]);
        let mut set = |offset: usize, count| counts[positions[offset] as usize] = count;
        match &*class.storage {
            Storage::Integer(vector) => {
                for_each_count(vector, block, |index, a| set(index, a.into()))
            }
            Storage::Float(vector) => for_each_count(vector, block, set),
        }

        let (survivors, scale) = (&mut scratch.survivors, self.scale);
        let predicate = pruning::create_phi2_predicate(&self.totals, lower_bound);
        survivors.clear();
        run_vectorized(
            #[inline(always)]
            || {
                scratch.masks.clear();
                scratch.masks.resize(packed.df.len().div_ceil(WORD), u64::MAX);
                filter_masks(&mut scratch.masks, counts, &packed.df, |a, df| {
                    predicate(a * scale, df)
                });
                append_set_bits(&scratch.masks, 0, survivors)
            },
        )?;

        let is_integer = matches!(*class.storage, Storage::Integer(_));
        scratch.values.clear();
        for position in survivors {
            let (count, df) = (counts[*position as usize], packed.df[*position as usize]);
            scratch.values.push(match is_integer {
                true => self.evaluate_memoized(count as u32, df),
                false => self.evaluate(count * scale, df),
            });
            *position = block.columns[*position as usize];
        }
        Ok(())
    }
}

/// Calls `visit` with the offsets and counts that [`ClassScorer::for_each_score`] scores.
#[inline(always)]
fn for_each_count<T: Count>(
    vector: &CountVector<T>,
    block: &Block,
    mut visit: impl FnMut(usize, T),
) {
    let start = block.span.start;
    match vector {
        CountVector::Dense { values: counts, .. } => {
            let counts = &counts[block.span.clone()];
            block.offsets().for_each(|index| visit(index, counts[index]));
        }
        CountVector::Sparse(sparse) => {
            let (columns, counts) = sparse.slice_range(&block.span);
            for (columns, counts) in columns.chunks(WORD).zip(counts.chunks(WORD)) {
                let mask = match block.is_sparse() {
                    true => build_mask(columns, |&column| block.contains(column as usize - start)),
                    false => u64::MAX >> (WORD - columns.len()),
                };
                iter_set_bits(mask)
                    .for_each(|cell| visit(columns[cell] as usize - start, counts[cell]));
            }
        }
    }
}
