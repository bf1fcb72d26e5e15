//! Evaluating a formula over a table, in parallel blocks of columns.

mod block;
mod class_scorer;
mod df_bound;
mod memo;
mod patterns;
mod pruning;
mod ranking;
mod setup;
mod top_k;

use block::{Block, ColumnFilter, DfLevels, PackedColumns};
use class_scorer::{ClassScorer, Role};
use memo::Memo;
pub use top_k::{Ranked, top_k};

use crate::counting::ClassCounts;
use crate::error::ensure;
use crate::formulas::{Formula, Inputs};
use crate::parallel::split_range;
use crate::{Counts, Result, Score, Workers, memory};

/// How one-vs-rest scores are combined into one score per feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    /// The maximum of the per-class scores.
    Max,
    /// The mean of the per-class scores, weighted by class size.
    Average,
}

/// The options of a [`Scorer`].
#[derive(Debug, Clone, Copy)]
pub struct ScorerOptions<'a> {
    /// The formula.
    pub score: &'static Score,
    /// Enables one-vs-rest scoring. A per-class formula defaults to [`Aggregate::Max`].
    pub aggregate: Option<Aggregate>,
    /// The `cpd` that a feature must exceed in `cppd`.
    pub threshold: f64,
    /// Whether each column may be ranked; by default all may.
    pub candidates: Option<&'a [bool]>,
}

impl ScorerOptions<'_> {
    /// `score` with the default options.
    pub fn new(score: &'static Score) -> Self {
        Self { score, aggregate: None, threshold: 0.0, candidates: None }
    }
}

/// Evaluates a formula on a count table. All scores are finite.
///
/// A whole-table score takes O(nonzero cells) time. `cdm`, per-class scores and aggregates also
/// depend on zero cells, and take O(classes × nonzero columns).
pub struct Scorer<'a> {
    counts: &'a Counts,
    options: ScorerOptions<'a>,
    class_scorers: Vec<ClassScorer>,
    total: f64,
    /// The `base` of a whole-table formula, memoized by df.
    bases: Memo,
}

/// One thread's scratch buffers.
#[derive(Default)]
struct Scratch {
    block: Block,
    packed: PackedColumns,
    levels: DfLevels,
    /// For the current class: its counts, the columns that survive pruning, and their scores.
    counts: Vec<f64>,
    masks: Vec<u64>,
    survivors: Vec<u32>,
    values: Vec<f64>,
    scores: Vec<f64>,
}

impl<'a> Scorer<'a> {
    /// Returns an error unless at least two classes are non-empty.
    pub fn new(counts: &'a Counts, mut options: ScorerOptions<'a>) -> Result<Self> {
        if options.score.is_per_class() {
            options.aggregate.get_or_insert(Aggregate::Max);
        }
        ensure!(
            options.aggregate.is_some() || !counts.is_multilabel,
            "aggregate is required for a multi-label table, whose classes overlap"
        );
        ensure!(
            (options.candidates).is_none_or(|flags| flags.len() == counts.n_features()),
            "len(candidates) must equal n_features, which is {}",
            counts.n_features()
        );
        let total = get_document_partition(counts).iter().fold(0.0, |sum, c| sum + c.size());
        let has_integer_df =
            get_document_partition(counts).iter().all(|c| c.as_integer().is_some());
        let memo_len = if has_integer_df { counts.n_features() / 8 } else { 0 };
        Ok(Self {
            counts,
            class_scorers: setup::create_class_scorers(counts, &options, total, has_integer_df)?,
            options,
            total,
            bases: Memo::new(1, memo_len.min(4096))?,
        })
    }

    /// Scores every column. A column scores 0 if its df is 0 or it is not a candidate.
    pub fn compute_scores(&self, workers: &Workers) -> Result<Vec<f64>> {
        self.score_all(self.counts, self.options.candidates, 0.0, workers)
    }

    /// Scores the sorted `columns`. A column whose df is 0 scores negative infinity.
    pub fn score_columns(&self, columns: &[u32], workers: &Workers) -> Result<Vec<f64>> {
        let selected = self.counts.take(columns, workers)?;
        self.score_all(&selected, None, f64::NEG_INFINITY, workers)
    }

