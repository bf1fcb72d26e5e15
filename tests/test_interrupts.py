"""SIGINT interrupts long calls. Uninterrupted, each takes several times the permitted latency."""

import numpy as np
import pytest
from scipy import sparse

import fastig
from fastig.text import Ngrams
from support import matrices
from support.interrupts import assert_interrupted

pytestmark = pytest.mark.parametrize("n_jobs", [1, 2])


def test_sigint_interrupts_scoring(n_jobs):
    counts = fastig.count(sparse.eye_array(200_000, format="csr"), np.arange(200_000))
    with assert_interrupted("compute_scores"):
        fastig.score(counts, method="bns", n_jobs=n_jobs)
    assert fastig.rank(counts, k=1).indices[0] == 0


@pytest.mark.parametrize("method", ["lasso", "svm"])
def test_sigint_interrupts_a_linear_method(method, n_jobs):
    X, y = matrices.make_large(n_rows=100_000, n_classes=2000, row_nnz=10)
    with assert_interrupted("fit_linear"):
        fastig.score(X, y, method, n_jobs=n_jobs)


def test_sigint_interrupts_crammer_singer(n_jobs):
    X, y = matrices.make_large(n_rows=100_000, n_classes=100, row_nnz=10)
    model = fastig.models.LinearSVM(100, multi_class="crammer_singer", tol=1e-9, n_jobs=n_jobs)
    with assert_interrupted("fit_linear"):
        model.fit(X, y)


def test_sigint_interrupts_a_transform(n_jobs):
    vocabulary = ["a" * 99 + "b"]
    ngrams = Ngrams(analyzer="char", ngram_range=(100, 100), vocabulary=vocabulary, n_jobs=n_jobs)
    corpus = ngrams.tokenize(["a" * 1_000_000]).take([0] * 30)
    with assert_interrupted("transform"):
        ngrams.transform(corpus)


def test_sigint_interrupts_brown_clustering(n_jobs):
    words = np.random.default_rng(0).integers(5000, size=(2000, 50))
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    with assert_interrupted("fit"):
        Ngrams(brown_clusters=1000, n_jobs=n_jobs).fit(texts)
