//! mRMR, JMI and CMIM by lazy greedy evaluation, exact over all columns.
//!
//! A candidate evaluated against a prefix of the selected features has an upper bound on its score.
//! It is evaluated further only while that bound exceeds the best score of the iteration, and a
//! column is loaded from the matrix only once its bound does. The result is independent of the
//! evaluation order.

use std::sync::Mutex;

use super::information::{Entropy, compute_entropies, compute_entropy_difference};
use super::layout::RowLayout;
use super::presence::{Presence, load_presence};
use super::selected::SelectedFeatures;
use super::{GreedyOptions, GroupedMatrix, ScoredCandidate};
use crate::error::ensure;
use crate::{Counts, Ranked, Result, Workers, memory, top_k};

/// The number of columns loaded first. Each later load quadruples the number of candidates.
const INITIAL_LOAD_LEN: usize = 4096;
const CANDIDATES_PER_TASK: usize = 128;

/// The score of a candidate X given the selected features Z. The first selected feature maximizes
/// I(X; Y).
///
/// Every term is also conditional on the stratum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    /// I(X; Y) minus the mean of I(X; Z).
    Mrmr,
    /// The mean of I(X, Z; Y).
    Jmi,
    /// The minimum of I(X; Y) and every I(X; Y | Z).
    Cmim,
}

/// Greedily selects nonzero columns for which `allowed` is true, and returns each one's score at
/// the time of selection. `counts` must have one class per group of `input`.
pub fn select_by_information(
    input: &GroupedMatrix<'_>,
    counts: &Counts,
    criterion: Criterion,
    allowed: Option<&[bool]>,
    GreedyOptions { k, progress }: GreedyOptions<'_>,
    workers: &Workers,
) -> Result<Ranked> {
    let layout = RowLayout::new(input)?;
    let mut unloaded = UnloadedColumns::new(input, counts, criterion, allowed, workers)?;
    let (mut selected, mut candidates) = (SelectedFeatures::new(&layout)?, Vec::new());
    let (mut ranked, mut selected_gain) = (Ranked::default(), 0.0);
    while selected.len() < k {
        let mut best = find_best_candidate(
            &mut candidates,
            0,
            ScoredCandidate::NONE,
            &selected,
            criterion,
            workers,
        )?;
        while unloaded.may_outrank(best) {
            let first = candidates.len();
            unloaded.load_candidates(&mut candidates, input, &layout, workers)?;
            best =
                find_best_candidate(&mut candidates, first, best, &selected, criterion, workers)?;
        }
        let Some(winner) = candidates.get_mut(best.slot) else {
            break;
        };
        // I(X, Z; Y) is I(X; Y | Z) + I(Z; Y), and the second is the same for all candidates.
        let shared = match criterion {
            Criterion::Jmi => selected_gain / selected.len().max(1) as f64,
            _ => 0.0,
        };
        ranked.columns.push(best.column);
        ranked.scores.push(best.score + shared);
        selected_gain += winner.gain;
        winner.is_selected = true;
        selected.push(&winner.presence)?;
        progress(selected.len())?;
    }
    Ok(ranked)
}

/// Returns the maximum of `best` and the best of `candidates[first..]`.
fn find_best_candidate(
    candidates: &mut [Candidate],
    first: usize,
    best: ScoredCandidate,
    selected: &SelectedFeatures<'_>,
    criterion: Criterion,
    workers: &Workers,
) -> Result<ScoredCandidate> {
    let work = 100 * (candidates.len() - first);
    let batches = (first..)
        .step_by(CANDIDATES_PER_TASK)
        .zip(candidates[first..].chunks_mut(CANDIDATES_PER_TASK));
    let shared = Mutex::new(best);
    let lock = || shared.lock().expect("the mutex is not poisoned");
    workers.map(work, batches, |(start, batch)| {
        let (mut best, mut pending_work) = (*lock(), 0);
        for (slot, candidate) in (start..).zip(batch).filter(|(_, c)| !c.is_selected) {
            let column = candidate.column;
            let mut score = candidate.compute_upper_bound(criterion, selected.len());
            while best.is_worse_than(score, column) && candidate.n_evaluated < selected.len() {
                candidate.evaluate_next_block(criterion, selected);
                score = candidate.compute_upper_bound(criterion, selected.len());
                workers.check_interrupt_after(&mut pending_work, 8 * candidate.presence.0.len())?;
            }
            best = best.max(ScoredCandidate { score, column, slot });
        }
        let mut shared = lock();
        *shared = shared.max(best);
        Ok(())
    })?;
    Ok(*lock())
}

struct Candidate {
    column: u32,
    is_selected: bool,
    presence: Presence,
    /// H(X), an upper bound on I(X; Y | Z).
    entropy: Entropy,
    /// I(X; Y)
    gain: f64,
    /// The number of selected features that it has been evaluated against.
    n_evaluated: usize,
    /// The sum of their terms, or the minimum for CMIM.
    accumulated: f64,
}

impl Candidate {
    /// An upper bound on the score, which is exact once all `n_selected` features are evaluated.
    #[inline(always)]
    fn compute_upper_bound(&self, criterion: Criterion, n_selected: usize) -> f64 {
        match criterion {
            _ if n_selected == 0 => self.gain,
            Criterion::Cmim => self.accumulated,
            Criterion::Mrmr => self.gain - self.accumulated / n_selected as f64,
            Criterion::Jmi if self.n_evaluated == n_selected => {
                self.accumulated / n_selected as f64
            }
            Criterion::Jmi => {
                let unevaluated = (n_selected - self.n_evaluated) as f64
                    * compute_entropy_difference(self.entropy, 0);
                (self.accumulated + unevaluated) / n_selected as f64 * ROUNDING_MARGIN
            }
        }
    }

