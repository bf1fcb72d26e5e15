"""Labels and weights as users pass them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import fastig

X = np.array([[1, 0], [1, 1], [0, 1], [0, 0]])
LARGE_INTEGERS = [2**53, 2**53, 2**53 + 1, 2**53 + 1]
TEXT = ["a", "a", "b", "b"]


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (TEXT, ["a", "b"]),
        (np.array(TEXT), ["a", "b"]),
        (np.array(TEXT, dtype="S"), [b"a", b"b"]),
        (["a", "a", "a\0", "a\0"], ["a", "a\0"]),
        ([False, False, True, True], [False, True]),
        (np.array([0.0, -0.0, 1.0, 1.0]), [0, 1]),
        ([1.5, 1.5, 2.5, 2.5], [1.5, 2.5]),
        ([1, 1.0, np.int8(2), 2], [1, 2]),
        ([Decimal(1), Decimal(1), Decimal("1.5"), Decimal("1.5")], [1, 1.5]),
        (np.array([1, 1, 2, 2], dtype=object), [1, 2]),
        (np.array([1, 0, 1, 0, 256, 0, 256, 0], dtype=">i2")[::2], [1, 256]),
        (np.array([[0], [0], [1], [1]]), [0, 1]),
        ([["a"], ["a"], ["b"], ["b"]], ["a", "b"]),
        (LARGE_INTEGERS, LARGE_INTEGERS[1:3]),
        ([0.5, 0.5, *LARGE_INTEGERS[2:]], [0.5, LARGE_INTEGERS[2]]),
        ([-1, -1, 2**63 + 1, 2**63 + 1], [-1, 2**63 + 1]),
        (pd.Series(LARGE_INTEGERS, dtype="Int64", index=[3, 2, 1, 0]), LARGE_INTEGERS[1:3]),
        (pd.Series(TEXT, dtype="string"), ["a", "b"]),
        (pd.Series([False, False, True, True], dtype="boolean"), [False, True]),
        (pd.Categorical(TEXT, ["unused", "b", "a"]), ["a", "b"]),
        (pd.DataFrame({"y": TEXT}), ["a", "b"]),
        (pl.Series(TEXT), ["a", "b"]),
        (pl.Series(TEXT, dtype=pl.Categorical), ["a", "b"]),
        (pl.Series(LARGE_INTEGERS), LARGE_INTEGERS[1:3]),
        (pa.array(LARGE_INTEGERS), LARGE_INTEGERS[1:3]),
        (pa.chunked_array([TEXT[:1], TEXT[1:]]), ["a", "b"]),
        (pa.array(TEXT).dictionary_encode(), ["a", "b"]),
    ],
)
def test_labels_of_any_container_and_dtype_are_encoded(y, classes):
    counts = fastig.count(X, y)
    assert counts.classes.tolist() == classes
    assert counts.toarray().tolist() == [[2, 1], [0, 1]]


@pytest.mark.parametrize(
    "y",
    [
        ["a", np.nan, "b", "b"],
        ["a", None, "b", "b"],
        ["a", pd.NA, "b", "b"],
        [1, "1", 2, 2],
        [1, [1, 2], 2, 2],
        np.array([1, np.nan, 2, 2]),
        np.array([1, np.inf, 2, 2]),
        np.ma.masked_equal([1, 9, 2, 2], 9),
        pd.Series([1, None, 2, 2], dtype="Int64"),
        pd.Series(["a", None, "b", "b"]),
        pd.Categorical(["a", None, "b", "b"]),
        pl.Series(["a", None, "b", "b"]),
        pl.Series([1, None, 2, 2]),
        pa.array([True, None, False, False]),
        pa.array(["a", None, "b", "b"]).dictionary_encode(),
    ],
)
def test_errors_name_the_row_of_an_invalid_label(y):
    with pytest.raises((ValueError, TypeError), match="row 1"):
        fastig.rank(X, y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "y is None"),
        ("aabb", "sequence of labels"),
        ([1, 1, 1, 1], "one class"),
        ([0, 1, 1], "4 rows but y has 3"),
        ([0.13, 0.27, 0.31, 0.49], "continuous"),
        (np.zeros((4, 1, 2)), "shape"),
        (np.eye(4), "aggregate.*one-vs-all"),
        (sparse.eye_array(4), "aggregate.*one-vs-all"),
        (np.eye(4) * 2, r"y\[0, 0\] is 2"),
        ([["a", "b"]] * 4, "MultiLabelBinarizer"),
        ([["a"], ["a", "b"], [], ["b"]], "MultiLabelBinarizer"),
    ],
)
def test_an_invalid_target_is_rejected(y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fastig.rank(X, y)


def test_many_distinct_integer_valued_floats_are_continuous():
    with pytest.raises(ValueError, match="continuous"):
        fastig.rank(np.eye(100), np.arange(100.0))
    assert len(fastig.count(np.eye(100), np.arange(100)).classes) == 100
    assert len(fastig.count(X, [1.5, 2.5, 3, 4.5]).classes) == 4


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1, 1], "-1 in row 1"),
        ([1, np.nan, 1, 1], "nan in row 1"),
        ([1, np.inf, 1, 1], "inf in row 1"),
        ([1, None, 1, 1], "None in row 1"),
        ([0, 0, 0, 0], "zero in every row"),
        ([1, 1, 0, 0], "one class"),
        ([1, 1, 1], "each of the 4 rows"),
        (list("1111"), "numbers"),
        ("balance", "Did you mean 'balanced'"),
        ([1e-30, 1e-30, 1, 1], "Rescale"),
    ],
)
def test_invalid_weights_are_rejected(weights, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fastig.rank(X, TEXT, sample_weight=weights)


@pytest.mark.parametrize("scale", [1e-40, 0.25, 1e40])
def test_the_scale_of_weights_does_not_change_information(scale):
    weights = np.array([1, 2, 3, 4.5])
    expected = fastig.score(X, TEXT, sample_weight=weights)
    assert fastig.score(X, TEXT, sample_weight=weights * scale) == pytest.approx(
        expected, rel=1e-12
    )


def test_masked_weights_and_datetime_labels_are_rejected():
    with pytest.raises(ValueError, match="masked in row 2"):
        fastig.rank(X, TEXT, sample_weight=np.ma.array([1, 1, 1, 1], mask=[0, 0, 1, 0]))
    with pytest.raises(TypeError, match="has dtype datetime64"):
        fastig.rank(X, np.array([1, 1, 2, 2], "datetime64[ns]"))


def test_a_frame_of_one_ordered_column_keeps_its_order():
    y = pd.DataFrame({"y": pd.Categorical(["lo", "mid", "hi", "hi"], ["lo", "mid", "hi"], True)})
    expected = fastig.score(X, [0, 0, 1, 1])
    np.testing.assert_array_equal(fastig.score(X, y, strategy="binary"), expected)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", np.longdouble])
def test_positive_and_negative_zero_are_one_class(dtype):
    counts = fastig.count(np.eye(4), np.array([0.0, 1, -0.0, -1], dtype))
    assert counts.classes.tolist() == [-1, 0, 1]
    assert counts.class_sizes.tolist() == [1, 2, 1]


@pytest.mark.parametrize("dtype", ["i2", "i4", ">i8", "U3", "U4", "U8", "S5"])
def test_classes_beyond_the_encoder_cache_are_counted(dtype):
    y = np.random.default_rng(0).integers(900, size=5000).astype(dtype)
    counts = fastig.count(np.ones((len(y), 1)), y)
    classes, sizes = np.unique(y, return_counts=True)
    assert counts.classes.tolist() == classes.tolist()
    assert counts.class_sizes.tolist() == sizes.tolist()


def test_equal_numbers_with_different_hashes_are_one_class():
    large = int(np.longdouble(2**53 + 1))
    assert len(fastig.count(np.eye(3), [np.longdouble(large), large, 1]).classes) == 2
