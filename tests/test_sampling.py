import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from scipy import sparse

from fastig.sampling import group_by_item, limit_per_item, sample_rows, sample_weights
from support import corpora
from support.matrices import make_spmatrix
from support.noncanonical_matrices import make_skewed_counts, to_noncanonical_csr

X, Y = make_skewed_counts()
ITEMS = np.random.default_rng(0).zipf(1.5, len(Y))


@pytest.mark.parametrize(
    ("sampling", "oracle"), [("over", RandomOverSampler), ("under", RandomUnderSampler)]
)
def test_class_sizes_agree_with_imbalanced_learn(sampling, oracle):
    y = np.array(["b", "c", "a"])[Y]
    rows = sample_rows(y, sampling, random_state=3)
    assert Counter(y[rows]) == Counter(oracle().fit_resample(X, y)[1])
    weights = sample_weights(y, sampling, random_state=3)
    np.testing.assert_array_equal(weights, np.bincount(rows, minlength=len(y)))
    assert weights.min() == 1 if sampling == "over" else weights.max() == 1
    assert not np.array_equal(weights, sample_weights(y, sampling, random_state=4))


@pytest.mark.parametrize(("sampling", "size"), [("over", 6), ("under", 2)])
def test_the_rows_of_a_class_are_equally_likely(sampling, size):
    y, rng = np.array([2, 0, 2, 1, 2, 1, 2, 0, 2, 1, 2]), np.random.default_rng(0)
    mean = np.mean([sample_weights(y, sampling, random_state=rng) for _ in range(2000)], axis=0)
    np.testing.assert_allclose(mean, size / np.bincount(y)[y], atol=0.07)


def test_no_sampling_keeps_each_row_once():
    assert sample_rows(Y, "none").tolist() == list(range(len(Y)))


@pytest.mark.parametrize("n", [1, 3, 1000])
def test_limit_per_item_keeps_at_most_n_reviews(n):
    rows = limit_per_item(ITEMS, n, random_state=0)
    assert (np.diff(rows) > 0).all()
    assert Counter(ITEMS[rows]) == {item: min(size, n) for item, size in Counter(ITEMS).items()}


def test_groups_agree_with_pandas():
    groups = group_by_item(ITEMS, Y)
    by_item = pd.Series(Y).groupby(ITEMS)
    assert groups.items.tolist() == list(by_item.groups)
    np.testing.assert_array_equal(groups.ratings, by_item.mean() // 1)
    assert list(map(list, groups.rows)) == list(map(list, by_item.groups.values()))
    texts = pd.Series([f"review {row}" for row in range(len(Y))], index=np.arange(len(Y))[::-1])
    assert groups.texts(texts) == texts.groupby(ITEMS).agg(list).tolist()
    for matrix in (
        X,
        to_noncanonical_csr(X),
        make_spmatrix(X, "csc"),
        pd.DataFrame(X),
        X.astype(np.float32),
    ):
        summed = groups.sum(matrix)
        np.testing.assert_array_equal(summed.toarray(), pd.DataFrame(X).groupby(ITEMS).sum())
        assert summed.indices.dtype == np.int32


def test_max_reviews_does_not_change_the_ratings():
    limited = group_by_item(ITEMS, Y, max_reviews=2, random_state=5)
    np.testing.assert_array_equal(limited.ratings, group_by_item(ITEMS, Y).ratings)
    retained = limit_per_item(ITEMS, 2, random_state=5)
    expected = pd.DataFrame(X[retained]).groupby(ITEMS[retained]).sum()
    np.testing.assert_array_equal(limited.sum(X).toarray(), expected)


def test_item_ratings_of_a_real_corpus():
    rows = corpora.load_records("amazon_musical_instruments")
    groups = group_by_item([row["item"] for row in rows], [row["label"] for row in rows])
    assert Counter(groups.ratings.tolist()) == {2: 4, 3: 87, 4: 738, 5: 71}


@pytest.mark.parametrize(
    ("ratings", "label"), [([2.3, 3.3, 3.4], 3), ([0.1] * 9 + [9.1], 1), ([-1, 0], -1), ([4, 4], 4)]
)
def test_means_round_down_as_in_exact_arithmetic(ratings, label):
    assert group_by_item(["pie"] * len(ratings), ratings).ratings.tolist() == [label]


@pytest.mark.parametrize("value", [np.True_, np.uint8(200), np.int32(2**31 - 1), 2**53 + 1])
def test_sums_are_exact_beyond_the_input_dtype(value):
    summed = group_by_item([7, 7, 7], [1, 2, 3]).sum(sparse.csr_array(np.full((3, 1), value)))
    assert summed.toarray().tolist() == [[3 * int(value)]]


PAIR = (["pie", "pie"], [1, 2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sample_rows(Y, "ovr"), "Did you mean 'over'"),
        (lambda: sample_weights([1, None, 2]), "row 1"),
        (lambda: limit_per_item(ITEMS, 0), "n must be at least 1"),
        (lambda: group_by_item(*PAIR, max_reviews=0), "max_reviews must be at least 1"),
        (lambda: group_by_item([1, 2], ["good", "bad"]), "Cannot average the rating 'bad'"),
        (lambda: group_by_item([1, 2, 3], [1, 2]), "3 rows and ratings has 2"),
        (lambda: group_by_item(*PAIR).texts("ab"), "one text per review"),
        (lambda: group_by_item(*PAIR).texts(["a"]), "1 rows, but 2 reviews"),
        (lambda: group_by_item(*PAIR).sum(X), "150 rows, but 2 reviews"),
        (lambda: group_by_item(*PAIR).sum(np.full((2, 1), 2**62)), "scale X down"),
        (lambda: group_by_item(*PAIR).sum(np.full((2, 1), 1e308)), "scale X down"),
        (lambda: group_by_item(*PAIR).sum(np.array([[1], [-1]])), "Negative values"),
    ],
)
def test_invalid_input_is_rejected(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_an_integer_mean_of_float32_ratings_is_not_rounded_down():
    ratings = np.array([1.3, 4.7, 2.99], np.float32)
    assert group_by_item([0, 0, 1], ratings).ratings.tolist() == [3, 2]


@pytest.mark.parametrize("sampling", ["none", "over", "under"])
def test_empty_input_gives_empty_output(sampling):
    assert len(sample_rows([], sampling)) == len(group_by_item([], []).ratings) == 0


def test_item_groups_round_trip_through_pickle():
    groups = pickle.loads(pickle.dumps(group_by_item(*PAIR)))
    assert repr(groups) == "<ItemGroups: 2 reviews of 1 items>"
    assert groups.texts(["a", "b"]) == [["a", "b"]]
