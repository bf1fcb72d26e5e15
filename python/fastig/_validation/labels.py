"""Validation of labels in any container, and their encoding as class indices."""

import numbers
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._validation.matrix import check_matrix, is_sparse

# A fixed-width array pads every string to the longest, so longer ones are stored as objects.
_MAX_FIXED_WIDTH = 64


@dataclass(slots=True, eq=False)
class Labels:
    """Each row's class, as an index into the sorted ``classes`` that were observed.

    For a multi-label target, ``classes`` names the indicator's columns, and a code is a row of
    ``combinations``, the sparse indicator of the distinct sets of labels.
    """

    classes: NDArray[Any]
    codes: NDArray[np.uint32]
    #: The levels of an ordered categorical, lowest first.
    order: tuple[Any, ...] | None = None
    combinations: Any = None

    @property
    def has_order(self) -> bool:
        """Whether the classes are numbers or the levels of an ordered categorical."""
        return self.order is not None or self.classes.dtype.kind in "biuf"

    def get_ranks(self) -> NDArray[np.intp]:
        """Each class's index in the declared order, or else in the sorted one."""
        if self.order is None:
            return np.arange(len(self.classes))
        return np.argsort(np.argsort([self.order.index(label) for label in self.classes.tolist()]))


def encode_target(y: Any, row_count: int) -> Labels:
    """The labels, or the multi-label indicator, of ``n_rows`` rows."""
    labels = encode_batch_target(y)
    if labels.combinations is None:
        check_discrete(labels.classes, len(labels.codes))
    check_label_count(row_count, len(labels.codes))
    return labels


def encode_batch_target(y: Any) -> Labels:
    """Encode one batch of a target. The check for continuous labels needs all batches."""
    if y is None:
        raise ValueError("This method requires y to be passed, but the target y is None")
    if not hasattr(y, "__array__") and not is_sparse(y):
        y = _to_array(y, "y")
    shape: Any = getattr(y, "shape", ())
    is_indicator = len(shape) == 2 and shape[1] > 1
    return _encode_indicator(y) if is_indicator else encode_labels(y, allow_continuous=True)


def check_label_count(row_count: int, label_count: int) -> None:
    """Reject labels that are not one per row."""
    if label_count != row_count:
        raise ValueError(f"X has {row_count} rows but y has {label_count} labels")


def encode_labels(y: Any, name: str = "y", *, allow_continuous: bool = False) -> Labels:
    """Encode one label per row. Missing labels and mixed types are rejected, naming the row."""
    values = _to_array(y, name)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{name} must have one label per row, not shape {values.shape}")

    kind = values.dtype.kind
    if kind in "mM":
        raise TypeError(f"{name} has dtype {values.dtype}. Convert it to strings or numbers")
    # Equal labels need equal bytes. A long double has padding, and adding 0 turns -0 into 0.
    by_bytes = kind in "biuUS" or (kind == "f" and values.itemsize <= 8)
    if by_bytes:
        flat = values + values.dtype.type(0) if kind in "bf" else np.ascontiguousarray(values)
        codes, first_rows = _core.encode_bytes(flat.view(np.uint8), flat.itemsize)
        distinct = flat.take(first_rows)
    else:
        codes, first_rows, distinct = _encode_objects(values.tolist(), name)
    if distinct.dtype.kind == "f" and not np.isfinite(distinct).all():
        index = int(np.argmin(np.isfinite(distinct)))
        raise _make_missing_label_error(
            name, int(first_rows[index]), "NaN" if np.isnan(distinct[index]) else distinct[index]
        )
    if not allow_continuous:
        check_discrete(distinct, len(codes), name)
    if not by_bytes:  # Equal numbers of different types can have different hashes.
        classes, merged = np.unique(distinct, return_inverse=True)
        return Labels(classes, merged.astype(np.uint32).take(codes), _get_declared_order(y))
    order = distinct.argsort()
    _core.renumber_codes(codes, order)
    return Labels(distinct.take(order), codes, None if values is y else _get_declared_order(y))


def make_label_array(labels: list[Any]) -> NDArray[Any]:
    """Labels that are all strings or all numbers, in an array that holds each exactly."""
    if any(isinstance(label, str | bytes) and len(label) > _MAX_FIXED_WIDTH for label in labels):
        return np.array(labels, dtype=object)
    array = np.array(labels)
    if array.tolist() != labels and all(label == label for label in labels):
        return np.array(labels, dtype=object)
    return array


def get_label_kind(label: object) -> str | None:
    """The kind of label that all of a target must share, or None if this cannot be a label."""
    if isinstance(label, str | bytes):
        return "text" if isinstance(label, str) else "bytes"
    is_number = isinstance(label, numbers.Number | np.bool_) and not isinstance(label, complex)
    return "number" if is_number else None


