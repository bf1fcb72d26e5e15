"""Confusion matrices, and the part of a large one that is shown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_MAX_SHOWN_CLASSES = 20


def count_confusions(
    y_true: NDArray[Any], y_pred: NDArray[Any], class_count: int
) -> sparse.csr_array:
    """The count of each true class code (row) and predicted class code (column)."""
    entries = np.ones(len(y_pred), np.int64), (y_true, y_pred)
    return sparse.csr_array(entries, (class_count, class_count))


def find_confused_classes(matrix: sparse.csr_array) -> tuple[NDArray[np.intp], str]:
    """The ascending codes of the classes with the most errors, and a note on how to read them."""
    totals = matrix.sum(axis=1)
    codes = np.sort(np.argsort(matrix.diagonal() - totals, kind="stable")[:_MAX_SHOWN_CLASSES])
    note = "Rows are the true classes, and columns the predicted ones."
    if len(codes) < len(totals):
        note += f" It shows the {len(codes)} of {len(totals):,} classes with the most errors."
    return codes, note
