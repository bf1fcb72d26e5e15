"""The per-class sums that determine a metric, on many weighted samples at once, and its type."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastig.splitting.duplicates import encode_rows

#: A class code per unit, or a CSR indicator matrix with one row per unit.
type Target = Any
#: The last axis has one entry per sample.
type Sums = NDArray[np.float64]


def concatenate_targets(targets: list[Target]) -> Target:
    if sparse.issparse(targets[0]):
        return sparse.vstack(targets, format="csr")
    return np.concatenate(targets)


def mark_correct(y_true: Target, y_pred: Target) -> NDArray[np.bool_]:
    """Whether each unit's class, or its whole set of labels, is predicted."""
    if sparse.issparse(y_true):
        return np.asarray(np.diff((y_true != y_pred).indptr) == 0)
    return np.asarray(y_true == y_pred)


def encode_label_sets(*targets: Target) -> list[NDArray[np.intp]]:
    """For indicator matrices of one shape, a code per row that equal rows share."""
    stacked = concatenate_targets(list(targets)).astype(np.float32)
    return np.split(encode_rows(stacked)[0], len(targets))


@dataclass(frozen=True, eq=False)
class Samples:
    """Samples of the units of ``y_true``. Without ``weights``, one that has each unit once."""

    y_true: Target
    class_count: int
    #: The block of each unit, and how often each block (row) is in each sample (column).
    blocks: NDArray[np.intp] | None = None
    weights: Sums | None = None

    @property
    def is_multilabel(self) -> bool:
        return bool(sparse.issparse(self.y_true))

    @cached_property
    def units(self) -> NDArray[np.intp]:
        return np.arange(self.y_true.shape[0])

    @cached_property
    def sizes(self) -> Sums:
        """The number of units in each sample, and 1 for an empty sample."""
        return np.maximum(self.count_units(self.units), 1)

    @cached_property
    def support(self) -> Sums:
        return self.count_classes(self.y_true)

    def count_units(self, units: NDArray[np.intp]) -> Sums:
        return np.asarray(self.sum_by_code(np.zeros_like(units), units, 1)[0])

    def count_classes(self, target: Target) -> Sums:
        units, codes = target.nonzero() if self.is_multilabel else (self.units, target)
        return self.sum_by_code(codes, units, self.class_count)

    def sum_by_code(
        self, codes: NDArray[Any], units: NDArray[Any], code_count: int, values: Any = None
    ) -> Sums:
        """The sum of ``values`` (by default 1) over the ``units`` of each code, in each sample."""
        if self.blocks is None or self.weights is None:
            return np.bincount(codes, values, code_count).astype(np.float64)[:, None]
        values = np.ones(len(codes)) if values is None else values
        shape = code_count, len(self.weights)
        table = sparse.csr_array((values, (codes, self.blocks[units])), shape)
        return np.asarray(table @ self.weights)

    def list_units(self, sample: int) -> NDArray[np.intp]:
        """The units of one sample, with repetitions."""
        if self.blocks is None or self.weights is None:
            return self.units
        return np.repeat(self.units, self.weights[:, sample].astype(np.intp)[self.blocks])


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """The sums of ``y_pred``, or with ``shuffled`` their expected values after shuffling it."""

    samples: Samples
    y_pred: Target
    shuffled: bool = False

    @cached_property
    def predicted(self) -> Sums:
        return self.samples.count_classes(self.y_pred)

    @cached_property
    def true_positives(self) -> Sums:
        samples = self.samples
        if self.shuffled:
            return samples.support * (self.predicted / samples.sizes)
        if samples.is_multilabel:
            return samples.count_classes(samples.y_true.multiply(self.y_pred))
        units = np.flatnonzero(samples.y_true == self.y_pred)
        return samples.sum_by_code(self.y_pred[units], units, samples.class_count)

    @cached_property
    def precision(self) -> Sums:
        return self.true_positives / np.maximum(self.predicted, 1)

    @cached_property
    def recall(self) -> Sums:
        return self.true_positives / np.maximum(self.samples.support, 1)

    @cached_property
    def macro_class_count(self) -> Any:
        """The divisor of a macro average. As in scikit-learn, it has every label of a multi-label
        target, and otherwise the classes that are true or predicted.
        """
        if self.samples.is_multilabel:
            return self.samples.class_count
        return np.maximum(np.count_nonzero(self.samples.support + self.predicted, axis=0), 1)

    def count_correct(self) -> Sums:
        """The number of units that `mark_correct` marks."""
        samples = self.samples
        if not samples.is_multilabel:
            return np.asarray(self.true_positives.sum(axis=0))
        if not self.shuffled:
            return samples.count_units(np.flatnonzero(mark_correct(samples.y_true, self.y_pred)))
        sides = encode_label_sets(samples.y_true, self.y_pred)
        shared, counts = np.intersect1d(sides[0], sides[1]), []
        for codes in sides:
            units = np.flatnonzero(np.isin(codes, shared))
            indices = np.searchsorted(shared, codes[units])
            counts.append(samples.sum_by_code(indices, units, len(shared) + 1))
        return np.asarray((counts[0] * counts[1]).sum(axis=0) / samples.sizes)

    def sum_errors(self, class_values: NDArray[np.float64], power: int) -> Sums:
        """Per true class, the sum of ``|true value - predicted value| ** power``."""
        samples = self.samples
        if self.shuffled:
            costs = np.abs(class_values[:, None] - class_values) ** power
            return np.asarray(samples.support * (costs @ self.predicted) / samples.sizes)
        errors = np.abs(class_values[samples.y_true] - class_values[self.y_pred]) ** power
        return samples.sum_by_code(samples.y_true, samples.units, samples.class_count, errors)


class Metric(NamedTuple):
    """A score of predictions."""

    #: From a `ClassCounts`, one score per sample.
    compute: Callable[..., Sums]
    lower_is_better: bool = False
    #: The bound of the score in its bad direction.
    worst: float = 0.0
    #: Whether ``compute`` needs ``class_values``, which `resolve_metric` binds.
    is_ordinal: bool = False
    supports_multilabel: bool = True
    resample_count: int = 1000

    @property
    def sign(self) -> int:
        """The factor that makes a higher score better."""
        return -1 if self.lower_is_better else 1
