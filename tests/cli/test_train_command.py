"""``fastig train``."""

import os

import numpy as np
import pytest
from sklearn.metrics import classification_report, confusion_matrix, mean_absolute_error

import fastig

TRAIN = "train reviews.csv --output model.fastig"


@pytest.fixture
def calls(monkeypatch):
    """The arguments of each fit, and the documents and results of each prediction."""
    fits, predictions = [], []
    fit, predict = fastig.TextClassifier.fit, fastig.TextClassifier.predict

    def record_fit(self, X, y, **params):
        fits.append({"X": X, "y": y, **params, **self.get_params(deep=False)})
        return fit(self, X, y, **params)

    def record_prediction(self, X):
        predictions.append((X, predict(self, X)))
        return predictions[-1][1]

    monkeypatch.setattr(fastig.TextClassifier, "fit", record_fit)
    monkeypatch.setattr(fastig.TextClassifier, "predict", record_prediction)
    return fits, predictions


def test_scores_equal_those_of_scikit_learn(run_cli, write_csv, calls):
    reviews = fastig.datasets.make_reviews(300)
    rating_by_text = dict(zip(reviews.texts, reviews.ratings, strict=True))
    rows = list(rating_by_text.items())
    write_csv("reviews.csv", [("text", "label"), *rows, *rows[:50]])
    result = run_cli(f"{TRAIN} --folds 2")
    assert result.status == 0, result.err
    fits, predictions = calls
    for fit, (texts, _) in zip(fits[:2], predictions, strict=True):
        assert set(fit["X"]).isdisjoint(texts)
    assert len(fits[2]["X"]) == len(rows) + 50

    y_true = [rating_by_text[text] for texts, _ in predictions for text in texts]
    y_pred = np.concatenate([labels for _, labels in predictions])
    report = classification_report(y_true, y_pred, output_dict=True, zero_division=0)
    lines = [line.split() for line in result.out.splitlines()]
    for label, counts in zip(np.unique(y_true), confusion_matrix(y_true, y_pred), strict=True):
        *scores, support = report[str(label)].values()
        assert [str(label), *(f"{score:.3f}" for score in scores), f"{support:.0f}"] in lines
        assert list(map(str, [label, *counts])) in lines
    assert f"Macro-F1 {report['macro avg']['f1-score']:.3f}" in result.out
    assert f"MAE {mean_absolute_error(y_true, y_pred):.3f}" in result.out


def test_options_reach_the_saved_model(run_cli, reviews, calls):
    result = run_cli(f"{TRAIN} --folds 0 -k 20 -m chi2 --recall 1.0=0.9 --ngrams 1 --seed 3")
    assert (result.status, result.out) == (0, "")
    assert "Wrote model.fastig (20 features" in result.err
    ((fit,), _), model = calls, fastig.load_model("model.fastig")
    assert (fit["method"], fit["objective"], fit["random_state"]) == ("chi2", {1: 0.9}, 3)
    assert not any(" " in name for name in model.feature_names_)
    assert model.classes_.tolist() == np.unique(reviews.ratings).tolist()


def test_text_options_change_the_defaults_of_the_classifier(run_cli, reviews):
    expected = fastig.TextClassifier().fit(reviews.texts, reviews.ratings).feature_names_.tolist()
    for option in ("", "--ngrams 1-3"):
        assert run_cli(f"{TRAIN} --folds 0 {option}").status == 0
        assert fastig.load_model("model.fastig").feature_names_.tolist() == expected
    assert run_cli(f"{TRAIN} --folds 0 --analyzer char").status == 0
    assert max(map(len, fastig.load_model("model.fastig").feature_names_)) == 3


def test_by_item_keeps_items_whole_and_passes_their_ratings(run_cli, write_csv, calls):
    texts = fastig.datasets.make_reviews(120).texts
    rows = [(text, 1 + i % 2 * 3 + i // 80, i % 40) for i, text in enumerate(texts)]
    write_csv("reviews.csv", [("text", "label", "item"), *rows])
    result = run_cli(f"{TRAIN} --group item --by-item --folds 2")
    assert "cross-validation of 40 items" in result.out, result.err
    final = calls[0][-1]
    assert sorted(final["X"]) == sorted(list(texts[item::40]) for item in range(40))
    assert {tuple(ratings) for ratings in final["review_ratings"]} == {(1, 1, 2), (4, 4, 5)}
    assert fastig.load_model("model.fastig").grouped


def test_labels_are_escaped_and_words_have_no_mae(run_cli, write_csv):
    rows = [("good food", "\x1b[31mred"), ("bad food", "好")] * 10
    write_csv("reviews.csv", [("text", "label"), *rows])
    result = run_cli(f"{TRAIN} --folds 2")
    assert "\\x1b[31mred" in result.out
    assert "\x1b" not in result.out + result.err
    assert "Macro-F1 1.000, accuracy 1.000\n" in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o missing/model.fastig", "directory that exists"),
        ("-o reviews.csv", "does not match .csv"),
        ("-o m --folds 1", "--folds must be 0 or at least 2"),
        ("-o m --folds 300", "Lower --folds"),
        ("-o m --by-item", "--by-item needs --group"),
        ("-o m --recall 1", "CLASS=FRACTION"),
        ("-o m --recall 1=80", "CLASS=FRACTION"),
        ("-o m --recall 9=0.5", "'9'"),
        ("-o m --recall 1=0.5 --recall 1.0=0.6", "more than once"),
        ("-o m --recall 1=0.5 --objective mae", "cannot be combined"),
        ("-o m --objective f2", "objective"),
        ("-o m -k 0", "-k"),
        ("-o m --classes 4", "two classes"),
    ],
)
def test_invalid_options_write_nothing(run_cli, reviews, arguments, message):
    assert message in run_cli(f"train reviews.csv {arguments}").error
    assert os.listdir() == ["reviews.csv"]
