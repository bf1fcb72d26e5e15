//! Zero-copy conversion of numpy arrays of any supported dtype to a matrix.

use fastig_core::{Csr, Matrix};
use numpy::{Element, IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::call::{Execution, convert_error, run};

/// The fields of Python's `_validation.matrix.Matrix`. A dense one has neither `indptr` nor `indices`.
#[derive(FromPyObject)]
pub struct MatrixArrays<'py> {
    shape: (usize, usize),
    row_major: bool,
    indptr: Option<Bound<'py, PyAny>>,
    indices: Option<Bound<'py, PyAny>>,
    values: Bound<'py, PyAny>,
}

/// Evaluates `$body` with each `$name` bound to its array as a slice of one of the types.
macro_rules! with_slices {
    ([$($type:ty),+], $arrays:tt, $body:expr) => {
        $(if let Some(result) = with_slices!(@try $type, $arrays, $body) { result } else)+ {
Err(PyTypeError::new_err("X.data, X.indices or X.indptr has an unsupported dtype"))
        }
    };
    (@try $type:ty, ($($name:ident = $array:expr),+), $body:expr) => {
        if let ($(Ok($name),)+) = ($($array.cast::<PyArray1<$type>>(),)+) {
            $(let $name = $name.try_readonly()?; let $name = $name.as_slice()?;)+
            Some($body)
        } else {
            None
        }
    };
}

macro_rules! with_values {
    ($name:ident = $array:expr, $body:expr) => {
        with_slices!([i64, f64, f32, i32, u8, i8, u16, i16, u32, u64], ($name = $array), $body)
    };
}

impl MatrixArrays<'_> {
    /// Runs `job` on the matrix, without the GIL.
    pub fn run<R: Send>(
        &self,
        execution: impl Into<Execution>,
        job: &(dyn Fn(&Matrix<'_>, &fastig_core::Workers) -> fastig_core::Result<R> + Sync),
    ) -> PyResult<R> {
        let execution = std::cell::Cell::new(execution.into());
        let (py, row_major) = (self.values.py(), self.row_major);
        let (rows, columns) = self.shape;
        let shape = if row_major { (rows, columns) } else { (columns, rows) };
        let run_on = |matrix: fastig_core::Result<Matrix<'_>>| {
            let matrix = matrix.map_err(convert_error)?;
            let matrix = if row_major { matrix } else { matrix.transposed() };
            run(py, execution.replace(1.into()), |workers| job(&matrix, workers))
        };
        with_values!(
            values = self.values,
            match (&self.indptr, &self.indices) {
                (Some(indptr), Some(indices)) => with_slices!(
                    [i32, i64],
                    (indptr = indptr, indices = indices),
                    run_on(Matrix::csr(shape, indptr, indices, values))
                ),
                _ => run_on(Matrix::dense(shape, values)),
            }
        )
    }
}

#[pyfunction]
pub fn validate_matrix(matrix: MatrixArrays<'_>, threads: usize) -> PyResult<()> {
    matrix.run(threads, &|matrix, workers| matrix.validate(workers))
}

/// Returns the values, indices and indptr of the selected `columns` of a CSR matrix.
#[pyfunction]
pub fn take_columns<'py>(
    matrix: MatrixArrays<'py>,
    columns: PyReadonlyArray1<'py, u32>,
    threads: usize,
) -> PyResult<[Bound<'py, PyAny>; 3]> {
    let (py, shape, columns) = (matrix.values.py(), matrix.shape, columns.as_slice()?);
    let (Some(indptr), Some(indices), true) = (matrix.indptr, matrix.indices, matrix.row_major)
    else {
        return Err(PyTypeError::new_err("take_columns requires a matrix in CSR format"));
    };
    with_values!(
        values = matrix.values,
        with_slices!([i32, i64], (indptr = indptr, indices = indices), {
            let selected = run(py, threads, |workers| {
                fastig_core::take_columns(shape, indptr, indices, values, columns, workers)
            })?;
            Ok(into_arrays(py, selected))
        })
    )
}

/// The values, indices and indptr of a CSR matrix in canonical form.
#[pyfunction]
pub fn to_canonical_csr<'py>(
    shape: (usize, usize),
    indptr: Bound<'py, PyAny>,
    indices: Bound<'py, PyAny>,
    values: Bound<'py, PyAny>,
    threads: usize,
) -> PyResult<[Bound<'py, PyAny>; 3]> {
    let py = values.py();
    with_slices!(
        [f64, i64, i32],
        (values = values),
        with_slices!([i32, i64], (indptr = indptr, indices = indices), {
            let canonical = run(py, threads, |workers| {
                fastig_core::to_canonical_csr(shape, indptr, indices, values, workers)
            })?;
            Ok(into_arrays(py, canonical))
        })
    )
}

fn into_arrays<V: Element>(py: Python<'_>, matrix: Csr<V>) -> [Bound<'_, PyAny>; 3] {
    [
        matrix.values.into_pyarray(py).into_any(),
        matrix.indices.into_pyarray(py).into_any(),
        matrix.indptr.into_pyarray(py).into_any(),
    ]
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(take_columns, module)?)?;
    module.add_function(wrap_pyfunction!(to_canonical_csr, module)?)?;
    module.add_function(wrap_pyfunction!(validate_matrix, module)?)
}
