"""Counting in batches equals counting one matrix of all rows in memory."""

import os
import pickle
import tempfile
import tracemalloc
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import fastig
from fastig import Batches
from fastig.text import Ngrams
from support import corpora

BOUNDARIES = [0, 1, 1, 40, 700, 703, 1500]


def make_batches(*columns, boundaries=BOUNDARIES):
    return Batches(tuple(column[a:b] for column in columns) for a, b in pairwise(boundaries))


@pytest.mark.parametrize(
    "options",
    [
        {"ngram_range": (1, 3)},
        {"ngram_range": (2, 4), "min_count": 3},
        {"ngram_range": (1, 2), "min_df": 0.003, "max_df": 0.2},
        {"ngram_range": (1, 2), "max_features": 1000},
        {"ngram_range": (1, 2), "max_features": 37, "binary": True},
        {"ngram_range": (2, 4), "analyzer": "char_wb", "min_df": 2},
        {"ngram_range": (1, 3), "analyzer": "char"},
        {"ngram_range": (1, 2), "stop_words": ["w0", "é"], "stem": "porter"},
        {"ngram_range": (1, 2), "tokenizer": r"\w+ w\d|\w+", "min_count": 2},
        {"ngram_range": (1, 2), "vocabulary": ["w2", "absent", "w0 w0"]},
    ],
    ids=str,
)
def test_batches_of_texts_equal_one_count(reviews, options):
    expected = fastig.count(*reviews, vectorizer=Ngrams(**options))
    limit = "3MB"
    assert (
        fastig.count(make_batches(*reviews), vectorizer=Ngrams(**options), memory_limit=limit)
        == expected
    )


@pytest.mark.parametrize("data", ["reviews", "matrix"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"basis": "tokens"},
        {"basis": "tokens-per-document", "present_above": 1},
        {"present_above": 1, "n_jobs": 3},
        {"sample_weight": "balanced"},
    ],
    ids=str,
)
def test_count_options_apply_across_batches(request, data, options):
    X, y = request.getfixturevalue(data)
    assert fastig.count(make_batches(X, y), memory_limit="4MB", **options) == fastig.count(
        X, y, **options
    )


@pytest.mark.parametrize("data", ["reviews", "matrix"])
@pytest.mark.parametrize("basis", ["documents", "tokens"])
def test_weighted_batches_equal_one_count(request, data, basis):
    X, y = request.getfixturevalue(data)
    weights = np.random.default_rng(1).integers(4, size=len(y)) * (np.arange(len(y)) > 40)
    expected = fastig.count(X, y, sample_weight=weights, basis=basis)
    assert fastig.count(make_batches(X, y, weights), basis=basis, memory_limit="4MB") == expected
    thirds = fastig.count(make_batches(X, y, weights / 3), basis=basis, memory_limit="4MB")
    np.testing.assert_allclose(thirds.toarray(), expected.toarray() / 3, rtol=1e-13)
    assert pickle.loads(pickle.dumps(thirds)) == thirds


@pytest.mark.parametrize("data", ["reviews", "matrix"])
def test_multilabel_batches_equal_one_count(request, data):
    X, y = request.getfixturevalue(data)
    labels = pd.DataFrame({"odd": y % 2, "none": 0, "high": y > 2, "low": y < 2}).astype(int)
    assert fastig.count(make_batches(X, labels)) == fastig.count(X, labels)


@pytest.mark.parametrize("data", ["reviews", "matrix"])
def test_stratified_batches_equal_one_count(request, data):
    X, y = request.getfixturevalue(data)
    sites = np.random.default_rng(2).choice(["north", "east", "south"], len(y))
    rows = Batches([(X[a:b], y[a:b], None, sites[a:b]) for a, b in pairwise(BOUNDARIES)])
    options = {"sample_weight": "balanced"}
    assert fastig.count(rows, **options) == fastig.count(X, y, strata=sites, **options)


def test_length_bins_need_matrices(matrix, reviews):
    bins = fastig.LengthBins([3, 10, 1000])
    assert fastig.count(make_batches(*matrix), strata=bins) == fastig.count(*matrix, strata=bins)
    with pytest.raises(ValueError, match="Pass matrices"):
        fastig.count(make_batches(*reviews), strata=bins)


