"""Selectors as transformers: extracting a known set of columns."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fastig._utils.public import VersionedPickle, public
from fastig._validation.matrix import check_matrix, from_sparse, is_sparse
from fastig._validation.parameters import resolve_thread_count
from fastig._validation.sparse_interface import get_csr_class


class BaseSelector(VersionedPickle, SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """A selector whose ``transform`` extracts sparse columns in the core."""

    n_jobs: int | None = None

    def transform(self, X: Any) -> Any:
        """Extract the selected columns, in their original order, as ``get_support`` lists them.

        Parameters
        ----------
        X : sparse matrix, array or data frame, shape (n_rows, n_features)

        Returns
        -------
        sparse matrix or array, shape (n_rows, n_selected)
            Sparse input gives CSR.
        """
        if not is_sparse(X):
            return super().transform(X)
        columns = self._get_columns()
        matrix, threads = check_matrix(X), resolve_thread_count(self.n_jobs)
        validate_data(self, X, reset=False, skip_check_array=True)
        if not matrix.row_major:
            # CSC columns are cheap to slice, so only the selected ones are converted to CSR.
            matrix = from_sparse(matrix.to_scipy(threads)[:, columns].tocsr())
            columns = np.arange(len(columns))
        selected = matrix.take_columns(columns, threads, get_csr_class(X))
        selected.data = selected.data.astype(X.dtype.newbyteorder("="), copy=False)
        return selected

    def _get_columns(self) -> NDArray[np.intp]:
        """The selected columns, ascending."""
        raise NotImplementedError

    def _get_support_mask(self) -> NDArray[np.bool_]:
        columns = self._get_columns()
        mask = np.zeros(self.n_features_in_, np.bool_)
        mask[columns] = True
        return mask

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@public("fastig.models")
class ColumnSelector(BaseSelector):
    """Keep a fixed set of columns. ``shrink_pipeline`` replaces a fitted selector with one.

    Parameters
    ----------
    columns : ndarray of int, shape (n_selected,)
        The indices of the columns to keep, ascending.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns in ``fit``.

    Raises
    ------
    ValueError
        In ``transform``, if the columns of ``X`` differ from those in ``fit``.

    See Also
    --------
    fastig.shrink_pipeline : Creates it from a fitted ``Selector``.

    Examples
    --------
    >>> import numpy as np
    >>> ColumnSelector(np.array([0, 2])).fit_transform(np.array([[1, 2, 3]]))
    array([[1, 3]])
    """

    def __init__(self, columns: NDArray[np.intp]) -> None:
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        """Record the number and the names of the columns.

        Parameters
        ----------
        X : sparse matrix, array or data frame, shape (n_rows, n_features)
        y : None
            Ignored.

        Returns
        -------
        self
        """
        validate_data(self, X, skip_check_array=True)
        return self

    def _get_columns(self) -> NDArray[np.intp]:
        check_is_fitted(self)
        return self.columns
