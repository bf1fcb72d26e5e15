"""Optimized SciPy implementations: the fastest baseline for the engine.

A float32 presence matrix shares X's indices, one product with the class indicators counts it, and
the formulas are vectorized, with x ln x from a table.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse, special


def count_table(X, y, weights=None):
    """Class by feature counts, and the size of each class as a column."""
    classes, codes = np.unique(y, return_inverse=True)
    dtype = np.float32 if weights is None else np.float64
    row_weights = np.ones(len(codes), dtype) if weights is None else weights
    members = sparse.csr_array((row_weights, (codes, np.arange(len(codes)))))
    if sparse.issparse(X):
        present = type(X)(((X.data > 0).astype(dtype), X.indices, X.indptr), shape=X.shape)
    else:
        present = (X > 0).astype(dtype)
    if len(classes) <= 8 or not sparse.issparse(X):
        A = np.ascontiguousarray((present.T @ members.T.toarray()).T)
    else:
        A = members @ present
        A = A.toarray() if len(classes) <= 100 else sparse.csr_array(A)
    sizes = np.bincount(codes, weights)[:, None]
    return A, sizes


def _make_x_ln_x(n):
    if n.dtype.kind == "f":
        return lambda x: special.xlogy(x, np.maximum(x, 1e-300))
    counts = np.arange(n.sum() + 1)
    return special.xlogy(counts, counts).take


def _compute_margins(A, n):
    return A.sum(axis=0, dtype=np.float64), float(n.sum())


def _divide_or_keep(dividend, divisor):
    return dividend / np.where(divisor > 0, divisor, 1)


def _compute_gain(A, n):
    """N times the information gain, and N times the entropy of presence."""
    L, N, kind = _make_x_ln_x(n), n.sum(), np.intp if n.dtype.kind == "i" else float
    if sparse.issparse(A):
        a, size = A.data.astype(kind), np.repeat(n[:, 0], np.diff(A.indptr))
        class_terms = np.bincount(A.indices, L(a) + L(size - a) - L(size), A.shape[1])
    else:
        class_terms = np.zeros(A.shape[1])
        for row, size in zip(A, n[:, 0], strict=True):
            if kind is float:
                class_terms += L(row) + L(size - row) - L(size)
            else:
                a = np.arange(size + 1)
                class_terms += (L(a) + L(size - a) - L(size)).take(row.astype(kind))
    df = A.sum(axis=0).astype(kind)
    presence = L(N) - L(df) - L(N - df)
    return class_terms + presence, presence


def score_mig(A, n):
    return _compute_gain(A, n)[0] / n.sum()


def score_gain_ratio(A, n):
    return _divide_or_keep(*_compute_gain(A, n))


def score_su(A, n):
    gain, presence = _compute_gain(A, n)
    return 2 * gain / (presence + n.sum() * special.entr(n / n.sum()).sum())


def score_chi2(A, n):
    df, N = _compute_margins(A, n)
    squares = (1 / n[:, 0]) @ np.square(A, dtype=np.float64)
    return _divide_or_keep((squares - df * df / N) * N * N, df * (N - df))


def score_dfs(A, n):
    df, N = _compute_margins(A, n)
    terms = (a / (2 - a / size + (df - a) / (N - size)) for a, size in zip(A, n, strict=True))
    return _divide_or_keep(sum(terms), df)


def score_gini(A, n):
    squares = np.square(A, dtype=np.float64)
    return _divide_or_keep(
        (1 / n[:, 0] ** 2) @ np.square(squares, out=squares), _compute_margins(A, n)[0] ** 2
    )


def _smooth_counts(A, n):
    (df, N), prior = _compute_margins(A, n), n / n.sum()
    a, b = A + prior, df - A + (1 - prior)
    return a, b, n + 2 * prior - a, N - n + 2 * (1 - prior) - b


def score_cdm(A, n):
    a, b, c, d = _smooth_counts(A, n)
    return np.abs(np.log(a * (b + d) / (b * (a + c)))).sum(axis=0)


def score_bns(A, n):
    df, N = _compute_margins(A, n)
    tpr, fpr = ((rate).clip(0.0005, 0.9995) for rate in (A / n, (df - A) / (N - n)))
    return np.abs(special.ndtri(tpr) - special.ndtri(fpr)).max(axis=0)


def score_odds_ratio(A, n):
    a, b, c, d = _smooth_counts(A, n)
    return np.log(np.where(A > 0, a * d / (b * c), 0).max(axis=0))


def score_pmi(A, n):
    df, N = _compute_margins(A, n)
    return np.log((A / n).max(axis=0) * N / df)


def score_cpd(A, n):
    return 2 * A.max(axis=0) / _compute_margins(A, n)[0] - 1


def _compute_ppd(A, n):
    df, V = _compute_margins(A, n)[0], A.shape[1]
    class_size, rest_size = (np.count_nonzero(has, axis=1)[:, None] + V for has in (A, df > A))
    return A / class_size - (df - A) / rest_size


def score_cppd(A, n):
    df, N = _compute_margins(A, n)
    return (_compute_ppd(A, n) - (df >= 2 * A) * (2 * N / A.shape[1])).max(axis=0)


def score_z(A, n):
    df, N = _compute_margins(A, n)
    return _divide_or_keep(
        ((A - n * (df / N)) / np.sqrt(n)).max(axis=0), np.sqrt(df / N * (1 - df / N))
    )


SCORES = {
    "mig": score_mig,
    "chi2": score_chi2,
    "dfs": score_dfs,
    "gini": score_gini,
    "df": lambda A, n: _compute_margins(A, n)[0],
    "gain-ratio": score_gain_ratio,
    "su": score_su,
    "cdm": score_cdm,
    "bns": score_bns,
    "odds-ratio": score_odds_ratio,
    "pmi": score_pmi,
    "cpd": score_cpd,
    "ppd": lambda A, n: _compute_ppd(A, n).max(axis=0),
    "cppd": score_cppd,
    "z-score": score_z,
}


def sort_top_k(scores, k):
    """The top ``k`` columns, by a stable sort."""
    return np.argsort(-scores, kind="stable")[:k]


def partition_top_k(scores, k):
    """Like :func:`sort_top_k`, but sorts only the scores that reach the k-th largest."""
    if k is None or k >= len(scores):
        return sort_top_k(scores, k)
    candidates = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    return candidates[sort_top_k(scores[candidates], k)]


def rank(X, y, method, k, weights=None, top=sort_top_k):
    """The best columns and their scores."""
    scores = SCORES[method](*count_table(X, y, weights))
    columns = top(scores, k)
    return columns, scores[columns]


def _merge_rankings(subtasks, k):
    lists = [(top, scores[top]) for scores in subtasks for top in [partition_top_k(scores, k)]]
    columns, scores = (np.concatenate(parts) for parts in zip(*lists, strict=True))
    columns = columns[np.lexsort((columns, -scores, np.tile(np.arange(k), len(lists))))]
    return columns[np.sort(np.unique(columns, return_index=True)[1])[:k]]


def _score_against_rest(A, n):
    df = A.sum(axis=0)
    for a, size in zip(A, n, strict=True):
        yield score_mig(np.stack([df - a, a]), np.stack([n.sum() - size, size]))


def _select_round_robin(A, n, classes):
    lists = [iter(partition_top_k(s, len(classes)).tolist()) for s in _score_against_rest(A, n)]
    taken = {}
    for turn in classes:
        taken[next(column for column in lists[turn] if column not in taken)] = None
    return np.array(list(taken))


def select_features(X, y, strategy, k):
    """The columns that a strategy chooses by information gain."""
    A, n = count_table(X, y)
    if strategy == "binary":
        halves = [0, (len(n) + 1) // 2]
        return partition_top_k(score_mig(np.add.reduceat(A, halves), np.add.reduceat(n, halves)), k)
    if strategy == "one-vs-all":
        return _merge_rankings(_score_against_rest(A, n), k)
    if strategy == "one-vs-neighbor":
        return _merge_rankings(
            (score_mig(A[a : b + 1], n[a : b + 1]) for a, b in pairwise(range(len(n)))), k
        )
    if strategy == "class-ratio":
        scores = score_mig(A, n)
        return _merge_rankings((np.where(a > 0, scores, -1) for a in A), k)
    if strategy == "round-robin":
        return _select_round_robin(A, n, np.arange(k) % len(n))
    seed = np.random.default_rng(0).integers(2**63)
    return _select_round_robin(
        A, n, np.random.default_rng(seed).choice(len(n), k, p=n[:, 0] / n.sum())
    )
