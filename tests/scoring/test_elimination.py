"""``method="rfe"``."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import fastig
from fastig.models import Classifier
from support import corpora
from support.noncanonical_matrices import make_skewed_counts, to_noncanonical_csr

X, Y = make_skewed_counts(300, 80)


def test_selections_are_nested_and_independent_of_format_and_threads():
    expected = fastig.rank(X, Y, "rfe").indices
    assert sorted(expected) == list(range(80))
    for k, rows in ((5, to_noncanonical_csr(X)), (30, sparse.csc_array(X))):
        assert fastig.rank(rows, Y, "rfe", k=k, n_jobs=1).indices.tolist() == expected[:k].tolist()


def test_a_complementary_feature_outranks_most_copies_of_a_stronger_one():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    strong, weak = (y ^ (rng.random(2000) < noise) for noise in (0.15, 0.25))
    rows = np.c_[np.tile(strong, (12, 1)).T, weak, rng.integers(2, size=(2000, 30))]
    assert 12 not in fastig.rank(rows, y, "mig", k=12).indices
    assert 12 in fastig.rank(rows, y, "rfe", k=12).indices


def test_rows_of_weight_zero_have_no_effect():
    weights, other_y = np.arange(300) % 3 > 0, Y.copy()
    other_y[~weights] = 0
    scores = (fastig.score(X, y, "rfe", sample_weight=weights) for y in (Y, other_y))
    np.testing.assert_array_equal(*scores)


def test_it_leads_information_gain_on_real_topics():
    texts, y = corpora.load_labeled_texts("20newsgroups_bydate", 2000)
    counts = fastig.NgramVectorizer(min_df=3).fit_transform(texts)
    rfe, mig = (
        cross_val_score(make_pipeline(fastig.Selector(m, k=100), Classifier()), counts, y, cv=2)
        for m in ("rfe", "mig")
    )
    assert rfe.mean() > mig.mean()


def test_a_multilabel_target_is_rejected():
    with pytest.raises(ValueError, match="needs one class per row"):
        fastig.rank(X, np.c_[Y == 0, Y < 2], "rfe")
