//! Finds sentence ends in raw text, for the tokenisers that do not parse punctuation.
//!
//! A sentence ends at a Unicode `Sentence_Terminal`, an ellipsis or a paragraph break. UAX #29 does
//! not fit: it ends a sentence at every line break and after `Mr.`, but never before a lowercase
//! letter, which is common in informal text.

use std::ops::Range;
use std::sync::LazyLock;

use super::sink::TokenSink;
use super::unicode::CharSet;
use crate::bits::{WORD, build_mask};

/// The lowest first byte of a non-ASCII terminator, that of the Armenian full stop.
const MIN_TERMINATOR_LEAD_BYTE: u8 = 0xD6;
/// Bounds every search around a terminator, so that the total time is linear.
const MAX_CONTEXT_BYTES: usize = 32;
/// Quotes and brackets that belong to the sentence whose terminator they follow.
pub(super) const CLOSING_MARKS: [char; 9] = [')', ']', '"', '\'', '”', '’', '）', '」', '』'];

static TERMINATORS: LazyLock<CharSet> = LazyLock::new(|| {
    CharSet::parse(r"[\p{Sentence_Terminal}…\u2029]").expect("the class is valid")
});

/// Whether `character` can end a sentence.
#[inline]
pub(super) fn is_terminator(character: char) -> bool {
    match character.is_ascii() {
        true => matches!(character, '.' | '!' | '?'),
        false => TERMINATORS.contains(character),
    }
}

/// The sentences of `text`, whose concatenation is `text`.
pub fn split_sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    (SentenceEnds::new(text).chain([text.len()]))
        .map(move |end| &text[std::mem::replace(&mut start, end)..end])
        .filter(|sentence| !sentence.is_empty())
}

/// The ascending byte offsets at which sentences end.
pub(super) struct SentenceEnds<'a> {
    text: &'a str,
    /// The end of the block of [`WORD`] bytes that `candidates` describes.
    block_end: usize,
    /// A bit for each unvisited byte of the block that may start a terminator.
    candidates: u64,
    last_end: usize,
}

impl<'a> SentenceEnds<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, block_end: 0, candidates: 0, last_end: 0 }
    }
}

impl Iterator for SentenceEnds<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        loop {
            while self.candidates == 0 {
                self.candidates = find_candidates(self.text.as_bytes().get(self.block_end..)?);
                self.block_end += WORD;
            }
            let offset = self.block_end - WORD + self.candidates.trailing_zeros() as usize;
            self.candidates &= self.candidates - 1;
            if offset >= self.last_end
                && let Some(end) = match_sentence_end(self.text, offset)
            {
                self.last_end = end;
                return Some(end);
            }
        }
    }
}

/// A bit for each of the first [`WORD`] bytes that may start a terminator or a paragraph break.
#[inline(always)]
fn find_candidates(bytes: &[u8]) -> u64 {
    let is_candidate = |&byte: &u8| {
        let is_punctuation = (byte == b'.') | (byte == b'!') | (byte == b'?');
        let is_ideograph = matches!(byte, 0xE4..=0xE9);
        is_punctuation | (byte == b'\n') | ((byte >= MIN_TERMINATOR_LEAD_BYTE) & !is_ideograph)
    };
    // Only a full block is vectorized.
    if let Some(block) = bytes.first_chunk::<WORD>() {
        return build_mask(block, is_candidate);
    }
    let mut block = [0; WORD];
    block[..bytes.len()].copy_from_slice(bytes);
    build_mask(&block, is_candidate)
}

/// The end of the sentence, if the character at `offset` terminates one.
#[inline]
fn match_sentence_end(text: &str, offset: usize) -> Option<usize> {
    // The most common case: a word, one ASCII terminator, and a space or the end of the text.
    let (before, rest) = text.as_bytes().split_at(offset);
    if let (
        [.., b'a'..=b'z', b'a'..=b'z'],
        [mark @ (b'.' | b'!' | b'?')] | [mark @ (b'.' | b'!' | b'?'), b' ', ..],
    ) = (before, rest)
    {
        return (*mark != b'.' || !ends_abbreviation(text, offset)).then_some(offset + 1);
    }
    let mut characters = text[offset..].chars();
    let (first, after) = (characters.next()?, characters.as_str());
    let is_end = match first {
        '\n' => (after.trim_start_matches([' ', '\t', '\r', '\u{A0}'])).starts_with('\n'),
        '.' => is_final_period(text, offset),
        '?' => !starts_with_query_parameter(after),
        '．' => {
            !(text[..offset].ends_with(char::is_numeric) && after.starts_with(char::is_numeric))
        }
        _ => is_terminator(first),
    };
    let is_trailing = |next| next != ' ' && (is_terminator(next) || CLOSING_MARKS.contains(&next));
    is_end.then(|| text.len() - after.trim_start_matches(is_trailing).len())
}

/// Whether the period at `offset` ends a sentence.
#[inline]
fn is_final_period(text: &str, offset: usize) -> bool {
    let (before, after) = (&text[..offset], &text[offset + 1..]);
    match after.chars().next() {
        None | Some('.') => true,
        Some(next) if next.is_alphanumeric() => {
            is_run_on_sentence(before, after) && !ends_abbreviation(text, offset)
        }
        _ => !(ends_abbreviation(text, offset) || ends_initial(before, after)),
    }
}

