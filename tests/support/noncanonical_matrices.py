"""Sparse matrices that are valid, but not in canonical format."""

import numpy as np
from scipy import sparse


def to_noncanonical_csr(dense, dtype=np.int64):
    """``dense`` in read-only CSR with 64-bit, unsorted and duplicate indices and stored zeros."""
    rows, columns = np.nonzero(dense)
    values = dense[rows, columns]
    rows, columns = np.tile(rows, 2), np.tile(columns, 2)
    values = np.concatenate([values // 2, values - values // 2]).astype(dtype)
    order = np.lexsort([np.random.default_rng(0).random(len(rows)), rows])
    X = sparse.csr_array(dense.shape, dtype=dtype)
    X.data, X.indices = values[order], columns[order].astype(np.int64)
    X.indptr = np.searchsorted(rows[order], np.arange(len(dense) + 1)).astype(np.int64)
    X.has_canonical_format = False
    for array in (X.data, X.indices, X.indptr):
        array.flags.writeable = False
    return X


def make_skewed_counts(n_rows=150, n_columns=30):
    """Dense word counts in three skewed classes, and the class of each row."""
    rng = np.random.default_rng(0)
    y = rng.choice(3, n_rows, p=[0.15, 0.3, 0.55]).astype(np.uint32)
    return rng.poisson(rng.gamma(2, 0.3, (3, n_columns))[y]), y
