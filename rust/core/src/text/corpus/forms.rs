//! Per-thread interning of surface forms, and the token ids of that thread's texts.

use std::ops::Range;

use hashbrown::HashMap;

use super::GAP;
use crate::memory::{convert_reserve_error, push};
use crate::text::interner::StringInterner;
use crate::text::tokenize::TokenSink;
use crate::{Result, Workers, memory};

/// The maximum number of forms for which a thread preallocates.
const MAX_INITIAL_CAPACITY: usize = 1 << 13;

/// Determines how a form is normalized. The discriminant is the first byte of its interned entry.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub(crate) enum FormKind {
    Word = b'0',
    Verbatim = b'1',
    Tag = b'2',
}

impl FormKind {
    /// The key that stores a form inline, if it has up to 15 bytes.
    #[inline(always)]
    pub(crate) fn pack_short_form(self, text: &str, range: Range<usize>) -> Option<[u64; 2]> {
        let len = range.len();
        if len > 15 {
            return None;
        }
        let rest = &text.as_bytes()[range.start..];
        let bytes = match rest.first_chunk() {
            Some(&block) => u128::from_le_bytes(block) & ((1 << (8 * len)) - 1),
            None => (rest[..len].iter()).rfold(0, |bytes, &byte| bytes << 8 | u128::from(byte)),
        };
        let tag_byte = u64::from(self as u8 & 3) << 4 | len as u64;
        Some([bytes as u64, (bytes >> 64) as u64 | tag_byte << 56])
    }
}

/// Consecutive texts, tokenized by one thread.
pub(super) struct Chunk {
    pub(super) first_row: usize,
    pub(super) tokens: Vec<u32>,
    pub(super) row_ends: Vec<usize>,
}

/// The forms that one thread has interned, and the chunks that use their ids.
#[derive(Default)]
pub(super) struct FormInterner {
    entries: StringInterner,
    /// Forms of up to 15 bytes, stored inline in the key. Nearly every lookup succeeds here.
    short_ids: HashMap<[u64; 2], u32>,
    entry: String,
    pub(super) chunks: Vec<Chunk>,
}

impl FormInterner {
    /// The forms, in order of id.
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = (FormKind, &str)> {
        const KINDS: [FormKind; 3] = [FormKind::Word, FormKind::Verbatim, FormKind::Tag];
        (self.entries.iter()).map(|entry| {
            let kind = KINDS[usize::from(entry.as_bytes()[0] - FormKind::Word as u8)];
            (kind, &entry[1..])
        })
    }

    #[inline(always)]
    fn get_id(&mut self, kind: FormKind, text: &str, range: Range<usize>) -> Result<u32> {
        let Some(key) = kind.pack_short_form(text, range.clone()) else {
            return self.intern(kind, &text[range], None);
        };
        match self.short_ids.get(&key) {
            Some(&id) => Ok(id),
            None => self.intern(kind, &text[range], Some(key)),
        }
    }

    #[cold]
    fn intern(&mut self, kind: FormKind, form: &str, key: Option<[u64; 2]>) -> Result<u32> {
        self.entry.clear();
        self.entry.push(char::from(kind as u8));
        self.entry.push_str(form);
        let id = self.entries.intern(&self.entry)?;
        if let Some(key) = key {
            self.short_ids.try_reserve(1).map_err(convert_reserve_error)?;
            self.short_ids.insert(key, id);
        }
        Ok(id)
    }
}

/// Writes one chunk. Sink methods are infallible, so an error is deferred to the end of the row.
pub(super) struct ChunkWriter<'a> {
    forms: &'a mut FormInterner,
    workers: &'a Workers,
    chunk: Chunk,
    status: Result<()>,
}

impl<'a> ChunkWriter<'a> {
    pub(super) fn new(
        forms: &'a mut FormInterner,
        rows: Range<usize>,
        bytes: usize,
        workers: &'a Workers,
    ) -> Result<Self> {
        if forms.short_ids.is_empty() {
            // Without preallocation every form is rehashed twice, which is measurable on a small
            // corpus.
            let capacity = (bytes / 10).min(MAX_INITIAL_CAPACITY);
            forms.short_ids.try_reserve(capacity).map_err(convert_reserve_error)?;
            forms.entries.reserve(capacity)?;
        }
        let chunk = Chunk {
            first_row: rows.start,
            tokens: memory::with_capacity(bytes / 4 + rows.len())?,
            row_ends: memory::with_capacity(rows.len())?,
        };
        Ok(Self { forms, workers, chunk, status: Ok(()) })
    }

    #[inline(always)]
    pub(super) fn push_token(&mut self, kind: FormKind, text: &str, range: Range<usize>) {
        if self.status.is_ok()
            && let Err(error) = (self.forms.get_id(kind, text, range)).and_then(|id| self.push(id))
        {
            self.status = Err(error);
        }
    }

    #[inline(always)]
    fn push(&mut self, id: u32) -> Result<()> {
        push(&mut self.chunk.tokens, id)?;
        match self.chunk.tokens.len() % (1 << 16) {
            0 => self.workers.check_interrupt(),
            _ => Ok(()),
        }
    }

    /// Appends a tag for each token of the current row, with gaps at the same positions.
    pub(super) fn write_tags(&mut self, tags: &[String]) {
        let row_start = self.chunk.row_ends.last().copied().unwrap_or(0);
        let row = row_start..self.chunk.tokens.len();
        self.push_gap();
        let mut tags = tags.iter();
        for index in row {
            if self.chunk.tokens[index] == GAP {
                self.push_gap();
            } else if let Some(tag) = tags.next() {
                self.push_token(FormKind::Tag, tag, 0..tag.len());
            }
        }
    }

    pub(super) fn end_row(&mut self) -> Result<()> {
        self.push_gap();
        self.chunk.row_ends.push(self.chunk.tokens.len());
        self.status.clone()
    }

    pub(super) fn finish(self) -> Result<()> {
        push(&mut self.forms.chunks, self.chunk)
    }
}

impl TokenSink for ChunkWriter<'_> {
    #[inline(always)]
    fn push_word(&mut self, text: &str, range: Range<usize>) {
        self.push_token(FormKind::Word, text, range);
    }

    fn push_verbatim(&mut self, text: &str, range: Range<usize>) {
        self.push_token(FormKind::Verbatim, text, range);
    }

    fn push_gap(&mut self) {
        if let Err(error) = self.push(GAP) {
            self.status = Err(error);
        }
    }
}
