//! Construction of a corpus from Python strings.

use std::sync::Arc;

use fastig_core::memory;
use fastig_core::text::{self, Analyzer, Normalizer, Text, TokenRule};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use super::corpus::Corpus;
use super::{to_utf8, to_utf8_vec};
use crate::call::{convert_error, run};

/// Keeps the strings alive while their bytes are read without the GIL.
#[derive(FromPyObject)]
pub enum PyText<'py> {
    Raw(Bound<'py, PyString>),
    Tokens(Vec<Bound<'py, PyString>>),
    Sentences(Vec<Vec<Bound<'py, PyString>>>),
}

impl PyText<'_> {
    fn borrow_text(&self) -> PyResult<Text<'_>> {
        Ok(match self {
            Self::Raw(text) => Text::Raw(to_utf8(text)?),
            Self::Tokens(tokens) => Text::Tokens(to_utf8_vec(tokens)?),
            Self::Sentences(sentences) => {
                let sentences = sentences.iter().map(|tokens| to_utf8_vec(tokens));
                Text::Sentences(sentences.collect::<PyResult<_>>()?)
            }
        })
    }
}

pub fn borrow_texts<'a>(texts: &'a [PyText<'_>]) -> PyResult<Vec<Text<'a>>> {
    let mut borrowed = memory::with_capacity(texts.len()).map_err(convert_error)?;
    for text in texts {
        borrowed.push(text.borrow_text()?);
    }
    Ok(borrowed)
}

#[pyfunction]
pub fn split_sentences<'py>(text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyList>> {
    let content = to_utf8(text)?;
    let sentences: Vec<_> = text::split_sentences(&content).collect();
    PyList::new(text.py(), sentences)
}

#[pyclass(frozen, module = "fastig._core")]
pub struct Tokenizer(pub Arc<Normalizer>);

#[pymethods]
impl Tokenizer {
    /// `rule` is a name or a regular expression, and `unicode_version` is Python's.
    #[new]
    #[pyo3(signature = (*, rule, unicode_version, analyzer, lowercase, stop_words, stemmer))]
    fn new(
        rule: &str,
        unicode_version: &str,
        analyzer: &str,
        lowercase: bool,
        stop_words: Vec<Bound<'_, PyString>>,
        stemmer: Option<&str>,
    ) -> PyResult<Self> {
        let tokenizer = text::Tokenizer {
            rule: TokenRule::from_name_or_pattern(rule, unicode_version).map_err(convert_error)?,
            analyzer: Analyzer::from_name(analyzer).map_err(convert_error)?,
            lowercase,
        };
        let normalizer = Normalizer::new(tokenizer, &to_utf8_vec(&stop_words)?, stemmer);
        Ok(Self(Arc::new(normalizer.map_err(convert_error)?)))
    }

    fn split_for_tagger(&self, py: Python<'_>, text: PyText<'_>) -> PyResult<Vec<Vec<String>>> {
        let text = text.borrow_text()?;
        run(py, 1, |_| Ok(self.0.tokenizer.split_for_tagger(&text)))
    }
}

#[pyclass(module = "fastig._core")]
pub struct CorpusBuilder(text::CorpusBuilder);

#[pymethods]
impl CorpusBuilder {
    #[new]
    fn new(tokenizer: &Tokenizer, cross_boundaries: bool) -> Self {
        Self(text::CorpusBuilder::new(tokenizer.0.clone(), cross_boundaries))
    }

    fn add_texts(
        &mut self,
        py: Python<'_>,
        texts: Vec<PyText<'_>>,
        tags: Option<Vec<Vec<String>>>,
        threads: usize,
    ) -> PyResult<()> {
        let borrowed = borrow_texts(&texts)?;
        run(py, threads, |workers| self.0.add_texts(&borrowed, tags.as_deref(), workers))
    }

    fn build(&mut self, py: Python<'_>, threads: usize) -> PyResult<Corpus> {
        run(py, threads, |workers| self.0.build(workers)).map(Corpus)
    }
}
