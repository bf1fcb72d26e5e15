//! Counts a vocabulary's n-grams in one text at a time, without building a corpus.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use super::transform::{Matcher, RowScratch};
use super::vocabulary::Vocabulary;
use crate::memory::{convert_reserve_error, push};
use crate::text::corpus::{FormKind, GAP, Normalizer};
use crate::text::interner::StringInterner;
use crate::text::tokenize::{Analyzer, Text, TokenRule, TokenSink};
use crate::{Result, Workers, memory};

/// The token of a stop word that leaves no gap.
const OMITTED: u32 = GAP - 1;
/// A thread's cache is emptied at this size, when its table takes 1.6 MB.
const MAX_CACHED_FORMS: usize = 50_000;
/// The buffers of a longer text are not kept between calls.
const MAX_IDLE_TOKENS: usize = 1 << 14;

/// A tokenizer with a vocabulary. Its counts equal those of [`Vocabulary::transform`].
pub struct Vectorizer {
    normalizer: Arc<Normalizer>,
    vocabulary: Arc<Vocabulary>,
    cross_boundaries: bool,
    binary: bool,
    /// From earlier calls. It is never waited for, since `fork` can copy a lock while it is held.
    idle_scratches: Mutex<Vec<TextScratch>>,
}

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct TextScratch {
    /// The vocabulary's word ids. A token that contains spaces has a higher id, within its text.
    tokens: Vec<u32>,
    multiword_tokens: StringInterner,
    /// The token of each short surface form, which saves normalizing, stemming and finding it.
    cached_tokens: HashMap<[u64; 2], u32>,
    row: RowScratch,
}

impl Vectorizer {
    /// With `binary`, every count is 1. Character n-grams and those of scikit-learn's rule cross
    /// boundaries regardless of `cross_boundaries`.
    pub fn new(
        normalizer: Arc<Normalizer>,
        vocabulary: Arc<Vocabulary>,
        cross_boundaries: bool,
        binary: bool,
    ) -> Self {
        let cross_boundaries = cross_boundaries
            || vocabulary.ngrams.max_length == 1
            || normalizer.tokenizer.analyzer != Analyzer::Word
            || matches!(normalizer.tokenizer.rule, TokenRule::Sklearn(_));
        Self { normalizer, vocabulary, cross_boundaries, binary, idle_scratches: Mutex::default() }
    }

    pub(crate) fn acquire_scratch(&self) -> TextScratch {
        self.idle_scratches.try_lock().ok().and_then(|mut idle| idle.pop()).unwrap_or_default()
    }

    pub(crate) fn release_scratch(&self, scratch: TextScratch) {
        if scratch.tokens.capacity() <= MAX_IDLE_TOKENS
            && let Ok(mut idle) = self.idle_scratches.try_lock()
        {
            idle.push(scratch);
        }
    }

    /// The n-grams that are counted.
    pub fn get_vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// Appends each column that occurs in `text` to `entries`, in ascending order, with its count.
    pub(crate) fn count_ngrams(
        &self,
        text: &Text<'_>,
        scratch: &mut TextScratch,
        entries: &mut Vec<(u32, f64)>,
        workers: &Workers,
    ) -> Result<()> {
        scratch.tokens.clear();
        if scratch.multiword_tokens.len() > 0 {
            scratch.multiword_tokens = StringInterner::default();
        }
        let mut writer = TokenWriter { vectorizer: self, scratch, workers, status: Ok(()) };
        self.normalizer.tokenizer.tokenize(text, self.cross_boundaries, &mut writer);
        writer.push_gap();
        writer.status?;

        let TextScratch { tokens, multiword_tokens, row, .. } = scratch;
        let vocabulary = &*self.vocabulary;
        let (edges, word_count) = (vocabulary.get_edges()?, vocabulary.words.len() as u32);
        let matcher = Matcher {
            max_length: vocabulary.ngrams.max_length,
            edges,
            probe: |node, token| match token {
                GAP => None,
                _ if token < word_count => Some(edges.probe(node, token)),
                _ => {
                    let token = multiword_tokens.resolve(token - word_count);
                    vocabulary.probe_multiword(edges, node, token)
                }
            },
            is_counted: vocabulary.ngrams.build_filter(&vocabulary.words),
        };
        let max_count = if self.binary { 1 } else { u32::MAX };
        memory::reserve(entries, (tokens.len() * matcher.max_length).min(vocabulary.n_columns()))?;
        let counts = matcher.count_columns(tokens, row, workers)?;
        entries.extend(counts.map(|(column, count)| (column, f64::from(count.min(max_count)))));
        Ok(())
    }
}

