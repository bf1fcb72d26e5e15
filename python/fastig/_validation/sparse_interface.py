"""The choice between SciPy's sparse arrays and its deprecated sparse matrices."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import scipy
from scipy import sparse

IS_SPMATRIX_DEPRECATED = int(scipy.__version__.partition(".")[0]) >= 2


def get_csr_class(X: object = None) -> Any:
    """The class of a transformer's sparse output, given its sparse input ``X``, if any.

    It follows scikit-learn's ``sparse_interface`` setting, but never turns an array into a matrix.
    The setting's default, ``"spmatrix"``, cannot be told from an explicit choice, so it does not
    apply to SciPy 2, where every slice or copy of a ``csr_matrix`` warns.
    """
    if IS_SPMATRIX_DEPRECATED or isinstance(X, sparse.sparray):
        return sparse.csr_array
    # Importing scikit-learn is slow, and until it is imported the setting has its default.
    if "sklearn" in sys.modules:
        from sklearn import get_config

        if get_config()["sparse_interface"] == "sparray":
            return sparse.csr_array
    return sparse.csr_matrix


def view_as_sparray(X: Any) -> Any:
    """``X`` as a sparse array of the same format, whose copies and conversions never warn."""
    return getattr(sparse, f"{X.format}_array")(X)


@contextmanager
def ignore_spmatrix_deprecation() -> Iterator[None]:
    """For a call into another library that returns an spmatrix, which the user did not choose."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\w+_matrix is being replaced", DeprecationWarning)
        yield
