"""The verdict and pooled scores, on splits where a mean over folds would mislead."""

import numpy as np
import pytest
from scipy import stats
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import f1_score, recall_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import fastig
from fastig.evaluation.grid import Cell
from fastig.evaluation.records import FoldResult, PredictionResult, SelectedFeatures, StudyMetadata
from fastig.evaluation.verdict import format_table


def make_noise(rows, seed=0):
    return np.random.default_rng(seed).poisson(0.5, (rows, 50))


@pytest.mark.parametrize("metric", ["macro_f1", "accuracy"])
def test_leaving_one_out_finds_a_signal_and_none_in_noise(metric):
    X, y = make_noise(40), np.arange(40) % 2
    options = {"methods": "mig", "k": 5, "cv": LeaveOneOut(), "metric": metric}
    assert "better than" not in fastig.compare(X, y, **options).summary()
    X[:, :2] += 5 * np.eye(2, dtype=int)[y]
    assert "better than" in fastig.compare(X, y, **options).verdict[2]


def test_majority_score_is_pooled_in_leave_one_out():
    y = np.arange(40) < 36
    study = fastig.compare(make_noise(40), y, "mig", k=5, cv=LeaveOneOut())
    expected = f1_score(y, np.ones(40, bool), average="macro")
    assert study.mean("majority", "macro_f1") == pytest.approx(expected)


def test_a_class_that_one_fold_lacks_is_scored_on_all_predictions(tmp_path):
    X, y, groups = make_noise(120), np.arange(120) % 2, np.arange(120) // 30
    y[:90:10] = 2
    X[:, :3] += np.eye(3, dtype=int)[y]
    steps, options = (SelectKBest(chi2, k=5), MultinomialNB()), {"cv": GroupKFold(4)}
    study = fastig.compare(X, y, steps[0], classifier=steps[1], groups=groups, **options)
    y_pred = cross_val_predict(make_pipeline(*steps), X, y, groups=groups, **options)
    [mean] = [mean for mean in study.means if mean["method"] == "SelectKBest"]
    assert mean["macro_f1"] == pytest.approx(f1_score(y, y_pred, average="macro"))
    assert list(mean["recall"].values()) == pytest.approx(recall_score(y, y_pred, average=None))
    difference = mean["macro_f1"] - study.mean("majority", "macro_f1")
    assert study.t_test(study.best, "majority").difference == pytest.approx(difference)
    study.report(tmp_path / "study.html")
    assert "pooled" in (tmp_path / "study.html").read_text()


def test_pseudo_values_of_accuracy_equal_the_fold_scores():
    study = fastig.compare(
        make_noise(40),
        np.arange(40) % 2,
        "mig",
        k=5,
        cv=LeaveOneOut(),
        metric="accuracy",
        classifier="naive-bayes",
        n_jobs=1,
    )
    assert study.is_pooled
    expected = study.values(study.best, "accuracy")
    assert study._compute_fold_scores(study.best) == pytest.approx(expected)


def claims_difference(study):
    return any("better than" in line or "worse than" in line for line in study.verdict)


def make_random_study(seed, fold_count, copy_count=1, skill=0.0):
    """40 random cells with different class rates. The first knows ``skill`` of the labels."""
    rng = np.random.default_rng(seed)
    blocks = np.tile(np.arange(200), copy_count)
    y = rng.choice(3, 200, p=[0.6, 0.3, 0.1])
    tests = [np.flatnonzero(blocks % fold_count == fold) for fold in range(fold_count)]
    cells = [*(Cell("mig", k) for k in range(1, 41)), Cell("none"), Cell("majority")]
    guesses = [rng.choice(3, 200, p=rng.dirichlet([4, 2, 1])) for _ in cells[1:]] + [0 * y]
    guesses[0] = np.where(rng.random(200) < skill, y, guesses[0])
    fold_results = [
        FoldResult(
            cell,
            fold,
            SelectedFeatures(1, 99),
            PredictionResult(y_pred[blocks[test]], True, 0.0, 0.0),
        )
        for cell, y_pred in zip(cells, guesses, strict=True)
        for fold, test in enumerate(tests)
    ]
    metadata = StudyMetadata(cells, [0, 1, 2], y[blocks], tests, 400.0, "row", [], blocks)
    return fastig.Study(metadata, fold_results, "macro_f1")


