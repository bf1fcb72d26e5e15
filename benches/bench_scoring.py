"""``rank`` on a matrix, against the scipy recipe and scikit-learn's ``chi2``."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import chi2

import fastig
import inputs
import recipes
from memory import measure_peak_memory
from timing import format_duration, format_ratio, report_row, time_interleaved

K = 2500


def assert_matches_recipe(X, y, method, k, weights=None):
    expected = recipes.rank(X, y, method, k, weights)[1]
    actual = fastig.rank(X, y, method, k=k, sample_weight=weights)
    assert_allclose(actual.scores, expected, rtol=1e-6, atol=1e-12)


def scan_arrays(X, pool):
    """The lower bound on time: read every index and value once, on two threads."""
    halves = [half for array in (X.data, X.indices) for half in np.array_split(array, 2)]
    return list(pool.map(np.bitwise_or.reduce, halves))


@pytest.mark.parametrize("method", ["mig", "chi2", "dfs", "gini"])
@pytest.mark.parametrize("name", ["small", "wide", "large"])
def test_top_k(benchmark, name, method):
    X, y = inputs.load_matrix(name)
    assert_matches_recipe(X, y, method, K)
    # scikit-learn sorts the indices of the matrix that it is given.
    X_copy = X.copy()
    with ThreadPoolExecutor(2) as pool:
        times = time_interleaved(
            benchmark,
            lambda: fastig.rank(X, y, method, k=K),
            {
                "read": lambda: scan_arrays(X, pool),
                "sklearn": lambda: recipes.sort_top_k(chi2(X_copy, y)[0], K),
                "one thread": lambda: fastig.rank(X, y, method, k=K, n_jobs=1),
                "partition": lambda: recipes.rank(X, y, method, K, top=recipes.partition_top_k),
                "recipe": lambda: recipes.rank(X, y, method, K),
            },
            rounds=41 if name == "small" else 11,
        )
    seconds, is_small = times["fastig"], name == "small"
    row = {
        "input": name,
        "method": method,
        "fastig": format_duration(seconds),
        "vs recipe": format_ratio(times["recipe"] / seconds, 3 if is_small else 8),
        "vs recipe with argpartition": format_ratio(times["partition"] / seconds),
        "vs sklearn chi2": format_ratio(times["sklearn"] / seconds, None if is_small else 20),
        "gain of thread 2": format_ratio(times["one thread"] / seconds),
        "reading once": format_duration(times["read"]),
    }
    report_row(f"rank, k={K}", row)


@pytest.mark.parametrize("method", ["mig", "chi2", "dfs", "gini"])
def test_small_against_the_recipe_only(benchmark, method):
    """A small call's time is mostly cache misses, so it depends on what ran since the last one.

    In ``test_top_k`` the recipe runs after its argpartition variant. Here only two calls alternate.
    """
    X, y = inputs.load_matrix("small")
    baselines = {"recipe": lambda: recipes.rank(X, y, method, K)}
    times = time_interleaved(
        benchmark, lambda: fastig.rank(X, y, method, k=K), baselines, rounds=201
    )
    row = {
        "method": method,
        "fastig": format_duration(times["fastig"]),
        "vs recipe": format_ratio(times["recipe"] / times["fastig"], 3),
    }
    report_row(f"rank on small, k={K}, alternating with the recipe alone", row)


def _get_variants():
    """Name: a function that returns X, y, k, weights and the target."""
    large, rng = lambda: inputs.load_matrix("large"), np.random.default_rng(0)

    def make_large_variant(X=lambda X: X, y=lambda y: y, weights=lambda y: None):
        return lambda: (X(large()[0]), y(large()[1]), K, weights(large()[1]), None)

    def make_variant(name, k, target):
        return lambda: (*inputs.load_matrix(name), k, None, target)

    def to_string_labels(y):
        return np.array(["", "awful", "poor", "fair", "good", "best"])[y]

    def to_dense_frequent_columns(X):
        return X[:, recipes.sort_top_k(np.bincount(X.indices), 3000)].astype(np.float32).toarray()

    return {
        "wide, every column": make_variant("wide", None, 5),
        "large, every column": make_variant("large", None, 5),
        **{name: make_variant(name, K, None) for name in ("clothing", "german", "chinese")},
        "large, CSC": make_large_variant(sparse.csc_array),
        "large, dense, 3,000 columns": make_large_variant(to_dense_frequent_columns),
        "large, dense, Fortran order": make_large_variant(
            lambda X: np.asfortranarray(to_dense_frequent_columns(X))
        ),
        "large, float32 tf-idf": make_large_variant(
            lambda X: TfidfTransformer().fit_transform(X.astype("f4"))
        ),
        "large, labels in a list of str": make_large_variant(
            y=lambda y: to_string_labels(y).tolist()
        ),
        "large, labels in a pandas series": make_large_variant(
            y=lambda y: pd.Series(to_string_labels(y))
        ),
        "large, weights": make_large_variant(weights=lambda y: rng.random(len(y))),
        "large, 1,000 classes": make_large_variant(y=lambda y: rng.integers(0, 1000, len(y))),
        "large, ten times": make_large_variant(
            lambda X: sparse.vstack([X] * 10), lambda y: np.tile(y, 10)
        ),
    }


@pytest.mark.parametrize("variant", _get_variants())
def test_other_inputs(benchmark, variant):
    X, y, k, weights, target = _get_variants()[variant]()
    assert_matches_recipe(X, y, "mig", k, weights)
    times = time_interleaved(
        benchmark,
        lambda: fastig.rank(X, y, k=k, sample_weight=weights),
        {"recipe": lambda: recipes.rank(X, y, "mig", k, weights)},
    )
    row = {
        "input": variant,
        "fastig": format_duration(times["fastig"]),
        "vs recipe": format_ratio(times["recipe"] / times["fastig"], target),
    }
    report_row("rank by mig, other inputs", row)


@pytest.mark.parametrize("copies", [1, 10])
def test_memory_and_the_first_call(copies):
    X, _ = inputs.load_matrix("large")
    size = copies * (X.data.nbytes + X.indices.nbytes)
    setup = f"""
        import fastig, inputs, numpy, scipy.sparse
        X, y = inputs.load_matrix("large")
        X, y = scipy.sparse.vstack([X] * {copies}), numpy.tile(y, {copies})
        fastig.rank
    """
    seconds, growth, _ = measure_peak_memory(setup, f"fastig.rank(X, y, k={K})")
    row = {
        "input": f"large x {copies}",
        "matrix": f"{size / 1e6:.0f} MB",
        "extra memory": f"{growth / 1e6:.0f} MB",
        "of the matrix": format_ratio(growth / size, 0.25, at_most=True),
        "time": format_duration(seconds),
    }
    report_row("rank, as the first call of a process", row)
