"""Term strength: how often a feature of one document recurs in the most similar documents."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastig._validation.canonical import to_canonical_csr

# A larger matrix is sampled, since time is quadratic in the number of rows.
_MAX_ROWS = 10_000
# The number of cosines, or of nonzeros of paired rows, that are in memory at once.
_BLOCK_SIZE = 2**21
# A sparse product is quadratic in a column's frequency, so frequent columns use dense BLAS.
_MIN_DENSE_FRACTION = 0.06
_MAX_DENSE_COLUMNS = 512
# Cosines closer than this differ only by rounding.
_TOLERANCE = 1e-10

type Pairs = NDArray[np.intp]
"""Row indices of shape (2, pair count), with each unordered pair once."""


def compute_term_strength(
    X: sparse.csr_array, threshold: float | None, neighbors: int, seed: int
) -> NDArray[np.float64]:
    """Score each column of a validated matrix, without labels.

    Among the ordered pairs of related rows whose first row has the feature, the score is the
    fraction whose second row has it too; 0 if there are none. Rows are related if their cosine
    exceeds ``threshold``. Without one, the most similar pairs are related: ``neighbors`` per row on
    average, plus any that tie with the last. Rows with no common feature are never related.
    """
    if X.shape[0] > _MAX_ROWS:
        X = X[np.sort(np.random.default_rng(seed).choice(X.shape[0], _MAX_ROWS, replace=False))]
    X = to_canonical_csr(X)

    scores = np.zeros(X.shape[1])
    # A column with one nonzero affects that row's norm, but no dot product and no score.
    shared = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]) > 1)
    if len(shared):
        normalized = _normalize_rows(X)[:, shared]
        related = (
            _find_closest_pairs(normalized, -(-X.shape[0] * neighbors // 2))
            if threshold is None
            else _find_pairs_above(normalized, threshold + _TOLERANCE)
        )
        scores[shared] = _compute_recurrence_rates(X[:, shared].astype(bool), related)
    return scores


def _normalize_rows(X: sparse.csr_array) -> sparse.csr_array:
    row_nnz = np.diff(X.indptr)
    # hypot neither overflows nor underflows, as a sum of squares can.
    norms = np.hypot.reduceat(X.data, X.indptr[:-1][row_nnz > 0])
    values = X.data / np.repeat(norms, row_nnz[row_nnz > 0])
    return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape)


def _iterate_cosine_blocks(
    normalized: sparse.csr_array,
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Yield column blocks of the strictly lower triangle, each from ``[start, start]``."""
    n_rows = normalized.shape[0]
    frequency = np.bincount(normalized.indices, minlength=normalized.shape[1])
    by_frequency = np.argsort(-frequency, kind="stable")
    n_dense = min(int(np.sum(frequency > _MIN_DENSE_FRACTION * n_rows)), _MAX_DENSE_COLUMNS)
    dense_part, sparse_part = (
        normalized[:, by_frequency[:n_dense]].toarray(),
        normalized[:, by_frequency[n_dense:]],
    )
    step = max(_BLOCK_SIZE // n_rows, 1)
    for start in range(0, n_rows, step):
        rows = slice(start, start + step)
        cosines = dense_part[start:] @ dense_part[rows].T
        cosines += (sparse_part[start:] @ sparse_part[rows].T).toarray()
        cosines[:step] = np.tril(cosines[:step], k=-1)
        yield start, cosines


def _find_pairs_above(normalized: sparse.csr_array, threshold: float) -> Iterator[Pairs]:
    for start, cosines in _iterate_cosine_blocks(normalized):
        yield start + np.array(np.nonzero(cosines > threshold))


def _find_closest_pairs(normalized: sparse.csr_array, pair_count: int) -> Iterable[Pairs]:
    """Return the ``pair_count`` most similar pairs, and those that tie with the last."""
    pairs, values = np.empty((2, 0), dtype=np.intp), np.empty(0)
    threshold, has_excess_ties = _TOLERANCE, False
    for start, cosines in _iterate_cosine_blocks(normalized):
        indices = np.flatnonzero(cosines > threshold)
        values = np.concatenate([values, cosines.ravel()[indices]])
        pairs = np.hstack([pairs, start + np.array(np.unravel_index(indices, cosines.shape))])
        if len(values) > pair_count:
            order = np.argpartition(values, -pair_count)
            threshold = max(values[order[-pair_count]] - _TOLERANCE, _TOLERANCE)
            kept = np.flatnonzero(values > threshold)
            if len(kept) > pair_count + _BLOCK_SIZE:
                kept, has_excess_ties = order[-pair_count:], True
            pairs, values = pairs[:, kept], values[kept]
    # The number of ties can be quadratic in the rows, so an excess is streamed in a second pass.
    return _find_pairs_above(normalized, threshold) if has_excess_ties else [pairs]


def _compute_recurrence_rates(
    present: sparse.csr_array, related: Iterable[Pairs]
) -> NDArray[np.float64]:
    n_rows, n_columns = present.shape
    row_nnz = np.diff(present.indptr)
    joint_counts, degrees = np.zeros(n_columns), np.zeros(n_rows)
    for pairs in related:
        degrees += np.bincount(pairs.ravel(), minlength=n_rows)
        batch = np.cumsum(row_nnz[pairs].sum(axis=0)) // _BLOCK_SIZE
        for start, end in pairwise([*np.unique(batch, return_index=True)[1], len(batch)]):
            first, second = pairs[:, start:end]
            overlap = present[first].multiply(present[second])
            joint_counts += np.bincount(overlap.indices, minlength=n_columns)
    return np.asarray(2 * joint_counts / np.maximum(degrees @ present, 1))
