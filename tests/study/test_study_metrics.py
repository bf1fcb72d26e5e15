"""Studies with ordinal, per-class and function metrics."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import fastig

OPTIONS = {"k": [2, 80], "cv": 3, "classifier": "naive-bayes", "n_jobs": 1}


def compute_mae(y_true, y_pred):
    return np.abs(y_true - y_pred).mean()


@pytest.fixture(scope="module")
def mae_study(X, y):
    return fastig.compare(X, y, ["mig", "df"], metric="mae", **OPTIONS)


def test_mae_agrees_with_cross_val_score(X, y):
    steps, cv = (SelectKBest(chi2, k=40), MultinomialNB()), StratifiedKFold(3)
    study = fastig.compare(X, y, steps[0], classifier=steps[1], cv=cv, metric="mae", n_jobs=1)
    scores = cross_val_score(make_pipeline(*steps), X, y, cv=cv, scoring="neg_mean_absolute_error")
    assert study.values(study.best, "mae") == pytest.approx(-scores)


def test_the_lowest_mae_wins(mae_study, tmp_path):
    study = mae_study
    scores = [mean["mae"] for mean in study.means]
    assert study.lower_is_better
    assert scores == sorted(scores)
    assert study.best == study.cell("mig", k=80) == study.decide(weights={"quality": 1}).best
    assert study.decide(weights={"macro_mae": 1}).best == study.best
    assert 0 <= study.corrected_score - study.mean(study.best, "mae") < 0.05
    assert "(lower is better)" in study.verdict[0]
    assert "is better than the majority class" in study.summary()
    assert study.against_chance(study.best).difference < 0
    study.report(tmp_path / "study.html")
    assert "<th>mae</th>" in (tmp_path / "study.html").read_text()


@pytest.mark.parametrize("metric", ["mae", "macro_mae", "quadratic_kappa", "recall:1", compute_mae])
def test_the_verdict_claims_no_difference_on_shuffled_labels(X, y, metric):
    for seed in range(4):
        shuffled = np.random.default_rng(seed).permutation(y)
        study = fastig.compare(X, shuffled, ["mig", "df"], metric=metric, **OPTIONS)
        assert "better than" not in study.summary()
        assert "worse than" not in study.summary()
    assert study.decide(weights={"quality": 1}).best == study.best


def test_a_loss_and_its_negation_rank_like_the_named_metric(X, y, mae_study):
    for sign in (1, -1):
        study = fastig.compare(
            X, y, ["mig", "df"], metric=lambda *pair, s=sign: s * compute_mae(*pair), **OPTIONS
        )
        assert study.ranked == mae_study.ranked
        assert sign * study.corrected_score == pytest.approx(mae_study.corrected_score, abs=0.01)
        assert "is better than the majority class" in study.summary()
        assert study.decide(weights={"quality": 1}).best == study.best


@pytest.mark.filterwarnings("ignore:An input array is constant")
def test_an_undefined_score_counts_as_chance(X, y):
    study = fastig.compare(X, y, "mig", metric=lambda *pair: stats.pearsonr(*pair)[0], **OPTIONS)
    assert study.mean("majority", "score") == pytest.approx(0, abs=0.02)


def test_a_stored_study_keeps_its_metric_and_class_order(X, y, mae_study, tmp_path):
    levels = np.array(["one", "two", "three", "four", "five"])
    ordered = pd.Categorical(levels[y - 1], levels, ordered=True)
    path = tmp_path / "study.jsonl"
    study = fastig.compare(X, ordered, ["mig", "df"], metric="mae", output=path, **OPTIONS)
    assert study.mean("majority", "mae") == pytest.approx(mae_study.mean("majority", "mae"))
    for loaded in (fastig.Study.load(path), pickle.loads(pickle.dumps(study))):
        assert loaded.summary() == study.summary()


def test_a_stored_study_opens_without_its_function(X, y, tmp_path):
    path = tmp_path / "study.jsonl"
    study = fastig.compare(X, y, "mig", metric=lambda *p: compute_mae(*p), output=path, **OPTIONS)
    for load in (lambda: fastig.Study.load(path), lambda: pickle.loads(pickle.dumps(study))):
        with pytest.warns(UserWarning, match="was a function"):
            assert load().metric == "macro_f1"
    assert fastig.Study.load(path, metric=mean_absolute_error).means == study.means


def test_a_pickle_keeps_a_function_that_is_importable(X, y, monkeypatch):
    study = fastig.compare(X, y, "mig", metric=compute_mae, **OPTIONS)
    stored = pickle.dumps(study)
    assert pickle.loads(stored).means == study.means
    monkeypatch.delitem(globals(), "compute_mae")
    with pytest.warns(UserWarning, match="was a function"):
        assert pickle.loads(stored).metric == "macro_f1"


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("mae", "needs numeric or ordered classes"),
        ("quadratic_kappa", "needs numeric or ordered classes"),
        ("recall:c", r"one of the classes \['a', 'b'\], as in 'recall:a'"),
        ("f1", "'macro_f1'.*'f1:CLASS'"),
        ("mea", "Did you mean 'mae'"),
        (3, "must be one of"),
        (lambda y_true: 1, "function of .y_true, y_pred."),
        (lambda y_true, y_pred: y_true == y_pred, "returned ndarray"),
        (lambda y_true, y_pred: 1, "not 1.0 and 1.0"),
    ],
)
def test_an_invalid_metric_is_rejected_before_any_fit(metric, message, tmp_path):
    with pytest.raises(fastig.ParameterError, match=message):
        fastig.compare(np.eye(20), ["a", "b"] * 10, metric=metric, output=tmp_path / "study.jsonl")
    assert not list(tmp_path.iterdir())
