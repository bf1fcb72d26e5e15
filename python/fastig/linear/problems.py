"""The binary problems of a linear model: each class or label against the rest."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastig._validation.labels import Labels
from fastig._validation.matrix import Matrix, from_sparse
from fastig._validation.weights import balance_weights
from fastig.counting.labeled_matrix import LabeledMatrix

type _Weights = NDArray[np.float64] | None
#: For each binary problem, its positive rows.
type PositiveRows = list[NDArray[np.uint32]]


class Problems(NamedTuple):
    """Binary problems on one row-major matrix. The bindings read these attributes by name."""

    rows: Matrix
    positives: PositiveRows
    #: A weight of 0 omits the row.
    row_weights: _Weights = None
    #: Empty, or for each problem the factors of its negative and of its positive rows' weights.
    side_weights: Sequence[tuple[float, float]] = ()
    #: Empty, or each problem's weights to start from, followed by its intercept.
    initial_weights: Sequence[NDArray[np.float64]] = ()

    def take(self, span: slice) -> Problems:
        """The problems in ``span``."""
        return self._replace(
            positives=self.positives[span],
            side_weights=self.side_weights[span],
            initial_weights=self.initial_weights[span],
        )

    def balance_sides(self) -> Problems:
        """The same problems, with half of the total weight on each side that has any."""
        weights = np.ones(self.rows.shape[0]) if self.row_weights is None else self.row_weights
        total, weighted_count, side_weights = weights.sum(), np.count_nonzero(weights), []
        for rows in self.positives:
            positive = weights[rows].sum()
            # Rounding could leave no weight to a side with very light rows.
            negative = max(total - positive, total * np.finfo(float).eps)
            has_both = 0 < np.count_nonzero(weights[rows]) < weighted_count
            side_weights.append(
                (total / 2 / negative, total / 2 / positive) if has_both else (1, 1)
            )
        return self._replace(side_weights=side_weights)


def make_scoring_problems(data: LabeledMatrix, is_balanced: bool, threads: int) -> Problems:
    """One problem for each class or label of ``data`` that has weighted rows on both sides."""
    weights = balance_weights(data.labels.codes, data.weights) if is_balanced else data.weights
    rows, codes, weights = _omit_unweighted_rows(data.matrix, data.labels.codes, weights, threads)
    positives = _find_positive_rows(codes, data.labels.combinations, is_joint=False)
    positives = [positive for positive in positives if 0 < len(positive) < len(codes)]
    return Problems(rows, positives, weights)


def make_classifier_problems(
    matrix: Matrix,
    labels: Labels,
    weights: _Weights,
    *,
    is_balanced: bool,
    is_joint: bool,
    threads: int,
) -> tuple[Problems, NDArray[Any]]:
    """The problems of a classifier, and its classes. ``is_joint`` solves all classes together."""
    rows, codes, weights = _omit_unweighted_rows(matrix, labels.codes, weights, threads)
    positives = _find_positive_rows(codes, labels.combinations, is_joint=is_joint)
    if labels.combinations is None:
        classes = labels.classes[np.flatnonzero(np.bincount(codes))]
        if len(classes) < 2:
            found = f"one class, {classes.tolist()[0]!r}" if len(classes) else "no class"
            raise ValueError(f"The rows of positive weight have {found}, but y needs at least 2")
        weights = balance_weights(codes, weights) if is_balanced else weights
        return Problems(rows, positives, weights), classes
    if is_joint:
        raise ValueError("Crammer-Singer needs one class per row, but y is multi-label")
    problems = Problems(rows, positives, weights)
    return problems.balance_sides() if is_balanced else problems, labels.classes


def _omit_unweighted_rows(
    matrix: Matrix, codes: NDArray[np.uint32], weights: _Weights, threads: int
) -> tuple[Matrix, NDArray[np.uint32], _Weights]:
    """The rows of positive weight in a row-major matrix, their codes and their weights."""
    if weights is not None and len(kept := np.flatnonzero(weights)) < len(weights):
        return from_sparse(matrix.to_scipy(threads).tocsr()[kept]), codes[kept], weights[kept]
    if not matrix.row_major:
        matrix = from_sparse(matrix.to_scipy(threads).tocsr())
    return matrix, codes, weights


def _find_positive_rows(codes: NDArray[Any], combinations: Any, *, is_joint: bool) -> PositiveRows:
    """The rows of each class that has any or, given each code's ``combinations``, of each label."""
    if combinations is not None:
        by_label = combinations[codes].tocsc()
        return np.split(by_label.indices.astype(np.uint32), by_label.indptr[1:-1])
    # Narrow integers get numpy's radix sort.
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")
    groups = np.split(order.astype(np.uint32), np.bincount(codes).cumsum()[:-1])
    groups = [rows for rows in groups if len(rows)]
    # Two classes are one problem, with opposite signs.
    return groups[1:] if len(groups) == 2 and not is_joint else groups
