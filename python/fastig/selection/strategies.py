"""Every ``strategy``: its subtasks, and how it merges their top lists."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig._utils.public import VersionedPickle, public
from fastig._validation.parameters import check_choice, check_integer
from fastig.counting.table import get_class_indices
from fastig.scoring.scorers import Scorer, TopList
from fastig.selection.merging import (
    check_depth,
    interleave_lists,
    merge_by_rank,
    merge_top_k_by_rank,
    merge_with_deepening,
)
from fastig.selection.task import InClassRanker, ScoringTask, Selection


class Strategy(VersionedPickle):  # Not an ABC, for the same reason as Method.
    """How selection is split into subtasks, and how their results are merged."""

    name: ClassVar[str]
    summary: ClassVar[str]
    #: Whether each subtask is one class against the rest, which a multi-label target requires.
    is_one_vs_rest: ClassVar[bool] = False
    is_random: ClassVar[bool] = False
    supports_k_per_task: ClassVar[bool] = False

    @abstractmethod
    def select_top_k(self, task: ScoringTask, k: int, seed: int) -> Selection:
        """Select up to ``k`` features, of which the first ``k - 1`` are those for ``k - 1``."""
        raise NotImplementedError

    def select_per_task(self, task: ScoringTask, k_per_task: int) -> Selection:
        """Select ``k_per_task`` features in each subtask, and merge them."""
        raise ParameterError(
            t"{Parameter('strategy', self.name)} has no quota per subtask: pass {Parameter('k')}, "
            t"not {Parameter('k_per_task')}",
            "k_per_task",
            k_per_task,
        )

    def _get_classes_in_order(self, task: ScoringTask) -> list[int]:
        """Return the observed class indices. Only more than two need a known order."""
        indices = task.get_observed_classes()
        if len(indices) <= 2:
            return indices
        return task.get_ordered_classes(Parameter("strategy", self.name))


class SingleTaskStrategy(Strategy):
    """A strategy with a single subtask, and so with one score per column."""

    @abstractmethod
    def make_subtask(self, task: ScoringTask) -> ScoringTask:
        """Return the task whose scores are ranked."""

    def select_top_k(self, task: ScoringTask, k: int, seed: int) -> Selection:
        return Selection.from_top_list(*self.make_subtask(task).make_scorer().select_top_k(k))


@dataclass(frozen=True)
class Global(SingleTaskStrategy):
    """One score over all classes."""

    name = "global"
    summary = "one score over all classes"

    def __reduce__(self) -> tuple[Any, ...]:
        return get_strategy, (self.name,)  # The class is internal, so pickles must not name it.

    def make_subtask(self, task: ScoringTask) -> ScoringTask:
        return task


@public("fastig")
@dataclass(frozen=True)
class Binary(SingleTaskStrategy):
    """``strategy="binary"``: merge the classes into two groups, and score one against the other.

    Parameters
    ----------
    positive : label or sequence of labels, optional
        The classes of the positive group. By default, the upper half of the ordered classes; the
        middle one of an odd number is negative. If it is given, a one-sided score such as
        ``"odds-ratio"`` ranks the features of these classes first, unless ``aggregate="max"``.

    Raises
    ------
    ParameterError
        When ranking, if ``positive`` names an unknown class, none or all, or if it is omitted and
        more than two classes have no order.

    See Also
    --------
    OneVsAll : One subtask per class.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[1, 0, 0], [0, 1, 0], [0, 0, 1]], ["low", "mid", "high"]
    >>> fastig.rank(X, y, k=1, strategy=fastig.Binary(positive="mid")).indices
    array([1])
    """

    positive: Any = None

    name = "binary"
    summary = "the upper classes against the lower"

    def make_subtask(self, task: ScoringTask) -> ScoringTask:
        if (labels := self.positive) is None:
            observed = self._get_classes_in_order(task)
            positive = set(observed[(len(observed) + 1) // 2 :])
        else:
            if not isinstance(labels, Iterable) or isinstance(labels, str | bytes):
                labels = [labels]
            observed = task.get_observed_classes()
            positive = set(get_class_indices(task.counts, labels, "positive")) & set(observed)
        if not 0 < len(positive) < len(observed):
            raise ParameterError(
                t"{Parameter('positive')} must name some of the classes "
                t"{task.counts.classes[observed]} but not all, not {self.positive!r}",
                "positive",
                self.positive,
            )
        groups = sorted(set(observed) - positive), sorted(positive)
        if self.positive is not None and task.scores.method.is_one_sided and not task.aggregate:
            return task.make_one_sided_task(*groups)
        return task.make_binary_task(*groups)


class _Subtasks(NamedTuple):
    task_count: int
    #: From a depth to each subtask's top list.
    select_lists: Callable[[int], list[TopList]]
    #: A feature's score is its maximum over these.
    scorers: list[Scorer]


@dataclass(frozen=True)
class _UnionStrategy(Strategy):
    """A strategy that selects the union of its subtasks' top lists."""

    min_votes: int | None = None
    max_votes: int | None = None

    supports_k_per_task = True

    def __post_init__(self) -> None:
        min_votes = 1 if self.min_votes is None else check_integer("min_votes", self.min_votes)
        if self.max_votes is not None:
            check_integer("max_votes", self.max_votes, minimum=min_votes)

    @abstractmethod
    def _make_subtasks(self, task: ScoringTask) -> _Subtasks: ...

    def select_top_k(self, task: ScoringTask, k: int, seed: int) -> Selection:
        if self.min_votes is not None or self.max_votes is not None:
            raise ParameterError(
                t"{Parameter('min_votes')} and {Parameter('max_votes')} need a fixed quota per "
                t"subtask: pass {Parameter('k_per_task')}",
                "k_per_task",
            )
        task_count, select_lists, scorers = self._make_subtasks(task)
        merge = partial(merge_top_k_by_rank, k=k)
        selection = merge_with_deepening(select_lists, merge, task_count, k)
        return selection._replace(scores=_compute_max_scores(scorers, selection.columns))

    def select_per_task(self, task: ScoringTask, k_per_task: int) -> Selection:
        task_count, select_lists, scorers = self._make_subtasks(task)
        min_votes, max_votes = self.min_votes or 1, self.max_votes or task_count
        if min_votes > task_count:
            raise ParameterError(
                t"{Parameter('min_votes')} is {min_votes}, but there are only {task_count} "
                t"subtasks. Lower it",
                "min_votes",
                min_votes,
            )
        depth = min(k_per_task, task.counts.n_features)
        union = merge_by_rank(
            select_lists(check_depth(depth, task_count, "k_per_task", k_per_task))
        )
        selection = union.take_entries((min_votes <= union.votes) & (union.votes <= max_votes))
        return selection._replace(scores=_compute_max_scores(scorers, selection.columns))


