"""Every score and strategy against its scipy recipe, and ``Selector`` against ``SelectKBest``."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import SelectKBest, chi2

import fastig
import inputs
import recipes
from timing import format_duration, format_ratio, report_row, time_interleaved

K = 2500
parametrize_inputs = pytest.mark.parametrize("name", ["wide", "large"])


def benchmark_against_recipe(benchmark, name, label, candidate, recipe, max_ratio):
    X, y = inputs.load_matrix(name)
    baselines = {"recipe": recipe, "mig": lambda: fastig.rank(X, y, k=K)}
    times = time_interleaved(benchmark, candidate, baselines, rounds=7, time_budget=3)
    row = {
        "input": name,
        "method": label,
        "fastig": format_duration(times["fastig"]),
        "times mig": format_ratio(times["fastig"] / times["mig"], max_ratio, at_most=True),
        "vs its recipe": format_ratio(times["recipe"] / times["fastig"], 8),
    }
    report_row(f"scores and strategies, k={K}", row)


@pytest.mark.parametrize("method", recipes.SCORES)
@parametrize_inputs
def test_scores(benchmark, name, method):
    X, y = inputs.load_matrix(name)
    candidate = partial(fastig.rank, X, y, method, k=K)
    recipe = partial(recipes.rank, X, y, method, K)
    assert_allclose(candidate().scores, recipe()[1], rtol=1e-6)
    benchmark_against_recipe(
        benchmark, name, method, candidate, recipe, 4 if fastig.METHODS[method].per_class else 2
    )


@pytest.mark.parametrize("strategy", list(fastig.STRATEGIES)[1:])
@parametrize_inputs
def test_strategies(benchmark, name, strategy):
    X, y = inputs.load_matrix(name)
    options = {"strategy": strategy, "k": K, "order": np.unique(y), "random_state": 0}
    candidate = partial(fastig.rank, X, y, **options)
    recipe = partial(recipes.select_features, X, y, strategy, K)
    # Rounding may break a tie at rank k differently.
    assert len(np.intersect1d(candidate().indices, recipe())) >= 0.995 * K
    benchmark_against_recipe(benchmark, name, strategy, candidate, recipe, 4)


@parametrize_inputs
def test_all_scores_from_one_table(benchmark, name):
    X, y = inputs.load_matrix(name)
    counts = fastig.count(X, y)
    times = time_interleaved(
        benchmark,
        lambda: [fastig.rank(counts, method=method, k=K) for method in recipes.SCORES],
        {"count": lambda: fastig.count(X, y)},
    )
    row = {
        "input": name,
        "count": format_duration(times["count"]),
        "all scores": format_duration(times["fastig"]),
    }
    report_row(f"{len(recipes.SCORES)} rankings from one table", row)


@pytest.mark.parametrize(("step", "target"), [("fit_transform", 10), ("transform", 2)])
@pytest.mark.parametrize("name", ["small", "wide", "large"])
def test_selector(benchmark, name, step, target):
    X, y = inputs.load_matrix(name)
    X_copy = X.copy()
    candidate = fastig.Selector("chi2", k=K).fit(X, y)
    baseline = SelectKBest(chi2, k=K).fit(X_copy, y)
    if step == "transform":
        # Make both selectors keep the same columns.
        baseline.scores_ = candidate.get_support() * 1.0
        assert (candidate.transform(X) != baseline.transform(X_copy)).nnz == 0
    labels = [y] if step == "fit_transform" else []
    times = time_interleaved(
        benchmark,
        lambda: getattr(candidate, step)(X, *labels),
        {"sklearn": lambda: getattr(baseline, step)(X_copy, *labels)},
    )
    row = {
        "input": name,
        "call": step,
        "fastig": format_duration(times["fastig"]),
        "vs SelectKBest(chi2)": format_ratio(
            times["sklearn"] / times["fastig"], None if name == "small" else target
        ),
    }
    report_row("Selector", row)
