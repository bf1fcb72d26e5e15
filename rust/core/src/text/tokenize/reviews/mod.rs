//! The tokeniser for informal reviews, after Kübler, Liu and Sayyed (section 4.2).
//!
//! 1. Web and e-mail addresses become `URL`.
//! 2. Emoticons and emoji become `EMO`.
//! 3. Integers, decimals, fractions, ranges, times and ordinals become `KNUMK`. A unit is split
//!    off (`5lbs`), and a word that starts with a letter keeps its digits (`mp3`).
//! 4. Stretched words get their ordinary form (`goooood`), and a repeated mark or emoji counts once.
//! 5. Each punctuation mark is a token, with or without spaces around it, and so is each
//!    ideograph. A sentence ends after `.`, `!` or `?` and any closing quotes or brackets, at a
//!    blank line and at the end of the text, but not after `...`, `Mr.` or `e.g.`.
//! 6. Contractions are split as in the Penn Treebank: `do` `n't`, `friend` `'s`, `can` `not`.
//!
//! Case is kept. The tokens depend on the text alone, and the time is linear in its length.

mod characters;
mod doubled;
mod placeholders;
mod stretched;
#[cfg(test)]
mod tests;

use characters::{CharClass, classify_char, is_apostrophe, is_word_char_at, skip_while};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::sentences::{CLOSING_MARKS, ends_abbreviation, is_terminator};

