"""Matrices large enough to be prefetched, and to have their values validated in chunks."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import fastig
from fastig._validation.matrix import check_matrix

parametrize_index_dtype = pytest.mark.parametrize("index", [np.int32, np.int64])


def make_uneven_rows(index):
    """Rows from empty to thousands of values, some repeated, and with unused memory after them."""
    rng = np.random.default_rng(0)
    lengths = rng.choice([0, 1, 16, 17, 300, 3000], 1500)
    X, unused = sparse.csr_array((len(lengths), 9000)), 50
    X.indptr = np.append(0, lengths.cumsum()).astype(index)
    X.indices = np.append(rng.integers(9000, size=X.indptr[-1]), [-1] * unused).astype(index)
    X.data = np.append(rng.integers(2, 5, X.indptr[-1]), [np.nan] * unused)
    return X, rng.integers(3, size=len(lengths))


@parametrize_index_dtype
@pytest.mark.parametrize(("last", "above"), [(2, 0), (0, 0), (2, 1), (1, 1)])
def test_the_last_value_is_compared_with_present_above(index, last, above):
    X, y = make_uneven_rows(index)
    nnz = X.indptr[-1]
    X.data[nnz - 1] = last
    dense = sparse.csr_array((X.data[:nnz], X.indices[:nnz], X.indptr), X.shape).toarray()
    expected = [(dense[y == c] > above).sum(axis=0) for c in range(3)]
    counts = fastig.count(X, y, present_above=above, n_jobs=2)
    assert_array_equal(counts.tosparse().toarray(), expected)


@pytest.mark.parametrize("n_jobs", [1, 2, 3])
def test_a_stored_zero_is_detected_at_any_index(n_jobs):
    rng = np.random.default_rng(n_jobs)
    X = sparse.random_array((2000, 3000), density=0.1, format="csr", rng=rng)
    y = rng.integers(4, size=2000)
    for index in [4095, 4096, *rng.integers(X.nnz, size=40)]:
        X.data[index] = 0
        assert fastig.count(X, y, n_jobs=n_jobs).df.sum() == X.nnz - 1
        X.data[index] = 1


@parametrize_index_dtype
@pytest.mark.parametrize(
    ("array", "bad", "message"),
    [("data", np.nan, "NaN"), ("data", -99, "egative"), ("indices", 9000, "out of range")],
)
def test_an_invalid_last_entry_is_rejected(index, array, bad, message):
    X, y = make_uneven_rows(index)
    getattr(X, array)[X.indptr[-1] - 1] = bad
    with pytest.raises(ValueError, match=message):
        fastig.count(X, y)
    with pytest.raises(ValueError, match=message):
        check_matrix(X).to_scipy(threads=2)
