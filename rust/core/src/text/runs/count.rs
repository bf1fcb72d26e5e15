//! Counting of a corpus's n-grams into sorted runs.

use super::format::{ClassCounts, Frequency, RunWriter};
use super::name::{BLOCK_BYTES, NameBuffer};
use crate::error::ensure;
use crate::text::corpus::Corpus;
use crate::text::interner::StringInterner;
use crate::text::ngrams::{
    FrequencyLimits, NgramSpec, NgramVisitor, Occurrence, ROOT, expand_ngrams,
    is_name_order_preserved, search_ngrams,
};
use crate::text::tokenize::Analyzer;
use crate::{Basis, CountOptions, Result, Workers, memory};

const NO_LIMITS: FrequencyLimits = FrequencyLimits {
    min_count: 1,
    min_df: 1,
    max_df: usize::MAX,
    max_features: None,
    binary: false,
};

/// The class of each row of a corpus.
#[derive(Debug, Clone, Copy)]
pub struct RowLabels<'a> {
    /// Each row's class, below `n_classes`.
    pub codes: &'a [u32],
    /// The number of classes.
    pub n_classes: usize,
}

/// Determines what a row adds to an n-gram's count.
#[derive(Debug, Clone, Copy, Default)]
pub struct RunOptions<'a> {
    /// The same options as for counting a matrix.
    pub counting: CountOptions<'a>,
    /// Whether each n-gram counts at most once per row.
    pub binary: bool,
}

/// Counts every n-gram of `corpus`, into one run per bucket. The bucket depends only on the name.
pub fn count_runs(
    corpus: &Corpus,
    ngrams: NgramSpec,
    rows: RowLabels<'_>,
    options: RunOptions<'_>,
    n_buckets: usize,
    workers: &Workers,
) -> Result<Vec<Vec<u8>>> {
    if !is_name_order_preserved(corpus, ngrams) && ngrams.max_length > 1 {
        let (names, unigrams) =
            (expand_ngrams(corpus, ngrams, workers)?, NgramSpec::new(Analyzer::Word, 1..=1)?);
        return count_runs(&names, unigrams, rows, options, n_buckets, workers);
    }
    ensure!(
        rows.codes.len() == corpus.n_rows()
            && (rows.codes.iter()).all(|&class| (class as usize) < rows.n_classes)
            && (options.counting.weights).is_none_or(|weights| weights.len() == corpus.n_rows())
            && n_buckets > 0,
        "codes and weights must have one entry for each of the {} texts, codes must be less than \
         n_classes = {}, and n_buckets = {n_buckets} must be positive",
        corpus.n_rows(),
        rows.n_classes
    );
    let new_writer = || {
        Ok(BucketWriter {
            words: &corpus.words,
            separator: ngrams.get_separator(),
            codes: rows.codes,
            options,
            name: NameBuffer::default(),
            class_counts: ClassCounts::new(rows.n_classes)?,
            writers: vec![RunWriter::default(); n_buckets],
        })
    };
    let mut tasks = search_ngrams(corpus, ngrams, &NO_LIMITS, new_writer, workers)?;
    let concatenate = |bucket: usize| {
        let mut run = memory::with_capacity(tasks.iter().map(|runs| runs[bucket].len()).sum())?;
        (tasks.iter_mut()).for_each(|runs| run.extend(std::mem::take(&mut runs[bucket])));
        Ok(run)
    };
    (0..n_buckets).map(concatenate).collect()
}

/// Hashes the first eight bytes with a fixed function, so that all machines agree, and most
/// adjacent names, which share prefixes, are in the same bucket.
#[inline]
fn get_bucket(name: &NameBuffer, n_buckets: usize) -> usize {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let prefix = name.get_prefix_key();
    let hash = (prefix ^ prefix >> 29).wrapping_mul(GOLDEN_RATIO);
    ((u128::from(hash) * n_buckets as u128) >> 64) as usize
}

struct BucketWriter<'a> {
    words: &'a StringInterner,
    separator: &'static str,
    codes: &'a [u32],
    options: RunOptions<'a>,
    /// The name of the current n-gram. A node's id is the length of its name.
    name: NameBuffer,
    class_counts: ClassCounts,
    writers: Vec<RunWriter>,
}

impl NgramVisitor for BucketWriter<'_> {
    type Output = Vec<Vec<u8>>;

    #[inline]
    fn enter_node(&mut self, parent: u32, word: u32) -> Result<u32> {
        let mut prefix_len = 0;
        if parent != ROOT {
            if let Some(separator) = self.separator.bytes().next() {
                (self.name).replace_suffix(parent as usize, &[separator; BLOCK_BYTES], 1);
            }
            prefix_len = parent as usize + self.separator.len();
        }
        let (text, len) = self.words.get_padded_bytes(word);
        self.name.replace_suffix(prefix_len, text, len);
        ensure!(self.name.len() < ROOT as usize, "an n-gram's name exceeds the limit of 4 GB");
        Ok(self.name.len() as u32)
    }

    #[inline]
    fn prefetch_words(&self, next_word: u32, later_word: u32) {
        self.words.prefetch(next_word, later_word);
    }

    #[inline]
    fn add_column(
        &mut self,
        _node_id: u32,
        occurrences: &[Occurrence],
        documents: usize,
    ) -> Result<()> {
        let RunOptions { counting, binary } = self.options;
        let bucket = get_bucket(&self.name, self.writers.len());
        // Most n-grams occur once, and need no accumulation by class.
        if let (&[[_, row]], None) = (occurrences, counting.weights)
            && 1.0 > counting.present_above
        {
            let class = self.codes[row as usize] as usize;
            return self.writers[bucket].write_single(&self.name, class);
        }
        for row_occurrences in occurrences.chunk_by(|a, b| a[1] == b[1]) {
            let row = row_occurrences[0][1] as usize;
            let value = if binary { 1.0 } else { f64::from(row_occurrences.len() as u32) };
            if value > counting.present_above {
                let weight = counting.weights.map_or(1.0, |weights| weights[row]);
                let count = match counting.basis {
                    Basis::Documents => weight,
                    Basis::Tokens => weight * value,
                };
                self.class_counts.add(self.codes[row] as usize, count);
            }
        }
        let frequency = Frequency { occurrences: occurrences.len(), documents };
        self.writers[bucket].write(&self.name, frequency, &mut self.class_counts)
    }

    fn finish(&mut self) -> Result<Self::Output> {
        memory::collect(self.writers.iter_mut().map(RunWriter::finish))
    }
}