@pytest.mark.parametrize("strategy", ["global", "one-vs-neighbor"])
def test_streaming_does_not_change_the_ranking_of_real_reviews(strategy):
    texts, y = corpora.load_labeled_texts("womens_clothing", 4000)
    expected = fastig.rank(texts, y, k=300, strategy=strategy)
    streamed = fastig.rank(iter(texts), y, k=300, strategy=strategy, memory_limit="4MB")
    for attribute in ("indices", "scores", "names", "shares"):
        np.testing.assert_array_equal(getattr(streamed, attribute), getattr(expected, attribute))
    assert (streamed.vectorizer.transform(texts) != expected.vectorizer.transform(texts)).nnz == 0


PADDING = "z" * 16_000
TOKENS = st.lists(st.sampled_from(["a", "a b", "a\t", "b", "ab", "é", "a" * 9]), max_size=5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(TOKENS, st.sampled_from("xyz")), max_size=8), st.integers(1, 3))
def test_tokens_with_whitespace_and_colliding_names_merge(rows, max_n):
    texts, y = map(list, zip((["a", "b", "a"], "x"), *rows, strict=True))
    ngrams = Ngrams(tokenizer="pretokenized", ngram_range=(1, max_n), stop_words=[PADDING])
    # Padding makes a chunk of each row, so that only some chunks have tokens with whitespace.
    texts = [[*tokens, PADDING] for tokens in texts]
    streamed = fastig.count(Batches([(texts, y)]), vectorizer=ngrams, memory_limit="1MB")
    assert streamed == fastig.count(texts, y, vectorizer=ngrams)


def test_grouped_texts_equal_one_count(reviews):
    groups = [reviews[0][row : row + 3] for row in range(0, 1500, 3)]
    y, ngrams = reviews[1][::3], Ngrams(grouped=True, ngram_range=(1, 2), min_df=2)
    streamed = fastig.count(groups, y, vectorizer=ngrams, memory_limit="1MB")
    assert streamed == fastig.count(groups, y, vectorizer=ngrams)


@pytest.mark.parametrize("kind", [TfidfVectorizer, lambda: Ngrams(brown_clusters=5)])
def test_a_fitted_vectorizer_keeps_its_columns(reviews, kind):
    fitted = kind().fit(reviews[0][::5])
    streamed = fastig.count(make_batches(*reviews), vectorizer=fitted, memory_limit="1MB")
    assert streamed == fastig.count(*reviews, vectorizer=fitted)


def test_many_small_matrices_keep_their_names(matrix):
    X, y = matrix
    names = [f"n{column}" for column in range(X.shape[1])]
    rows = make_batches(X, y + 0.25, boundaries=range(0, 1501, 5))
    assert fastig.count(rows, names=names) == fastig.count(X, y + 0.25, names=names)
    np.testing.assert_array_equal(fastig.score(make_batches(X, y)), fastig.score(X, y))


def test_streamed_tables_add_save_and_keep_the_order_of_labels(reviews, tmp_path):
    texts, y = reviews[0], pd.Series(pd.Categorical(reviews[1], [5, 3, 2, 1], ordered=True))
    halves = [
        fastig.count(make_batches(texts, y, boundaries=boundaries))
        for boundaries in ([0, 9, 600], [600, 1500])
    ]
    halves[0].save(tmp_path / "half")
    total = fastig.Counts.load(tmp_path / "half") + halves[1]
    assert total == fastig.count(texts, y)
    assert total.class_order == (5, 3, 2, 1)


def test_batches_without_tokens_are_accepted():
    parts = [(["", " "], [1, 2]), ([], []), (["a b"], [1])]
    assert fastig.count(Batches(parts)) == fastig.count(["", " ", "a b"], [1, 2, 1])


def test_peak_memory_does_not_grow_with_the_batch_count(reviews):
    def repeat_reviews(copies):
        return Batches(([f"{text}." for text in reviews[0]], reviews[1]) for _ in range(copies))

    def measure_peak_memory(copies):
        tracemalloc.start()
        try:
            fastig.count(repeat_reviews(copies), vectorizer=Ngrams(), memory_limit="10MB")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak_memory(40) < 2 * measure_peak_memory(4)


