//! Finds the frequent n-grams of a corpus, in sorted order and without hashing.
//!
//! The occurrences of all tokens are sorted by word. The occurrences of one word are then
//! partitioned by the next word, and so on, depth first. An infrequent n-gram is pruned with its
//! subtrie, since no n-gram is more frequent than its prefix.

use std::ops::Range;

use super::ensure_len;
use super::spec::{FrequencyLimits, NgramSpec};
use super::trie::ROOT;
use crate::text::corpus::{Corpus, GAP, split_by_size};
use crate::{Result, Workers, memory};

const TASKS_PER_THREAD: usize = 48;
/// Bounded, since every task allocates a table with one entry per block of rows.
const MAX_TASKS: usize = 1024;
const PREFETCH_DISTANCE: usize = 16;

/// The token index and the row at which an n-gram starts.
pub(crate) type Occurrence = [u32; 2];

/// Receives the n-grams that one thread finds, in sorted order.
pub(crate) trait NgramVisitor: Send {
    type Output: Send;

    /// Descends to the n-gram that extends `parent`, or [`ROOT`], by `word`. Returns an id for it.
    fn enter_node(&mut self, parent: u32, word: u32) -> Result<u32>;
    /// A prefetch hint for two words that will be entered, in this order.
    fn prefetch_words(&self, _next_word: u32, _later_word: u32) {}
    /// Makes the current n-gram a column. Its `occurrences` are ascending, and span `documents` rows.
    fn add_column(
        &mut self,
        node_id: u32,
        occurrences: &[Occurrence],
        documents: usize,
    ) -> Result<()>;
    /// Called after all extensions of this n-gram have been visited.
    fn leave_node(&mut self, _node_id: u32) {}
    /// Returns the output for one range of first words, and resets the visitor.
    fn finish(&mut self) -> Result<Self::Output>;
}

/// Returns the visitors' output for each range of first words, in order.
pub(crate) fn search_ngrams<C: NgramVisitor>(
    corpus: &Corpus,
    ngrams: NgramSpec,
    limits: &FrequencyLimits,
    new_visitor: impl Fn() -> Result<C> + Sync,
    workers: &Workers,
) -> Result<Vec<C::Output>> {
    let (n_words, n_tokens) = (corpus.words.len(), corpus.tokens.len());
    let work = 10 * n_tokens * ngrams.max_length;
    let threads = workers.choose_thread_count(work);
    // Every index has one entry per word, so their number is bounded to limit memory.
    let partitions = threads.min(1 + n_tokens / (n_words + 1));
    let partitions = split_by_size(&corpus.starts, n_tokens.div_ceil(partitions));
    let indexes =
        workers.map(work, partitions, |rows| InvertedIndex::new(corpus, rows, workers))?;
    let offset = |word| indexes.iter().map(|index| index.starts[word] as usize).sum();
    let offsets = memory::collect((0..n_words + 1).map(offset))?;
    let n_tasks = MAX_TASKS.min(TASKS_PER_THREAD * threads);
    let tasks = split_by_size(&offsets, (n_tokens / n_tasks).max(4096));

    let new_search = || {
        let search = Search {
            corpus,
            limits,
            workers,
            is_counted: ngrams.build_filter(&corpus.words),
            min_occurrences: limits.min_count.max(limits.min_df).max(1),
            first_word: 0,
            word_counts: memory::zeros(n_words + 1)?,
            next_words: Vec::new(),
            distinct: Vec::new(),
            visitor: new_visitor()?,
        };
        Ok((search, Vec::new(), vec![Level::default(); ngrams.max_length - 1]))
    };
    let (outputs, _) = workers.map_with(work, tasks, new_search, |state, words| {
        let (search, occurrences, levels) = state;
        for word in words {
            let count = offsets[word + 1] - offsets[word];
            if count >= search.min_occurrences {
                occurrences.clear();
                memory::reserve(occurrences, count)?;
                (indexes.iter())
                    .for_each(|index| occurrences.extend_from_slice(index.get_occurrences(word)));
                search.first_word = word as u32;
                search.visit(ROOT, word as u32, 1, occurrences, levels)?;
            }
        }
        search.visitor.finish()
    })?;
    Ok(outputs)
}

/// The occurrences of the tokens of some rows, sorted by word and then by position.
struct InvertedIndex {
    occurrences: Vec<Occurrence>,
    starts: Vec<u32>,
}

impl InvertedIndex {
    fn new(corpus: &Corpus, rows: Range<usize>, workers: &Workers) -> Result<Self> {
        // Gaps are indexed as one extra word. A word's cursor ends at the next word's offset.
        let n_words = corpus.words.len();
        let slot = |token: u32| (token as usize).min(n_words);
        let tokens = &corpus.tokens[corpus.starts[rows.start]..corpus.starts[rows.end]];
        let mut starts: Vec<u32> = memory::zeros(n_words + 3)?;
        for batch in tokens.chunks(1 << 20) {
            workers.check_interrupt()?;
            batch.iter().for_each(|&token| starts[slot(token) + 2] += 1);
        }
        for word in 1..starts.len() {
            starts[word] += starts[word - 1];
        }
        let mut occurrences = memory::zeros(tokens.len())?;
        for row in rows {
            for (&token, position) in corpus.get_row(row).iter().zip(corpus.starts[row]..) {
                if position % (1 << 20) == 0 {
                    workers.check_interrupt()?;
                }
                let cursor = &mut starts[slot(token) + 1];
                occurrences[*cursor as usize] = [position as u32, row as u32];
                *cursor += 1;
            }
        }
        Ok(Self { occurrences, starts })
    }

