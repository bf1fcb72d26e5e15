"""``TextClassifier`` against TF-IDF logistic regression and fastText."""

from functools import partial

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fastig
from classifier_quality import split_words, train_fasttext
from support import corpora
from timing import format_duration, format_ratio, report_row, time_interleaved

#: Name: corpus, rows sampled.
CORPORA = {
    "clothing": ("womens_clothing", None),
    "instruments": ("amazon_musical_instruments", None),
    "500 reviews": ("amazon_musical_instruments", 500),
}


def make_baseline():
    return make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    )


def report_times(job, name, times, targets):
    row = {"input": name, "fastig": format_duration(times["fastig"])}
    row |= {peer: format_ratio(times[peer] / times["fastig"], targets[peer]) for peer in targets}
    report_row(f"TextClassifier, {job}", row)


@pytest.mark.parametrize("name", CORPORA)
def test_fit(benchmark, name, tmp_path):
    texts, y = corpora.load_labeled_texts(*CORPORA[name])
    model, baseline = fastig.TextClassifier(), make_baseline()
    baselines = {
        "logistic": partial(baseline.fit, texts, y),
        "fastText": partial(train_fasttext, split_words(texts), y, tmp_path),
    }
    times = time_interleaved(benchmark, partial(model.fit, texts, y), baselines, rounds=3)
    report_times("fit", name, times, {"logistic": 6, "fastText": 2})


@pytest.mark.parametrize(("batch_size", "target"), [(1, 20), (5000, 15)])
def test_predict(benchmark, batch_size, target):
    texts, y = corpora.load_labeled_texts("womens_clothing", 15_000)
    batches = [texts[row : row + batch_size] for row in range(10_000, 10_500, batch_size)]

    def make_runner(model):
        model.fit(texts[:10_000], y[:10_000])
        return lambda: [model.predict(batch) for batch in batches]

    baselines = {"logistic": make_runner(make_baseline())}
    times = time_interleaved(benchmark, make_runner(fastig.TextClassifier()), baselines)
    report_times("predict", f"{len(batches)} x {batch_size} texts", times, {"logistic": target})
