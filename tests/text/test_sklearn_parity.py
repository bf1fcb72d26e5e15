"""``tokenizer="sklearn"`` gives the matrix and the names of ``CountVectorizer``."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from fastig.text import Ngrams
from support import corpora

CORPORA = [
    "20newsgroups_bydate",
    "amazon_musical_instruments",
    "germeval2018_de",
    "online_shopping_zh",
    "recipe_reviews_uci",
    "reuters21578_modapte",
    "sms_spam",
    "tripadvisor_hotels",
    "womens_clothing",
]
EDGE_CASE_CHARACTERS = "abAB1_ '.\n\t\x1cΣσςΟİIıßẞé\u0301²Ⅷⓐ好\u00a0\u212a"  # noqa: RUF001


def sample_texts(corpus, character_count):
    """Evenly spaced texts of ``corpus``, with about ``character_count`` characters in total."""
    rows = corpora.load_records(corpus)
    total = sum(len(row["text"]) for row in rows)
    return [row["text"] for row in rows[:: max(total // character_count, 1)]]


def assert_matches_sklearn(train, test, overrides=None, **options):
    reference = CountVectorizer(**options)
    options = {name: value for name, value in options.items() if name != "token_pattern"}
    ngrams = Ngrams(**{"tokenizer": "sklearn", **options, **(overrides or {})})
    try:
        expected = reference.fit_transform(train)
    except ValueError:
        with pytest.raises(ValueError, match="vocabulary is empty"):
            ngrams.fit_transform(train)
        return
    pairs = [(ngrams.fit_transform(train), expected)]
    assert ngrams.get_feature_names_out().tolist() == reference.get_feature_names_out().tolist()
    pairs.append((ngrams.fit(train).transform(test), reference.transform(test)))
    for actual, expected in pairs:
        expected.sort_indices()
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        for part in ("indptr", "indices", "data"):
            np.testing.assert_array_equal(getattr(actual, part), getattr(expected, part))


@pytest.mark.parametrize("corpus", CORPORA)
def test_real_corpora_match_sklearn(corpus):
    texts = sample_texts(corpus, 400_000)
    assert_matches_sklearn(texts[1::3] + texts[2::3], texts[::3], ngram_range=(1, 3), min_df=2)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ngram_range": (2, 5), "min_df": 2},
        {"ngram_range": (1, 2), "min_df": 0.004, "max_df": 0.05},
        {"ngram_range": (1, 2), "max_df": 3, "binary": True, "dtype": np.float32},
        {"ngram_range": (1, 2), "stop_words": "english", "dtype": np.uint8},
        {"ngram_range": (2, 2), "stop_words": ["to", "you"], "lowercase": False},
        {"ngram_range": (1, 2), "vocabulary": ["you", "are you", "call", "absent", "to be"]},
        {"vocabulary": {"you": 1, "call": 0}},
        {"analyzer": "char", "ngram_range": (1, 4), "min_df": 2},
        {"analyzer": "char_wb", "ngram_range": (2, 4)},
        {"analyzer": "char_wb", "ngram_range": (5, 6)},
    ],
    ids=str,
)
def test_options_match_sklearn(options):
    texts = sample_texts("sms_spam", 80_000)
    assert_matches_sklearn(texts[::2], texts[1::2], **options)


@pytest.mark.parametrize("pattern", [r"[a-z]{2,}", r"([a-z]+)ing", r"[a-z]+ [a-z]+|[0-9]"])
def test_token_patterns_match_sklearn(pattern):
    texts = sample_texts("sms_spam", 80_000)
    overrides = {"tokenizer": pattern, "cross_boundaries": True}
    assert_matches_sklearn(
        texts[::2], texts[1::2], overrides, token_pattern=pattern, ngram_range=(1, 2)
    )


def test_every_code_point_matches_sklearn():
    codes = [code for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
    # Planes 4 to 13 are empty, and 15 and 16 private.
    codes = [code for code in codes if code >> 16 in (0, 1, 2, 3, 14)]
    texts = [" ".join(f"x{chr(code)}y" for code in codes[offset::100]) for offset in range(100)]
    assert_matches_sklearn(texts, texts[:1])


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    texts=st.lists(st.text(EDGE_CASE_CHARACTERS, max_size=150), min_size=2, max_size=6),
    analyzer=st.sampled_from(["word", "word", "char", "char_wb"]),
    lengths=st.tuples(st.integers(1, 4), st.integers(1, 4)),
    lowercase=st.booleans(),
)
def test_edge_case_texts_match_sklearn(texts, analyzer, lengths, lowercase):
    lengths = tuple(sorted(lengths))
    assert_matches_sklearn(
        texts[1:], texts, analyzer=analyzer, ngram_range=lengths, lowercase=lowercase
    )
