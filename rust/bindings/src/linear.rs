//! The linear solvers and their row scaling.

use fastig_core::linear::{self, Objective, Problem, SolverOptions};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::{Array, Execution, copy_array, run};
use crate::matrix::MatrixArrays;

/// The attributes of Python's `linear.solver.SolverOptions`.
#[derive(FromPyObject)]
pub struct Options<'py> {
    objective: String,
    c: f64,
    tolerance: f64,
    fit_intercept: bool,
    scales_rows: bool,
    column_scales: Option<PyReadonlyArray1<'py, f32>>,
    seed: u64,
}

/// The attributes of Python's `linear.problems.Problems`.
#[derive(FromPyObject)]
pub struct Problems<'py> {
    rows: MatrixArrays<'py>,
    positives: Vec<PyReadonlyArray1<'py, u32>>,
    row_weights: Option<PyReadonlyArray1<'py, f64>>,
    /// None, or one pair per problem.
    side_weights: Vec<[f64; 2]>,
    /// None, or one array per problem.
    initial_weights: Vec<PyReadonlyArray1<'py, f64>>,
}

/// Returns each problem's weights, its intercept, and whether it converged.
#[pyfunction]
pub fn fit_linear<'py>(
    py: Python<'py>,
    problems: Problems<'py>,
    options: Options<'py>,
    threads: usize,
    check_cancelled: Option<Py<PyAny>>,
) -> PyResult<Vec<(Array<'py, f64>, f64, bool)>> {
    let Options { objective, c, tolerance, fit_intercept, scales_rows, column_scales, seed } =
        options;
    let column_scales = column_scales.as_ref().map(copy_array).transpose()?.unwrap_or_default();
    let objective = match objective.as_str() {
        "squared-hinge" => Objective::SquaredHinge,
        "crammer-singer" => Objective::CrammerSinger,
        "l1-logistic" => Objective::L1Logistic,
        _ => return Err(PyValueError::new_err(format!("unknown objective {objective:?}"))),
    };
    let options =
        SolverOptions { objective, c, tolerance, fit_intercept, scales_rows, column_scales, seed };
    let positives = problems.positives.iter().map(copy_array).collect::<PyResult<Vec<_>>>()?;
    let row_weights = problems.row_weights.as_ref().map(copy_array).transpose()?;
    let initial_weights =
        problems.initial_weights.iter().map(copy_array).collect::<PyResult<Vec<_>>>()?;
    let make_problem = |index: usize| Problem {
        positives: &positives[index],
        row_weights: row_weights.as_deref(),
        side_weights: problems.side_weights.get(index).copied().unwrap_or([1.0; 2]),
        initial_weights: initial_weights.get(index).map(Vec::as_slice),
    };
    let borrowed: Vec<_> = (0..positives.len()).map(make_problem).collect();
    let fits = problems.rows.run(Execution { threads, check_cancelled }, &|matrix, workers| {
        linear::fit(matrix, &borrowed, &options, workers)
    })?;
    let convert = |fit: linear::Fit| (fit.weights.into_pyarray(py), fit.intercept, fit.converged);
    Ok(fits.into_iter().map(convert).collect())
}

#[pyfunction]
pub fn scale_rows(
    indptr: PyReadonlyArray1<'_, usize>,
    mut values: PyReadwriteArray1<'_, f64>,
    threads: usize,
) -> PyResult<()> {
    let (py, indptr, values) = (indptr.py(), indptr.as_slice()?, values.as_slice_mut()?);
    run(py, threads, |workers| linear::scale_rows(indptr, values, workers))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_linear, module)?)?;
    module.add_function(wrap_pyfunction!(scale_rows, module)?)
}
