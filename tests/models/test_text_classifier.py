import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import (
    accuracy_score,
    balanced_accuracy_score,
    f1_score,
    log_loss,
    mean_absolute_error,
    recall_score,
)
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import fastig
from fastig import TextClassifier
from fastig.models.text_classifier.calibration import fit_calibration
from support import corpora


def make_ratings(row_count, seed=0, ratings=None):
    """Skewed ratings, whose texts draw word i more often the nearer i / 15 is to the rating."""
    rng = np.random.default_rng(seed)
    if ratings is None:
        ratings = rng.choice([1, 2, 3, 4, 5], row_count, p=[0.04, 0.06, 0.1, 0.25, 0.55])
    words = np.clip(rng.normal(15 * ratings[:, None], 25, (row_count, 12)), 0, 90).astype(int)
    return [" ".join(f"w{word}x" for word in row) for row in words], ratings


TRAIN, TEST = make_ratings(1500), make_ratings(3000, seed=1)


@pytest.fixture(scope="module")
def model():
    return TextClassifier().fit(*TRAIN)


def test_probabilities_are_calibrated(model):
    probabilities = model.predict_proba(TEST[0])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    is_true = TEST[1][:, None] == model.classes_
    bins = (5 * probabilities).astype(int).ravel()
    errors = np.bincount(bins, (is_true - probabilities).ravel()) / np.bincount(bins)
    assert np.abs(errors).max() < 0.05


def test_each_objective_is_the_best_rule_for_its_metric():
    metrics = {
        "macro_f1": lambda *pair: f1_score(*pair, average="macro"),
        "accuracy": accuracy_score,
        "balanced_accuracy": balanced_accuracy_score,
        "mae": lambda *pair: -mean_absolute_error(*pair),
    }
    predictions = {
        name: TextClassifier(objective=name).fit(*TRAIN).predict(TEST[0]) for name in metrics
    }
    for name, metric in metrics.items():
        scores = {rule: metric(TEST[1], y_pred) for rule, y_pred in predictions.items()}
        assert scores[name] > max(scores.values()) - 0.01
    assert len({y_pred.tobytes() for y_pred in predictions.values()}) == len(metrics)


def test_required_recalls_hold_on_new_rows():
    excess = []
    for seed in range(2, 10):
        model = TextClassifier(objective={2: 0.9, 4: 0.8}).fit(*make_ratings(1000, seed))
        excess.append(
            recall_score(TEST[1], model.predict(TEST[0]), average=None)[[1, 3]] - [0.9, 0.8]
        )
    assert np.mean(np.array(excess) >= 0) > 0.8
    assert np.all(np.mean(excess, axis=0) < 0.08)


def test_shuffled_labels_give_the_prior_even_with_copies():
    texts, y = TRAIN[0][:600], np.random.default_rng(0).permutation(TRAIN[1][:600])
    prior = np.bincount(y)[1:] / len(y)
    for options in ({}, {"k": 50}):
        model = TextClassifier(**options).fit(texts * 2, np.tile(y, 2))
        assert np.abs(model.predict_proba(TEST[0]) - prior).mean() < 0.03


