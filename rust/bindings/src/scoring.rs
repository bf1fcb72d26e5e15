//! Scoring and top-k ranking of a count table.

use fastig_core::{Aggregate, Ranked, SCORES, Score, ScorerOptions, Workers};
use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Array, convert_error, run};
use crate::counting::Table;

pub type RankedArrays<'py> = (Array<'py, u32>, Array<'py, f64>);

pub fn to_python(py: Python<'_>, ranked: Ranked) -> RankedArrays<'_> {
    (ranked.columns.into_pyarray(py), ranked.scores.into_pyarray(py))
}

/// The name and summary of every score, and whether it is per class.
#[pyfunction]
pub fn list_scores() -> Vec<(&'static str, &'static str, bool)> {
    let describe = |score: &Score| (score.name, score.summary, score.is_per_class());
    SCORES.iter().map(describe).collect()
}

#[pyfunction]
pub fn select_top_k<'py>(
    columns: PyReadonlyArray1<'py, u32>,
    scores: PyReadonlyArray1<'py, f64>,
    k: usize,
    threads: usize,
) -> PyResult<RankedArrays<'py>> {
    let (py, columns, scores) = (columns.py(), columns.as_slice()?, scores.as_slice()?);
    let best = run(py, threads, |workers| fastig_core::top_k(columns, scores, k, workers))?;
    Ok(to_python(py, best))
}

#[pyclass(frozen, module = "fastig._core")]
pub struct Scorer {
    table: Py<Table>,
    options: ScorerOptions<'static>,
    candidates: Option<Vec<bool>>,
    threads: usize,
}

impl Scorer {
    fn run<R: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(fastig_core::Scorer<'_>, &Workers) -> fastig_core::Result<R> + Send,
    ) -> PyResult<R> {
        let options = ScorerOptions { candidates: self.candidates.as_deref(), ..self.options };
        run(py, self.threads, |workers| {
            job(fastig_core::Scorer::new(&self.table.get().0, options)?, workers)
        })
    }
}

#[pymethods]
impl Scorer {
    #[new]
    #[pyo3(signature = (table, score, *, aggregate=None, threshold=0.0, candidates=None, threads))]
    fn new(
        table: Py<Table>,
        score: &str,
        aggregate: Option<&str>,
        threshold: f64,
        candidates: Option<PyReadonlyArray1<'_, bool>>,
        threads: usize,
    ) -> PyResult<Self> {
        let options = ScorerOptions {
            aggregate: aggregate.map(|name| match name {
                "avg" => Aggregate::Average,
                _ => Aggregate::Max,
            }),
            threshold,
            ..ScorerOptions::new(Score::from_name(score).map_err(convert_error)?)
        };
        Ok(Self {
            table,
            options,
            candidates: candidates.map(|flags| flags.to_vec()).transpose()?,
            threads,
        })
    }

    fn compute_scores<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        let scores = self.run(py, |scorer, workers| scorer.compute_scores(workers))?;
        Ok(scores.into_pyarray(py))
    }

    fn score_columns<'py>(&self, columns: PyReadonlyArray1<'py, u32>) -> PyResult<Array<'py, f64>> {
        let (py, columns) = (columns.py(), columns.as_slice()?);
        let scores = self.run(py, |scorer, workers| scorer.score_columns(columns, workers))?;
        Ok(scores.into_pyarray(py))
    }

    fn select_top_k<'py>(&self, py: Python<'py>, k: usize) -> PyResult<RankedArrays<'py>> {
        let best = self.run(py, |scorer, workers| scorer.top_k(k, workers))?;
        Ok(to_python(py, best))
    }

    fn select_top_k_by_class<'py>(
        &self,
        py: Python<'py>,
        k: usize,
    ) -> PyResult<Vec<RankedArrays<'py>>> {
        let rankings = self.run(py, |scorer, workers| scorer.select_top_k_by_class(k, workers))?;
        Ok(rankings.into_iter().map(|best| to_python(py, best)).collect())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Scorer>()?;
    module.add_function(wrap_pyfunction!(list_scores, module)?)?;
    module.add_function(wrap_pyfunction!(select_top_k, module)?)
}
