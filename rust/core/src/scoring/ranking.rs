//! Top-k ranking. The current k-th score is a threshold that prunes columns before they are scored.

use super::df_bound::{self, DfBound};
use super::patterns::CountPatterns;
use super::top_k::{TopKCollector, prefers_full_sort, select_top_k};
use super::{Aggregate, ColumnFilter, Scorer, Scratch, block, get_document_partition, pruning};
use crate::error::ensure;
use crate::formulas::{Formula, LowerBound};
use crate::parallel::split_range;
use crate::{Ranked, Result, Workers};

#[derive(Clone, Copy)]
enum RankingMode {
    Global,
    PerClass,
}

impl Scorer<'_> {
    /// Returns the top `k` candidate columns, omitting those whose df is 0.
    pub fn top_k(&self, k: usize, workers: &Workers) -> Result<Ranked> {
        if !prefers_full_sort(k, self.counts.n_features()) {
            return Ok(self.collect_top_k(RankingMode::Global, k, workers)?.remove(0));
        }
        let (counts, candidates) = (self.counts, self.options.candidates);
        if let Some(patterns) = CountPatterns::new(counts, candidates)? {
            return patterns.select_top_k(self, k, workers);
        }
        let scores = self.score_all(counts, candidates, f64::NEG_INFINITY, workers)?;
        select_top_k(&scores, k, workers)
    }

    /// Returns the one-vs-rest top `k` of each class. The ranking of an empty class is empty.
    ///
    /// Requires [`Aggregate::Max`].
    pub fn select_top_k_by_class(&self, k: usize, workers: &Workers) -> Result<Vec<Ranked>> {
        ensure!(
            self.options.aggregate == Some(Aggregate::Max),
            "ranking by class requires aggregate=Max, not {:?}",
            self.options.aggregate
        );
        let mut by_class = vec![Ranked::default(); self.counts.labeled_classes().len()];
        let rankings = self.collect_top_k(RankingMode::PerClass, k, workers)?;
        for (class_scorer, ranking) in self.class_scorers.iter().zip(rankings) {
            by_class[class_scorer.row] = ranking;
        }
        Ok(by_class)
    }

    /// Returns the top `k` of each ranking.
    fn collect_top_k(&self, mode: RankingMode, k: usize, workers: &Workers) -> Result<Vec<Ranked>> {
        let (counts, candidates) = (self.counts, self.options.candidates);
        let ranking_count = match mode {
            RankingMode::Global => 1,
            RankingMode::PerClass => self.class_scorers.len(),
        };
        let work = self.estimate_work(counts);
        let new_state = || {
            let collectors = vec![TopKCollector::new(k); ranking_count];
            Ok((Scratch::default(), DfBound::new(counts, &self.class_scorers), collectors))
        };
        let spans = split_range(
            counts.n_features(),
            block::choose_block_width(counts, workers.choose_thread_count(work)),
        );
        let (_, states) =
            workers.map_with(work, spans, new_state, |(scratch, df_bound, collectors), span| {
                let filter = ColumnFilter {
                    candidates,
                    df_bound: df_bound.update(collectors, |df| self.compute_upper_bounds(mode, df)),
                    lower_bound: self.compute_lower_bound(collectors[0].threshold()),
                };
                scratch.block.load_span(span, get_document_partition(counts), filter)?;
                if let RankingMode::PerClass = mode {
                    return self.collect_by_class(scratch, collectors, workers);
                }
                self.score_block(counts, scratch, workers)?;
                collectors[0].push_batch(&scratch.block.columns, &scratch.scores)
            })?;

        let mut by_ranking = vec![Vec::new(); ranking_count];
        for (.., collectors) in states {
            (by_ranking.iter_mut().zip(collectors))
                .for_each(|(of_ranking, collector)| of_ranking.push(collector));
        }
        match mode {
            RankingMode::Global => Ok(vec![TopKCollector::merge(by_ranking.remove(0), workers)?]),
            RankingMode::PerClass => workers.map(work, by_ranking, |collectors| {
                TopKCollector::merge(collectors, &Workers::new(1))
            }),
        }
    }

    fn collect_by_class(
        &self,
        scratch: &mut Scratch,
        collectors: &mut [TopKCollector],
        workers: &Workers,
    ) -> Result<()> {
        let mut pending_work = 0;
        for (class_scorer, collector) in self.class_scorers.iter().zip(collectors) {
            let class = &self.counts.classes[class_scorer.row];
            match pruning::compute_lower_bound(
                self.options.score,
                collector.threshold(),
                &class_scorer.totals,
            ) {
                Some(LowerBound::Phi2(lower_bound)) => {
                    class_scorer.score_pruned(class, lower_bound, scratch)?;
                    collector.push_batch(&scratch.survivors, &scratch.values)?;
                }
                // A rate bound applies only to whole-table scores.
                None | Some(LowerBound::Rate(_)) => {
                    class_scorer.score_block(class, scratch);
                    collector.push_batch(&scratch.block.columns, &scratch.values)?;
                }
            }
            workers.check_interrupt_after(&mut pending_work, scratch.block.columns.len())?;
        }
        Ok(())
    }

    /// Returns a necessary condition for a whole-table score to exceed `threshold`.
    fn compute_lower_bound(&self, threshold: f64) -> Option<LowerBound> {
        let lower_bound = pruning::compute_lower_bound(
            self.options.score,
            threshold,
            &self.class_scorers[0].totals,
        );
        lower_bound.filter(|_| self.options.aggregate.is_none())
    }

    /// For each ranking, an upper bound on the score of a column with this `df`.
    fn compute_upper_bounds(&self, mode: RankingMode, df: f64) -> Vec<f64> {
        let by_class =
            self.class_scorers.iter().map(|class_scorer| df_bound::bound_score(class_scorer, df));
        if let RankingMode::PerClass = mode {
            return by_class.collect();
        }
        vec![match (self.options.aggregate, self.options.score.formula) {
            (None, Formula::Table { base, .. }) => {
                df_bound::bound_weighted_sum(&self.class_scorers, |_| 1.0, base(df, self.total), df)
                    .max(0.0)
            }
            (Some(Aggregate::Average), _) if self.counts.is_multilabel => f64::INFINITY,
            (Some(Aggregate::Average), _) => {
                df_bound::bound_weighted_sum(&self.class_scorers, self.class_priors(), 0.0, df)
            }
            _ => by_class.fold(f64::NEG_INFINITY, f64::max),
        }]
    }
}
