"""The metrics of a study: the table of named metrics, and the adapter for a user's function."""

import math
import numbers
import warnings
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig._validation.labels import Labels, make_label_array
from fastig._validation.parameters import check_choice
from fastig.evaluation.records import StudyMetadata
from fastig.evaluation.statistics.class_counts import (
    ClassCounts,
    Metric,
    Sums,
    Target,
    encode_label_sets,
)

type MetricFunction = Callable[[Any, Any], float]

DEFAULT_METRIC = "macro_f1"
#: The name of a user's function in rows and tables.
FUNCTION_METRIC = "score"
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def _compute_harmonic_mean(first: Sums, second: Sums) -> Sums:
    total = first + second
    return np.asarray(2 * (first * second) / np.where(total > 0, total, 1))


def _compute_class_f1(counts: ClassCounts) -> Sums:
    return _compute_harmonic_mean(counts.precision, counts.recall)


def _compute_accuracy(counts: ClassCounts) -> Sums:
    return counts.count_correct() / counts.samples.sizes


def _compute_macro_f1(counts: ClassCounts) -> Sums:
    return np.asarray(_compute_class_f1(counts).sum(axis=0) / counts.macro_class_count)


def _compute_macro_f_pr(counts: ClassCounts) -> Sums:
    sums = counts.precision.sum(axis=0), counts.recall.sum(axis=0)
    return _compute_harmonic_mean(*(total / counts.macro_class_count for total in sums))


def _compute_micro_f1(counts: ClassCounts) -> Sums:
    total = (counts.samples.support + counts.predicted).sum(axis=0)
    return np.asarray(2 * counts.true_positives.sum(axis=0) / np.maximum(total, 1))


def _average_true_classes(sums: Sums, support: Sums) -> Sums:
    """The mean of ``sums / support`` over the classes that have support."""
    class_count = np.maximum(np.count_nonzero(support, axis=0), 1)
    return np.asarray((sums / np.maximum(support, 1)).sum(axis=0) / class_count)


def _compute_balanced_accuracy(counts: ClassCounts) -> Sums:
    return _average_true_classes(counts.true_positives, counts.samples.support)


def _compute_mae(counts: ClassCounts, class_values: NDArray[np.float64]) -> Sums:
    return np.asarray(counts.sum_errors(class_values, 1).sum(axis=0) / counts.samples.sizes)


def _compute_macro_mae(counts: ClassCounts, class_values: NDArray[np.float64]) -> Sums:
    return _average_true_classes(counts.sum_errors(class_values, 1), counts.samples.support)


def _compute_quadratic_kappa(counts: ClassCounts, class_values: NDArray[np.float64]) -> Sums:
    observed = counts.sum_errors(class_values, 2).sum(axis=0)
    expected = replace(counts, shuffled=True).sum_errors(class_values, 2).sum(axis=0)
    return np.asarray((expected - observed) / np.where(expected > 0, expected, 1))


_ORDINAL: dict[str, Any] = {"is_ordinal": True, "supports_multilabel": False}
METRICS = {
    "accuracy": Metric(_compute_accuracy),
    "macro_f1": Metric(_compute_macro_f1),
    "macro_f_pr": Metric(_compute_macro_f_pr),
    "micro_f1": Metric(_compute_micro_f1),
    "balanced_accuracy": Metric(_compute_balanced_accuracy, supports_multilabel=False),
    "mae": Metric(_compute_mae, lower_is_better=True, worst=math.inf, **_ORDINAL),
    "macro_mae": Metric(_compute_macro_mae, lower_is_better=True, worst=math.inf, **_ORDINAL),
    "quadratic_kappa": Metric(_compute_quadratic_kappa, worst=-1.0, **_ORDINAL),
}
#: The scores with one entry per class. The metric "recall:1" is the entry of class 1.
CLASS_METRICS: dict[str, Callable[[ClassCounts], Sums]] = {
    "precision": lambda counts: counts.precision,
    "recall": lambda counts: counts.recall,
    "f1": _compute_class_f1,
}


def get_class_values(labels: Labels) -> list[float] | None:
    """Each class's index in a declared order. None if the classes' own values give the order."""
    classes = labels.classes.tolist()
    if labels.order is None:
        return None
    indices = [float(labels.order.index(label)) for label in classes]
    return None if _are_numbers(classes) and indices == sorted(indices) else indices


def get_metric_name(metric: str | MetricFunction) -> str:
    return FUNCTION_METRIC if callable(metric) else metric


