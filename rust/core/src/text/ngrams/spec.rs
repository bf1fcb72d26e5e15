//! The options that define the n-grams and select the columns.

use std::ops::RangeInclusive;

use crate::Result;
use crate::error::ensure;
use crate::text::interner::StringInterner;
use crate::text::tokenize::Analyzer;

const MAX_NGRAM_LENGTH: usize = 100;

/// The unit and the lengths of the n-grams to count.
#[derive(Debug, Clone, Copy)]
pub struct NgramSpec {
    pub(crate) analyzer: Analyzer,
    pub(crate) min_length: usize,
    pub(crate) max_length: usize,
}

impl NgramSpec {
    /// N-grams of `lengths` tokens.
    pub fn new(analyzer: Analyzer, lengths: RangeInclusive<usize>) -> Result<Self> {
        let (min_length, max_length) = lengths.into_inner();
        ensure!(
            1 <= min_length && min_length <= max_length && max_length <= MAX_NGRAM_LENGTH,
            "ngram_range must be an ascending pair from 1 to {MAX_NGRAM_LENGTH}, \
             not ({min_length}, {max_length})"
        );
        Ok(Self { analyzer, min_length, max_length })
    }

    /// The arguments of [`Self::new`].
    pub fn as_parts(&self) -> (Analyzer, RangeInclusive<usize>) {
        (self.analyzer, self.min_length..=self.max_length)
    }

    pub(crate) fn get_separator(&self) -> &'static str {
        if self.analyzer == Analyzer::Word { " " } else { "" }
    }

    /// Returns a predicate on a token sequence's length, first token and last token, which is true
    /// if the sequence is an n-gram.
    pub(crate) fn build_filter(
        &self,
        words: &StringInterner,
    ) -> impl Fn(usize, u32, u32) -> bool + Copy + use<> {
        let padding = words.find(" ").filter(|_| self.analyzer == Analyzer::CharWithinWord);
        let min_length = self.min_length;
        move |length, first, last| {
            length >= min_length || (length > 1 && padding == Some(first) && first == last)
        }
    }
}

/// Which n-grams become columns.
#[derive(Debug, Clone)]
pub struct FrequencyLimits {
    /// The minimum number of occurrences.
    pub min_count: usize,
    /// The minimum document frequency.
    pub min_df: usize,
    /// The maximum document frequency.
    pub max_df: usize,
    /// The maximum number of columns. Those with the largest sums are kept; ties are broken by
    /// name.
    pub max_features: Option<usize>,
    /// Whether the matrix stores 1 instead of each count.
    pub binary: bool,
}

impl FrequencyLimits {
    /// The sum of an n-gram's column, by which `max_features` ranks it.
    pub(crate) fn get_column_sum(&self, occurrences: usize, documents: usize) -> usize {
        if self.binary { documents } else { occurrences }
    }
}
