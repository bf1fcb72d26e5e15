//! Conversion of a sorted run to a count table.

use super::format::RunReader;
use crate::counting::SparseVector;
use crate::error::ensure;
use crate::text::interner::MAX_IDS;
use crate::{Basis, Counts, Result, Workers, memory};

/// A table with a column for each n-gram of a run.
pub struct RunTable {
    /// The table.
    pub counts: Counts,
    /// The concatenated UTF-8 of all names.
    pub names: Vec<u8>,
    /// The offset of each name, and the end of the last.
    pub starts: Vec<usize>,
}

/// The table of `run`, whose classes have the weights `documents`.
pub fn tabulate(
    run: &[u8],
    documents: &[f64],
    basis: Basis,
    workers: &Workers,
) -> Result<RunTable> {
    // The table may need most of the available memory, so a first pass computes its exact size.
    let mut nnz: Vec<usize> = memory::zeros(documents.len())?;
    let (mut n_columns, mut n_bytes, mut pending_work) = (0, 0, 0);
    let mut reader = RunReader::new(run);
    while reader.advance()? {
        workers.check_interrupt_after(&mut pending_work, 16)?;
        reader.read_counts(|class, _| nnz[class] += 1)?;
        (n_columns, n_bytes) = (n_columns + 1, n_bytes + reader.name.len());
    }
    ensure!(
        n_columns < MAX_IDS,
        "{n_columns} n-grams exceed the limit of {MAX_IDS}. Raise min_count or min_df"
    );

    let vectors = nnz.into_iter().map(SparseVector::<f64>::with_capacity);
    let mut vectors = vectors.collect::<Result<Vec<_>>>()?;
    let mut names = memory::with_capacity(n_bytes)?;
    let mut starts = memory::with_capacity(n_columns + 1)?;
    starts.push(0);
    let mut reader = RunReader::new(run);
    while reader.advance()? {
        workers.check_interrupt_after(&mut pending_work, 16)?;
        reader.read_counts(|class, count| {
            vectors[class].columns.push(starts.len() as u32 - 1);
            vectors[class].values.push(match basis {
                // Weights summed in a different order may round to more than their class's total.
                Basis::Documents => count.min(documents[class]),
                Basis::Tokens => count,
            });
        })?;
        names.extend_from_slice(reader.name.as_bytes());
        starts.push(names.len());
    }

    let classes = vectors.into_iter().zip(documents).map(|(vector, &documents)| {
        let size = match basis {
            Basis::Documents => documents,
            Basis::Tokens => vector.values.iter().fold(0.0, |size, count| size + count),
        };
        (vector, size)
    });
    Ok(RunTable {
        counts: Counts::from_sparse_vectors(n_columns, memory::collect(classes)?)?,
        names,
        starts,
    })
}
