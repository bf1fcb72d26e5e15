//! Learning n-grams, naming them and counting them.

use std::sync::Arc;

use fastig_core::text::{self, CountMatrix, CountValue};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::builder::Tokenizer;
use super::corpus::Corpus;
use super::options::{LimitOptions, NgramOptions};
use super::{
    PICKLE_FORMAT, check_format, copy_array, copy_indices, to_interner, to_list, to_utf8_vec,
};
use crate::call::{convert_error, run};

/// Moves the buffers into numpy arrays without copying.
fn to_numpy_arrays<T: CountValue + Element>(
    py: Python<'_>,
    counts: CountMatrix<T>,
) -> PyResult<Bound<'_, PyTuple>> {
    let CountMatrix { matrix: csr, max_count } = counts;
    let (values, indices) = (csr.values.into_pyarray(py), csr.indices.into_pyarray(py));
    (values, indices, csr.indptr.into_pyarray(py), max_count).into_pyobject(py)
}

/// Evaluates `$body` with `$T` as the type that numpy calls `$dtype`.
macro_rules! with_count_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        match $dtype {
            "int32" => {
                type $T = i32;
                $body
            }
            "float32" => {
                type $T = f32;
                $body
            }
            "float64" => {
                type $T = f64;
                $body
            }
            _ => {
                type $T = i64;
                $body
            }
        }
    };
}

#[pyclass(frozen, module = "fastig._core")]
pub struct Vocabulary(Arc<text::Vocabulary>);

impl From<text::Vocabulary> for Vocabulary {
    fn from(vocabulary: text::Vocabulary) -> Self {
        Self(Arc::new(vocabulary))
    }
}

#[pymethods]
impl Vocabulary {
    #[new]
    fn unpickle(
        format: u32,
        words: Vec<Bound<'_, PyString>>,
        nodes: PyReadonlyArray1<'_, u32>,
        columns: PyReadonlyArray1<'_, u32>,
        ngrams: (String, usize, usize),
    ) -> PyResult<Self> {
        check_format(format)?;
        let (analyzer, min_length, max_length) = ngrams;
        let ngrams = NgramOptions { analyzer, min_length, max_length };
        let nodes = copy_array(&nodes)?.as_chunks().0.to_vec();
        let (words, columns) = (to_interner(&words)?, copy_array(&columns)?);
        let vocabulary = text::Vocabulary::from_parts(words, nodes, columns, ngrams.into_core()?);
        vocabulary.map(Self::from).map_err(convert_error)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (words, nodes, columns, ngrams) = self.0.as_parts();
        let nodes = PyArray1::from_slice(py, nodes.as_flattened());
        let columns = PyArray1::from_slice(py, columns);
        let (analyzer, lengths) = ngrams.as_parts();
        let ngrams = (analyzer.get_name(), *lengths.start(), *lengths.end());
        (PICKLE_FORMAT, to_list(py, words)?, nodes, columns, ngrams).into_pyobject(py)
    }

    #[staticmethod]
    fn from_terms(
        py: Python<'_>,
        terms: Vec<Bound<'_, PyString>>,
        ngrams: NgramOptions,
    ) -> PyResult<Self> {
        let (terms, ngrams) = (to_utf8_vec(&terms)?, ngrams.into_core()?);
        run(py, 1, |_| text::Vocabulary::from_terms(&terms, ngrams)).map(Self::from)
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        corpus: &Corpus,
        ngrams: NgramOptions,
        limits: LimitOptions,
        threads: usize,
    ) -> PyResult<Self> {
        let (ngrams, limits) = (ngrams.into_core()?, limits.into_core());
        run(py, threads, |workers| text::fit(&corpus.0, ngrams, &limits, workers)).map(Self::from)
    }

    #[staticmethod]
    fn fit_transform<'py>(
        py: Python<'py>,
        corpus: &Corpus,
        ngrams: NgramOptions,
        limits: LimitOptions,
        dtype: &str,
        threads: usize,
    ) -> PyResult<(Self, Bound<'py, PyTuple>)> {
        let (ngrams, limits) = (ngrams.into_core()?, limits.into_core());
        with_count_type!(dtype, T => {
            let (vocabulary, csr) = run(py, threads, |workers| {
                text::fit_transform::<T>(&corpus.0, ngrams, &limits, workers)
            })?;
            Ok((Self::from(vocabulary), to_numpy_arrays(py, csr)?))
        })
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        corpus: &Corpus,
        binary: bool,
        dtype: &str,
        threads: usize,
    ) -> PyResult<Bound<'py, PyTuple>> {
        with_count_type!(dtype, T => {
            let csr = run(py, threads, |workers| self.0.transform::<T>(&corpus.0, binary, workers));
            to_numpy_arrays(py, csr?)
        })
    }

    fn __len__(&self) -> usize {
        self.0.n_columns()
    }

    /// The lower bound of `ngram_range`.
    #[getter]
    fn min_length(&self) -> usize {
        let (.., ngrams) = self.0.as_parts();
        *ngrams.as_parts().1.start()
    }

    /// The upper bound of `ngram_range`.
    #[getter]
    fn max_length(&self) -> usize {
        let (.., ngrams) = self.0.as_parts();
        *ngrams.as_parts().1.end()
    }

    fn get_names<'py>(
        &self,
        py: Python<'py>,
        columns: PyReadonlyArray1<'_, usize>,
    ) -> PyResult<Bound<'py, PyArray1<Py<PyAny>>>> {
        let columns = copy_indices(&columns, self.0.n_columns())?;
        let mut names = fastig_core::memory::with_capacity(columns.len()).map_err(convert_error)?;
        let mut name = String::new();
        for batch in columns.chunks(1 << 16) {
            py.check_signals()?;
            names.extend(batch.iter().map(|&column| {
                self.0.write_name(column, &mut name);
                PyString::new(py, &name).into_any().unbind()
            }));
        }
        Ok(names.into_pyarray(py))
    }

    fn restrict(&self, py: Python<'_>, columns: PyReadonlyArray1<'_, usize>) -> PyResult<Self> {
        let columns = copy_indices(&columns, self.0.n_columns())?;
        run(py, 1, |_| self.0.restrict(&columns)).map(Self::from)
    }
}

#[pyclass(frozen, module = "fastig._core")]
pub struct Vectorizer(pub text::Vectorizer);

#[pymethods]
impl Vectorizer {
    #[new]
    #[pyo3(signature = (tokenizer, vocabulary, *, cross_boundaries, binary))]
    fn new(
        tokenizer: &Tokenizer,
        vocabulary: &Vocabulary,
        cross_boundaries: bool,
        binary: bool,
    ) -> Self {
        Self(text::Vectorizer::new(
            tokenizer.0.clone(),
            vocabulary.0.clone(),
            cross_boundaries,
            binary,
        ))
    }
}
