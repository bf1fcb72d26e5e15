//! Maps surface forms to words: spelling, stop words and stemming, once per distinct form.

use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};

use super::TAG_PREFIX;
use super::forms::{FormInterner, FormKind};
use crate::memory::{push, split_mut};
use crate::text::interner::StringInterner;
use crate::text::tokenize::{TokenRule, Tokenizer};
use crate::{Error, Result, Workers, memory};

/// The id of a form that is a stop word.
pub(super) const STOP_WORD: u32 = u32::MAX - 1;
/// Longer tokens are not stemmed, since some stemmers take quadratic time.
const MAX_STEMMED_BYTES: usize = 1024;

/// The names of the Snowball stemmers.
pub fn list_stemmers() -> impl Iterator<Item = &'static str> {
    Algorithm::all().iter().map(|algorithm| algorithm.name())
}

/// A tokenizer with its stop words and stemmer.
pub struct Normalizer {
    /// The tokenizer, which also defines a word's canonical spelling.
    pub tokenizer: Tokenizer,
    stop_words: StringInterner,
    stemmer: Option<Stemmer>,
}

impl Normalizer {
    /// Stop words are dropped before stemming. `stemmer` is one of [`list_stemmers`].
    pub fn new(
        tokenizer: Tokenizer,
        stop_words: &[impl AsRef<str>],
        stemmer: Option<&str>,
    ) -> Result<Self> {
        let stemmer = (stemmer.map(Stemmer::try_from_name).transpose())
            .map_err(|error| Error::Invalid(error.to_string()))?;
        let mut spellings = StringInterner::default();
        for word in stop_words.iter().map(AsRef::as_ref) {
            match tokenizer.rule {
                TokenRule::Sklearn(_) => spellings.intern(word)?,
                _ => spellings.intern(&tokenizer.normalize_spelling(word))?,
            };
        }
        Ok(Self { tokenizer, stop_words: spellings, stemmer })
    }

    /// Returns the sorted words of all `interners`, and for each interner the word id of each form.
    pub(super) fn normalize_forms(
        &self,
        interners: &[FormInterner],
        tagged: bool,
        workers: &Workers,
    ) -> Result<(StringInterner, Vec<Vec<u32>>)> {
        let work = interners.iter().map(|forms| 50 * forms.iter().len()).sum();
        let spellings = workers.map(work, interners, |forms| {
            memory::collect(forms.iter().map(|(kind, form)| match kind {
                FormKind::Word => (kind, self.tokenizer.normalize_spelling(form)),
                FormKind::Verbatim => (kind, form.into()),
                FormKind::Tag => (kind, format!("{TAG_PREFIX}{form}").into()),
            }))
        })?;
        workers.check_interrupt()?;

        // Only stemming is slow enough to justify deduplicating the spellings first.
        let mut unstemmed = StringInterner::default();
        let mut stem_ids = Vec::new();
        let is_kept = |kind, word: &str| kind != FormKind::Word || self.should_keep(word);
        let kept = || (spellings.iter().flatten()).filter(|(kind, word)| is_kept(*kind, word));
        for (_, word) in kept().filter(|form| self.stemmer.is_some() && form.0 == FormKind::Word) {
            push(&mut stem_ids, unstemmed.intern(word)?)?;
        }
        let stems = self.stem_words(&unstemmed, workers)?;

        let mut stem_ids = stem_ids.into_iter();
        let mut names = memory::with_capacity(spellings.iter().map(Vec::len).sum())?;
        names.extend(kept().map(|(kind, word)| {
            let stem = (*kind == FormKind::Word).then(|| stem_ids.next()).flatten();
            let name = stem.map_or(word, |id| &stems[id as usize]);
            // Escape a word that starts like a tag, or like an escaped tag, with a backslash.
            let resembles_tag = || name.trim_start_matches('\\').starts_with(TAG_PREFIX);
            match tagged && *kind != FormKind::Tag && resembles_tag() {
                true => Cow::Owned(format!("\\{name}")),
                false => Cow::Borrowed(&**name),
            }
        }));
        let (words, ids) = StringInterner::from_unsorted(&names, workers)?;

        let mut ids = ids.into_iter();
        let mut get_id = |(kind, word): &(FormKind, Cow<'_, str>)| match is_kept(*kind, word) {
            true => ids.next().expect("every kept form has a name"),
            false => STOP_WORD,
        };
        let ids = (spellings.iter()).map(|forms| memory::collect(forms.iter().map(&mut get_id)));
        Ok((words, ids.collect::<Result<_>>()?))
    }

    pub(crate) fn should_keep(&self, word: &str) -> bool {
        !word.is_empty() && (self.stop_words.len() == 0 || self.stop_words.find(word).is_none())
    }

    /// The stem of `word`, if it differs from the word.
    pub(crate) fn stem_word(&self, word: &str) -> Option<String> {
        let stem = self.stemmer.as_ref().filter(|_| word.len() <= MAX_STEMMED_BYTES)?.stem(word);
        // Porter's stem of "s" is empty.
        (!stem.is_empty() && stem != word).then(|| stem.into_owned())
    }

    fn stem_words<'a>(
        &self,
        words: &'a StringInterner,
        workers: &Workers,
    ) -> Result<Vec<Cow<'a, str>>> {
        let mut stems = memory::collect(words.iter().map(Cow::Borrowed))?;
        if self.stemmer.is_none() {
            return Ok(stems);
        }
        let sizes = crate::parallel::split_range(words.len(), 1024).map(|range| range.len());
        workers.map(300 * words.len(), split_mut(&mut stems, sizes), |batch| {
            for word in batch {
                if let Some(stem) = self.stem_word(word) {
                    *word = stem.into();
                }
            }
            Ok(())
        })?;
        Ok(stems)
    }
}
