"""A private, canonical copy of a sparse matrix, for code that runs in scipy or scikit-learn."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from fastig import _core
from fastig._validation.arrays import choose_index_dtype
from fastig._validation.matrix import Matrix, check_matrix


def to_canonical_csr(
    X: sparse.sparray | Matrix, dtype: DTypeLike = np.float64, threads: int = 1
) -> sparse.csr_array:
    """Copy a valid ``X`` to CSR with sorted rows, duplicates summed and no stored zeros.

    A :class:`Matrix` must be CSR already. ``dtype`` is float64, int64 or int32. Indices are 32-bit
    where they fit, as liblinear, libsvm and trees require. ``X.astype`` is no substitute: it sorts
    ``X`` in place and sums duplicates in the old dtype.
    """
    rows = X if isinstance(X, Matrix) else check_matrix(X.tocsr())
    values, indices, indptr = _core.to_canonical_csr(
        rows.shape, rows.indptr, rows.indices, rows.values.astype(dtype, copy=False), threads
    )
    if len(values) < len(rows.values) and np.isinf(values).any():
        raise ValueError("X holds infinity, or duplicate entries whose sum overflows. Scale X down")
    copy = sparse.csr_array(
        (values, indices, indptr.astype(choose_index_dtype(len(values)))), rows.shape
    )
    copy.has_canonical_format = True
    return copy


def to_scaled_csr(X: sparse.sparray | Matrix, threads: int = 1) -> sparse.csr_array:
    """:func:`to_canonical_csr` with values log(1 + x), in rows of unit length."""
    scaled = to_canonical_csr(X, threads=threads)
    _core.scale_rows(scaled.indptr.astype(np.uintp), scaled.data, threads)
    return scaled
