"""The input of a strategy, ``ScoringTask``, and its output, ``Selection``."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.labels import get_label_kind
from fastig._validation.parameters import check_float
from fastig.counting.counts import Counts
from fastig.counting.table import get_class_indices, get_scaled_table, make_binary_counts
from fastig.scoring.base import FittedScores
from fastig.scoring.scorers import Scorer, TopList


class Selection(NamedTuple):
    """Columns in order of selection, with their scores and votes."""

    columns: NDArray[Any]
    scores: NDArray[np.float64]
    votes: NDArray[np.intp]

    @classmethod
    def from_top_list(cls, columns: NDArray[Any], scores: NDArray[np.float64]) -> Selection:
        """Return a selection in which every column has one vote."""
        votes = np.empty(len(columns), np.intp)
        votes.fill(1)  # Twice as fast as np.ones, which is measurable in a small ranking.
        return cls(columns, scores, votes)

    def take_entries(self, index: slice | NDArray[np.bool_]) -> Selection:
        """Apply a slice or a mask to all three arrays."""
        return Selection(self.columns[index], self.scores[index], self.votes[index])


@dataclass(slots=True, eq=False)
class ScoringTask:
    """A count table, a method, and the options that all strategies share."""

    scores: FittedScores
    aggregate: str | None
    candidates: NDArray[np.bool_] | None
    order: tuple[Any, ...] | None
    threads: int

    @property
    def counts(self) -> Counts:
        """The table that is scored."""
        return self.scores.counts

    def make_scorer(self) -> Scorer:
        """Return the scorer of the entire table."""
        scores = self.scores
        return scores.method.make_scorer(scores, self.aggregate, self.candidates, self.threads)

    def make_one_vs_rest_scorer(self) -> Scorer:
        """Return the scorer of each class against the rest. A column's score is the maximum."""
        return replace(self, aggregate="max").make_scorer()

    def make_binary_task(self, negative: list[int], positive: list[int]) -> ScoringTask:
        """Return the task of two groups of class indices, on their rows only."""
        counts = self._regroup_counts(negative, positive)
        return replace(self, scores=self.scores._replace(counts=counts))

    def make_one_sided_task(self, negative: list[int], positive: list[int]) -> ScoringTask:
        """Return the task of ``positive`` against ``negative``, without the reverse direction."""
        # A label of a multi-label table is scored in one direction only. Unlike the maximum, the
        # average also scores a feature that is absent from the label.
        counts = self._regroup_counts(positive, sorted(negative + positive))
        counts = replace(counts, classes=np.array([True]), multilabel=True, basis="tokens")
        return replace(self, scores=self.scores._replace(counts=counts), aggregate="avg")

    def get_observed_classes(self) -> list[int]:
        """Return the indices of the nonempty classes: lowest first if ordered, else ascending."""
        indices: list[int] = np.flatnonzero(self.counts.class_sizes).tolist()
        order = self.order or self.counts.class_order
        if order is None:
            return indices
        classes, ranks = self.counts.classes.tolist(), {label: i for i, label in enumerate(order)}
        if missing := [classes[index] for index in indices if classes[index] not in ranks]:
            raise ParameterError(
                t"{Parameter('order')} lacks the class {missing[0]!r}. List every class, lowest "
                t"first",
                "order",
                order,
            )
        return sorted(indices, key=lambda index: ranks[classes[index]])

    def get_ordered_classes(self, needed_by: object) -> list[int]:
        """As :meth:`get_observed_classes`, but reject classes whose order is unknown."""
        classes = self.counts.classes
        if not (self.order or self.counts.class_order or get_label_kind(classes[0]) == "number"):
            raise ParameterError(
                t"{needed_by} needs ordered classes, and {classes} are neither numbers nor an "
                t"ordered categorical. List them in {Parameter('order')}, lowest first",
                "order",
            )
        return self.get_observed_classes()

    def check_class_values(
        self, name: str, values: Mapping[Any, float] | Iterable[float]
    ) -> dict[int, float]:
        """Return a positive number per observed class index, from a mapping or a sequence."""
        if isinstance(values, Mapping):
            observed, numbers = self.get_observed_classes(), list(values.values())
            indices = get_class_indices(self.counts, values, name)
        else:
            observed = indices = self.get_ordered_classes(t"{Parameter(name)} as a sequence")
            numbers = list(values)
        if len(indices) != len(numbers) or not set(observed) <= set(indices):
            raise ParameterError(
                t"{Parameter(name)} needs one number for each of the classes "
                t"{self.counts.classes[observed]}, not {values}",
                name,
                values,
            )
        numbers = [check_float(name, number, low=1e-9, high=1e9) for number in numbers]
        by_index = dict(zip(indices, numbers, strict=True))
        return {index: by_index[index] for index in observed}

    def _regroup_counts(self, first: list[int], second: list[int]) -> Counts:
        table = get_scaled_table(self.counts).regroup([first, second], self.threads)
        return make_binary_counts(self.counts, table)


class InClassRanker:
    """Ranks the features that occur in a class by their global score."""

    def __init__(self, task: ScoringTask, max_depth: int) -> None:
        table, scorer = task.counts.raw_table, task.make_scorer()
        self._task, self._compute_scores = task, cache(scorer.compute_scores)
        # The global top list has enough features for most classes, so not every column is scored.
        self._columns, self._scores = scorer.select_top_k(min(3 * max_depth, table.n_features))
        self._ascending = np.argsort(self._columns)
        self._top_table = table.take(self._columns[self._ascending], task.threads)

    def select_lists(self, depths: dict[int, int]) -> list[TopList]:
        """Return a top list for each class index in ``depths``, of at most that length."""
        return [self._select_list(class_index, depth) for class_index, depth in depths.items()]

    def _select_list(self, class_index: int, depth: int) -> TopList:
        ranks = np.sort(self._ascending[self._top_table.get_nonzero_columns(class_index)])[:depth]
        if len(ranks) == depth:
            return self._columns[ranks], self._scores[ranks]
        task = self._task
        columns = task.counts.raw_table.get_nonzero_columns(class_index)
        if task.candidates is not None:
            columns = columns[task.candidates[columns]]
        scores = self._compute_scores().take(columns)
        return _core.select_top_k(columns, scores, depth, task.threads)
