//! Calls into the core: GIL release, interrupts, and conversion of errors and arrays.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use fastig_core::{Error, Workers, memory};
use numpy::{Element, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The threads of a call, and an optional Python function that is polled, and stops it by raising.
pub struct Execution {
    pub threads: usize,
    pub check_cancelled: Option<Py<PyAny>>,
}

impl From<usize> for Execution {
    fn from(threads: usize) -> Self {
        Self { threads, check_cancelled: None }
    }
}

/// Runs `job` without the GIL. A signal handler's exception interrupts it, and a panic becomes a
/// `RuntimeError`, since PyO3's own `PanicException` neither pickles nor is an `Exception`.
pub fn run<R: Send>(
    py: Python<'_>,
    execution: impl Into<Execution>,
    job: impl FnOnce(&Workers) -> fastig_core::Result<R> + Send,
) -> PyResult<R> {
    let Execution { threads, check_cancelled } = execution.into();
    let poll = move |py: Python<'_>| {
        py.check_signals()?;
        check_cancelled.as_ref().map_or(Ok(()), |check| check.call0(py).map(drop))
    };
    let python_error = Arc::new(OnceLock::new());
    let workers = Workers::new(threads).interruptible({
        let python_error = python_error.clone();
        move || match Python::try_attach(&poll) {
            Some(Err(error)) => python_error.set(error).is_ok(),
            _ => false,
        }
    });
    let result = py.detach(|| catch_unwind(AssertUnwindSafe(|| job(&workers))));
    if let Some(error) = python_error.get() {
        return Err(error.clone_ref(py));
    }
    match result {
        Ok(result) => result.map_err(convert_error),
        Err(panic) => {
            let message = (panic.downcast_ref::<String>().map(String::as_str))
                .or(panic.downcast_ref::<&str>().copied())
                .unwrap_or("no message");
            Err(PyRuntimeError::new_err(format!("internal error in fastig: {message}")))
        }
    }
}

/// Copies `array`, so that other Python threads cannot modify the data. An array unpickled from a
/// socket buffer may be misaligned, in which case numpy makes an aligned copy first.
pub fn copy_array<T: Element + Copy>(array: &PyReadonlyArray1<'_, T>) -> PyResult<Vec<T>> {
    let collect = |items: &[T]| memory::collect(items.iter().copied()).map_err(convert_error);
    match array.as_slice() {
        Ok(items) => collect(items),
        Err(_) => {
            let aligned: PyReadonlyArray1<'_, T> = array.call_method0("copy")?.extract()?;
            collect(aligned.as_slice()?)
        }
    }
}

/// Converts a core error to a Python exception.
pub fn convert_error(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::Threads(_) => PyRuntimeError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
