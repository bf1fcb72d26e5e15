//! Splits texts into tokens and sentences.

mod reviews;
mod sentences;
mod sink;
mod tokenizer;
mod unicode;
mod words;

pub use sentences::split_sentences;
pub(super) use sink::TokenSink;
pub use tokenizer::{Analyzer, Text, TokenRule, Tokenizer};
