"""The selectors that hold a ranking: their base class, unions and intersections."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted, validate_data

from fastig._utils.public import public
from fastig._validation.parameters import make_type_error
from fastig.models.column_selectors import BaseSelector
from fastig.selection.ranking import Ranking, combine_rankings


class RankingSelector(BaseSelector):
    """A selector that keeps the columns of its ``ranking_``. ``|`` and ``&`` combine two."""

    @property
    def ranking_(self) -> Ranking:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the selected columns, in the order of ``transform``.

        Parameters
        ----------
        input_features : sequence of str, optional
            The names of all columns. By default, the ranking's names, or ``x0``, ``x1`` and so on.

        Returns
        -------
        ndarray of str, shape (n_selected,)
        """
        ranking = self.ranking_
        if input_features is None and ranking.names is not None:
            return np.asarray(ranking.names[np.argsort(ranking.indices)])
        return np.asarray(super().get_feature_names_out(input_features))

    def __or__(self, other: RankingSelector) -> Union:
        return Union(self, other) if isinstance(other, RankingSelector) else NotImplemented

    def __and__(self, other: RankingSelector) -> Intersection:
        return Intersection(self, other) if isinstance(other, RankingSelector) else NotImplemented

    def _get_columns(self) -> NDArray[np.intp]:
        return np.sort(self.ranking_.indices)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class _Combination(RankingSelector):
    #: The operator that combines the two rankings.
    symbol: ClassVar[str]
    _ranking: Ranking

    def __init__(self, first: RankingSelector, second: RankingSelector) -> None:
        self.first = first
        self.second = second

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, strata: Any = None) -> Self:
        """Fit a clone of each operand, and combine their rankings.

        Parameters
        ----------
        X, y, sample_weight, strata
            As for ``Selector.fit``.

        Returns
        -------
        self
        """
        operands = {"first": self.first, "second": self.second}
        for name, operand in operands.items():
            if not isinstance(operand, RankingSelector):
                raise make_type_error(name, operand, "a Selector, a Union or an Intersection")
        self.first_, self.second_ = (
            clone(operand).fit(X, y, sample_weight, strata=strata) for operand in operands.values()
        )
        validate_data(self, X, skip_check_array=True)
        self._ranking = combine_rankings(self.first_.ranking_, self.second_.ranking_, self.symbol)
        return self

    @property
    def ranking_(self) -> Ranking:
        check_is_fitted(self)
        return self._ranking

    def _get_state(self) -> dict[str, Any]:
        return {"ranking" if name == "_ranking" else name: v for name, v in vars(self).items()}

    def _set_state(self, state: dict[str, Any]) -> None:
        self.__dict__.update(
            {"_ranking" if name == "ranking" else name: v for name, v in state.items()}
        )


@public("fastig")
class Union(_Combination):
    """Keep the features that either selector selects; also written ``first | second``.

    Parameters
    ----------
    first, second : Selector, Union or Intersection
        ``fit`` fits a clone of each.

    Attributes
    ----------
    first_, second_ : Selector, Union or Intersection
        The fitted clones.
    ranking_ : Ranking
        The selected features, ordered by their best rank in either operand and scored 1/rank.

    Raises
    ------
    TypeError
        In ``fit``, if an operand is not a fastig selector.

    See Also
    --------
    Intersection : The features that both select.

    Examples
    --------
    >>> from fastig import Selector
    >>> X, y = [[1, 0, 2], [1, 1, 1], [1, 0, 0], [0, 1, 0]], ["good", "good", "bad", "bad"]
    >>> (Selector("mig", k=2) | Selector("df", k=1)).fit(X, y).get_support(indices=True)
    array([0, 2])
    """

    symbol = "|"


@public("fastig")
class Intersection(_Combination):
    """Keep the features that both selectors select; also written ``first & second``.

    Parameters
    ----------
    first, second : Selector, Union or Intersection
        ``fit`` fits a clone of each.

    Attributes
    ----------
    first_, second_ : Selector, Union or Intersection
        The fitted clones.
    ranking_ : Ranking
        The selected features, ordered by their best rank in either operand and scored 1/rank.

    Raises
    ------
    TypeError
        In ``fit``, if an operand is not a fastig selector.

    See Also
    --------
    Union : The features that either selects.

    Examples
    --------
    >>> from fastig import Selector
    >>> X, y = [[1, 0, 2], [1, 1, 1], [1, 0, 0], [0, 1, 0]], ["good", "good", "bad", "bad"]
    >>> (Selector("mig", k=2) & Selector("df", k=1)).fit(X, y).get_support(indices=True)
    array([0])
    """

    symbol = "&"
