//! Counting, and the count table.

mod labels;

use fastig_core::{Basis, CountOptions, Counts, Csr};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, convert_error, copy_array, run};
use crate::matrix::MatrixArrays;

#[pyclass(frozen, module = "fastig._core")]
pub struct Table(pub Counts);

#[pymethods]
impl Table {
    #[new]
    fn new(
        values: PyReadonlyArray1<'_, f64>,
        indices: PyReadonlyArray1<'_, i32>,
        indptr: PyReadonlyArray1<'_, i64>,
        sizes: Vec<f64>,
        n_features: usize,
    ) -> PyResult<Self> {
        let cells = Csr {
            values: copy_array(&values)?,
            indices: copy_array(&indices)?,
            indptr: copy_array(&indptr)?,
        };
        run(values.py(), 1, |_| Counts::from_csr(&cells, &sizes, n_features)).map(Self)
    }

    #[getter]
    fn n_features(&self) -> usize {
        self.0.n_features()
    }

    #[getter]
    fn n_cells(&self) -> usize {
        self.0.n_cells()
    }

    fn get_sizes<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        self.0.sizes().into_pyarray(py)
    }

    fn get_nonzero_columns<'py>(&self, py: Python<'py>, row: usize) -> PyResult<Array<'py, u32>> {
        Ok(self.0.nonzero_columns(row).map_err(convert_error)?.into_pyarray(py))
    }

    fn to_csr<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Array<'py, f64>, Array<'py, i32>, Array<'py, i64>)> {
        let csr = run(py, 1, |_| self.0.to_csr())?;
        Ok((csr.values.into_pyarray(py), csr.indices.into_pyarray(py), csr.indptr.into_pyarray(py)))
    }

    fn compute_column_maxima<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(run(py, 1, |_| self.0.compute_column_maxima())?.into_pyarray(py))
    }

    fn has_varying_feature(&self) -> bool {
        self.0.has_varying_feature()
    }

    fn to_multilabel(&self) -> Self {
        Self(self.0.clone().into_multilabel())
    }

    fn stack(&self, other: &Self) -> PyResult<Self> {
        self.0.stack(&other.0).map(Self).map_err(convert_error)
    }

    fn scale_classes(&self, factors: Vec<f64>) -> PyResult<Self> {
        self.0.scale_classes(&factors).map(Self).map_err(convert_error)
    }

    fn regroup(&self, py: Python<'_>, groups: Vec<Vec<usize>>, threads: usize) -> PyResult<Self> {
        run(py, threads, |workers| self.0.regroup(&groups, workers)).map(Self)
    }

    fn take(&self, columns: PyReadonlyArray1<'_, u32>, threads: usize) -> PyResult<Self> {
        let (py, columns) = (columns.py(), columns.as_slice()?);
        run(py, threads, |workers| self.0.take(columns, workers)).map(Self)
    }
}

#[pyfunction]
#[pyo3(signature = (matrix, codes, n_classes, *, weights, counts_tokens, present_above, threads))]
pub fn count(
    matrix: MatrixArrays<'_>,
    codes: PyReadonlyArray1<'_, u32>,
    n_classes: usize,
    weights: Option<PyReadonlyArray1<'_, f64>>,
    counts_tokens: bool,
    present_above: f64,
    threads: usize,
) -> PyResult<Table> {
    let codes = codes.as_slice()?;
    let options = CountOptions {
        basis: if counts_tokens { Basis::Tokens } else { Basis::Documents },
        present_above,
        weights: weights.as_ref().map(|w| w.as_slice()).transpose()?,
    };
    matrix.run(threads, &|matrix, workers| {
        fastig_core::count(matrix, codes, n_classes, &options, workers).map(Table)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Table>()?;
    module.add_function(wrap_pyfunction!(count, module)?)?;
    module.add_function(wrap_pyfunction!(labels::encode_bytes, module)?)?;
    module.add_function(wrap_pyfunction!(labels::encode_objects, module)?)?;
    module.add_function(wrap_pyfunction!(labels::encode_sets, module)?)?;
    module.add_function(wrap_pyfunction!(labels::renumber_codes, module)?)
}