/// A token or a boundary of a review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    /// A word or a punctuation mark, never empty.
    Text(&'a str),
    /// `URL`, `EMO` or `KNUMK`.
    Placeholder(&'static str),
    /// Follows the last token of every sentence.
    SentenceEnd,
    /// Follows an ellipsis or a rare terminator, which ends n-grams but not a tagger's sentence.
    Boundary,
}

const URL: Token = Token::Placeholder("URL");
const EMOTICON: Token = Token::Placeholder("EMO");
const NUMBER: Token = Token::Placeholder("KNUMK");

const CONTRACTIONS: [&str; 7] = ["n't", "'s", "'ve", "'m", "'ll", "'d", "'re"];

/// Passes the tokens of `text` to `emit`, in order.
pub fn tokenize(text: &str, emit: &mut impl FnMut(Token<'_>)) {
    let mut scanner = Scanner { text, emit, in_sentence: false, host_search_end: 0 };
    let mut offset = 0;
    while let Some(&byte) = text.as_bytes().get(offset) {
        offset = match byte {
            b' ' => offset + 1,
            b',' if text.as_bytes().get(offset + 1) == Some(&b' ') => {
                scanner.emit_token(Token::Text(","));
                offset + 2
            }
            _ if byte.is_ascii_alphabetic() => scanner.scan_ascii_word(offset),
            _ => scanner.scan_token(offset),
        };
    }
    scanner.end_sentence();
}

/// Each `scan_` method emits the tokens at an offset, and returns their end offset.
struct Scanner<'a, E> {
    text: &'a str,
    emit: &'a mut E,
    in_sentence: bool,
    /// The end offset of the last failed search for a host name, which is not scanned again.
    host_search_end: usize,
}

impl<E: FnMut(Token<'_>)> Scanner<'_, E> {
    #[inline]
    fn emit_token(&mut self, token: Token<'_>) {
        self.in_sentence = true;
        (self.emit)(token);
    }

    fn emit_boundary(&mut self, mark: &str) {
        self.emit_token(Token::Text(mark));
        (self.emit)(Token::Boundary);
    }

    fn end_sentence(&mut self) {
        if std::mem::take(&mut self.in_sentence) {
            (self.emit)(Token::SentenceEnd);
        }
    }

    /// The fast path: a word that no rule applies to.
    #[inline]
    fn scan_ascii_word(&mut self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let (mut end, mut stretched) = (start, false);
        let (mut last, mut second_last) = (0, 0);
        while let Some(letter @ 1..) =
            bytes.get(end).map(|&b| characters::ASCII_LOWERCASE[b as usize])
        {
            stretched |= (letter == last) & (letter == second_last);
            (second_last, last) = (last, letter);
            end += 1;
        }
        let is_delimited = matches!(bytes[end..], [b' ' | b',' | b'!', ..] | [b'.', b' ', ..]);
        let word = &self.text[start..end];
        if !is_delimited || stretched || needs_slow_path(word) {
            return self.scan_word(start);
        }
        self.emit_token(Token::Text(word));
        end + usize::from(bytes[end] == b' ')
    }

    fn scan_token(&mut self, start: usize) -> usize {
        let text = self.text;
        let (class, next) = classify_char(text, start);
        if class == CharClass::Punctuation
            && let Some(end) = match_detached_contraction(text, start, next)
        {
            self.emit_word_parts(&format!("'{}", &text[next..end]));
            return end;
        }
        let placeholder = match class {
            CharClass::Letter => return self.scan_word(start),
            CharClass::Space | CharClass::Mark | CharClass::Joiner => {
                let end = skip_while(text, next, |class| class == CharClass::Space);
                if text[start..end].bytes().filter(|&b| b == b'\n').count() > 1 {
                    self.end_sentence();
                } else if text[start..end].contains('\u{2029}') {
                    (self.emit)(Token::Boundary);
                }
                return end;
            }
            CharClass::Ideograph => {
                let end = skip_while(text, next, |class| class == CharClass::Mark);
                self.emit_token(Token::Text(&text[start..end]));
                return end;
            }
            _ => placeholders::match_emoji(text, start)
                .or_else(|| placeholders::match_emoticon(text, start))
                .map(|end| (EMOTICON, end))
                .or_else(|| Some((NUMBER, placeholders::match_number(text, start)?))),
        };
        let Some((token, end)) = placeholder else {
            return self.scan_punctuation(start, next);
        };
        self.emit_token(token);
        end
    }

    fn scan_word(&mut self, start: usize) -> usize {
        let text = self.text;
        if let Some(end) = placeholders::match_address(text, start, &mut self.host_search_end) {
            self.emit_token(URL);
            return end;
        }
        if let Some(end) = placeholders::match_emoticon(text, start) {
            self.emit_token(EMOTICON);
            return end;
        }
        if let Some(end) = match_initials(text, start) {
            self.emit_token(Token::Text(&text[start..end]));
            return end;
        }
        let end = characters::find_word_end(text, start);
        let word = &text[start..end];
        if word.is_ascii() && !word.contains('`') || !word.contains(is_apostrophe) && is_nfc(word) {
            self.emit_word_parts(word);
        } else {
            let straighten = |c| if is_apostrophe(c) { '\'' } else { c };
            self.emit_word_parts(&word.nfc().map(straighten).collect::<String>());
        }
        end
    }

    fn emit_word_parts(&mut self, word: &str) {
        if word.eq_ignore_ascii_case("cannot") {
            self.emit_token(Token::Text(&word[..3]));
            return self.emit_token(Token::Text(&word[3..]));
        }
        // Two contractions can follow one another, as in "shouldn't've".
        let (rest, last) = split_contraction(word);
        let (stem, first) = split_contraction(rest);
        let shortened = stretched::shorten_stretched_word(stem);
        for part in [shortened.as_deref().unwrap_or(stem), first, last] {
            if !part.is_empty() {
                self.emit_token(Token::Text(part));
            }
        }
    }

    /// Scans the punctuation mark at `start..next` and its repetitions.
    fn scan_punctuation(&mut self, start: usize, next: usize) -> usize {
        let text = self.text;
        let mark = &text[start..next];
        let mut end = characters::find_repeats_end(text, start, next);
        match mark {
            "." | "。" if end > next => self.emit_boundary("..."),
            "…" => self.emit_boundary("..."),
            "." if ends_abbreviation(text, start) => self.emit_token(Token::Text(mark)),
            "." | "。" | "।" | "؟" | "۔" => end = self.scan_sentence_end(mark, end),
            "!" | "?" | "！" | "？" => {
                let run = text[end..].trim_start_matches(['!', '?', '！', '？']);
                let run = &text[end..text.len() - run.len()];
                let other = run.matches(|c| !mark.starts_with(c)).next();
                if other.is_some() {
                    self.emit_token(Token::Text(mark));
                }
                end = self.scan_sentence_end(other.unwrap_or(mark), end + run.len());
            }
            _ if mark.starts_with(is_terminator) => self.emit_boundary(mark),
            _ => self.emit_token(Token::Text(characters::straighten_quote(mark))),
        }
        end
    }

    /// Emits `mark`, then the closing quotes and brackets at `end`, and ends the sentence.
    fn scan_sentence_end(&mut self, mark: &str, mut end: usize) -> usize {
        self.emit_token(Token::Text(mark));
        while self.text[end..].starts_with(CLOSING_MARKS) {
            let (_, next) = classify_char(self.text, end);
            self.emit_token(Token::Text(characters::straighten_quote(&self.text[end..next])));
            end = characters::find_repeats_end(self.text, end, next);
        }
        self.end_sentence();
        end
    }
}

/// Whether this is "cannot", or may be an emoticon such as "xD".
#[inline]
fn needs_slow_path(word: &str) -> bool {
    matches!(word.as_bytes(), [b'x' | b'X', ..]) || word.eq_ignore_ascii_case("cannot")
}

/// The end of two or more single letters with periods, as in "U.S." and "a.m".
fn match_initials(text: &str, start: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let is_single_letter = |offset| {
        bytes.get(offset).is_some_and(u8::is_ascii_alphabetic) && !is_word_char_at(text, offset + 1)
    };
    let mut last = start;
    while is_single_letter(last) && bytes.get(last + 1) == Some(&b'.') && is_single_letter(last + 2)
    {
        last += 2;
    }
    (last > start).then(|| last + 1 + usize::from(bytes.get(last + 1) == Some(&b'.')))
}

/// The end of the "'s" in "1990's" or "(Nike)'s", whose apostrophe would be `start..next`.
fn match_detached_contraction(text: &str, start: usize, next: usize) -> Option<usize> {
    let found = text[start..].starts_with(is_apostrophe) && text[next..].starts_with(['s', 'S']);
    (found && !is_word_char_at(text, next + 1) && !text[next + 1..].starts_with(is_apostrophe))
        .then_some(next + 1)
}

/// The word without its contraction, and the contraction. Either can be empty.
fn split_contraction(word: &str) -> (&str, &str) {
    let split = |suffix: &&str| {
        let (stem, rest) = word.split_at_checked(word.len().checked_sub(suffix.len())?)?;
        rest.eq_ignore_ascii_case(suffix).then_some((stem, rest))
    };
    CONTRACTIONS.iter().find_map(split).unwrap_or((word, ""))
}
