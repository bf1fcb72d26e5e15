"""N-grams stop at sentence ends and removed stop words, and the English list keeps negations."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

import fastig
from fastig.text import Ngrams

TOKENIZERS = ["words", r"\w+", r"(\w+)", re.compile(r"\w+"), re.compile(r"(\w+)")]


def extract_ngrams(text, length=2, **options):
    vectorizer = Ngrams(ngram_range=(1, length), **options).fit([text])
    return {name for name in vectorizer.vocabulary_ if name.count(" ") == length - 1}


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize(
    "separator",
    [
        *[". ", "! ", "? ", "?!", "!", "?", "...", " … ", " . ", '." ', ".) ", ".\n"],
        *["。", "！", "？", "｡", "．", "। ", "॥ ", "؟ ", "۔ ", "։ ", "። ", "။ "],  # noqa: RUF001
        *["\n\n", "\r\n\r\n", "\n \t\n", "\u2029"],
    ],
)
def test_no_ngram_crosses_a_terminator(separator, tokenizer):
    text = f"does not{separator}good lamp"
    assert extract_ngrams(text, tokenizer=tokenizer) == {"does not", "good lamp"}
    assert "not good" in extract_ngrams(text, tokenizer=tokenizer, cross_boundaries=True)


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize(
    "text",
    [
        "rated 3.5 stars",
        "only .5 left",
        "３．５ stars",  # noqa: RUF001
        "see www.example.com today",
        "see www.Example.org or Shop.Com today",
        "at example.com/find?id=3 today",
        "open notes.txt in ASP.NET",
        "fruit, e.g. Apples, i.e. food",
        "ask Mr. Smith or Dr.Jones",
        "the U.S. Army",
        "by J. K. Rowling and John F. Kennedy",
        "at 5 p.m. today",
        "add 2 tsp. salt etc. and stir",
        "a hard-wrapped\nline with\r\nbreaks",
        "commas, colons: (brackets); and - dashes",
    ],
)
def test_punctuation_inside_a_sentence_is_not_a_boundary(text, tokenizer):
    expected = extract_ngrams(text, tokenizer=tokenizer, cross_boundaries=True)
    assert extract_ngrams(text, tokenizer=tokenizer) == expected


@pytest.mark.parametrize(
    ("text", "bigram"),
    [
        ("it does not.Good lamp", "not good"),
        ("so good.I agree", "good i"),
        ("很好.但是", "好 但"),
        ("很好。但是", "好 但"),
        ("I gave it 5. Good", "5 good"),
        ("I came 1st. Good", "1st good"),
        ("pots etc. Good", "etc good"),
        ("at 5 p.m. We left", "m we"),
        ("I got size M. It fits", "m it"),
        ("see example.com. Good", "com good"),
    ],
)
def test_a_period_ends_a_sentence_in_context(text, bigram):
    assert extract_ngrams(text, cross_boundaries=True) - extract_ngrams(text) == {bigram}


@pytest.mark.parametrize("tokenizer", ["[a-z]+", re.compile("[a-z]+")])
@pytest.mark.parametrize("prefix", ["İ" * 9, "ẞ" * 9, "\ud800" * 9])
def test_boundaries_follow_offsets_that_lowercasing_shifts(prefix, tokenizer):
    bigrams = extract_ngrams(f"{prefix}! aa bb! cc dd", tokenizer=tokenizer)
    assert bigrams - {"i i"} == {"aa bb", "cc dd"}


def test_the_reviews_tokenizer_keeps_a_terminator_with_its_sentence():
    bigrams = extract_ngrams('Mr. Li said "no." Good... but॥ why\n\nso', tokenizer="reviews")
    assert bigrams == {
        *["mr .", ". li", "li said", 'said "', '" no', "no .", '. "', "good ...", "but ॥"]
    }


def test_a_supplied_terminator_token_ends_a_sentence():
    expected = {"mr. li", "li ?!", "3.5 stars"}
    text = "Mr. Li ?! 3.5 stars"
    assert extract_ngrams(text, tokenizer=str.split) == expected
    assert extract_ngrams(text.split(), tokenizer="pretokenized") == expected


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_tag_ngrams_stop_at_sentence_ends(tokenizer):
    def tag_tokens(tokens):
        return [token[0] for token in tokens]

    bigrams = extract_ngrams("aa bb! cc dd", tokenizer=tokenizer, pos=tag_tokens, stop_words=["dd"])
    assert bigrams == {"aa bb", "POS:a POS:b", "POS:c POS:d"}


@settings(max_examples=60)
@given(
    sentences=st.lists(st.lists(st.sampled_from(["aa", "bb", "éé", "the"]), max_size=30)),
    separator=st.sampled_from([". ", "!", "。", "\n\n"]),
    tokenizer=st.sampled_from(TOKENIZERS),
)
def test_counts_equal_those_of_the_segments(sentences, separator, tokenizer):
    sentences = [["aa"], *sentences]
    expected = Counter(
        " ".join(words[start : start + length])
        for words in sentences
        for length in (1, 2, 3)
        for start in range(len(words) - length + 1)
        if "the" not in words[start : start + length]
    )
    texts = [separator.join(map(" ".join, sentences))]
    vectorizer = Ngrams(ngram_range=(1, 3), tokenizer=tokenizer, stop_words=["the"])
    for X in (vectorizer.fit_transform(texts), vectorizer.transform(texts)):
        assert dict(zip(vectorizer.vocabulary_, X.toarray()[0], strict=True)) == expected


@pytest.mark.parametrize("tokenizer", ["words", "reviews", r"[\w'’]+", r"\w+", str.split])  # noqa: RUF001
@pytest.mark.parametrize("apostrophe", ["'", "\u2019"])
def test_english_drops_contractions_of_stop_words(tokenizer, apostrophe):
    text = "It's I'm we've they'll you're she'd that's lamp".replace("'", apostrophe)
    assert extract_ngrams(text, 1, tokenizer=tokenizer, stop_words="english") == {"lamp"}


def test_english_keeps_negations():
    negations = "not no never nor neither none nothing cannot without didn't can't isn't won't"
    assert extract_ngrams(negations, 1, stop_words="english") == set(negations.split())
    text = "It did not work, it isn\u2019t good"
    assert extract_ngrams(text, stop_words="english") == {"did not", "not work", "isn't good"}
    assert "n't good" in extract_ngrams(text, tokenizer="reviews", stop_words="english")


def test_the_sklearn_list_is_unchanged():
    text = " ".join([*ENGLISH_STOP_WORDS, "it's"])
    assert extract_ngrams(text, 1, stop_words="sklearn") == {"it's"}


@pytest.mark.parametrize(
    "options", [{"stop_words": "english"}, {"stop_words": ["not"]}, {"analyzer": "char"}]
)
def test_the_sklearn_tokenizer_ignores_boundaries(options):
    texts = ["It's a lamp. It did not work!\n\nNever again", "Good? Not good"]
    expected = CountVectorizer(ngram_range=(1, 3), **options)
    actual = Ngrams(ngram_range=(1, 3), tokenizer="sklearn", **options)
    assert (actual.fit_transform(texts) != expected.fit_transform(texts)).nnz == 0
    assert actual.vocabulary_ == expected.vocabulary_


@pytest.mark.parametrize("in_batches", [False, True])
def test_counting_respects_boundaries_by_default(in_batches):
    data = (["Leaks? It does not. Good pan", "Not good"], [5, 1])
    counts = fastig.count(fastig.Batches([data])) if in_batches else fastig.count(*data)
    assert counts.toarray()[:, counts.names.tolist().index("not good")].tolist() == [1, 0]


def test_cross_boundaries_must_be_a_bool():
    with pytest.raises((TypeError, ValueError), match="cross_boundaries"):
        Ngrams(cross_boundaries="no").fit(["a b"])
