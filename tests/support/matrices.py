"""Seeded labeled matrices, and one matrix in every container."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse

from fastig._validation.sparse_interface import ignore_spmatrix_deprecation


def make_skewed(seed, n_rows=60, n_columns=25, n_classes=4):
    """Dense counts with an all-zero column, an all-nonzero column and decreasing class sizes."""
    rng = np.random.default_rng(seed)
    priors = 0.6 ** np.arange(n_classes) + 0.01
    y = rng.choice(n_classes, n_rows, p=priors / priors.sum())
    y[:n_classes] = np.arange(n_classes)
    rates = rng.gamma(0.5, 0.8, (n_classes, n_columns)) * rng.random(n_columns)
    X = rng.poisson(rates[y])
    X[:, 1], X[:, 3] = 0, X[:, 3] + 1
    return X, y


def make_spmatrix(X, layout):
    """``X`` in the interface that SciPy 2 deprecates, as users may still pass it."""
    with ignore_spmatrix_deprecation():
        return getattr(sparse, f"{layout}_matrix")(X)


def make_large(seed=0, n_rows=20_000, n_columns=30_000, n_classes=5, row_nnz=50):
    """CSR with unsorted and duplicate indices, large enough to use several threads."""
    rng = np.random.default_rng(seed)
    y = (n_classes * rng.random(n_rows) ** 2).astype(int)
    indices = n_columns * rng.random((n_rows, row_nnz)) ** 3
    indices[:, 0] = 7 * y
    indptr = np.arange(n_rows + 1, dtype=np.int32) * row_nnz
    arrays = (rng.integers(1, 4, indices.size), indices.ravel().astype(np.int32), indptr)
    return sparse.csr_array(arrays, shape=(n_rows, n_columns)), y


def replace_arrays(X, transform, names=("data", "indices", "indptr")):
    """CSR with ``transform`` applied to its arrays, which bypasses SciPy's validation."""
    X = sparse.csr_array(X, copy=True)
    for name in names:
        setattr(X, name, transform(getattr(X, name)))
    return X


def to_shuffled_coo(X):
    """COO in random order, with each count as that many entries of 1, and some stored zeros."""
    rows, columns = np.nonzero(X)
    rows, columns = np.repeat(rows, X[rows, columns]), np.repeat(columns, X[rows, columns])
    values = np.append(np.ones(len(rows), np.int8), np.zeros(len(X), np.int8))
    rows, columns = np.append(rows, np.arange(len(X))), np.append(columns, np.ones(len(X), int))
    order = np.random.default_rng(0).permutation(len(rows))
    return sparse.coo_array((values[order], (rows[order], columns[order])), shape=X.shape)


def to_csr_with_duplicates(X):
    """:func:`to_shuffled_coo`, as CSR."""
    entries = to_shuffled_coo(X)
    order = np.argsort(entries.row, kind="stable")
    indptr = np.searchsorted(entries.row[order], np.arange(len(X) + 1))
    return sparse.csr_array((entries.data[order], entries.col[order], indptr), shape=X.shape)


def _make_read_only(array):
    array.flags.writeable = False
    return array


def _misalign(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)


def _swap_byte_order(array):
    return array.astype(array.dtype.newbyteorder())


def _to_column_dict(X):
    return {f"c{column}": X[:, column] for column in range(X.shape[1])}


FORMATS = ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"]
DTYPES = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "longdouble"]
CONTAINERS = {
    **{f"{name}_array": getattr(sparse, f"{name}_array") for name in FORMATS},
    **{f"{name}_matrix": partial(make_spmatrix, layout=name) for name in FORMATS[:3]},
    **{f"csr {t}": lambda X, t=t: sparse.csr_array(X.astype(t)) for t in DTYPES},
    **{f"dense {t}": lambda X, t=t: X.astype(t) for t in [*DTYPES, "f2", ">i4", object]},
    "repeated csr": to_csr_with_duplicates,
    "repeated csc": lambda X: to_csr_with_duplicates(X.T).T,
    "scrambled coo": to_shuffled_coo,
    "coo by column": lambda X: sparse.csc_array(X).tocoo(),
    "int64 indices": lambda X: replace_arrays(X, lambda a: a.astype(np.int64)),
    "mixed indices": lambda X: replace_arrays(X, lambda a: a.astype(np.int64), ["indptr"]),
    "read-only": lambda X: replace_arrays(X, _make_read_only),
    "strided": lambda X: replace_arrays(X, lambda a: np.repeat(a, 2)[::2]),
    "big-endian": lambda X: replace_arrays(X, _swap_byte_order),
    "unaligned": lambda X: replace_arrays(X, _misalign),
    "trailing garbage": lambda X: replace_arrays(X, lambda a: np.r_[a, -9], ["data", "indices"]),
    "fortran": np.asfortranarray,
    "dense strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "lists": np.ndarray.tolist,
    "pandas": lambda X: pd.DataFrame(_to_column_dict(X)),
    "pandas nullable": lambda X: pd.DataFrame(_to_column_dict(X), dtype="Int64"),
    "pandas sparse": lambda X: pd.DataFrame(_to_column_dict(X)).astype(pd.SparseDtype(int, 0)),
    "polars": lambda X: pl.DataFrame(_to_column_dict(X)),
    "arrow": lambda X: pa.table(_to_column_dict(X)),
}
