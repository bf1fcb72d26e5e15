"""The distributions of a feature's counts when presence is independent of the class.

The class ``sizes`` and each feature's document frequency ``df`` are fixed, so the counts are
hypergeometric.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Integers = NDArray[np.int64]

#: Log probabilities that are closer than this differ only by rounding.
LOG_TOLERANCE = 1e-6
#: From this expected count, a class adds to G what the chi-squared distribution predicts.
_MIN_ASYMPTOTIC_COUNT = 30
#: The exact G-test rounds each class's entropy, in nats, to a multiple of this.
_ENTROPY_STEP = 0.125


def compute_chi2_log_tail(statistic: _Floats, dof: int) -> _Floats:
    """The logarithm of the chi-squared survival function."""
    from scipy import special

    a, x = dof / 2, statistic / 2
    p = special.gammaincc(a, x)
    underflows = p < 1e-250
    log_p: _Floats = np.log(np.where(underflows, 1.0, p))
    # Legendre's continued fraction for the upper incomplete gamma function, evaluated backwards.
    x, tail = x[underflows], np.zeros(np.count_nonzero(underflows))
    for step in range(40, 0, -1):
        tail = step * (step - a) / (x + 2 * step + 1 - a - tail)
    log_p[underflows] = a * np.log(x) - x - special.gammaln(a) - np.log(x + 1 - a - tail)
    return log_p


def compute_g_mean(df: _Integers, sizes: _Integers) -> _Floats:
    """The mean of the G statistic. A class with an expected count near 1 adds 1.15, not 1."""
    from scipy import special

    total = sizes.sum()
    # G is the same for presence and absence, so the rarer of the two bounds the counts.
    frequencies, inverse = np.unique(np.minimum(df, total - df), return_inverse=True)
    means = np.zeros(len(frequencies))
    for size, class_count in zip(*np.unique(sizes, return_counts=True), strict=True):
        expected = frequencies / total * size
        is_small = (expected > 0) & (expected < _MIN_ASYMPTOTIC_COUNT)
        frequency, expected = frequencies[is_small, None], expected[is_small, None]
        count = np.arange(min(int(size), 3 * _MIN_ASYMPTOTIC_COUNT) + 1)
        probability = np.exp(compute_log_hypergeometric(count, frequency, size, total))
        term = special.rel_entr(count, expected) + special.rel_entr(size - count, size - expected)
        means[is_small] += class_count * 2 * (probability * term).sum(axis=1)
        means[~is_small] += class_count * (1 - size / total)
    return means[inverse]


def compute_exact_g_log_p(table: _Integers, sizes: _Integers) -> _Floats:
    """The exact G-test of each column of a dense ``table`` of class by feature.

    For a fixed df, G grows as the sum of the classes' entropies of presence falls. The joint
    distribution of df and that sum is a convolution over the classes. The observed and the possible
    tables are rounded alike, so the test stays exact.
    """
    from scipy import special

    df = table.sum(axis=0)
    max_df, observed = int(df.max(initial=0)), np.zeros(len(df), np.intp)
    # weights[d, e] is proportional to the number of ways to get a df of d and an entropy of e.
    weights = np.ones((1, 1))
    for counts, size in zip(table, sizes, strict=True):
        support = np.arange(min(size, max_df) + 1)
        entropy = size * (special.entr(support / size) + special.entr(1 - support / size))
        steps = np.rint(entropy / _ENTROPY_STEP).astype(np.intp)
        observed += steps[counts]
        # The factor depends only on df, so it cancels; it keeps the weights in range.
        ways = np.exp(compute_log_binomial(size, support) - support * np.log(sizes.sum()))
        convolved = np.zeros((max_df + 1, weights.shape[1] + steps.max()))
        for count, step, way_count in zip(support, steps, ways, strict=True):
            source = weights[: max_df + 1 - count]
            convolved[count : count + len(source), step : step + source.shape[1]] += (
                way_count * source
            )
        weights = convolved[:, : np.flatnonzero(convolved.any(axis=0))[-1] + 1]
    cumulative = weights.cumsum(axis=1)
    p_values = cumulative[df, observed] / cumulative[df, -1]
    return np.asarray(np.log(p_values, where=p_values > 0, out=np.full(len(df), -np.inf)))


def compute_fisher_log_p(observed: _Integers, df: _Integers, sizes: _Integers) -> _Floats:
    """The two-sided exact test of the ``observed`` counts in the first of two classes."""
    log_p, order = np.empty(len(df)), np.argsort(df)
    frequencies, starts = np.unique(df[order], return_index=True)
    for frequency, columns in zip(frequencies, np.split(order, starts)[1:], strict=True):
        support = np.arange(max(frequency - sizes[1], 0), min(frequency, sizes[0]) + 1)
        log_pmf = compute_log_hypergeometric(support, frequency, sizes[0], sizes.sum())
        ascending = np.sort(log_pmf)
        threshold = log_pmf[observed[columns] - support[0]] + LOG_TOLERANCE
        last = np.searchsorted(ascending, threshold, "right") - 1
        log_p[columns] = np.logaddexp.accumulate(ascending)[last]
    return log_p


def compute_log_hypergeometric(count: Any, df: Any, size: Any, total: Any) -> _Floats:
    """The log probability that ``count`` of a feature's ``df`` rows are in a class of ``size``."""
    inside = compute_log_binomial(size, count)
    outside = compute_log_binomial(total - size, df - count)
    return inside + outside - compute_log_binomial(total, df)


def compute_log_binomial(n: Any, k: Any) -> _Floats:
    """ln C(n, k), which is minus infinity unless ``0 <= k <= n``."""
    from scipy.special import gammaln

    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
