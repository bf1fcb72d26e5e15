"""Each strategy against a reference implementation in plain loops."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastig
from support import matrices, oracle

X, y = matrices.make_skewed(7, n_rows=400, n_columns=300, n_classes=5)
# Fractional weights leave no ties for rounding to break, except between equal columns.
WEIGHTS = np.random.default_rng(7).uniform(0.5, 2, len(y))
LABELS = ["awful", "poor", "fair", "good", "best"]
for_sample_methods = pytest.mark.parametrize("method", ["mig", "chi2", "odds-ratio", "z-score"])


def rank_weighted(method="mig", **options):
    return fastig.rank(X, y, method, sample_weight=WEIGHTS, **options)


def score_one_vs_all(method):
    return oracle.score_against_rest(oracle.count_cells(X, y, WEIGHTS), method)


def score_one_vs_neighbor(method):
    def score_subtask(rows):
        scores = oracle.compute_scores(oracle.count_cells(X[rows], y[rows], WEIGHTS[rows]), method)
        return np.where(X[rows].any(axis=0), scores, -np.inf)

    return np.array([score_subtask(np.isin(y, pair)) for pair in pairwise(range(5))])


def sort_by_score(scores):
    return [c for c in np.argsort(-scores.round(12), kind="stable").tolist() if scores[c] > -np.inf]


def count_votes(subtasks, depth):
    entries = [
        (rank, -scores[column], column)
        for scores in subtasks
        for rank, column in enumerate(sort_by_score(scores)[:depth])
    ]
    return Counter(column for _, _, column in sorted(entries))


@for_sample_methods
@pytest.mark.parametrize(
    ("strategy", "subtasks"),
    [(fastig.OneVsAll, score_one_vs_all), (fastig.OneVsNeighbor, score_one_vs_neighbor)],
)
def test_unions_and_votes(method, strategy, subtasks):
    subtasks = subtasks(method)
    votes = count_votes(subtasks, 30)
    ranking = rank_weighted(method, strategy=strategy.name, k_per_task=30)
    assert dict(zip(ranking.indices, ranking.votes, strict=True)) == votes
    assert ranking.indices.tolist() == list(votes)
    assert_allclose(ranking.scores, subtasks.max(axis=0)[ranking.indices], rtol=1e-9)
    assert rank_weighted(method, strategy=strategy(), k=50).indices.tolist() == list(votes)[:50]

    kept = rank_weighted(method, strategy=strategy(min_votes=2), k_per_task=30)
    assert kept.indices.tolist() == [column for column in votes if votes[column] > 1]
    kept = rank_weighted(method, strategy=strategy(max_votes=1), k_per_task=30)
    assert kept.indices.tolist() == [column for column in votes if votes[column] == 1]


@for_sample_methods
def test_round_robin(method):
    lists, selected = [sort_by_score(scores) for scores in score_one_vs_all(method)], []
    for turn in range(100):
        selected.append(next(column for column in lists[turn % 5] if column not in selected))
    assert rank_weighted(method, strategy="round-robin", k=100).indices.tolist() == selected
    assert (
        rank_weighted(method, strategy="round-robin", k_per_task=4).indices.tolist()
        == selected[:20]
    )


@pytest.mark.parametrize("strategy", ["one-vs-all", "round-robin", "rand-robin", "class-ratio"])
def test_lists_are_deepened_when_class_lists_overlap(strategy):
    counts = fastig.count(*matrices.make_skewed(0, n_rows=900, n_columns=400, n_classes=60))
    options = {"method": "df", "strategy": strategy, "random_state": 0}
    assert_array_equal(
        fastig.rank(counts, k=150, **options).indices, fastig.rank(counts, **options).indices[:150]
    )


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [("rand-robin", [0.7, 0.2, 0.1]), (fastig.RandRobin({0: 1, 1: 1, 2: 2}), [0.25, 0.25, 0.5])],
)
def test_rand_robin_samples_classes_by_weight(strategy, expected):
    labels = np.repeat([0, 1, 2], [7, 2, 1])
    class_features = np.repeat(np.eye(3, dtype=int), 2000, axis=1)[labels]
    options = {"method": "odds-ratio", "strategy": strategy, "k": 2000}
    ranking = fastig.rank(class_features, labels, random_state=0, **options)
    assert_allclose(np.bincount(ranking.indices // 2000) / 2000, expected, atol=0.03)
    assert (
        ranking.indices != fastig.rank(class_features, labels, random_state=1, **options).indices
    ).any()


def test_class_ratio():
    global_order, ratio = (
        sort_by_score(fastig.score(X, y, sample_weight=WEIGHTS)),
        (1, 3, 3, 2, 0.5),
    )
    votes = Counter()
    for label in range(5):
        votes.update([c for c in global_order if X[y == label, c].any()][: int(20 * ratio[label])])
    for argument in (ratio, dict(reversed([*enumerate(ratio)]))):
        ranking = rank_weighted(strategy=fastig.ClassRatio(argument), k_per_task=20)
        assert dict(zip(ranking.indices, ranking.votes, strict=True)) == votes
        assert_array_equal(
            rank_weighted(strategy=fastig.ClassRatio(argument), k=len(votes)).indices,
            ranking.indices,
        )


@for_sample_methods
@pytest.mark.parametrize(
    ("strategy", "positive"),
    [("binary", [3, 4]), (fastig.Binary([0, 2]), [0, 2]), (fastig.Binary(1), [1])],
)
def test_binary(method, strategy, positive):
    expected = fastig.score(X, np.isin(y, positive), method)
    aggregate = "max" if method in oracle.PER_CLASS else None
    assert_array_equal(fastig.score(X, y, method, strategy=strategy, aggregate=aggregate), expected)


@pytest.mark.parametrize("method", oracle.PER_CLASS)
@pytest.mark.parametrize("positive", [[0, 1], [2, 3, 4]])
@pytest.mark.parametrize("options", [{}, {"basis": "tokens"}, {"sample_weight": WEIGHTS}])
def test_one_sided_scores_follow_an_explicit_positive(method, positive, options):
    table = oracle.count_cells(
        X, np.isin(y, positive), options.get("sample_weight"), options.get("basis", "documents")
    )
    expected = np.array([oracle.PER_CLASS[method](cell) if cell.df else 0 for cell in table[1]])
    options = options | {"strategy": fastig.Binary(positive)}
    assert_allclose(fastig.score(X, y, method, **options), expected, atol=1e-9)
    best = np.sort(expected[X.any(axis=0)])[::-1][:20]
    assert_allclose(fastig.rank(X, y, method, k=20, **options).scores, best, atol=1e-9)


@pytest.mark.parametrize(
    "strategy", ["binary", "one-vs-neighbor", fastig.ClassRatio([1, 2, 3, 4, 5])]
)
def test_string_labels_require_explicit_order(strategy):
    words = np.array(LABELS)[y]
    with pytest.raises(ValueError, match=r"needs ordered classes.* order, lowest first"):
        fastig.rank(X, words, strategy=strategy)
    expected = fastig.rank(X, y, strategy=strategy, k=20).indices
    for labels, order in [
        (words, ["unseen", *LABELS]),
        (-y, [0, -1, -2, -3, -4]),
        (pd.Series(pd.Categorical(words, LABELS, ordered=True)), None),
        (pl.Series(words, dtype=pl.Enum(LABELS)), None),
        (pa.DictionaryArray.from_arrays(y, LABELS, ordered=True), None),
    ]:
        assert_array_equal(
            fastig.rank(X, labels, strategy=strategy, order=order, k=20).indices, expected
        )


@pytest.mark.parametrize("strategy", fastig.STRATEGIES)
@pytest.mark.parametrize(
    "options", [{}, {"sample_weight": "balanced"}, {"basis": "tokens-per-document"}]
)
def test_callable_method_matches_named_method(strategy, options):
    def compute_gini(counts):
        A = counts.toarray()
        return ((A / counts.class_sizes[:, None]) ** 2 * (A / counts.df) ** 2).sum(axis=0)

    options = options | {"strategy": strategy, "k": 40, "random_state": 0}
    actual, expected = (
        fastig.rank(X, y, compute_gini, **options),
        fastig.rank(X, y, "gini", **options),
    )
    assert_array_equal(actual.indices, expected.indices)
    assert_allclose(actual.scores, expected.scores)


def test_callable_method_may_have_unresolved_annotations():
    def get_df(counts: Counts):  # noqa: F821
        return counts.df

    assert_array_equal(fastig.score(X, y, get_df), fastig.score(X, y, "df"))


@pytest.mark.parametrize("aggregate", ["max", "avg"])
def test_callable_method_is_aggregated_over_labels(aggregate):
    Y = sparse.csr_array(np.random.default_rng(0).random((len(y), 4)) < 0.2)
    actual = fastig.score(
        X, Y, lambda counts: fastig.score(counts, method="chi2"), aggregate=aggregate
    )
    assert_allclose(actual, fastig.score(X, Y, "chi2", aggregate=aggregate))


def test_score_rejects_strategy_with_several_subtasks():
    with pytest.raises(ValueError, match="Use rank"):
        fastig.score(X, y, strategy="one-vs-all")


def test_class_ratio_is_scale_invariant():
    unscaled, scaled = (
        rank_weighted(strategy=fastig.ClassRatio(np.array([1, 1, 2, 4, 8]) * scale), k=40)
        for scale in (1, 16)
    )
    assert_array_equal(unscaled.indices, scaled.indices)


def test_subtask_does_not_score_absent_features():
    ranking = fastig.rank(
        np.eye(3), [1, 2, 3], lambda counts: -1.0 - counts.df, strategy="one-vs-neighbor"
    )
    assert_array_equal(ranking.scores, [-2, -2, -2])


def test_k_per_task_above_column_count_selects_all():
    assert len(rank_weighted(strategy="one-vs-all", k_per_task=10**9)) == np.count_nonzero(
        X.sum(axis=0)
    )
