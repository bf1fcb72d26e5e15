"""``Selector``: the pipeline as a scikit-learn transformer."""

from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from fastig._utils.errors import ParameterError
from fastig._utils.public import public
from fastig._validation.matrix import check_matrix
from fastig._validation.parameters import resolve_thread_count
from fastig._validation.weights import is_balanced
from fastig.counting.counts import Counts
from fastig.counting.dispatch import count_input
from fastig.counting.labeled_matrix import LabeledMatrix
from fastig.counting.options import check_count_options
from fastig.counting.strata import LengthBins, check_fixed_edges, check_strata
from fastig.counting.streaming.base import Source
from fastig.counting.table import snapshot_names
from fastig.models.ranking_selectors import RankingSelector
from fastig.scoring.base import FittedScores
from fastig.scoring.registry import get_method
from fastig.selection.options import SelectionOptions, check_selection_options, check_sizes
from fastig.selection.ranking import Ranking
from fastig.selection.select import explain_missing_column_scores, score_columns, select_features

_DEFAULT_K = 1000
_STORED_OPTIONS = ("strategy", "aggregate", "order", "min_class_count", "fdr")


@dataclass(slots=True)
class _FittedState:
    options: SelectionOptions
    counts: Counts
    #: None after ``partial_fit`` until needed, as the batches so far may have one class.
    scores: FittedScores | None
    #: The last ranking, by ``k`` and ``k_per_task``.
    rankings: dict[tuple[int | None, int | None], Ranking]


