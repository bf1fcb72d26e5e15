"""Counting, limits, corpora and restriction, against a pure Python oracle."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastig.text import Ngrams

TEXTS = ["the cat sat", "the cat ran and the dog ran", "", "a dog sat and the cat sat"]
# A space in a token makes two n-grams share a name, and a tab sorts before the joining space.
TOKENS = st.sampled_from([["a", "b", "ab", "a!", "é"], ["a", "b", "a b", "a\t", " ", "b  a"]])
DOCUMENTS = TOKENS.flatmap(
    lambda tokens: st.lists(
        st.lists(st.lists(st.sampled_from(tokens), max_size=9), max_size=3), min_size=2, max_size=8
    )
)


def count_ngrams(document, min_length, max_length):
    return Counter(
        " ".join(text[start : start + length])
        for text in document
        for length in range(min_length, max_length + 1)
        for start in range(len(text) - length + 1)
    )


def generate_texts(rows):
    words = np.random.default_rng(0).zipf(1.3, size=(rows, 40)) % 3000
    return [" ".join(f"w{word}" for word in row) for row in words.tolist()]


def assert_matrices_equal(left, right):
    assert left.shape == right.shape
    assert (left != right).nnz == 0


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    documents=DOCUMENTS,
    lengths=st.tuples(st.integers(1, 4), st.integers(1, 4)).map(sorted),
    min_count=st.integers(1, 3),
    min_df=st.integers(1, 2),
    max_df=st.integers(1, 7),
    max_features=st.none() | st.integers(1, 6),
    binary=st.booleans(),
)
def test_frequency_limits_match_the_oracle(
    documents, lengths, min_count, min_df, max_df, max_features, binary
):
    rows = [count_ngrams(document, *lengths) for document in documents]
    totals = sum(rows[1:], Counter())
    frequencies = Counter(name for row in rows[1:] for name in row)
    names = [
        name
        for name in sorted(totals)
        if totals[name] >= min_count and min_df <= frequencies[name] <= max_df
    ]
    sums = frequencies if binary else totals
    names = sorted(sorted(names, key=lambda name: -sums[name])[:max_features])
    expected = [[min(row[name], 1) if binary else row[name] for name in names] for row in rows]

    ngrams = Ngrams(
        tokenizer="pretokenized",
        grouped=True,
        ngram_range=lengths,
        min_count=min_count,
        min_df=min_df,
        max_df=max_df,
        max_features=max_features,
        binary=binary,
    )
    if not names:
        with pytest.raises(ValueError, match="vocabulary is empty"):
            ngrams.fit(documents[1:])
        return
    assert ngrams.fit_transform(documents[1:]).toarray().tolist() == expected[1:]
    assert ngrams.get_feature_names_out().tolist() == names
    assert ngrams.transform(documents).toarray().tolist() == expected


@pytest.mark.parametrize("n_jobs", [2, 7])
def test_results_do_not_depend_on_threads_or_batches(n_jobs):
    texts = generate_texts(17_000)
    serial, parallel = (Ngrams(ngram_range=(1, 3), min_count=3, n_jobs=n) for n in (1, n_jobs))
    expected = serial.fit_transform(texts)
    for actual in parallel.fit_transform(iter(texts)), parallel.transform(texts):
        for part in ("indptr", "indices", "data"):
            np.testing.assert_array_equal(getattr(actual, part), getattr(expected, part))
        assert actual.indices.dtype == actual.indptr.dtype == np.int32
    assert parallel.vocabulary_ == serial.vocabulary_


def test_fit_uses_only_the_selected_corpus_rows():
    texts = generate_texts(300)
    texts[0] = "heldout " * 10
    rows = np.arange(299, 0, -2)
    from_corpus, from_texts = (Ngrams(ngram_range=(1, 2), min_count=2) for _ in range(2))
    corpus = from_corpus.tokenize(texts)
    assert_matrices_equal(
        from_corpus.fit_transform(corpus.take(rows)),
        from_texts.fit_transform([texts[row] for row in rows]),
    )
    assert from_corpus.vocabulary_ == from_texts.vocabulary_
    assert_matrices_equal(from_corpus.transform(corpus), from_texts.transform(texts))
    assert b"heldout" not in pickle.dumps(from_corpus)


def test_no_ngram_spans_two_grouped_texts():
    groups = [[0, 1], [], [3, 2, 3]]
    single = Ngrams(ngram_range=(1, 3))
    rows = single.fit_transform(TEXTS).toarray()
    expected = [rows[group].sum(axis=0).tolist() for group in groups]
    grouped = Ngrams(ngram_range=(1, 3), grouped=True)
    documents = [[TEXTS[row] for row in group] for group in groups]
    assert grouped.fit_transform(documents).toarray().tolist() == expected
    assert single.fit_transform(single.tokenize(TEXTS).group(groups)).toarray().tolist() == expected


def test_corpus_pickles_and_accepts_masks():
    corpus = pickle.loads(pickle.dumps(Ngrams().tokenize(TEXTS)))
    taken = corpus.take([True, False, False, True])
    assert [taken.tokens(row) for row in range(len(taken))] == [TEXTS[0].split(), TEXTS[3].split()]
    assert_matrices_equal(Ngrams().fit_transform(corpus), Ngrams().fit_transform(TEXTS))
    assert len(corpus.take([])) == len(corpus.group([])) == 0
    with pytest.raises(ValueError, match=r"rows\[\d\] is 4"):
        corpus.take([4])
    with pytest.raises(ValueError, match="stem is None in one"):
        Ngrams(stem="porter").fit(corpus)


@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
def test_a_restricted_copy_emits_the_chosen_columns(analyzer):
    texts = generate_texts(500)
    ngrams = Ngrams(ngram_range=(2, 5), analyzer=analyzer)
    X = ngrams.fit_transform(texts)
    columns = np.random.default_rng(0).choice(X.shape[1], 20, replace=False)
    saved = pickle.dumps(ngrams.restrict(columns))
    assert len(saved) < len(pickle.dumps(ngrams)) / 10
    restricted = pickle.loads(saved)
    assert_matrices_equal(restricted.transform(texts), X[:, columns])
    assert_matrices_equal(restricted.fit_transform(texts[:9]), X[:9, columns])
    names = ngrams.get_feature_names_out()[columns].tolist()
    assert restricted.get_feature_names_out().tolist() == ngrams.names(columns).tolist() == names
    with pytest.raises(ValueError, match="twice"):
        ngrams.restrict([1, 1])
    with pytest.raises(ValueError, match=r"columns\[0\] is -1"):
        ngrams.names([-1])


def test_pickled_state_is_validated():
    vocabulary = Ngrams(ngram_range=(1, 2)).fit(TEXTS)._model.vocabulary
    version, words, *rest = vocabulary.__getnewargs__()
    with pytest.raises(ValueError, match=f"saved in format {version + 1}"):
        type(vocabulary)(version + 1, words, *rest)
    with pytest.raises(ValueError, match="corrupt"):
        type(vocabulary)(version, words[:1], *rest)


@pytest.mark.parametrize(("dtype", "max_count"), [(bool, 1), (np.int8, 127), (np.uint16, 65_535)])
def test_dtype_overflow_is_rejected(dtype, max_count):
    ngrams = Ngrams(dtype=dtype)
    X = ngrams.fit_transform(["a " * max_count])
    assert (X.dtype, X[0, 0]) == (dtype, max_count)
    for method in ngrams.transform, ngrams.fit_transform:
        with pytest.raises(ValueError, match=f"occurs {max_count + 1} times"):
            method(["a " * (max_count + 1)])
    assert Ngrams(dtype=dtype, binary=True).fit_transform(["a " * (max_count + 1)])[0, 0] == 1


def test_a_100_megabyte_document_is_counted():
    sentence = "extraordinarily uncharacteristic misunderstandings "
    repeats = 100_000_000 // len(sentence) + 1
    X = Ngrams(ngram_range=(1, 2)).fit_transform([sentence * repeats])
    assert sorted(X.data) == [repeats - 1] + [repeats] * 5