def _to_array(y: Any, name: str) -> NDArray[Any]:
    if type(y) is np.ndarray:
        return y
    if isinstance(y, str | bytes | Set | Mapping) or not (
        isinstance(y, Iterable) or hasattr(y, "__array__")
    ):
        raise TypeError(f"{name} must be a sequence of labels, not {type(y).__name__}")
    if is_sparse(y):
        return np.asarray(check_matrix(y).to_scipy(1).toarray())
    if isinstance(y, np.ndarray) and np.any(masked := getattr(y, "mask", False)):
        raise _make_missing_label_error(name, int(np.argwhere(masked)[0, 0]), "masked")
    if hasattr(y, "__array__"):
        return np.asarray(y)
    # With an inferred dtype, numpy would convert NaN and 1 to strings, and round large integers.
    return np.array(list(y), dtype=object)


def _encode_objects(
    values: list[Any], name: str
) -> tuple[NDArray[np.uint32], NDArray[np.intp], NDArray[Any]]:
    try:
        codes, first_rows = _core.encode_objects(values)
    except TypeError:
        _check_label_kinds(enumerate(values), name)
        raise
    distinct = [values[row] for row in first_rows.tolist()]
    _check_label_kinds(zip(first_rows, distinct, strict=True), name)
    plain = [label.item() if isinstance(label, np.generic) else label for label in distinct]
    return codes, first_rows, make_label_array(plain)


def _check_label_kinds(labels: Iterable[tuple[int, Any]], name: str) -> None:
    first = None
    for row, label in labels:
        kind = get_label_kind(label)
        if (
            label is None
            or type(label).__name__ in ("NAType", "NaTType")
            or (kind and label != label)
        ):
            raise _make_missing_label_error(name, row, label)
        if kind is None:
            hint = "; for several per row, pass an indicator matrix (see MultiLabelBinarizer)"
            raise TypeError(
                f"{name} has {label!r} in row {row}. Labels must be strings or numbers"
                + (hint if isinstance(label, Iterable) else "")
            )
        first = first or (kind, row, label)
        if kind != first[0]:
            raise ValueError(
                f"{name} mixes types: {first[2]!r} in row {first[1]} and {label!r} in row {row}. "
                "Convert the labels to one type"
            )


def _make_missing_label_error(name: str, row: int, label: object) -> ValueError:
    return ValueError(f"{name} has no label in row {row} ({label}). Drop that row or label it")


def check_discrete(distinct: NDArray[Any], row_count: int, name: str = "y") -> None:
    """Reject the ``distinct`` labels of ``row_count`` rows if they look continuous."""
    if distinct.dtype.kind != "f":
        return
    # Multiples of 0.5 are often ratings, so the threshold is higher for them.
    is_half_integer = bool(np.all(distinct % 0.5 == 0))
    if len(distinct) > (max(0.9 * row_count, 21) if is_half_integer else row_count / 2):
        raise ValueError(
            f"Unknown label type: {name} looks continuous, with {len(distinct)} distinct floats "
            f"in {row_count} rows. Bin it, or pass integers or strings if the values are classes"
        )


def _get_declared_order(y: Any) -> tuple[Any, ...] | None:
    # A data frame of one column has only dtypes.
    dtype: Any = y.dtype if hasattr(y, "dtype") else next(iter(getattr(y, "dtypes", ())), None)
    if getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum":  # pandas, polars
        return tuple(dtype.categories.to_list())
    if getattr(getattr(y, "type", None), "ordered", False):  # Arrow
        array = y.combine_chunks() if hasattr(y, "combine_chunks") else y
        return tuple(array.dictionary.to_pylist())
    return None


def _encode_indicator(y: Any) -> Labels:
    rule = (
        "A y with several columns must be an indicator matrix of 0 and 1 (see MultiLabelBinarizer)"
    )
    try:
        matrix = check_matrix(y)
        indicator = matrix.to_scipy(1).tocsr().astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{rule}. Validating y as a matrix failed: {error}") from None
    indicator.sum_duplicates()
    indicator.eliminate_zeros()
    if np.any(is_invalid := indicator.data != 1):
        index = int(np.argmax(is_invalid))
        row = np.searchsorted(indicator.indptr, index, side="right") - 1
        raise ValueError(
            f"{rule}, but y[{row}, {indicator.indices[index]}] is {indicator.data[index]:g}"
        )
    if matrix.names and len(set(matrix.names)) < len(matrix.names):
        raise ValueError(f"y has duplicate column names: {matrix.names}. Rename them")
    codes, first_rows = _core.encode_sets(
        indicator.indptr.astype(np.uintp), indicator.indices.astype(np.uint32)
    )
    classes = np.array(matrix.names) if matrix.names else np.arange(matrix.shape[1])
    return Labels(classes, codes, combinations=indicator[first_rows])
