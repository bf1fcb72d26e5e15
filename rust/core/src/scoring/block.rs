//! A range of columns whose working arrays stay in cache while all classes are processed.

use std::ops::Range;

use hashbrown::HashMap;

use super::pruning;
use crate::bits::{WORD, append_set_bits, build_mask, run_vectorized};
use crate::counting::ClassCounts;
use crate::formulas::LowerBound;
use crate::{Counts, Result};

/// Chooses the number of columns per block. Locating a block in a sparse class needs a binary
/// search, so very sparse tables use wider blocks despite worse cache locality.
pub(super) fn choose_block_width(counts: &Counts, threads: usize) -> usize {
    const TARGET_CELLS_PER_CLASS: usize = 512;
    const MIN_WIDTH: usize = 1 << 13;
    let columns_per_cell = counts.classes.len() * counts.n_features() / (counts.n_cells() + 1);
    let columns_per_thread = counts.n_features().div_ceil(threads);
    (columns_per_cell.saturating_mul(TARGET_CELLS_PER_CLASS).min(columns_per_thread))
        .clamp(MIN_WIDTH, 1 << 17)
}

/// The conditions under which a column is scored.
#[derive(Clone, Copy, Default)]
pub(super) struct ColumnFilter<'a> {
    pub candidates: Option<&'a [bool]>,
    /// An exclusive lower bound on df.
    pub df_bound: f64,
    /// A lower bound on a whole-table statistic.
    pub lower_bound: Option<LowerBound>,
}

#[derive(Default)]
pub(super) struct Block {
    pub span: Range<usize>,
    /// The document frequency of each column of the span.
    pub df: Vec<f64>,
    /// The columns to score.
    pub columns: Vec<u32>,
    /// `columns` as a bitmask over `span`.
    pub masks: Vec<u64>,
    squares: Vec<f64>,
}

impl Block {
    /// Loads `span` and applies `filter`. `documents` must contain every document exactly once.
    pub fn load_span(
        &mut self,
        span: Range<usize>,
        documents: &[ClassCounts],
        filter: ColumnFilter<'_>,
    ) -> Result<()> {
        self.df.clear();
        self.df.resize(span.len(), 0.0);
        documents.iter().for_each(|class| class.add_to(&mut self.df, span.start));
        self.masks.clear();
        self.columns.clear();
        run_vectorized(
            #[inline(always)]
            || {
                for (start, df) in span.clone().step_by(WORD).zip(self.df.chunks(WORD)) {
                    let candidate_mask = filter.candidates.map_or(u64::MAX, |candidates| {
                        build_mask(&candidates[start..start + df.len()], |&is_candidate| {
                            is_candidate
                        })
                    });
                    (self.masks).push(candidate_mask & build_mask(df, |&df| df > filter.df_bound));
                }
            },
        );
        if let Some(lower_bound) = filter.lower_bound {
            let Self { df, squares, masks, .. } = self;
            pruning::prune_by_table_bound(documents, span.start, df, lower_bound, squares, masks);
        }
        self.span = span;
        run_vectorized(
            #[inline(always)]
            || append_set_bits(&self.masks, self.span.start as u32, &mut self.columns),
        )
    }

    /// The offsets within `span` of the columns to score.
    pub fn offsets(&self) -> impl ExactSizeIterator<Item = usize> {
        let start = self.span.start;
        (self.columns.iter()).map(move |&column| column as usize - start)
    }

    /// Whether fewer than half of the columns in `span` are scored.
    pub fn is_sparse(&self) -> bool {
        2 * self.columns.len() < self.span.len()
    }

    /// Whether the column at `offset` in the span is to be scored.
    #[inline(always)]
    pub fn contains(&self, offset: usize) -> bool {
        self.masks[offset / WORD] >> (offset % WORD) & 1 == 1
    }
}

/// The df of the columns to score, stored contiguously. Like [`DfLevels`], it is loaded lazily.
#[derive(Default)]
pub(super) struct PackedColumns {
    pub df: Vec<f64>,
    /// For each column of the span, its index in `df`, or `df.len()` if it is not scored.
    pub positions: Vec<u32>,
    span: Range<usize>,
}

impl PackedColumns {
    pub fn load(&mut self, block: &Block) -> &Self {
        if std::mem::replace(&mut self.span, block.span.clone()) != block.span {
            self.df.clear();
            (self.df).extend(block.offsets().map(|offset| block.df[offset]));
            self.positions.clear();
            (self.positions).resize(block.span.len(), block.columns.len() as u32);
            (block.offsets().zip(0..))
                .for_each(|(offset, position)| self.positions[offset] = position);
        }
        self
    }
}

/// The columns to score, grouped by df. Where a class's count is 0, its score depends only on df.
#[derive(Default)]
pub(super) struct DfLevels {
    /// The distinct values of df.
    pub df: Vec<f64>,
    /// The level of each column.
    pub by_column: Vec<u32>,
    level_by_df: HashMap<u64, u32>,
    span: Range<usize>,
}

impl DfLevels {
    pub fn load(&mut self, block: &Block) -> &Self {
        if std::mem::replace(&mut self.span, block.span.clone()) != block.span {
            self.level_by_df.clear();
            self.df.clear();
            self.by_column.clear();
            for df in block.offsets().map(|offset| block.df[offset]) {
                let level = self.level_by_df.entry(df.to_bits()).or_insert_with(|| {
                    self.df.push(df);
                    self.df.len() as u32 - 1
                });
                self.by_column.push(*level);
            }
        }
        self
    }
}
