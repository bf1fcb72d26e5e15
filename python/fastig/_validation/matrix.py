"""Any container of numbers, as the arrays that the core borrows.

Only the layout is resolved here. The core validates structure and values as it reads them, so no
scipy routine may touch a caller's matrix before that: several trust the indices, or sort in place.
"""

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._validation.arrays import choose_index_dtype, choose_sum_dtype
from fastig._validation.texts import peek_texts

_INT32 = np.dtype(np.int32)


@dataclass(slots=True, eq=False)
class Matrix:
    """CSR or CSC arrays, or, without ``indptr`` and ``indices``, a flat dense array."""

    shape: tuple[int, int]
    row_major: bool
    values: NDArray[Any]
    indptr: NDArray[Any] | None = None
    indices: NDArray[Any] | None = None
    names: list[str] | None = None

    def to_scipy(self, threads: int) -> Any:
        """A checked sparse array. It may share the caller's memory, and must not be changed."""
        from scipy import sparse

        _core.validate_matrix(self, threads)
        if self.indptr is None or self.indices is None:
            order: Any = "C" if self.row_major else "F"
            return sparse.csr_array(self.values.reshape(self.shape, order=order))
        nnz = self.indptr[-1]
        arrays = (self.values[:nnz], self.indices[:nnz], self.indptr)
        container = sparse.csr_array if self.row_major else sparse.csc_array
        return container(arrays, shape=self.shape)

    def take_columns(self, columns: NDArray[Any], threads: int, container: Any) -> Any:
        """Those ``columns`` of a CSR matrix, in one of scipy's two CSR containers."""
        values, indices, indptr = _core.take_columns(self, columns.astype(np.uint32), threads)
        indptr = indptr.astype(choose_index_dtype(len(values)), copy=False)
        return container((values, indices, indptr), shape=(self.shape[0], len(columns)))


def is_sparse(X: object) -> bool:
    """Whether ``X`` is a scipy sparse array or matrix, without importing scipy."""
    sparse = sys.modules.get("scipy.sparse")
    # issparse checks an abstract base class, which is slower.
    return sparse is not None and isinstance(X, (sparse.spmatrix, sparse.sparray))


