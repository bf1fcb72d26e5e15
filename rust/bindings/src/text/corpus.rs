//! Tokenised texts.

use fastig_core::text;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::{PICKLE_FORMAT, check_format, copy_array, to_interner, to_list};
use crate::call::{convert_error, run};

#[pyclass(frozen, module = "fastig._core")]
pub struct Corpus(pub text::Corpus);

#[pymethods]
impl Corpus {
    #[new]
    fn unpickle(
        format: u32,
        words: Vec<Bound<'_, PyString>>,
        tokens: PyReadonlyArray1<'_, u32>,
        starts: PyReadonlyArray1<'_, usize>,
        tagged: bool,
    ) -> PyResult<Self> {
        check_format(format)?;
        let (tokens, starts) = (copy_array(&tokens)?, copy_array(&starts)?);
        let corpus = text::Corpus::from_parts(to_interner(&words)?, tokens, starts, tagged);
        corpus.map(Self).map_err(convert_error)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (words, tokens, starts, tagged) = self.0.as_parts();
        let tokens = PyArray1::from_slice(py, tokens);
        let starts = PyArray1::from_slice(py, starts);
        (PICKLE_FORMAT, to_list(py, words)?, tokens, starts, tagged).into_pyobject(py)
    }

    fn __len__(&self) -> usize {
        self.0.n_rows()
    }

    fn get_words(&self, row: usize) -> PyResult<Vec<&str>> {
        match row < self.0.n_rows() {
            true => Ok(self.0.iter_words(row).collect()),
            false => Err(PyIndexError::new_err(row)),
        }
    }

    fn split_rows(&self, tokens: usize) -> Vec<(usize, usize)> {
        let split_rows = self.0.split_rows(tokens).into_iter();
        split_rows.map(|rows| (rows.start, rows.end)).collect()
    }

    fn group_rows(
        &self,
        py: Python<'_>,
        rows: PyReadonlyArray1<'_, usize>,
        sizes: PyReadonlyArray1<'_, usize>,
    ) -> PyResult<Self> {
        let (rows, sizes) = (copy_array(&rows)?, copy_array(&sizes)?);
        run(py, 1, |workers| self.0.group_rows(&rows, &sizes, workers)).map(Self)
    }
}