def test_40_guessing_cells_do_not_differ_and_the_correction_removes_the_winners_lead():
    studies = [make_random_study(seed, 1, copy_count=3) for seed in range(20)]
    assert sum(map(claims_difference, studies)) <= 1
    winner = np.mean([study.mean(study.best, "macro_f1") for study in studies])
    chance = np.mean([study.bootstrap.chance_scores[study.best] for study in studies])
    assert winner > chance + 0.05
    assert np.mean([study.corrected_score for study in studies]) == pytest.approx(chance, abs=0.02)


@pytest.mark.parametrize("fold_count", [1, 2])
def test_one_skilled_cell_among_40_is_found(fold_count):
    study = make_random_study(0, fold_count, skill=0.7)
    assert all("is better than" in sentence for sentence in study.verdict[1:4])
    assert study.corrected_score == pytest.approx(study.mean(study.best, "macro_f1"), abs=0.002)
    assert f"{study.corrected_score:.3f}" in study.verdict[4]


@pytest.mark.parametrize("splitting", [{"cv": 3}, {"cv": "2:1"}, {"cv": 2, "repeats": 2}], ids=str)
def test_fitted_cells_do_not_differ_on_noise(splitting):
    options = {"methods": ["mig", "chi2"], "k": [3, 20], "classifier": "naive-bayes", "n_jobs": 1}
    y = np.arange(120) % 4 == 0
    studies = (
        fastig.compare(make_noise(120, seed), y, **options, **splitting) for seed in range(10)
    )
    assert not any(map(claims_difference, studies))


def test_one_split_tests_the_metric_of_the_study():
    y = np.repeat([0, 1, 2], [2400, 300, 300])
    X = make_noise(3000)
    X[:, :3] += np.eye(3, dtype=int)[y]
    study = fastig.compare(X, y, "mig", k=50, cv="2:1", classifier=MultinomialNB(fit_prior=False))
    assert study.mean("mig", "accuracy") < study.mean("majority", "accuracy") - 0.05
    assert "better than the majority class" in study.verdict[2]


def test_the_bootstrap_of_accuracy_agrees_with_mcnemar():
    study = make_random_study(3, 1)
    study = fastig.Study(study.metadata, study._fold_results.values(), "accuracy")
    for other in study.selections[1::5]:
        first, second, _ = study.mcnemar(study.best, other)
        expected = 2 * stats.norm.sf((first - second) / np.sqrt(first + second))
        assert study.bootstrap.test_winner([study.best, other]) == pytest.approx(expected, abs=0.03)


def test_the_table_aligns_wide_characters():
    assert format_table([], [["好评", "1"], ["abc", "好"]]) == "好评   1\nabc   好"


def test_two_folds_give_no_significant_difference_on_noise():
    options = {"methods": "mig", "k": [5, 10], "cv": 2, "metric": "accuracy"}
    studies = [
        fastig.compare(make_noise(60, seed), np.arange(60) % 2, **options) for seed in range(40)
    ]
    text = "".join(study.summary() for study in studies)
    assert "better than" not in text
    assert "p < 0.001" not in text


def test_a_perfect_classifier_beats_the_majority():
    y = np.arange(60) % 2
    study = fastig.compare(np.eye(2)[y], y, "mig", k=2)
    assert "better than the majority class (0.333; p < 0.001)" in study.verdict[2]


@pytest.mark.parametrize("seed", range(5))
def test_pooled_folds_give_no_significant_difference_on_noise(seed):
    X, groups = np.random.default_rng(seed).random((120, 40)) < 0.3, np.arange(120) // 10
    options = {"groups": groups, "cv": LeaveOneGroupOut(), "classifier": "naive-bayes"}
    study = fastig.compare(X, groups % 3, "mig", k=[2, 15], n_jobs=1, **options)
    assert not any("better than" in sentence for sentence in study.verdict)
