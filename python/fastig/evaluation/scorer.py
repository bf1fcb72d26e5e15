"""Scores a cell's saved predictions: fold by fold, or pooled over the folds."""

from dataclasses import replace
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig.evaluation.metrics import (
    CLASS_METRICS,
    METRICS,
    MetricFunction,
    get_metric_name,
    resolve_metric,
)
from fastig.evaluation.records import StudyMetadata
from fastig.evaluation.statistics.class_counts import (
    ClassCounts,
    Metric,
    Samples,
    Target,
    concatenate_targets,
)

_JACKKNIFE_BATCH_SIZE = 256


class PredictionScorer:
    """Scores against a study's test folds. ``predictions`` always has one entry per fold."""

    def __init__(self, metadata: StudyMetadata, metric: str | MetricFunction) -> None:
        self._metadata = metadata
        self._metrics = {get_metric_name(metric): resolve_metric(metric, metadata)}

    @cached_property
    def folds(self) -> list[Samples]:
        return list(map(self._make_samples, self._metadata.tests))

    @cached_property
    def pooled(self) -> Samples:
        return self._make_samples(np.concatenate(self._metadata.tests))

    def get_metric(self, name: str) -> Metric:
        """The study's metric, or any named metric that applies to its target."""
        if not isinstance(name, str) or name not in self._metrics:
            self._metrics[name] = resolve_metric(name, self._metadata)
        return self._metrics[name]

    def is_score(self, name: str) -> bool:
        """Whether ``name`` is a metric or a per-class score, and not a size or a time."""
        return name in self._metrics or name in METRICS or name.partition(":")[0] in CLASS_METRICS

    def score(self, counts: ClassCounts, name: str) -> Any:
        """A metric, or an array with one entry per class, on the one sample of ``counts``."""
        if name == "support":
            return counts.samples.support[:, 0].astype(np.intp)
        if name in CLASS_METRICS:
            return CLASS_METRICS[name](counts)[:, 0]
        return float(self.get_metric(name).compute(counts)[0])

    def score_folds(
        self, predictions: list[Target], name: str, *, shuffled: bool = False
    ) -> NDArray[np.float64]:
        pairs = zip(self.folds, predictions, strict=True)
        return np.array([self.score(ClassCounts(*pair, shuffled), name) for pair in pairs])

    def score_pooled(self, predictions: list[Target], name: str, *, shuffled: bool = False) -> Any:
        y_pred = concatenate_targets(predictions)
        return self.score(ClassCounts(self.pooled, y_pred, shuffled), name)

    def compute_pseudo_values(
        self, predictions: list[Target], name: str, *, shuffled: bool = False
    ) -> NDArray[np.float64]:
        """The jackknife pseudo-value of the pooled metric for each fold.

        Their mean is the pooled score, and they vary as the folds' own scores would if those were
        defined. For accuracy on folds of equal size, they are those scores.
        """
        y_pred, folds = concatenate_targets(predictions), np.arange(len(predictions))
        blocks = np.repeat(folds, list(map(len, self._metadata.tests)))
        compute, leave_one_out = self.get_metric(name).compute, []
        # In batches, because the weights of leave-one-out folds would be quadratic in the rows.
        for omitted in batched(folds, _JACKKNIFE_BATCH_SIZE, strict=False):
            weights = (folds[:, None] != omitted).astype(np.float64)
            samples = replace(self.pooled, blocks=blocks, weights=weights)
            leave_one_out.append(compute(ClassCounts(samples, y_pred, shuffled)))
        scores = np.concatenate(leave_one_out)
        pooled_score = self.score_pooled(predictions, name, shuffled=shuffled)
        return np.asarray(pooled_score + (len(folds) - 1) * (scores.mean() - scores))

    def _make_samples(self, units: NDArray[np.intp]) -> Samples:
        return Samples(self._metadata.take_y_true(units), len(self._metadata.classes))
