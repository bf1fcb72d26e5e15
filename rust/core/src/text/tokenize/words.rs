//! The two tokenizers that match runs of letters: the default and scikit-learn's.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use super::sink::TokenSink;
use super::unicode::CharSet;
use crate::bits::{WORD, build_mask};

#[inline(always)]
fn is_ascii_word_byte(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_')
}

/// Visits each maximal run of ASCII word bytes and `is_special` bytes, with a flag that is true if it
/// contains only the former.
///
/// Bit masks find the runs, since a branch on every byte is mispredicted twice a word.
#[inline(always)]
fn for_each_run(
    text: &[u8],
    is_special: impl Fn(u8) -> bool + Copy,
    mut visit: impl FnMut(Range<usize>, bool),
) {
    let (blocks, tail) = text.as_chunks::<WORD>();
    let mut last = [b' '; WORD];
    last[..tail.len()].copy_from_slice(tail);
    let (mut open_run_start, mut last_special_end) = (None, 0);
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let offset = index * WORD;
        let special_mask = build_mask(block, |&byte| is_special(byte));
        if special_mask != 0 {
            last_special_end = offset + WORD - special_mask.leading_zeros() as usize;
        }
        let run_mask = build_mask(block, |&byte| is_ascii_word_byte(byte)) | special_mask;
        let mut edges = run_mask ^ (run_mask << 1 | u64::from(open_run_start.is_some()));
        let mut next_edge = || {
            let edge = (edges != 0).then(|| offset + edges.trailing_zeros() as usize);
            edges &= edges.wrapping_sub(1);
            edge
        };
        while let Some(start) = open_run_start.take().or_else(&mut next_edge) {
            let Some(end) = next_edge() else {
                open_run_start = Some(start);
                break;
            };
            let is_ascii_word = start >= last_special_end
                || text[start..end].iter().all(|&byte| is_ascii_word_byte(byte));
            visit(start..end, is_ascii_word);
        }
    }
}

/// scikit-learn's `\b\w\w+\b`, with the `\w` of Python's `re`.
pub struct SklearnTokenizer {
    unicode_version: String,
    letters: OnceLock<CharSet>,
}

impl SklearnTokenizer {
    /// Python does not treat characters newer than `unicode_version`, such as `14.0`, as letters.
    pub(super) fn new(unicode_version: &str) -> Self {
        Self { unicode_version: unicode_version.into(), letters: OnceLock::new() }
    }

    pub(super) fn tokenize(&self, text: &str, sink: &mut impl TokenSink) {
        let is_special = |byte: u8| !byte.is_ascii();
        for_each_run(text.as_bytes(), is_special, |run, is_ascii_word| match is_ascii_word {
            true if run.len() > 1 => sink.push_word(text, run),
            true => {}
            false => self.split_run(text, run, sink),
        });
    }

    #[inline(never)]
    fn split_run(&self, text: &str, run: Range<usize>, sink: &mut impl TokenSink) {
        let letters = self.letters.get_or_init(|| {
            let version = &self.unicode_version;
            CharSet::parse(&format!(r"[\pL\pN_&&\p{{age:{version}}}]"))
                .unwrap_or_else(|| parse_class(r"[\pL\pN_]"))
        });
        let mut start = run.start;
        for chunk in text[run].split_inclusive(|character| !letters.contains(character)) {
            let word = chunk.trim_end_matches(|character| !letters.contains(character));
            if word.chars().nth(1).is_some() {
                sink.push_word(text, start..start + word.len());
            }
            start += chunk.len();
        }
    }
}

fn parse_class(pattern: &str) -> CharSet {
    CharSet::parse(pattern).expect("the class is valid")
}

struct CharClasses {
    letters: CharSet,
    /// Letters of the scripts that put no spaces between words.
    unspaced: CharSet,
    /// Characters that extend the previous one: accents, joiners, soft hyphens, skin tones.
    marks: CharSet,
    emoji: CharSet,
}

static CLASSES: LazyLock<CharClasses> = LazyLock::new(|| CharClasses {
    letters: parse_class(r"[\pL\pN_]"),
    unspaced: parse_class(
        r"[[\p{Ideographic}\p{Han}\p{Hiragana}\p{Katakana}\u30FC\uFF70\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\pL\p{Nl}]]",
    ),
    marks: parse_class(r"[\pM\p{Grapheme_Extend}\p{Emoji_Modifier}\u00AD\u200D\u2060]"),
    emoji: parse_class(r"[\p{Extended_Pictographic}\p{Regional_Indicator}--\pL]"),
});

/// Emits words in any script, single letters of unspaced scripts, and emoji.
pub(super) fn tokenize(text: &str, sink: &mut impl TokenSink) {
    let is_special = |byte: u8| !byte.is_ascii() | (byte == b'\'');
    for_each_run(text.as_bytes(), is_special, |run, is_ascii_word| match is_ascii_word {
        true => sink.push_word(text, run),
        false => CLASSES.split_run(text, run, sink),
    });
}

impl CharClasses {
    #[inline(never)]
    fn split_run(&self, text: &str, run: Range<usize>, sink: &mut impl TokenSink) {
        let mut characters = text[run.clone()].chars();
        while let Some(first) = characters.next() {
            let rest = characters.as_str();
            let after = if self.unspaced.contains(first) {
                self.skip_marks(rest)
            } else if self.letters.contains(first) {
                self.skip_word(rest)
            } else if self.emoji.contains(first) {
                self.skip_emoji(first, rest)
            } else {
                continue;
            };
            let start = run.end - rest.len() - first.len_utf8();
            sink.push_word(text, start..run.end - after.len());
            characters = after.chars();
        }
    }

    fn skip_marks<'a>(&self, text: &'a str) -> &'a str {
        text.trim_start_matches(|character| self.marks.contains(character))
    }

    fn skip_word<'a>(&self, mut text: &'a str) -> &'a str {
        let is_letter = |letter| self.letters.contains(letter) && !self.unspaced.contains(letter);
        loop {
            text = text.trim_start_matches(|next| is_letter(next) || self.marks.contains(next));
            match text.strip_prefix(['\'', '’']) {
                Some(rest) if rest.starts_with(is_letter) => text = rest,
                _ => return text,
            }
        }
    }

    fn skip_emoji<'a>(&self, first: char, mut text: &'a str) -> &'a str {
        let is_regional_indicator = |character| matches!(character, '\u{1F1E6}'..='\u{1F1FF}');
        if is_regional_indicator(first) {
            text = text.strip_prefix(is_regional_indicator).unwrap_or(text);
        }
        loop {
            let rest = self.skip_marks(text);
            let is_joined = text[..text.len() - rest.len()].ends_with('\u{200D}');
            match rest.strip_prefix(|next| self.emoji.contains(next)) {
                Some(rest) if is_joined => text = rest,
                _ => return rest,
            }
        }
    }
}

/// Straightens the apostrophes of `word`, and removes its invisible characters.
pub(super) fn normalize_word(word: &str) -> String {
    let word = word.trim_end_matches(['\u{200C}', '\u{200D}']);
    let is_invisible = |next| matches!(next, '\u{AD}' | '\u{2060}' | '\u{FE0E}' | '\u{FE0F}');
    word.replace(is_invisible, "").replace('’', "'")
}
