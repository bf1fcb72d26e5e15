"""The named classifiers that judge a selection, and one way to fit them or any other."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from fastig._utils.public import VersionedPickle, public
from fastig._validation.canonical import to_canonical_csr, to_scaled_csr
from fastig._validation.matrix import check_matrix
from fastig._validation.parameters import check_choice, draw_seed, make_generator, make_type_error
from fastig.models.fitting import (
    LabelEncodingClassifier,
    check_row_weights,
    fit_and_check_convergence,
    fit_on_one_thread,
    fit_weighted,
    needs_label_encoding,
    take_weighted_rows,
)
from fastig.models.linear import LassoClassifier, LinearClassifier, LinearSVM

# scikit-learn does not convert these, so a malformed one is rejected before scipy reads it.
_SPARSE_FORMATS = ("csr", "csc", "coo")
# Otherwise a named model makes a csr_matrix internally, which SciPy 2 deprecates.
_use_sparse_arrays = partial(config_context, sparse_interface="sparray")


class ClassifierSpec(NamedTuple):
    """How a named classifier is set up."""

    make_model: Callable[[], Any]
    #: Whether the model is the core's, which reads any matrix itself and can run on a thread.
    is_native: bool = False
    #: How its input is prepared. A native model does the same itself while it is fitted.
    prepare: Callable[[sparse.sparray], sparse.csr_array] = to_canonical_csr
    #: Whether it takes no weights, so that rows are repeated instead.
    needs_copies: bool = False
    #: Whether its fit is one pass over the matrix, without a solver or a random state.
    is_closed_form: bool = False


def _make_sklearn_model(path: str, **options: Any) -> Any:
    # Importing every kind of model would take longer than a small study.
    module, _, name = f"sklearn.{path}".rpartition(".")
    return getattr(import_module(module), name)(**options)


def _make_tfidf_logistic() -> Any:
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    logistic = LogisticRegression(class_weight="balanced", max_iter=1000)
    return make_pipeline(TfidfTransformer(sublinear_tf=True), logistic)


_MLP = {"hidden_layer_sizes": (64,), "learning_rate_init": 0.005, "tol": 0.005}

CLASSIFIERS = {
    "svm": ClassifierSpec(
        partial(LinearSVM, scale=True, class_weight="balanced"), True, to_scaled_csr
    ),
    "svm-unweighted": ClassifierSpec(partial(LinearSVM, scale=True), True, to_scaled_csr),
    "paper": ClassifierSpec(
        partial(LinearSVM, C=0.01, multi_class="crammer_singer", fit_intercept=False),
        is_native=True,
    ),
    "lasso": ClassifierSpec(LassoClassifier, is_native=True),
    "logistic": ClassifierSpec(_make_tfidf_logistic, needs_copies=True),
    "ovo": ClassifierSpec(partial(_make_sklearn_model, "svm.SVC", kernel="linear")),
    "naive-bayes": ClassifierSpec(
        partial(_make_sklearn_model, "naive_bayes.MultinomialNB"), is_closed_form=True
    ),
    "knn": ClassifierSpec(
        partial(_make_sklearn_model, "neighbors.KNeighborsClassifier", metric="cosine"),
        prepare=to_scaled_csr,
        needs_copies=True,
    ),
    "tree": ClassifierSpec(partial(_make_sklearn_model, "tree.DecisionTreeClassifier")),
    "mlp": ClassifierSpec(
        partial(_make_sklearn_model, "neural_network.MLPClassifier", n_iter_no_change=5, **_MLP),
        prepare=to_scaled_csr,
        needs_copies=True,
    ),
}


def get_classifier_spec(name: object) -> ClassifierSpec:
    """The entry of ``CLASSIFIERS`` for ``name``."""
    return CLASSIFIERS[check_choice("classifier", name, CLASSIFIERS)]


def is_native(classifier: Any) -> bool:
    """Whether a name or an estimator is fitted by the core, without global state."""
    if isinstance(classifier, Classifier):
        classifier = classifier.name
    if isinstance(classifier, str):
        return get_classifier_spec(classifier).is_native
    return type(classifier) in (LinearSVM, LassoClassifier)


def is_thread_safe(classifier: Any) -> bool:
    """Whether a fit uses no global state, and is either cancellable or short."""
    return is_native(classifier) or (
        isinstance(classifier, str) and get_classifier_spec(classifier).is_closed_form
    )


def _has_model_method(name: str) -> Any:
    return available_if(lambda self: hasattr(get_classifier_spec(self.name).make_model(), name))


@public("fastig.models")
class Classifier(VersionedPickle, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A named classifier for a matrix of non-negative counts.

    Parameters
    ----------
    name : str, default="svm"
        - "svm": a linear SVM on log(1 + x) in rows of unit length, with balanced row weights.
        - "svm-unweighted": the same without balancing.
        - "paper": a Crammer-Singer SVM on raw counts, with C=0.01 and no intercept.
        - "lasso": L1 logistic regression on raw counts, one class against the rest.
        - "logistic": logistic regression on sublinear TF-IDF, with balanced classes.
        - "ovo": a linear SVM on raw counts for each pair of classes.
        - "naive-bayes", "tree": multinomial naive Bayes and a decision tree, on raw counts.
        - "knn", "mlp": 5 neighbors by cosine, and 64 hidden units, both scaled as for "svm".
    random_state : int, Generator, RandomState or None, default=0
        Seeds "tree" and "mlp". The others do not depend on it.
    n_jobs : int, optional
        The threads of the first four, which never change the result. By default, one per core.

    Attributes
    ----------
    model_ : estimator
        The fitted estimator. It expects the scaled matrix, if the name scales it.
    classes_ : ndarray
        The classes that have rows of positive weight.
    coef_, intercept_ : ndarray
        The model's, if it has them. ``coef_`` applies to the scaled rows of an "svm".

    Raises
    ------
    ParameterError
        From ``fit``, if ``name`` is unknown.

    See Also
    --------
    LinearSVM : The SVM with all its options.
    fit_classifier : Fits a name or any estimator as a study does.

    Examples
    --------
    >>> model = Classifier("svm").fit([[2, 0], [1, 0], [0, 1], [0, 3]], [5, 5, 1, 1])
    >>> model.predict([[0, 2]]).tolist()
    [1]
    """

    def __init__(
        self, name: str = "svm", *, random_state: Any = 0, n_jobs: int | None = None
    ) -> None:
        self.name = name
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)
        y : array of shape (n_rows,)
            "svm", "svm-unweighted" and "lasso" also take a multi-label indicator matrix.
        sample_weight : array of shape (n_rows,), optional
            An integer weight is equivalent to that many copies of the row. "logistic", "knn" and
            "mlp" take no other weights.

        Returns
        -------
        self
        """
        spec, model = get_classifier_spec(self.name), self._make_model()
        if spec.is_native:
            return self._set_model(
                model.fit(check_matrix(X), y, check_row_weights(sample_weight, y)), X
            )
        checked, y = validate_data(self, X, y, accept_sparse=_SPARSE_FORMATS)
        rows = spec.prepare(check_matrix(checked).to_scipy(1))
        weighted = take_weighted_rows(rows, y, sample_weight, needs_copies=spec.needs_copies)
        with _use_sparse_arrays():
            fit_on_one_thread(model, *weighted)
        return self._set_model(model, X)

    def solve(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> bool:
        """``fit`` without a convergence warning. Returns whether the solver converged."""
        if not is_native(self):
            return fit_and_check_convergence(self, X, y, sample_weight)
        model = self._make_model()
        converged: bool = model.solve(check_matrix(X), y, sample_weight)
        self._set_model(model, X)
        return converged

    @property
    def coef_(self) -> NDArray[np.float64]:
        return np.asarray(self.model_.coef_)

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return np.asarray(self.model_.intercept_)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row, or an indicator of its labels."""
        return self._call_model("predict", X)

    @_has_model_method("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> NDArray[Any]:
        """The margins of each row, for the linear classifiers."""
        return self._call_model("decision_function", X)

    @_has_model_method("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[Any]:
        """The class probabilities of each row, for all but the SVMs."""
        return self._call_model("predict_proba", X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True
        return tags

    def _make_model(self) -> Any:
        model = get_classifier_spec(self.name).make_model()
        seed = draw_seed(make_generator(self.random_state))
        if isinstance(model, LinearClassifier):
            # It keeps its fixed seed, so that a study and a pipeline give the same model.
            model.n_jobs = self.n_jobs
        elif hasattr(model, "random_state"):
            model.random_state = seed
        return model

    def _set_model(self, model: Any, X: Any) -> Self:
        validate_data(self, X, skip_check_array=True)
        if isinstance(model, LinearSVM):
            model.scale = False  # Like every model_, it predicts from the prepared matrix.
        self.model_, self.classes_ = model, model.classes_
        return self

    def _call_model(self, method: str, X: Any) -> NDArray[Any]:
        check_is_fitted(self, "model_")
        spec = get_classifier_spec(self.name)
        X = validate_data(
            self, X, accept_sparse=_SPARSE_FORMATS, reset=False, skip_check_array=spec.is_native
        )
        X = spec.prepare(check_matrix(X).to_scipy(1))
        with _use_sparse_arrays():
            return np.asarray(getattr(self.model_, method)(X))


@public("fastig.models")
class Fit(NamedTuple):
    """The result of ``fit_classifier``.

    Attributes
    ----------
    model : estimator
        Fitted. For a name, it is a ``Classifier``.
    converged : bool
        Whether its solver reached its tolerance.

    See Also
    --------
    fit_classifier : Returns it.

    Examples
    --------
    >>> from fastig.models import fit_classifier
    >>> model, converged = fit_classifier("svm", [[1, 0], [0, 1]], ["good", "bad"])
    >>> converged
    True
    """

    model: Any
    converged: bool


def check_estimator(classifier: Any) -> BaseEstimator:
    """An unfitted copy of a user's classifier."""
    if isinstance(classifier, type) or not hasattr(classifier, "fit"):
        raise make_type_error(
            "classifier", classifier, "a name or an estimator such as LinearSVC()"
        )
    return clone(classifier)


@public("fastig.models")
def fit_classifier(
    classifier: str | BaseEstimator,
    X: Any,
    y: Any,
    weights: ArrayLike | None = None,
    *,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Fit:
    """Fit a named classifier, or a clone of any estimator or pipeline, as a study does.

    Parameters
    ----------
    classifier : str or estimator
        A name in ``CLASSIFIERS``, or a scikit-learn classifier, whose own ``n_jobs`` is ignored.
    X : sparse matrix or array of shape (n_rows, n_features)
    y : array of shape (n_rows,), or an indicator matrix if the classifier takes one
    weights : array of shape (n_rows,), optional
        How many copies of each row to train on. Pipelines, estimators without ``sample_weight``
        and those that balance classes themselves get real copies.
    random_state : int, Generator, RandomState or None, default=0
        Seeds every ``random_state`` that the estimator leaves at None.
    n_jobs : int, optional
        The threads of fastig's own solvers. By default, one per core.

    Returns
    -------
    Fit
        A failure to converge is reported here, instead of a warning.

    Raises
    ------
    ParameterError
        If ``classifier`` is neither a known name nor an estimator.

    See Also
    --------
    Classifier : What each name stands for.

    Examples
    --------
    >>> fit = fit_classifier("svm", [[2, 0], [1, 0], [0, 1], [0, 3]], [5, 5, 1, 1])
    >>> fit.converged, fit.model.coef_.shape, fit.model.intercept_.shape
    (True, (1, 2), (1,))
    """
    is_named = isinstance(classifier, str)
    model = Classifier(classifier, random_state=None) if is_named else check_estimator(classifier)
    if is_native(model):
        _seed_unseeded(model, random_state)
        return _fit_native(model, X, y, check_row_weights(weights, y), n_jobs)
    if not is_named:
        if sparse.issparse(X):
            X = to_canonical_csr(X)
        # Some estimators, such as trees, balance classes by their rows and ignore the weights.
        is_balancing = isinstance(model.get_params().get("class_weight"), str)
        needs_copies = is_balancing or not has_fit_parameter(model, "sample_weight")
        X, y, weights = take_weighted_rows(X, y, weights, needs_copies=needs_copies)
    if needs_label_encoding(y):
        model = LabelEncodingClassifier(model)
    _seed_unseeded(model, random_state)
    if is_thread_safe(classifier):
        fit_weighted(model, X, y, weights)
        return Fit(model, True)
    return Fit(model, fit_and_check_convergence(model, X, y, weights))


def _fit_native(model: Any, X: Any, y: Any, weights: ArrayLike | None, n_jobs: int | None) -> Fit:
    """Fit without catching warnings, which is not thread-safe."""
    own_n_jobs, model.n_jobs = model.n_jobs, n_jobs
    converged = model.solve(X, y, weights)
    model.n_jobs = own_n_jobs
    return Fit(model, converged)


def _seed_unseeded(model: Any, random_state: Any) -> None:
    rng = make_generator(random_state)
    for name, value in sorted(model.get_params().items()):
        if name.rpartition("__")[2] == "random_state" and value is None:
            model.set_params(**{name: draw_seed(rng)})
