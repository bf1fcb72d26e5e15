"""``count``, ``score`` and ``rank``: the pipeline as functions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig._utils.public import public
from fastig._validation.texts import MIN_COUNT
from fastig.counting.counts import Counts
from fastig.counting.dispatch import count_input
from fastig.counting.options import check_count_options
from fastig.counting.table import snapshot_names
from fastig.scoring.base import Method
from fastig.selection.options import check_selection_options
from fastig.selection.ranking import Ranking
from fastig.selection.select import explain_missing_column_scores, score_columns, select_features
from fastig.selection.strategies import Strategy

type MethodLike = str | Method | Callable[[Counts], Any]
type RandomState = int | np.random.Generator | np.random.RandomState | None


@public("fastig")
def count(
    X: Any,
    y: Any = None,
    *,
    names: Any = None,
    sample_weight: Any = None,
    strata: Any = None,
    basis: str = "documents",
    present_above: float = 0.0,
    vectorizer: Any = None,
    memory_limit: int | str | None = None,
    n_jobs: int | None = None,
) -> Counts:
    """Count each feature in each class, for reuse by any number of methods and strategies.

    The result replaces ``(X, y)`` in :func:`rank` and :func:`score`, and the tables of several
    batches add with ``+``. Time is linear in the nonzeros of ``X``.

    Parameters
    ----------
    X : sparse matrix, array, data frame or sequence of str
        As for :func:`rank`. For texts, every word 1-3-gram is kept by default, so that the tables
        of different batches add exactly.
    y : array-like, shape (n_rows,) or (n_rows, n_labels)
        One label per row, or a multi-label indicator matrix. A single class is accepted.
    sample_weight : array-like of shape (n_rows,), or "balanced", optional
        Row weights. ``"balanced"`` is recomputed when tables are added.
    names, strata, basis, present_above, vectorizer, memory_limit, n_jobs
        As for :func:`rank`.

    Returns
    -------
    Counts
        The sparse table of shape (n_classes, n_features).

    Raises
    ------
    ParameterError
        If an option is invalid.
    ValueError
        If ``X`` has a negative or non-finite value, or ``y`` does not match it.
    TypeError
        If ``X`` is already a ``Counts``.

    See Also
    --------
    rank : Selects the best features.
    score : Scores every column.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[1, 0, 2], [1, 1, 1], [1, 0, 0], [1, 1, 0]], ["good", "good", "bad", "bad"]
    >>> counts = fastig.count(X, y)
    >>> counts.classes.tolist(), counts.toarray().tolist()
    (['bad', 'good'], [[2, 1, 0], [2, 1, 2]])
    >>> fastig.rank(counts, method="chi2", k=1).indices
    array([2])
    """
    if isinstance(X, Counts):
        raise TypeError("X is already a Counts. Pass it to rank or score, or add it to another")
    options = check_count_options(
        basis,
        present_above,
        sample_weight,
        memory_limit,
        n_jobs,
        names=names,
        vectorizer=vectorizer,
    )
    counts, matrix = count_input(_wrap_dask(X), y, options, sample_weight, strata)
    return counts if matrix is None else snapshot_names(counts)


@public("fastig")
def score(
    X: Any,
    y: Any = None,
    method: MethodLike = "mig",
    *,
    strategy: str | Strategy = "global",
    aggregate: str | None = None,
    order: Sequence[Any] | None = None,
    sample_weight: Any = None,
    strata: Any = None,
    basis: str = "documents",
    present_above: float = 0.0,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """Score every column by how well it separates the classes.

    It is a ``score_func`` for scikit-learn, as in ``SelectKBest(fastig.score)``. If only the best
    features are needed, :func:`rank` with ``k`` is faster.

    Parameters
    ----------
    X : sparse matrix, array, data frame or Counts
        Shape (n_rows, n_features), finite and non-negative, or a table from :func:`count`.
    y : array-like, shape (n_rows,) or (n_rows, n_labels)
        One label per row, or a multi-label indicator matrix. Omit it if ``X`` holds the labels.
    method : str, method object or callable, default="mig"
        As for :func:`rank`, except the greedy methods. ``"mig"`` is multi-class information gain:
        the mutual information, in nats, between a feature's presence and the class.
    strategy : {"global", "binary"} or Binary, default="global"
        The other strategies have no single score per column.
    aggregate, order, sample_weight, strata, basis, present_above, random_state, n_jobs
        As for :func:`rank`.

    Returns
    -------
    ndarray of float64, shape (n_features,)
        Higher is better. Every score is finite, and an empty column scores 0.

    Raises
    ------
    ParameterError
        If an option is invalid or incompatible with another.
    ValueError
        If ``X`` has a negative or non-finite value, or ``y`` has fewer than two classes.

    See Also
    --------
    rank : Selects the best features, with any method and strategy.
    count : Counts once for several scores.

    Examples
    --------
    >>> X, y = [[1, 0, 2], [1, 1, 1], [1, 0, 0], [1, 1, 0]], ["good", "good", "bad", "bad"]
    >>> score(X, y).round(3)
    array([0.   , 0.   , 0.693])
    """
    options = check_selection_options(
        method,
        strategy=strategy,
        aggregate=aggregate,
        order=order,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    if error := explain_missing_column_scores(options):
        raise error
    count_options = check_count_options(
        basis,
        present_above,
        sample_weight,
        n_jobs=n_jobs,
        min_count=MIN_COUNT,
        accepts_texts=False,  # The scores would have no names.
        **options.get_input_requirements(),
    )
    counts, matrix = count_input(_wrap_dask(X), y, count_options, sample_weight, strata)
    return score_columns(options.method.fit_scores(counts, matrix, options), options)


@public("fastig")
def rank(
    X: Any,
    y: Any = None,
    method: MethodLike = "mig",
    *,
    k: int | None = None,
    k_per_task: int | None = None,
    strategy: str | Strategy = "global",
    aggregate: str | None = None,
    order: Sequence[Any] | None = None,
    names: Any = None,
    sample_weight: Any = None,
    strata: Any = None,
    basis: str = "documents",
    present_above: float = 0.0,
    min_class_count: int | None = None,
    fdr: float | None = None,
    vectorizer: Any = None,
    memory_limit: int | str | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> Ranking:
    """Rank features by how well they separate the classes.

    Parameters
    ----------
    X : sparse matrix, array, data frame, sequence of str, or Counts
        Shape (n_rows, n_features), finite and non-negative; or one text per row; or a table from
        :func:`count`. It is never modified. Pass data that exceeds memory as :class:`Batches`,
        :class:`Files` or a Dask collection.
    y : array-like, shape (n_rows,) or (n_rows, n_labels)
        One label per row, or a multi-label indicator matrix. Omit it if ``X`` holds the labels.
    method : str, method object or callable, default="mig"
        The score. ``"mig"`` is multi-class information gain: the mutual information, in nats,
        between a feature's presence and the class. ``fastig.METHODS`` describes all names:

        - from the count table: ``"mig"``, ``"chi2"``, ``"dfs"``, ``"bns"``, ``"odds-ratio"``, ...
        - greedy, to avoid redundant features: ``"forward"``, ``"cmim"``, ``"jmi"``, ``"mrmr"``
        - from the values of ``X``: ``"lasso"``, ``"svm"``, ``"rfe"``, ``"term-strength"``

        A callable maps a :class:`Counts` to one score per column.
    k : int, optional
        The number of features to return, unless fewer qualify. By default, all; a greedy method
        requires it. The result for ``k`` is a prefix of that for ``k + 1``.
    k_per_task : int, optional
        Instead of ``k``, the number that each subtask of the strategy selects.
    strategy : str or strategy object, default="global"
        ``"global"`` scores all classes together, so large classes dominate. ``"binary"``,
        ``"one-vs-all"``, ``"one-vs-neighbor"``, ``"round-robin"``, ``"rand-robin"`` and
        ``"class-ratio"`` split selection into subtasks; see ``fastig.STRATEGIES``.
    aggregate : {"max", "avg"}, optional
        Score each class against the rest, and take the maximum or the mean weighted by class size.
    order : sequence, optional
        The classes, lowest first, if the strategy needs an order and the labels have none.
    names : sequence or mapping, optional
        The column names, or a vocabulary from name to index. By default, those of a data frame.
    sample_weight : array-like of shape (n_rows,), or "balanced", optional
        Row weights. Integer weights equal repeated rows; ``"balanced"`` makes all classes equal.
    strata : array-like of shape (n_rows,), "length" or LengthBins, optional
        Score features within each stratum, such as a source, a year or a bin of document length.
        For ``"mig"`` and the greedy methods.
    basis : {"documents", "tokens", "tokens-per-document"}, default="documents"
        Whether to count the documents that contain a feature, or its occurrences.
    present_above : float, default=0.0
        A feature is present in a row if its value exceeds this.
    min_class_count : int, optional
        Rank only features that have at least this count in some class.
    fdr : float, optional
        Keep only features that are significant at this false discovery rate. For ``"mig"`` and
        ``"chi2"``.
    vectorizer : NgramVectorizer, optional
        How texts become columns; by default, word 1-3-grams that occur at least 4 times. It is
        not modified, and if it is already fitted its vocabulary is used.
    memory_limit : int or str, optional
        The memory limit of counting, in bytes or as in ``"4GB"``. N-grams then spill to disk.
    random_state : int, Generator or RandomState, optional
        The seed of a randomized method or strategy.
    n_jobs : int, optional
        The number of threads, which never changes the result. By default, all available cores.

    Returns
    -------
    Ranking
        The selected features, best first, with their ``indices``, ``names`` and ``scores``. Equal
        scores are ordered by column index.

    Raises
    ------
    ParameterError
        If an option is invalid or incompatible with another.
    ValueError
        If ``X`` has a negative or non-finite value, or ``y`` has fewer than two classes.

    See Also
    --------
    Selector : The same selection as a scikit-learn transformer.
    score : The score of every column, as an array.
    count : Counts once for several rankings.
    compare : Cross-validates methods and values of ``k``.

    Notes
    -----
    Counting takes O(nnz) time, and does not densify a sparse matrix. Scoring the table takes at
    most O(n_classes * n_features), and ordering the result O(k log k). ``"cmim"``, ``"jmi"`` and
    ``"mrmr"`` take up to O(k * nnz).

    Examples
    --------
    >>> X = [[1, 0, 2], [1, 1, 1], [1, 0, 0], [1, 1, 0]]
    >>> rank(X, ["good", "good", "bad", "bad"], k=1, names=["the", "cake", "tasty"])
    1 of 3 features by mig
    rank  feature    score  class  in bad  in good
       1  tasty    0.69315  good     0.0%   100.0%
    """
    options = check_selection_options(
        method,
        strategy=strategy,
        k=k,
        k_per_task=k_per_task,
        aggregate=aggregate,
        order=order,
        min_class_count=min_class_count,
        fdr=fdr,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    count_options = check_count_options(
        basis,
        present_above,
        sample_weight,
        memory_limit,
        n_jobs,
        names=names,
        vectorizer=vectorizer,
        min_count=MIN_COUNT,
        **options.get_input_requirements(),
    )
    counts, matrix = count_input(_wrap_dask(X), y, count_options, sample_weight, strata)
    scores = options.method.fit_scores(counts, matrix, options)
    return select_features(scores, options)


def _wrap_dask(X: Any) -> Any:
    """A Dask collection as a source of batches; any other ``X`` unchanged."""
    if not hasattr(X, "__dask_graph__"):
        return X
    from fastig.distributed import DaskCollection

    return DaskCollection(X)
