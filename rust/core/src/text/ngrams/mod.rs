//! Learns a vocabulary of n-grams from a corpus, and counts it in any corpus.

mod count_matrix;
mod fit;
mod postings;
mod search;
mod spec;
mod subtrie;
mod transform;
mod trie;
mod vectorizer;
mod vocabulary;

pub use count_matrix::{CountMatrix, CountValue};
pub(super) use fit::{expand_ngrams, is_name_order_preserved};
pub use fit::{fit, fit_transform};
pub(super) use search::{NgramVisitor, Occurrence, search_ngrams};
pub use spec::{FrequencyLimits, NgramSpec};
pub(super) use trie::ROOT;
pub(crate) use vectorizer::TextScratch;
pub use vectorizer::Vectorizer;
pub use vocabulary::Vocabulary;

/// Grows a scratch vector to at least `len` items.
#[inline]
fn ensure_len<T: Clone + Default>(items: &mut Vec<T>, len: usize) -> crate::Result<()> {
    if items.len() < len {
        crate::memory::reserve(items, len - items.len())?;
        items.resize(len, T::default());
    }
    Ok(())
}