@pytest.mark.parametrize("error_type", [KeyboardInterrupt, RuntimeError])
def test_an_interrupted_count_leaves_no_file_and_cannot_resume(
    reviews, tmp_path, monkeypatch, error_type
):
    def yield_then_raise():
        yield reviews
        raise error_type

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    rows = Batches(yield_then_raise())
    with pytest.raises(error_type):
        fastig.count(rows, memory_limit="1MB")
    assert os.listdir(tmp_path) == []
    with pytest.raises(ValueError, match="already read"):
        fastig.count(rows)


TEXT_BATCH = (["a b", "b c"], [0, 1])
MATRIX_BATCH = (np.eye(2), [0, 1])


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([], "no rows"),
        ([TEXT_BATCH, (["a"], ["1"])], "'number' in batch 0 but 'text' in batch 1"),
        ([TEXT_BATCH, MATRIX_BATCH], "'texts' in batch 0 but 'a matrix' in batch 1"),
        (
            [TEXT_BATCH, (*TEXT_BATCH, [1, 2])],
            "sample_weight is 'absent' in batch 0 but 'given' in batch 1",
        ),
        ([TEXT_BATCH, (["a", None], [0, 1])], "In batch 1: Row 1 holds None"),
        ([TEXT_BATCH, (["a", "b"], [0])], "In batch 1: X has 2 rows but y has 1"),
        ([TEXT_BATCH, (["a"], [0, 1])], "In batch 1: X has 1 rows but y has 2"),
        ([TEXT_BATCH, (["a"], [])], "In batch 1: X has 1 rows but y has 0"),
        ([TEXT_BATCH, ["a", "b", "c", "d", "e"]], r"batch 1 must be \(X, y\)"),
        ([MATRIX_BATCH, (np.eye(3), [0, 1, 1])], "In batch 1: The batches have different columns"),
        ([MATRIX_BATCH, (-np.eye(2), [0, 1])], "In batch 1: Negative values"),
        ([(*MATRIX_BATCH, [0, 0])], "zero in every row"),
        ([([[1]], [row / 7]) for row in range(30)], "looks continuous"),
        ([([""], [0])], "vocabulary is empty"),
        (
            [MATRIX_BATCH]
            + [(pd.DataFrame(np.eye(2), columns=[*names]), [0, 1]) for names in ("ab", "ba")],
            "column 0 is 'a' in one and 'b' in the other",
        ),
    ],
)
def test_errors_name_the_invalid_batch(parts, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fastig.count(Batches(parts))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lasso"}, "needs the matrix in memory"),
        ({"vectorizer": Ngrams(brown_clusters=4)}, "brown_clusters needs all texts"),
        ({"vectorizer": CountVectorizer()}, "CountVectorizer needs all texts"),
        ({"vectorizer": Ngrams(min_count=0)}, "min_count"),
        ({"memory_limit": "plenty"}, "such as '4GB'"),
        ({"memory_limit": 4}, "in bytes"),
        ({"y": [0, 1]}, "own labels"),
        ({"sample_weight": [1, 1]}, "own labels, weights"),
        ({"strata": "length"}, "edges"),
        ({"method": "mrmr", "k": 1}, "needs the matrix in memory"),
    ],
)
def test_unsupported_options_are_rejected_before_reading(options, message):
    source = iter([TEXT_BATCH])
    with pytest.raises((ValueError, TypeError), match=message):
        fastig.rank(Batches(source), **options)
    assert next(source) is TEXT_BATCH


def test_a_table_that_exceeds_memory_limit_is_rejected(reviews):
    with pytest.raises(ValueError, match=r"memory_limit of 1 MB.*min_count"):
        fastig.count(*reviews, memory_limit="1MB")
    with pytest.raises(ValueError, match=r"memory_limit of 1 MB.*fewer columns"):
        fastig.count(np.ones((2, 50_000)), [0, 1], memory_limit=10**6)


def test_a_batch_error_keeps_its_parameter():
    with pytest.raises(fastig.ParameterError) as caught:
        fastig.count(Batches([(*MATRIX_BATCH, [1, -1])]))
    assert caught.value.parameter == "sample_weight"
    message = caught.value.args[0].render(lambda parameter: f"<{parameter.name}>")
    assert message.startswith("In batch 0: <sample_weight> is -1 in row 1")


def test_repr_shows_that_an_iterator_is_exhausted():
    source = Batches(batch for batch in [MATRIX_BATCH])
    assert repr(source) == "<Batches: from a generator>"
    fastig.count(source)
    assert repr(source) == "<Batches: from a generator, exhausted>"
