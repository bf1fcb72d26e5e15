//! Unicode: sets of characters, composition and case.

use std::borrow::Cow;

use regex_syntax::hir::{Class, HirKind};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// A bit set of characters.
pub(super) struct CharSet(Vec<u64>);

impl CharSet {
    /// Parses a regular expression's character class.
    pub(super) fn parse(class: &str) -> Option<Self> {
        let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(class).ok()?.into_kind()
        else {
            return None;
        };
        let mut bits = vec![0; class.ranges().last()?.end() as usize / 64 + 1];
        for range in class.ranges() {
            let (first, last) = (range.start() as usize, range.end() as usize);
            for (word, bits) in (first / 64..).zip(&mut bits[first / 64..=last / 64]) {
                let (below, above) =
                    (first.saturating_sub(64 * word), (64 * word + 63).saturating_sub(last));
                *bits |= u64::MAX << below & u64::MAX >> above;
            }
        }
        Some(Self(bits))
    }

    #[inline]
    pub(super) fn contains(&self, character: char) -> bool {
        let code = character as usize;
        (self.0.get(code / 64)).is_some_and(|bits| bits >> (code % 64) & 1 == 1)
    }
}

/// Converts `text` to Normalization Form C.
pub(super) fn to_nfc(text: Cow<'_, str>) -> Cow<'_, str> {
    // Nothing below U+0300 composes or reorders, and 0xCC is that character's first byte.
    let is_simple = text.bytes().fold(0, u8::max) < 0xCC;
    match is_simple || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        true => text,
        false => text.nfc().collect(),
    }
}

/// Converts `text` to lowercase, without allocating if it is unchanged ASCII.
pub(super) fn to_lowercase(text: &str) -> Cow<'_, str> {
    // Punctuation and East Asian scripts have no case, so they skip the case table lookup.
    let has_simple_case = |character| {
        matches!(character, '\0'..='\x7F' | '\u{2000}'..='\u{20FF}' | '\u{3000}'..='\u{9FFF}'
            | '\u{AC00}'..='\u{FF20}')
    };
    if !(text.is_ascii() || text.chars().all(has_simple_case)) {
        text.to_lowercase().into()
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// Python's `str.isspace`, which also counts the four ASCII separators.
pub(super) fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn char_set_contains_exactly_its_ranges() {
        for (first, last) in [(0, 0), (5, 63), (63, 64), (64, 127), (70, 71), (1, 300)] {
            let set =
                CharSet::parse(&format!(r"[\x{{{first:x}}}-\x{{{last:x}}}\x{{200}}]")).unwrap();
            let members = ('\0'..'\u{300}').filter(|&character| set.contains(character));
            assert!(members.map(u32::from).eq((first..=last).chain([0x200])));
        }
    }

    #[test]
    fn to_lowercase_matches_the_standard_library() {
        for character in '\0'..=char::MAX {
            for text in [format!("{character}"), format!("A{character}")] {
                assert_eq!(to_lowercase(&text), text.to_lowercase());
            }
        }
    }
}
