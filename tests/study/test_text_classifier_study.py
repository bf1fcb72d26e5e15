"""Studies with a TextClassifier."""

import joblib
import numpy as np
import pytest
from scipy import sparse

import fastig
from fastig import TextClassifier
from fastig.sampling import group_by_item

OPTIONS = {"k": 30, "cv": "2:1", "baselines": []}


@pytest.fixture
def fits(monkeypatch):
    """The classifier and the arguments of each fit, which runs in this process."""
    calls, fit = [], TextClassifier.fit

    def record_fit(self, X, y, **params):
        calls.append({"classifier": self, "X": X, "y": y, **params})
        return fit(self, X, y, **params)

    monkeypatch.setattr(TextClassifier, "fit", record_fit)
    with joblib.parallel_config("sequential"):
        yield calls


@pytest.fixture(scope="module")
def items(reviews):
    """Items of three reviews with similar ratings, which are not adjacent."""
    items = np.empty(len(reviews.ratings), int)
    noise = np.random.default_rng(0).normal(0, 0.4, len(items))
    items[np.argsort(reviews.ratings + noise)] = np.arange(len(items)) // 3
    return items


def test_it_gets_the_selected_columns_with_groups_and_copies(X, y, items, fits):
    rows, groups = np.r_[: len(y), :20], np.r_[items, 1000:1020]
    classifier = TextClassifier(n_jobs=2)
    study = fastig.compare(X[rows], y[rows], "mig", classifier=classifier, groups=groups, **OPTIONS)
    (fit,), (test,) = fits, study.metadata.tests
    train = np.setdiff1d(np.arange(len(rows)), test)
    columns = sorted(study.selected("mig").columns)
    assert np.array_equal(fit["X"].toarray(), X[rows[train]][:, columns].toarray())
    assert fit["classifier"].n_jobs == 1
    assert np.array_equal(fit["groups"], study.metadata.blocks[train])
    assert len(set(fit["groups"])) < len(set(groups[train]))
    y_pred = fit["classifier"].predict(X[rows[test]][:, columns])
    assert study.mean("mig", "accuracy") == pytest.approx(np.mean(y_pred == y[rows[test]]))


def test_over_sampled_rows_share_a_group(fits):
    X, y = np.random.default_rng(0).poisson(1, (90, 40)), np.repeat([1.5, 2.5], [20, 70])
    study = fastig.compare(X, y, "mig", classifier=TextClassifier(), sampling="over", **OPTIONS)
    (fit,) = fits
    assert study.rows[0]["error"] is None
    assert np.sum(fit["y"] == 1.5) == np.sum(fit["y"] == 2.5)
    pairs = np.column_stack([fit["groups"], fit["X"].toarray()])
    assert len(np.unique(pairs, axis=0)) == len(set(fit["groups"])) == 60


@pytest.mark.parametrize("as_text", [False, True])
def test_a_grouped_classifier_gets_the_training_reviews(reviews, X, y, items, fits, as_text):
    options = {"classifier": TextClassifier(grouped=True), "groups": items, "unit": "item"}
    study = fastig.compare(reviews.texts if as_text else X, y, "mig", **options, **OPTIONS)
    (fit,), (test,) = fits, study.metadata.tests
    if as_text:
        names = sorted(study.selected("mig").features)
        X = fastig.NgramVectorizer(ngram_range=(1, 3), vocabulary=names).transform(reviews.texts)
    else:
        X = X[:, sorted(study.selected("mig").columns)]
    grouping = group_by_item(items, y)
    members = grouping.rows
    train = np.setdiff1d(np.arange(len(members)), test)
    assert np.array_equal(fit["y"], grouping.ratings[train])
    for item, document, ratings in zip(train, fit["X"], fit["review_ratings"], strict=True):
        assert np.array_equal(document.toarray(), X[members[item]].toarray())
        assert np.array_equal(ratings, y[members[item]])
    y_pred = fit["classifier"].predict([X[members[item]] for item in test])
    assert study.mean("mig", "accuracy") == pytest.approx(np.mean(y_pred == grouping.ratings[test]))

    if as_text:
        pipeline = study.pipeline()
        assert len(pipeline[-1].feature_names_) == 30
        assert pipeline.score(grouping.texts(reviews.texts), grouping.ratings) > 0.5
    else:
        with pytest.raises(ValueError, match="one string per review"):
            study.pipeline()


def test_constant_ratings_are_omitted_and_sampling_applies(X, y, items, fits):
    labels = group_by_item(items, y).ratings[items]
    options = {"classifier": TextClassifier(grouped=True), "groups": items, "unit": "item"}
    study = fastig.compare(X, labels, "mig", sampling=[2, "over"], **options, **OPTIONS)
    assert [row["error"] for row in study.rows] == [None, None]
    limited, repeated = sorted(fits, key=lambda fit: len(fit["X"]))
    assert limited["review_ratings"] is None
    assert {document.shape[0] for document in limited["X"]} == {2}
    assert len(set(np.unique_counts(repeated["y"]).counts)) == 1


def test_workers_and_the_pipeline(reviews):
    study = fastig.compare(
        reviews.texts, reviews.ratings, "mig", classifier=TextClassifier(), n_jobs=1, **OPTIONS
    )
    assert study.mean("mig", "macro_f1") > 0.3
    assert study.pipeline().predict_proba(reviews.texts[:3]).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("classifier", "y", "message"),
    [
        (TextClassifier(grouped=True), [0, 1] * 6, "unit='item'"),
        (TextClassifier(vectorizer=fastig.NgramVectorizer()), [0, 1] * 6, "as features"),
        (TextClassifier(), np.eye(3)[[0, 1, 2] * 4], "multi-label"),
    ],
)
def test_invalid_combinations_are_rejected_before_any_fit(classifier, y, message, fits):
    with pytest.raises(fastig.ParameterError, match=message):
        fastig.compare(sparse.eye_array(12, format="csr"), y, "mig", classifier=classifier, cv=2)
    assert not fits
