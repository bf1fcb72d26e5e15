//! From raw text to a matrix of n-gram counts.
//!
//! A [`CorpusBuilder`] turns texts into a [`Corpus`] of word ids, which [`Clusters`] may map to
//! Brown clusters. [`fit`] finds the corpus's n-grams, and their [`Vocabulary`] counts them in any
//! other corpus. Texts that do not fit in memory together are counted in [`runs`].
//!
//! The modules depend on each other in the order `interner`, `tokenize`, `corpus`, `brown`,
//! `ngrams`, `runs`.

mod brown;
mod corpus;
mod interner;
mod ngrams;
pub mod runs;
mod tokenize;

pub use brown::{Clusters, MAX_CLUSTERS};
pub use corpus::{Corpus, CorpusBuilder, Normalizer, list_stemmers};
pub use interner::StringInterner;
pub(crate) use ngrams::TextScratch;
pub use ngrams::{
    CountMatrix, CountValue, FrequencyLimits, NgramSpec, Vectorizer, Vocabulary, fit, fit_transform,
};
pub use tokenize::{Analyzer, Text, TokenRule, Tokenizer, split_sentences};
