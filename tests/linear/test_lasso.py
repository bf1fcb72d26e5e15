"""The solver of ``lasso``, against other optimizers and the conditions of an optimum."""

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import fastig
from fastig.models import fit_classifier
from support import corpora
from support.noncanonical_matrices import make_skewed_counts
from support.optimum import fit_l1_logistic

X, Y = make_skewed_counts(400)


def solution_of(classifier):
    return np.append(classifier.model_.coef_, classifier.model_.intercept_)


def objective(solution, X, positive, weights):
    margins = np.where(positive, 1, -1) * (X @ solution[:-1] + solution[-1])
    return np.abs(solution).sum() + weights @ np.logaddexp(0, -margins)


def lower_bound(solution, X, positive, weights):
    """The entropy of any errors whose pull on each column is at most 1 is below the optimum."""
    signs = np.where(positive, 1, -1)
    errors = special.expit(-signs * (X @ solution[:-1] + solution[-1]))
    pulls = weights * signs * errors
    errors /= max(1, np.abs(pulls @ X).max(), abs(pulls.sum()))
    return weights @ (special.entr(errors) - special.xlog1py(1 - errors, -errors))


@pytest.mark.parametrize("seed", range(60))
def test_any_shape_and_scale_is_solved(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_columns = rng.choice([3, 30, 300]), rng.choice([1, 10, 100, 1000])
    dense = rng.poisson(rng.lognormal(size=(n_rows, 1)) / np.arange(1, n_columns + 1) ** 0.7)
    dense = np.c_[dense, dense[:, :3], np.ones(n_rows)] * rng.choice([0.01, 1, 1, 100, 10_000])
    signal = dense @ rng.normal(size=dense.shape[1])
    signal += rng.choice([0, 1]) * signal.std() * rng.normal(size=n_rows)
    positive = np.argsort(np.argsort(signal)) < max(1, rng.choice([0.02, 0.5]) * n_rows)
    weights = rng.lognormal(0, rng.choice([0, 2]), n_rows) * rng.choice([0.1, 1, 100])

    model, converged = fit_classifier("lasso", dense, positive, weights)
    found, problem = solution_of(model), (dense, positive, weights)
    assert converged
    # The bound is loose on large values. There, another optimizer tries to do better.
    if objective(found, *problem) > 1.005 * lower_bound(found, *problem):
        improved = fit_l1_logistic(*problem, start=found)
        assert objective(found, *problem) < 1.001 * objective(improved, *problem)


@pytest.mark.parametrize("offset", [1e3, 1e4, 1e6])
@pytest.mark.parametrize("n_columns", [3, 10, 30])
def test_columns_that_share_a_large_offset(offset, n_columns):
    rng = np.random.default_rng(0)
    noise, ones = rng.normal(size=(300, n_columns)), np.ones(300)
    positive = noise[:, 0] - noise[:, 1] + rng.logistic(size=300) > 0
    model, converged = fit_classifier("lasso", noise + offset, positive)
    # Weights that add up to 0 cancel the offset, which leaves an easy problem.
    easy = fit_l1_logistic(noise[:, :1] - noise[:, 1:2], positive, ones)
    rival = np.r_[easy[0], -easy[0], np.zeros(n_columns - 2), easy[1]]
    problem = noise + offset, positive, ones
    assert converged
    assert objective(solution_of(model), *problem) < 1.0001 * objective(rival, *problem)


def test_rounding_gives_no_weight_to_a_duplicate():
    y = np.arange(30) % 2
    for seed in range(50):
        column = np.exp(2 * np.random.default_rng(seed).normal(size=30) + y)
        scores = fastig.score(np.c_[column, column], y, "lasso")
        assert not np.any((scores > 0) & (scores < 1e-12))


@pytest.mark.parametrize("repeats", [300, 1500])
@pytest.mark.parametrize("seed", range(3))
def test_an_easy_long_row_changes_nothing(repeats, seed):
    positive, weights = seed == Y, np.random.default_rng(seed).choice([0.5, 1, 2], len(Y))
    optimum = fit_l1_logistic(X, positive, weights)
    long_row = repeats * X[np.argmax(X @ optimum[:-1])]
    assert long_row @ optimum[:-1] > 1000
    data = np.r_[X, [long_row]], np.append(positive, True)
    weights = np.append(weights, 1)

    scores = fastig.score(*data, "lasso", sample_weight=weights)
    np.testing.assert_allclose(scores, np.abs(optimum[:-1]), atol=0.005)
    model, converged = fit_classifier("lasso", *data, weights)
    found = solution_of(model)
    assert converged
    assert objective(found, *data, weights) < 1.00001 * objective(optimum, *data, weights)


def test_a_newsgroup_against_the_rest_is_optimal():
    texts, groups = corpora.load_labeled_texts("20newsgroups_bydate")
    X = CountVectorizer(min_df=2).fit_transform(texts)
    positive = np.asarray(groups) == "rec.sport.hockey"
    model, converged = fit_classifier("lasso", X, positive)
    margins = model.decision_function(X)
    assert converged
    assert margins.max() > 710

    def violation(weights, margins):
        """At an optimum the loss falls by 1 along a column in use, and by no more along others."""
        descent, is_used = (positive - special.expit(margins)) @ X, weights != 0
        unused = np.abs(descent[~is_used]) - 1
        return np.abs(descent - np.sign(weights))[is_used].sum() + unused[unused > 0].sum()

    # This is liblinear's own rule for stopping, at scikit-learn's default tolerance.
    allowed = 1e-4 * positive.mean() * violation(np.zeros(X.shape[1]), 0)
    assert violation(model.model_.coef_[0], margins) <= allowed


@pytest.mark.parametrize("topic", range(6))
def test_long_articles_leave_a_small_duality_gap(topic):
    X, topics = load_svmlight_file(str(corpora.get_path("forman_tr23.svmlight.gz")))
    model = fit_classifier("lasso", X, topics == topic).model
    problem = solution_of(model), X, topics == topic, np.ones(len(topics))
    assert objective(*problem) < 1.01 * lower_bound(*problem)


def test_a_rare_column_with_large_errors_gets_its_weight():
    """Its three rows are wrongly near a small class, so their errors are unusually large."""
    rng = np.random.default_rng(0)
    positive, dense = np.arange(3000) < 8, np.c_[np.zeros((3000, 2)), rng.poisson(1, (3000, 3))]
    dense[:11, 0], dense[8:11, 1] = 1, 2
    dense = np.c_[dense, np.eye(3000, 20)]
    optimum = fit_l1_logistic(dense, positive, np.ones(3000))
    assert optimum[1] < -0.5
    np.testing.assert_allclose(fastig.score(dense, positive, "lasso"), abs(optimum[:-1]), atol=0.02)


@pytest.mark.parametrize("y", [Y, np.array(["a", "b"])[Y // 2]], ids=["three classes", "two"])
def test_the_classifier_answers_as_scikit_learn_does(y):
    ours = fit_classifier("lasso", X, y).model
    options = {"solver": "newton-cd", "l1_ratio": 1, "tol": 1e-8, "fit_intercept": False}
    ones = np.c_[X, np.ones(len(X))]  # So that the intercept is penalised.
    theirs = OneVsRestClassifier(LogisticRegression(**options)).fit(ones, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(ones), atol=0.02)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(ones), atol=0.005)
    assert np.mean(ours.predict(X) == theirs.predict(ones)) > 0.99


def test_values_too_large_for_the_solver_are_reported():
    with pytest.warns(UserWarning, match="did not converge"):
        fastig.score(X * 1e200, Y == 0, "lasso")
    assert not fit_classifier("lasso", X * 1e200, Y == 0).converged


def test_repeats_that_add_up_to_infinity_are_rejected():
    X = sparse.csr_array(([1e308, 1e308, 1], [1, 1, 0], [0, 2, 3]), (2, 2))
    with pytest.raises(ValueError, match=r"X\[0, 1\] is inf"):
        fastig.score(X, [0, 1], "lasso")