def get_column_names(X: Any) -> list[str] | None:
    """The names of a data frame's columns, if they are all strings."""
    names = list(getattr(X, "column_names" if hasattr(X, "num_columns") else "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def check_matrix(X: Any) -> Matrix:
    """View ``X`` as a :class:`Matrix`, copying only what the core cannot read in place."""
    if is_sparse(X):
        _check_shape(X.shape)
        return from_sparse(X)
    matrix = _from_sparse_frame(X) if _is_sparse_frame(X) else _from_dense(X)
    return replace(matrix, names=get_column_names(X))


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must be a matrix of documents by features, not of shape {shape}. Reshape your "
            "data: X.reshape(-1, 1) is one feature, and X.reshape(1, -1) one document. "
            "Labels go in y"
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def from_sparse(X: Any) -> Matrix:
    """View any of scipy's formats, of any shape."""
    layout = X.format
    if layout in ("csr", "csc"):
        return _from_compressed(X.shape, layout == "csr", X.data, X.indptr, X.indices)
    if layout == "coo":
        return _from_coordinates(X)
    from fastig._validation.sparse_interface import view_as_sparray

    X = view_as_sparray(X)
    if layout == "bsr":
        X = X.copy()
        X.check_format(full_check=True)
    return from_sparse(X.tocsr())


def _from_compressed(
    shape: tuple[int, int], row_major: bool, values: Any, indptr: Any, indices: Any
) -> Matrix:
    indptr, indices, values = np.asarray(indptr), np.asarray(indices), np.asarray(values)
    has_integer_indices = indptr.dtype.kind in "iu" and indices.dtype.kind in "iu"
    if not (has_integer_indices and indptr.ndim == indices.ndim == values.ndim == 1):
        raise ValueError(
            "X is a malformed sparse matrix: its arrays must be flat, and its indices integers"
        )
    index_dtype = _INT32 if indices.dtype == indptr.dtype == _INT32 else np.int64
    indptr, indices = _to_contiguous(indptr, index_dtype), _to_contiguous(indices, index_dtype)
    return Matrix(
        (int(shape[0]), int(shape[1])), row_major, _to_native_values(values), indptr, indices
    )


def _from_coordinates(X: Any) -> Matrix:
    from scipy import sparse

    values, coordinates = X.data, (X.row, X.col)
    for name, indices, size in zip(("row", "column"), coordinates, X.shape, strict=True):
        if len(indices) != len(values):
            raise ValueError(f"X is a malformed sparse matrix: not one {name} index for each value")
        if len(indices) and not 0 <= indices.min() <= indices.max() < size:
            index = int(np.argmax((indices < 0) | (indices >= size)))
            raise ValueError(
                f"X is a malformed sparse matrix: entry {index} has the {name} index "
                f"{indices[index]}, out of range for {size} {name}s. Rebuild it with a valid shape"
            )
    for axis, indices in enumerate(coordinates):
        # Entries that are already grouped, as after tocoo(), need only an indptr.
        if len(indices) < 2**31 and np.all(indices[:-1] <= indices[1:]):
            indptr = np.searchsorted(indices, np.arange(X.shape[axis] + 1, dtype=indices.dtype))
            minor_indices = coordinates[1 - axis]
            return _from_compressed(
                X.shape, axis == 0, values, indptr.astype(minor_indices.dtype), minor_indices
            )
    values = _to_native_values(values)
    if values.dtype.kind != "f":
        # scipy sums duplicate entries in their own dtype, which could overflow.
        values = values.astype(choose_sum_dtype(values), copy=False)
    return from_sparse(sparse.coo_array((values, coordinates), shape=X.shape).tocsr())


def _is_sparse_frame(X: Any) -> bool:
    # pandas has this accessor only when every column is sparse.
    return hasattr(X, "columns") and hasattr(getattr(X, "sparse", None), "to_coo") and X.size > 0


def _from_sparse_frame(X: Any) -> Matrix:
    if any(dtype.fill_value != 0 for dtype in set(X.dtypes)):
        return _from_dense(X)
    from fastig._validation.sparse_interface import ignore_spmatrix_deprecation

    with ignore_spmatrix_deprecation():
        coordinates = X.sparse.to_coo()
    return from_sparse(coordinates)


def _from_dense(X: Any) -> Matrix:
    if peek_texts(X)[0]:
        raise TypeError("X holds texts, not a matrix. Transform it with a fastig.NgramVectorizer")
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(
            f"The rows of X must all have the same length ({error}). Lists of tokens need an "
            "NgramVectorizer(tokenizer='pretokenized')"
        ) from None
    if array.ndim == 0:
        hint = ". Pass its X and its labels" if hasattr(X, "X") and hasattr(X, "labels") else ""
        raise TypeError(
            f"X must be a matrix of documents by features, not {type(X).__name__}{hint}"
        )
    _check_shape(array.shape)
    if isinstance(X, np.ndarray) and np.any(masked := getattr(X, "mask", False)):
        raise ValueError(f"X{np.argwhere(masked)[0].tolist()} is masked. Pass X.filled(0)")
    if array.dtype.kind in "OUST":
        array = _from_objects(array, get_column_names(X))
    row_major = array.flags.c_contiguous or not array.flags.f_contiguous
    values = _to_native_values(array.ravel("C" if row_major else "F"))
    return Matrix((array.shape[0], array.shape[1]), row_major, values)


def _from_objects(array: NDArray[Any], names: list[str] | None) -> NDArray[np.float64]:
    def is_number(kind: type) -> bool:
        return hasattr(kind, "__float__") and not issubclass(kind, str | bytes | np.ndarray)

    if not all(map(is_number, set(map(type, array.flat)))):
        index = next(index for index, value in enumerate(array.flat) if not is_number(type(value)))
        row, column = divmod(index, array.shape[1])
        value = array[row].tolist()[column]
        location = f"X[{row}, {column}]" + (f", in the column {names[column]!r}," if names else "")
        if isinstance(value, str | bytes):
            raise TypeError(
                f"{location} is the text {value[:40]!r}, not a number. For documents, pass a flat "
                "sequence of strings, such as one column of a frame"
            )
        if value is None or type(value).__name__ == "NAType":
            raise ValueError(
                f"{location} is missing ({value}), like NaN. Replace it with 0 if absent"
            )
        raise TypeError(
            f"{location} is a {type(value).__name__}: the argument must be a flat sequence of "
            "strings or a matrix of numbers"
        )
    return array.astype(np.float64)


def _to_native_values(values: NDArray[Any]) -> NDArray[Any]:
    kind = values.dtype.kind
    if kind in "iu":
        return _to_contiguous(values, values.dtype.type)
    if kind == "c":
        raise ValueError("Complex data not supported: X must hold counts or weights")
    if kind not in "bf":
        raise TypeError(f"X must hold numbers, not {values.dtype}")
    if kind == "b":
        return _to_contiguous(values, np.bool_).view(np.uint8)
    return _to_contiguous(values, np.float32 if values.itemsize <= 4 else np.float64)


def _to_contiguous(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """``array`` in native byte order, contiguous and aligned."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()