    /// Scores every column of `counts`, with `default_score` for non-candidates and where df is 0.
    fn score_all(
        &self,
        counts: &Counts,
        candidates: Option<&[bool]>,
        default_score: f64,
        workers: &Workers,
    ) -> Result<Vec<f64>> {
        let mut scores = memory::zeros(counts.n_features())?;
        let filter = ColumnFilter { candidates, ..ColumnFilter::default() };
        let width = block::choose_block_width(
            counts,
            workers.choose_thread_count(self.estimate_work(counts)),
        );
        let blocks = split_range(scores.len(), width).zip(scores.chunks_mut(width));
        let new_scratch = || Ok(Scratch::default());
        workers.map_with(
            self.estimate_work(counts),
            blocks,
            new_scratch,
            |scratch, (span, output)| {
                scratch.block.load_span(span, get_document_partition(counts), filter)?;
                self.score_block(counts, scratch, workers)?;
                output.fill(default_score);
                for (offset, &score) in scratch.block.offsets().zip(&scratch.scores) {
                    // A feature that occurs only in unlabeled documents has no finite score in any
                    // class.
                    output[offset] = if score.is_finite() { score + 0.0 } else { default_score };
                }
                Ok(())
            },
        )?;
        Ok(scores)
    }

    /// Computes `scratch.scores` for the columns of `scratch.block`.
    fn score_block(&self, counts: &Counts, scratch: &mut Scratch, workers: &Workers) -> Result<()> {
        scratch.scores.clear();
        let n_columns = scratch.block.columns.len();
        if n_columns == 0 {
            return Ok(());
        }
        match (self.options.aggregate, self.options.score.formula) {
            (None, Formula::Table { base, .. }) => {
                if self.depends_on_absence() {
                    self.sum_class_scores(counts, scratch, workers, |_| 1.0)?;
                } else {
                    self.sum_nonzero_terms(counts, scratch);
                }
                for (score, offset) in scratch.scores.iter_mut().zip(scratch.block.offsets()) {
                    let df = scratch.block.df[offset];
                    let sum =
                        *score + self.bases.get(0, memo::to_index(df), || base(df, self.total));
                    *score = if sum > 0.0 { sum } else { 0.0 };
                }
                Ok(())
            }
            (Some(Aggregate::Average), _) => {
                self.sum_class_scores(counts, scratch, workers, self.class_priors())
            }
            _ => {
                scratch.scores.resize(n_columns, f64::NEG_INFINITY);
                self.for_each_class(counts, scratch, workers, |_, values, scores| {
                    for (score, &value) in scores.iter_mut().zip(values) {
                        *score = if value > *score { value } else { *score };
                    }
                })
            }
        }
    }

    /// Returns each class's weight in [`Aggregate::Average`].
    fn class_priors(&self) -> impl Fn(&ClassScorer) -> f64 {
        let sizes: f64 = self.class_scorers.iter().map(|s| s.totals.size).sum();
        move |class_scorer| class_scorer.totals.size / sizes
    }

    fn sum_nonzero_terms(&self, counts: &Counts, scratch: &mut Scratch) {
        scratch.values.clear();
        scratch.values.resize(scratch.block.span.len(), 0.0);
        let sums = &mut scratch.values[..];
        for class_scorer in &self.class_scorers {
            class_scorer.add_terms(&counts.classes[class_scorer.row], &scratch.block, sums);
        }
        (scratch.scores).extend(scratch.block.offsets().map(|offset| sums[offset]));
    }

    fn sum_class_scores(
        &self,
        counts: &Counts,
        scratch: &mut Scratch,
        workers: &Workers,
        weight: impl Fn(&ClassScorer) -> f64,
    ) -> Result<()> {
        scratch.scores.resize(scratch.block.columns.len(), 0.0);
        self.for_each_class(counts, scratch, workers, |class_scorer, values, scores| {
            let weight = weight(class_scorer);
            for (score, value) in scores.iter_mut().zip(values) {
                *score += weight * value;
            }
        })
    }

    /// Calls `visit` with each class scorer, its scores for the block, and `scratch.scores`.
    fn for_each_class(
        &self,
        counts: &Counts,
        scratch: &mut Scratch,
        workers: &Workers,
        mut visit: impl FnMut(&ClassScorer, &[f64], &mut [f64]),
    ) -> Result<()> {
        let mut pending_work = 0;
        for class_scorer in &self.class_scorers {
            let class = &counts.classes[class_scorer.row];
            class_scorer.score_block(class, scratch);
            visit(class_scorer, &scratch.values, &mut scratch.scores);
            workers.check_interrupt_after(&mut pending_work, scratch.values.len())?;
        }
        Ok(())
    }

    fn depends_on_absence(&self) -> bool {
        let inputs = self.options.score.inputs();
        self.options.aggregate.is_some() || !matches!(inputs, Inputs::Count | Inputs::Presence)
    }

    fn estimate_work(&self, counts: &Counts) -> usize {
        let passes = if self.depends_on_absence() { self.class_scorers.len() } else { 0 };
        3 * counts.n_cells() + (2 + passes) * counts.n_features()
    }
}

/// Returns the table rows that together contain every document exactly once.
fn get_document_partition(counts: &Counts) -> &[ClassCounts] {
    match counts.is_multilabel {
        true => &counts.classes[counts.labeled_classes().len()..],
        false => &counts.classes,
    }
}
