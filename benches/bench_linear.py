"""The scores of fitted models, against scikit-learn's fit: alone, and with two ways to select."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_svmlight_file
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import fastig
import inputs
import recipes
from support import corpora
from timing import format_duration, format_ratio, report_row, time_interleaved

K = 50
#: The rounds of each input, for svm and for lasso.
ROUNDS = {
    "300 messages": (101, 101),
    "small": (101, 101),
    "tr23": (41, 21),
    "oh0": (41, 21),
    "re0": (41, 21),
    "wap": (21, 11),
    "50 columns, one class": (21, 21),
    "german": (21, 9),
    "clothing": (11, 5),
    "wide": (3, 3),
}


def load_input(name):
    if name in inputs.INPUTS:
        return inputs.load_matrix(name)
    if name == "300 messages":
        return (part[:300] for part in inputs.load_matrix("small"))
    if name == "50 columns, one class":
        X, y = inputs.load_matrix("wide")
        return X[:, recipes.sort_top_k(np.bincount(X.indices), 50)], y == y[0]
    X, y = load_svmlight_file(str(corpora.get_path(f"forman_{name}.svmlight.gz")))
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return X, y


def fit_baseline(method, X, y, n_jobs, select=None):
    if method == "svm":
        # The faster of the two solvers, each at the tolerance that gives weights to about 0.1%.
        is_dual = X.shape[0] <= 100 * X.shape[1]
        model, X = LinearSVC(dual=is_dual, tol=0.01 if is_dual else 1e-4), normalize(X.log1p())
    else:
        # This is scikit-learn's fastest solver by far, though it is deprecated. A fit takes about
        # 15 iterations; the limit only bounds the fits that do not converge.
        model = LogisticRegression(solver="liblinear", l1_ratio=1, max_iter=30)
    model = OneVsRestClassifier(model, n_jobs=n_jobs) if n_jobs else model
    return select(model, X, y) if select else model.fit(X, y)


def get_weights(model):
    return np.vstack([part.coef_ for part in getattr(model, "estimators_", [model])])


def select_by_sorting(model, X, y):
    return recipes.sort_top_k(np.abs(get_weights(model.fit(X, y))).max(axis=0), K)


def select_from_model(model, X, y):
    options = {"threshold": -np.inf, "norm_order": np.inf, "importance_getter": get_weights}
    return SelectFromModel(model, max_features=K, **options).fit(X, y).get_support()


@pytest.mark.filterwarnings("ignore:Liblinear failed")  # It does not converge on long documents.
@pytest.mark.filterwarnings("ignore:The solver 'liblinear' was deprecated")
@pytest.mark.parametrize("name", ROUNDS)
@pytest.mark.parametrize("method", ["svm", "lasso"])
def test_scores(benchmark, method, name):
    (X, y), rounds = load_input(name), ROUNDS[name][method == "lasso"]
    # The baseline sorts the indices of its matrix in place, which would speed up later calls.
    copies = [X.copy() for _ in range(4 * rounds)]
    if method == "svm":
        expected = np.abs(get_weights(fit_baseline(method, X.copy(), y, None))).max(axis=0)
        assert_allclose(fastig.score(X, y, method), expected, atol=0.005 * expected.max())
    is_binary = len(np.unique(y)) == 2
    is_one_fit = method == "svm" or is_binary
    n_jobs = None if is_one_fit else -1
    baselines = {"fit": lambda: fit_baseline(method, copies.pop(), y, n_jobs)}
    if is_one_fit and not is_binary:
        baselines["fit on both cores"] = lambda: fit_baseline(method, copies.pop(), y, -1)
    if X.nnz < 10**6:  # Above that, the fit dominates the time.
        baselines["select"] = lambda: fit_baseline(
            method, copies.pop(), y, n_jobs, select_from_model
        )
        baselines["recipe"] = lambda: fit_baseline(
            method, copies.pop(), y, n_jobs, select_by_sorting
        )
        if not is_one_fit:
            baselines["one core"] = lambda: fastig.rank(X, y, method, k=K, n_jobs=1)
            baselines["fit on one core"] = lambda: fit_baseline(method, copies.pop(), y, 1)
    times = time_interleaved(
        benchmark, lambda: fastig.rank(X, y, method, k=K), baselines, rounds=rounds, time_budget=200
    )
    fastig_seconds = times["fastig"]
    fit = min(times[name] for name in times if name.startswith("fit"))
    row = {
        "input": name,
        "fastig": format_duration(fastig_seconds),
        "vs the fit alone": format_ratio(fit / fastig_seconds, 1),
    }
    if "select" in times:
        row["vs the recipe"] = format_ratio(times["recipe"] / fastig_seconds, 1)
        row["vs SelectFromModel"] = format_ratio(times["select"] / fastig_seconds, 1)
    if "one core" in times:
        row["vs the fit, on one core"] = format_ratio(
            times["fit on one core"] / times["one core"], 1
        )
    report_row(f"rank by {method}, k={K}", row)
