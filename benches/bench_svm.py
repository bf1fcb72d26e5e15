"""The native SVMs against LIBLINEAR, on the same scaled matrix and one thread each."""

from functools import cache, partial

import numpy as np
import pytest
from liblinear import liblinearutil
from scipy import sparse
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

import fastig
from fastig.models import CLASSIFIERS, LinearSVM
from study_baselines import scale_rows
from support import corpora
from support.optimum import compute_svm_objectives
from timing import format_duration, format_ratio, report_row, time_interleaved

#: Name: corpus, rows sampled.
CORPORA = {
    "clothing": ("womens_clothing", None),
    "hotels": ("tripadvisor_hotels", 10_000),
    "newsgroups": ("20newsgroups_bydate", 10_000),
    "sms": ("sms_spam", None),
    "500 reviews": ("womens_clothing", 500),
}


@cache
def load_counts(name, k):
    """The 1-3-grams of a corpus: the best ``k`` by ``mig``, or all."""
    texts, y = corpora.load_labeled_texts(*CORPORA[name])
    X = fastig.NgramVectorizer(ngram_range=(1, 3), min_count=4).fit_transform(texts)
    if k is not None and k < X.shape[1]:
        X = fastig.Selector("mig", k=k).fit_transform(X, y)
    return sparse.csr_array(X, dtype=float).sorted_indices(), y


def report_fit(benchmark, title, name, fit, baselines, target):
    times = time_interleaved(benchmark, fit, baselines, rounds=7, time_budget=5)
    seconds = times.pop("fastig")
    ratios = {peer: format_ratio(times[peer] / seconds) for peer in times}
    ratios["LinearSVC"] = format_ratio(times["LinearSVC"] / seconds, target)
    report_row(title, {"input": name, "fastig": format_duration(seconds), **ratios})


@pytest.mark.parametrize("name", CORPORA)
@pytest.mark.parametrize("k", [2500, None])
def test_squared_hinge(benchmark, name, k):
    counts, y = load_counts(name, k)
    X, weights = scale_rows(counts), compute_sample_weight("balanced", y)
    model, peer = LinearSVM(n_jobs=1), LinearSVC(tol=0.01, random_state=0)
    # liblinear-multicore takes no row weights, which makes its problem easier.
    problem = liblinearutil.problem(np.unique(y, return_inverse=True)[1], sparse.csr_matrix(X))
    baselines = {
        "LinearSVC": partial(peer.fit, X, y, weights),
        "liblinear-multicore, 2 threads": partial(
            liblinearutil.train, problem, "-s 1 -e 0.01 -B 1 -m 2 -q"
        ),
    }
    target = 1.5 if len(np.unique(y)) == 2 else 5 if k is None else 10
    fit = partial(model.fit, X, y, weights)
    report_fit(benchmark, f"svm fit, k={k or 'all'}", name, fit, baselines, target)
    objective, peer_objective = (compute_svm_objectives(m, X, y, weights) for m in (model, peer))
    assert np.all(objective <= 1.001 * peer_objective)


@pytest.mark.filterwarnings("ignore:Liblinear failed")
@pytest.mark.parametrize("name", CORPORA)
def test_crammer_singer(benchmark, name):
    X, y = load_counts(name, 2500)
    model = CLASSIFIERS["paper"].make_model().set_params(n_jobs=1)
    peer = LinearSVC(C=0.01, multi_class="crammer_singer", fit_intercept=False, tol=0.01)
    baselines = {"LinearSVC": partial(peer.fit, X, y)}
    report_fit(benchmark, "paper fit, k=2500", name, partial(model.fit, X, y), baselines, 3)
    if len(model.classes_) > 2:  # Of two classes, only the difference of the weights is kept.
        assert compute_svm_objectives(model, X, y) <= 1.001 * compute_svm_objectives(peer, X, y)
