"""Fitting other libraries' estimators reproducibly, whatever other threads do."""

import os
import threading
import warnings
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Self

import numpy as np
from joblib import parallel_config
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length
from threadpoolctl import ThreadpoolController

from fastig._utils.public import VersionedPickle, public
from fastig._validation.weights import check_weights

# liblinear's and libsvm's random states, the warning filters and BLAS's thread count are global to
# the process, so these fits are serialized.
_fit_lock = threading.RLock()
_get_thread_pools = cache(ThreadpoolController)


def _reset_fit_lock() -> None:
    global _fit_lock
    _fit_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_fit_lock)


def fit_weighted(model: Any, X: Any, y: ArrayLike, weights: ArrayLike | None) -> None:
    """Fit ``model``, which needs a ``sample_weight`` parameter only if there are weights."""
    model.fit(X, y, **({} if weights is None else {"sample_weight": weights}))


def limit_blas_threads() -> AbstractContextManager[Any]:
    """Turn off BLAS's threads, whose number changes the rounding of sums."""
    return _get_thread_pools().limit(limits=1, user_api="blas")  # type: ignore[no-any-return]


def fit_on_one_thread(model: Any, X: Any, y: ArrayLike, weights: ArrayLike | None) -> None:
    """Fit ``model`` reproducibly."""
    with _fit_lock, limit_blas_threads():
        fit_weighted(model, X, y, weights)


def fit_and_check_convergence(model: Any, X: Any, y: ArrayLike, weights: ArrayLike | None) -> bool:
    """Fit ``model`` on this thread alone, and return whether it converged instead of warning."""
    # An estimator's own threads would share liblinear's state, or deadlock on this lock.
    with _fit_lock, parallel_config("sequential"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        fit_weighted(model, X, y, weights)
    others = [warning for warning in caught if not issubclass(warning.category, ConvergenceWarning)]
    for warning in others:
        warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
    return len(others) == len(caught)


def check_row_weights(weights: ArrayLike | None, y: Any) -> NDArray[np.float64] | None:
    """One weight per row of ``y``, or None."""
    if isinstance(weights, str):
        raise TypeError(f"sample_weight must hold a number for each row, not be {weights!r}")
    return None if weights is None else check_weights(weights, np.shape(y)[0])


def take_weighted_rows(
    X: Any, y: ArrayLike, weights: ArrayLike | None, *, needs_copies: bool
) -> tuple[Any, ArrayLike, NDArray[np.float64] | None]:
    """The rows of positive weight: with their weights, or repeated if ``needs_copies``."""
    if (weights := check_row_weights(weights, y)) is None:
        return X, y, None
    check_consistent_length(X, y)
    if needs_copies and len(fractions := np.flatnonzero(weights % 1)):
        raise ValueError(
            f"sample_weight is {weights[fractions[0]]} in row {fractions[0]}. Weights must be "
            "integers, because this classifier gets copies of the rows"
        )
    # liblinear and libsvm drop rows of weight 0 themselves, then misnumber classes and rows.
    repeats = weights.astype(np.intp) if needs_copies else weights > 0
    rows = np.repeat(np.arange(len(weights)), repeats)
    return _safe_indexing(X, rows), _safe_indexing(y, rows), None if needs_copies else weights[rows]


def needs_label_encoding(y: ArrayLike) -> bool:
    """Whether scikit-learn would not take these labels for classes, as with half stars."""
    y = np.asarray(y)
    if y.dtype == object:
        return y.ndim > 0 and not all(isinstance(label, str) for label in y.flat[:1])
    return y.dtype.kind == "f" and bool(np.any(y % 1 > 0))


def _has_inner_method(name: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, name))


@public("fastig.models")
class LabelEncodingClassifier(VersionedPickle, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier for labels that scikit-learn rejects as continuous, such as half stars.

    Parameters
    ----------
    estimator : classifier
        A clone of it is fitted on the indices of the sorted classes.

    Attributes
    ----------
    estimator_ : classifier
    classes_ : ndarray

    See Also
    --------
    fit_classifier : Returns one where the labels need it.

    Examples
    --------
    >>> from sklearn.naive_bayes import MultinomialNB
    >>> model = LabelEncodingClassifier(MultinomialNB()).fit([[1, 0], [0, 1]], [1.5, 4.5])
    >>> model.predict([[0, 2]]).tolist()
    [4.5]
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: ArrayLike, **params: Any) -> Self:
        """Fit ``estimator``, passing it ``params``."""
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, codes, **params)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        return np.asarray(self.classes_[self.estimator_.predict(X)])

    @_has_inner_method("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """The estimator's margins, in the order of ``classes_``."""
        return self.estimator_.decision_function(X)

    @_has_inner_method("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The estimator's probabilities, in the order of ``classes_``."""
        return self.estimator_.predict_proba(X)
