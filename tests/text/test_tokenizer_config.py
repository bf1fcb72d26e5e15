"""The tokens that each tokenizer, stop list and stemmer produces."""

import re
import unicodedata

import pytest
import Stemmer
from hypothesis import given, settings
from hypothesis import strategies as st

from fastig import _core
from fastig.text import Ngrams
from support import corpora

ANY_TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("ab A'é\u0301好👍.\u200d"))
PROPERTY_SETTINGS = settings(max_examples=300, deadline=None, derandomize=True)


def tokenize_text(text, **options):
    return Ngrams(**options).tokenize([text]).tokens(0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I gave it 5 stars, top_10!", "i gave it 5 stars top_10"),
        ("Don't 'quote' the dogs' it\u2019s", "don't quote the dogs it's"),
        ("यह किताब अच्छी है।", "यह किताब अच्छी है"),
        ("cafe\u0301 CAFÉ", "café café"),
        ("İzmir", "İzmir".lower()),
        ("ΟΔΟΣ Straße", "οδος straße"),
        ("这本书很好。iPhone手机", "这 本 书 很 好 iphone 手 机"),
        ("おいしい ดี", "お い し い ดี"),
        ("정말 좋아요", "정말 좋아요"),
        ("wow👍🏽👍 ❤\ufe0f❤ 🇩🇪🇫🇷 👩\u200d🍳", "wow 👍🏽 👍 ❤ ❤ 🇩🇪 🇫🇷 👩\u200d🍳"),
        (
            "hy\u00adphen \u0645\u06cc\u200c\u0631\u0648\u0645",
            "hyphen \u0645\u06cc\u200c\u0631\u0648\u0645",
        ),
        ("a\0b\ud800c", "a b c"),
    ],
)
def test_default_tokenizer_splits_any_script(text, expected):
    assert tokenize_text(text) == expected.split()


@PROPERTY_SETTINGS
@given(st.text("aZ09_' -\n\0", max_size=300))
def test_ascii_words_match_a_regular_expression(text):
    assert tokenize_text(text) == re.findall(r"\w+(?:'\w+)*", text.lower())


@pytest.mark.parametrize("tokenizer", ["words", "reviews", r"\S+"])
@PROPERTY_SETTINGS
@given(text=ANY_TEXT)
def test_nfc_and_nfd_give_equal_tokens(tokenizer, text):
    actual = tokenize_text(text, tokenizer=tokenizer)
    assert actual == tokenize_text(unicodedata.normalize("NFD", text), tokenizer=tokenizer)
    assert all(token and " " not in token for token in actual)


@pytest.mark.parametrize("tokenizer", ["words", "sklearn"])
@PROPERTY_SETTINGS
@given(left=ANY_TEXT, right=ANY_TEXT)
def test_a_space_always_separates_tokens(tokenizer, left, right):
    parts = [tokenize_text(text, tokenizer=tokenizer) for text in (left, right, f"{left} {right}")]
    assert parts[0] + parts[1] == parts[2]


def test_each_lone_surrogate_is_one_replacement_character():
    assert tokenize_text("a\ud83d\udc4d", analyzer="char") == ["a", "\ufffd", "\ufffd"]
    assert tokenize_text(["a\udc80"], tokenizer="pretokenized") == ["a\ufffd"]


def test_placeholders_are_neither_lower_cased_nor_stemmed():
    text = "Yuuummmy cookies!!! I don't bake 12 :) See http://example.com/url"
    expected = "yummi cooki ! i do n't bake KNUMK EMO see URL"
    assert tokenize_text(text, tokenizer="reviews", stem="porter") == expected.split()


def test_cross_boundaries_joins_sentences():
    ngrams = Ngrams(tokenizer="reviews", ngram_range=(3, 3), cross_boundaries=True).fit(
        ["Good.Try"]
    )
    assert ngrams.get_feature_names_out().tolist() == ["good . try"]


def test_corpus_from_another_tokenizer_function_is_rejected():
    def make_splitter(separator):
        return lambda text: text.split(separator)

    for make_tokenizer in (make_splitter, lambda separator: re.compile(f"[^{separator}]+").findall):
        corpus = Ngrams(tokenizer=make_tokenizer(",")).tokenize(["a,b c"])
        assert list(Ngrams(tokenizer=make_tokenizer(",")).fit(corpus).vocabulary_) == ["a", "b c"]
        with pytest.raises(ValueError, match="tokenizer is <"):
            Ngrams(tokenizer=make_tokenizer(" ")).fit(corpus)


def test_patterns_functions_and_token_lists_are_accepted():
    assert tokenize_text("Ab cD", tokenizer=re.compile("[a-z]+", re.I), lowercase=False) == [
        "Ab",
        "cD",
    ]
    assert tokenize_text("#One two", tokenizer=re.compile(r"(?<=#)\w+").findall) == ["one"]
    assert tokenize_text("<BR> a", tokenizer=re.compile(r"\<\w+\>")) == ["<br>"]
    assert tokenize_text("a,b", tokenizer="[a-z]*") == ["a", "b"]
    assert tokenize_text(["New York", "", "Cafe\u0301"], tokenizer="pretokenized") == [
        "new york",
        "café",
    ]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("(a", "unclosed group"), ("(?<=#)a", "look-around.* compiled pattern .*")],
)
def test_an_invalid_pattern_is_rejected_in_one_line(pattern, cause):
    with pytest.raises(ValueError, match=rf"\A.* regular expression: {cause}\Z"):
        tokenize_text("a", tokenizer=pattern)


def test_stop_words_ignore_case_and_precede_stemming():
    assert tokenize_text("This was WAS cats", stop_words=["Was", "cat"], stem="porter") == [
        "thi",
        "cat",
    ]


@pytest.mark.parametrize(
    ("stem", "corpus"),
    [("porter", "sms_spam"), ("english", "sms_spam"), ("german", "germeval2018_de")],
)
def test_stems_equal_pystemmer(stem, corpus):
    text = " ".join(corpora.load_labeled_texts(corpus)[0])
    words = tokenize_text(text)
    stems = Stemmer.Stemmer(stem).stemWords(words)
    assert tokenize_text(text, stem=stem) == [
        new or old for new, old in zip(stems, words, strict=True)
    ]


@pytest.mark.parametrize("stem", _core.STEMMERS)
def test_every_stemmer_keeps_every_token(stem):
    text = "s ies haciéndolo книгами الكتاب किताबें ψάρια kitaplarımız 好 " + "a" * 5000  # noqa: RUF001
    assert len(tokenize_text(text, stem=stem)) == len(tokenize_text(text))
