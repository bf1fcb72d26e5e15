"""The SVMs reach LIBLINEAR's optimum, within the duality gap that they report."""

import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import check_estimator

import fastig
from fastig.models import LinearSVM, fit_classifier
from support import corpora
from support.noncanonical_matrices import make_skewed_counts
from support.optimum import compute_svm_objectives

X, Y = make_skewed_counts()
both_losses = pytest.mark.parametrize("multi_class", ["ovr", "crammer_singer"])


def assert_near_optimum(X, y, weights=None, **options):
    model = LinearSVM(**options).fit(X, y, weights)
    options.pop("tol", None)
    # Each of LIBLINEAR's two solvers is the more precise on one shape.
    is_wide = X.shape[0] < X.shape[1]
    max_iter = 5000 if is_wide or "multi_class" in options else 300
    oracle = LinearSVC(dual=is_wide, tol=1e-9, max_iter=max_iter, random_state=0, **options)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        oracle.fit(X, y, weights)
    ratios = compute_svm_objectives(model, X, y, weights) / compute_svm_objectives(
        oracle, X, y, weights
    )
    assert model.converged_
    assert np.all(ratios <= 1 + model.tol)


@pytest.mark.parametrize("shape", [(150, 30), (40, 2000), (5000, 8)], ids=str)
@pytest.mark.parametrize("class_count", [2, 3, 11])
@pytest.mark.parametrize("largest_value", [1, 1000])
@pytest.mark.parametrize("largest_weight", [1, 1000])
def test_any_shape_scale_and_weights(shape, class_count, largest_value, largest_weight):
    dense, codes = make_skewed_counts(*shape)
    rng = np.random.default_rng(0)
    y = (codes + 3 * rng.integers(4, size=len(codes))) % class_count
    scales = largest_value ** rng.random(shape[1])
    assert_near_optimum(dense * scales, y, largest_weight ** rng.random(len(y)))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32 - 1),
    C=st.sampled_from([0.001, 1, 100]),
    tol=st.sampled_from([0.1, 1e-3, 1e-6]),
    fit_intercept=st.booleans(),
)
def test_the_reported_gap_is_true(seed, C, tol, fit_intercept):
    rng = np.random.default_rng(seed)
    row_count, column_count, class_count = rng.integers([12, 1, 2], [80, 40, 6])
    dense = rng.poisson(rng.random(), (row_count, column_count))
    y, weights = np.arange(row_count) % class_count, rng.uniform(0.1, 5, row_count)
    assert_near_optimum(dense, y, weights, C=C, tol=tol, fit_intercept=fit_intercept)


@pytest.mark.parametrize("corpus", ["womens_clothing", "sms_spam"])
def test_the_default_classifier_on_real_texts(corpus):
    texts, y = corpora.load_labeled_texts(corpus, 3000)
    counts = fastig.NgramVectorizer(max_features=2500).fit_transform(texts)
    scaled, weights = normalize(counts.log1p()), compute_sample_weight("balanced", y)
    model = fit_classifier("svm", counts, y).model
    oracle = LinearSVC(dual=False, tol=1e-9).fit(scaled, y, weights)
    objectives = [compute_svm_objectives(fit, scaled, y, weights) for fit in (model.model_, oracle)]
    np.testing.assert_allclose(*objectives, rtol=1e-3)
    assert np.mean(model.predict(counts) == oracle.predict(scaled)) > 0.99
    np.testing.assert_allclose(
        model.decision_function(counts).reshape(len(y), -1),
        scaled @ model.coef_.T + model.intercept_,
        atol=1e-12,
    )


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_a_thousand_classes():
    dense = make_skewed_counts(2000, 10)[0]
    assert_near_optimum(normalize(dense), np.arange(2000) % 1000)


@pytest.mark.parametrize("class_count", [3, 11])
@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("C", [0.01, 1])
def test_crammer_singer(class_count, fit_intercept, C):
    y = (Y + 3 * (np.arange(len(Y)) % 4)) % class_count
    assert_near_optimum(X, y, multi_class="crammer_singer", C=C, fit_intercept=fit_intercept)


