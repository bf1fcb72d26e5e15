from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from fastig.evaluation.statistics.stability import (
    compute_kuncheva,
    compute_nogueira,
    compute_pearson,
    compute_spearman,
    compute_tanimoto,
)

SETS = [[0, 1, 2], [0, 1, 3], [0, 1, 2], [0, 4, 5]]


def average_over_pairs(measure, runs):
    return pytest.approx(np.mean([measure(a, b) for a, b in combinations(runs, 2)]))


def test_matches_reference_values():
    assert compute_tanimoto(SETS, 10) == pytest.approx(0.433333, abs=1e-6)
    assert compute_kuncheva(SETS, 10) == pytest.approx(0.365079, abs=1e-6)
    assert compute_nogueira(SETS, 10) == pytest.approx((0.365079, 0.079311, 0.650848), abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_sets_of_any_size_agree_with_dense_formulas(seed):
    m, d = 6, 40
    z = np.random.default_rng(seed).random((m, d)) < np.linspace(0, 0.8, d)
    runs = [np.flatnonzero(row) for row in z]
    assert compute_tanimoto(runs, d) == average_over_pairs(lambda a, b: sum(a & b) / sum(a | b), z)

    p, k = z.mean(axis=0), z.sum(axis=1)
    u = k.mean() / d * (1 - k.mean() / d)
    value = 1 - z.var(axis=0, ddof=1).mean() / u
    cross = k * k.mean() / d**2
    phi = ((z * p).mean(axis=1) - cross + value / 2 * (2 * cross - k / d - k.mean() / d + 1)) / u
    error = np.sqrt(4 / m**2 * ((phi - phi.mean()) ** 2).sum())
    expected = (value, *stats.norm.interval(0.9, value, error))
    assert compute_nogueira(runs, d, confidence=0.9) == pytest.approx(expected)


@pytest.mark.parametrize("d", [12, 10**12])
def test_kuncheva_is_the_mean_corrected_overlap_at_any_width(d):
    rng = np.random.default_rng(0)
    runs = [d - 1 - rng.choice(12, 5, replace=False) for _ in range(7)]
    assert compute_kuncheva(runs, d) == average_over_pairs(
        lambda a, b: (len({*a} & {*b}) * d - 25) / (5 * (d - 5)), runs
    )


def test_correlations_agree_with_scipy():
    scores = np.random.default_rng(0).poisson(np.linspace(0, 5, 50), (5, 50))
    assert compute_pearson(iter(scores)) == average_over_pairs(
        lambda a, b: stats.pearsonr(a, b)[0], scores
    )
    assert compute_spearman(iter(scores)) == average_over_pairs(
        lambda a, b: stats.spearmanr(a, b)[0], scores
    )


def test_degenerate_runs():
    assert compute_nogueira([[3, 1], [1, 3]], 5) == (1, 1, 1)
    assert compute_tanimoto([[], []], 5) == 1
    assert compute_tanimoto([[], [2]], 5) == 0
    assert compute_pearson([[0.1, 0.1, 0.1], [1, 2, 3]]) == 0


@pytest.mark.parametrize(
    ("measure", "arguments", "message"),
    [
        (compute_kuncheva, ([[0], [0, 1]], 5), "one size, not 1 to 2"),
        (compute_nogueira, ([[0, 1], [1, 0]], 2), "keeps all"),
        (compute_nogueira, ([[], []], 2), "keeps none"),
        (compute_tanimoto, ([[0]], 5), "at least 2 runs"),
        (compute_tanimoto, ([[0], [5]], 5), r"selections\[1\]\[0\] is 5"),
        (compute_tanimoto, ([[True, False], [True, True]], 2), "not bool"),
        (compute_pearson, ([],), "at least 2 runs"),
        (compute_pearson, ([[1, 2], [1, 2, 3]],), "shared vocabulary"),
        (compute_spearman, ([[1, 2], [1, np.nan]],), r"nan in scores\[1\]"),
    ],
)
def test_invalid_input_is_rejected(measure, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        measure(*arguments)
