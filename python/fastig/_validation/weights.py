"""Row weights."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig._validation.parameters import check_choice


def is_balanced(sample_weight: object) -> bool:
    """Whether ``sample_weight`` asks for classes of equal weight."""
    return isinstance(sample_weight, str) and bool(
        check_choice("sample_weight", sample_weight, ["balanced"])
    )


def check_weights(
    sample_weight: Any, row_count: int, *, is_batch: bool = False
) -> NDArray[np.float64] | None:
    """One finite, non-negative weight per row. ``"balanced"`` is applied later, to the table."""
    if sample_weight is None or is_balanced(sample_weight):
        return None
    weights = check_batch_weights(sample_weight, row_count)
    if row_count and not is_batch:
        check_nonzero_weight(weights)
    return weights


def check_nonzero_weight(weights: ArrayLike) -> None:
    """Reject weights that are all zero."""
    if not np.any(weights):
        raise _make_weight_error("is zero in every row. At least one weight must be positive")


def check_batch_weights(sample_weight: Any, row_count: int) -> NDArray[np.float64]:
    """Validate the weights of one batch, which may all be zero."""
    if isinstance(sample_weight, np.ndarray) and np.any(mask := getattr(sample_weight, "mask", 0)):
        problem = f"is masked in row {np.argmax(mask)}. Drop that row, or give it a weight"
        raise _make_weight_error(problem, sample_weight)
    array = np.asarray(sample_weight)
    if array.shape != (row_count,):
        problem = f"must have one weight for each of the {row_count} rows, not shape {array.shape}"
        raise _make_weight_error(problem, sample_weight)
    try:
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its dtype is {array.dtype}")
        weights = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        message = t"{Parameter('sample_weight')} must hold numbers: {error}"
        raise ParameterTypeError(message, "sample_weight", sample_weight) from None
    if not (is_valid := (weights >= 0) & (weights < 1e200)).all():
        row = int(np.argmin(is_valid))
        problem = f"is {array[row]} in row {row}. Weights must be non-negative and below 1e200"
        raise _make_weight_error(problem, sample_weight)
    return weights


def _make_weight_error(problem: str, value: object = None) -> ParameterError:
    return ParameterError(t"{Parameter('sample_weight')} {problem}", "sample_weight", value)


def balance_weights(
    codes: NDArray[Any], weights: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    """Rescale row weights so that all non-empty classes have equal weight, at the same total."""
    sizes = np.bincount(codes, weights)
    factors = sizes.sum() / np.count_nonzero(sizes) / np.where(sizes, sizes, 1)
    return np.asarray(factors[codes] * (1.0 if weights is None else weights))
