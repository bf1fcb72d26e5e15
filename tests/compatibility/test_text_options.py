"""Vectorizers, corpora and tables of texts from 0.1.0 keep its boundaries and its stop list."""

import pytest
from sklearn.base import clone

import fastig
from compatibility.stored_objects import describe_stored_object
from compatibility.test_stored_objects import MANIFEST, load_fixture
from fastig.text import Ngrams

TEXTS, RATINGS, PROBE_TEXTS = (MANIFEST[key] for key in ("texts", "ratings", "probe_texts"))
VECTORIZERS = [name for name in MANIFEST["expected"] if name.startswith("vectorizer-")]
TABLE_OPTIONS = {
    "texts": {"ngram_range": (1, 3)},
    "batches": {"ngram_range": (1, 3)},
    "english": {"ngram_range": (1, 2), "stop_words": "sklearn"},
}


@pytest.mark.parametrize("name", VECTORIZERS)
def test_a_refitted_clone_gives_the_released_results(name):
    refitted = clone(load_fixture(name)).fit(TEXTS)
    assert describe_stored_object(refitted, PROBE_TEXTS) == MANIFEST["expected"][name]


def test_the_documented_options_give_the_released_results():
    options = {"ngram_range": (1, 2), "min_count": 3}
    vectorizer = Ngrams(stop_words="sklearn", cross_boundaries=True, **options).fit(TEXTS)
    expected = MANIFEST["expected"]["vectorizer-english.pickle.gz"]
    assert describe_stored_object(vectorizer, PROBE_TEXTS) == expected


def test_a_stored_corpus_needs_cross_boundaries_except_for_unigrams():
    corpus = load_fixture("corpus.pickle.gz")
    assert Ngrams().fit(corpus).vocabulary_ == Ngrams().fit(PROBE_TEXTS).vocabulary_
    bigrams = Ngrams(ngram_range=(2, 2))
    with pytest.raises(ValueError, match="cross_boundaries is True in one and False"):
        bigrams.fit(corpus)
    bigrams.set_params(cross_boundaries=True)
    assert (bigrams.fit_transform(corpus) != bigrams.transform(PROBE_TEXTS)).nnz == 0


@pytest.mark.parametrize("kind", TABLE_OPTIONS)
@pytest.mark.parametrize("template", ["{}.counts", "counts-{}.pickle.gz"])
def test_a_stored_table_adds_only_to_tables_with_its_options(kind, template, tmp_path):
    def count_texts(**changes):
        vectorizer = Ngrams(**TABLE_OPTIONS[kind] | changes)
        return fastig.count(TEXTS[-20:], RATINGS[-20:], vectorizer=vectorizer)

    stored = load_fixture(template.format(kind))
    stored.save(tmp_path / "table")
    recounted = count_texts(cross_boundaries=True)
    for table in (stored, fastig.Counts.load(tmp_path / "table")):
        assert table + recounted == recounted + recounted
        assert fastig.rank(table, k=5).vectorizer.cross_boundaries
        with pytest.raises(ValueError, match="cross_boundaries is True in one and False"):
            table + count_texts()
        with pytest.raises(ValueError, match="stop_words"):
            table + count_texts(cross_boundaries=True, stop_words="english")


@pytest.mark.parametrize("options", [{}, {"tokenizer": "sklearn", "ngram_range": (1, 2)}])
def test_tables_add_where_cross_boundaries_has_no_effect(options):
    left, right = (
        fastig.count(TEXTS, RATINGS, vectorizer=Ngrams(cross_boundaries=value, **options))
        for value in (True, False)
    )
    assert left + right == right + right
