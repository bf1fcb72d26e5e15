//! The tokenizer's options, and dispatch to the implementation of each rule.

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;

use super::reviews::{self, Token};
use super::sentences::{SentenceEnds, SentenceSplitter, is_terminator, split_sentences};
use super::sink::TokenSink;
use super::unicode::{is_space, to_lowercase, to_nfc};
use super::words::{self, SklearnTokenizer};
use crate::error::ensure;
use crate::{Error, Result};

/// One input text.
#[derive(Debug)]
pub enum Text<'a> {
    /// Untokenized text.
    Raw(Cow<'a, str>),
    /// Tokens from the caller. Empty ones are dropped. A token that consists of terminators ends a
    /// sentence.
    Tokens(Vec<Cow<'a, str>>),
    /// The tokens of each sentence.
    Sentences(Vec<Vec<Cow<'a, str>>>),
}

impl Text<'_> {
    pub(crate) fn byte_len(&self) -> usize {
        let count_bytes = |token: &Cow<'_, str>| token.len() + 1;
        match self {
            Self::Raw(text) => text.len(),
            Self::Tokens(tokens) => tokens.iter().map(count_bytes).sum(),
            Self::Sentences(sentences) => sentences.iter().flatten().map(count_bytes).sum(),
        }
    }
}

/// The unit of an n-gram.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Analyzer {
    /// Words, joined by spaces in its name.
    Word,
    /// Characters of the text, including the spaces between words.
    Char,
    /// Characters of one word, padded with a space on each side. A word that is shorter than the
    /// minimum length is one n-gram, as in scikit-learn.
    CharWithinWord,
}

impl Analyzer {
    /// The analyzer whose [`Self::get_name`] is `name`.
    pub fn from_name(name: &str) -> Result<Self> {
        let mut analyzers = [Self::Word, Self::Char, Self::CharWithinWord].into_iter();
        (analyzers.find(|analyzer| analyzer.get_name() == name))
            .ok_or_else(|| Error::Invalid(format!("unknown analyzer {name:?}")))
    }

    /// Its name in Python and in files.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Word => "word",
            Self::Char => "char",
            Self::CharWithinWord => "char_wb",
        }
    }
}

/// The definition of a word.
pub enum TokenRule {
    /// Words in any script, letters of the scripts without spaces, and emoji.
    Words,
    /// Informal English: normalised, with its punctuation, and with placeholders such as `URL`.
    Reviews,
    /// The tokens of scikit-learn's `CountVectorizer`.
    Sklearn(SklearnTokenizer),
    /// The matches of a regular expression, or of its one group.
    Pattern(Regex),
    /// The caller's tokens, from [`Text::Tokens`]. A raw text is one token.
    Pretokenized,
}

impl TokenRule {
    /// The rule for Python's option `tokenizer`. Only `"sklearn"` uses `unicode_version`.
    pub fn from_name_or_pattern(tokenizer: &str, unicode_version: &str) -> Result<Self> {
        Ok(match tokenizer {
            "words" => Self::Words,
            "reviews" => Self::Reviews,
            "sklearn" => Self::from_sklearn(unicode_version),
            "pretokenized" => Self::Pretokenized,
            pattern => Self::from_pattern(pattern)?,
        })
    }

    /// scikit-learn's rule, in a Python whose Unicode tables have this version, such as `14.0`.
    pub fn from_sklearn(unicode_version: &str) -> Self {
        Self::Sklearn(SklearnTokenizer::new(unicode_version))
    }

    /// The rule for a regular expression.
    pub fn from_pattern(pattern: &str) -> Result<Self> {
        let regex = Regex::new(pattern).map_err(|error| {
            // A syntax error has several lines, of which the last is the cause.
            let error = error.to_string();
            let cause = error.rsplit("\nerror: ").next().unwrap_or_default();
            let hint = match cause.ends_with("not supported") {
                true => ", except in a compiled pattern of the Python API",
                false => "",
            };
            Error::Invalid(format!(
                "tokenizer {pattern:?} is not a supported regular expression: {cause}{hint}"
            ))
        })?;
        let groups = regex.captures_len() - 1;
        ensure!(
            groups <= 1,
            "tokenizer {pattern:?} has {groups} capturing groups, and only one can be the token. \
             Write the others as (?:...)"
        );
        Ok(Self::Pattern(regex))
    }
}

