"""Small matrices of short rows, whose classes are counted in a single pass."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import fastig

COLUMN_COUNT = 40


def make_rows_of_lengths(lengths, rng):
    """Rows of these lengths, whose indices are unsorted and often repeated."""
    indptr = np.append(0, np.cumsum(lengths)).astype(np.int32)
    indices = rng.integers(COLUMN_COUNT, size=indptr[-1], dtype=np.int32)
    return sparse.csr_array((np.ones(len(indices)), indices, indptr), (len(lengths), COLUMN_COUNT))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_rows_of_any_length_give_the_dense_count(seed, weighted):
    rng = np.random.default_rng(seed)
    lengths = rng.choice([0, 0, 0, 1, 2, 4, 8, 31, 32, 33], 900)
    # Values are read in blocks of 1,024. A row may end at a block boundary, or span several.
    lengths[rng.integers(900, size=2)] = rng.choice([1023, 1024, 1025, 2500], 2)
    lengths[:3] = [(0, 1024, 0), (1, 1023, 1), (0, 0, 5)][seed % 3]
    X, y = make_rows_of_lengths(lengths, rng), rng.integers(3, size=900)
    weights = rng.integers(4, size=900) if weighted else np.ones(900)
    expected = [(weights * (y == c)) @ (X.toarray() > 0) for c in range(3)]
    counts = fastig.count(X, y, sample_weight=weights if weighted else None)
    assert_array_equal(counts.toarray(), expected)


@pytest.mark.parametrize("n_rows", [2**16 - 1, 2**16, 2**16 + 1])
def test_a_duplicate_index_in_every_row_counts_once_per_row(n_rows):
    X = make_rows_of_lengths(np.full(n_rows, 2), np.random.default_rng(0))
    X.indices[:] = 7
    assert fastig.count(X, np.zeros(n_rows, int)).df[7] == n_rows


@pytest.mark.parametrize("index", [COLUMN_COUNT, -1])
def test_an_out_of_range_index_is_rejected(index):
    X = make_rows_of_lengths(np.full(100, 5), np.random.default_rng(0))
    X.indices[252] = index
    with pytest.raises(ValueError, match=f"row 50 has the column index {index}"):
        fastig.count(X, np.arange(100) % 3)
