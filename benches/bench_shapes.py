"""Shapes, containers and options that were not used for tuning, each against its baseline."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import fastig
import inputs
import recipes
from support import corpora
from timing import format_duration, format_ratio, report_row, time_interleaved

K = 2500


def add_row(title, job, times):
    speed_up = format_ratio(times["baseline"] / times["fastig"], 1)
    report_row(
        title, {"job": job, "fastig": format_duration(times["fastig"]), "speed-up": speed_up}
    )


def resplit_rows(X, y, row_nnz):
    """The same values in rows of another length."""
    indptr = np.append(np.arange(0, X.nnz, row_nnz), X.nnz).astype(np.int32)
    X = sparse.csr_array((X.data, X.indices, indptr), (len(indptr) - 1, X.shape[1]), copy=True)
    X.sum_duplicates()
    return X, np.resize(y, X.shape[0])


def use_int64_indices(X, y):
    X = X.copy()
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X, y


def insert_stored_zeros(X, y):
    X = X.copy()
    X.data[::7] = 0
    return X, y


MATRICES = {
    "3 values per row": lambda X, y: resplit_rows(X, y, 3),
    "20,000 values per row": lambda X, y: resplit_rows(X, y, 20_000),
    "64-bit indices": use_int64_indices,
    "stored zeros": insert_stored_zeros,
    "bool": lambda X, y: (X > 0, y),
    "COO": lambda X, y: (X.tocoo(), y),
    "CSC, 100 classes": lambda X, y: (X.tocsc(), np.arange(len(y)) % 100),
    "10,000 classes": lambda X, y: (X, np.arange(len(y)) % 10_000),
    "a dense data frame": lambda X, y: (pd.DataFrame(X[:, :2000].toarray()), y),
}


@pytest.mark.parametrize("shape", MATRICES)
def test_matrices(benchmark, shape):
    X, y = MATRICES[shape](*inputs.load_matrix("clothing"))
    k = min(K, X.shape[1] // 2)

    def run_recipe():
        plain = X.to_numpy() if isinstance(X, pd.DataFrame) else X.tocsr() if shape == "COO" else X
        return recipes.rank(plain, y, "mig", k)[1]

    assert_allclose(fastig.rank(X, y, k=k).scores, run_recipe(), rtol=1e-6, atol=1e-12)
    times = time_interleaved(
        benchmark, lambda: fastig.rank(X, y, k=k), {"baseline": run_recipe}, rounds=5
    )
    add_row("rank on clothing's matrix, against the scipy recipe", shape, times)


def test_term_strength(benchmark):
    X, y = (part[:5000] for part in inputs.load_matrix("clothing"))

    def score_with_scipy():
        cosines = np.triu(cosine_similarity(X), k=1)
        pair_count = 15 * len(y) // 2
        first, second = np.nonzero(
            cosines >= np.partition(cosines.ravel(), -pair_count)[-pair_count]
        )
        present = sparse.csr_array(X > 0)
        in_either = np.bincount(np.r_[first, second], minlength=len(y)) @ present
        return 2 * present[first].multiply(present[second]).sum(axis=0) / np.maximum(in_either, 1)

    def score_with_fastig():
        return fastig.score(X, y, "term-strength")

    # Rounding may break a tie at the similarity threshold differently.
    assert np.mean(np.isclose(score_with_fastig(), score_with_scipy(), atol=0.01)) > 0.999
    times = time_interleaved(benchmark, score_with_fastig, {"baseline": score_with_scipy}, rounds=5)
    add_row("score on 5,000 rows, against cosine_similarity and scipy", "term-strength", times)


def resplit_texts(texts, size):
    joined = " ".join(texts)
    return [joined[start : start + size] for start in range(0, len(joined), size)]


TEXTS = {
    "20 characters per document": (lambda texts: resplit_texts(texts, 20), {}),
    "1 MB per document": (lambda texts: resplit_texts(texts, 10**6), {}),
    "pandas": (pd.Series, {}),
    "polars": (pl.Series, {}),
    "Arrow": (pa.array, {}),
    "character 2-4-grams": (list, {"analyzer": "char_wb", "ngram_range": (2, 4)}),
    "1-5-grams, unpruned": (list, {"ngram_range": (1, 5)}),
    "max_features, stop words": (list, {"max_features": 5000, "stop_words": "english"}),
}


@pytest.mark.parametrize("shape", TEXTS)
def test_texts(benchmark, shape):
    transform, options = TEXTS[shape]
    options = {"ngram_range": (1, 2)} | options
    texts = transform(corpora.load_labeled_texts("20newsgroups_bydate", 3000)[0])
    baseline_texts, matrices = texts.to_pylist() if shape == "Arrow" else texts, {}
    candidate = fastig.NgramVectorizer(tokenizer="sklearn", **options)
    times = time_interleaved(
        benchmark,
        lambda: matrices.update(fastig=candidate.fit_transform(texts)),
        {
            "baseline": lambda: matrices.update(
                baseline=CountVectorizer(**options).fit_transform(baseline_texts)
            )
        },
        rounds=5,
        time_budget=2,
    )
    # Ties at rank max_features may be broken differently, which does not change the sum.
    assert matrices["fastig"].sum() == matrices["baseline"].sum()
    add_row("fit_transform on 3,000 newsgroup posts, against CountVectorizer", shape, times)


@pytest.mark.parametrize("name", ["small", "clothing"])
def test_a_pipeline(benchmark, name):
    (texts, y), options = inputs.load_texts(name), inputs.INPUTS[name][2]
    vectorizer = fastig.NgramVectorizer(tokenizer="sklearn", **options)
    candidate = make_pipeline(vectorizer, fastig.Selector("chi2", k=K), MultinomialNB())
    baseline = make_pipeline(CountVectorizer(**options), SelectKBest(chi2, k=K), MultinomialNB())
    baselines = {"baseline": lambda: baseline.fit(texts, y).predict(texts)}
    times = time_interleaved(
        benchmark,
        lambda: candidate.fit(texts, y).predict(texts),
        baselines,
        rounds=5,
        time_budget=3,
    )
    add_row("fit and predict with naive Bayes, against scikit-learn's own steps", name, times)


def test_ten_times_the_text(benchmark):
    (texts, y), rows = corpora.load_labeled_texts("tripadvisor_hotels", 150_000), 15_000
    tenth = {"tenth": lambda: fastig.rank(texts[:rows], y[:rows], k=K)}
    times = time_interleaved(benchmark, lambda: fastig.rank(texts, y, k=K), tenth, rounds=3)
    row = {
        "15,000 reviews": format_duration(times["tenth"]),
        "150,000": format_duration(times["fastig"]),
    }
    report_row("text to ranking", row | {"growth": format_ratio(times["fastig"] / times["tenth"])})