@public("fastig")
class OneVsAll(_UnionStrategy):
    """``strategy="one-vs-all"``: the union of each class's best features against the rest.

    The union grows by one rank of every class at a time, so a small class contributes as many
    features as a large one. It supports multi-label targets.

    Parameters
    ----------
    min_votes, max_votes : int, optional
        Keep only the features that at least, or at most, this many subtasks select. Both need
        ``k_per_task``.

    Raises
    ------
    ParameterError
        If a bound is below 1, or ``max_votes`` is below ``min_votes``.

    See Also
    --------
    OneVsNeighbor : Subtasks of adjacent classes.
    RoundRobin : The same subtasks, where a class skips the features that are already selected.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1]], [1, 2, 3]
    >>> fastig.rank(X, y, k_per_task=1, strategy=fastig.OneVsAll()).indices
    array([0, 1, 2])
    """

    name = "one-vs-all"
    summary = "the union of each class's best against the rest"
    is_one_vs_rest = True

    def _make_subtasks(self, task: ScoringTask) -> _Subtasks:
        scorer = task.make_one_vs_rest_scorer()
        return _Subtasks(len(task.get_observed_classes()), scorer.select_top_k_by_class, [scorer])


@public("fastig")
class OneVsNeighbor(_UnionStrategy):
    """``strategy="one-vs-neighbor"``: the union of the best features of adjacent class pairs.

    Each class is scored against the next higher, on the rows of those two only, which finds the
    features that separate 4 stars from 5. Labels that are neither numbers nor an ordered
    categorical need ``order``.

    Parameters
    ----------
    min_votes, max_votes : int, optional
        Keep only the features that at least, or at most, this many subtasks select. Both need
        ``k_per_task``.

    Raises
    ------
    ParameterError
        If a bound is below 1, or ``max_votes`` is below ``min_votes``.

    See Also
    --------
    OneVsAll : Subtasks that need no order.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[1, 0, 1], [0, 0, 1], [0, 1, 1]], [1, 2, 3]
    >>> fastig.rank(X, y, k_per_task=1, strategy=fastig.OneVsNeighbor()).indices
    array([0, 1])
    """

    name = "one-vs-neighbor"
    summary = "the union of each class's best against the next higher"

    def _make_subtasks(self, task: ScoringTask) -> _Subtasks:
        pairs = pairwise(self._get_classes_in_order(task))
        scorers = [task.make_binary_task([low], [high]).make_scorer() for low, high in pairs]
        return _Subtasks(
            len(scorers), lambda depth: [scorer.select_top_k(depth) for scorer in scorers], scorers
        )


