//! Matchers for addresses, emoticons, emoji and numbers. Each returns the end offset of a match at
//! `start`.

use super::characters::{CharClass, classify_char, find_repeats_end, is_word_char_at, skip_while};

const SCHEMES: [&str; 4] = ["http://", "https://", "ftp://", "www."];
/// Top-level domains that are not English words, so that "good.it" remains two sentences.
const DOMAINS: [&str; 6] = [".com", ".org", ".net", ".edu", ".gov", ".co.uk"];
const EMOTICONS: [&str; 16] = [
    "^_^", "^-^", "^.^", "^^", "-_-", "-.-", ">_<", ">.<", "*_*", "T_T", "o_O", "O_o", "o_o",
    "O_O", "</3", "\\o/",
];
const NUMBER_SEPARATORS: [&str; 12] =
    [".", ",", ":", "/", "-", "–", "⁄", "'", "’", "x", " - ", " – "];
const NUMBER_SUFFIXES: [&str; 5] = ["st", "nd", "rd", "th", "s"];

fn starts_with_ignore_case(text: &str, prefix: &str) -> bool {
    let head = text.as_bytes().get(..prefix.len());
    head.is_some_and(|head| head.eq_ignore_ascii_case(prefix.as_bytes()))
}

fn follows_space(text: &str, offset: usize) -> bool {
    offset == 0 || text.as_bytes()[offset - 1].is_ascii_whitespace()
}

/// A web or e-mail address. A failed search moves `host_search_end`, which keeps "a-a-a-…" linear.
pub(super) fn match_address(
    text: &str,
    start: usize,
    host_search_end: &mut usize,
) -> Option<usize> {
    let rest = &text[start..];
    let is_scheme = |s: &&str| starts_with_ignore_case(rest, s) && is_word_char_at(rest, s.len());
    if SCHEMES.iter().any(is_scheme) {
        return Some(find_path_end(text, start));
    }
    if start < *host_search_end {
        return None;
    }
    let bytes = rest.as_bytes();
    let (mut len, mut is_email, mut host_len) = (0, false, None);
    loop {
        let label = bytes[len..].iter().take_while(|b| b.is_ascii_alphanumeric());
        let (label_start, host) = (len, &rest[..len + label.count()]);
        len = host.len();
        let is_last_label = label_start > 0 && bytes[label_start - 1] == b'.';
        if is_last_label && (is_email || DOMAINS.iter().any(|domain| host.ends_with(domain))) {
            host_len = Some(len).filter(|&len| !is_word_char_at(rest, len)).or(host_len);
        }
        match bytes[len..] {
            [separator @ (b'.' | b'-' | b'_' | b'@'), next, ..] if next.is_ascii_alphanumeric() => {
                is_email |= separator == b'@';
                len += 1;
            }
            _ => break,
        }
    }
    *host_search_end = start + len;
    let end = start + host_len?;
    Some(match text[end..].starts_with('/') {
        true => find_path_end(text, end),
        false => end,
    })
}

/// Returns the end offset of a URL, excluding trailing punctuation.
fn find_path_end(text: &str, mut offset: usize) -> usize {
    let mut end = offset;
    loop {
        let next = classify_char(text, offset).1;
        match text.as_bytes().get(offset) {
            Some(b'/' | b'=') => end = next,
            Some(b'<' | b'>' | b'"') => return end,
            Some(byte) if byte.is_ascii_punctuation() => {}
            _ if is_word_char_at(text, offset) => end = next,
            _ => return end,
        }
        offset = next;
    }
}

/// A face or a heart made of ASCII characters.
pub(super) fn match_emoticon(text: &str, start: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let spaced = follows_space(text, start);
    let run = |offset| find_repeats_end(text, start + offset, start + offset + 1);
    let end = match bytes[start..] {
        [b':' | b';' | b'=', ref rest @ ..] => {
            let mouth = match rest {
                [b'\'', b'-', ..] => 3,
                [b'-' | b'\'' | b'^', ..] | [b'o', b')' | b'(', ..] => 2,
                _ => 1,
            };
            match bytes.get(start + mouth)? {
                b')' => return Some(run(mouth)),
                b'(' | b']' | b'[' | b'D' | b'P' | b'p' | b'O' | b'o' | b'|' => run(mouth),
                b'/' | b'\\' | b'S' | b's' | b'*' | b'd' if spaced || mouth > 1 => run(mouth),
                _ => return None,
            }
        }
        [b'<', b'3', ..] => run(1),
        [b'x' | b'X', b'D', ..] => run(1),
        [b'(', b':' | b';', ..] if spaced => start + 2,
        [b'(', b'-', b':' | b';', ..] => start + 3,
        [b'^' | b'-' | b'>' | b'<' | b'*' | b'\\' | b'T' | b'o' | b'O', ..] => {
            start + EMOTICONS.iter().find(|face| text[start..].starts_with(**face))?.len()
        }
        _ => return None,
    };
    (!is_word_char_at(text, end)).then_some(end)
}

/// An emoji with its repetitions. A flag, a keycap or a joined sequence is one emoji.
pub(super) fn match_emoji(text: &str, start: usize) -> Option<usize> {
    let end = match_single_emoji(text, start)?;
    let mut last = end;
    while text[last..].starts_with(&text[start..end])
        && match_single_emoji(text, last) == Some(last + end - start)
    {
        last += end - start;
    }
    Some(last)
}

fn match_single_emoji(text: &str, start: usize) -> Option<usize> {
    let is_regional_indicator =
        |offset: usize| text[offset..].starts_with(|c| ('🇦'..='🇿').contains(&c));
    let (class, mut end) = classify_char(text, start);
    if class != CharClass::Emoji && !text[end..].starts_with("\u{fe0f}\u{20e3}") {
        return None;
    }
    if is_regional_indicator(start) && is_regional_indicator(end) {
        end = classify_char(text, end).1;
    }
    loop {
        end = skip_while(text, end, |class| class == CharClass::Mark);
        match classify_char(text, skip_while(text, end, |class| class == CharClass::Joiner)) {
            (CharClass::Emoji, next) if text[end..].starts_with('\u{200d}') => end = next,
            _ => return Some(end),
        }
    }
}

/// Groups of digits and their separators: "1,200.50", "10:30-11", "1 1/2", "5'4", ".5", "2nd".
pub(super) fn match_number(text: &str, start: usize) -> Option<usize> {
    let match_digits = |offset| {
        Some(skip_while(text, offset, |class| class == CharClass::Digit))
            .filter(|&end| end > offset)
    };
    let bytes = text.as_bytes();
    let has_leading_point = bytes[start] == b'.' && follows_space(text, start);
    let mut end = match_digits(start + usize::from(has_leading_point))?;
    loop {
        let rest = &text[end..];
        let mut separators =
            NUMBER_SEPARATORS.iter().filter(|separator| rest.starts_with(**separator));
        let fraction_next = matches!(rest.as_bytes(), [b' ', b'1'..=b'9', b'/', b'1'..=b'9', ..])
            || rest.starts_with(' ')
                && rest[1..].starts_with(|c| matches!(c, '¼'..='¾' | '⅐'..='⅞'));
        let next_group_end = match fraction_next {
            true => match_digits(end + 1),
            false => separators.find_map(|separator| match_digits(end + separator.len())),
        };
        match next_group_end {
            Some(next) => end = next,
            None => {
                let is_suffix =
                    |s: &&str| starts_with_ignore_case(rest, s) && !is_word_char_at(rest, s.len());
                return Some(end + NUMBER_SUFFIXES.into_iter().find(is_suffix).map_or(0, str::len));
            }
        }
    }
}
