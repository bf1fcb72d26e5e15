//! Tokenising, n-grams and Brown clusters.

mod builder;
mod clusters;
mod corpus;
mod options;
mod runs;
mod vocabulary;

use std::borrow::Cow;

use fastig_core::text::StringInterner;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

pub use self::builder::{PyText, borrow_texts};
pub use self::vocabulary::Vectorizer;
use crate::call::{convert_error, copy_array};

/// The version of the pickled state. Increment it when any `__getnewargs__` here changes.
const PICKLE_FORMAT: u32 = 1;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("STEMMERS", fastig_core::text::list_stemmers().collect::<Vec<_>>())?;
    module.add("MAX_CLUSTERS", fastig_core::text::MAX_CLUSTERS)?;
    module.add_function(wrap_pyfunction!(runs::count_runs, module)?)?;
    module.add_function(wrap_pyfunction!(runs::merge_runs, module)?)?;
    module.add_function(wrap_pyfunction!(runs::tabulate_run, module)?)?;
    module.add_function(wrap_pyfunction!(builder::split_sentences, module)?)?;
    module.add_class::<clusters::Clusters>()?;
    module.add_class::<builder::Tokenizer>()?;
    module.add_class::<builder::CorpusBuilder>()?;
    module.add_class::<corpus::Corpus>()?;
    module.add_class::<Vectorizer>()?;
    module.add_class::<vocabulary::Vocabulary>()
}

fn check_format(format: u32) -> PyResult<()> {
    match format {
        PICKLE_FORMAT => Ok(()),
        _ => Err(PyValueError::new_err(format!(
            "this vectorizer was saved in format {format}, and this fastig reads format {PICKLE_FORMAT}. \
             Load it with the version that saved it, or fit it again"
        ))),
    }
}

/// Borrows a string's UTF-8, or copies it with U+FFFD for each lone surrogate.
fn to_utf8<'a>(string: &'a Bound<'_, PyString>) -> PyResult<Cow<'a, str>> {
    if let Ok(text) = string.to_str() {
        return Ok(text.into());
    }
    let encoded = string.call_method1("encode", ("utf-32-le", "surrogatepass"))?;
    let (codes, _) = encoded.cast::<PyBytes>()?.as_bytes().as_chunks();
    let character = |&code| char::from_u32(u32::from_le_bytes(code)).unwrap_or('\u{FFFD}');
    Ok(codes.iter().map(character).collect())
}

fn to_utf8_vec<'a>(strings: &'a [Bound<'_, PyString>]) -> PyResult<Vec<Cow<'a, str>>> {
    strings.iter().map(to_utf8).collect()
}

fn to_interner(words: &[Bound<'_, PyString>]) -> PyResult<StringInterner> {
    StringInterner::from_distinct(to_utf8_vec(words)?).map_err(convert_error)
}

fn to_list<'py>(py: Python<'py>, words: &StringInterner) -> PyResult<Bound<'py, PyList>> {
    PyList::new(py, words.iter())
}

/// Copies `indices`, each of which must be less than `len`.
fn copy_indices(indices: &PyReadonlyArray1<'_, usize>, len: usize) -> PyResult<Vec<usize>> {
    let indices = copy_array(indices)?;
    match indices.iter().find(|&&index| index >= len) {
        Some(index) => {
            Err(PyIndexError::new_err(format!("index {index} is out of range for {len} columns")))
        }
        None => Ok(indices),
    }
}
