"""No fitted step reads a test row."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB

import fastig
from support.plain_study import get_untimed_rows, predict_with_svm


def make_noise(rows, columns):
    return sparse.csr_array((np.random.default_rng(0).random((rows, columns)) < 0.1).astype(int))


def test_selecting_from_noise_gives_chance():
    X, y = make_noise(200, 10_000), np.arange(200) % 2
    leaky = X[:, fastig.rank(X, y, k=100).indices]
    assert cross_val_score(MultinomialNB(), leaky, y).mean() > 0.85
    study = fastig.compare(X, y, "mig", k=100, classifier=["svm", "naive-bayes"])
    assert [mean["accuracy"] for mean in study.means] == pytest.approx([0.5] * 5, abs=0.1)
    assert not any("better than" in sentence for sentence in study.verdict)
    assert "not distinguishable from random guessing" in study.verdict[3]


def test_over_sampling_noise_gives_chance():
    X, y = make_noise(400, 2000), (np.arange(400) % 10 == 0).astype(int)
    study = fastig.compare(X, y, "mig", k=500, sampling=["over", "under"])
    assert max(mean["macro_f1"] for mean in study.means) < 0.58
    assert {tuple(row["support"].values()) for row in study.rows} == {(72, 8)}


def test_item_identifiers_do_not_help_with_groups():
    items = np.repeat(np.arange(120), 6)
    y = np.random.default_rng(0).permutation(120)[items] % 2
    texts = [f"about item{item}" for item in items]
    assert fastig.compare(texts, y, "mig", k=120).values("none", "accuracy").mean() > 0.8
    grouped = fastig.compare(texts, y, "mig", k=120, groups=items)
    assert max(mean["accuracy"] for mean in grouped.means) < 0.6


@pytest.mark.parametrize("cv", [4, "2:1", GroupKFold(3)], ids=str)
def test_no_item_is_on_both_sides_of_a_split(X, y, reviews, cv):
    repeats = 1 if isinstance(cv, GroupKFold) else 2
    study = fastig.compare(X, y, "df", k=5, cv=cv, repeats=repeats, groups=reviews.items)
    assert len({split.test.tobytes() for split in study._experiment.splits}) == study.n_folds > 1
    for train, test in study._experiment.splits:
        assert not set(reviews.items[train]) & set(reviews.items[test])
        assert sorted([*train, *test]) == list(range(len(y)))


@pytest.mark.parametrize("unit", ["review", "item"])
def test_leaking_splits_are_rejected(X, y, reviews, unit):
    rows = np.argsort(reviews.items)
    with pytest.raises(ValueError, match=r"The item of row \d+ is in train and test of split 0"):
        fastig.compare(X, y, cv=[(rows[::2], rows[1::2])], groups=reviews.items, unit=unit)
    with pytest.raises(ValueError, match="Row 5 is in train and test"):
        fastig.compare(X, y, cv=[(range(6), range(5, 9))])


def test_selection_is_independent_of_test_rows(reviews):
    brown = fastig.NgramVectorizer(brown_clusters=20, ngram_range=(1, 2))
    options = {
        "features": {"words": "words", "stems": "stems", "brown": brown},
        "sampling": ["none", "over", "under"],
        "cv": [(range(600), range(600, 900))],
        "k": 30,
    }
    first = fastig.compare(reviews.texts, reviews.ratings, "mig", **options)
    texts = [*reviews.texts[:600], *["superb novelty the the"] * 300]
    ratings = np.concatenate([reviews.ratings[:600], reviews.ratings[:300]])
    second = fastig.compare(texts, ratings, "mig", **options)
    assert len(first.selections) == 9
    for cell in first.selections:
        expected, actual = first.selected(cell), second.selected(cell)
        assert (expected.features, expected.n_candidates) == (actual.features, actual.n_candidates)


@pytest.mark.parametrize("sampling", ["over", "under"])
def test_sample_weights_equal_resampled_rows(X, y, sampling):
    cv = [(range(600), range(600, 900))]
    options = {"k": 40, "classifier": "naive-bayes"}
    study = fastig.compare(X, y, "mig", sampling=sampling, cv=cv, **options)
    rows = fastig.sampling.sample_rows(y[:600], sampling, random_state=0)
    best = fastig.rank(X[rows], y[rows], k=40).indices
    assert study.selected("mig").features == best.tolist()
    model = MultinomialNB().fit(X[rows][:, best], y[rows])
    assert study.values("mig", "accuracy") == pytest.approx([model.score(X[600:, best], y[600:])])


@pytest.mark.parametrize("sampling", ["none", 2])
def test_an_item_is_one_row_of_its_reviews(reviews, sampling):
    items, y = np.unique(reviews.items, return_inverse=True)[1], reviews.ratings
    vectorizer = fastig.NgramVectorizer(ngram_range=(1, 2))
    train, test = np.flatnonzero(items % 3), np.flatnonzero(items % 3 == 0)
    options = {"k": 30, "cv": [(train, test)], "groups": items, "unit": "item"}
    study = fastig.compare(
        reviews.texts, y, "mig", features=vectorizer, sampling=sampling, **options
    )

    if sampling != "none":
        train = train[fastig.sampling.limit_per_item(items[train], sampling, random_state=0)]
    counts = vectorizer.fit([reviews.texts[row] for row in train]).transform(reviews.texts)

    def aggregate_items(rows):
        members = [rows[items[rows] == item] for item in np.unique(items[rows])]
        labels = [int(y[items == items[own[0]]].mean()) for own in members]
        return np.array([counts[own].toarray().sum(axis=0) for own in members]), np.array(labels)

    (A, a), (B, b) = aggregate_items(train), aggregate_items(test)
    best = np.sort(fastig.rank(A, a, k=30).indices)
    assert sorted(study.selected("mig").features) == vectorizer.names(best).tolist()
    accuracy = np.mean(predict_with_svm(A[:, best], a, B[:, best]) == b)
    assert study.values("mig", "accuracy") == pytest.approx([accuracy])
    assert study.values("mig", "support").sum() == len(b)

    matrix_study = fastig.compare(counts, y, "mig", sampling=sampling, **options)
    assert [row | {"features": None} for row in get_untimed_rows(study)] == get_untimed_rows(
        matrix_study
    )


def test_review_sampling_affects_only_training_rows(X, y, reviews):
    study = fastig.compare(X, y, "df", k=9, cv="2:1", groups=reviews.items, sampling=1)
    [(train, test)] = study._experiment.splits
    kept = train[fastig.sampling.limit_per_item(reviews.items[train], 1, random_state=0)]
    assert (
        study.selected("df").features == fastig.rank(X[kept], y[kept], "df", k=9).indices.tolist()
    )
    assert study.values("df", "support").sum() == len(test)
