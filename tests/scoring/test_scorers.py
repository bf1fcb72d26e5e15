"""A top list prunes rare and weak columns, and must still be a prefix of the full ranking."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import fastig
from fastig.scoring.base import FittedScores
from support import matrices, oracle

for_each_table = pytest.mark.parametrize("kind", ["even", "skewed", "tiny class", "multi-label"])


def make_class_scorer(name, counts, threads):
    method = fastig.METHODS[name]
    return method.make_scorer(FittedScores(method, counts), "max", None, threads)


@cache
def make_counts(kind):
    """Mostly rare columns. Some occur in one class only, so reach the upper bound for their df."""
    rng, n_rows, n_columns = np.random.default_rng(0), 3000, 50_000
    sizes = {"skewed": [30, 270, 900, 1800], "tiny class": [3, 7, 2990]}.get(kind, [500] * 6)
    y = np.repeat(np.arange(len(sizes)), sizes)
    df = np.minimum(rng.zipf(1.7, n_columns), 200)
    own_class = rng.integers(len(sizes), size=n_columns)
    is_pure = np.repeat(rng.random(n_columns) < 0.01, df)
    columns = np.repeat(np.arange(n_columns), df)
    own_class_rows = (np.cumsum(sizes) - 1)[own_class[columns]] - rng.integers(
        np.array(sizes)[own_class[columns]]
    )
    rows = np.where(is_pure, own_class_rows, rng.integers(n_rows, size=len(columns)))
    X = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (n_rows, n_columns))
    if kind == "multi-label":
        y = (y[:, None] == np.arange(5)) | (rng.random((n_rows, 5)) < 0.05)
    return fastig.count(X, y)


@pytest.mark.parametrize("method", oracle.SCORES)
@for_each_table
def test_top_k_is_prefix_of_full_ranking(kind, method):
    for aggregate in ["max", "avg"] if kind == "multi-label" else [None, "max", "avg"]:
        scores = fastig.score(make_counts(kind), method=method, aggregate=aggregate)
        expected = np.argsort(-scores, kind="stable")
        for k, n_jobs in [(1, 1), (40, 2), (400, 1)]:
            ranking = fastig.rank(
                make_counts(kind), method=method, aggregate=aggregate, k=k, n_jobs=n_jobs
            )
            assert_array_equal(ranking.indices, expected[:k])


@pytest.mark.parametrize("method", oracle.SCORES)
@for_each_table
def test_top_k_by_class_is_prefix_of_full_ranking(kind, method):
    scorer = make_class_scorer(method, make_counts(kind), 1)
    for (top, _), (full, _) in zip(*map(scorer.select_top_k_by_class, (20, 50_000)), strict=True):
        assert_array_equal(top, full[:20])


@pytest.mark.parametrize("method", ["mig", "chi2", "su", "dfs", "gini"])
@pytest.mark.parametrize(
    "options",
    [
        {"sample_weight": "balanced"},
        {"sample_weight": np.random.default_rng(0).random(20_000) ** 4},
        {"sample_weight": np.full(20_000, 1e-30)},
        {"basis": "tokens"},
        {"basis": "tokens-per-document"},
    ],
    ids=["balanced", "weights", "tiny weights", "tokens", "tokens-per-document"],
)
@pytest.mark.parametrize("n_classes", [2, 30])
def test_pruning_keeps_top_k_for_any_weights_and_basis(n_classes, options, method):
    counts = fastig.count(*matrices.make_large(n_classes=n_classes, row_nnz=20), **options)
    expected = np.argsort(-fastig.score(counts, method=method), kind="stable")
    assert_array_equal(fastig.rank(counts, method=method, k=100).indices, expected[:100])
    scorer = make_class_scorer(method, counts, 2)
    for (top, _), (full, _) in zip(*map(scorer.select_top_k_by_class, (20, 30_000)), strict=True):
        assert_array_equal(top, full[:20])


@pytest.mark.parametrize("method", ["mig", "df", "dfs", "cpd", "ppd"])
@pytest.mark.parametrize("n_classes", [2, 3, 5, 6])
@pytest.mark.parametrize("min_count", [None, 2])
def test_large_k_breaks_ties_by_column(n_classes, min_count, method):
    X, y = matrices.make_large(n_rows=2000, n_columns=6000, n_classes=n_classes, row_nnz=8)
    counts = fastig.count(X, y)
    scores = fastig.score(counts, method=method)
    eligible = np.flatnonzero(counts.toarray().max(axis=0) >= (min_count or 1))
    expected = eligible[np.argsort(-scores[eligible], kind="stable")]
    for k in [1500, 1501, 2900, 6000]:
        ranking = fastig.rank(counts, method=method, k=k, min_class_count=min_count)
        assert_array_equal(ranking.indices[: len(expected)], expected[:k])
        assert_array_equal(ranking.scores, scores[ranking.indices])


def test_scores_at_rounding_level_keep_their_order():
    rng = np.random.default_rng(0)
    rows, weights = rng.random((16, 20_000)) < 0.5, rng.random(16)
    rows[0], weights[0] = True, 1e6
    X, y = np.tile(rows, (2, 1)), np.repeat([0, 1], 16)
    counts = fastig.count(X, y, sample_weight=np.r_[weights, 3 * weights])
    top, full = (
        fastig.rank(counts, method="chi2", strategy="one-vs-all", k=k).indices for k in (50, 20_000)
    )
    assert_array_equal(top, full[:50])


@pytest.mark.parametrize("method", ["mig", "chi2", "dfs", "gini", "pmi"])
def test_top_k_of_a_dense_table_matches_a_full_sort(method):
    rng, y = np.random.default_rng(0), np.arange(120) % 3
    X = rng.random((120, 70_000), np.float32) < 0.05
    X[y == 0] |= rng.random(X[y == 0].shape) < 0.6
    counts = fastig.count(X, y)
    expected = np.argsort(-fastig.score(counts, method=method), kind="stable")
    for k, n_jobs in [(1, 2), (1000, 1), (1000, 3), (17_000, 2)]:
        ranking = fastig.rank(counts, method=method, k=k, n_jobs=n_jobs)
        assert_array_equal(ranking.indices, expected[:k])
    scorer = make_class_scorer(method, counts, 2)
    for (top, _), (full, _) in zip(*map(scorer.select_top_k_by_class, (1000, 70_000)), strict=True):
        assert_array_equal(top, full[:1000])
    frequent = expected[counts.toarray().max(axis=0)[expected] >= 4]
    ranking = fastig.rank(counts, method=method, k=1000, min_class_count=4)
    assert_array_equal(ranking.indices, frequent[:1000])
