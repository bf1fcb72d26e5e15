"""Feature selection on the training rows of one fold, which are counted once for all methods."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone

from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.matrix import from_sparse
from fastig.counting.counts import Counts
from fastig.counting.dispatch import count_input
from fastig.counting.labeled_matrix import LabeledMatrix
from fastig.counting.options import CountOptions, check_count_options
from fastig.counting.table import take_columns
from fastig.evaluation.dataset import FoldData, Indices, StudyDataset
from fastig.evaluation.executor import uses_own_workers
from fastig.evaluation.processes import run_in_subprocess
from fastig.evaluation.records import SelectedFeatures
from fastig.linear.solver import make_stop_check, poll_cancellation
from fastig.models.fitting import needs_label_encoding
from fastig.models.random_selector import RandomSelector
from fastig.models.ranking_selectors import Intersection, Union
from fastig.models.selectors import Selector, check_selector_options, check_selector_sizes
from fastig.sampling import sample_weights
from fastig.scoring.base import FittedScores
from fastig.scoring.registry import METHODS
from fastig.selection.direction import find_indicated_classes
from fastig.selection.options import SelectionOptions
from fastig.selection.ranking import Ranking, combine_rankings
from fastig.selection.select import select_features

# Up to this nnz, a selector's estimator is fitted in under a second.
_MAX_INLINE_NNZ = 100_000


class FoldSelector:
    """Runs selectors on one fold's training rows under one sampling, and caches what they share.

    ``time_limit`` applies to methods that fit models, and to the selectors of other libraries.
    """

    def __init__(
        self,
        dataset: StudyDataset,
        fold: FoldData,
        sampling: str | int,
        seed: int,
        time_limit: float | None = None,
    ) -> None:
        self.dataset, self.fold, self.y = dataset, fold, dataset.get_labels(fold.units)
        self.weights = None
        if sampling in ("over", "under"):
            self.weights = sample_weights(self.y, sampling, random_state=seed)  # type: ignore[arg-type]
        self._seed, self._time_limit = seed, time_limit
        self._counts: dict[str, tuple[Counts, LabeledMatrix | None, float]] = {}
        self._scores: dict[Hashable, tuple[FittedScores, float]] = {}

    def select(self, selector: Any) -> tuple[Indices | None, SelectedFeatures]:
        """The ascending columns that ``selector`` keeps (None for all), and their record."""
        column_count = self.fold.train.shape[1]
        if selector is None:
            return None, SelectedFeatures(column_count, column_count, int(np.sum(self._is_unseen)))
        best_first, scores, seconds, ranking = self.select_columns(selector)
        selected = self._make_record(best_first, scores, seconds, ranking)
        return None if len(best_first) == column_count else np.sort(best_first), selected

    def select_columns(
        self, selector: Any
    ) -> tuple[Indices, NDArray[np.float64] | None, float, Ranking | None]:
        """The columns that ``selector`` keeps, best first, with scores, seconds and ranking."""
        scores: NDArray[np.float64] | None
        ranking = None
        if isinstance(selector, Selector | Union | Intersection):
            ranking, seconds = self._rank_features(selector)
            best_first, scores = ranking.indices, ranking.scores
        else:
            fitted, seconds = self.fit(selector)
            best_first, scores = _get_support(fitted)
        if not len(best_first):
            raise ValueError(f"{selector!r} selected no feature; relax its thresholds")
        return best_first, scores, seconds, ranking

    def fit(self, selector: Any) -> tuple[Any, float]:
        """A fitted clone of ``selector``, and its seconds. Other libraries' get repeated rows."""
        X, y = self.fold.train, self.y
        if isinstance(selector, RandomSelector):
            # Each fold draws anew, so that the mean does not rest on one draw.
            seed = self._seed if selector.random_state is None else selector.random_state
            return _time_call(RandomSelector(selector.k, seed).fit, X)
        if isinstance(selector, Selector | Union | Intersection):
            strata = self.dataset.get_strata(self.fold.units)
            return self._run_native(
                self._clone_for_fold(selector).fit, X, y, self.weights, strata=strata
            )
        rows = np.repeat(np.arange(len(y)), 1 if self.weights is None else self.weights)
        copies = X[rows].toarray() if self.fold.was_dense else X[rows]
        labels = self.dataset.labels.codes[self.fold.units] if needs_label_encoding(y) else y
        task = partial(_time_call, clone(selector).fit, copies, labels[rows])
        # Another library's solver can be interrupted or timed out only by killing its process.
        is_long = hasattr(selector, "estimator") and X.nnz > _MAX_INLINE_NNZ and uses_own_workers()
        if is_long or self._time_limit is not None:
            return run_in_subprocess(task, self._time_limit)
        return task()

    def _run_native(
        self, function: Callable[..., Any], *arguments: Any, **options: Any
    ) -> tuple[Any, float]:
        with poll_cancellation(make_stop_check(self._time_limit)):
            return _time_call(function, *arguments, **options)

    def take_columns(self, X: Any, columns: Indices | None) -> Any:
        """The ``columns`` of ``X``. None means all."""
        if columns is None:
            return X
        return from_sparse(X).take_columns(columns, self.dataset.threads, sparse.csr_array)

    def _clone_for_fold(self, selector: Any) -> Any:
        """A clone with the thread count, the class order, and ``k`` capped at the column count."""
        if isinstance(selector, Union | Intersection):
            return type(selector)(
                self._clone_for_fold(selector.first), self._clone_for_fold(selector.second)
            )
        copy = clone(selector)
        copy.k, copy.k_per_task = check_selector_sizes(selector)
        copy.k = copy.k and min(copy.k, self.fold.train.shape[1])
        copy.n_jobs = self.dataset.threads
        if copy.order is None:
            copy.order = self.dataset.labels.order
        return copy

    def _rank_features(self, selector: Any) -> tuple[Ranking, float]:
        """The ranking and its seconds, which include the full time of any cached step."""
        if isinstance(selector, Union | Intersection):
            first, second = (
                self._rank_features(selector.first),
                self._rank_features(selector.second),
            )
            return combine_rankings(first[0], second[0], selector.symbol), first[1] + second[1]
        options = check_selector_options(self._clone_for_fold(selector))
        scores, seconds = self._fit_scores(selector, options)
        start = perf_counter()
        return select_features(scores, options), seconds + perf_counter() - start

    def _count_rows(self, selector: Selector) -> tuple[Counts, LabeledMatrix | None, float]:
        """The counts that ``selector`` needs, cached by its counting options."""
        key = repr(
            (selector.basis, selector.present_above, selector.sample_weight, selector.strata)
        )
        if key not in self._counts:
            options = check_count_options(
                selector.basis,
                selector.present_above,
                selector.sample_weight,
                None,
                self.dataset.threads,
            )
            strata = selector.strata or self.dataset.get_strata(self.fold.units)
            start = perf_counter()
            counted = count_input(self.fold.train, self.y, options, self.weights, strata)
            self._counts[key] = *counted, perf_counter() - start
        return self._counts[key]

    def _fit_scores(
        self, selector: Selector, options: SelectionOptions
    ) -> tuple[FittedScores, float]:
        """The fitted scores and their seconds, shared by selectors that differ only in ``k``."""
        counts, matrix, count_seconds = self._count_rows(selector)
        method = options.method
        # A greedy method runs at each k, so that each cell is timed on its own selections.
        greedy_options = (options.k, options.min_class_count) if method.is_greedy else None
        key = id(counts), repr(selector.method), repr(selector.random_state), greedy_options
        if key not in self._scores:
            self._scores[key] = self._run_native(method.fit_scores, counts, matrix, options)
        scores, seconds = self._scores[key]
        return scores, count_seconds + seconds

    @cached_property
    def review_matrices(self) -> tuple[Any, ...]:
        """The training and test matrices with one row per review, where a unit is an item."""
        return tuple(self.dataset.count_reviews(self.fold.vectorizer, r) for r in self.fold.rows)

    @cached_property
    def _is_unseen(self) -> NDArray[np.bool_]:
        unseen = np.ones(self.fold.test.shape[1], np.bool_)
        unseen[self.fold.test.indices] = False
        return unseen

    @cached_property
    def _occurrences(self) -> Any:
        """The default count table, which is nonzero where a feature occurs in a class."""
        return self._count_rows(Selector())[0]

    def _make_record(
        self, best_first: Indices, scores: Any, seconds: float, ranking: Ranking | None
    ) -> SelectedFeatures:
        ascending = np.argsort(best_first)
        counts = take_columns(self._occurrences, best_first[ascending].astype(np.uint32))
        if ranking is None:
            classes = np.array([*counts.classes.tolist(), None], object)
            points_to = classes[find_indicated_classes(counts)][np.argsort(ascending)]
        else:
            points_to = ranking.points_to
        if self.dataset.label_sets is not None:  # The counts know the labels only by index.
            label_names = dict(enumerate(self.dataset.labels.classes.tolist()))
            points_to = np.array(list(map(label_names.get, points_to.tolist())), object)
        table = counts.tosparse()
        n_by_class = [0] * len(self.dataset.labels.classes)
        quantiles: list[list[float]] = [[] for _ in n_by_class]
        by_class = np.split(table.indices, table.indptr[1:-1])
        codes = self._occurrences.classes  # The column indices, if y is an indicator matrix.
        if self.dataset.label_sets is None:
            codes = np.searchsorted(self.dataset.labels.classes, codes)
        for code, present in zip(codes.tolist(), by_class, strict=True):
            n_by_class[code] = len(present)
            if scores is not None and len(present):
                ordered = np.sort(scores[ascending[present]])
                quantiles[code] = ordered[np.arange(5) * (len(present) - 1) // 4].tolist()
        names = self.fold.get_names(best_first)
        unseen = [names[index] for index in np.flatnonzero(self._is_unseen[best_first])]
        column_count = self.fold.train.shape[1]
        columns = [] if self.dataset.is_text else best_first.tolist()
        return SelectedFeatures(
            len(names),
            column_count,
            len(unseen),
            seconds,
            names,
            unseen,
            n_by_class,
            quantiles,
            columns,
            points_to.tolist(),
        )


def check_selector_applies(selector: Any, dataset: StudyDataset) -> None:
    """Reject a selector that would fail on every fold because of the strata or the classes."""
    if isinstance(selector, RandomSelector):
        return
    if dataset.strata is not None and not _list_operands(selector):
        message = t"{type(selector).__name__} takes no {Parameter('strata')}. Omit one of the two"
        raise ParameterError(message, "strata", dataset.strata)
    for operand in _list_operands(selector):
        options = check_selector_options(operand)
        if operand.strata is not None and dataset.strata is not None:
            message = t"{operand!r} has its own strata, so omit the study's {Parameter('strata')}"
            raise ParameterError(message, "strata", dataset.strata)
        if operand.strata is not None or dataset.strata is not None:
            options.check_supports_strata()
        if operand.order is not None or options.strategy.name != "global":
            # One row per class is enough to validate a strategy against the classes.
            classes = dataset.labels.classes
            rows = sparse.eye_array(len(classes), format="csr")
            counts, _ = count_input(rows, np.arange(len(classes)), CountOptions())
            counts = replace(counts, classes=classes.copy(), class_order=dataset.labels.order)
            probe_options = options._replace(method=METHODS["df"], k=options.k and 1, fdr=None)
            select_features(FittedScores(probe_options.method, counts), probe_options)


def _list_operands(selector: Any) -> list[Selector]:
    """The ``Selector`` operands of ``selector``. Empty for another library's selector."""
    if isinstance(selector, Union | Intersection):
        return _list_operands(selector.first) + _list_operands(selector.second)
    return [selector] if isinstance(selector, Selector) else []


def _time_call(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = perf_counter()
    return function(*arguments, **options), perf_counter() - start


def _get_support(fitted: Any) -> tuple[Indices, NDArray[np.float64] | None]:
    """The columns of another library's selector, best first if it has scores."""
    columns = np.flatnonzero(fitted.get_support())
    if getattr(fitted, "scores_", None) is None:
        return columns, None
    scores = np.nan_to_num(np.asarray(fitted.scores_, np.float64)[columns])
    order = np.argsort(-scores, kind="stable")
    return columns[order], scores[order]