@public("fastig")
@dataclass(frozen=True)
class RoundRobin(Strategy):
    """``strategy="round-robin"``: each class in rotation adds its best unselected feature.

    Each class is scored against the rest. ``k_per_task`` is the number of rounds. It supports
    multi-label targets.

    See Also
    --------
    RandRobin : Samples the next class.
    OneVsAll : The same subtasks, where a feature can count for several classes.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[0, 0, 1], [0, 1, 0], [1, 0, 0]], [1, 2, 3]
    >>> fastig.rank(X, y, k=2, strategy=fastig.RoundRobin()).indices
    array([2, 1])
    """

    name = "round-robin"
    summary = "each class in rotation adds its best"
    is_one_vs_rest = supports_k_per_task = True

    def select_top_k(self, task: ScoringTask, k: int, seed: int) -> Selection:
        return _interleave_classes(task, k, None, seed)

    def select_per_task(self, task: ScoringTask, k_per_task: int) -> Selection:
        k = min(k_per_task * len(task.get_observed_classes()), task.counts.n_features)
        return self.select_top_k(task, k, seed=0)


@public("fastig")
@dataclass(frozen=True)
class RandRobin(Strategy):
    """``strategy="rand-robin"``: a randomly sampled class adds its best unselected feature.

    Each class is scored against the rest. Pass ``random_state`` for a reproducible result. It
    supports multi-label targets.

    Parameters
    ----------
    weights : mapping or sequence of float, optional
        Each class's relative probability, by label or in class order. By default, the class sizes.

    Raises
    ------
    ParameterError
        When ranking, if ``weights`` lacks a positive number for some class.

    See Also
    --------
    RoundRobin : A fixed rotation of the classes.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[0, 0, 1], [0, 1, 0], [1, 0, 0]], [1, 2, 3]
    >>> strategy = fastig.RandRobin(weights={1: 1, 2: 100, 3: 1})
    >>> fastig.rank(X, y, k=1, strategy=strategy, random_state=0).indices
    array([1])
    """

    weights: Mapping[Any, float] | Sequence[float] | None = None

    name = "rand-robin"
    summary = "a class, sampled by its size, adds its best"
    is_one_vs_rest = is_random = True

    def select_top_k(self, task: ScoringTask, k: int, seed: int) -> Selection:
        if self.weights is not None:
            weights = list(task.check_class_values("weights", self.weights).values())
        elif task.counts.is_balanced:
            weights = [1.0] * len(task.get_observed_classes())
        else:
            weights = task.counts.document_weights[task.get_observed_classes()].tolist()
        return _interleave_classes(task, k, weights, seed)


