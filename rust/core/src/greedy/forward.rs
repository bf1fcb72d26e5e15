//! Greedy ridge regression from presence to the class indicators.
//!
//! Each iteration adds the candidate that most reduces the penalized squared error after refitting
//! all weights. One new column of the Cholesky factor of the candidates' covariance matrix updates
//! each candidate's residual variance and residual class covariances, which determine its score.

use std::ops::Range;

use super::layout::RowLayout;
use super::moments::Moments;
use super::presence::load_presence;
use super::{GreedyOptions, GroupedMatrix, ScoredCandidate};
use crate::bits::run_vectorized;
use crate::error::ensure;
use crate::parallel::split_range;
use crate::{Ranked, Result, Workers, memory};

/// The number of candidates per panel, which are updated together with SIMD.
const WIDTH: usize = 32;
/// A residual below this fraction of the initial variance or error is rounding noise.
const RELATIVE_EPSILON: f64 = 1e-12;

type Lanes = [f64; WIDTH];

/// The regression problem of [`select_forward`].
#[derive(Clone, Copy)]
pub struct Regression<'a> {
    /// The class of each group.
    pub classes: &'a [u32],
    /// The distinct candidate columns.
    pub pool: &'a [u32],
    /// The positive L2 penalty, in the units of the row weights.
    pub ridge: f64,
}

/// Selects columns by forward ridge regression, with one intercept per stratum. A column's score is
/// the fraction of the class variance that it explains when it is selected.
pub fn select_forward(
    input: &GroupedMatrix<'_>,
    regression: Regression<'_>,
    options: GreedyOptions<'_>,
    workers: &Workers,
) -> Result<Ranked> {
    let (Regression { classes, pool, ridge }, GreedyOptions { k, progress }) =
        (regression, options);
    ensure!(
        classes.len() == input.strata.len(),
        "len(classes) is {} but len(strata) is {}",
        classes.len(),
        input.strata.len()
    );
    ensure!(ridge > 0.0 && ridge.is_finite(), "ridge must be finite and positive, not {ridge}");
    let layout = RowLayout::new(input)?;
    let presence = load_presence(input, &layout, pool, workers)?;
    let moments = Moments::new(&layout, &presence, classes, workers)?;
    let (k, ridge) = (k.min(pool.len()), ridge / layout.unit / moments.total);
    let mut panels = workers.map(moments.nnz, split_range(pool.len(), WIDTH), |slots| {
        Panel::new(&moments, slots, ridge, k)
    })?;

    let (mut ranked, error) = (Ranked::default(), moments.compute_class_variance());
    let find_best = |panel: &Panel| panel.find_best_candidate(pool, error);
    let mut best = panels.iter().map(find_best).fold(ScoredCandidate::NONE, ScoredCandidate::max);
    while ranked.columns.len() < k {
        ranked.columns.push(best.column);
        ranked.scores.push(best.score);
        let pivot = panels[best.slot / WIDTH].take_pivot(best.slot % WIDTH);
        let covariances = moments.compute_covariances(best.slot, workers)?;
        let work = pool.len() * (pivot.factor.len() + pivot.class_covariances.len()) / 2;
        let batch_winners = workers.map(work, panels.chunks_mut(8), |panels| {
            let update = |panel: &mut Panel| {
                run_vectorized(
                    #[inline(always)]
                    || panel.update(&pivot, &covariances),
                );
                find_best(panel)
            };
            Ok(panels.iter_mut().map(update).fold(ScoredCandidate::NONE, ScoredCandidate::max))
        })?;
        best = batch_winners.into_iter().fold(ScoredCandidate::NONE, ScoredCandidate::max);
        progress(ranked.columns.len())?;
    }
    Ok(ranked)
}

/// The residual statistics of [`WIDTH`] candidates, after regression on the selected features.
struct Panel {
    first: usize,
    /// Whether each lane is an unselected candidate.
    is_available: [bool; WIDTH],
    /// The variance, plus the ridge.
    variance: Lanes,
    /// A lower bound on `variance`, which guards against rounding error.
    min_variance: Lanes,
    /// The covariance with each class.
    class_covariances: Vec<Lanes>,
    /// The candidates' rows of the Cholesky factor, with one entry per selected feature.
    factor: Vec<Lanes>,
}

/// The statistics of a newly selected candidate, extracted from its panel.
struct Pivot {
    std_dev: f64,
    class_covariances: Vec<f64>,
    factor: Vec<f64>,
}

impl Panel {
    fn new(moments: &Moments<'_>, slots: Range<usize>, ridge: f64, k: usize) -> Result<Self> {
        let mut panel = Self {
            first: slots.start,
            is_available: std::array::from_fn(|lane| lane < slots.len()),
            variance: [1.0; WIDTH],
            min_variance: [1.0; WIDTH],
            class_covariances: memory::zeros(moments.n_classes)?,
            factor: memory::with_capacity(k)?,
        };
        for (lane, slot) in slots.enumerate() {
            let add = |class: usize, part| panel.class_covariances[class][lane] += part;
            let variance = moments.compute_moments(slot, add);
            panel.variance[lane] = variance + ridge;
            panel.min_variance[lane] =
                ridge.max(RELATIVE_EPSILON * variance).max(f64::MIN_POSITIVE);
        }
        Ok(panel)
    }

    fn find_best_candidate(&self, pool: &[u32], error: f64) -> ScoredCandidate {
        let mut squares = [0.0; WIDTH];
        for of_class in &self.class_covariances {
            (squares.iter_mut().zip(of_class)).for_each(|(sum, c)| *sum += c * c);
        }
        let to_candidate = |lane: usize| {
            let (score, slot) = (squares[lane] / self.variance[lane] / error, self.first + lane);
            ScoredCandidate {
                score: if score > RELATIVE_EPSILON * RELATIVE_EPSILON { score } else { 0.0 },
                column: pool[slot],
                slot,
            }
        };
        let available = (0..WIDTH).filter(|&lane| self.is_available[lane]);
        available.map(to_candidate).fold(ScoredCandidate::NONE, ScoredCandidate::max)
    }

    fn take_pivot(&mut self, lane: usize) -> Pivot {
        self.is_available[lane] = false;
        let std_dev = self.variance[lane].sqrt();
        Pivot {
            std_dev,
            class_covariances: self.class_covariances.iter().map(|c| c[lane] / std_dev).collect(),
            factor: self.factor.iter().map(|entries| entries[lane]).collect(),
        }
    }

    #[inline(always)]
    fn update(&mut self, pivot: &Pivot, covariances: &[f64]) {
        let mut entries: Lanes =
            std::array::from_fn(|lane| *covariances.get(self.first + lane).unwrap_or(&0.0));
        for (earlier, of_pivot) in self.factor.iter().zip(&pivot.factor) {
            (entries.iter_mut().zip(earlier)).for_each(|(entry, e)| *entry -= e * of_pivot);
        }
        for (lane, entry) in entries.iter_mut().enumerate() {
            *entry = if self.is_available[lane] { *entry / pivot.std_dev } else { 0.0 };
            self.variance[lane] =
                (self.variance[lane] - *entry * *entry).max(self.min_variance[lane]);
        }
        for (of_class, of_pivot) in self.class_covariances.iter_mut().zip(&pivot.class_covariances)
        {
            (of_class.iter_mut().zip(entries)).for_each(|(c, entry)| *c -= entry * of_pivot);
        }
        self.factor.push(entries);
    }
}
