import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, normalize
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import check_estimator

from fastig.datasets import make_reviews
from fastig.models import CLASSIFIERS, Classifier, LinearSVM, fit_classifier
from support.noncanonical_matrices import make_skewed_counts, to_noncanonical_csr

X, Y = make_skewed_counts()
WEIGHTS = np.random.default_rng(1).integers(0, 4, len(Y))
COPIES = np.repeat(np.arange(len(Y)), WEIGHTS)
every_name = pytest.mark.parametrize("name", CLASSIFIERS)


def compute_outputs(model, rows=X):
    linear = hasattr(model, "decision_function")
    return model.decision_function(rows) if linear else model.predict_proba(rows)


def make_exact(name):
    """An SVM's settings at a tolerance that determines its margins, or any other ``name``."""
    model = CLASSIFIERS[name].make_model()
    return model.set_params(tol=1e-14) if isinstance(model, LinearSVM) else name


@every_name
def test_learns_converges_and_pickles(name):
    labels = np.array(["low", "mid", "high"])[Y]
    model, converged = fit_classifier(name, X[:100], labels[:100])
    assert converged
    assert pickle.loads(pickle.dumps(model)).score(X[100:], labels[100:]) > 0.6


@every_name
def test_a_noncanonical_matrix_gives_the_same_bits(name):
    expected = compute_outputs(Classifier(name).fit(X, Y))
    np.testing.assert_array_equal(
        compute_outputs(Classifier(name).fit(to_noncanonical_csr(X), Y), to_noncanonical_csr(X)),
        expected,
    )


@every_name
def test_weights_stand_for_copies(name):
    model = make_exact(name)
    weighted = compute_outputs(fit_classifier(model, X, Y, WEIGHTS).model)
    copied = compute_outputs(fit_classifier(model, X[COPIES], Y[COPIES]).model)
    ignored = compute_outputs(fit_classifier(model, X[WEIGHTS > 0], Y[WEIGHTS > 0]).model)
    # Solvers stop within their tolerance of the optimum.
    np.testing.assert_allclose(weighted, copied, atol=0.02)
    assert name == "tree" or np.abs(weighted - ignored).max() > 0.05


@pytest.mark.parametrize("classifier", [*CLASSIFIERS, LinearSVC(), SVC()], ids=str)
def test_a_class_of_weight_zero_is_as_if_absent(classifier):
    model = fit_classifier(classifier, to_noncanonical_csr(X), Y, Y != 0).model
    without = fit_classifier(classifier, to_noncanonical_csr(X[Y != 0]), Y[Y != 0]).model
    assert model.classes_.tolist() == [1, 2]
    np.testing.assert_allclose(compute_outputs(model), compute_outputs(without))


def test_svm_is_scaled_and_balanced_after_sampling():
    scaled = normalize(np.log1p(X))
    balanced = compute_sample_weight("balanced", Y[COPIES])
    expected = LinearSVC(tol=1e-12).fit(scaled[COPIES], Y[COPIES], balanced)
    actual = make_exact("svm").fit(X, Y, WEIGHTS)
    np.testing.assert_allclose(
        compute_outputs(actual), compute_outputs(expected, scaled), atol=1e-6
    )


def test_the_inner_model_takes_the_scaled_matrix():
    fitted = Classifier().fit(X, Y)
    actual = compute_outputs(fitted.model_, normalize(np.log1p(X)))
    np.testing.assert_allclose(actual, compute_outputs(fitted), atol=1e-12)
    assert Classifier("tree").solve(X, Y)


@pytest.mark.parametrize("name", ["svm", "paper", "lasso"])
def test_other_threads_fits_change_nothing(name):
    wide, y = make_skewed_counts(200, 400)

    def fit(seed):
        return compute_outputs(Classifier(name, random_state=seed).fit(wide, y), wide)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(fit, range(8)))
    np.testing.assert_array_equal(together, [fit(seed) for seed in range(8)])
    np.testing.assert_array_equal(together[0], together[1])


@pytest.mark.parametrize(
    "estimator",
    [MultinomialNB(), KNeighborsClassifier(), LogisticRegression(class_weight="balanced")],
    ids=str,
)
def test_any_estimator_is_cloned_and_sees_the_copies(estimator):
    model = fit_classifier(estimator, X, Y, WEIGHTS).model
    assert not hasattr(estimator, "classes_")
    np.testing.assert_allclose(
        compute_outputs(model), compute_outputs(estimator.fit(X[COPIES], Y[COPIES]))
    )


def test_every_step_of_a_pipeline_sees_the_copies_and_is_seeded():
    reviews = make_reviews(len(WEIGHTS))
    pipeline = make_pipeline(TfidfVectorizer(), LinearSVC())
    model = fit_classifier(pipeline, reviews.texts, reviews.ratings, WEIGHTS).model
    copies = [reviews.texts[row] for row in COPIES]
    np.testing.assert_array_equal(model[0].idf_, TfidfVectorizer().fit(copies).idf_)
    again = fit_classifier(pipeline, copies, reviews.ratings[COPIES]).model
    np.testing.assert_array_equal(model[1].coef_, again[1].coef_)
    assert fit_classifier(LinearSVC(random_state=7), X, Y).model.random_state == 7


def test_a_threaded_search_over_named_classifiers_finishes():
    search = GridSearchCV(Classifier(), {"name": ["svm", "lasso"]}, cv=2, n_jobs=2)
    with parallel_config("threading"):
        assert fit_classifier(search, X, Y).model.best_score_ > 0.6


def test_only_convergence_warnings_become_a_flag():
    def warn_and_return(rows):
        warnings.warn("mind this", UserWarning, stacklevel=1)
        return rows

    pipeline = make_pipeline(FunctionTransformer(warn_and_return), LinearSVC(max_iter=1))
    with pytest.warns(UserWarning, match="mind this") as caught:
        fit = fit_classifier(pipeline, X, Y)
    assert not fit.converged
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("svn", X, Y), "Did you mean 'svm'"),
        ((LinearSVC, X, Y), "a name or an estimator"),
        (("svm", -X, Y), "Negative values"),
        (("svm", X, Y, -np.ones(len(Y))), "is -1.0 in row 0"),
        (("svm", X, Y, np.zeros(len(Y))), "zero in every row"),
        (("svm", X, Y, [1, 2]), "each of the 150 rows"),
        (("svm", X, Y, "balanced"), "a number for each row"),
        (("knn", X, Y, np.full(len(Y), 0.5)), "must be integers"),
    ],
)
def test_bad_input_is_rejected(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit_classifier(*arguments)


def test_is_a_scikit_learn_estimator():
    results = check_estimator(Classifier("naive-bayes"), on_skip=None, on_fail=None)
    assert results
    assert not [result for result in results if result["status"] == "failed"]


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_a_tree_rejects_values_past_float32():
    with pytest.raises(ValueError, match="too large"):
        Classifier("tree").fit([[1e39], [0], [1e39], [0]], [1, 0, 1, 0])


def test_the_lasso_rejects_weights_that_leave_one_class():
    with pytest.raises(ValueError, match="one class"):
        Classifier("lasso").fit([[1], [2]], [0, 1], [1, 0])
