//! The input of a formula: the 2x2 contingency table of one feature and one class.
//!
//! Of N documents, n are in the class. In the class, A contain the feature and C do not; outside
//! the class, B contain it and D do not.

use crate::bits::run_vectorized;

/// The feature-independent totals of a class and its complement.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ClassTotals {
    pub size: f64,
    pub rest: f64,
    pub total: f64,
    /// The entropy of the class distribution.
    pub class_entropy: f64,
    /// The number of distinct features in the class and in its complement, if the formula uses
    /// them.
    pub vocabulary: [f64; 2],
    pub n_features: f64,
    pub threshold: f64,
}

impl ClassTotals {
    pub fn swapped(&self) -> Self {
        Self {
            size: self.rest,
            rest: self.size,
            vocabulary: [self.vocabulary[1], self.vocabulary[0]],
            ..*self
        }
    }
}

/// The counts of a feature with df > 0, in a class with 0 < n < N.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    pub a: f64,
    pub df: f64,
    pub totals: &'a ClassTotals,
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn new(a: f64, df: f64, totals: &'a ClassTotals) -> Self {
        Self { a, df, totals }
    }

    pub fn b(self) -> f64 {
        // With fractional weights, rounding can leave the valid range in either direction.
        (self.df - self.a).min(self.totals.rest).max(0.0)
    }

    pub fn n(self) -> f64 {
        self.totals.total
    }

    /// P(c)
    pub fn prior(self) -> f64 {
        self.totals.size / self.n()
    }

    pub fn tpr(self) -> f64 {
        self.a / self.totals.size
    }

    pub fn fpr(self) -> f64 {
        self.b() / self.totals.rest
    }

    /// N times (observed A - expected A under independence). Exact for integer counts below 94
    /// million.
    pub fn excess(self) -> f64 {
        self.a * self.n() - self.df * self.totals.size
    }

    /// A, B, C and D, with P(c) added to A and C, and 1 - P(c) to B and D.
    ///
    /// A constant 0.5 would favor features that are absent from a small class.
    pub fn add_smoothing(self) -> [f64; 4] {
        let ClassTotals { size, rest, .. } = *self.totals;
        let (inside, outside) = (self.prior(), rest / self.n());
        let (a, b) = (self.a, self.b());
        [a + inside, b + outside, size - a + inside, rest - b + outside]
    }
}

/// One class's cells in consecutive columns, and the accumulators for their terms.
pub(crate) struct CellBatch<'a> {
    /// Unscaled counts: A is `values[i] * scale`.
    pub values: &'a [u32],
    pub scale: f64,
    pub df: &'a [f64],
    pub totals: ClassTotals,
    /// The output is unspecified where df is 0.
    pub sums: &'a mut [f64],
}

impl CellBatch<'_> {
    #[inline(always)]
    pub fn add(self, term: impl Fn(Cell<'_>) -> f64) {
        run_vectorized(
            #[inline(always)]
            move || {
                for ((sum, &a), &df) in self.sums.iter_mut().zip(self.values).zip(self.df) {
                    *sum += term(Cell::new(f64::from(a) * self.scale, df, &self.totals));
                }
            },
        );
    }
}

/// -p ln p, in nats.
pub(crate) fn compute_entropy_term(probability: f64) -> f64 {
    if probability > 0.0 { -probability * probability.ln() } else { 0.0 }
}

/// The entropy of a Bernoulli variable with probability `part / total`.
pub(super) fn compute_binary_entropy(part: f64, total: f64) -> f64 {
    compute_entropy_term(part / total) + compute_entropy_term((total - part) / total)
}

/// Returns `dividend / divisor`, or 0 if `divisor` is not positive.
pub(super) fn divide_or_zero(dividend: f64, divisor: f64) -> f64 {
    if divisor > 0.0 { dividend / divisor } else { 0.0 }
}
