//! Character classification for any script.

use std::sync::LazyLock;

use regex_syntax::hir::{self, HirKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CharClass {
    /// Whitespace, control characters and the end of the text.
    Space,
    Letter,
    Digit,
    /// A combining mark, which extends the previous character.
    Mark,
    /// An invisible character within a word: a soft hyphen or a zero-width joiner.
    Joiner,
    Ideograph,
    Emoji,
    /// Punctuation marks and symbols.
    Punctuation,
}

/// The lower case of each ASCII letter, and 0 for every other byte.
pub(super) static ASCII_LOWERCASE: [u8; 256] = {
    let mut table = [0; 256];
    let mut letter = b'a';
    while letter <= b'z' {
        table[letter as usize] = letter;
        table[letter.to_ascii_uppercase() as usize] = letter;
        letter += 1;
    }
    table
};

/// The class of every code point. A later pattern overrides an earlier one.
static CLASSES: LazyLock<Vec<CharClass>> = LazyLock::new(|| {
    let mut table = vec![CharClass::Punctuation; char::MAX as usize + 1];
    for (class, pattern) in [
        (CharClass::Space, r"[\s\p{Cc}\p{Cf}]"),
        (CharClass::Letter, r"\p{Alphabetic}"),
        (CharClass::Digit, r"[\p{Nd}¼-¾⅐-⅞]"),
        (CharClass::Ideograph, r"\p{Ideographic}"),
        (CharClass::Emoji, r"[\p{Extended_Pictographic}\p{Regional_Indicator}--©®™]"),
        (CharClass::Mark, r"[\p{M}\p{Emoji_Modifier}\x{E0020}-\x{E007F}]"),
        (CharClass::Joiner, r"[\xAD\x{200C}\x{200D}\x{2060}]"),
    ] {
        let parsed = regex_syntax::parse(pattern).map(hir::Hir::into_kind);
        let Ok(HirKind::Class(hir::Class::Unicode(set))) = parsed else {
            unreachable!("{pattern} is a set of characters");
        };
        for range in set.ranges() {
            table[range.start() as usize..=range.end() as usize].fill(class);
        }
    }
    table
});

/// Returns the class and the end offset of the character at `offset`.
#[inline]
pub(super) fn classify_char(text: &str, offset: usize) -> (CharClass, usize) {
    match text[offset..].chars().next() {
        None => (CharClass::Space, offset),
        Some('a'..='z' | 'A'..='Z') => (CharClass::Letter, offset + 1),
        Some('0'..='9') => (CharClass::Digit, offset + 1),
        Some('!'..='~') => (CharClass::Punctuation, offset + 1),
        Some('\0'..='\x7f') => (CharClass::Space, offset + 1),
        Some(other) => (CLASSES[other as usize], offset + other.len_utf8()),
    }
}

/// Returns the first offset from `offset` whose character's class fails `predicate`.
#[inline]
pub(super) fn skip_while(
    text: &str,
    mut offset: usize,
    predicate: impl Fn(CharClass) -> bool,
) -> usize {
    loop {
        match classify_char(text, offset) {
            (class, next) if next > offset && predicate(class) => offset = next,
            _ => return offset,
        }
    }
}

/// The end of `start..end` and of its immediate repetitions.
pub(super) fn find_repeats_end(text: &str, start: usize, mut end: usize) -> usize {
    let unit = &text.as_bytes()[start..end];
    while text.as_bytes().get(end) == unit.first() && text.as_bytes()[end..].starts_with(unit) {
        end += unit.len();
    }
    end
}

fn is_word_part(class: CharClass) -> bool {
    matches!(class, CharClass::Letter | CharClass::Digit | CharClass::Mark)
}

/// Whether the character at `offset` can be part of a word.
pub(super) fn is_word_char_at(text: &str, offset: usize) -> bool {
    is_word_part(classify_char(text, offset).0)
}

/// The end of the word at `start`, which may have apostrophes and joiners inside.
pub(super) fn find_word_end(text: &str, mut start: usize) -> usize {
    loop {
        let end = skip_while(text, start, is_word_part);
        let (class, next) = classify_char(text, end);
        let joins = class == CharClass::Joiner || text[end..].starts_with(is_apostrophe);
        if !joins || !matches!(classify_char(text, next).0, CharClass::Letter | CharClass::Mark) {
            return end;
        }
        start = next;
    }
}

pub(super) fn is_apostrophe(character: char) -> bool {
    matches!(character, '\'' | '’' | '‘' | '´' | '`' | 'ʼ')
}

/// Replaces a typographic quote with its ASCII equivalent.
pub(super) fn straighten_quote(mark: &str) -> &str {
    match mark {
        "“" | "”" | "„" => "\"",
        _ if mark.starts_with(is_apostrophe) => "'",
        _ => mark,
    }
}
