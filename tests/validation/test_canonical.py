"""The canonical copy that is passed to scipy and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from fastig._validation.canonical import to_canonical_csr
from fastig.evaluation.dataset import StudyDataset


def make_noncanonical_csr(rng, n_rows, max_length, width):
    """Rows of every length, with duplicates, zeros and sums that cancel."""
    indptr = np.append(0, rng.integers(max_length + 1, size=n_rows).cumsum())
    indices, values = rng.integers(width, size=indptr[-1]), rng.integers(-2, 9, indptr[-1])
    return sparse.csr_array((values, indices, indptr), (n_rows, width))


@pytest.mark.parametrize("dtype", [np.float64, np.int64, np.int32])
@pytest.mark.parametrize(
    "shape", [(0, 0, 1), (50, 0, 5), (300, 40, 30), (300, 40, 2**31 - 1), (9000, 300, 20_000)]
)
def test_to_canonical_csr_agrees_with_scipy(shape, dtype):
    X = make_noncanonical_csr(np.random.default_rng(0), *shape)
    before, expected = X.indices.copy(), X.copy()
    expected.sum_duplicates()
    expected.eliminate_zeros()
    for matrix in (X, expected):
        actual = to_canonical_csr(matrix, dtype, threads=3)
        assert (actual.dtype, actual.indices.dtype, actual.indptr.dtype) == (dtype, "i4", "i4")
        for part in ("data", "indices", "indptr"):
            assert_array_equal(getattr(actual, part), getattr(expected, part))
            assert not np.shares_memory(getattr(actual, part), getattr(matrix, part))
    assert_array_equal(X.indices, before)


def test_duplicates_are_summed_in_the_new_dtype():
    X = sparse.csr_array((np.array([200, 200], np.uint8), [1, 1], [0, 2]), (1, 2))
    assert to_canonical_csr(X).toarray().tolist() == [[0, 400]]


def test_duplicates_that_sum_to_infinity_are_rejected():
    X = sparse.csr_array(([1e308, 1e308], [1, 1], [0, 2]), (1, 2))
    with pytest.raises(ValueError, match="duplicate entries whose sum overflows"):
        to_canonical_csr(X)


@pytest.mark.parametrize("layout", ["csr", "coo"])
@pytest.mark.parametrize("large", [np.int32(2**30), np.int64(2**62)])
def test_a_study_sums_large_duplicates_without_overflow(layout, large):
    values = np.full(3, large)
    X = {
        "csr": sparse.csr_array((values, [1, 1, 0], [0, 2, 3])),
        "coo": sparse.coo_array((values, ([0, 1, 0], [1, 0, 1]))),
    }[layout]
    data = StudyDataset.from_arguments(X, [0, 1], None, "review", None, as_text=False, threads=1)
    assert data.X.toarray().tolist() == [[0, 2 * int(large)], [large, 0]]


@pytest.mark.parametrize("index", [-1, 3])
def test_an_index_out_of_range_is_rejected(index):
    X = sparse.csr_array(np.eye(3))
    X.indices[1] = index
    with pytest.raises(ValueError, match=f"row 1 has the column index {index}"):
        to_canonical_csr(X)
