"""The ``dtype`` of a matrix of counts."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig._validation.arrays import choose_index_dtype
from fastig._validation.sparse_interface import get_csr_class

#: The values, indices and ``indptr`` of a CSR matrix, and its maximum value.
type CsrParts = tuple[NDArray[Any], NDArray[np.int32], NDArray[np.int64], int]


class CountDtype:
    """A validated ``dtype``, which rejects counts that it cannot represent exactly."""

    #: The nearest type that the core can write.
    core_name: str

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype).newbyteorder("=")
        kind, size = self._dtype.kind, self._dtype.itemsize
        if kind not in "biuf" or (kind, size) == ("f", 2):
            expected = "bool, an integer, float32 or float64"
            message = t"{Parameter('dtype')} must be {expected}, not {self._dtype}"
            raise ParameterTypeError(message, "dtype", dtype)
        if kind == "f":
            self._max_count = 2**24 if size == 4 else 2**53
            self.core_name = "float32" if size == 4 else "float64"
        else:
            self._max_count = 1 if kind == "b" else 2 ** (8 * size - (kind == "i")) - 1
            self.core_name = "int32" if self._max_count < 2**31 else "int64"

    def build_matrix(self, parts: CsrParts, column_count: int) -> csr_array:
        """Wrap the core's arrays in the CSR class that :func:`get_csr_class` returns."""
        values, indices, indptr, max_count = parts
        if max_count > self._max_count:
            raise ParameterError(
                t"An n-gram occurs {max_count} times in one document, which {Parameter('dtype')} "
                t"{self._dtype} cannot represent. Pass a wider dtype, or "
                t"{Parameter('binary', True)}",
                "dtype",
                self._dtype,
            )
        index_dtype = choose_index_dtype(len(values), len(indptr))
        arrays = (
            values.astype(self._dtype, copy=False),
            indices.astype(index_dtype, copy=False),
            indptr.astype(index_dtype, copy=False),
        )
        matrix = get_csr_class()(arrays, shape=(len(indptr) - 1, column_count))
        matrix.has_canonical_format = True
        return matrix
