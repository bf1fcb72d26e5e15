"""The result of ``rank``: the selected features, with their scores and class statistics."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastig._utils.public import VersionedPickle, public
from fastig._validation.parameters import check_integer
from fastig.counting.counts import Counts
from fastig.counting.table import take_columns
from fastig.scoring.distributions import compute_chi2_log_tail
from fastig.scoring.independence import IndependenceTest
from fastig.selection.direction import find_indicated_classes
from fastig.selection.task import Selection

if TYPE_CHECKING:
    from fastig.selection.display import FeatureTable
    from fastig.text import Ngrams


_MAX_ROWS = 25
_MAX_SHARE_COLUMNS = 6
_MAX_FRAME_SHARE_COLUMNS = 100
_PLAIN_FIELDS = ("indices", "scores", "names", "votes", "method", "counts")


@public("fastig")
@dataclass(frozen=True, eq=False, repr=False)
class Ranking(VersionedPickle):
    """The result of :func:`rank`: features in order of selection.

    Every array is aligned with ``indices``. ``a | b`` and ``a & b`` are the union and the
    intersection of two rankings of the same columns, ordered by a feature's best rank in either and
    scored 1/rank.

    Attributes
    ----------
    indices : ndarray of int, shape (n_selected,)
        The selected columns, best first. ``Selector.transform`` emits them in ascending order.
    scores : ndarray of float, shape (n_selected,)
        Their scores. With several subtasks, a feature has its maximum, so these need not descend.
    names : ndarray of object, shape (n_selected,), or None
        Their names, if the columns have names.
    votes : ndarray of int, shape (n_selected,)
        The number of subtasks that selected each; in ``a | b``, the number of operands.
    points_to : ndarray of object, shape (n_selected,)
        The class that each feature indicates.
    shares : ndarray of float, shape (n_selected, n_classes)
        The fraction of each class's documents that contain each feature.
    coverage : dict
        For each class, the fraction of the selected features that occur in it.
    log_p_values : ndarray of float, shape (n_selected,)
        Natural logarithms, for ``"mig"`` and ``"chi2"``. Otherwise it raises ``ValueError``.
    vectorizer : Ngrams
        For a ranking of texts, a fitted vectorizer of only the selected n-grams.
    method : str
        A description of the method and the strategy.
    counts : Counts
        The count table of all columns.

    See Also
    --------
    rank : Creates a ranking.
    Selector : Holds one as ``ranking_``.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[1, 0, 1], [1, 0, 1], [1, 1, 0], [1, 0, 0]], ["good", "good", "bad", "bad"]
    >>> ranking = fastig.rank(X, y, k=2, names=["the", "bland", "tasty"])
    >>> ranking.names.tolist(), ranking.points_to.tolist()
    (['tasty', 'bland'], ['good', 'bad'])
    >>> ranking.shares
    array([[0. , 1. ],
           [0.5, 0. ]])
    """

    indices: NDArray[np.intp]
    scores: NDArray[np.float64]
    names: NDArray[np.object_] | None
    votes: NDArray[np.intp]
    method: str
    counts: Counts
    #: The test that gives p-values, or the reason why there is none. A binary ranking that 0.1.0
    #: stored has only the factor from its scores to a chi-squared statistic.
    _test: IndependenceTest | str | float

    def _get_state(self) -> dict[str, Any]:
        test = self._test.counts if isinstance(self._test, IndependenceTest) else self._test
        return {name: getattr(self, name) for name in _PLAIN_FIELDS} | {"tested_counts": test}

    def _set_state(self, state: dict[str, Any]) -> None:
        test = state.pop("tested_counts")
        vars(self).update(state, _test=IndependenceTest(test) if isinstance(test, Counts) else test)

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def n_features(self) -> int:
        """The number of columns that were scored, selected or not."""
        return self.counts.n_features

    @property
    def classes(self) -> NDArray[Any]:
        """The classes, sorted."""
        return self.counts.classes

    @property
    def class_sizes(self) -> NDArray[Any]:
        """The size of each class, as in :class:`Counts`."""
        return self.counts.class_sizes

    def top(self, k: int) -> Ranking:
        """Return the first ``k`` features.

        Parameters
        ----------
        k : int
            At least 1. If it exceeds ``len(self)``, all features are returned.

        Returns
        -------
        Ranking
        """
        first = slice(check_integer("k", k))
        return replace(
            self,
            indices=self.indices[first],
            scores=self.scores[first],
            names=None if self.names is None else self.names[first],
            votes=self.votes[first],
        )

    @property
    def shares(self) -> NDArray[np.float64]:
        """The fraction of each class's documents (or tokens) with each feature.

        Its shape is ``(len(self), len(classes))``.
        """
        return np.asarray(self._shares.toarray())

    @property
    def points_to(self) -> NDArray[np.object_]:
        """The class in which each feature's share is largest; None if it occurs in none.

        Only classes whose share exceeds the overall rate compete, and a count of 1 or 2 is reduced
        by 1, so that one row of a tiny class does not decide. Ties go to the larger plain share,
        then to the first class.
        """
        counts, inverse = self._selected_counts
        classes: NDArray[np.object_] = np.append(self.classes.astype(object), [None])
        return np.asarray(classes[find_indicated_classes(counts)[inverse]])

    @property
    def scores_by_class(self) -> dict[Any, NDArray[np.float64]]:
        """For each class, the scores of the selected features that occur in it."""
        by_class = self._shares.tocsc()
        scores = np.split(self.scores[by_class.indices], by_class.indptr[1:-1])
        return dict(zip(self.classes.tolist(), scores, strict=True))

    @property
    def n_features_by_class(self) -> dict[Any, int]:
        """For each class, the number of selected features that occur in it."""
        return {label: len(scores) for label, scores in self.scores_by_class.items()}

    @property
    def coverage(self) -> dict[Any, float]:
        """For each class, the fraction of the selected features that occur in it."""
        return {label: n / max(len(self), 1) for label, n in self.n_features_by_class.items()}

    @property
    def log_p_values(self) -> NDArray[np.float64]:
        """The natural logarithm of each p-value, for ``mig`` and ``chi2`` on unweighted rows."""
        if isinstance(self._test, str):
            raise ValueError(f"This ranking has no p-values: {self._test}")
        if isinstance(self._test, float):
            return compute_chi2_log_tail(self.scores * self._test, 1)
        return self._test.compute_log_p_values(self.indices)

    @property
    def vectorizer(self) -> Ngrams:
        """For a ranking of texts, a fitted vectorizer of only these n-grams, in rank order."""
        from fastig.text.feature_names import NgramFeatureNames

        if not isinstance(feature_names := self.counts.feature_names, NgramFeatureNames):
            raise AttributeError("This ranking has no vectorizer, because X was not texts")
        return feature_names.restrict_vectorizer(self.indices)

    def to_frame(self, backend: str = "pandas", *, shares: bool | None = None) -> Any:
        """Convert to a data frame with one row per feature.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default="pandas"
            The library, which must be installed.
        shares : bool, optional
            Whether to add a ``share_<label>`` column per class. By default, for up to 100 classes.

        Returns
        -------
        data frame
            With the columns ``feature``, ``score``, ``column``, ``class`` (from ``points_to``),
            ``votes`` and, if the ranking has p-values, ``log_p``.
        """
        import narwhals

        columns: dict[str, Any] = {
            "feature": self.indices if self.names is None else self.names.tolist(),
            "score": self.scores,
            "column": self.indices,
            "class": self.points_to.tolist(),
            "votes": self.votes,
        }
        if not isinstance(self._test, str):
            columns["log_p"] = self.log_p_values
        if len(self.classes) <= _MAX_FRAME_SHARE_COLUMNS if shares is None else shares:
            for label, share in zip(self.classes.tolist(), self.shares.T, strict=True):
                columns[f"share_{label}"] = share
        return narwhals.from_dict(columns, backend=backend).to_native()  # type: ignore[arg-type]

    def __or__(self, other: Ranking) -> Ranking:
        return combine_rankings(self, other, "|") if isinstance(other, Ranking) else NotImplemented

    def __and__(self, other: Ranking) -> Ranking:
        return combine_rankings(self, other, "&") if isinstance(other, Ranking) else NotImplemented

    def to_string(self, max_rows: int = _MAX_ROWS, *, p_values: bool = False) -> str:
        """Format the table that ``print`` shows.

        Parameters
        ----------
        max_rows : int, default=25
            The number of features to list.
        p_values : bool, default=False
            Whether to add a column of p-values, if the ranking has them.

        Returns
        -------
        str
        """
        return self._make_table(max_rows, p_values).to_text()

    def __repr__(self) -> str:
        return self.to_string()

    def _repr_html_(self) -> str:
        return self._make_table(_MAX_ROWS, p_values=False).to_html()

    def _make_table(self, max_rows: int, p_values: bool) -> FeatureTable:
        from fastig._utils.formatting import escape_control_characters, format_label
        from fastig.selection.display import FeatureTable, format_p_value

        top = self.top(max(max_rows, 1))
        features = top.indices if top.names is None else top.names
        columns = [
            ["rank", *range(1, len(top) + 1)],
            ["column" if top.names is None else "feature", *features],
            ["score", *(f"{score:.5g}" for score in top.scores)],
            ["class", *("" if label is None else label for label in top.points_to)],
        ]
        if p_values and not isinstance(self._test, str):
            columns.append(["p-value", *map(format_p_value, top.log_p_values)])
        if self.votes.max(initial=0) > 1:
            columns.append(["votes", *top.votes])
        for heading, shares in top._get_displayed_shares():  # noqa: SLF001
            columns.append([heading, *(f"{share:.1%}" for share in shares)])
        title = f"{len(self):,} of {self.n_features:,} features by {self.method}"
        rows = [[format_label(cell) for cell in row] for row in zip(*columns, strict=True)]
        footer = f"... and {len(self) - len(top):,} more" if len(top) < len(self) else ""
        return FeatureTable(escape_control_characters(title), rows, footer)

    def _get_displayed_shares(self) -> list[tuple[str, Any]]:
        """Return a column of shares per class or, with many classes, one for ``points_to``."""
        if len(self.classes) <= _MAX_SHARE_COLUMNS:
            headings = (f"in {label}" for label in self.classes.tolist())
            return list(zip(headings, self.shares.T, strict=True))
        counts, inverse = self._selected_counts
        classes = find_indicated_classes(counts)[inverse]
        return [("in class", self._shares[np.arange(len(self)), classes] if len(self) else [])]

    @cached_property
    def _selected_counts(self) -> tuple[Counts, NDArray[np.intp]]:
        """The table of the selected columns in ascending order, and each one's index in it."""
        ascending, inverse = np.unique(self.indices, return_inverse=True)
        return take_columns(self.counts, ascending.astype(np.uint32)), inverse

    @cached_property
    def _shares(self) -> Any:
        counts, inverse = self._selected_counts
        shares = counts.tosparse().T.tocsr().astype(np.float64)
        shares.data /= counts.class_sizes[shares.indices]
        return shares[inverse]


