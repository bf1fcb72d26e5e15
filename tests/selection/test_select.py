"""Invariants of every combination of method and strategy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import fastig
from support import matrices


def compute_rate_range(counts):
    """A user-defined score."""
    rates = counts.toarray() / np.maximum(counts.class_sizes, 1e-300)[:, None]
    return rates.max(axis=0) - rates.min(axis=0) - 0.2


TABLE_METHODS = [name for name, m in fastig.METHODS.items() if not m.needs_matrix]
TABLE_CASES = [
    (m, strategy) for m in [*TABLE_METHODS, compute_rate_range] for strategy in fastig.STRATEGIES
]
MATRIX_CASES = [(name, "global") for name in fastig.METHODS if name not in TABLE_METHODS]
X, y = matrices.make_skewed(5, n_rows=90, n_columns=30)


def make_ranker(method, strategy):
    def rank(*data, k=30, **options):
        return fastig.rank(*data, method=method, strategy=strategy, k=k, random_state=0, **options)

    return rank


def assert_rankings_equal(actual, expected):
    assert_array_equal(actual.indices, expected.indices)
    assert_array_equal(actual.scores, expected.scores)


@pytest.mark.parametrize(("method", "strategy"), TABLE_CASES + MATRIX_CASES)
def test_ranking_is_finite_distinct_and_prefix_stable(method, strategy):
    rank = make_ranker(method, strategy)
    full = rank(X, y)
    assert np.isfinite(full.scores).all()
    assert len(set(full.indices)) == len(full) == len(full.scores) == len(full.votes)
    if method != "lasso":
        empty = np.flatnonzero(~X.any(axis=0))
        assert len(full) == 30
        assert_array_equal(full.indices[-len(empty) :], empty)
        assert not full.scores[-len(empty) :].any()
    for k in (1, 2, 7, 29):
        assert_rankings_equal(rank(X, y, k=k), full.top(k))
    assert_rankings_equal(rank(matrices.to_csr_with_duplicates(X), y, n_jobs=3), full)
    assert_rankings_equal(rank(sparse.csc_array(X), y, n_jobs=1), full)


@pytest.mark.parametrize(("method", "strategy"), TABLE_CASES)
def test_ranking_is_invariant_to_row_order_batching_and_repetition(method, strategy):
    rank = make_ranker(method, strategy)
    rng = np.random.default_rng(0)
    rows, repeat_counts = rng.permutation(len(y)), rng.integers(1, 4, len(y))
    assert_rankings_equal(rank(X[rows], y[rows]), rank(X, y))
    assert_rankings_equal(rank(fastig.count(X[:7], y[:7]) + fastig.count(X[7:], y[7:])), rank(X, y))
    assert_rankings_equal(
        rank(X, y, sample_weight=repeat_counts),
        rank(X.repeat(repeat_counts, 0), y.repeat(repeat_counts)),
    )


@pytest.mark.parametrize(("method", "strategy"), TABLE_CASES + MATRIX_CASES)
def test_min_class_count_omits_rare_features(method, strategy):
    frequent = np.flatnonzero(fastig.count(X, y).toarray().max(axis=0) >= 6)
    ranking = make_ranker(method, strategy)(X, y, min_class_count=6)
    assert 0 < len(frequent) < 25
    assert set(ranking.indices) <= set(frequent)
    assert len(ranking) == len(frequent) or method == "lasso"


@pytest.fixture(scope="module")
def large_counts():
    return fastig.count(*matrices.make_large(n_columns=60_000))


@pytest.mark.parametrize(("method", "strategy"), TABLE_CASES)
def test_ranking_is_independent_of_thread_count(method, strategy, large_counts):
    rank = make_ranker(method, strategy)
    assert_rankings_equal(rank(large_counts, k=900, n_jobs=1), rank(large_counts, k=900, n_jobs=3))


@pytest.mark.parametrize("method", [*TABLE_METHODS, compute_rate_range])
def test_global_ranking_is_sorted_by_score_then_column(method, large_counts):
    scores = fastig.score(large_counts, method=method)
    expected = np.lexsort((-scores, large_counts.df == 0))
    for k in (None, 5000):
        ranking = fastig.rank(large_counts, method=method, k=k)
        assert_array_equal(ranking.indices, expected[:k])
        assert_array_equal(ranking.scores, scores[expected[:k]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be at least 1"),
        ({"k": -1}, "k must be at least 1"),
        ({"k": True}, "k must be an integer"),
        ({"k": 2.0}, "k must be an integer"),
        ({"k": 2, "k_per_task": 2, "strategy": "one-vs-all"}, "not both"),
        ({"k_per_task": 2}, "pass k, not k_per_task"),
        ({"k_per_task": 2, "strategy": "rand-robin"}, "pass k, not k_per_task"),
        ({"method": "chi"}, "Did you mean 'chi2'"),
        ({"method": "one-vs-all"}, "Pass strategy='one-vs-all'"),
        ({"method": "odds_ratio"}, "Did you mean 'odds-ratio'"),
        ({"method": fastig.CPPD}, r"CPPD\(\)"),
        ({"method": lambda X, y: 0}, "one argument"),
        ({"method": lambda counts: [1, 2]}, "each of the 30 columns"),
        ({"method": lambda counts: 1 / counts.toarray()[3]}, "returned inf for column"),
        ({"method": "lasso", "strategy": "one-vs-all"}, "a single ranking"),
        ({"method": "svm", "basis": "tokens"}, "does not support basis"),
        ({"method": "term-strength", "sample_weight": "balanced"}, "no sample_weight"),
        ({"strategy": "one-vs-neighbour"}, "Did you mean 'one-vs-neighbor'"),
        ({"strategy": "one-vs-all", "aggregate": "max"}, "Omit one"),
        ({"strategy": fastig.OneVsAll(min_votes=2), "k": 5}, "pass k_per_task"),
        ({"strategy": fastig.OneVsAll(min_votes=5), "k_per_task": 5}, "only 4 subtasks"),
        ({"strategy": fastig.Binary([9])}, "9, which is not among"),
        ({"strategy": fastig.Binary([0, 1, 2, 3])}, "but not all"),
        ({"strategy": fastig.ClassRatio([1, 2])}, "one number for each"),
        ({"strategy": fastig.ClassRatio([1, 2, 0, 1])}, "ratio must be"),
        ({"aggregate": "mean"}, "Unknown aggregate"),
        ({"basis": "token"}, "Did you mean 'tokens'"),
        ({"order": [0, 1, 2]}, "lacks the class 3"),
        ({"order": [0, 0, 1, 2, 3]}, "each class once"),
        ({"present_above": -1}, "present_above"),
        ({"present_above": np.nan}, "present_above"),
        ({"min_class_count": 0}, "min_class_count"),
        ({"fdr": 2}, "fdr"),
        ({"random_state": "a"}, "random_state"),
        ({"vectorizer": "words"}, "vectorizer"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(fastig.ParameterError, match=message):
        fastig.rank(X, y, **options)


def test_k_accepts_any_integer_and_warns_above_column_count():
    assert len(fastig.rank(X, y, k=np.uint8(2))) == 2
    with pytest.warns(UserWarning, match="only 30 features"):
        assert len(fastig.rank(X, y, k=10**30)) == 30
