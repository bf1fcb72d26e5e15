"""Checks of small dense arrays, such as scores, class codes and column indices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def check_finite_array(name: str, values: ArrayLike, *, ndim: int) -> NDArray[np.float64]:
    """Return ``values`` as finite floats in ``ndim`` dimensions."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be an array of numbers: {error}") from None
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, not of shape {array.shape}")
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(f"Found {array[tuple(index)]} in {name} at {index}; pass finite numbers")
    return array


def choose_index_dtype(*sizes: int) -> type[np.int32 | np.int64]:
    """The type of a sparse matrix's indices: 32 bits where they fit, as scikit-learn requires."""
    return np.int32 if max(sizes) < 2**31 else np.int64


def check_indices(name: str, values: ArrayLike, size: int) -> NDArray[np.intp]:
    """Return ``values`` as a flat array of integers from 0 to ``size - 1``."""
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise TypeError(
            f"{name} must be a flat sequence of integers, not {array.dtype} of shape {array.shape}"
        )
    invalid = np.flatnonzero((array < 0) | (array >= size))
    if len(invalid):
        raise ValueError(
            f"{name}[{invalid[0]}] is {array[invalid[0]]}; it must be from 0 to {size - 1}"
        )
    return array.astype(np.intp, copy=False)


def check_indices_or_mask(name: str, values: ArrayLike, size: int) -> NDArray[np.uintp]:
    """Like :func:`check_indices`, but ``values`` may also be a Boolean mask of length ``size``."""
    array = np.asarray(values)
    if array.dtype == bool:
        if array.shape != (size,):
            raise TypeError(f"{name} must be a mask of length {size}, not of shape {array.shape}")
        array = np.flatnonzero(array)
    return check_indices(name, array, size).astype(np.uintp)


def choose_sum_dtype(values: NDArray[Any]) -> type[np.number[Any]]:
    """int32, int64 or float64: the first that holds ``values``, and in which no sum can wrap."""
    if values.dtype.kind == "f" or (total := np.abs(values, dtype=np.float64).sum()) > 2**62:
        return np.float64
    return np.int32 if total < 2**31 and np.can_cast(values.dtype, np.int32) else np.int64
