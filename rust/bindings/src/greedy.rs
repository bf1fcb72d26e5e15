//! Greedy selection, and information gain within strata.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use fastig_core::greedy::{self, Criterion, GreedyOptions, GroupedMatrix, Regression};
use fastig_core::{Error, Ranked, Workers};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::{Array, run};
use crate::counting::Table;
use crate::matrix::MatrixArrays;
use crate::scoring::{RankedArrays, to_python};

/// Limits progress callbacks, because acquiring the GIL can block on other Python threads.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);

/// The fields of Python's `scoring.greedy_methods.GreedyTask`.
#[derive(FromPyObject)]
pub struct GreedyTask<'py> {
    matrix: MatrixArrays<'py>,
    present_above: f64,
    groups: PyReadonlyArray1<'py, u32>,
    strata: PyReadonlyArray1<'py, u32>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    progress: Py<PyAny>,
    threads: usize,
}

impl<'py> GreedyTask<'py> {
    fn run(
        &self,
        k: usize,
        select: impl Fn(&GroupedMatrix<'_>, GreedyOptions<'_>, &Workers) -> fastig_core::Result<Ranked>
        + Sync,
    ) -> PyResult<RankedArrays<'py>> {
        let (py, present_above, report) = (self.groups.py(), self.present_above, &self.progress);
        let (groups, strata) = (self.groups.as_slice()?, self.strata.as_slice()?);
        let weights = self.weights.as_ref().map(|w| w.as_slice()).transpose()?;
        let python_error = OnceLock::new();
        let ranked = self.matrix.run(self.threads, &|matrix, workers| {
            let last_report = std::cell::Cell::new(Instant::now());
            let progress = |done: usize| {
                if last_report.get().elapsed() < REPORT_INTERVAL {
                    return Ok(());
                }
                last_report.set(Instant::now());
                // A pending KeyboardInterrupt is raised inside the callback.
                Python::attach(|py| report.call1(py, (done,)).map(drop)).map_err(|error| {
                    python_error.get_or_init(|| error);
                    Error::Interrupted
                })
            };
            let input = GroupedMatrix { matrix, present_above, groups, strata, weights };
            select(&input, GreedyOptions { k, progress: &progress }, workers)
        });
        match python_error.into_inner() {
            Some(error) => Err(error),
            None => Ok(to_python(py, ranked?)),
        }
    }
}

#[pyfunction]
pub fn select_by_information<'py>(
    task: GreedyTask<'py>,
    table: &Table,
    criterion: &str,
    candidates: Option<PyReadonlyArray1<'py, bool>>,
    k: usize,
) -> PyResult<RankedArrays<'py>> {
    let criterion = match criterion {
        "mrmr" => Criterion::Mrmr,
        "jmi" => Criterion::Jmi,
        "cmim" => Criterion::Cmim,
        other => {
            return Err(PyValueError::new_err(format!(
                "criterion must be 'mrmr', 'jmi' or 'cmim', not {other:?}"
            )));
        }
    };
    let candidates = candidates.as_ref().map(|flags| flags.as_slice()).transpose()?;
    task.run(k, |input, options, workers| {
        greedy::select_by_information(input, &table.0, criterion, candidates, options, workers)
    })
}

#[pyfunction]
pub fn select_forward<'py>(
    task: GreedyTask<'py>,
    classes: PyReadonlyArray1<'py, u32>,
    pool: PyReadonlyArray1<'py, u32>,
    ridge: f64,
    k: usize,
) -> PyResult<RankedArrays<'py>> {
    let (classes, pool) = (classes.as_slice()?, pool.as_slice()?);
    let regression = Regression { classes, pool, ridge };
    task.run(k, |input, options, workers| {
        greedy::select_forward(input, regression, options, workers)
    })
}

#[pyfunction]
pub fn compute_conditional_gain<'py>(
    table: &Table,
    strata: PyReadonlyArray1<'py, u32>,
    threads: usize,
) -> PyResult<Array<'py, f64>> {
    let (py, strata) = (strata.py(), strata.as_slice()?);
    let gains =
        run(py, threads, |workers| greedy::compute_conditional_gain(&table.0, strata, workers))?;
    Ok(gains.into_pyarray(py))
}

#[pyfunction]
pub fn count_row_features<'py>(
    py: Python<'py>,
    matrix: MatrixArrays<'py>,
    present_above: f64,
    threads: usize,
) -> PyResult<Array<'py, u32>> {
    let lengths = matrix.run(threads, &|matrix, workers| {
        greedy::count_row_features(matrix, present_above, workers)
    })?;
    Ok(lengths.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(compute_conditional_gain, module)?)?;
    module.add_function(wrap_pyfunction!(select_forward, module)?)?;
    module.add_function(wrap_pyfunction!(count_row_features, module)?)?;
    module.add_function(wrap_pyfunction!(select_by_information, module)?)
}
