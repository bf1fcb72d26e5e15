"""``select_features``: the last stage of the pipeline, from fitted scores to a ranking."""

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Parameter, ParameterError, warn
from fastig.scoring.base import FittedScores
from fastig.scoring.independence import IndependenceTest, make_independence_test
from fastig.selection.options import SelectionOptions, describe_missing_p_values, make_fdr_error
from fastig.selection.ranking import Ranking, make_ranking
from fastig.selection.strategies import STRATEGIES, SingleTaskStrategy
from fastig.selection.task import ScoringTask, Selection


def select_features(scores: FittedScores, options: SelectionOptions) -> Ranking:
    """Rank the features by ``scores``, with the strategy and the sizes in ``options``."""
    task, strategy = _make_task(scores, options), options.strategy
    column_count = scores.counts.n_features
    k = _resolve_k(scores, options)

    test: IndependenceTest | str = "a strategy with several subtasks has no single test"
    if isinstance(strategy, SingleTaskStrategy):
        task, strategy = strategy.make_subtask(task), STRATEGIES["global"]
        if options.method.has_p_values:
            test = make_independence_test(task.counts, options.aggregate, options.threads)
        else:
            test = describe_missing_p_values(options.method)
    if options.fdr is not None and isinstance(test, str):
        raise make_fdr_error(options.fdr, test)

    if options.k_per_task is not None:
        selection = options.strategy.select_per_task(task, min(options.k_per_task, 2**31))
    elif options.fdr is not None and isinstance(test, IndependenceTest):
        selection = strategy.select_top_k(task, column_count, options.seed)
        selection = selection.take_entries(test.find_discoveries(selection.columns, options.fdr))
        selection = selection.take_entries(slice(k))
    else:
        selection = strategy.select_top_k(task, k, options.seed)
        if task.candidates is None:
            selection = _pad_with_empty_columns(selection, k, column_count)
    return make_ranking(selection, scores.counts, _format_title(options), test)


def score_columns(scores: FittedScores, options: SelectionOptions) -> NDArray[np.float64]:
    """The score of every column. :func:`explain_missing_column_scores` must have returned None."""
    assert isinstance(options.strategy, SingleTaskStrategy)
    return options.strategy.make_subtask(_make_task(scores, options)).make_scorer().compute_scores()


def explain_missing_column_scores(options: SelectionOptions) -> ParameterError | None:
    """The error to raise if these options give no single score per column."""
    if options.method.is_greedy:
        return options.method.make_error(
            "scores a feature given those selected before it, so a column has no score of its "
            "own. Use rank or Selector, with k"
        )
    if not isinstance(options.strategy, SingleTaskStrategy):
        return ParameterError(
            t"{Parameter('strategy', options.strategy.name)} merges several lists, which no single "
            t"score per column can express. Use rank or Selector, or pass "
            t"{Parameter('aggregate', 'max')}",
            "strategy",
            options.strategy.name,
        )
    return None


def _make_task(scores: FittedScores, options: SelectionOptions) -> ScoringTask:
    if scores.counts.strata_table is not None:
        options.check_supports_strata()
    if scores.counts.multilabel and options.method.needs_labels:
        _check_supports_multilabel(options)
    candidates = scores.method.find_candidates(scores, options.min_class_count)
    task = ScoringTask(scores, options.aggregate, candidates, options.order, options.threads)
    if options.order is not None:
        task.get_observed_classes()  # Validates the order, even if the strategy does not read it.
    return task


def _resolve_k(scores: FittedScores, options: SelectionOptions) -> int:
    column_count = scores.counts.n_features
    k = scores.method.check_k(options) if scores.method.is_greedy else options.k or column_count
    if k > column_count:
        warn(t"{Parameter('k')} is {k} but there are only {column_count} features, so all are kept")
        k = column_count
    if scores.max_k is not None and k > scores.max_k:
        raise ParameterError(
            t"{Parameter('k')} is {options.k}, but {scores.method.name!r} stopped at "
            t"{scores.max_k} features. Fit again",
            "k",
            options.k,
        )
    return k


def _check_supports_multilabel(options: SelectionOptions) -> None:
    method, strategy = options.method, options.strategy
    if strategy.is_one_vs_rest:
        return
    if strategy.name != "global":
        problem = t"{Parameter('strategy', strategy.name)} needs one class per row"
    elif options.aggregate is None and not (method.per_class or method.needs_matrix):
        problem = t"{Parameter('method', method.name)} needs a single table of classes"
    else:
        return
    raise ParameterError(
        t"{problem}, and y is a multi-label indicator matrix. Score each label against the rest: "
        t"pass {Parameter('aggregate', 'max')} or 'avg', or "
        t"{Parameter('strategy', 'one-vs-all')}, 'round-robin' or 'rand-robin'",
        "strategy",
        strategy.name,
    )


def _pad_with_empty_columns(selection: Selection, k: int, column_count: int) -> Selection:
    """``selection`` extended to ``k`` by the columns that occur nowhere, which score 0."""
    missing_count = k - len(selection.columns)
    if not missing_count:
        return selection
    is_unselected = np.ones(column_count, np.bool_)
    is_unselected[selection.columns] = False
    return Selection(
        np.append(selection.columns, np.flatnonzero(is_unselected)[:missing_count]),
        np.append(selection.scores, np.zeros(missing_count)),
        np.append(selection.votes, np.zeros(missing_count, np.intp)),
    )


def _format_title(options: SelectionOptions) -> str:
    title = options.method.name + ("" if options.aggregate is None else f" ({options.aggregate})")
    return title if options.strategy.name == "global" else f"{title}, {options.strategy.name}"