@public("fastig")
class Selector(RankingSelector):
    """Keep the ``k`` best features: :func:`fastig.rank` as a scikit-learn transformer.

    Put it in a pipeline, so that each fold selects on its own training rows. On a fitted selector,
    ``set_params(k=...)`` or ``set_params(k_per_task=...)`` applies immediately, without recounting;
    a greedy method's ``k`` can only be lowered this way. ``a | b`` and ``a & b`` combine selectors.

    Parameters
    ----------
    method : str, method object or callable, default="mig"
        The score. ``"mig"`` is multi-class information gain: the mutual information between a
        feature's presence and the class. :func:`fastig.rank` lists the others.
    k : int or None, default=1000
        The number of features to keep, unless fewer qualify. None keeps all.
    k_per_task : int, optional
        The number that each subtask of the strategy selects. It overrides the default ``k``.
    strategy : str or strategy object, default="global"
        How selection is split into subtasks, so that small classes get features too.
    aggregate : {"max", "avg"}, optional
        Score each class against the rest, and take the maximum or the mean weighted by class size.
    order : sequence, optional
        The classes, lowest first, if the strategy needs an order and the labels have none.
    names : sequence or mapping, optional
        The column names, or a vocabulary from name to index.
    sample_weight : "balanced", optional
        Give all classes equal total weight, after any row weights that are passed to ``fit``.
    strata : "length" or LengthBins, optional
        Score features within bins of document length. Pass per-row strata to ``fit``.
    basis : {"documents", "tokens", "tokens-per-document"}, default="documents"
        Whether to count the documents that contain a feature, or its occurrences.
    present_above : float, default=0.0
        A feature is present in a row if its value exceeds this.
    min_class_count : int, optional
        Keep only features that have at least this count in some class.
    fdr : float, optional
        Keep only features that are significant at this false discovery rate.
    random_state : int, Generator or RandomState, optional
        The seed of a randomized method or strategy.
    n_jobs : int, optional
        The number of threads, which never changes the result. By default, all available cores.

    Attributes
    ----------
    ranking_ : Ranking
        The selected features, best first.
    counts_ : Counts
        The count table of all rows seen.
    scores_ : ndarray of float, shape (n_features_in_,)
        The score of every column, as from :func:`fastig.score`, if that supports the options.
    n_features_in_ : int
        The number of columns in ``fit``.
    feature_names_in_ : ndarray of str
        Their names, if ``X`` was a data frame.

    Raises
    ------
    ParameterError
        In ``fit``, if an option is invalid or incompatible with another.

    See Also
    --------
    rank : The same selection as a function, which also accepts texts and batches.
    shrink_pipeline : Drops the count table from a fitted pipeline.

    Examples
    --------
    >>> X, y = [[1, 0, 2], [1, 1, 1], [1, 0, 0], [0, 1, 0]], ["good", "good", "bad", "bad"]
    >>> selector = Selector(k=1).fit(X, y)
    >>> selector.transform([[5, 6, 7]])
    array([[7]])
    >>> selector.set_params(k=2).ranking_.indices
    array([2, 0])
    """

    def __init__(
        self,
        method: Any = "mig",
        *,
        k: int | None = _DEFAULT_K,
        k_per_task: int | None = None,
        strategy: Any = "global",
        aggregate: str | None = None,
        order: Any = None,
        names: Any = None,
        sample_weight: str | None = None,
        strata: str | LengthBins | None = None,
        basis: str = "documents",
        present_above: float = 0.0,
        min_class_count: int | None = None,
        fdr: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.k_per_task = k_per_task
        self.strategy = strategy
        self.aggregate = aggregate
        self.order = order
        self.names = names
        self.sample_weight = sample_weight
        self.strata = strata
        self.basis = basis
        self.present_above = present_above
        self.min_class_count = min_class_count
        self.fdr = fdr
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, strata: Any = None) -> Self:
        """Count ``X`` and select its features.

        Parameters
        ----------
        X : sparse matrix, array or data frame, shape (n_rows, n_features)
            Finite and non-negative.
        y : array-like, shape (n_rows,) or (n_rows, n_labels)
            One label per row, or a multi-label indicator matrix.
        sample_weight : array-like, shape (n_rows,), optional
            Non-negative row weights.
        strata : array-like, shape (n_rows,), optional
            Each row's stratum, if the selector has no ``strata`` parameter.

        Returns
        -------
        self
        """
        options = check_selector_options(self)
        counts, matrix = self._count(X, y, sample_weight, strata, options, is_batch=False)
        scores = options.method.fit_scores(counts, matrix, options)
        ranking = select_features(scores, options)
        validate_data(self, X, skip_check_array=True)
        self._fitted = _FittedState(options, counts, scores, {check_selector_sizes(self): ranking})
        return self

    @available_if(lambda self: not get_method(self.method).needs_matrix)  # type: ignore[untyped-decorator]
    def partial_fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, strata: Any = None, classes: Any = None
    ) -> Self:
        """Add a batch, which may lack some classes, to the rows seen so far.

        The result equals one ``fit`` on all batches. A method that needs the matrix, such as
        ``"cmim"`` or ``"lasso"``, has no ``partial_fit``.

        Parameters
        ----------
        X, y, sample_weight, strata
            The batch, as for ``fit``.
        classes : None
            Ignored, since a class may first appear in any batch.

        Returns
        -------
        self
        """
        options, is_first = check_selector_options(self), not self.__sklearn_is_fitted__()
        if (rule := self.strata if strata is None else strata) is not None:
            options.check_supports_strata()
            if isinstance(rule, str | LengthBins):
                check_fixed_edges(cast(LengthBins, check_strata(rule, 0)))
        if not is_first:
            check_matrix(X)  # Its errors are more specific than a mismatch of columns.
            validate_data(self, X, reset=False, skip_check_array=True)
        counts, _ = self._count(X, y, sample_weight, strata, options, is_batch=True)
        if is_first:
            validate_data(self, X, skip_check_array=True)
        else:
            counts = self.counts_ + counts
        self._fitted = _FittedState(options, counts, None, {})
        return self

    @property
    def ranking_(self) -> Ranking:
        scores, sizes = self._get_scores(), check_selector_sizes(self)
        rankings = self._fitted.rankings
        if (ranking := rankings.get(sizes)) is None:
            options = self._fitted.options._replace(k=sizes[0], k_per_task=sizes[1])
            ranking = select_features(scores, options)
            rankings.clear()
            rankings[sizes] = ranking
        return ranking

    @property
    def counts_(self) -> Counts:
        check_is_fitted(self)
        return self._fitted.counts

    @property
    def scores_(self) -> NDArray[np.float64]:
        scores = self._get_scores()
        if explain_missing_column_scores(self._fitted.options):
            raise AttributeError(
                "scores_ is undefined for a greedy method or a strategy with several subtasks. "
                "Use ranking_.scores"
            )
        return score_columns(scores, self._fitted.options)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def _get_scores(self) -> FittedScores:
        counts = self.counts_
        if (scores := self._fitted.scores) is None:
            options = self._fitted.options
            if not counts.multilabel and np.count_nonzero(counts.class_sizes) < 2:
                raise NotFittedError(
                    "y has fewer than two classes so far. Pass another class to partial_fit"
                )
            scores = self._fitted.scores = options.method.fit_scores(counts, None, options)
        return scores

    def _check_row_arguments(self, strata: Any) -> None:
        """Reject per-row values as parameters, since cross-validation would not split them."""
        if self.sample_weight is not None and not is_balanced(self.sample_weight):
            message = "Selector's sample_weight must be 'balanced' or None; pass row weights to fit"
            raise ParameterError(message, "sample_weight", self.sample_weight)
        if not isinstance(self.strata, str | LengthBins | None):
            message = (
                "Selector's strata must be 'length', LengthBins or None; pass row strata to fit"
            )
            raise ParameterError(message, "strata", self.strata)
        if strata is not None and self.strata is not None:
            message = f"This Selector has strata={self.strata!r}, so omit strata in fit"
            raise ParameterError(message, "strata", strata)

    def _count(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        strata: Any,
        options: SelectionOptions,
        *,
        is_batch: bool,
    ) -> tuple[Counts, LabeledMatrix | None]:
        self._check_row_arguments(strata)
        if isinstance(X, Counts | Source):
            raise TypeError(f"X must be a matrix, not {type(X).__name__}. Use fastig.rank")
        count_options = check_count_options(
            self.basis,
            self.present_above,
            self.sample_weight or sample_weight,
            n_jobs=self.n_jobs,
            names=self.names,
            accepts_texts=False,
            is_batch=is_batch,
            **options.get_input_requirements(),
        )
        strata = self.strata if strata is None else strata
        counts, matrix = count_input(X, y, count_options, sample_weight, strata)
        return snapshot_names(counts), matrix

    def _get_state(self) -> dict[str, Any]:
        state = dict(vars(self))
        if (fitted := state.pop("_fitted", None)) is not None:
            options, scores = fitted.options, fitted.scores
            state["fitted"] = {
                "method": options.method,
                "options": {name: getattr(options, name) for name in (*_STORED_OPTIONS, "seed")},
                "counts": fitted.counts,
                "scores": scores and (scores.values, scores.columns, scores.max_k),
                "rankings": fitted.rankings,
            }
        return state

    def _set_state(self, state: dict[str, Any]) -> None:
        stored = state.pop("fitted", None)
        self.__dict__.update(state)
        if stored is not None:
            method, counts = get_method(stored["method"]), stored["counts"]
            threads = resolve_thread_count(self.n_jobs)
            options = SelectionOptions(
                method, k=None, k_per_task=None, threads=threads, **stored["options"]
            )
            scores = stored["scores"] and FittedScores(method, counts, *stored["scores"])
            self._fitted = _FittedState(options, counts, scores, stored["rankings"])


def check_selector_sizes(selector: Selector) -> tuple[int | None, int | None]:
    """Validate ``k`` and ``k_per_task``. A ``k_per_task`` overrides the default ``k``."""
    is_default = selector.k_per_task is not None and selector.k == _DEFAULT_K
    return check_sizes(None if is_default else selector.k, selector.k_per_task)


def check_selector_options(selector: Selector) -> SelectionOptions:
    """Validate the parameters of ``selector`` that apply after counting."""
    k, k_per_task = check_selector_sizes(selector)
    names = (*_STORED_OPTIONS, "random_state", "n_jobs")
    options = {name: getattr(selector, name) for name in names}
    return check_selection_options(selector.method, k=k, k_per_task=k_per_task, **options)
