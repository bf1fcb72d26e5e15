//! Prediction with a fitted text classifier.

use fastig_core::classifier::{self, Margins, Parameters};
use fastig_core::memory;
use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use numpy::{PyUntypedArrayMethods, ToPyArray};
use pyo3::prelude::*;

use crate::call::{Array, convert_error, run};
use crate::matrix::MatrixArrays;
use crate::text::{PyText, Vectorizer, borrow_texts};

/// What a prediction returns.
#[pyclass(frozen, from_py_object, module = "fastig._core")]
#[derive(Clone, Copy)]
pub enum Output {
    #[pyo3(name = "MARGINS")]
    Margins,
    #[pyo3(name = "PROBABILITIES")]
    Probabilities,
    #[pyo3(name = "CLASS_INDICES")]
    ClassIndices,
}

enum Prediction {
    ByClass(Vec<f64>),
    ClassIndices(Vec<isize>),
}

impl Output {
    fn convert_margins(self, margins: Margins<'_>) -> fastig_core::Result<Prediction> {
        Ok(match self {
            Self::Margins => Prediction::ByClass(margins.into_values()),
            Self::Probabilities => Prediction::ByClass(margins.into_probabilities()),
            Self::ClassIndices => {
                let indices = margins.into_class_indices()?.into_iter();
                Prediction::ClassIndices(memory::collect(indices.map(usize::cast_signed))?)
            }
        })
    }
}

/// The columns, counts and contributions of a document's features, and the intercept.
type Explanation<'py> = (Array<'py, usize>, Array<'py, f64>, Array<'py, f64>, f64);

#[pyclass(frozen, module = "fastig._core")]
pub struct LinearModel {
    model: classifier::LinearModel,
    class_count: usize,
}

#[pymethods]
impl LinearModel {
    #[new]
    fn new(
        py: Python<'_>,
        scales: PyReadonlyArray2<'_, f32>,
        weights: PyReadonlyArray3<'_, f32>,
        intercepts: PyReadonlyArray1<'_, f64>,
        gains: PyReadonlyArray2<'_, f64>,
        grouped: bool,
    ) -> PyResult<Self> {
        let class_count = gains.shape()[0];
        let parameters = Parameters {
            view_count: scales.shape()[0],
            feature_count: scales.shape()[1],
            class_count,
            grouped,
            scales: scales.as_slice()?,
            weights: weights.as_slice()?,
            intercepts: intercepts.as_slice()?,
            gains: gains.as_slice()?,
        };
        let model = run(py, 1, |_| classifier::LinearModel::new(parameters))?;
        Ok(Self { model, class_count })
    }

    fn copy_scales<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f32>> {
        Ok(self.model.copy_scales().map_err(convert_error)?.into_pyarray(py))
    }

    fn copy_weights<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f32>> {
        Ok(self.model.copy_weights().map_err(convert_error)?.into_pyarray(py))
    }

    fn predict_matrix<'py>(
        &self,
        py: Python<'py>,
        matrix: MatrixArrays<'py>,
        group_sizes: Option<Vec<usize>>,
        output: Output,
        threads: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let sizes = group_sizes.as_deref();
        let prediction = matrix.run(threads, &|matrix, workers| {
            output.convert_margins(self.model.score_matrix(matrix, sizes, workers)?)
        })?;
        self.convert_prediction(py, prediction)
    }

    fn predict_texts<'py>(
        &self,
        py: Python<'py>,
        vectorizer: &Vectorizer,
        texts: Vec<PyText<'py>>,
        group_sizes: Option<Vec<usize>>,
        output: Output,
        threads: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (texts, sizes) = (borrow_texts(&texts)?, group_sizes.as_deref());
        let prediction = run(py, threads, |workers| {
            output.convert_margins(self.model.score_texts(&vectorizer.0, &texts, sizes, workers)?)
        })?;
        self.convert_prediction(py, prediction)
    }

    fn explain<'py>(
        &self,
        py: Python<'py>,
        document: MatrixArrays<'py>,
        class_index: usize,
    ) -> PyResult<Explanation<'py>> {
        let classifier::Explanation { intercept, contributions } =
            document.run(1, &|matrix, workers| self.model.explain(matrix, class_index, workers))?;
        let terms = contributions.iter().map(|term| (term.column as usize, term.count, term.value));
        let (columns, counts, values): (Vec<_>, Vec<_>, Vec<_>) = terms.collect();
        Ok((columns.into_pyarray(py), counts.into_pyarray(py), values.into_pyarray(py), intercept))
    }
}

impl LinearModel {
    fn convert_prediction<'py>(
        &self,
        py: Python<'py>,
        prediction: Prediction,
    ) -> PyResult<Bound<'py, PyAny>> {
        Ok(match prediction {
            Prediction::ByClass(values) => {
                let shape = [values.len() / self.class_count, self.class_count];
                values.into_pyarray(py).reshape(shape)?.into_any()
            }
            Prediction::ClassIndices(indices) => indices.to_pyarray(py).into_any(),
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Output>()?;
    module.add_class::<LinearModel>()
}