/// Looks up each token. Sink methods are infallible, so an error is deferred to the end.
struct TokenWriter<'a> {
    vectorizer: &'a Vectorizer,
    scratch: &'a mut TextScratch,
    workers: &'a Workers,
    status: Result<()>,
}

impl TokenWriter<'_> {
    #[inline(always)]
    fn push_form(&mut self, kind: FormKind, text: &str, range: Range<usize>) {
        let key = kind.pack_short_form(text, range.clone());
        match key.and_then(|key| self.scratch.cached_tokens.get(&key)) {
            Some(&token) => self.push_token(token),
            None => self.push_uncached_form(kind, &text[range], key),
        }
    }

    #[cold]
    fn push_uncached_form(&mut self, kind: FormKind, form: &str, key: Option<[u64; 2]>) {
        if self.status.is_ok() {
            match self.find_token(kind, form, key) {
                Ok(token) => self.push_token(token),
                Err(error) => self.status = Err(error),
            }
        }
    }

    /// Normalizes `form` and finds it in the vocabulary. The result is cached under `key`.
    fn find_token(&mut self, kind: FormKind, form: &str, key: Option<[u64; 2]>) -> Result<u32> {
        let Vectorizer { normalizer, vocabulary, cross_boundaries, .. } = self.vectorizer;
        let word = match kind {
            FormKind::Word => Some(normalizer.tokenizer.normalize_spelling(form))
                .filter(|word| normalizer.should_keep(word))
                .map(|word| normalizer.stem_word(&word).map_or(word, Into::into)),
            _ => Some(form.into()),
        };
        let token = match word {
            None if *cross_boundaries => OMITTED,
            None => GAP,
            Some(word) => match vocabulary.words.find(&word) {
                Some(id) => id,
                None if vocabulary.is_multiword(&word) => {
                    let index = self.scratch.multiword_tokens.intern(&word)?;
                    return Ok(vocabulary.words.len() as u32 + index);
                }
                // No n-gram of the vocabulary crosses an unknown word.
                None => GAP,
            },
        };
        if let Some(key) = key {
            let cache = &mut self.scratch.cached_tokens;
            if cache.len() == MAX_CACHED_FORMS {
                cache.clear();
            }
            cache.try_reserve(1).map_err(convert_reserve_error)?;
            cache.insert(key, token);
        }
        Ok(token)
    }

    #[inline(always)]
    fn push_token(&mut self, token: u32) {
        if token == OMITTED || self.status.is_err() {
            return;
        }
        if let Err(error) = push(&mut self.scratch.tokens, token) {
            self.status = Err(error);
        } else if self.scratch.tokens.len().is_multiple_of(1 << 16) {
            self.status = self.workers.check_interrupt();
        }
    }
}

impl TokenSink for TokenWriter<'_> {
    #[inline(always)]
    fn push_word(&mut self, text: &str, range: Range<usize>) {
        self.push_form(FormKind::Word, text, range);
    }

    fn push_verbatim(&mut self, text: &str, range: Range<usize>) {
        self.push_form(FormKind::Verbatim, text, range);
    }

    fn push_gap(&mut self) {
        self.push_token(GAP);
    }
}