    fn evaluate_next_block(&mut self, criterion: Criterion, selected: &SelectedFeatures<'_>) {
        let (lanes, conditional) = match criterion {
            Criterion::Mrmr => {
                selected.compute_conditional_entropies::<false>(&self.presence, self.n_evaluated)
            }
            _ => selected.compute_conditional_entropies::<true>(&self.presence, self.n_evaluated),
        };
        self.n_evaluated += lanes.len();
        for lane in lanes {
            let given_selected = conditional.given_stratum[lane].min(self.entropy);
            let conditional_gain =
                compute_entropy_difference(given_selected, conditional.given_group[lane].max(0));
            self.accumulated = match criterion {
                Criterion::Mrmr => {
                    self.accumulated + compute_entropy_difference(self.entropy, given_selected)
                }
                Criterion::Jmi => self.accumulated + conditional_gain,
                Criterion::Cmim => self.accumulated.min(conditional_gain),
            };
        }
    }
}

/// Keeps an upper bound valid even if every addition in the exact sum rounds up.
const ROUNDING_MARGIN: f64 = 1.0 + 1e-6;

/// The columns that have not been loaded from the matrix.
struct UnloadedColumns {
    criterion: Criterion,
    /// Sorted by index.
    columns: Vec<u32>,
    /// An upper bound on each column's score in any iteration.
    upper_bounds: Vec<f64>,
    max_upper_bound: f64,
    /// H(X) and H(X | Y) of every column.
    entropies: [Vec<Entropy>; 2],
}

impl UnloadedColumns {
    fn new(
        input: &GroupedMatrix<'_>,
        counts: &Counts,
        criterion: Criterion,
        allowed: Option<&[bool]>,
        workers: &Workers,
    ) -> Result<Self> {
        let n_features = input.matrix.shape().1;
        ensure!(
            counts.n_features() == n_features && allowed.is_none_or(|a| a.len() == n_features),
            "counts.n_features and len(allowed) must equal the {n_features} columns of X"
        );
        let entropies = compute_entropies(counts, input.strata, workers)?;
        let maxima = counts.compute_column_maxima()?;
        let mut columns = memory::with_capacity(n_features)?;
        let is_candidate = |&c: &usize| maxima[c] > 0.0 && allowed.is_none_or(|flags| flags[c]);
        columns.extend((0..n_features).filter(is_candidate).map(|c| c as u32));
        let upper_bound = |&column: &u32| {
            let [entropy, given_class] =
                entropies.each_ref().map(|entropy_by_column| entropy_by_column[column as usize]);
            match criterion {
                Criterion::Jmi => {
                    compute_entropy_difference(entropy, given_class.min(0)) * ROUNDING_MARGIN
                }
                _ => compute_entropy_difference(entropy, given_class),
            }
        };
        Ok(Self {
            criterion,
            upper_bounds: memory::collect(columns.iter().map(upper_bound))?,
            max_upper_bound: f64::INFINITY,
            columns,
            entropies,
        })
    }

    fn may_outrank(&self, best: ScoredCandidate) -> bool {
        (self.columns.first())
            .is_some_and(|&lowest| best.is_worse_than(self.max_upper_bound, lowest))
    }

    /// Loads the columns with the highest upper bounds and appends them to `candidates`.
    fn load_candidates(
        &mut self,
        candidates: &mut Vec<Candidate>,
        input: &GroupedMatrix<'_>,
        layout: &RowLayout<'_>,
        workers: &Workers,
    ) -> Result<()> {
        let load_len = INITIAL_LOAD_LEN.max(3 * candidates.len());
        let mut loaded = top_k(&self.columns, &self.upper_bounds, load_len, workers)?.columns;
        let [entropy, given_class] = &self.entropies;
        let gain = |column: u32| {
            compute_entropy_difference(entropy[column as usize], given_class[column as usize])
        };
        // Evaluating high-gain candidates first raises the pruning threshold early.
        loaded.sort_by(|&a, &b| gain(b).total_cmp(&gain(a)));
        memory::reserve(candidates, loaded.len())?;
        for (presence, &column) in
            load_presence(input, layout, &loaded, workers)?.into_iter().zip(&loaded)
        {
            candidates.push(Candidate {
                column,
                is_selected: false,
                presence,
                entropy: entropy[column as usize],
                gain: gain(column),
                n_evaluated: 0,
                accumulated: match self.criterion {
                    Criterion::Cmim => gain(column),
                    _ => 0.0,
                },
            });
        }

        let mut is_loaded = memory::zeros::<bool>(entropy.len())?;
        loaded.iter().for_each(|&c| is_loaded[c as usize] = true);
        let mut is_retained = self.columns.iter().map(|&c| !is_loaded[c as usize]);
        self.upper_bounds.retain(|_| is_retained.next() == Some(true));
        self.columns.retain(|&c| !is_loaded[c as usize]);
        self.max_upper_bound = self.upper_bounds.iter().copied().fold(0.0, f64::max);
        Ok(())
    }
}
