//! Collects the n-grams of a search into subtries, optionally with their postings.

use super::postings::{PageWriter, PostingPage};
use super::search::{NgramVisitor, Occurrence, search_ngrams};
use super::spec::{FrequencyLimits, NgramSpec};
use super::trie::Node;
use crate::memory::push;
use crate::text::corpus::Corpus;
use crate::{Result, Workers};

/// The n-grams that start with a range of words. Node ids are local to the subtrie.
#[derive(Default)]
pub(super) struct Subtrie {
    pub(super) nodes: Vec<Node>,
    /// The node of each column.
    pub(super) columns: Vec<u32>,
    /// The sum of each column, if `max_features` is set.
    pub(super) column_sums: Vec<u32>,
    /// The postings of the columns, if requested.
    pub(super) pages: Vec<PostingPage>,
}

/// Returns the subtries, ordered by their first words.
pub(super) fn build_subtries(
    corpus: &Corpus,
    ngrams: NgramSpec,
    limits: &FrequencyLimits,
    with_pages: bool,
    workers: &Workers,
) -> Result<Vec<Subtrie>> {
    let new_writer = || {
        Ok(SubtrieWriter {
            limits,
            n_rows: corpus.n_rows(),
            subtrie: Subtrie::default(),
            pages: with_pages.then(PageWriter::default),
        })
    };
    search_ngrams(corpus, ngrams, limits, new_writer, workers)
}

struct SubtrieWriter<'a> {
    limits: &'a FrequencyLimits,
    n_rows: usize,
    subtrie: Subtrie,
    pages: Option<PageWriter>,
}

impl NgramVisitor for SubtrieWriter<'_> {
    type Output = Subtrie;

    #[inline]
    fn enter_node(&mut self, parent: u32, word: u32) -> Result<u32> {
        push(&mut self.subtrie.nodes, [parent, word])?;
        Ok(self.subtrie.nodes.len() as u32 - 1)
    }

    #[inline]
    fn add_column(
        &mut self,
        node: u32,
        occurrences: &[Occurrence],
        documents: usize,
    ) -> Result<()> {
        push(&mut self.subtrie.columns, node)?;
        if self.limits.max_features.is_some() {
            let column_sum = self.limits.get_column_sum(occurrences.len(), documents);
            push(&mut self.subtrie.column_sums, column_sum as u32)?;
        }
        match &mut self.pages {
            Some(pages) => pages.add_column(occurrences.iter().map(|&[_, row]| row), self.n_rows),
            None => Ok(()),
        }
    }

    /// Removes a node that has no column among its descendants.
    #[inline]
    fn leave_node(&mut self, node: u32) {
        if self.subtrie.columns.last().is_none_or(|&last| last < node) {
            self.subtrie.nodes.pop();
        }
    }

    fn finish(&mut self) -> Result<Subtrie> {
        if let Some(pages) = &mut self.pages {
            self.subtrie.pages = pages.finish(self.n_rows)?;
        }
        Ok(std::mem::take(&mut self.subtrie))
    }
}
