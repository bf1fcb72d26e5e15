"""A shrunk pipeline predicts what the original does."""

import pickle

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import fastig

REVIEWS = fastig.datasets.make_reviews(600)
TRAIN, TEST, RATINGS = REVIEWS.texts[:400], REVIEWS.texts[400:], REVIEWS.ratings[:400]
NGRAMS = fastig.NgramVectorizer(ngram_range=(1, 3))


@pytest.mark.parametrize(
    ("steps", "max_size_ratio"),
    [
        ([NGRAMS, fastig.Selector(k=50)], 0.05),
        ([NGRAMS, fastig.Selector(k=200), fastig.Selector("cmim", k=20)], 0.05),
        ([NGRAMS, fastig.Selector(k=20) | fastig.Selector("bns", k=20), TfidfTransformer()], 0.05),
        ([fastig.NgramVectorizer(brown_clusters=20), fastig.Selector(k=5)], 1),
        ([NGRAMS, TfidfTransformer(), fastig.Selector(k=50)], 0.7),
        ([CountVectorizer(), fastig.Selector(k=50)], 0.7),
    ],
)
def test_predictions_are_identical_and_the_pickle_is_smaller(steps, max_size_ratio):
    pipeline = make_pipeline(*steps, MultinomialNB()).fit(TRAIN, RATINGS)
    expected = pipeline.predict_proba(TEST)
    stored = pickle.dumps(fastig.shrink_pipeline(pipeline))
    assert_array_equal(pickle.loads(stored).predict_proba(TEST), expected)
    assert_array_equal(pipeline.predict_proba(TEST), expected)
    assert len(stored) < max_size_ratio * len(pickle.dumps(pipeline))


def test_a_studys_pipeline_shrinks():
    pipeline = fastig.compare(TRAIN, RATINGS, "mig", k=30, cv=2).pipeline()
    shrunk = fastig.shrink_pipeline(pipeline)
    assert list(shrunk.named_steps) == ["vectorizer", "classifier"]
    assert_array_equal(shrunk.decision_function(TEST), pipeline.decision_function(TEST))


def test_a_frames_columns_are_still_checked():
    frame = pd.DataFrame({"the": [1, 1, 1], "bad": [1, 0, 0], "good": [0, 1, 1]})
    pipeline = make_pipeline(fastig.Selector(k=2), MultinomialNB()).set_output(transform="pandas")
    shrunk = fastig.shrink_pipeline(pipeline.fit(frame, [1, 5, 5]))
    assert shrunk.predict(frame).tolist() == pipeline.predict(frame).tolist()
    with pytest.raises(ValueError, match="same order"):
        shrunk.predict(frame[["good", "bad", "the"]])


def test_unsuitable_arguments_are_rejected():
    with pytest.raises(TypeError, match="best_estimator_"):
        fastig.shrink_pipeline(fastig.Selector())
    with pytest.raises(ValueError, match="no fastig selector"):
        fastig.shrink_pipeline(make_pipeline(MultinomialNB()))
    with pytest.raises(NotFittedError):
        fastig.shrink_pipeline(make_pipeline(fastig.Selector()))