def resolve_metric(metric: object, metadata: StudyMetadata) -> Metric:
    """The metric that a name or a function specifies, checked against the study's target."""
    if callable(metric):
        return _adapt_function(metric, metadata)
    kind, separator, label = str(metric).partition(":")
    if isinstance(metric, str) and separator and kind in CLASS_METRICS:
        code = _find_class(label, metric, metadata.classes)
        return Metric(lambda counts: CLASS_METRICS[kind](counts)[code])
    names = [*METRICS, *(f"{name}:CLASS" for name in CLASS_METRICS)]
    entry = METRICS[check_choice("metric", metric, names)]
    if metadata.is_multilabel and not entry.supports_multilabel:
        raise ParameterError(
            t"{Parameter('metric', metric)} needs one class per row, but y is multi-label. "
            t"Choose 'macro_f1' or 'micro_f1'",
            "metric",
            metric,
        )
    if not entry.is_ordinal:
        return entry
    if not _are_numbers(values := metadata.class_values or metadata.classes):
        raise ParameterError(
            t"{Parameter('metric', metric)} needs numeric or ordered classes, not "
            t"{metadata.classes[:5]}. Convert the labels to numbers or to an ordered categorical",
            "metric",
            metric,
        )
    class_values = np.array(values, np.float64)
    return entry._replace(compute=partial(entry.compute, class_values=class_values))


def _are_numbers(classes: list[Any]) -> bool:
    return all(isinstance(label, numbers.Number) for label in classes)


def _find_class(text: str, metric: str, classes: list[Any]) -> int:
    """The code of the class that ``text`` spells. "1" also matches the class 1.0."""
    with suppress(ValueError):
        return list(map(str, classes)).index(text)
    with suppress(ValueError):
        return classes.index(float(text))
    example = f"{metric.partition(':')[0]}:{classes[0]}"
    raise ParameterError(
        t"{Parameter('metric', metric)} must name one of the classes {classes[:20]}, as in "
        t"{example!r}",
        "metric",
        metric,
    )


def _adapt_function(function: MetricFunction, metadata: StudyMetadata) -> Metric:
    """Its direction is the one in which perfect predictions differ from random predictions."""
    classes = make_label_array(metadata.classes)

    def call(y_true: Target, y_pred: Target) -> float:
        if metadata.is_multilabel:
            score = function(y_true.toarray().astype(int), y_pred.toarray().astype(int))
        else:
            score = function(classes[y_true], classes[y_pred])
        if not isinstance(score, numbers.Real):
            raise TypeError(f"it returned {type(score).__name__}")
        return float(score)

    y_true = metadata.take_y_true(np.arange(len(metadata.y_true)))
    try:
        with warnings.catch_warnings(action="ignore"):
            perfect, chance = call(y_true, y_true), call(*_pair_independently(y_true, y_true))
    except Exception as error:
        raise ParameterTypeError(
            t"{Parameter('metric')} must be a function of (y_true, y_pred) that returns a number, "
            t"but it failed on y: {error}",
            "metric",
            function,
        ) from error
    if perfect == chance or not math.isfinite(perfect - chance):
        raise ParameterError(
            t"{Parameter('metric')} must give finite, different scores to perfect and to random "
            t"predictions, not {perfect} and {chance}",
            "metric",
            function,
        )

    def score_sample(counts: ClassCounts, sample: int) -> float:
        if not len(units := counts.samples.list_units(sample)):
            return chance
        pair = counts.samples.y_true[units], counts.y_pred[units]
        score = call(*(_pair_independently(*pair) if counts.shuffled else pair))
        # A correlation, for example, is NaN for the constant predictions of the majority baseline.
        return score if math.isfinite(score) else chance

    def compute(counts: ClassCounts) -> Sums:
        sample_count = len(counts.samples.sizes)
        with warnings.catch_warnings(action="ignore") if sample_count > 1 else nullcontext():
            return np.array([score_sample(counts, sample) for sample in range(sample_count)])

    # Each resample costs three calls per cell.
    worst = math.copysign(math.inf, chance - perfect)
    return Metric(compute, lower_is_better=perfect < chance, worst=worst, resample_count=200)


def _pair_independently(y_true: Target, y_pred: Target) -> tuple[Target, Target]:
    """Reorder both, so that each pair of classes is about as frequent as expected by chance.

    A low-discrepancy permutation of sorted codes does so without the variance of a shuffle.
    """
    codes = encode_label_sets(y_true, y_pred) if y_true.ndim == 2 else (y_true, y_pred)
    true_order, predicted_order = map(np.argsort, codes)
    permutation = np.argsort(np.arange(len(true_order)) * _GOLDEN_RATIO % 1)
    return y_true[true_order], y_pred[predicted_order[permutation]]
