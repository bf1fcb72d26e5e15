"""The selector of a study's "random" baseline."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fastig._utils.public import public
from fastig._validation.parameters import check_integer, make_generator


@public("fastig.models")
class RandomSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Selects ``k`` features uniformly from those that occur in the training rows.

    Parameters
    ----------
    k : int
        The number of features. If fewer occur, all of them are selected.
    random_state : int, generator or None, default=None
        With one integer seed, a larger ``k`` selects a superset.

    Attributes
    ----------
    support_ : ndarray of bool, shape (n_features,)
        Whether each feature is selected.

    See Also
    --------
    fastig.compare : Evaluates it as the baseline "random".

    Examples
    --------
    >>> RandomSelector(2).fit([[1, 0, 1], [1, 0, 0]]).get_support().tolist()
    [True, False, True]
    """

    def __init__(self, k: int, random_state: Any = None) -> None:
        self.k = k
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Draw the features.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
        y : ignored

        Returns
        -------
        self
        """
        X = validate_data(self, X, accept_sparse="csr")
        # Most columns of a hashed matrix are empty, and would make the baseline trivial to beat.
        candidates = np.flatnonzero((X != 0).sum(axis=0))
        shuffled = make_generator(self.random_state).permutation(candidates)
        self.support_ = np.zeros(X.shape[1], np.bool_)
        self.support_[shuffled[: check_integer("k", self.k)]] = True
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
