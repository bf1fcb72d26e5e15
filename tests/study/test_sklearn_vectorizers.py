"""A study with scikit-learn's vectorizers as ``features`` equals a plain scikit-learn loop."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

import fastig
from fastig.splitting.block_folds import assign_folds

CV = StratifiedKFold(2)
OPTIONS = {"k": 30, "classifier": "naive-bayes", "cv": CV, "n_jobs": 1}
HASHING = HashingVectorizer(n_features=512, alternate_sign=False)
FEATURES = {
    "counts": CountVectorizer(ngram_range=(1, 2), min_df=3),
    "tf-idf": TfidfVectorizer(sublinear_tf=True),
    "hashed": HASHING,
    "hashed tf-idf": make_pipeline(HASHING, TfidfTransformer()),
    "supervised": make_pipeline(CountVectorizer(), SelectKBest(chi2, k=60)),
    "union": make_union(CountVectorizer(), CountVectorizer(analyzer="char")),
}


@pytest.fixture(scope="module")
def study(reviews):
    return fastig.compare(reviews.texts, reviews.ratings, "mig", features=FEATURES, **OPTIONS)


@pytest.mark.parametrize("label", FEATURES)
def test_scores_and_pipeline_match_sklearn(study, reviews, label):
    texts, y = reviews.texts, reviews.ratings
    for method, selector in (("none", "passthrough"), ("mig", fastig.Selector("mig", k=30))):
        model = clone(make_pipeline(FEATURES[label], selector, MultinomialNB()))
        cell = study.cell(method, features=label)
        expected = cross_val_score(model, texts, y, cv=CV, scoring="f1_macro")
        assert study.values(cell, "macro_f1") == pytest.approx(expected)
    assert (
        study.pipeline(cell).predict(texts).tolist() == model.fit(texts, y).predict(texts).tolist()
    )
    assert not hasattr(FEATURES["counts"], "vocabulary_")


@pytest.mark.parametrize("label", ["tf-idf", "hashed tf-idf"])
def test_features_and_stability_match_the_rankings(study, reviews, label):
    texts, y = np.array(reviews.texts, object), reviews.ratings

    def select_features(rows):
        vectorizer = clone(FEATURES[label])
        ranking = fastig.rank(vectorizer.fit_transform(texts[rows]), y[rows], k=30)
        names = vectorizer.get_feature_names_out() if label == "tf-idf" else np.arange(512)
        return names[ranking.indices].tolist()

    cell = study.cell("mig", features=label)
    assert study.selected(cell).features == select_features(next(CV.split(texts, y))[0])
    rng, expected = np.random.RandomState(0), []
    for _ in range(3):
        sides = assign_folds(study.metadata.y_true, np.arange(len(y)), 2, rng)
        first, second = (set(select_features(sides == side)) for side in (0, 1))
        expected.append(len(first & second) / len(first | second))
    assert study.stability(cell).tanimoto == pytest.approx(np.mean(expected))


def test_default_hashing_works_beside_named_features_and_resumes(reviews, tmp_path):
    hashing = HashingVectorizer(n_features=512)
    options = OPTIONS | {"features": ["words", hashing, HASHING], "output": tmp_path / "a.jsonl"}
    study = fastig.compare(reviews.texts, reviews.ratings, "mig", **options)
    signed, unsigned = (study.cell("mig", features=f"HashingVectorizer{n}") for n in ("", " (2)"))
    assert study.mean(signed, "macro_f1") == study.mean(unsigned, "macro_f1")
    assert hashing.alternate_sign
    assert fastig.compare(reviews.texts, reviews.ratings, "mig", **options).rows == study.rows
    hashing.n_features = 256
    with pytest.raises(ValueError, match="other settings"):
        fastig.compare(reviews.texts, reviews.ratings, "mig", **options)


def test_dense_unnamed_output_stays_dense_and_has_no_stability(reviews):
    features = make_pipeline(CountVectorizer(), FunctionTransformer(lambda X: X.toarray()))
    options = OPTIONS | {"features": features, "classifier": GaussianNB()}
    study = fastig.compare(reviews.texts, reviews.ratings, "mig", **options)
    assert len(study.pipeline().predict(reviews.texts)) == len(reviews.texts)
    with pytest.raises(ValueError, match="without get_feature_names_out"):
        study.stability("mig")


def test_negative_output_fails_only_its_cells(reviews):
    features = ["words", make_pipeline(TfidfVectorizer(), TruncatedSVD(3))]
    with pytest.warns(UserWarning, match="output of features is invalid: Negative values"):
        study = fastig.compare(reviews.texts, reviews.ratings, "mig", features=features, **OPTIONS)
    assert [cell.features for cell in study.selections] == ["words"]


def test_invalid_uses_are_rejected(reviews):
    texts, y = reviews.texts, reviews.ratings
    with pytest.raises(ValueError, match="CountVectorizer cannot take an item's list"):
        fastig.compare(
            texts, y, features=CountVectorizer(), groups=reviews.items, unit="item", cv=2
        )
    with pytest.raises(ValueError, match="Row 899 holds None"):
        fastig.compare([*texts[:-1], None], y, features=CountVectorizer())
    for features in (CountVectorizer, MultinomialNB()):
        with pytest.raises(TypeError, match="a name or a text transformer"):
            fastig.compare(texts, y, features=features)
    with pytest.raises(TypeError, match="Pass other vectorizers as features"):
        fastig.compare(texts, y, vectorizer=CountVectorizer())