def test_groups_stay_in_one_inner_fold():
    """A group's name reveals its random label, which says nothing of a new group."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 8)
    texts = [f"{text} name{group}x" for text, group in zip(TRAIN[0], groups, strict=False)]
    y = rng.integers(2, size=100)[groups]
    grouped, plain = (TextClassifier().fit(texts, y, groups=given) for given in (groups, None))
    assert grouped.predict_proba(texts).max(axis=1).mean() < 0.7
    assert plain.predict_proba(texts).max(axis=1).mean() > 0.9


@pytest.mark.parametrize("method", ["rfe", "mig"])
def test_k_is_the_size_of_the_final_model(method):
    model = TextClassifier(40, method=method).fit(*TRAIN)
    assert len(model.feature_names_) == model.model_.weights.shape[1] == 40
    assert model.score(*TEST) > 0.6


def test_a_count_matrix_gives_the_model_of_its_texts():
    vectorizer = fastig.NgramVectorizer()
    X, X_test = vectorizer.fit_transform(TRAIN[0]), vectorizer.transform(TEST[0])
    for k in (None, 30):
        expected = TextClassifier(k, vectorizer=vectorizer).fit(*TRAIN).predict_proba(TEST[0])
        for rows in (X, X.toarray(), sparse.csc_array(X)):
            actual = TextClassifier(k).fit(rows, TRAIN[1]).predict_proba(X_test)
            np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_results_survive_threads_pickle_and_clone(model):
    expected = model.predict_proba(TEST[0])
    for other in (clone(model).set_params(n_jobs=1).fit(*TRAIN), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(other.predict_proba(TEST[0]), expected)


def test_a_saved_model_of_1000_features_is_small_and_predicts_the_same(tmp_path):
    model = TextClassifier(1000).fit(*TRAIN)
    model.save(path := tmp_path / "ratings.fastig")
    loaded = fastig.load_model(path)
    assert len(loaded.feature_names_) == 1000
    assert path.stat().st_size < 100_000
    np.testing.assert_array_equal(loaded.predict_proba(TEST[0]), model.predict_proba(TEST[0]))


def test_contributions_add_up_to_the_margin(model):
    explanation = model.explain(TEST[0][0], label=2)
    total = explanation.intercept + explanation.contributions.sum()
    assert total == pytest.approx(model.decision_function(TEST[0][:1])[0, 1], abs=1e-5)


def test_an_ordered_categorical_is_treated_as_ratings(model):
    names = np.array(["", "worst", "bad", "fair", "good", "best"])
    y = pd.Series(pd.Categorical(names[TRAIN[1]], names[1:], ordered=True))
    y_pred = TextClassifier().fit(TRAIN[0], y).predict(TEST[0])
    assert np.mean(y_pred == names[model.predict(TEST[0])]) > 0.97


def test_numbered_topics_are_treated_as_named_ones():
    rng = np.random.default_rng(0)
    y = rng.integers(6, size=600)
    texts = [
        f"{text} topic{label}x{rng.integers(9)}" for text, label in zip(TRAIN[0], y, strict=False)
    ]
    numbered, named = (TextClassifier().fit(texts, labels) for labels in (y, y.astype(str)))
    np.testing.assert_array_equal(numbered.predict_proba(texts), named.predict_proba(texts))


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("labels", [[0, 1], [0.5, 0.5, 2.5], ["a", "b", "c"], [True, False, False]])
def test_a_class_of_one_row(labels, k):
    texts = ["first text", "другой отзыв", "很好的书"][: len(labels)]
    model = TextClassifier(k).fit(texts, labels)
    assert set(model.predict([*texts, ""]).tolist()) <= set(labels)
    assert np.isfinite(model.predict_proba(texts)).all()


def make_items(item_count, seed):
    rng = np.random.default_rng(seed)
    quality, sizes = rng.uniform(1.5, 4.9, item_count), rng.integers(1, 20, item_count)
    ratings = [
        np.clip(rng.normal(q, 1, n).round(), 1, 5).astype(int)
        for q, n in zip(quality, sizes, strict=True)
    ]
    documents = [make_ratings(len(own), rng, own)[0] for own in ratings]
    return documents, np.array([int(own.mean()) for own in ratings]).clip(max=4), ratings


def test_grouped_documents_with_and_without_their_ratings():
    (documents, y, ratings), (test, y_test, _) = make_items(200, 0), make_items(400, 1)
    for given in (None, ratings):
        model = TextClassifier(grouped=True).fit(documents, y, review_ratings=given)
        assert model.score(test, y_test) > 0.7
        assert log_loss(y_test, model.predict_proba(test)) < 0.5
        assert model.predict([[]]).shape == (1,)
        # Repeating its texts does not change a document's label.
        few, many = model.predict_proba([test[0][:1] * 9, test[0][:1] * 90])
        assert few.argmax() == many.argmax()


def test_grouped_matrices_and_unordered_labels():
    documents, y, _ = make_items(150, 0)
    vectorizer = fastig.NgramVectorizer().fit([text for texts in documents for text in texts])
    matrices = [vectorizer.transform(texts) for texts in documents]
    names = np.array(["", "d", "b", "c", "a"])[y]
    assert cross_val_score(TextClassifier(40, grouped=True), matrices, names, cv=2).mean() > 0.55


def test_calibration_matches_logistic_regression_on_many_rows():
    rng = np.random.default_rng(0)
    margins, coefficients = rng.normal(size=(6000, 2)), np.array([[2, 0, -2], [-0.5, 1, -0.5]])
    codes = (margins @ coefficients + [1, 0, -1] + rng.gumbel(size=(6000, 3))).argmax(axis=1)
    actual = fit_calibration(margins, codes, np.array([[[1, 0, -1], [0, 0, 0]]]), rng)
    oracle = LogisticRegression(tol=1e-8).fit(margins, codes)
    np.testing.assert_allclose(actual.coefficients, oracle.coef_.T, atol=0.1)
    np.testing.assert_allclose(
        actual.intercepts - actual.intercepts.mean(), oracle.intercept_, atol=0.1
    )


def test_it_leads_logistic_regression_on_real_ratings():
    texts, y = corpora.load_labeled_texts("womens_clothing", 9000)
    logistic = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        LogisticRegression(class_weight="balanced", solver="newton-cg"),
    )
    ours, baseline = (
        f1_score(y[6000:], m.fit(texts[:6000], y[:6000]).predict(texts[6000:]), average="macro")
        for m in (TextClassifier(), logistic)
    )
    assert ours > baseline


TEXTS, Y = ["good one", "good two", "bad one", "bad two"], [5, 5, 1, 1]
GROUPED = [[text] for text in TEXTS]


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"k": 0}, {}, "k must be"),
        ({"method": "rfee"}, {}, "Did you mean 'rfe'"),
        ({"objective": "f1"}, {}, "Unknown objective"),
        ({"objective": {3: 0.5}}, {}, r"names 3, but the classes are \[1, 5\]"),
        ({"objective": {1: 2}}, {}, "objective must be"),
        (
            {"objective": {1: 1, 5: 1}},
            {"X": np.ones((40, 1)), "y": [1, 5] * 20},
            "No decision rule",
        ),
        ({"objective": "mae"}, {"y": list("aabb")}, "numeric or ordered"),
        ({"vectorizer": TfidfVectorizer()}, {}, "NgramVectorizer"),
        ({}, {"y": [1, 1, 1, 1]}, "one class"),
        ({}, {"y": [1, 5]}, "4 rows but y has 2"),
        ({}, {"X": [*TEXTS[:3], None]}, "3"),
        ({}, {"X": -np.eye(4)}, "Negative"),
        ({}, {"groups": [0, 0, 0, 0]}, "one group"),
        ({}, {"groups": [0, 1]}, "groups has 2"),
        ({}, {"review_ratings": [[5]] * 4}, "needs grouped=True"),
        ({"grouped": True}, {}, "list"),
        ({"grouped": True}, {"X": GROUPED, "review_ratings": [[5, 1]] * 4}, "Document 0 has 1"),
    ],
)
def test_bad_input_is_rejected(options, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TextClassifier(**options).fit(**{"X": TEXTS, "y": Y} | arguments)


def test_an_unfitted_classifier_does_not_predict():
    with pytest.raises(NotFittedError):
        TextClassifier().predict(TEXTS)
