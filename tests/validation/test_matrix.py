"""Matrices as users pass them."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import fastig
from fastig._validation.matrix import check_matrix
from support import matrices

X, y = matrices.make_skewed(0, n_columns=30)
TWO_BY_TWO = [0, 0, 1, 1]


def make_column(values):
    return np.array(values)[:, None]


@pytest.mark.parametrize("container", matrices.CONTAINERS)
@pytest.mark.parametrize(
    "options",
    [{}, {"present_above": 1}, {"basis": "tokens"}, {"sample_weight": np.linspace(0, 1, len(y))}],
)
def test_every_container_gives_identical_scores_and_is_not_mutated(container, options):
    given = matrices.CONTAINERS[container](X)
    before = pickle.dumps(given)
    assert_array_equal(fastig.score(given, y, **options), fastig.score(X, y, **options))
    assert pickle.dumps(given) == before


def test_booleans_and_memory_maps_are_accepted(tmp_path):
    def to_memory_map(array):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npy"
        np.save(path, array)
        return np.load(path, mmap_mode="r")

    for given in (
        X > 0,
        sparse.csr_array(X > 0),
        to_memory_map(X),
        matrices.replace_arrays(X, to_memory_map),
    ):
        assert_array_equal(fastig.score(given, y), fastig.score(X, y))


@pytest.mark.parametrize("dtype", [bool, *matrices.DTYPES[:-1]])
@pytest.mark.parametrize("container", ["csr_array", "csc_matrix"])
def test_common_types_are_not_copied(container, dtype):
    given = matrices.CONTAINERS[container](X.astype(dtype))
    matrix = check_matrix(given)
    assert np.shares_memory(matrix.values, given.data)
    assert np.shares_memory(matrix.indices, given.indices)


def test_duplicate_indices_are_summed_despite_the_canonical_flag():
    given = sparse.csr_array(
        ([1, 1, 200, 200, 3, -3, -1, 2], [0] * 8, [0, 2, 4, 6, 8]), shape=(4, 1)
    )
    given.has_canonical_format = True
    assert fastig.count(given, TWO_BY_TWO).toarray().tolist() == [[2], [1]]
    assert fastig.count(given, TWO_BY_TWO, present_above=1).toarray().tolist() == [[2], [0]]
    small = sparse.csr_array((np.uint8([200, 200]), [0, 0], [0, 2]), shape=(1, 1))
    assert fastig.count(small, [0], present_above=300).toarray().tolist() == [[1]]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_value_equal_to_the_threshold_is_absent(dtype):
    values = make_column([0.1, 0.1, 0.2, 0.3]).astype(dtype)
    for given in (values, sparse.csr_array(values)):
        assert fastig.count(given, TWO_BY_TWO, present_above=0.1).toarray().tolist() == [[0], [2]]


@pytest.mark.parametrize("values", [[0.1, 0.2, 0.3, 0.4], [1, 1, 2, 2], [0, 0, 0, 0]])
def test_a_matrix_in_which_nothing_varies_warns(values):
    with pytest.warns(UserWarning, match="present_above") as caught:
        assert fastig.score(make_column(values), TWO_BY_TWO) == [0]
    assert caught[0].filename == __file__


@pytest.mark.parametrize("method", fastig.METHODS)
@pytest.mark.parametrize(
    "container", [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_array]
)
@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.nan, r"X\[7, 4\] is NaN"),
        (np.inf, r"X\[7, 4\] is inf"),
        (-np.inf, r"X\[7, 4\] is -inf"),
        (-2, r"Negative values in data: X\[7, 4\] is -2.*alternate_sign=False"),
    ],
)
def test_errors_name_the_first_invalid_value(method, container, value, message):
    bad = X.astype(float)
    bad[7, 4] = bad[20:, 9] = value
    with pytest.raises(ValueError, match=message):
        fastig.rank(container(bad), y, method, k=3)


def make_setter(index, value):
    return lambda array: np.where(np.arange(len(array)) == index, value, array).astype(array.dtype)


@pytest.mark.parametrize(
    "options", [{}, {"present_above": 1}, {"basis": "tokens"}, {"method": "svm"}]
)
@pytest.mark.parametrize(
    ("array", "change", "message"),
    [
        ("indices", make_setter(0, 30), r"row 0 has the column index 30 \(X.indices\[0\]\)"),
        ("indices", make_setter(5, -1), "column index -1"),
        ("indices", lambda a: make_setter(5, 2**32)(a.astype(np.int64)), "index 4294967296"),
        ("indices", lambda a: a[:-1], r"len\(X.indices\) is"),
        ("indices", lambda a: a * 1.0, "integers"),
        ("data", lambda a: a[:-1], r"len\(X.data\) is"),
        ("indptr", make_setter(0, 1), r"X.indptr\[0\] is 1"),
        ("indptr", make_setter(3, 0), "decreases after index 2"),
        ("indptr", make_setter(60, 10**6), r"X.indptr\[-1\] is 1000000"),
        ("indptr", lambda a: a[:-1], r"len\(X.indptr\) is 60"),
    ],
)
def test_malformed_csr_is_rejected(array, change, message, options):
    with pytest.raises(ValueError, match=f"malformed sparse matrix.*{message}"):
        fastig.rank(matrices.replace_arrays(X, change, [array]), y, **options)


def test_malformed_csc_and_coo_are_rejected():
    by_column, entries = sparse.csc_array(X), sparse.coo_array(X)
    by_column.indices[0] = entries.row[0] = 60
    for malformed in (by_column, entries):
        with pytest.raises(ValueError, match="row index 60"):
            fastig.rank(malformed, y)


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        (None, TypeError, "not NoneType"),
        (SimpleNamespace(X=[], labels=[]), TypeError, "Pass its X and its labels"),
        ([1, 0, 1, 0], ValueError, "Reshape"),
        (np.ones((4, 1, 1)), ValueError, "shape"),
        (np.ones((4, 0)), ValueError, "0 feature"),
        ([[1], [1, 2], [1], [1]], ValueError, "same length"),
        (make_column([1j] * 4), ValueError, "Complex"),
        ([["a"], ["b"], ["c"], ["d"]], TypeError, r"X\[0, 0\] is the text 'a'"),
        ([[1], [None], [1], [1]], ValueError, r"X\[1, 0\] is missing"),
        (pd.DataFrame({"n": 1, "review": list("1234")}), TypeError, "column 'review'"),
        (pd.DataFrame({"n": [1, 1, pd.NA, 1], "m": 1}, dtype="Int64"), ValueError, r"X\[2, 0\]"),
        (pl.DataFrame({"n": [1, 1, None, 1]}), ValueError, r"X\[2, 0\]"),
        (np.ma.masked_equal(make_column([1, 9, 0, 0]), 9), ValueError, r"X\[1, 0\] is masked"),
        (sparse.csr_array((4, 2**31)), ValueError, "exceeds the limit"),
    ],
)
def test_non_matrix_input_is_rejected(given, error, message):
    with pytest.raises(error, match=message):
        fastig.rank(given, TWO_BY_TWO)


@pytest.mark.parametrize("container", ["pandas", "pandas sparse", "polars", "arrow"])
def test_frames_give_names(container):
    ranking = fastig.rank(matrices.CONTAINERS[container](X), y, k=3)
    assert ranking.names.tolist() == [f"c{index}" for index in ranking.indices]


@pytest.mark.parametrize(
    "kind", [list, tuple, iter, np.array, pd.Index, pd.Series, pl.Series, dict]
)
def test_names_of_any_container_are_accepted(kind):
    names = [f"c{index}" for index in range(30)]
    given = (
        {name: index for index, name in reversed([*enumerate(names)])}
        if kind is dict
        else kind(names)
    )
    ranking = fastig.rank(X, y, k=3, names=given)
    assert ranking.names.tolist() == [names[index] for index in ranking.indices]


@pytest.mark.parametrize("names", [["a"], "abc", {"a": 1}, {str(n) for n in range(30)}, 5])
def test_invalid_names_are_rejected(names):
    with pytest.raises((TypeError, ValueError), match="names"):
        fastig.rank(X, y, names=names)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("fraction", [0.01, 0.34, 0.5, 1])
def test_a_zero_or_negative_value_is_detected_at_any_index(container, n_jobs, fraction):
    X, y = matrices.make_large()
    X = container(X.tocoo().tocsr())
    X.data[index := int(fraction * (X.nnz - 1))] = 0
    assert fastig.count(X, y, n_jobs=n_jobs).df.sum() == X.nnz - 1
    X.data[index] = -1
    with pytest.raises(ValueError, match=r"(?i)negative"):
        fastig.count(X, y, n_jobs=n_jobs)
