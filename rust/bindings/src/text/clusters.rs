//! Brown clusters.

use fastig_core::text;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::corpus::Corpus;
use super::{PICKLE_FORMAT, check_format, copy_array, to_interner, to_list};
use crate::call::{convert_error, run};

#[pyclass(frozen, module = "fastig._core")]
pub struct Clusters(text::Clusters);

#[pymethods]
impl Clusters {
    #[new]
    fn unpickle(
        format: u32,
        words: Vec<Bound<'_, PyString>>,
        clusters: PyReadonlyArray1<'_, u32>,
    ) -> PyResult<Self> {
        check_format(format)?;
        let clusters = text::Clusters::from_parts(to_interner(&words)?, copy_array(&clusters)?);
        clusters.map(Self).map_err(convert_error)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (words, clusters) = self.0.as_parts();
        let clusters = PyArray1::from_slice(py, clusters);
        (PICKLE_FORMAT, to_list(py, words)?, clusters).into_pyobject(py)
    }

    #[staticmethod]
    fn fit(py: Python<'_>, corpus: &Corpus, n_clusters: usize, threads: usize) -> PyResult<Self> {
        run(py, threads, |workers| text::Clusters::fit(&corpus.0, n_clusters, workers)).map(Self)
    }

    fn apply(&self, py: Python<'_>, corpus: &Corpus, threads: usize) -> PyResult<Corpus> {
        run(py, threads, |workers| self.0.apply(&corpus.0, workers)).map(Corpus)
    }

    fn list_members(&self) -> Vec<(&str, &str)> {
        self.0.iter_members().collect()
    }
}
