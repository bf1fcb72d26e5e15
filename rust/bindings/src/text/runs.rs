//! Counting n-grams in runs, which are arrays of bytes.

use fastig_core::text::runs::{self, RowLabels, RunOptions};
use fastig_core::{Basis, CountOptions};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use super::copy_array;
use super::corpus::Corpus;
use super::options::{LimitOptions, NgramOptions};
use crate::call::run;
use crate::{call::Array, counting::Table};

fn get_basis(tokens: bool) -> Basis {
    match tokens {
        true => Basis::Tokens,
        false => Basis::Documents,
    }
}

#[pyfunction]
#[pyo3(signature = (
    corpus, ngrams, *, codes, n_classes, weights, tokens, present_above, binary, n_buckets, threads
))]
#[expect(clippy::too_many_arguments, reason = "Python passes them by keyword")]
pub fn count_runs<'py>(
    py: Python<'py>,
    corpus: &Corpus,
    ngrams: NgramOptions,
    codes: PyReadonlyArray1<'py, u32>,
    n_classes: usize,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    tokens: bool,
    present_above: f64,
    binary: bool,
    n_buckets: usize,
    threads: usize,
) -> PyResult<Vec<Array<'py, u8>>> {
    let (codes, weights) = (&copy_array(&codes)?, weights.as_ref().map(copy_array).transpose()?);
    let counting =
        CountOptions { basis: get_basis(tokens), present_above, weights: weights.as_deref() };
    let (rows, options) = (RowLabels { codes, n_classes }, RunOptions { counting, binary });
    let ngrams = ngrams.into_core()?;
    let runs = run(py, threads, |workers| {
        runs::count_runs(&corpus.0, ngrams, rows, options, n_buckets, workers)
    })?;
    Ok(runs.into_iter().map(|run| run.into_pyarray(py)).collect())
}

#[pyfunction]
pub fn merge_runs<'py>(
    py: Python<'py>,
    runs: Vec<PyReadonlyArray1<'py, u8>>,
    classes: Option<Vec<Vec<usize>>>,
    n_classes: usize,
    limits: LimitOptions,
) -> PyResult<Array<'py, u8>> {
    let runs = (runs.iter().map(|run| run.as_slice())).collect::<Result<Vec<_>, _>>()?;
    let merged = run(py, 1, |workers| {
        runs::merge(&runs, classes.as_deref(), n_classes, &limits.into_core(), workers)
    })?;
    Ok(merged.into_pyarray(py))
}

#[pyfunction]
pub fn tabulate_run<'py>(
    bytes: PyReadonlyArray1<'py, u8>,
    documents: Vec<f64>,
    tokens: bool,
) -> PyResult<(Table, Array<'py, u8>, Array<'py, usize>)> {
    let (py, bytes) = (bytes.py(), bytes.as_slice()?);
    let table =
        run(py, 1, |workers| runs::tabulate(bytes, &documents, get_basis(tokens), workers))?;
    let (names, starts) = (table.names.into_pyarray(py), table.starts.into_pyarray(py));
    Ok((Table(table.counts), names, starts))
}
