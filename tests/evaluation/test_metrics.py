import csv
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import hmean
from sklearn import metrics

from fastig.evaluation.metrics import METRICS, resolve_metric
from fastig.evaluation.records import StudyMetadata
from fastig.evaluation.statistics.class_counts import ClassCounts, Samples
from support import corpora

pytestmark = pytest.mark.filterwarnings("ignore:y_pred contains classes", "ignore:A single label")

CLASSES = np.array([1, 2, 3, 5, 8])


def compute_macro_mae(y_true, y_pred):
    return np.mean([np.abs(y_pred[y_true == c] - c).mean() for c in np.unique(y_true)])


def compute_macro_f_pr(y_true, y_pred):
    scores = metrics.precision_recall_fscore_support(
        y_true, y_pred, average="macro", zero_division=0
    )
    return hmean(scores[:2])


MULTILABEL_ORACLES = {
    "accuracy": metrics.accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro", zero_division=0),
    "micro_f1": partial(metrics.f1_score, average="micro", zero_division=0),
    "macro_f_pr": compute_macro_f_pr,
    **{
        f"{name}:3": partial(
            getattr(metrics, f"{name}_score"), labels=[3], average="macro", zero_division=0
        )
        for name in ("precision", "recall", "f1")
    },
}
ORACLES = MULTILABEL_ORACLES | {
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "mae": metrics.mean_absolute_error,
    "macro_mae": compute_macro_mae,
    "quadratic_kappa": partial(metrics.cohen_kappa_score, labels=range(1, 9), weights="quadratic"),
}


def make_metric(metric, classes, label_sets=None):
    y_true = np.arange(100) % 5
    metadata = StudyMetadata([], list(classes), y_true, [], 1.0, "row", [], label_sets=label_sets)
    return resolve_metric(metric, metadata)


def draw_samples(y_true, rng):
    row_count = y_true.shape[0]
    weights = rng.multinomial(row_count, [1 / row_count] * row_count, 10).T.astype(float)
    return Samples(y_true, 5, np.arange(row_count), weights)


@pytest.mark.parametrize("name", ORACLES)
def test_metrics_of_a_sample_and_its_resamples_agree_with_scikit_learn(name):
    rng, metric = np.random.default_rng(0), make_metric(name, CLASSES.tolist())
    for row_count in (12, 60):
        y_true, y_pred = rng.choice(5, (2, row_count), p=[0.02, 0.03, 0.15, 0.5, 0.3])
        for samples in (Samples(y_true, 5), draw_samples(y_true, rng)):
            actual = metric.compute(ClassCounts(samples, y_pred))
            expected = [
                ORACLES[name](CLASSES[y_true[units]], CLASSES[y_pred[units]])
                for units in map(samples.list_units, range(len(samples.sizes)))
            ]
            assert actual == pytest.approx(expected)


@pytest.mark.parametrize("name", MULTILABEL_ORACLES)
def test_multilabel_metrics_agree_with_scikit_learn(name):
    rng, metric = np.random.default_rng(0), make_metric(name, range(5), sparse.eye_array(5))
    y_true, y_pred = rng.random((2, 40, 5)) < [0, 0.02, 0.1, 0.3, 0.6]
    indicator = sparse.csr_array(y_true)
    for samples in (Samples(indicator, 5), draw_samples(indicator, rng)):
        actual = metric.compute(ClassCounts(samples, sparse.csr_array(y_pred)))
        expected = [
            ORACLES[name](y_true[units], y_pred[units])
            for units in map(samples.list_units, range(len(samples.sizes)))
        ]
        assert actual == pytest.approx(expected)


@pytest.mark.parametrize("is_multilabel", [False, True])
def test_the_chance_score_is_the_score_of_all_pairs_of_rows(is_multilabel):
    rng = np.random.default_rng(0)
    y_true, y_pred = rng.random((2, 30, 5)) < 0.2 if is_multilabel else rng.choice(5, (2, 30))
    convert = sparse.csr_array if is_multilabel else np.asarray
    counts = ClassCounts(Samples(convert(y_true), 5), convert(y_pred), shuffled=True)
    first, second = np.divmod(np.arange(900), 30)
    for name, oracle in (MULTILABEL_ORACLES if is_multilabel else ORACLES).items():
        expected = oracle(y_true[first] + 1 - is_multilabel, y_pred[second] + 1 - is_multilabel)
        actual = make_metric(name, np.arange(5) + 1 - is_multilabel).compute(counts)
        assert actual == pytest.approx([expected], abs=1e-12), name


def test_a_function_has_the_direction_scores_and_chance_scores_of_its_named_metric():
    rng = np.random.default_rng(0)
    y_true, y_pred = rng.choice(5, (2, 2000), p=[0.05, 0.1, 0.15, 0.4, 0.3])
    samples = draw_samples(y_true, rng)
    for name in ("mae", "accuracy"):
        named, function = (make_metric(each, CLASSES.tolist()) for each in (name, ORACLES[name]))
        assert function.lower_is_better == named.lower_is_better == (name == "mae")
        for shuffled, tolerance in ((False, 1e-12), (True, 0.01)):
            counts = ClassCounts(samples, y_pred, shuffled)
            assert function.compute(counts) == pytest.approx(named.compute(counts), abs=tolerance)


def average_classes(name, precision, recall):
    counts = SimpleNamespace(precision=precision, recall=recall, macro_class_count=len(recall))
    return METRICS[name].compute(counts)


def test_the_two_macro_averages_differ():
    scores = np.array([[0, 37.50, 69.45, 65.19], [0, 2.26, 78.62, 67.06]])
    assert average_classes("macro_f_pr", *scores) == pytest.approx(39.78, abs=0.005)
    assert average_classes("macro_f1", *scores) == pytest.approx(36.03, abs=0.005)


@pytest.mark.parametrize("table", [2, 4, 6, 7])
def test_macro_f_pr_matches_the_published_tables(table):
    with corpora.get_path(f"../reference/skewed_sentiment_table{table}.csv").open() as lines:
        rows = list(csv.DictReader(lines))
    assert rows
    for row in rows:
        scores = np.array([[row[side + c] for c in "1234"] for side in "pr"], float)
        # The inputs and the result are each printed to two decimals.
        expected = pytest.approx(float(row["macro_f"]), abs=0.01)
        assert average_classes("macro_f_pr", *scores) == expected


def test_all_wrong_is_zero():
    counts = ClassCounts(Samples(np.array([0, 1]), 2), np.array([1, 0]))
    for name in ("accuracy", "macro_f1", "macro_f_pr"):
        assert METRICS[name].compute(counts) == 0
