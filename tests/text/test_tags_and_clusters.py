"""Part-of-speech tags and Brown clusters."""

import os
import pickle
from importlib.util import find_spec

import numpy as np
import pytest

from fastig.text import Ngrams

needs_tagger = pytest.mark.skipif(
    not (find_spec("spacy") and find_spec("en_core_web_sm")),
    reason="spaCy or its model en_core_web_sm is absent: run .ci/install-tagger",
)
WORD_CLASSES = [["the", "a"], ["cat", "dog"], ["sat", "ran"]]


def tag_by_case(sentence):
    return ["UP" if token[0].isupper() else "low" for token in sentence]


def count_first_row(ngrams, documents):
    X = ngrams.fit_transform(documents)
    assert (ngrams.transform(documents) != X).nnz == 0
    return dict(zip(ngrams.get_feature_names_out(), X.toarray()[0].tolist(), strict=True))


def generate_sentences(row_count):
    generator = np.random.default_rng(0)
    return [" ".join(generator.choice(words) for words in WORD_CLASSES) for _ in range(row_count)]


def test_tag_ngrams_are_added_to_word_ngrams():
    ngrams = Ngrams(ngram_range=(2, 2), pos=tag_by_case, stop_words=["the"], stem="porter")
    assert count_first_row(ngrams, ["The Bake cookies now"]) == {
        "bake cooki": 1,
        "cooki now": 1,
        "POS:UP POS:UP": 1,
        "POS:UP POS:low": 1,
        "POS:low POS:low": 1,
    }


def test_tagger_receives_sentences_in_original_case():
    seen = []

    def record_and_tag(sentence):
        seen.append(sentence)
        return [(token, "X") for token in sentence]

    corpus = Ngrams(tokenizer="reviews", pos=record_and_tag).tokenize(
        ["I can't.Add 1/2!", "", "Fine"]
    )
    assert seen == [["I", "ca", "n't", "."], ["Add", "2", "!"], ["Fine"]]
    assert [corpus.tokens(row).count("POS:X") for row in range(3)] == [7, 0, 1]


def test_a_vocabulary_can_name_tags_and_placeholders():
    names = ["POS:UP POS:low", "add KNUMK"]
    ngrams = Ngrams(tokenizer="reviews", pos=tag_by_case, ngram_range=(1, 2), vocabulary=names)
    assert count_first_row(ngrams, ["Add 2 eggs"]) == dict.fromkeys(names, 1)


def test_words_with_the_tag_prefix_are_escaped():
    ngrams = Ngrams(tokenizer="pretokenized", lowercase=False, pos=tag_by_case)
    expected = {"POS:UP": 1, "POS:low": 1, "\\POS:UP": 1, "\\\\POS:UP": 1}
    assert count_first_row(ngrams, [["POS:UP", "\\POS:UP"]]) == expected


def test_a_tagger_must_tag_every_token():
    with pytest.raises(ValueError, match="1 tags for the 2 tokens"):
        Ngrams(pos=lambda sentence: ["X"]).fit(["two words"])
    with pytest.raises(TypeError, match="result of pos must be a list of strings"):
        Ngrams(pos=lambda sentence: None).fit(["two words"])


@needs_tagger
def test_spacy_model_loads_by_name_and_by_directory():
    import en_core_web_sm

    meta = en_core_web_sm.get_model_meta(package := os.path.dirname(en_core_web_sm.__file__))
    directory = os.path.join(package, f"en_core_web_sm-{meta['version']}")
    for pos in True, directory:
        ngrams = Ngrams(tokenizer="reviews", pos=pos)
        actual = ngrams.tokenize(["", "The cake was delicious. I didn't add sugar."]).tokens(1)
        tags = [token.removeprefix("POS:") for token in actual if token.startswith("POS:")]
        assert " ".join(tags) == "DT NN VBD JJ . PRP VBD RB VB NN ."
    restored = pickle.loads(pickle.dumps(ngrams.fit(["The cake"])))
    assert restored.transform(["The soup"]).toarray().tolist() == [[1, 1, 0, 1]]


@needs_tagger
def test_spacy_tags_a_very_long_sentence():
    actual = Ngrams(pos=True).tokenize(["the cat " * 5001, "cats"])
    assert [len(actual.tokens(row)) for row in range(2)] == [4 * 5001, 2]


@needs_tagger
def test_unknown_model_is_rejected():
    with pytest.raises(ValueError, match="spacy download"):
        Ngrams(pos="no_such_model").fit(["text"])


@pytest.mark.parametrize("pos", [None, tag_by_case])
def test_brown_clusters_recover_word_classes(pos):
    ngrams = Ngrams(brown_clusters=3, pos=pos).fit([*generate_sentences(200), "seldom " * 3])
    clusters = ngrams.clusters()
    assert sorted(map(sorted, clusters.values())) == sorted(map(sorted, WORD_CLASSES))
    tags = ["POS:low"] if pos else []
    assert ngrams.get_feature_names_out().tolist() == [*clusters, *tags, "RARE"]

    restored = pickle.loads(pickle.dumps(ngrams))
    row = restored.transform(["cat dog seldom unseen unseen"]).toarray()[0]
    nouns = next(name for name, words in clusters.items() if "cat" in words)
    actual = {name: row[column] for name, column in restored.vocabulary_.items() if row[column]}
    assert actual == {nouns: 2, "RARE": 3} | dict.fromkeys(tags, 5)


def test_brown_clusters_use_only_training_rows():
    texts = [*generate_sentences(50), "the " * 9, *["a heldout cat"] * 50]
    from_corpus, from_texts = (Ngrams(brown_clusters=3, ngram_range=(1, 3)) for _ in range(2))
    corpus = from_corpus.tokenize(texts)
    from_corpus.fit(corpus.take(range(51)))
    assert from_corpus.clusters() == from_texts.fit(texts[:51]).clusters()
    assert from_corpus.clusters()["C0"] == ["the", "a"]
    X = from_texts.transform(texts)
    assert (from_corpus.transform(corpus) != X).nnz == 0
    assert (from_corpus.restrict([4, 1]).transform(texts) != X[:, [4, 1]]).nnz == 0
