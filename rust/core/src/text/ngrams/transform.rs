//! Counts a vocabulary's n-grams in a corpus.

use super::count_matrix::{CountMatrix, CountValue};
use super::ensure_len;
use super::trie::{EdgeTable, NO_COLUMN, Probe, ROOT, Target};
use super::vocabulary::Vocabulary;
use crate::parallel::split_range;
use crate::text::corpus::{Corpus, split_by_size};
use crate::text::tokenize::Analyzer;
use crate::{Result, Workers, memory};

const CHUNK_TOKENS: usize = 1 << 14;
/// The number of prefixes that are extended together. Their prefetched slots fit the L1 cache.
const BATCH_SIZE: usize = 256;
/// Sentinel ids: the word is not in the vocabulary, or it contains spaces and maps to several
/// words.
const UNKNOWN: u32 = u32::MAX;
const MULTIWORD: u32 = u32::MAX - 1;

/// Scratch space for one row.
#[derive(Default)]
pub(super) struct RowScratch {
    /// The start index and the trie node of each prefix that can still be extended.
    prefixes: Vec<(usize, u32)>,
    probes: Vec<(usize, Probe)>,
    /// The column of each occurrence.
    columns: Vec<u32>,
    pending_work: usize,
}

impl Vocabulary {
    /// The count of each column in each row of `corpus`, or 1 for any count if `binary`.
    pub fn transform<T: CountValue>(
        &self,
        corpus: &Corpus,
        binary: bool,
        workers: &Workers,
    ) -> Result<CountMatrix<T>> {
        let get_id = |word| match self.words.find(word) {
            Some(id) => id,
            None if self.is_multiword(word) => MULTIWORD,
            None => UNKNOWN,
        };
        let (edges, ids) = (self.get_edges()?, memory::collect(corpus.words.iter().map(get_id))?);
        let matcher = Matcher {
            max_length: self.ngrams.max_length,
            edges,
            probe: |node, token| match *ids.get(token as usize)? {
                UNKNOWN => None,
                MULTIWORD => self.probe_multiword(edges, node, corpus.words.resolve(token)),
                word => Some(edges.probe(node, word)),
            },
            is_counted: self.ngrams.build_filter(&corpus.words),
        };
        let work = 20 * corpus.tokens.len() * self.ngrams.max_length;
        let chunks = split_by_size(&corpus.starts, CHUNK_TOKENS);
        let new_row = || Ok(RowScratch::default());
        let (chunks, _) = workers.map_with(work, chunks, new_row, |scratch, rows| {
            let (mut sizes, mut entries) = (memory::with_capacity(rows.len())?, Vec::new());
            for row in rows {
                let (tokens, previous_len) = (corpus.get_row(row), entries.len());
                let max_nnz = (tokens.len() * matcher.max_length).min(self.n_columns());
                memory::reserve(&mut entries, max_nnz)?;
                let counts = matcher.count_columns(tokens, scratch, workers)?;
                entries.extend(counts.map(|(column, count)| (column as i32, count)));
                sizes.push((entries.len() - previous_len) as u32);
            }
            Ok((sizes, entries))
        })?;
        let (sizes, entries): (Vec<_>, Vec<_>) = chunks.into_iter().unzip();
        CountMatrix::assemble(&sizes, binary, workers, |chunk, indices, counts| {
            for ((index, count), &entry) in indices.iter_mut().zip(counts).zip(&entries[chunk]) {
                (*index, *count) = entry;
            }
        })
    }

    /// Whether a token that is not one of the words can still match several consecutive ones.
    pub(super) fn is_multiword(&self, token: &str) -> bool {
        self.ngrams.analyzer == Analyzer::Word && token.contains(' ')
    }

    #[cold]
    pub(super) fn probe_multiword(
        &self,
        edges: &EdgeTable,
        node: u32,
        token: &str,
    ) -> Option<Probe> {
        let probe = |node, word| Some(edges.probe(node, self.words.find(word)?));
        let mut words = token.split(' ');
        let first = probe(node, words.next()?)?;
        words.try_fold(first, |last, word| probe(edges.get(last)?.node, word))
    }

    pub(super) fn get_edges(&self) -> Result<&EdgeTable> {
        if let Some(edges) = self.edges.get() {
            return Ok(edges);
        }
        let edges = EdgeTable::new(&self.nodes, &self.columns)?;
        Ok(self.edges.get_or_init(|| edges))
    }
}

/// Finds a vocabulary's n-grams in rows of tokens that end with a gap.
pub(super) struct Matcher<'a, P, F> {
    pub max_length: usize,
    pub edges: &'a EdgeTable,
    /// Starts the lookup of the edge from a node with a token, unless there can be none.
    pub probe: P,
    pub is_counted: F,
}

impl<P: Fn(u32, u32) -> Option<Probe>, F: Fn(usize, u32, u32) -> bool> Matcher<'_, P, F> {
    /// The columns that occur in `tokens`, in ascending order, with their counts.
    pub fn count_columns<'r>(
        &self,
        tokens: &[u32],
        row: &'r mut RowScratch,
        workers: &Workers,
    ) -> Result<impl Iterator<Item = (u32, u32)> + use<'r, P, F>> {
        self.find_columns(tokens, row, workers)?;
        row.columns.sort_unstable();
        Ok(row.columns.chunk_by(u32::eq).map(|run| (run[0], run.len() as u32)))
    }

    /// Extends a batch of prefixes by one token at a time, so that their cache misses overlap.
    fn find_columns(&self, tokens: &[u32], row: &mut RowScratch, workers: &Workers) -> Result<()> {
        let mut column_count = 0;
        for starts in split_range(tokens.len(), BATCH_SIZE) {
            workers.check_interrupt_after(&mut row.pending_work, 16 * starts.len())?;
            let RowScratch { prefixes, probes, columns, .. } = row;
            ensure_len(prefixes, BATCH_SIZE)?;
            ensure_len(probes, BATCH_SIZE)?;
            let mut prefix_count = starts.len();
            prefixes.iter_mut().zip(starts).for_each(|(prefix, start)| *prefix = (start, ROOT));
            for length in 1..=self.max_length {
                let mut probe_count = 0;
                for &(start, node) in &prefixes[..prefix_count] {
                    if let Some(probe) = (self.probe)(node, tokens[start + length - 1]) {
                        probes[probe_count] = (start, probe);
                        probe_count += 1;
                    }
                }

                // Whether an edge exists is unpredictable, so the outputs are written regardless.
                ensure_len(columns, column_count + probe_count)?;
                prefix_count = 0;
                for &(start, probe) in &probes[..probe_count] {
                    let (exists, Target { node, column }) = self.edges.get_unconditionally(probe);
                    let is_counted =
                        (self.is_counted)(length, tokens[start], tokens[start + length - 1]);
                    (prefixes[prefix_count], columns[column_count]) = ((start, node), column);
                    prefix_count += usize::from(exists);
                    column_count += usize::from(exists & is_counted & (column != NO_COLUMN));
                }
            }
        }
        row.columns.truncate(column_count);
        Ok(())
    }
}