/// Whether a period without a space after it separates sentences (`good.The`, `很好.但是`), and
/// not the parts of a number, host name or file name.
fn is_run_on_sentence(before: &str, after: &str) -> bool {
    let is_caseless =
        |next: char| next.is_alphabetic() && !next.is_lowercase() && !next.is_uppercase();
    let (word, rest) = split_ascii_word(after);
    let is_host = before.ends_with("www")
        || word.eq_ignore_ascii_case(b"com")
        || matches!(rest, [b'.', b'a'..=b'z', ..] | [b'@', ..]);
    let mut characters = after.chars();
    let is_capitalized = characters.next().is_some_and(char::is_uppercase)
        && !characters.next().is_some_and(char::is_uppercase);
    let follows_word = before.chars().rev().take(2).all(char::is_lowercase);
    let is_initial = word.len() == 1 && rest.starts_with(b".");
    after.starts_with(is_caseless) || (follows_word && is_capitalized && !is_host && !is_initial)
}

/// Whether the period at `offset` belongs to a known abbreviation and ends no sentence.
#[inline]
pub(super) fn ends_abbreviation(text: &str, offset: usize) -> bool {
    const MAX_LENGTH: usize = 6;
    let (before, after) = text.as_bytes().split_at(offset);
    let (mut buffer, mut start) = ([0; MAX_LENGTH], MAX_LENGTH);
    let is_letter = |byte: &&u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    for byte in before.iter().rev().take_while(is_letter) {
        if start == 0 {
            return false;
        }
        start -= 1;
        buffer[start] = byte | 0x20;
    }
    match &buffer[start..] {
        // After a digit, "st" is an ordinal suffix.
        word @ (b"mr" | b"mrs" | b"ms" | b"dr" | b"st" | b"prof" | b"vs" | b"approx") => {
            !(before[..offset - word.len()].last()).is_some_and(u8::is_ascii_digit)
        }
        b"etc" | b"oz" | b"lb" | b"lbs" | b"tsp" | b"tbs" | b"tbsp" | b"min" | b"mins" | b"hr"
        | b"hrs" | b"ft" => !matches!(after, [_, b'A'..=b'Z', ..] | [_, _, b'A'..=b'Z', ..]),
        _ => false,
    }
}

/// Whether the period between `before` and `after` follows an initial and ends no sentence.
#[inline]
fn ends_initial(before: &str, after: &str) -> bool {
    let (rest, letter) = match before.as_bytes() {
        [.., previous, _] if previous.is_ascii_alphanumeric() => return false,
        [rest @ .., letter] if letter.is_ascii_alphabetic() => (rest, letter),
        _ => return false,
    };
    match (rest, letter, after.as_bytes()) {
        // "U.S. Army", "e.g. Paris" and "Ph.D. thesis" continue; "5 p.m. We" does not.
        ([.., b'.'], b'A'..=b'Z', _) | ([.., b'e' | b'E' | b'i' | b'I', b'.'], ..) => true,
        ([.., b'.'], _, next) => !matches!(next, [_, b'A'..=b'Z', ..]),
        // "J. K. Rowling" and "John F. Kennedy" continue; "a size M. It" does not.
        ([] | [.., b' '], b'A'..=b'Z', [b' ', b'A'..=b'Z', b'.', ..]) => true,
        ([previous @ .., b' '], b'A'..=b'H' | b'J'..=b'Z', [b' ', b'A'..=b'Z', ..]) => {
            let word = previous.iter().rev().take(MAX_CONTEXT_BYTES);
            (word.take_while(|byte| !byte.is_ascii_whitespace()).last())
                .is_some_and(u8::is_ascii_uppercase)
        }
        _ => false,
    }
}

/// Whether `text` starts like the `id=3` of a URL.
fn starts_with_query_parameter(text: &str) -> bool {
    matches!(split_ascii_word(text), ([_, ..], [b'=', ..]))
}

/// The leading ASCII letters, digits and underscores of `text`, and the remainder.
fn split_ascii_word(text: &str) -> (&[u8], &[u8]) {
    let bytes = text.bytes().take(MAX_CONTEXT_BYTES);
    let word = bytes.take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    text.as_bytes().split_at(word.count())
}

/// Forwards tokens to a sink, with a gap before the first token of each later sentence.
pub(super) struct SentenceSplitter<'a, S, E> {
    sink: &'a mut S,
    ends: E,
    next_end: usize,
}

impl<'a, S: TokenSink, E: Iterator<Item = usize>> SentenceSplitter<'a, S, E> {
    /// `ends` holds ascending offsets into the text that the tokens' ranges index.
    pub(super) fn new(sink: &'a mut S, mut ends: E) -> Self {
        let next_end = ends.next().unwrap_or(usize::MAX);
        Self { sink, ends, next_end }
    }

    #[inline(never)]
    fn start_sentence(&mut self, start: usize) {
        self.sink.push_gap();
        self.next_end = self.ends.find(|&end| end > start).unwrap_or(usize::MAX);
    }
}

impl<S: TokenSink, E: Iterator<Item = usize>> TokenSink for SentenceSplitter<'_, S, E> {
    #[inline(always)]
    fn push_word(&mut self, text: &str, range: Range<usize>) {
        if range.start >= self.next_end {
            self.start_sentence(range.start);
        }
        self.sink.push_word(text, range);
    }

    fn push_verbatim(&mut self, text: &str, range: Range<usize>) {
        self.sink.push_verbatim(text, range);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_terminator_is_found_at_every_block_offset() {
        for terminator in ('\0'..=char::MAX).filter(|&character| is_terminator(character)) {
            for length in WORD - 4..WORD + 2 {
                let first = format!("{}{terminator}", "a".repeat(length));
                let text = format!("{first} b");
                assert!(split_sentences(&text).eq([&first, " b"]), "{text:?}");
            }
        }
    }
}