def combine_rankings(left: Ranking, right: Ranking, operator: str) -> Ranking:
    """Return the union (``operator`` is ``"|"``) or the intersection (``"&"``)."""
    names = left.counts.feature_names.unify_columns(right.counts.feature_names, "rankings")
    indices = np.concatenate([left.indices, right.indices])
    ranks = np.concatenate([np.arange(len(left)), np.arange(len(right))]) + 1
    by_rank = np.lexsort((indices, ranks))
    _, first_indices, votes = np.unique(indices[by_rank], return_index=True, return_counts=True)
    order = np.argsort(first_indices)
    best = by_rank[first_indices[order]]
    selection = Selection(indices[best], 1 / ranks[best], votes[order])
    return make_ranking(
        selection if operator == "|" else selection.take_entries(selection.votes == 2),
        replace(left.counts, feature_names=names),
        f"({left.method}) {operator} ({right.method})",
        "a combination is scored by rank",
    )


def make_ranking(
    selection: Selection, counts: Counts, method: str, test: IndependenceTest | str
) -> Ranking:
    """The ranking of ``selection``. Only the selected columns' names are looked up."""
    indices = selection.columns.astype(np.intp)
    names = counts.feature_names.get_names(indices)
    return Ranking(indices, selection.scores, names, selection.votes, method, counts, test)
