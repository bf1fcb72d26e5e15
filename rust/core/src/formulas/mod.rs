//! The scoring formulas, one per file, and their registry.
//!
//! To add a score, write its module, register it in [`SCORES`], and add its formula to the oracle
//! of the Python tests.

mod bns;
mod cdm;
mod cell;
mod chi2;
mod cpd;
mod cppd;
mod df;
mod dfs;
mod gain_ratio;
mod gini;
mod mig;
mod odds_ratio;
mod pmi;
mod ppd;
mod su;
mod z_score;

pub(crate) use cell::{Cell, CellBatch, ClassTotals, compute_entropy_term};

use crate::{Error, Result};

/// The registry of scores.
pub static SCORES: &[Score] = &[
    mig::SCORE,
    chi2::SCORE,
    dfs::SCORE,
    gini::SCORE,
    df::SCORE,
    gain_ratio::SCORE,
    su::SCORE,
    cdm::SCORE,
    bns::SCORE,
    odds_ratio::SCORE,
    pmi::SCORE,
    cpd::SCORE,
    ppd::SCORE,
    cppd::SCORE,
    z_score::SCORE,
];

/// A scoring function of a feature's counts. Higher is better.
#[derive(Debug)]
pub struct Score {
    /// The lookup key for [`Score::from_name`].
    pub name: &'static str,
    /// A one-line description.
    pub summary: &'static str,
    pub(crate) formula: Formula,
}

pub(crate) type Term = fn(Cell<'_>) -> f64;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Formula {
    /// A non-negative score of the whole table: `base` plus one `term` per class.
    Table {
        /// A function of the feature's df and N.
        base: fn(f64, f64) -> f64,
        term: Term,
        /// A vectorized `term`, for simple arithmetic that is faster to recompute than to memoize.
        add_terms: Option<fn(CellBatch<'_>)>,
        /// Maps a score threshold to a necessary condition for exceeding it.
        lower_bound: Option<fn(f64, &ClassTotals) -> LowerBound>,
        inputs: Inputs,
    },
    /// A one-vs-rest score.
    PerClass { score: Term, inputs: Inputs },
}

/// A lower bound on a statistic that is cheaper to compute than the score.
#[derive(Debug, Clone, Copy)]
pub(crate) enum LowerBound {
    /// Pearson's χ² divided by N, an upper bound on the information gain.
    Phi2(f64),
    /// Σ tpr A/df: the mean class rate of the feature, over the documents that contain it.
    Rate(f64),
}

/// The inputs that a formula depends on, which determine what the scorer can skip.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Inputs {
    /// Only A and the class totals. The term is 0 where A is 0.
    Count,
    /// Also df. Where A is 0, the term is 0 and the class is excluded from a maximum.
    Presence,
    /// Also df, and classes in which A is 0 contribute to the score.
    PresenceAndAbsence,
    /// Like [`Self::PresenceAndAbsence`], plus the vocabulary sizes, which require an extra pass.
    Vocabulary,
}

impl Score {
    /// Looks up `name` in [`SCORES`].
    pub fn from_name(name: &str) -> Result<&'static Self> {
        (SCORES.iter().find(|score| score.name == name))
            .ok_or_else(|| Error::Invalid(format!("unknown score name {name:?}")))
    }

    /// Whether the score is one-vs-rest rather than a function of the whole table.
    pub fn is_per_class(&self) -> bool {
        matches!(self.formula, Formula::PerClass { .. })
    }

    pub(crate) fn inputs(&self) -> Inputs {
        let (Formula::Table { inputs, .. } | Formula::PerClass { inputs, .. }) = self.formula;
        inputs
    }

    /// Computes the one-vs-rest score of the cell's class.
    pub(crate) fn score_against_rest(&self, cell: Cell<'_>) -> f64 {
        match self.formula {
            Formula::PerClass { score, .. } => score(cell),
            Formula::Table { base, term, .. } => {
                let rest = cell.totals.swapped();
                let terms = term(cell) + term(Cell::new(cell.b(), cell.df, &rest));
                (terms + base(cell.df, cell.n())).max(0.0)
            }
        }
    }
}

/// The `base` of a score that is only the sum of its terms.
fn compute_zero_base(_df: f64, _n: f64) -> f64 {
    0.0
}
