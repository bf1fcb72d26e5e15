//! One class's counts, in sparse or dense representation.

use std::ops::{AddAssign, Range};

use super::sparse::{Count, SparseVector};
use crate::bits::{WORD, build_mask, iter_set_bits, run_vectorized};
use crate::{Result, memory};

/// One count per column. The representation never affects results.
#[derive(Debug, Clone)]
pub(crate) enum CountVector<T> {
    Sparse(SparseVector<T>),
    /// With few classes most columns are nonzero, and omitting the indices is cheaper.
    Dense {
        values: Vec<T>,
        nnz: usize,
    },
}

/// Whether a vector with `nnz` nonzero values should use the dense representation.
pub(super) fn is_dense(nnz: usize, n_features: usize) -> bool {
    // A short vector stays in cache, where scanning its zeros is cheaper.
    let inverse_density = if n_features < 1 << 14 { 5 } else { 3 };
    inverse_density * nnz > n_features
}

impl<T: Count> Default for CountVector<T> {
    fn default() -> Self {
        Self::Sparse(SparseVector::default())
    }
}

impl<T: Count> CountVector<T> {
    pub fn from_dense(values: Vec<T>) -> Self {
        let nnz = run_vectorized(
            #[inline(always)]
            || values.iter().map(|&a| u32::from(a != T::default())).sum::<u32>(),
        ) as usize;
        Self::Dense { values, nnz }
    }

    /// The number of nonzero columns.
    pub fn nnz(&self) -> usize {
        match self {
            Self::Sparse(sparse) => sparse.columns.len(),
            Self::Dense { nnz, .. } => *nnz,
        }
    }

    /// The stored values, which include zeros if the vector is dense.
    pub fn values(&self) -> &[T] {
        let (Self::Sparse(SparseVector { values, .. }) | Self::Dense { values, .. }) = self;
        values
    }

    /// Converts the values, in place if `T` and `U` have equal size. Nonzero values must stay
    /// nonzero.
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> CountVector<U> {
        let converted = |values: Vec<T>| values.into_iter().map(convert).collect();
        match self {
            Self::Sparse(SparseVector { columns, values }) => {
                let values = converted(values);
                CountVector::Sparse(SparseVector { columns, values })
            }
            Self::Dense { values, nnz } => {
                let values = converted(values);
                CountVector::Dense { values, nnz }
            }
        }
    }

    /// Like [`Self::map`], but allocates a new vector.
    pub fn map_to_new<U>(&self, convert: impl Fn(T) -> U) -> Result<CountVector<U>> {
        let values = memory::collect(self.values().iter().map(|&value| convert(value)))?;
        Ok(match *self {
            Self::Sparse(ref sparse) => {
                let columns = memory::collect(sparse.columns.iter().copied())?;
                CountVector::Sparse(SparseVector { columns, values })
            }
            Self::Dense { nnz, .. } => CountVector::Dense { values, nnz },
        })
    }

    /// Calls `visit` with the index and the value of each nonzero column in `span`.
    #[inline(always)]
    pub fn for_each_in_range(&self, span: &Range<usize>, mut visit: impl FnMut(usize, T)) {
        match self {
            Self::Sparse(sparse) => {
                sparse.iter_range(span).for_each(|(column, a)| visit(column, a))
            }
            Self::Dense { values, .. } => {
                let words = values[span.start..span.end.min(values.len())].chunks(WORD);
                for (word, first) in words.zip((span.start..).step_by(WORD)) {
                    iter_set_bits(build_mask(word, |&value| value != T::default()))
                        .for_each(|index| visit(first + index, word[index]));
                }
            }
        }
    }

    /// Adds `term(value)` to `sums`, whose index 0 corresponds to column `first`.
    #[inline(always)]
    pub fn add_terms_to<S: AddAssign>(&self, sums: &mut [S], first: usize, term: impl Fn(T) -> S) {
        match self {
            Self::Sparse(sparse) => {
                for (column, value) in sparse.iter_range(&(first..first + sums.len())) {
                    sums[column - first] += term(value);
                }
            }
            Self::Dense { values, .. } => run_vectorized(
                #[inline(always)]
                move || {
                    for (sum, &value) in sums.iter_mut().zip(&values[first..]) {
                        *sum += term(value);
                    }
                },
            ),
        }
    }

    /// Selects the sorted `columns`; output column i is `columns[i]`.
    pub fn take(&self, columns: &[u32]) -> Result<Self> {
        match self {
            Self::Sparse(sparse) => sparse.take(columns).map(Self::Sparse),
            Self::Dense { values, .. } => {
                memory::collect(columns.iter().map(|&c| values[c as usize])).map(Self::from_dense)
            }
        }
    }
}
