"""Decision rules, as gains: a row gets the class that maximizes ``probabilities @ gains``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.labels import Labels
from fastig._validation.parameters import check_choice, check_float

type _Floats = NDArray[np.float64]
#: A name in ``OBJECTIVES``, or the required recall of some classes by index.
type Objective = str | dict[int, float]

OBJECTIVES = ("macro_f1", "accuracy", "balanced_accuracy", "mae")
_MAX_ITERATIONS = 30
_CONFIDENCE = 0.95


def check_objective(objective: Any, labels: Labels) -> Objective:
    """Validate ``objective`` against the classes."""
    classes = labels.classes.tolist()
    if not isinstance(objective, Mapping):
        name = check_choice("objective", objective, OBJECTIVES)
        if name == "mae" and not labels.has_order:
            message = t"{Parameter('objective', name)} needs numeric or ordered labels"
            raise ParameterError(message, "objective", objective)
        return name
    if unknown := [label for label in objective if label not in classes]:
        message = t"{Parameter('objective')} names {unknown[0]!r}, but the classes are {classes}"
        raise ParameterError(message, "objective", objective)
    return {
        classes.index(label): check_float("objective", recall, low=0, high=1)
        for label, recall in objective.items()
    }


def fit_gains(objective: Objective, probabilities: _Floats, labels: Labels) -> _Floats:
    """The gain of each predicted class (column) for each true one, from held-out predictions."""
    match objective:
        case "accuracy":
            return np.eye(len(labels.classes))
        case "balanced_accuracy":
            return np.diag(len(probabilities) / np.bincount(labels.codes))
        case "mae":
            values = (labels.classes if labels.order is None else labels.get_ranks()).astype(float)
            return np.asarray(-np.abs(values[:, None] - values))
        case dict():
            return _require_recalls(objective, probabilities, labels)
    return _maximize_expected_f1(probabilities)


def _maximize_expected_f1(probabilities: _Floats) -> _Floats:
    """A fixed point of the expected macro-F1, which is steadier than the few rare labels are.

    Predicting class c for one more row raises its F1 by (2p - F1) / (true + predicted rows).
    """
    row_count, class_count = probabilities.shape
    masses = probabilities.sum(axis=0)
    f1, predicted = np.zeros(class_count), masses.copy()
    for iteration in range(_MAX_ITERATIONS):
        factors = row_count / (masses + predicted)
        choices = ((2 * probabilities - f1) * factors).argmax(axis=1)
        counts = np.bincount(choices, minlength=class_count)
        hits = np.bincount(choices, probabilities[np.arange(row_count), choices], class_count)
        # A falling step size damps the oscillation between two assignments.
        step = 2 / (iteration + 3)
        f1 += step * (2 * hits / (masses + counts) - f1)
        predicted += step * (counts - predicted)
    return np.asarray((2 * np.eye(class_count) - f1) * factors)


def _require_recalls(recalls: dict[int, float], probabilities: _Floats, labels: Labels) -> _Floats:
    """The rule of highest accuracy, with each named class's gain raised to reach its recall."""
    factors = np.ones(probabilities.shape[1])
    for _ in range(10 * _MAX_ITERATIONS):
        previous = factors.copy()
        for code, recall in recalls.items():
            own = probabilities[labels.codes == code]
            max_other_gains = np.delete(own * factors, code, axis=1).max(axis=1)
            min_factors = np.sort(np.r_[0, max_other_gains / np.maximum(own[:, code], 1e-30)])
            # At this order statistic, the recall on new rows suffices with that confidence.
            rank = min(int(stats.binom.ppf(_CONFIDENCE, len(own), recall)) + 1, len(own))
            if min_factors[rank] >= factors[code]:
                factors[code] = min_factors[rank] * 1.001
        if np.array_equal(factors, previous):
            return np.diag(factors)
        if factors.max() > 1e100:
            break
    required = {labels.classes.tolist()[code]: recall for code, recall in recalls.items()}
    raise ParameterError(
        t"No decision rule reaches all the recalls of {Parameter('objective', required)} on "
        t"held-out rows. Lower one of them",
        "objective",
        required,
    )
