//! The core count and the default thread count.

use pyo3::prelude::*;

#[pyfunction]
fn count_available_cores() -> usize {
    fastig_core::count_available_cores()
}

#[pyfunction]
fn get_default_thread_count() -> usize {
    fastig_core::default_thread_count()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(count_available_cores, module)?)?;
    module.add_function(wrap_pyfunction!(get_default_thread_count, module)?)
}
