"""Scores of one table, from a formula of the core, a user's function or a fitted model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Never, Protocol

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._utils.errors import Parameter, ParameterError
from fastig.counting.counts import Counts
from fastig.counting.table import make_binary_counts

#: Columns and their scores, best first.
type TopList = tuple[NDArray[np.uint32], NDArray[np.float64]]


class Scorer(Protocol):
    """The scoring interface of strategies. Top lists contain only nonempty candidate columns."""

    def compute_scores(self) -> NDArray[np.float64]:
        """Return the score of every column."""

    def score_columns(self, columns: NDArray[np.uint32]) -> NDArray[np.float64]:
        """Return the scores of the ascending ``columns``; minus infinity for an empty one."""

    def select_top_k(self, k: int) -> TopList:
        """Return the best ``k`` columns."""

    def select_top_k_by_class(self, k: int) -> list[TopList]:
        """Return the best ``k`` columns for each class against the rest."""


@dataclass(frozen=True, eq=False)
class PrefixScorer:
    """The :class:`Scorer` of a greedy selection, whose only list is the order of selection."""

    columns: NDArray[np.uint32]
    values: NDArray[np.float64]

    def select_top_k(self, k: int) -> TopList:
        return self.columns[:k], self.values[:k]

    def compute_scores(self, *_: object) -> Never:
        raise TypeError("A greedy method has no score for the columns that it did not select")

    score_columns = select_top_k_by_class = compute_scores


@dataclass(frozen=True, eq=False)
class ArrayScorer:
    """A :class:`Scorer` over a function from a table to all its scores."""

    function: Callable[[Counts], Any]
    counts: Counts
    aggregate: str | None
    candidates: NDArray[np.bool_] | None
    threads: int

    def compute_scores(self) -> NDArray[np.float64]:
        return self._scores

    def score_columns(self, columns: NDArray[np.uint32]) -> NDArray[np.float64]:
        return np.where(self._is_observed[columns], self._scores[columns], -np.inf)

    def select_top_k(self, k: int) -> TopList:
        return self._select_top_k(self._scores, k)

    def select_top_k_by_class(self, k: int) -> list[TopList]:
        lists = [(np.empty(0, np.uint32), np.empty(0))] * len(self.counts.classes)
        for class_index, _, scores in self._score_one_vs_rest():
            lists[class_index] = self._select_top_k(scores, k)
        return lists

    @cached_property
    def _is_observed(self) -> NDArray[np.bool_]:
        return self.counts.raw_table.compute_column_maxima() > 0

    @cached_property
    def _df(self) -> NDArray[np.float64]:
        return self.counts.df.astype(np.float64)

    @cached_property
    def _scores(self) -> NDArray[np.float64]:
        if self.aggregate is None:
            return self._call_function(self.counts)
        maximum, weighted_sum, total = np.full_like(self._df, -np.inf), 0.0 * self._df, 0.0
        for _, size, scores in self._score_one_vs_rest():
            maximum = np.maximum(maximum, scores)
            weighted_sum += size * scores
            total += size
        return maximum if self.aggregate == "max" else weighted_sum / total

    def _select_top_k(self, scores: NDArray[np.float64], k: int) -> TopList:
        eligible = (
            self._is_observed if self.candidates is None else self.candidates & self._is_observed
        )
        columns = np.flatnonzero(eligible).astype(np.uint32)
        return _core.select_top_k(columns, scores[columns], k, self.threads)

    def _score_one_vs_rest(self) -> Iterator[tuple[int, float, NDArray[np.float64]]]:
        from scipy import sparse

        table, total = self.counts.tosparse(), self.counts.total
        for class_index, size in enumerate(self.counts.class_sizes.tolist()):
            if 0 < size < total:
                class_counts = table[[class_index]].toarray()[0]
                pair = sparse.csr_array(
                    np.stack([(self._df - class_counts).clip(0, total - size), class_counts])
                )
                cells = (pair.data, pair.indices.astype(np.int32), pair.indptr.astype(np.int64))
                binary_table = _core.Table(*cells, [total - size, size], self.counts.n_features)
                yield (
                    class_index,
                    size,
                    self._call_function(make_binary_counts(self.counts, binary_table)),
                )

    def _call_function(self, counts: Counts) -> NDArray[np.float64]:
        name = getattr(self.function, "__name__", self.function)
        # Empty columns give 0/0 in most formulas. Any other NaN is rejected below.
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.asarray(self.function(counts))
        if scores.shape != (counts.n_features,) or scores.dtype.kind not in "biuf":
            raise ParameterError(
                t"The {Parameter('method')} {name} must return one number for each of the "
                t"{counts.n_features} columns, not {scores.dtype} of shape {scores.shape}",
                "method",
                self.function,
            )
        scores = np.where(self._is_observed, scores, 0.0).astype(np.float64, copy=False)
        if not (finite := np.isfinite(scores)).all():
            column = int(np.argmin(finite))
            raise ParameterError(
                t"The {Parameter('method')} {name} returned {scores[column]} for column {column}. "
                t"A score must be finite even if a feature is in every row or absent from a class",
                "method",
                self.function,
            )
        return scores
