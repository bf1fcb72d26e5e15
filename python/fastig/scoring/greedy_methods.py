"""The methods that select one feature at a time, given those already selected."""

import logging
import time
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.progress import report_progress
from fastig._utils.public import VersionedPickle, public
from fastig._validation.matrix import Matrix
from fastig._validation.parameters import check_float, check_integer
from fastig.counting.counts import Counts
from fastig.counting.labeled_matrix import LabeledMatrix
from fastig.counting.table import compute_class_factors, get_scaled_table, get_stratified_table
from fastig.scoring.base import (
    ColumnMask,
    FitOptions,
    FittedScores,
    Method,
    find_frequent_columns,
)
from fastig.scoring.scorers import PrefixScorer, Scorer, TopList

_SECONDS_BETWEEN_REPORTS = 5.0
#: 8 GB of float64.
_MAX_CELLS = 2**30


@dataclass(frozen=True, eq=False)
class GreedyTask:
    """The input of a greedy selection. The bindings read these attributes by name."""

    matrix: Matrix
    present_above: float
    #: Each row's group, and each group's stratum.
    groups: NDArray[np.uint32]
    strata: NDArray[np.uint32]
    weights: NDArray[np.float64] | None
    progress: Callable[[int], None]
    threads: int


class GreedyMethod(Method):
    """A method that gives an order of selection, and no score for the other columns."""

    needs_matrix = is_greedy = supports_strata = True
    supports_multilabel = False
    supported_bases = ("documents",)

    @abstractmethod
    def _select_columns(
        self, data: LabeledMatrix, counts: Counts, candidates: ColumnMask, k: int, threads: int
    ) -> TopList:
        """Up to ``k`` of the ``candidates`` that occur. ``counts`` is the table of ``data``."""

    def make_scorer(
        self, scores: FittedScores, aggregate: str | None, candidates: ColumnMask, threads: int
    ) -> Scorer:
        assert scores.columns is not None
        assert scores.values is not None
        return PrefixScorer(scores.columns, scores.values)

    def _fit(
        self, counts: Counts, matrix: LabeledMatrix | None, options: FitOptions
    ) -> FittedScores:
        assert matrix is not None
        k = min(self.check_k(options), counts.n_features)
        candidates = find_frequent_columns(counts, options.min_class_count)
        columns, values = self._select_columns(matrix, counts, candidates, k, options.threads)
        return FittedScores(self, counts, values, columns, k)

    def _make_task(
        self,
        data: LabeledMatrix,
        counts: Counts,
        class_factors: NDArray[Any] | None,
        k: int,
        threads: int,
    ) -> GreedyTask:
        """The rows of ``data``, with each one's weight multiplied by its class's factor."""
        weights = data.weights
        if class_factors is not None:
            weights = class_factors[data.labels.codes] * (1.0 if weights is None else weights)
        strata, progress = get_stratified_table(counts).strata, _make_reporter(self.name, k)
        return GreedyTask(
            data.matrix, counts.present_above, data.groups, strata, weights, progress, threads
        )


class InformationMethod(GreedyMethod):
    """One of the core's mutual-information criteria."""

    def __init__(self, name: str, summary: str) -> None:
        self.name, self.summary = name, summary

    def _select_columns(
        self, data: LabeledMatrix, counts: Counts, candidates: ColumnMask, k: int, threads: int
    ) -> TopList:
        task = self._make_task(data, counts, compute_class_factors(counts), k, threads)
        return _core.select_by_information(
            task, get_stratified_table(counts).table, self.name, candidates, k
        )


@public("fastig")
@dataclass(frozen=True)
class Forward(VersionedPickle, GreedyMethod):
    """``method="forward"`` with options: forward selection for a ridge regression on the classes.

    Parameters
    ----------
    pool : int, default=4000
        The number of candidates: the features of highest information gain.
    ridge : float, default=5.0
        The penalty on squared coefficients, in rows. It halves the score of a feature that is in
        that many rows.

    Raises
    ------
    ParameterError
        If an option is out of range.

    See Also
    --------
    METHODS : Every method by name.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[1, 1], [1, 0], [0, 1], [0, 0]], ["good", "good", "bad", "bad"]
    >>> fastig.rank(X, y, fastig.Forward(ridge=1.0), k=1).indices
    array([0])
    """

    pool: int = 4000
    ridge: float = 5.0

    name = "forward"
    summary = "greedy: what adds most to a ridge regression on the classes"

    def __post_init__(self) -> None:
        check_integer("pool", self.pool)
        check_float("ridge", self.ridge, low=1e-9, high=1e12)

    def _select_columns(
        self, data: LabeledMatrix, counts: Counts, candidates: ColumnMask, k: int, threads: int
    ) -> TopList:
        # Weight by 1/sqrt(class size): full balancing would overfit the few rows of a rare class.
        sizes = get_scaled_table(counts).get_sizes()
        roots = np.sqrt(sizes)
        factors = sizes.sum() / roots.sum() / np.where(roots, roots, 1.0)
        stratified = get_stratified_table(counts).scale_classes(factors)
        occurs = counts.raw_table.compute_column_maxima() > 0
        eligible = occurs if candidates is None else occurs & candidates
        columns = np.flatnonzero(eligible).astype(np.uint32)
        pool_size = min(self.pool, len(columns))
        _check_pool_size(min(k, len(columns)), pool_size, len(counts.classes))
        gains = _core.compute_conditional_gain(stratified.table, stratified.strata, threads)
        pool, _ = _core.select_top_k(columns, gains[columns], pool_size, threads)
        # Weights that sum to 1, for example, must not make the ridge penalty dominate the loss.
        weights = data.weights
        row_weight = 1.0 if weights is None else min(1.0, weights[weights > 0].mean())
        class_factors = compute_class_factors(counts)
        balancing = 1.0 if class_factors is None else class_factors
        task = self._make_task(data, counts, balancing * factors, k, threads)
        return _core.select_forward(task, stratified.classes, pool, self.ridge * row_weight, k)


def _check_pool_size(k: int, pool_size: int, class_count: int) -> None:
    if k > pool_size:
        raise ParameterError(
            t"{Parameter('k')} is {k}, but 'forward' selects from a pool of {pool_size}. Lower "
            t"{Parameter('k')}, or raise the method's pool",
            "k",
            k,
        )
    if (k + class_count) * pool_size > _MAX_CELLS:
        raise ParameterError(
            t"'forward' stores (k + classes) * pool numbers, and ({k} + {class_count}) * "
            t"{pool_size} exceeds the limit of {_MAX_CELLS:,}. Lower {Parameter('k')} or the pool, "
            t"or use 'cmim'",
            "k",
            k,
        )


INFORMATION_METHODS = (
    InformationMethod(
        "mrmr", "greedy: information gain, minus the mean information shared with the selection"
    ),
    InformationMethod("jmi", "greedy: the mean information gain together with a selected feature"),
    InformationMethod("cmim", "greedy: the minimum information gain, given any selected feature"),
)


def _make_reporter(name: str, k: int) -> Callable[[int], None]:
    """A callback that reports the progress of a long run, to the log and to a terminal."""
    last_report_time = time.monotonic()

    def log_progress(selected_count: int) -> None:
        nonlocal last_report_time
        if time.monotonic() - last_report_time < _SECONDS_BETWEEN_REPORTS:
            return
        last_report_time = time.monotonic()
        message = f"{name}: selected {selected_count:,} of {k:,} features"
        logging.getLogger("fastig").info(message)
        report_progress(message)

    return log_progress