    fn get_occurrences(&self, word: usize) -> &[Occurrence] {
        &self.occurrences[self.starts[word] as usize..self.starts[word + 1] as usize]
    }
}

/// The occurrences of one n-gram, partitioned by the next word.
#[derive(Default, Clone)]
struct Level {
    occurrences: Vec<Occurrence>,
    /// The frequent next words in order, each with its number of occurrences.
    groups: Vec<(u32, u32)>,
}

struct Search<'a, F, C> {
    corpus: &'a Corpus,
    limits: &'a FrequencyLimits,
    workers: &'a Workers,
    is_counted: F,
    /// The minimum occurrence count of an n-gram that satisfies `limits`.
    min_occurrences: usize,
    first_word: u32,
    /// One counter per word and one for gaps. All are zero between partitions.
    word_counts: Vec<u32>,
    next_words: Vec<u32>,
    distinct: Vec<u32>,
    visitor: C,
}

impl<F: Fn(usize, u32, u32) -> bool, C: NgramVisitor> Search<'_, F, C> {
    /// Visits the n-gram of `length` tokens that extends `parent` by `word`, and its extensions.
    fn visit(
        &mut self,
        parent: u32,
        word: u32,
        length: usize,
        occurrences: &[Occurrence],
        levels: &mut [Level],
    ) -> Result<()> {
        let changes = occurrences.windows(2).filter(|pair| pair[0][1] != pair[1][1]);
        let documents = 1 + changes.count();
        if documents < self.limits.min_df {
            return Ok(());
        }
        let node_id = self.visitor.enter_node(parent, word)?;
        if documents <= self.limits.max_df && (self.is_counted)(length, self.first_word, word) {
            self.visitor.add_column(node_id, occurrences, documents)?;
        }
        match (levels.split_first_mut(), occurrences) {
            (None, _) => {}
            // Where nothing is pruned, most n-grams occur once and need no sorting.
            (Some((_, deeper_levels)), &[[position, _]]) => {
                let next = self.corpus.tokens[position as usize + length];
                if next != GAP {
                    self.visit(node_id, next, length + 1, occurrences, deeper_levels)?;
                }
            }
            (Some((level, deeper_levels)), _) => {
                self.partition_by_next_word(occurrences, length, level)?;
                let mut rest = &level.occurrences[..];
                let get_word = |index: usize| level.groups[index.min(level.groups.len() - 1)].0;
                for (index, &(next, count)) in level.groups.iter().enumerate() {
                    self.visitor.prefetch_words(get_word(index + 2), get_word(index + 5));
                    let group;
                    (group, rest) = rest.split_at(count as usize);
                    // Most groups are too small to prefetch for themselves.
                    if let (Some(&[ahead, _]), [_, ..]) = (rest.get(3), &deeper_levels) {
                        let next = ahead as usize + length + 1;
                        memory::prefetch(self.corpus.tokens.as_ptr().wrapping_add(next));
                    }
                    self.visit(node_id, next, length + 1, group, deeper_levels)?;
                }
            }
        }
        self.visitor.leave_node(node_id);
        Ok(())
    }

    /// A counting sort of `occurrences` by the word at offset `length`, over only the words that occur.
    fn partition_by_next_word(
        &mut self,
        occurrences: &[Occurrence],
        length: usize,
        level: &mut Level,
    ) -> Result<()> {
        if occurrences.len() > 1024 {
            self.workers.check_interrupt()?;
        }
        ensure_len(&mut self.next_words, occurrences.len())?;
        ensure_len(&mut self.distinct, occurrences.len())?;
        ensure_len(&mut level.occurrences, occurrences.len())?;
        let (tokens, word_counts) = (&self.corpus.tokens[length..], &mut self.word_counts[..]);
        let gap = word_counts.len() as u32 - 1;
        let next_words = &mut self.next_words[..occurrences.len()];
        for (index, next) in next_words.iter_mut().enumerate() {
            if let Some(&[ahead, _]) = occurrences.get(index + PREFETCH_DISTANCE) {
                memory::prefetch(tokens.as_ptr().wrapping_add(ahead as usize));
            }
            *next = tokens[occurrences[index][0] as usize].min(gap);
        }
        let mut n_distinct = 0;
        for &next in &*next_words {
            self.distinct[n_distinct] = next;
            n_distinct += usize::from(word_counts[next as usize] == 0);
            word_counts[next as usize] += 1;
        }

        // Occurrences of rare words go to the back, which avoids a branch in the last loop.
        let distinct = &self.distinct[..n_distinct];
        level.groups.clear();
        memory::reserve(&mut level.groups, n_distinct)?;
        let mut back = occurrences.len() as u32;
        for &next in distinct {
            let count = word_counts[next as usize];
            if count as usize >= self.min_occurrences && next != gap {
                level.groups.push((next, count));
            } else {
                back -= count;
                word_counts[next as usize] = back;
            }
        }
        if !level.groups.is_empty() {
            level.groups.sort_unstable_by_key(|&(next, _)| next);
            let mut front = 0;
            for &(next, count) in &level.groups {
                word_counts[next as usize] = front;
                front += count;
            }
            for (&next, &occurrence) in next_words.iter().zip(occurrences) {
                let cursor = &mut word_counts[next as usize];
                level.occurrences[*cursor as usize] = occurrence;
                *cursor += 1;
            }
        }
        distinct.iter().for_each(|&next| word_counts[next as usize] = 0);
        Ok(())
    }
}
