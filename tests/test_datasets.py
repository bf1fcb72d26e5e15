import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from fastig.datasets import make_reviews

REVIEWS = make_reviews()


@pytest.mark.parametrize("n", [1, 2, 7, 300])
def test_fields_have_equal_length_and_no_placeholders(n):
    reviews = make_reviews(n)
    assert len(reviews.texts) == len(reviews.ratings) == len(reviews.items) == n
    assert all(text.endswith(".") and "{" not in text for text in reviews.texts)
    assert "synthetic" in repr(reviews)


def test_random_state_determines_the_texts():
    assert make_reviews().texts == REVIEWS.texts
    assert make_reviews(random_state=1).texts != REVIEWS.texts


def test_ratings_are_skewed_by_review_and_by_item():
    classes, sizes = np.unique(REVIEWS.ratings, return_counts=True)
    assert classes.tolist() == [1, 2, 3, 4]
    assert sizes[0] < sizes[1] < sizes[3] < sizes[2]
    by_item = (pd.Series(REVIEWS.ratings).groupby(REVIEWS.items).mean() // 1).value_counts()
    assert len(by_item) == 4
    assert by_item.max() > 5 * by_item.min() >= 50


def test_the_task_is_noisy_and_bigrams_improve_accuracy():
    def compute_accuracy(max_length):
        X = CountVectorizer(ngram_range=(1, max_length), min_df=4).fit_transform(REVIEWS.texts)
        model = LogisticRegression(alpha=10, max_iter=500)
        return cross_val_score(model, X, REVIEWS.ratings, cv=3).mean()

    majority = np.bincount(REVIEWS.ratings).max() / len(REVIEWS.ratings)
    assert majority + 0.1 < compute_accuracy(1) < compute_accuracy(2) < 0.85


@pytest.mark.parametrize("n", [0, 2.5, True])
def test_invalid_n_reviews_is_rejected(n):
    with pytest.raises((TypeError, ValueError), match="n_reviews"):
        make_reviews(n)
