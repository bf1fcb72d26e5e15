"""The n-gram columns of ``rank`` and ``count`` on texts, and the addition of their tables."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fastig
from fastig.text import Ngrams

REVIEWS = fastig.datasets.make_reviews(400)
TEXTS, y = REVIEWS.texts, REVIEWS.ratings


@pytest.mark.parametrize("container", [list, tuple, iter, np.array, pd.Series, pl.Series, pa.array])
def test_ranking_texts_equals_ranking_their_matrix(container):
    vectorizer = fastig.NgramVectorizer(ngram_range=(1, 3), min_count=4)
    X = vectorizer.fit_transform(TEXTS)
    expected = fastig.rank(X, y, k=50, names=vectorizer.get_feature_names_out())
    ranking = fastig.rank(container(TEXTS), y, k=50)
    assert_array_equal(ranking.names, expected.names)
    assert_array_equal(ranking.scores, expected.scores)
    restored = pickle.loads(pickle.dumps(ranking.vectorizer))
    assert_array_equal(restored.transform(TEXTS).toarray(), X[:, ranking.indices].toarray())


def test_restricted_vectorizer_works_in_a_pipeline():
    pipeline = make_pipeline(fastig.rank(TEXTS, y, k=50).vectorizer, LinearSVC())
    assert pipeline.fit(TEXTS, y).predict(TEXTS).shape == y.shape
    assert len(cross_val_score(pipeline, TEXTS, y > 2, cv=2, error_score="raise")) == 2


def test_vectorizer_argument_is_copied_before_fitting():
    native, external = fastig.NgramVectorizer(tokenizer="sklearn"), CountVectorizer()
    rankings = [fastig.rank(TEXTS, y, vectorizer=vectorizer) for vectorizer in (native, external)]
    assert_array_equal(rankings[0].names, rankings[1].names)
    assert not hasattr(native, "vocabulary_")
    assert not hasattr(external, "vocabulary_")


def test_batches_add_by_term_also_after_saving(tmp_path):
    fastig.count(TEXTS[:30], y[:30]).save(tmp_path / "first")
    total = fastig.Counts.load(tmp_path / "first") + fastig.count(TEXTS[30:], y[30:])
    expected = fastig.count(TEXTS, y)
    assert total == expected
    restored = [
        fastig.rank(counts, k=9).vectorizer.transform(TEXTS) for counts in (total, expected)
    ]
    assert_array_equal(restored[0].toarray(), restored[1].toarray())


def test_batches_of_one_fitted_vectorizer_add():
    fitted = Ngrams(min_count=9).fit(TEXTS)
    parts = [fastig.count(TEXTS[r], y[r], vectorizer=fitted) for r in (slice(30), slice(30, None))]
    assert sum(parts) == fastig.count(TEXTS, y, vectorizer=fitted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_count": 2}, "pruned separately"),
        ({"max_df": 1}, "pruned separately"),
        ({"stem": "porter"}, "stem is None in one and 'porter'"),
    ],
)
def test_adding_incompatible_tables_is_rejected(options, message, tmp_path):
    fastig.count(TEXTS, y, vectorizer=Ngrams(**options)).save(tmp_path / "other")
    with pytest.raises(ValueError, match=message):
        fastig.count(TEXTS, y, vectorizer=Ngrams()) + fastig.Counts.load(tmp_path / "other")


def test_matrix_only_functions_reject_texts():
    for call in (fastig.score, fastig.Selector().fit):
        with pytest.raises(TypeError, match="NgramVectorizer"):
            call(TEXTS, y)
    with pytest.raises(ValueError, match="names does not apply"):
        fastig.rank(TEXTS, y, names=["a"])


def test_a_batch_without_words_still_adds_its_rows():
    empty = fastig.count(["", "!!"], [1, 5])
    assert empty + fastig.count(TEXTS, y) == fastig.count(["", "!!", *TEXTS], [1, 5, *y])
    with pytest.raises(ValueError, match="vocabulary is empty"):
        fastig.rank(empty)


def test_limits_that_drop_nothing_leave_tables_addable():
    def count_texts(rows):
        vectorizer = Ngrams(min_df=0, min_count=np.int64(1), lowercase=np.True_)
        return fastig.count(TEXTS[rows], y[rows], vectorizer=vectorizer)

    assert count_texts(slice(200)) + count_texts(slice(200, None)) == count_texts(slice(None))


def test_tables_of_different_clusterings_do_not_add(tmp_path):
    def count_texts(vectorizer):
        fastig.count(TEXTS, y, vectorizer=vectorizer).save(tmp_path / "table")
        return fastig.Counts.load(tmp_path / "table")

    first, second = (Ngrams(brown_clusters=2).fit(TEXTS[:n]) for n in (100, 400))
    assert_array_equal(first.get_feature_names_out(), second.get_feature_names_out())
    assert (count_texts(first) + count_texts(first)).total == 2 * len(y)
    with pytest.raises(ValueError, match="different Brown clusters"):
        count_texts(first) + count_texts(second)


def test_a_fitted_pipeline_is_not_fitted_again():
    pipeline = make_pipeline(CountVectorizer(), TfidfTransformer()).fit(TEXTS[:3])
    counts = fastig.count(TEXTS, y, vectorizer=pipeline)
    assert_array_equal(counts.names, pipeline.get_feature_names_out())


@pytest.mark.parametrize("brown_clusters", [None, 20])
def test_a_rankings_vectorizer_keeps_its_columns_in_a_pipeline(brown_clusters):
    ranking = fastig.rank(TEXTS, y, k=10, vectorizer=Ngrams(brown_clusters=brown_clusters))
    pipeline = make_pipeline(ranking.vectorizer, LinearSVC()).set_params(ngrams__binary=True)
    pipeline.fit(TEXTS[:100], y[:100]).predict(TEXTS)
    assert_array_equal(pipeline[:1].get_feature_names_out(), ranking.names)
    assert pipeline[:1].transform(TEXTS).max() == 1


def test_set_params_updates_a_fixed_vocabulary():
    vectorizer = fastig.NgramVectorizer(vocabulary=["a"])
    assert vectorizer.transform(["a b b"]).sum() == 1
    assert vectorizer.set_params(vocabulary=["b"]).transform(["a b b"]).sum() == 2
