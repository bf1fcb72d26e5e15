//! String interning.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::error::ensure;
use crate::memory::{convert_reserve_error, push};
use crate::{Error, Result, Workers, memory};

/// The exclusive upper bound of an id. Ids fit scipy's `int32` indices, and larger values are
/// sentinels.
pub(crate) const MAX_IDS: usize = i32::MAX as usize;

/// Distinct strings in one buffer, with ids in insertion order.
#[derive(Default)]
pub struct StringInterner {
    text: String,
    ends: Vec<usize>,
    ids: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

#[inline]
fn get_span(ends: &[usize], id: u32) -> Range<usize> {
    id.checked_sub(1).map_or(0, |previous| ends[previous as usize])..ends[id as usize]
}

impl StringInterner {
    /// Interns `words` in order. A duplicate is an error.
    pub fn from_distinct<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> Result<Self> {
        let words = words.into_iter();
        let mut interner = Self::default();
        interner.reserve(words.size_hint().0)?;
        for (expected, word) in words.enumerate() {
            let word = word.as_ref();
            let id = interner.intern(word)?;
            ensure!(id as usize == expected, "the word list contains {word:?} twice");
        }
        Ok(interner)
    }

    /// Interns the distinct `words` in sorted order. Also returns the id of each item of `words`.
    pub(crate) fn from_unsorted<S: AsRef<str>>(
        words: &[S],
        workers: &Workers,
    ) -> Result<(Self, Vec<u32>)> {
        // An eight-byte prefix decides most comparisons without dereferencing the string.
        let prefix = |word: &str| {
            let bytes = word.bytes().chain([0; 8]).take(8);
            bytes.fold(0_u64, |prefix, byte| prefix << 8 | u64::from(byte))
        };
        let keyed = words.iter().map(S::as_ref).enumerate();
        let mut keyed = memory::collect(keyed.map(|(index, word)| (prefix(word), word, index)))?;
        workers.sort(&mut keyed)?;

        let mut interner = Self::default();
        interner.reserve(words.len())?;
        let mut ids = memory::zeros(words.len())?;
        for batch in keyed.chunks(1 << 16) {
            workers.check_interrupt()?;
            for &(_, word, index) in batch {
                ids[index] = interner.intern(word)?;
            }
        }
        Ok((interner, ids))
    }

    /// The words, in order of id.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.resolve(id))
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub(crate) fn resolve(&self, id: u32) -> &str {
        &self.text[get_span(&self.ends, id)]
    }

    /// Returns the buffer from the start of a word, for block copies, and the word's length.
    #[inline]
    pub(crate) fn get_padded_bytes(&self, id: u32) -> (&[u8], usize) {
        let span = get_span(&self.ends, id);
        (&self.text.as_bytes()[span.start..], span.len())
    }

    /// Resolving an id takes two dependent loads. Prefetches the second for `next_id`, and the first
    /// for `later_id`.
    #[inline]
    pub(crate) fn prefetch(&self, next_id: u32, later_id: u32) {
        let start = self.ends[next_id.saturating_sub(1) as usize];
        memory::prefetch(self.text.as_ptr().wrapping_add(start));
        memory::prefetch(self.ends.as_ptr().wrapping_add(later_id as usize));
    }

    pub(crate) fn find(&self, word: &str) -> Option<u32> {
        let found = (self.ids).find(self.hasher.hash_one(word), |&id| self.resolve(id) == word);
        found.copied()
    }

    /// Returns the id of `word`, and inserts it if it is new.
    pub(crate) fn intern(&mut self, word: &str) -> Result<u32> {
        if let Some(id) = self.find(word) {
            return Ok(id);
        }
        let id = self.len();
        ensure!(id < MAX_IDS, "the number of distinct words exceeds the limit of {MAX_IDS}");
        self.reserve(1)?;
        let bytes = self.text.len() + word.len();
        (self.text.try_reserve(word.len())).map_err(|_| Error::OutOfMemory { bytes })?;
        push(&mut self.ends, bytes)?;
        self.text.push_str(word);
        let rehash = |_: &u32| unreachable!("capacity was reserved");
        (self.ids).insert_unique(self.hasher.hash_one(word), id as u32, rehash);
        Ok(id as u32)
    }

    pub(crate) fn reserve(&mut self, words: usize) -> Result<()> {
        let hash = |&id: &u32| self.hasher.hash_one(&self.text[get_span(&self.ends, id)]);
        self.ids.try_reserve(words, hash).map_err(convert_reserve_error)
    }
}
