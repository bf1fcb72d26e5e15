import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

import fastig
from fastig.scoring import term_strength
from support import corpora
from support.noncanonical_matrices import to_noncanonical_csr


def compute_scores(X, threshold=None, neighbors=15, seed=0):
    return term_strength.compute_term_strength(X, threshold, neighbors, seed)


def compute_strength_by_brute_force(dense, threshold=None, neighbors=15):
    cosines = cosine_similarity(dense).round(9)
    np.fill_diagonal(cosines, 0)
    if threshold is None:
        last = np.sort(cosines, axis=None)[::-1][: len(dense) * neighbors][-1]
        related = (cosines >= last) & (cosines > 0)
    else:
        related = cosines > threshold
    first, second = (dense[rows] > 0 for rows in np.nonzero(related))
    return (first & second).sum(axis=0) / np.maximum(first.sum(axis=0), 1)


@pytest.mark.parametrize("block_size", [50, 2**21])
@pytest.mark.parametrize("shape", [(1, 3), (2, 3), (70, 3), (61, 200)])
@pytest.mark.parametrize(
    "options",
    [{}, {"neighbors": 1}, {"neighbors": 500}, *({"threshold": t} for t in (0, 0.5, 1))],
    ids=str,
)
def test_agrees_with_brute_force(block_size, shape, options, monkeypatch):
    monkeypatch.setattr(term_strength, "_BLOCK_SIZE", block_size)
    dense = np.random.default_rng(0).poisson(1 / np.arange(1, shape[1] + 1), shape)
    actual = compute_scores(to_noncanonical_csr(dense), **options)
    np.testing.assert_array_equal(actual, compute_strength_by_brute_force(dense, **options))


def test_agrees_with_brute_force_on_real_text():
    X = CountVectorizer().fit_transform(corpora.load_labeled_texts("sms_spam", 1600)[0])
    actual = compute_scores(sparse.csr_array(X))
    np.testing.assert_array_equal(actual, compute_strength_by_brute_force(X.toarray()))


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_known_values_at_any_scale(scale):
    X = sparse.csr_array(scale * np.array([[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]]))
    # Row 1 is related to rows 0 and 2, whose own cosine is only 0.5.
    assert compute_scores(X, threshold=0.5).tolist() == [2 / 3, 1, 2 / 3, 0]


def test_a_large_corpus_is_sampled(monkeypatch):
    monkeypatch.setattr(term_strength, "_MAX_ROWS", 60)
    dense = np.random.default_rng(0).poisson(0.3, (500, 20))
    sample = np.random.default_rng(4).choice(500, 60, replace=False)
    actual = compute_scores(to_noncanonical_csr(dense), seed=4)
    np.testing.assert_array_equal(actual, compute_strength_by_brute_force(dense[sample]))


def test_memory_stays_bounded_when_all_rows_tie(monkeypatch):
    monkeypatch.setattr(term_strength, "_BLOCK_SIZE", 2**14)
    X = sparse.csr_array(np.ones((2000, 2)))
    tracemalloc.start()
    scores = compute_scores(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores.tolist() == [1, 1]
    assert peak < 2 * 2000**2


@pytest.mark.parametrize("option", [{"threshold": 2}, {"neighbors": 0}], ids=str)
def test_invalid_options_are_rejected(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        fastig.TermStrength(**option)