def test_crammer_singer_with_two_classes_has_one_row_of_weights():
    options = {"multi_class": "crammer_singer", "C": 0.01, "tol": 1e-9}
    model, oracle = (kind(**options).fit(X, Y == 0) for kind in (LinearSVM, LinearSVC))
    np.testing.assert_allclose(model.coef_, oracle.coef_, atol=1e-3)
    np.testing.assert_allclose(model.intercept_, oracle.intercept_, atol=1e-3)


@both_losses
def test_the_thread_count_changes_no_bit(multi_class):
    dense = make_skewed_counts(3000, 100)[0]
    first, *others = (
        LinearSVM(0.1, multi_class=multi_class, scale=True, n_jobs=n_jobs)
        .fit(dense, np.arange(3000) % 20)
        .coef_
        for n_jobs in (1, 2, 5)
    )
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_each_label_is_fitted_as_its_own_binary_problem(container):
    labels = np.c_[Y == 0, Y > 0, X[:, 0] > 0, np.zeros(len(Y))].astype(int)
    model = LinearSVM(tol=1e-12, class_weight="balanced").fit(X, container(labels))
    for index, label in enumerate(labels.T[:3]):
        oracle = LinearSVC(dual=False, tol=1e-12)
        oracle.fit(X, label, compute_sample_weight("balanced", label))
        np.testing.assert_allclose(model.coef_[index], oracle.coef_[0], atol=1e-4)
        np.testing.assert_array_equal(model.predict(X)[:, index], oracle.predict(X))
    assert not model.predict(X)[:, 3].any()


def test_a_warm_start_begins_at_the_fitted_weights():
    scaled = normalize(X)
    model = LinearSVM(tol=1e-12, warm_start=True).fit(scaled, Y)
    optimum = model.coef_
    warm = model.set_params(tol=0.1).fit(scaled, Y).coef_
    cold = LinearSVM(tol=0.1).fit(scaled, Y).coef_
    assert np.abs(warm - optimum).max() < 1e-4 < np.abs(cold - optimum).max()
    with pytest.raises(fastig.ParameterError, match=r"weights of shape \(3, 5\)"):
        model.fit(scaled[:, :5], Y)


def test_a_failure_to_converge_is_reported():
    model = LinearSVM(1e15, tol=1e-15)
    with pytest.warns(ConvergenceWarning, match="did not reach tol=1e-15"):
        model.fit(X * 1e6, np.arange(len(Y)) % 3)
    assert not model.converged_
    assert not fit_classifier(model, X * 1e6, np.arange(len(Y)) % 3).converged


def test_python_makes_no_copy_of_the_matrix():
    matrix = sparse.csr_array(make_skewed_counts(5000, 300)[0])
    y = np.arange(5000) % 5
    LinearSVM(scale=True).fit(X, Y)
    tracemalloc.start()
    LinearSVM(scale=True).fit(matrix, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.data.nbytes / 2


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"C": 0}, (X, Y), "C must be"),
        ({"tol": 2}, (X, Y), "tol must be"),
        ({"multi_class": "ovo"}, (X, Y), "multi_class"),
        ({"multi_class": "crammer_singer"}, (X, np.eye(3, dtype=int)[Y] | [1, 0, 0]), "label"),
        ({}, (X * 1e20, Y), "Scale X down"),
        ({}, (X * np.nan, Y), "NaN|nan"),
        ({}, (X, Y * 0), "one class"),
    ],
)
def test_bad_input_is_rejected(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        LinearSVM(**options).fit(*arguments)


def test_sklearn_estimator_checks():
    results = check_estimator(LinearSVM(), on_skip=None, on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    assert len(results) > 40
    assert failed == {
        "check_class_weight_classifiers",  # class_weight takes no dict.
        "check_supervised_y_2d",  # A column of labels gives no warning.
        # These ask for margins to 1e-7, which LinearSVC does not give either.
        "check_sample_weight_equivalence_on_dense_data",
        "check_sample_weight_equivalence_on_sparse_data",
    }
