//! Shortens stretched words, such as "goooood", to their standard spelling.
//!
//! A word is stretched when a letter comes three times in a row. If it can be shortened to a
//! listed word with a double letter, it is that word. Otherwise each stretched letter becomes
//! single, except where English spelling suggests two. Only scripts that have case are shortened,
//! since in others a repeated character is often a repeated syllable.

use super::doubled::{SUFFIXES, WORDS};

/// Returns the standard spelling of a stretched word, preserving its case.
pub(super) fn shorten_stretched_word(word: &str) -> Option<String> {
    if !iter_runs(word).any(|run| run.is_stretched()) || word.contains(char::is_numeric) {
        return None;
    }
    if iter_runs(word).nth(1).is_none() {
        // "www", "III" and "AAA" are words, and "mmmmm" is "mmm".
        return Some(word.chars().take(3).collect());
    }
    find_listed_word(word)
        .or_else(|| (!is_numeral_or_size(word)).then(|| shorten_by_spelling_rules(word)))
}

/// A maximal run of one letter, ignoring case.
struct Run<'a> {
    letter: char,
    len: usize,
    text: &'a str,
}

impl Run<'_> {
    fn is_stretched(&self) -> bool {
        self.len >= 3 && self.letter.is_lowercase()
    }
}

fn iter_runs(mut word: &str) -> impl Iterator<Item = Run<'_>> {
    let lower = |c: char| match c.is_ascii() {
        true => c.to_ascii_lowercase(),
        false => c.to_lowercase().next().unwrap_or(c),
    };
    std::iter::from_fn(move || {
        let mut characters = word.chars();
        let letter = lower(characters.next()?);
        let rest = characters.as_str().trim_start_matches(|c| lower(c) == letter);
        let text = &word[..word.len() - rest.len()];
        word = rest;
        let len = text.chars().count();
        Some(Run { letter, len, text })
    })
}

/// Finds the listed word, with an optional suffix, that `word` can be shortened to.
fn find_listed_word(word: &str) -> Option<String> {
    const MAX_RUNS: usize = 20;
    let initial = word.as_bytes()[0].to_ascii_lowercase().checked_sub(b'a')?;
    let stems = WORDS.get(usize::from(initial))?.split(' ');
    let word_runs: Vec<_> = iter_runs(word).take(MAX_RUNS).collect();
    let shorten = |stem: &str, suffix: &str| {
        let stem = match suffix.starts_with('e') || suffix == "ing" && !stem.ends_with("ee") {
            true => stem.strip_suffix('e').unwrap_or(stem),
            false => stem,
        };
        let mut letters = stem.chars().chain(suffix.chars()).peekable();
        let mut shortened = String::new();
        for run in &word_runs {
            let expected_len = std::iter::from_fn(|| letters.next_if_eq(&run.letter)).count();
            if !(1..=run.len).contains(&expected_len) {
                return None;
            }
            shortened.extend(run.text.chars().take(expected_len));
        }
        letters.next().is_none().then_some(shortened)
    };
    let begins_word = |stem: &&str| {
        let letters = stem.trim_end_matches('e').as_bytes().chunk_by(u8::eq);
        (letters.zip(&word_runs)).all(|(same, run)| char::from(same[0]) == run.letter)
    };
    let stems: Vec<_> = stems.filter(begins_word).collect();
    // "feeeell" fits both "feel" and "fell", and only the second keeps the double that was typed.
    let keeps_doubles = |form: &String| {
        iter_runs(form).zip(&word_runs).all(|(kept, run)| run.len > 2 || kept.len == run.len)
    };
    let shorten_with_suffix = |suffix: &&str| {
        let forms = stems.iter().filter_map(|stem| shorten(stem, suffix));
        forms.min_by_key(|form| !keeps_doubles(form))
    };
    SUFFIXES.iter().find_map(shorten_with_suffix)
}

/// Whether `word` is a Roman numeral or a clothing size, such as "viii" or "XXXL".
fn is_numeral_or_size(word: &str) -> bool {
    word.len() <= 8
        && iter_runs(word).all(|run| match run.letter {
            'i' | 'x' => run.len <= 3,
            'v' | 'l' => run.len == 1,
            _ => false,
        })
}

fn shorten_by_spelling_rules(word: &str) -> String {
    let is_vowel = |letter| "aeiouy".contains(letter);
    let stretched_once = iter_runs(word).filter(Run::is_stretched).count() == 1;
    let mut shortened = String::new();
    let mut before = [' '; 2];
    let mut rest = word;
    for run in iter_runs(word) {
        let head = word.len() - rest.len();
        rest = &rest[run.text.len()..];
        // A tripled consonant is more often a typo for a double letter than emphasis.
        let is_typo = stretched_once && run.len == 3 && "bcdfglmnprstz".contains(run.letter);
        let opens_syllable = |next: Run| is_vowel(next.letter) || "lr".contains(next.letter);
        let kept = match (before, run.letter) {
            (_, 'a' | 'i' | 'u' | 'y') => 1,
            _ if !run.is_stretched() => run.len,
            // The boundary within a German compound: "Schifffahrt".
            (_, 'f' | 'l' | 's' | 't') if is_typo && head >= 3 && rest.len() >= 4 => 3,
            ([_, 'a' | 'u'], 'l') if iter_runs(rest).map(|run| run.letter).eq(['y']) => 2,
            (['l' | 'n', 'e'], 's') if head >= 5 && rest.is_empty() => 2,
            ([_, last], _)
                if is_typo
                    && is_vowel(last)
                    && iter_runs(rest).next().is_some_and(opens_syllable) =>
            {
                2
            }
            _ => 1,
        };
        shortened.extend(run.text.chars().take(kept));
        before = [before[1], run.letter];
    }
    shortened
}
