//! The receiver of a tokenizer's output.

use std::ops::Range;

/// Receives tokens as ranges of a longer text, which lets an implementation load 16 bytes at once.
pub(crate) trait TokenSink {
    /// Receives a word that has not yet been lowercased or stemmed.
    fn push_word(&mut self, text: &str, range: Range<usize>);
    /// Receives a token that is not normalized.
    fn push_verbatim(&mut self, text: &str, range: Range<usize>);
    /// Marks a boundary that no n-gram crosses.
    fn push_gap(&mut self) {}
    /// Ends the input of one call to a tagger.
    fn end_sentence(&mut self) {}
}