@public("fastig")
@dataclass(frozen=True)
class ClassRatio(Strategy):
    """``strategy="class-ratio"``: each class selects its quota of the features that occur in it.

    All classes rank their features by the same global score.

    Parameters
    ----------
    ratio : mapping or sequence of float, optional
        Each class's multiple of ``k_per_task``, by label or in class order, as in ``(1, 3, 3, 3)``.
        With ``k``, only the proportions matter. By default, all are 1.

    Raises
    ------
    ParameterError
        When ranking, if ``ratio`` lacks a positive number for some class.

    See Also
    --------
    OneVsAll : A separate score for each class.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[1, 1, 0, 0], [0, 0, 1, 1]], ["bad", "good"]
    >>> fastig.rank(X, y, k_per_task=1, strategy=fastig.ClassRatio({"bad": 2, "good": 1})).indices
    array([0, 1, 2])
    """

    ratio: Mapping[Any, float] | Sequence[float] | None = None

    name = "class-ratio"
    summary = "each class selects its quota of the global best that occur in it"
    supports_k_per_task = True

    def select_top_k(self, task: ScoringTask, k: int, seed: int) -> Selection:
        ratios, ranker = self._check_ratios(task), InClassRanker(task, k)
        merge = partial(merge_top_k_by_rank, k=k, ratios=_normalize_ratios(ratios))
        return merge_with_deepening(
            lambda depth: ranker.select_lists(dict.fromkeys(ratios, depth)), merge, len(ratios), k
        )

    def select_per_task(self, task: ScoringTask, k_per_task: int) -> Selection:
        ratios = self._check_ratios(task)
        depths = {index: int(k_per_task * ratio + 1e-9) for index, ratio in ratios.items()}
        lists = InClassRanker(task, max(depths.values())).select_lists(depths)
        return merge_by_rank(lists, _normalize_ratios(ratios))

    def _check_ratios(self, task: ScoringTask) -> dict[int, float]:
        if self.ratio is None:
            return dict.fromkeys(task.get_observed_classes(), 1.0)
        return task.check_class_values("ratio", self.ratio)


def _normalize_ratios(ratios: dict[int, float]) -> list[float]:
    """Scale ``ratios`` to a minimum of 1, which gives each class's features per rank."""
    min_ratio = min(ratios.values())
    return [ratio / min_ratio for ratio in ratios.values()]


def _interleave_classes(
    task: ScoringTask, k: int, weights: Sequence[float] | None, seed: int
) -> Selection:
    scorer, observed = task.make_one_vs_rest_scorer(), task.get_observed_classes()

    def select_lists(depth: int) -> list[TopList]:
        lists = scorer.select_top_k_by_class(depth)
        return [lists[index] for index in observed]

    merge = partial(interleave_lists, k=k, weights=weights, seed=seed)
    columns = merge_with_deepening(select_lists, merge, len(observed), k)
    return Selection.from_top_list(columns, _compute_max_scores([scorer], columns))


def _compute_max_scores(scorers: list[Scorer], columns: NDArray[Any]) -> NDArray[np.float64]:
    """Each column's maximum over the subtasks in which it occurs, whether selected there or not."""
    ascending = np.argsort(columns)
    scores = np.full(len(columns), -np.inf)
    for scorer in scorers:
        scores[ascending] = np.maximum(scores[ascending], scorer.score_columns(columns[ascending]))
    return scores


STRATEGIES: dict[str, Strategy] = {
    strategy.name: strategy
    for strategy in (
        Global(),
        Binary(),
        OneVsAll(),
        OneVsNeighbor(),
        RoundRobin(),
        RandRobin(),
        ClassRatio(),
    )
}


@public("fastig")
def get_strategy(strategy: object) -> Strategy:
    """Return the strategy object for a name or a strategy object.

    Parameters
    ----------
    strategy : str or strategy object
        As for ``rank``.

    Returns
    -------
    strategy object
        It has a ``name`` and a ``summary``.

    Raises
    ------
    ParameterError
        If the name is unknown.

    See Also
    --------
    STRATEGIES : Every strategy by name.

    Examples
    --------
    >>> import fastig
    >>> fastig.get_strategy("binary")
    Binary(positive=None)
    """
    if isinstance(strategy, Strategy):
        return strategy
    if isinstance(strategy, type) and issubclass(strategy, Strategy):
        message = t"{Parameter('strategy')} must be an instance: pass {strategy.__name__}()"
        raise ParameterTypeError(message, "strategy", strategy)
    return STRATEGIES[check_choice("strategy", strategy, STRATEGIES)]
