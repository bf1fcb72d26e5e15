"""The core's linear solvers as scikit-learn classifiers."""

import warnings
from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.public import VersionedPickle, public
from fastig._validation.canonical import to_scaled_csr
from fastig._validation.labels import encode_target
from fastig._validation.matrix import Matrix, check_matrix
from fastig._validation.parameters import (
    check_bool,
    check_choice,
    check_float,
    draw_seed,
    make_generator,
    resolve_thread_count,
)
from fastig._validation.weights import check_weights, is_balanced
from fastig.linear.problems import Problems, make_classifier_problems
from fastig.linear.solver import Objective, SolverOptions, solve_problems

type _Floats = NDArray[np.float64]


class LinearClassifier(VersionedPickle, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One linear model per class or label. Fits hold no global state, so can run on threads."""

    C: float
    tol: float
    fit_intercept: bool
    class_weight: str | None
    warm_start: bool
    n_jobs: int | None

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Fit each class against the rest or, of two classes, the second against the first.

        Parameters
        ----------
        X : sparse matrix or array of shape (n_rows, n_features)
            Finite and non-negative.
        y : array of shape (n_rows,), or indicator matrix of shape (n_rows, n_labels)
        sample_weight : array of shape (n_rows,), optional
            An integer weight is equivalent to that many copies of the row.

        Returns
        -------
        self
        """
        if not self.solve(X, y, sample_weight):
            warnings.warn(
                f"{type(self).__name__} did not reach tol={self.tol}. Scale large values or "
                "weights down, or lower C",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def solve(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> bool:
        """``fit`` without its warning. Returns whether the solver converged."""
        options, threads = self._check_options(), resolve_thread_count(self.n_jobs)
        matrix = X if isinstance(X, Matrix) else check_matrix(X)
        labels = encode_target(y, matrix.shape[0])
        if self.class_weight is not None:
            check_choice("class_weight", self.class_weight, ["balanced"])
        problems, classes = make_classifier_problems(
            matrix,
            labels,
            check_weights(sample_weight, matrix.shape[0]),
            is_balanced=self.class_weight is not None or is_balanced(sample_weight),
            is_joint=options.objective == "crammer-singer",
            threads=threads,
        )
        if check_bool("warm_start", self.warm_start) and hasattr(self, "coef_"):
            problems = self._start_from_fitted(problems, options)
        weights, intercepts, converged = solve_problems(problems, options, threads)
        if options.objective == "crammer-singer" and len(classes) == 2:
            weights, intercepts = np.diff(weights, axis=0), np.diff(intercepts)
        validate_data(self, X, skip_check_array=True)
        self.coef_, self.intercept_, self.converged_ = weights, intercepts, converged
        self.classes_, self.multilabel_ = classes, labels.combinations is not None
        return converged

    def decision_function(self, X: Any) -> _Floats:
        """Each row's margin for each class or label; of two classes, only for the second."""
        margins = self._compute_margins(X)
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the largest margin, or an indicator of the labels with a positive one."""
        margins = self._compute_margins(X)
        if self.multilabel_:
            return (margins > 0).astype(np.int64)
        codes = margins[:, 0] > 0 if margins.shape[1] == 1 else margins.argmax(axis=1)
        return np.asarray(self.classes_[codes.astype(np.intp)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    @abstractmethod
    def _check_options(self) -> SolverOptions: ...

    def _make_options(self, objective: Objective, **others: Any) -> SolverOptions:
        return SolverOptions(
            objective,
            check_float("tol", self.tol, low=1e-15, high=1),
            check_float("C", self.C, low=1e-15, high=1e15),
            check_bool("fit_intercept", self.fit_intercept),
            **others,
        )

    def _start_from_fitted(self, problems: Problems, options: SolverOptions) -> Problems:
        shape = len(problems.positives), problems.rows.shape[1]
        if options.objective == "crammer-singer" or self.coef_.shape != shape:
            raise ParameterError(
                t"{Parameter('warm_start', True)} needs one-vs-rest weights of shape {shape}, but "
                t"coef_ has shape {self.coef_.shape} and the objective is {options.objective!r}",
                "warm_start",
                self.warm_start,
            )
        initial = np.column_stack([self.coef_, self.intercept_]).astype(np.float64, order="C")
        return problems._replace(initial_weights=list(initial))

    def _compute_margins(self, X: Any) -> _Floats:
        check_is_fitted(self, "coef_")
        matrix = X if isinstance(X, Matrix) else check_matrix(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return np.asarray(self._convert_rows(matrix.to_scipy(1)) @ self.coef_.T + self.intercept_)

    def _convert_rows(self, X: sparse.sparray) -> sparse.sparray:
        return X


@public("fastig.models")
class LinearSVM(LinearClassifier):
    """A linear support vector machine for sparse, non-negative data.

    It minimizes the objective of scikit-learn's ``LinearSVC``, in which the intercept is penalized
    like any other weight, and solves up to eight classes in each pass over ``X``.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a row of weight 1.
    multi_class : {"ovr", "crammer_singer"}, default="ovr"
        The squared hinge loss of each class or label against the rest, or one hinge loss against
        the best other class.
    tol : float, default=1e-3
        The solver stops when the duality gap proves each objective to be within this fraction of
        its optimum.
    fit_intercept : bool, default=True
    scale : bool, default=False
        Replace each value x with log(1 + x), and give each row unit length. ``coef_`` then applies
        to the scaled rows.
    class_weight : "balanced", optional
        Weight the rows so that all classes have the same total; with a multi-label ``y``, both
        sides of each label. Unlike ``LinearSVC``'s option, this also weights the negative rows.
    warm_start : bool, default=False
        Start from the fitted ``coef_`` and ``intercept_``. Only for ``multi_class="ovr"``.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the order in which rows are visited.
    n_jobs : int, optional
        The number of threads, which never changes the result. By default, one per core.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
    intercept_ : ndarray of shape (n_classes,), or (1,)
    classes_ : ndarray
        The classes that have rows of positive weight, or the labels of a multi-label ``y``.
    converged_ : bool
        Whether every problem reached ``tol``.

    Raises
    ------
    ParameterError
        From ``fit``, if an option is invalid.

    See Also
    --------
    Classifier : The named settings that studies use.

    Examples
    --------
    >>> model = LinearSVM().fit([[2, 0], [1, 0], [0, 1], [0, 3]], ["good", "good", "bad", "bad"])
    >>> model.predict([[1, 0]]).tolist(), model.coef_.shape
    (['good'], (1, 2))
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        multi_class: str = "ovr",
        tol: float = 1e-3,
        fit_intercept: bool = True,
        scale: bool = False,
        class_weight: str | None = None,
        warm_start: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.multi_class = multi_class
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.scale = scale
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_options(self) -> SolverOptions:
        multi_class = check_choice("multi_class", self.multi_class, ["ovr", "crammer_singer"])
        return self._make_options(
            "squared-hinge" if multi_class == "ovr" else "crammer-singer",
            scales_rows=check_bool("scale", self.scale),
            seed=draw_seed(make_generator(self.random_state)),
        )

    def _convert_rows(self, X: sparse.sparray) -> sparse.sparray:
        return to_scaled_csr(X) if self.scale else X


@public("fastig.models")
class LassoClassifier(LinearClassifier):
    """Logistic regression with an L1 penalty, of each class or label against the rest.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a row of weight 1. The intercept is penalized like any other weight.
    tol : float, default=1e-8
        The solver stops when it estimates that less than this fraction of the objective remains
        to be gained.
    fit_intercept, class_weight, warm_start, n_jobs
        As for :class:`LinearSVM`.

    Attributes
    ----------
    coef_, intercept_, classes_, converged_
        As for :class:`LinearSVM`. Most of ``coef_`` is exactly 0.

    Raises
    ------
    ParameterError
        From ``fit``, if an option is invalid.

    See Also
    --------
    LinearSVM : The squared hinge loss, with an L2 penalty.

    Examples
    --------
    >>> model = LassoClassifier(C=10).fit([[1, 1], [1, 1], [0, 1], [0, 1]], [5, 5, 1, 1])
    >>> model.predict([[1, 1], [0, 1]]).tolist()
    [5, 1]
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        tol: float = 1e-8,
        fit_intercept: bool = True,
        class_weight: str | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def predict_proba(self, X: Any) -> _Floats:
        """Each label's probability, or each class's, scaled so that a row's sum to 1."""
        margins = self._compute_margins(X)
        if self.multilabel_:
            return np.asarray(special.expit(margins))
        if margins.shape[1] == 1:
            margins = np.column_stack([-margins, margins])
        return np.asarray(special.softmax(special.log_expit(margins), axis=1))

    def _check_options(self) -> SolverOptions:
        return self._make_options("l1-logistic")
