"""Tests of independence between a feature's presence and the class, and false discovery control.

The p-value does not come from the score: Pearson's statistic is far from chi-squared where expected
counts are small, as they are for most n-grams. All p-values are logarithms, so none underflows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig.counting.counts import Counts
from fastig.counting.table import get_scaled_table, has_row_counts, take_columns
from fastig.scoring import distributions

type _Floats = NDArray[np.float64]

#: Two classes get the exact test below this expected count.
_MAX_EXACT_EXPECTED_COUNT = 500
#: More classes get it within these limits, since its time grows with classes times df cubed.
_MAX_EXACT_DF, _MAX_EXACT_CLASSES = 64, 32


@dataclass(frozen=True, eq=False)
class IndependenceTest:
    """An exact test for rare features, and a corrected G-test for frequent ones."""

    #: Numbers of unweighted documents.
    counts: Counts
    threads: int = 1

    def compute_log_p_values(self, columns: NDArray[Any]) -> _Floats:
        """The natural logarithm of the p-value of each of ``columns``."""
        ascending, inverse = np.unique(columns, return_inverse=True)
        counts = take_columns(self.counts, ascending.astype(np.uint32))
        test = _test_two_classes if len(counts.classes) == 2 else _test_many_classes
        return np.minimum(test(counts, _compute_g_statistic(counts, self.threads)), 0.0)[inverse]

    def find_discoveries(self, columns: NDArray[Any], fdr: float) -> NDArray[np.bool_]:
        """Which of ``columns`` the Benjamini-Hochberg procedure accepts; any other has p = 1."""
        log_p = self.compute_log_p_values(columns)
        ascending = np.sort(log_p[log_p <= np.log(fdr)])
        ranks = np.arange(1, len(ascending) + 1)
        passes = ascending <= np.log(fdr) + np.log(ranks / self._count_tests(ascending))
        return log_p <= ascending[passes].max(initial=-np.inf)

    def _count_tests(self, log_thresholds: _Floats) -> NDArray[np.intp] | int:
        """The number of columns that could be false discoveries at each threshold.

        Under the exact test, a rare column cannot reach a small p-value at all (Tarone 1990).
        """
        sizes = self.counts.class_sizes
        if len(sizes) > 2:
            return self.counts.n_features
        df = self.counts.df
        extremes = np.minimum(df, sizes[0]), np.maximum(df - sizes[1], 0)
        smallest = np.minimum(
            *(
                distributions.compute_log_hypergeometric(count, df, sizes[0], sizes.sum())
                for count in extremes
            )
        )
        return np.searchsorted(
            np.sort(smallest), log_thresholds + distributions.LOG_TOLERANCE, "right"
        )


def make_independence_test(
    counts: Counts, aggregate: str | None, threads: int
) -> IndependenceTest | str:
    """The test for a ranking of ``counts``, or the reason why there is none."""
    if not has_row_counts(counts):
        return (
            "weights and token counts are not independent rows, so significance would be overstated"
        )
    if counts.strata_table is not None:
        return "the test of independence is not conditional on strata"
    if aggregate is not None:
        return "an aggregate over classes has no single test"
    return IndependenceTest(counts, threads)


def _test_two_classes(counts: Counts, statistic: _Floats) -> _Floats:
    sizes, df = counts.class_sizes, counts.df
    log_p = distributions.compute_chi2_log_tail(statistic, 1)
    exact = np.minimum(df, sizes.sum() - df) / sizes.sum() * sizes.min() < _MAX_EXACT_EXPECTED_COUNT
    log_p[exact] = distributions.compute_fisher_log_p(counts.toarray()[0, exact], df[exact], sizes)
    return log_p


def _test_many_classes(counts: Counts, statistic: _Floats) -> _Floats:
    """The G-test, raised to the exact p-value where that is affordable, and else corrected.

    The maximum of the two is conservative, so false discoveries stay well below the stated rate.
    """
    sizes, df, table = counts.class_sizes, counts.df, counts.tosparse()
    rarer_df, dof = np.minimum(df, sizes.sum() - df), len(sizes) - 1
    exact = (rarer_df <= _MAX_EXACT_DF) & (len(sizes) <= _MAX_EXACT_CLASSES)
    # Bartlett's correction: over many classes, the bias of G alone would appear significant.
    statistic[~exact] /= np.maximum(distributions.compute_g_mean(df[~exact], sizes) / dof, 1)
    # No p-value is below the probability of the observed table itself.
    cells = table.tocoo()
    log_ways = distributions.compute_log_binomial(sizes[cells.row], cells.data)
    log_total = distributions.compute_log_binomial(sizes.sum(), df)
    lower_bound = np.bincount(cells.col, log_ways, len(df)) - log_total
    if exact.any():
        present = table[:, exact].toarray()
        rarer = np.where((df == rarer_df)[exact], present, sizes[:, None] - present)
        exact_log_p = distributions.compute_exact_g_log_p(rarer, sizes)
        lower_bound[exact] = np.maximum(lower_bound[exact], exact_log_p)
    return np.maximum(distributions.compute_chi2_log_tail(statistic, dof), lower_bound)


def _compute_g_statistic(counts: Counts, threads: int) -> _Floats:
    scorer = _core.Scorer(get_scaled_table(counts), "mig", threads=threads)
    return 2 * counts.total * scorer.compute_scores()