/// Splits texts into words or characters.
pub struct Tokenizer {
    /// The definition of a word. For characters, it only determines whether the text is converted
    /// to NFC.
    pub rule: TokenRule,
    /// Whether tokens are words or characters.
    pub analyzer: Analyzer,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Tokenizer {
    /// Returns the tokens of each sentence in their original case, as input for a tagger.
    pub fn split_for_tagger(&self, text: &Text<'_>) -> Vec<Vec<String>> {
        let mut sentences = SentenceCollector(vec![Vec::new()]);
        self.tokenize(text, true, &mut sentences);
        sentences.0.retain(|sentence| !sentence.is_empty());
        sentences.0
    }

    /// Passes the tokens to `sink`, with a gap between sentences unless `cross_boundaries`.
    pub(crate) fn tokenize(
        &self,
        text: &Text<'_>,
        cross_boundaries: bool,
        sink: &mut impl TokenSink,
    ) {
        let text = match text {
            Text::Raw(text) => self.normalize_unicode(Cow::Borrowed(text)),
            Text::Tokens(tokens) => return emit_tokens(tokens, !cross_boundaries, sink),
            Text::Sentences(sentences) => {
                for tokens in sentences {
                    emit_tokens(tokens, false, sink);
                    if !cross_boundaries {
                        sink.push_gap();
                    }
                }
                return;
            }
        };
        match (self.analyzer, &self.rule) {
            (Analyzer::Char, _) => emit_characters(&self.fold_case(&text), sink),
            (Analyzer::CharWithinWord, _) => emit_padded_characters(&self.fold_case(&text), sink),
            (_, TokenRule::Words) if cross_boundaries => words::tokenize(&text, sink),
            (_, TokenRule::Words) => {
                let mut splitter = SentenceSplitter::new(sink, SentenceEnds::new(&text));
                words::tokenize(&text, &mut splitter);
            }
            (_, TokenRule::Reviews) => emit_review_tokens(&text, cross_boundaries, sink),
            // Only these two letters make lowercasing a word differ from lowercasing the whole
            // text.
            (_, TokenRule::Sklearn(words))
                if !text.is_ascii() && (text.contains('Σ') || text.contains('İ')) =>
            {
                words.tokenize(&self.fold_case(&text), sink);
            }
            (_, TokenRule::Sklearn(words)) => words.tokenize(&text, sink),
            (_, TokenRule::Pretokenized) => sink.push_word(&text, 0..text.len()),
            (_, TokenRule::Pattern(regex)) if cross_boundaries => {
                emit_matches(regex, &text, &self.fold_case(&text), sink);
            }
            (_, TokenRule::Pattern(regex)) => {
                // Matches index the lower-cased text, whose length can differ outside ASCII.
                let ends = split_sentences(&text).scan(0, |end, sentence| {
                    *end += match sentence.is_ascii() {
                        true => sentence.len(),
                        false => self.fold_case(sentence).len(),
                    };
                    Some(*end)
                });
                let mut splitter = SentenceSplitter::new(sink, ends);
                emit_matches(regex, &text, &self.fold_case(&text), &mut splitter);
            }
        }
    }

    /// Returns the canonical spelling of a token, independent of its case and Unicode form.
    pub(crate) fn normalize_spelling<'a>(&self, token: &'a str) -> Cow<'a, str> {
        match self.rule {
            TokenRule::Words if !token.is_ascii() => {
                let normalized = words::normalize_word(&self.fold_case(token));
                self.normalize_unicode(normalized.into())
            }
            _ => self.normalize_unicode(self.fold_case(token)),
        }
    }

    fn normalize_unicode<'a>(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        match self.rule {
            TokenRule::Sklearn(_) => text,
            _ => to_nfc(text),
        }
    }

    fn fold_case<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.lowercase {
            true => to_lowercase(text),
            false => text.into(),
        }
    }
}

fn emit_tokens(tokens: &[Cow<'_, str>], split_at_terminators: bool, sink: &mut impl TokenSink) {
    for token in tokens.iter().filter(|token| !token.is_empty()) {
        sink.push_word(token, 0..token.len());
        if split_at_terminators && token.chars().all(is_terminator) {
            sink.push_gap();
        }
    }
}

fn emit_review_tokens(text: &str, cross_boundaries: bool, sink: &mut impl TokenSink) {
    reviews::tokenize(text, &mut |token| match token {
        Token::Text(word) => {
            // Most words are substrings of `text`, which enables the sink's 16-byte loads.
            match word.as_ptr().addr().wrapping_sub(text.as_ptr().addr()) {
                start if start < text.len() => sink.push_word(text, start..start + word.len()),
                _ => sink.push_word(word, 0..word.len()),
            }
        }
        Token::Placeholder(name) => sink.push_verbatim(name, 0..name.len()),
        Token::SentenceEnd | Token::Boundary => {
            if token == Token::SentenceEnd {
                sink.end_sentence();
            }
            if !cross_boundaries {
                sink.push_gap();
            }
        }
    });
}

/// The pattern matches `lowered`, as in scikit-learn. If possible, a token keeps its case in
/// `text`.
fn emit_matches(regex: &Regex, text: &str, lowered: &str, sink: &mut impl TokenSink) {
    let mut emit = |range: Range<usize>| match text.get(range.clone()) {
        _ if range.is_empty() => {}
        Some(cased) if cased.eq_ignore_ascii_case(&lowered[range.clone()]) => {
            sink.push_word(text, range);
        }
        _ => sink.push_word(lowered, range),
    };
    match regex.captures_len() {
        1 => (regex.find_iter(lowered)).for_each(|found| emit(found.range())),
        _ => (regex.captures_iter(lowered))
            .filter_map(|groups| groups.get(1))
            .for_each(|found| emit(found.range())),
    }
}

/// Emits every character, and one space for a run of two or more, as scikit-learn does.
fn emit_characters(text: &str, sink: &mut impl TokenSink) {
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let after_spaces = rest.trim_start_matches(is_space);
        if rest.len() - after_spaces.len() > first.len_utf8() {
            sink.push_verbatim(" ", 0..1);
            rest = after_spaces;
        } else {
            sink.push_verbatim(rest, 0..first.len_utf8());
            rest = &rest[first.len_utf8()..];
        }
    }
}

fn emit_padded_characters(text: &str, sink: &mut impl TokenSink) {
    for word in text.split(is_space).filter(|word| !word.is_empty()) {
        sink.push_verbatim(" ", 0..1);
        emit_characters(word, sink);
        sink.push_verbatim(" ", 0..1);
        sink.push_gap();
    }
}

struct SentenceCollector(Vec<Vec<String>>);

impl TokenSink for SentenceCollector {
    fn push_word(&mut self, text: &str, range: Range<usize>) {
        let sentence = self.0.last_mut().expect("one sentence is always open");
        sentence.push(text[range].into());
    }

    fn push_verbatim(&mut self, text: &str, range: Range<usize>) {
        self.push_word(text, range);
    }

    fn end_sentence(&mut self) {
        self.0.push(Vec::new());
    }
}
