"""Studies of a multi-label target."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import accuracy_score, f1_score, recall_score
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain
from sklearn.naive_bayes import MultinomialNB

import fastig
from fastig.evaluation.processes import run_in_subprocess

LABELS = ["sport", "art", "money", "law"]
OPTIONS = {"k": [4, 20], "cv": 3, "n_jobs": 1}


def make_data(seed=0, row_count=300):
    """Each label raises the counts of two columns."""
    rng = np.random.default_rng(seed)
    Y = (rng.random((row_count, 4)) < [0.5, 0.3, 0.2, 0.08]).astype(int)
    X = rng.poisson(0.4, (row_count, 40))
    X[:, :8] += rng.poisson(3 * np.tile(Y, 2))
    return sparse.csr_array(X), Y


@pytest.fixture(scope="module")
def study():
    X, Y = make_data()
    return fastig.compare(X, pd.DataFrame(Y, columns=LABELS), ["mig", "round-robin"], **OPTIONS)


@pytest.mark.parametrize(
    "model", ["naive-bayes", MultinomialNB(), ClassifierChain(MultinomialNB())]
)
def test_scores_equal_those_of_a_scikit_learn_loop(model):
    (X, Y), selector, cv = make_data(), SelectKBest(chi2, k=10), KFold(3)
    study = fastig.compare(X, sparse.csr_array(Y), selector, classifier=model, cv=cv, n_jobs=1)
    is_chain = isinstance(model, ClassifierChain)
    reference = clone(model) if is_chain else OneVsRestClassifier(MultinomialNB())
    rows = [row for row in study.rows if row["method"] == "SelectKBest"]
    for row, (train, test) in zip(rows, cv.split(X), strict=True):
        reference.fit(selector.fit_transform(X[train], Y[train]), Y[train])
        pair = Y[test], reference.predict(selector.transform(X[test]))
        assert row["accuracy"] == pytest.approx(accuracy_score(*pair))
        for average in ("macro", "micro"):
            assert row[f"{average}_f1"] == pytest.approx(f1_score(*pair, average=average))
        assert list(row["recall"].values()) == pytest.approx(recall_score(*pair, average=None))


def test_a_study_finds_the_signal_and_names_the_labels(study, tmp_path):
    X, Y = make_data(1)
    assert study.classes == LABELS
    assert "is better than the majority class" in study.summary()
    assert "300 rows with 4 labels" in study.summary()
    selected = study.selected(study.cell("round-robin", k=4))
    assert set(selected.features) < set(range(8))
    assert selected.points_to == [LABELS[column % 4] for column in selected.features]
    assert study.mcnemar(study.best, "majority").p_value < 0.001
    assert study.mean(study.best, "f1:law") > 0.5
    assert f1_score(Y, study.pipeline().predict(X), average="micro") > 0.75
    study.report(tmp_path / "study.html")
    page = (tmp_path / "study.html").read_text()
    assert "<td>law</td>" in page
    assert "predicts the most frequent set of labels" in page


def test_majority_predicts_the_most_frequent_set_of_labels():
    Y = np.repeat([[1, 1, 0], [1, 0, 0], [0, 0, 1]], [30, 15, 15], axis=0)
    study = fastig.compare(
        make_data(0, 60)[0], Y, "mig", baselines=["majority", "random"], **OPTIONS
    )
    assert study.mean("majority", "accuracy") == 0.5
    assert study.mean("majority", "recall").tolist() == [1, 1, 0]


@pytest.mark.parametrize("metric", ["macro_f1", "micro_f1", "accuracy"])
def test_the_verdict_claims_no_difference_on_shuffled_labels(metric):
    for seed in range(4):
        X, Y = make_data(seed)
        shuffled = np.random.default_rng(seed).permutation(Y)
        summary = fastig.compare(X, shuffled, "mig", metric=metric, **OPTIONS).summary()
        assert "better than" not in summary
        assert "worse than" not in summary


def test_a_function_gets_indicator_matrices():
    def compute_hamming_loss(y_true, y_pred):
        return np.mean(y_true != y_pred)

    study = fastig.compare(*make_data(), "mig", metric=compute_hamming_loss, **OPTIONS)
    assert study.lower_is_better
    assert "is better than the majority class" in study.summary()


def test_folds_spread_a_rare_label_and_keep_copies_and_groups_together():
    X, Y = make_data()
    rows, groups = np.r_[:300, :30], np.r_[:330] // 2
    study = fastig.compare(X[rows], Y[rows], "mig", groups=groups, **OPTIONS)
    folds = np.empty(330, int)
    for fold, test in enumerate(study.metadata.tests):
        folds[test] = fold
    assert np.array_equal(folds[:30], folds[300:])
    assert np.array_equal(folds[::2], folds[1::2])
    assert np.ptp(study.values("majority", "support")[:, 3]) <= 2


def test_labels_with_one_row_or_none_give_pooled_scores():
    X, Y = make_data()
    Y = np.column_stack([Y, np.arange(300) == 0, np.zeros(300)])
    study = fastig.compare(X, Y, "mig", **OPTIONS)
    assert study.is_pooled
    assert study.mean(study.best, "recall")[4:].tolist() == [0, 0]
    assert "is better than the majority class" in study.summary()


def test_workers_do_not_warn_of_a_label_without_training_rows():
    def count_warnings():
        with warnings.catch_warnings(record=True) as caught:
            OneVsRestClassifier(MultinomialNB()).fit(np.eye(2), [[1, 0, 0], [0, 1, 0]])
        return len(caught)

    with warnings.catch_warnings(action="always"):
        assert count_warnings() == 1
    assert run_in_subprocess(count_warnings, None) == 0


def test_a_stored_study_loads_and_resumes(study, tmp_path):
    (X, Y), path = make_data(), tmp_path / "study.jsonl"
    study.save(path)
    arguments = {"methods": ["mig", "round-robin"], "output": path, **OPTIONS}
    resumed = fastig.compare(X, pd.DataFrame(Y, columns=LABELS), **arguments)
    for loaded in (fastig.Study.load(path), pickle.loads(pickle.dumps(study)), resumed):
        assert loaded.rows == study.rows
        assert loaded.verdict == study.verdict
    with pytest.raises(fastig.ParameterError, match="other data"):
        fastig.compare(X, pd.DataFrame(Y[:, ::-1], columns=LABELS), **arguments)

    header, result = map(json.loads, path.read_text().splitlines()[:2])
    for codes in ([4], [1, 1]):
        result["trial"]["predicted"][0] = codes
        path.write_text(f"{json.dumps(header)}\n{json.dumps(result)}\n")
        with pytest.raises(ValueError, match=r"line 2: .*predicted"):
            fastig.Study.load(path)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "mae"},
        {"metric": "balanced_accuracy"},
        {"sampling": "over"},
        {"unit": "item", "groups": np.arange(300) // 2},
        {"strata": "length"},
        {"methods": "mrmr"},
        {"methods": "one-vs-neighbor"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_options_that_need_one_class_per_row_are_rejected(options):
    with pytest.raises(fastig.ParameterError, match="multi-label"):
        fastig.compare(*make_data(), **options)
