//! Label encoders for three input types. Each returns the codes and the first row of each class.

use std::hash::Hash;

use bytemuck::{Pod, pod_read_unaligned};
use fastig_core::{EncodedLabels, encode_labels, memory};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::call::{Array, run};

type Codes<'py> = (Array<'py, u32>, Array<'py, isize>);

fn to_python(py: Python<'_>, encoded: EncodedLabels) -> Codes<'_> {
    let rows: Vec<_> = (encoded.first_rows.into_iter().map(usize::cast_signed)).collect();
    (encoded.codes.into_pyarray(py), rows.into_pyarray(py))
}

/// Replaces each of `codes` with its index in `order`.
#[pyfunction]
pub fn renumber_codes(
    mut codes: PyReadwriteArray1<'_, u32>,
    order: PyReadonlyArray1<'_, isize>,
) -> PyResult<()> {
    let (py, codes, order) = (order.py(), codes.as_slice_mut()?, order.as_slice()?);
    if order.is_sorted() {
        return Ok(());
    }
    run(py, 1, |_| {
        let mut positions = memory::zeros(order.len())?;
        (order.iter().zip(0..)).for_each(|(&code, position)| positions[code as usize] = position);
        (codes.iter_mut()).for_each(|code| *code = positions[*code as usize]);
        Ok(())
    })
}

/// Encodes fixed-width labels of `width` bytes each.
#[pyfunction]
pub fn encode_bytes<'py>(bytes: PyReadonlyArray1<'py, u8>, width: usize) -> PyResult<Codes<'py>> {
    let (py, bytes) = (bytes.py(), bytes.as_slice()?);
    let encoded = run(py, 1, |_| match width {
        1 => encode_fixed_width::<u8>(bytes),
        4 => encode_fixed_width::<u32>(bytes),
        8 => encode_fixed_width::<u64>(bytes),
        12 => encode_fixed_width::<[u32; 3]>(bytes),
        16 => encode_fixed_width::<u128>(bytes),
        32 => encode_fixed_width::<[u64; 4]>(bytes),
        _ => encode_labels(bytes.chunks_exact(width)),
    })?;
    Ok(to_python(py, encoded))
}

/// With a compile-time width, hashing and comparison are inlined.
fn encode_fixed_width<W: Pod + Hash + Eq>(bytes: &[u8]) -> fastig_core::Result<EncodedLabels> {
    encode_labels((bytes.chunks_exact(size_of::<W>())).map(pod_read_unaligned::<W>))
}

/// Encodes the rows of a CSR indicator matrix with sorted indices.
#[pyfunction]
pub fn encode_sets<'py>(
    indptr: PyReadonlyArray1<'py, usize>,
    indices: PyReadonlyArray1<'py, u32>,
) -> PyResult<Codes<'py>> {
    let (py, indptr, indices) = (indptr.py(), indptr.as_slice()?, indices.as_slice()?);
    let sets = indptr.windows(2).map(|span| &indices[span[0]..span[1]]);
    Ok(to_python(py, run(py, 1, |_| encode_labels(sets))?))
}

/// Encodes Python objects, with the equality semantics of dict keys.
#[pyfunction]
pub fn encode_objects<'py>(labels: &Bound<'py, PyList>) -> PyResult<Codes<'py>> {
    let code_by_label = PyDict::new(labels.py());
    let mut encoded = EncodedLabels::default();
    for (row, label) in labels.iter().enumerate() {
        encoded.codes.push(match code_by_label.get_item(&label)? {
            Some(code) => code.extract()?,
            None => {
                code_by_label.set_item(label, encoded.first_rows.len())?;
                encoded.first_rows.push(row);
                encoded.first_rows.len() as u32 - 1
            }
        });
    }
    Ok(to_python(labels.py(), encoded))
}
