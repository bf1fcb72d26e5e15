"""Binary problems and column scales for classes that may be ordered, such as ratings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig._validation.labels import Labels
from fastig._validation.matrix import Matrix
from fastig.linear.problems import Problems

type _Floats = NDArray[np.float64]

#: More ordered classes than half stars from 0 to 10 are taken for identifiers.
_MAX_ORDERED_CLASSES = 21
#: Numbered topics reach this correlation with their main contrast only by chance.
_MIN_ORDER_CORRELATION = 0.8
_SMOOTHING = 0.5


def find_class_ranks(labels: Labels, table: _Floats) -> NDArray[np.intp] | None:
    """Each class's index in the labels' order, or None if the features do not follow an order.

    ``table`` counts the rows of each class that have each feature.
    """
    classes = labels.classes
    if labels.order is not None and len(classes) > 2:
        return labels.get_ranks()
    if classes.dtype.kind not in "iuf" or not 3 <= len(classes) <= _MAX_ORDERED_CLASSES:
        return None
    # The first axis of a correspondence analysis is the main contrast between the classes.
    masses, totals = table.sum(axis=1), table.sum(axis=0)
    if not masses.all():
        return np.arange(len(classes))
    roots = np.sqrt(masses / masses.sum())
    residuals = table / roots[:, None] - np.outer(roots, totals)
    axis = np.linalg.eigh(residuals / np.maximum(totals, 1) @ residuals.T)[1][:, -1]
    trend = roots * (np.arange(len(classes)) - roots**2 @ np.arange(len(classes)))
    is_ordered = abs(axis @ trend) >= _MIN_ORDER_CORRELATION * np.linalg.norm(trend)
    return np.arange(len(classes)) if is_ordered else None


def make_contrasts(class_count: int, ranks: NDArray[np.intp] | None) -> NDArray[np.bool_]:
    """For each binary problem, its positive classes.

    Ordered classes have one per cut point, followed by each inner class against the rest.
    """
    if ranks is None:
        return np.eye(class_count, dtype=np.bool_)[int(class_count == 2) :]
    levels = np.arange(1, class_count)[:, None]
    return np.vstack([ranks >= levels, ranks == levels[:-1]])


def make_contrast_problems(
    rows: Matrix, codes: NDArray[Any], contrasts: NDArray[np.bool_], weights: _Floats | None
) -> Problems:
    """One problem per contrast, with equal weight on both of its sides."""
    positives = [np.flatnonzero(contrast[codes]).astype(np.uint32) for contrast in contrasts]
    return Problems(rows, positives, weights).balance_sides()


def compute_idf(table: _Floats, sizes: _Floats) -> NDArray[np.float32]:
    """The smoothed inverse document frequency of each feature, or 0 if no row has it."""
    frequencies = table.sum(axis=0)
    idf = 1 + np.log((1 + sizes.sum()) / (1 + frequencies))
    return np.asarray(idf * (frequencies > 0), np.float32)


def compute_contrast_scales(table: _Floats, contrasts: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The root of each feature's mean absolute log ratio between the sides of ``contrasts``."""
    totals, sums = table.sum(axis=0, dtype=np.float32), np.zeros(table.shape[1], np.float32)
    for contrast in contrasts:
        inside = table[contrast].sum(axis=0, dtype=np.float32)
        positive, negative = inside + _SMOOTHING, np.maximum(totals - inside, 0) + _SMOOTHING
        sums += np.abs(np.log(positive / negative * (negative.sum() / positive.sum())))
    return np.asarray(np.sqrt(sums / len(contrasts)) * (totals > 0), np.float32)
