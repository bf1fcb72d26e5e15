"""Stability comes from selections on disjoint rows."""

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, chi2

import fastig

OPTIONS = {"cv": 2, "classifier": "naive-bayes", "n_jobs": 1}


@pytest.mark.parametrize("copy_count", [1, 2])
def test_shuffled_labels_give_zero_and_real_labels_more(reviews, copy_count):
    texts = list(reviews.texts) * copy_count
    shuffled = np.random.default_rng(0).permutation(reviews.ratings)
    vectorizer = fastig.NgramVectorizer(ngram_range=(1, 2), min_count=4 * copy_count)
    options = OPTIONS | {"k": 40, "vectorizer": vectorizer}
    noise, real = (
        fastig.compare(texts, np.tile(y, copy_count), ["mig", "chi2"], **options)
        for y in (shuffled, reviews.ratings)
    )
    for method in ("mig", "chi2"):
        assert noise.stability(method).nogueira.value == pytest.approx(0, abs=0.06)
        assert noise.score_stability(method) == pytest.approx((0, 0), abs=0.1)
        assert real.stability(method).nogueira.value > 0.15
        assert real.score_stability(method).pearson > 0.2


def test_the_halves_share_no_item():
    items, seen = np.arange(120) // 4, []

    def record_items(X, y):
        seen.append(set(X[:, 0]))
        return chi2(X, y)

    X = np.column_stack([items, np.random.default_rng(0).integers(1, 9, (120, 5))])
    study = fastig.compare(X, items % 2, SelectKBest(record_items, k=2), groups=items, **OPTIONS)
    seen.clear()
    study.stability(study.best)
    assert len(seen) == 6
    for first, second in zip(seen[::2], seen[1::2], strict=True):
        assert sorted([*first, *second]) == list(range(30))


def test_a_selector_that_fails_on_a_half_loses_only_its_stability(X, y):
    def score_large_samples(X, y):
        if len(y) < 500:
            raise RuntimeError("too few rows")
        return X.sum(axis=0)

    methods = ["mig", SelectKBest(score_large_samples)]
    study = fastig.compare(X, y, methods, k=9, **OPTIONS | {"cv": 3})
    assert study.stability("mig").nogueira.value > 0
    with pytest.raises(ValueError, match=r"failed on half of the data.*too few rows"):
        study.stability("SelectKBest")
    assert "too few rows" in repr(study.decide())
