//! Tokenized texts as rows of word ids, and their construction.

mod builder;
mod forms;
mod normalize;

use std::ops::Range;
use std::sync::Arc;

pub use builder::CorpusBuilder;
pub(crate) use forms::FormKind;
pub use normalize::{Normalizer, list_stemmers};

use crate::error::ensure;
use crate::text::interner::StringInterner;
use crate::{Result, Workers, memory};

/// The token that no n-gram crosses. It ends every text, and can mark a sentence end or stop word.
pub(crate) const GAP: u32 = u32::MAX;
/// The prefix of every part-of-speech tag's name.
pub(crate) const TAG_PREFIX: &str = "POS:";
const MAX_TOKENS: usize = u32::MAX as usize;

/// Rows of word ids. Ids follow the words' sorted order, and a word need not occur.
pub struct Corpus {
    pub(crate) words: Arc<StringInterner>,
    pub(crate) tokens: Vec<u32>,
    pub(crate) starts: Vec<usize>,
    pub(crate) tagged: bool,
}

fn check_size(tokens: usize, rows: usize) -> Result<()> {
    ensure!(
        tokens.max(rows) < MAX_TOKENS,
        "{rows} texts with {tokens} tokens exceed the limit of {MAX_TOKENS} for one call. \
         Count them in batches"
    );
    Ok(())
}

impl Corpus {
    pub(crate) fn new(
        words: Arc<StringInterner>,
        tokens: Vec<u32>,
        starts: Vec<usize>,
        tagged: bool,
    ) -> Result<Self> {
        check_size(tokens.len(), starts.len() - 1)?;
        Ok(Self { words, tokens, starts, tagged })
    }

    /// The words, the tokens, the row offsets, and whether rows also contain tags.
    pub fn as_parts(&self) -> (&StringInterner, &[u32], &[usize], bool) {
        (&self.words, &self.tokens, &self.starts, self.tagged)
    }

    /// The inverse of [`Self::as_parts`].
    pub fn from_parts(
        words: StringInterner,
        tokens: Vec<u32>,
        starts: Vec<usize>,
        tagged: bool,
    ) -> Result<Self> {
        let is_valid = |&token: &u32| token == GAP || (token as usize) < words.len();
        ensure!(
            words.iter().is_sorted()
                && tokens.iter().all(is_valid)
                && starts.is_sorted()
                && (starts.first(), starts.last()) == (Some(&0), Some(&tokens.len()))
                && (starts.iter()).all(|&end| end == 0 || tokens[end - 1] == GAP),
            "the pickled corpus is corrupt: invalid words, token ids or row offsets"
        );
        Self::new(Arc::new(words), tokens, starts, tagged)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// Splits the rows into consecutive ranges of about `tokens` tokens each.
    pub fn split_rows(&self, tokens: usize) -> Vec<Range<usize>> {
        split_by_size(&self.starts, tokens)
    }

    pub(crate) fn get_row(&self, row: usize) -> &[u32] {
        &self.tokens[self.starts[row]..self.starts[row + 1]]
    }

    pub(crate) fn is_tag(&self, word: &str) -> bool {
        self.tagged && word.starts_with(TAG_PREFIX)
    }

    /// The tokens of a row, without its gaps.
    pub fn iter_words(&self, row: usize) -> impl Iterator<Item = &str> {
        let tokens = self.get_row(row).iter().filter(|&&token| token != GAP);
        tokens.map(|&token| self.words.resolve(token))
    }

    /// The runs of tokens between the gaps of a row. Each n-gram lies within one.
    pub fn get_segments(&self, row: usize) -> impl Iterator<Item = Vec<&str>> {
        (self.get_row(row).split(|&token| token == GAP))
            .map(|segment| segment.iter().map(|&id| self.words.resolve(id)).collect())
    }

    /// Returns a corpus whose first row concatenates the first `sizes[0]` of `rows`, and so on.
    pub fn group_rows(&self, rows: &[usize], sizes: &[usize], workers: &Workers) -> Result<Self> {
        ensure!(
            (sizes.iter()).try_fold(0_usize, |sum, &size| sum.checked_add(size))
                == Some(rows.len())
                && rows.iter().all(|&row| row < self.n_rows()),
            "sizes must sum to len(rows) = {}, and each row index must be less than {}",
            rows.len(),
            self.n_rows()
        );
        let total = rows.iter().map(|&row| self.get_row(row).len()).sum();
        check_size(total, sizes.len())?;
        let mut tokens = memory::with_capacity(total)?;
        let mut starts = memory::with_capacity(sizes.len() + 1)?;
        starts.push(0);
        let mut rows = rows.iter().enumerate();
        for &size in sizes {
            for (index, &row) in rows.by_ref().take(size) {
                if index % 1024 == 0 {
                    workers.check_interrupt()?;
                }
                tokens.extend_from_slice(self.get_row(row));
            }
            starts.push(tokens.len());
        }
        Self::new(self.words.clone(), tokens, starts, self.tagged)
    }
}

/// Writes `ids[token]` to `output` for each token. Gaps are preserved.
pub(crate) fn remap_ids(tokens: &[u32], ids: &[u32], output: &mut [u32]) {
    for (new, &token) in output.iter_mut().zip(tokens) {
        *new = ids.get(token as usize).copied().unwrap_or(GAP);
    }
}

/// [`remap_ids`] into a new vector, in parallel.
pub(crate) fn to_remapped_ids(tokens: &[u32], ids: &[u32], workers: &Workers) -> Result<Vec<u32>> {
    let mut new = memory::zeros(tokens.len())?;
    let parts = tokens.chunks(1 << 18).zip(new.chunks_mut(1 << 18));
    workers.map(tokens.len(), parts, |(tokens, new)| {
        remap_ids(tokens, ids, new);
        Ok(())
    })?;
    Ok(new)
}

/// Splits items into consecutive ranges of about `size`, unless one item is larger. `offsets`
/// contains the prefix sums of the items' sizes, starting at 0.
pub(crate) fn split_by_size(offsets: &[usize], size: usize) -> Vec<Range<usize>> {
    let items = offsets.len() - 1;
    let (mut ranges, mut start) = (Vec::new(), 0);
    while start < items {
        let extra_items =
            offsets[start + 1..items].partition_point(|&offset| offset < offsets[start] + size);
        ranges.push(start..start + 1 + extra_items);
        start += 1 + extra_items;
    }
    ranges
}
