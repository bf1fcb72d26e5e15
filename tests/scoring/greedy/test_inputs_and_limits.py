"""Invariants of the greedy methods and of strata, for every input format."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastig
from support import matrices

GREEDY = ["mrmr", "jmi", "cmim", "forward"]
X, y = matrices.make_skewed(2, n_rows=200, n_columns=30)
SITES = np.arange(len(y)) % 3
for_each_method = pytest.mark.parametrize("method", ["mig", *GREEDY])
for_each_greedy_method = pytest.mark.parametrize("method", GREEDY)


def assert_rankings_equal(actual, expected, rtol=0.0):
    assert_array_equal(actual.indices, expected.indices)
    assert_allclose(actual.scores, expected.scores, rtol=rtol)


@pytest.mark.parametrize("container", matrices.CONTAINERS)
def test_ranking_is_independent_of_container(container):
    converted = matrices.CONTAINERS[container](X[:70])
    for method in ("mig", *GREEDY):
        for options in ({}, {"strata": "length", "present_above": 1}):
            expected = fastig.rank(X[:70], y[:70], method, k=8, **options)
            assert_rankings_equal(fastig.rank(converted, y[:70], method, k=8, **options), expected)


@for_each_method
def test_present_above_equals_binarizing_first(method):
    options = {"k": 8, "strata": "length"}
    actual = fastig.rank(X, y, method, present_above=1, **options)
    assert_rankings_equal(actual, fastig.rank(X > 1, y, method, **options))


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_strata_may_be_any_labels(kind):
    strata = kind([["web", "app", "mail"][site] for site in SITES])
    assert_array_equal(fastig.score(X, y, strata=strata), fastig.score(X, y, strata=SITES))


@for_each_method
@pytest.mark.parametrize("by_length", [False, True])
def test_integer_weights_equal_repeated_rows_in_any_order(method, by_length):
    rng = np.random.default_rng(0)
    copies = rng.integers(4, size=len(y))
    rows = rng.permutation(np.arange(len(y)).repeat(copies))
    strata, repeated_strata = ("length", "length") if by_length else (SITES, SITES[rows])
    weighted = fastig.rank(X, y, method, k=12, sample_weight=copies, strata=strata)
    assert_rankings_equal(
        weighted, fastig.rank(X[rows], y[rows], method, k=12, strata=repeated_strata), 1e-10
    )


@for_each_method
@pytest.mark.parametrize("scale", [1e-200, 1 / len(y)])
def test_small_uniform_weights_equal_no_weights(method, scale):
    weighted = fastig.rank(X, y, method, k=12, sample_weight=np.full(len(y), scale), strata=SITES)
    assert_rankings_equal(weighted, fastig.rank(X, y, method, k=12, strata=SITES), 1e-10)


@pytest.mark.parametrize("scale", [0.1, 1 / 3, 1 / len(y), 1e-200])
def test_small_uniform_weights_do_not_change_bin_edges(scale):
    triangular = np.tri(len(y), dtype=int)
    weighted = fastig.score(triangular, y, strata="length", sample_weight=np.full(len(y), scale))
    assert_allclose(weighted, fastig.score(triangular, y, strata="length"), atol=1e-13)


@for_each_greedy_method
def test_class_with_zero_weight_is_omitted(method):
    weighted = fastig.rank(X, y, method, k=12, sample_weight=y != 1)
    assert_rankings_equal(weighted, fastig.rank(X[y != 1], y[y != 1], method, k=12), 1e-10)


@for_each_method
def test_single_stratum_equals_no_strata(method):
    stratified = fastig.rank(X, y, method, k=12, strata=np.zeros(len(y), int))
    assert_rankings_equal(stratified, fastig.rank(X, y, method, k=12), 1e-10)


@for_each_method
def test_feature_that_only_indicates_stratum_ranks_lower(method):
    rng = np.random.default_rng(0)
    labels = rng.random(2000) < 0.5
    site, signal = (labels ^ (rng.random(2000) < noise) for noise in (0.1, 0.3))
    columns = np.column_stack([site, signal])
    assert fastig.rank(columns, labels, method, k=1).indices.tolist() == [0]
    assert fastig.rank(columns, labels, method, k=1, strata=site).indices.tolist() == [1]


@pytest.mark.parametrize("bins", [1, 2, 8, 10**12, [3, 9]])
def test_length_bin_edges_match_numpy_quantiles(bins):
    lengths = np.count_nonzero(X, axis=1)
    if isinstance(bins, list):
        expected = np.digitize(lengths, bins)
    else:
        quantiles = np.linspace(0, 1, min(bins, 10 * len(y)) + 1)[1:]
        expected = np.searchsorted(np.quantile(lengths, quantiles, method="inverted_cdf"), lengths)
    actual = fastig.score(X, y, strata=fastig.LengthBins(bins))
    assert_array_equal(actual, fastig.score(X, y, strata=expected))


@for_each_greedy_method
@pytest.mark.parametrize("is_weighted", [False, True])
def test_ranking_is_independent_of_thread_count_and_layout(method, is_weighted):
    X, y = matrices.make_large(n_rows=8000, n_columns=12_000)
    weights = np.random.default_rng(0).random(len(y))
    options = {"k": 20} | ({"sample_weight": weights, "strata": "length"} if is_weighted else {})
    expected = fastig.rank(X, y, method, n_jobs=1, **options)
    assert_rankings_equal(fastig.rank(X, y, method, n_jobs=3, **options), expected)
    assert_rankings_equal(fastig.rank(X.tocsc(), y, method, n_jobs=2, **options), expected)


@for_each_greedy_method
def test_ties_are_ordered_by_column(method):
    copies = np.tile(X[:, [0]], 100)
    assert fastig.rank(copies, y, method, k=40).indices.tolist() == list(range(40))


def test_forward_selects_only_from_pool():
    options = {"k": 6, "sample_weight": "balanced"}
    actual = fastig.rank(X, y, fastig.Forward(pool=6), **options).indices
    assert set(actual) == set(fastig.rank(X, y, **options).indices)


def test_forward_scores_sum_to_at_most_one_with_minimal_ridge():
    duplicated = np.hstack([X[:20], X[:20]])
    scores = fastig.rank(duplicated, y[:20], fastig.Forward(ridge=1e-9), k=60).scores
    assert scores.min() >= 0
    assert scores.sum() <= 1 + 1e-9


@for_each_greedy_method
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": None}, "pass k"),
        ({"k": None, "k_per_task": 3}, "k_per_task"),
        ({"strategy": "one-vs-all"}, "Omit strategy"),
        ({"aggregate": "max"}, "Omit strategy and aggregate"),
        ({"basis": "tokens"}, "does not support basis"),
        ({"fdr": 0.05}, "p-values"),
        ({"memory_limit": "1GB"}, "needs the matrix in memory"),
        ({"y": np.zeros(len(y), int)}, "only one class"),
        ({"y": np.eye(4, dtype=int)[y] | np.eye(4, dtype=int)[SITES]}, "multi-label"),
        ({"X": fastig.count(X, y), "y": None}, "X is a Counts table"),
        ({"X": np.where(X == 2, np.nan, X)}, "(?i)nan"),
        ({"X": -X}, "(?i)negative"),
        ({"sample_weight": -np.ones(len(y))}, "sample_weight"),
    ],
)
def test_greedy_method_rejects_unsupported_input(method, options, message):
    with pytest.raises(ValueError, match=message):
        fastig.rank(**{"X": X, "y": y, "method": method, "k": 3} | options)


@for_each_greedy_method
def test_score_rejects_greedy_method(method):
    with pytest.raises(ValueError, match="Use rank or Selector"):
        fastig.score(X, y, method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strata": "lenght"}, "Did you mean 'length'"),
        ({"strata": SITES[1:]}, "200 rows but strata has 199"),
        ({"strata": [None, *SITES[1:]]}, "strata"),
        ({"strata": np.where(SITES, SITES, np.nan)}, "strata"),
        ({"strata": np.column_stack([SITES, SITES])}, "strata"),
        ({"strata": 8}, "strata"),
        ({"strata": y}, "No stratum holds two classes"),
        ({"strata": np.arange(len(y)), "method": "forward"}, "No stratum holds two classes"),
        ({"method": "chi2"}, "choose 'mig'"),
        ({"strategy": "round-robin"}, "omit strategy"),
        ({"fdr": 0.05}, "p-values"),
        ({"X": fastig.count(X, y), "y": None}, "strata does not apply.*Pass it to count"),
    ],
)
def test_invalid_strata_are_rejected(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fastig.rank(**{"X": X, "y": y, "k": 3, "strata": SITES} | options)


@pytest.mark.parametrize(
    ("kind", "option", "values"),
    [
        (fastig.Forward, "pool", [0, 1.5, True, "many"]),
        (fastig.Forward, "ridge", [0, -1, np.nan, np.inf, None]),
        (fastig.LengthBins, "bins", [0, 2.5, "8", [5, 5], [9, 3], [0], [1.5]]),
    ],
)
def test_invalid_parameters_are_rejected(kind, option, values):
    for value in values:
        with pytest.raises((TypeError, ValueError), match=option):
            kind(**{option: value})


def test_forward_rejects_k_above_its_limits():
    with pytest.raises(ValueError, match="pool of 5"):
        fastig.rank(X, y, fastig.Forward(pool=5), k=6)
    wide, labels = sparse.eye_array(40_000, format="csr"), np.arange(40_000) % 2
    with pytest.raises(ValueError, match="exceeds the limit"):
        fastig.rank(wide, labels, fastig.Forward(pool=40_000), k=30_000)
