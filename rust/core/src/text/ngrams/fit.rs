//! Learns a vocabulary from a corpus.

use std::cmp::Reverse;
use std::sync::Arc;

use super::count_matrix::{CountMatrix, CountValue};
use super::postings::transpose;
use super::spec::{FrequencyLimits, NgramSpec};
use super::subtrie::{Subtrie, build_subtries};
use super::trie::ROOT;
use super::vocabulary::Vocabulary;
use crate::error::ensure;
use crate::memory::push;
use crate::text::corpus::{Corpus, GAP, to_remapped_ids};
use crate::text::interner::{MAX_IDS, StringInterner};
use crate::text::tokenize::Analyzer;
use crate::{Result, Workers, memory};

/// Returns the n-grams of `corpus` that pass `limits`, sorted by name.
pub fn fit(
    corpus: &Corpus,
    ngrams: NgramSpec,
    limits: &FrequencyLimits,
    workers: &Workers,
) -> Result<Vocabulary> {
    if !is_name_order_preserved(corpus, ngrams) {
        let unigrams = NgramSpec::new(Analyzer::Word, 1..=1)?;
        let expanded =
            fit_by_ids(&expand_ngrams(corpus, ngrams, workers)?, unigrams, limits, workers)?;
        let names =
            memory::collect((0..expanded.n_columns()).map(|column| expanded.get_name(column)))?;
        return Vocabulary::from_terms(&names, ngrams);
    }
    fit_by_ids(corpus, ngrams, limits, workers)
}

/// Like [`fit`], but also returns the matrix of `corpus`, built from the search's postings.
pub fn fit_transform<T: CountValue>(
    corpus: &Corpus,
    ngrams: NgramSpec,
    limits: &FrequencyLimits,
    workers: &Workers,
) -> Result<(Vocabulary, CountMatrix<T>)> {
    if limits.max_features.is_some() || !is_name_order_preserved(corpus, ngrams) {
        let vocabulary = fit(corpus, ngrams, limits, workers)?;
        let matrix = vocabulary.transform(corpus, limits.binary, workers)?;
        return Ok((vocabulary, matrix));
    }
    let subtries = build_subtries(corpus, ngrams, limits, true, workers)?;
    let vocabulary = join_subtries(&subtries, &corpus.words, ngrams)?;
    let pages: Vec<_> = (subtries.into_iter().flat_map(|subtrie| subtrie.pages)).collect();
    let matrix = transpose(&pages, corpus.n_rows(), limits.binary, workers)?;
    Ok((vocabulary, matrix))
}

fn fit_by_ids(
    corpus: &Corpus,
    ngrams: NgramSpec,
    limits: &FrequencyLimits,
    workers: &Workers,
) -> Result<Vocabulary> {
    let subtries = build_subtries(corpus, ngrams, limits, false, workers)?;
    let vocabulary = join_subtries(&subtries, &corpus.words, ngrams)?;
    let Some(max_features) =
        (limits.max_features).filter(|&max_features| max_features < vocabulary.n_columns())
    else {
        return Ok(vocabulary);
    };
    let mut ranked = memory::with_capacity(vocabulary.n_columns())?;
    let column_sums = subtries.iter().flat_map(|subtrie| &subtrie.column_sums);
    ranked.extend(column_sums.map(|&sum| Reverse(sum)).zip(0_u32..));
    let (best, ..) = ranked.select_nth_unstable(max_features);
    let mut columns = memory::collect(best.iter().map(|&(_, column)| column as usize))?;
    workers.sort(&mut columns)?;
    vocabulary.restrict(&columns)
}

fn join_subtries(
    subtries: &[Subtrie],
    words: &StringInterner,
    ngrams: NgramSpec,
) -> Result<Vocabulary> {
    let n_nodes = subtries.iter().map(|subtrie| subtrie.nodes.len()).sum();
    ensure!(
        n_nodes < MAX_IDS,
        "{n_nodes} n-grams exceed the limit of {MAX_IDS}. Raise min_count or min_df"
    );
    let mut nodes = memory::with_capacity(n_nodes)?;
    let mut columns = memory::with_capacity(n_nodes)?;
    for subtrie in subtries {
        let offset = nodes.len() as u32;
        columns.extend(subtrie.columns.iter().map(|node| offset + node));
        nodes.extend(subtrie.nodes.iter().map(|&[parent, word]| match parent {
            ROOT => [ROOT, word],
            _ => [offset + parent, word],
        }));
    }
    Vocabulary::with_used_words(words, nodes, columns, ngrams)
}

/// Whether distinct id sequences have distinct names that sort in the same order. A space within a
/// word breaks distinctness. A word that extends another with a control character, which sorts
/// before a space, breaks the order.
pub(crate) fn is_name_order_preserved(corpus: &Corpus, ngrams: NgramSpec) -> bool {
    let mut previous = None;
    let is_regular = |word| {
        let rest = (previous.replace(word)).and_then(|previous| str::strip_prefix(word, previous));
        !str::contains(word, ' ') && rest.is_none_or(|rest| rest > " ")
    };
    ngrams.analyzer != Analyzer::Word || corpus.words.iter().all(is_regular)
}

/// Returns a corpus whose words are the n-grams of `corpus`. This slow path handles any words.
pub(crate) fn expand_ngrams(
    corpus: &Corpus,
    ngrams: NgramSpec,
    workers: &Workers,
) -> Result<Corpus> {
    let (mut names, mut name) = (StringInterner::default(), String::new());
    let mut tokens = Vec::new();
    let mut starts = memory::with_capacity(corpus.starts.len())?;
    starts.push(0);
    for row in 0..corpus.n_rows() {
        for start in corpus.starts[row]..corpus.starts[row + 1] {
            if start % 4096 == 0 {
                workers.check_interrupt()?;
            }
            name.clear();
            let run = corpus.tokens[start..].iter().take(ngrams.max_length);
            for (&token, length) in run.take_while(|&&token| token != GAP).zip(1..) {
                name.push_str(corpus.words.resolve(token));
                if length >= ngrams.min_length {
                    push(&mut tokens, names.intern(&name)?)?;
                }
                name.push(' ');
            }
        }
        push(&mut tokens, GAP)?;
        starts.push(tokens.len());
    }
    let (words, ids) = StringInterner::from_unsorted(&memory::collect(names.iter())?, workers)?;
    let tokens = to_remapped_ids(&tokens, &ids, workers)?;
    Corpus::new(Arc::new(words), tokens, starts, corpus.tagged)
}
