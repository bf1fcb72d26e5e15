"""Accepted containers of texts, and rejection of invalid documents and options."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.sparse import csr_array

from fastig import ParameterError
from fastig._validation.texts import peek_texts
from fastig.text import Ngrams

TEXTS = ["good café", "", "bad bad café"]
EXPECTED_COUNTS = [[0, 1, 1], [0, 0, 0], [2, 1, 0]]
NULLABLE_CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "dict values": lambda texts: dict(enumerate(texts)).values(),
    "object array": lambda texts: np.array(texts, dtype=object),
    "pandas": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    "pandas nullable": lambda texts: pd.Series(texts, dtype="string"),
    "pandas categorical": lambda texts: pd.Series(texts, dtype="category"),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda texts: pa.chunked_array([texts[:1], texts[1:]], pa.large_string()),
}
CONTAINERS = {**NULLABLE_CONTAINERS, "string array": np.array}


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers_give_equal_counts(container):
    assert (
        Ngrams().fit_transform(CONTAINERS[container](TEXTS)).toarray().tolist() == EXPECTED_COUNTS
    )
    is_text, texts = peek_texts(CONTAINERS[container](TEXTS))
    assert is_text
    assert Ngrams().fit_transform(texts).toarray().tolist() == EXPECTED_COUNTS


@pytest.mark.parametrize("container", NULLABLE_CONTAINERS)
@pytest.mark.parametrize("row", [0, 17_000])
def test_missing_text_error_reports_the_row(container, row):
    is_text, texts = peek_texts(NULLABLE_CONTAINERS[container](["a"] * row + [None, "b"]))
    assert is_text
    with pytest.raises(ValueError, match=f"Row {row} holds"):
        Ngrams().fit(texts)


@pytest.mark.parametrize(
    "X",
    [
        [[1, 2]],
        [["a"]],
        [],
        3,
        np.eye(2),
        np.ones(2),
        csr_array(np.eye(2)),
        pd.DataFrame({"a": [1]}),
    ],
    ids=lambda X: type(X).__name__,
)
def test_non_text_inputs_are_returned_unchanged(X):
    is_text, returned = peek_texts(X)
    assert not is_text
    assert returned is X


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series, pa.array])
def test_nested_containers_give_equal_counts(container):
    tokens = container([text.split() for text in TEXTS])
    for ngrams in Ngrams(tokenizer="pretokenized"), Ngrams(grouped=True):
        assert ngrams.fit_transform(tokens).toarray().tolist() == EXPECTED_COUNTS


@pytest.mark.parametrize(
    ("documents", "options", "error", "message"),
    [
        ("one text", {}, ValueError, "Put it in a list"),
        (pd.DataFrame({"text": TEXTS}), {}, ValueError, "one column"),
        (pl.DataFrame({"text": TEXTS}), {}, ValueError, "one column"),
        (pl.LazyFrame({"text": TEXTS}), {}, ValueError, "one column"),
        (pa.table({"text": TEXTS}), {}, ValueError, "one column"),
        (np.array([TEXTS]), {}, ValueError, "one column"),
        ({"text": TEXTS}, {}, TypeError, "not a dict"),
        (None, {}, TypeError, "not a NoneType"),
        (["a", b"b"], {}, TypeError, "Row 1 .* Decode"),
        (["a", 5], {}, TypeError, "Row 1 holds 5"),
        ([["a"]], {}, TypeError, "pretokenized.*grouped=True"),
        (["a b"], {"tokenizer": "pretokenized"}, TypeError, "Row 0 .* list of tokens"),
        (["a b"], {"grouped": True}, TypeError, "Row 0 .* list of texts"),
        ([["a"], ["b", None]], {"grouped": True}, ValueError, "Row 1 holds None"),
        (["", "?"], {}, ValueError, "vocabulary is empty"),
        ([], {}, ValueError, "vocabulary is empty"),
    ],
)
def test_invalid_documents_are_rejected(documents, options, error, message):
    with pytest.raises(error, match=message):
        Ngrams(**options).fit_transform(documents)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ngram_range": 3}, "must be a pair"),
        ({"ngram_range": (0, 1)}, "at least 1"),
        ({"ngram_range": (3, 2)}, "min_length, max_length"),
        ({"ngram_range": (1, 10**30)}, "at most 100"),
        ({"min_count": 0}, "min_count must be at least 1"),
        ({"min_df": 2.0}, "min_df must be a finite number from 0 to 1"),
        ({"max_df": True}, "max_df must be an integer"),
        ({"max_features": 0}, "max_features"),
        ({"tokenizer": "word"}, "Did you mean 'words'"),
        ({"tokenizer": None}, "tokenizer must be"),
        ({"tokenizer": r"(?<=a)b"}, "except in a compiled pattern"),
        ({"tokenizer": r"(a)(b)"}, "2 capturing groups"),
        ({"tokenizer": re.compile(r"(a)(b)")}, "2 capturing groups"),
        ({"vocabulary": ["well-made"]}, "reads it as 'well made'"),
        ({"vocabulary": ["cafe\u0301"]}, "never be counted"),
        ({"analyzer": "chars"}, "Did you mean 'char'"),
        ({"analyzer": "char", "stem": "porter"}, "stem applies to words"),
        ({"analyzer": "char", "brown_clusters": 5}, "brown_clusters applies to words"),
        ({"stem": "portr"}, "Did you mean 'porter'"),
        ({"stop_words": "the"}, "Unknown stop_words"),
        ({"stop_words": ["a", 1]}, "item 1 is 1"),
        ({"lowercase": "no"}, "True or False"),
        ({"pos": 3}, "pos must be"),
        ({"dtype": str}, "dtype must be"),
        ({"vocabulary": ["not good"]}, "Widen ngram_range"),
        ({"vocabulary": ["URL"]}, "has uppercase letters"),
        ({"stop_words": iter(["a"])}, "is an iterator"),
        ({"brown_clusters": 10**6}, "at most 5000"),
        ({"vocabulary": ["a", "a"]}, "twice"),
        ({"vocabulary": ["a", ""]}, "term 1 .* is empty"),
        ({"vocabulary": {"a": 0, "b": 2}}, "each column from 0 to 1"),
        ({"vocabulary": ["a"], "brown_clusters": 5}, "fixed vocabulary"),
    ],
)
def test_invalid_options_are_rejected_before_consuming_texts(options, message):
    texts = iter(TEXTS)
    with pytest.raises((ValueError, TypeError), match=message):
        Ngrams(**options).fit_transform(texts)
    assert list(texts) == TEXTS


def test_transform_accepts_empty_input_and_unknown_words():
    ngrams = Ngrams().fit(TEXTS)
    assert ngrams.transform([]).shape == (0, 3)
    assert ngrams.transform(["", "unseen"]).toarray().tolist() == [[0, 0, 0]] * 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ngram_range", (3, 2)),
        ("max_df", 1.5),
        ("brown_clusters", 10**6),
        ("tokenizer", re.compile("(a)(b)")),
        ("pos", 3),
        ("dtype", str),
        ("vocabulary", {"a": 1}),
    ],
)
def test_parameter_error_identifies_the_option(name, value):
    with pytest.raises(ParameterError) as raised:
        Ngrams(**{name: value}).fit_transform(TEXTS)
    assert (raised.value.parameter, raised.value.value) == (name, value)


def test_repr_shows_only_changed_options():
    assert repr(Ngrams(min_df=2, max_df=1)) == "Ngrams(min_df=2, max_df=1)"
