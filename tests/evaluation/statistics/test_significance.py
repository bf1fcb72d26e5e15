import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar

from fastig.evaluation.statistics.significance import run_corrected_t_test, run_mcnemar_test


def make_correctness_pairs(b, c):
    """Two classifiers that also agree on seven rows."""
    pairs = np.array([[True, False], [False, True], [True, True], [False, False]])
    return np.repeat(pairs, [b, c, 4, 3], axis=0).T


@pytest.mark.parametrize(("b", "c", "p"), [(25, 15, 0.153860), (6, 16, 0.052479), (0, 0, 1)])
def test_mcnemar_matches_reference_values(b, c, p):
    assert run_mcnemar_test(*make_correctness_pairs(b, c)) == pytest.approx((b, c, p), abs=1e-6)


@pytest.mark.parametrize("b", [0, 1, 9, 10, 400, 50_000])
@pytest.mark.parametrize("c", [1, 10, 50_500])
def test_mcnemar_agrees_with_statsmodels(b, c):
    expected = reference_mcnemar([[4, b], [c, 3]], exact=True).pvalue
    assert run_mcnemar_test(*make_correctness_pairs(b, c)).p_value == pytest.approx(
        expected, rel=1e-8
    )


@pytest.mark.parametrize("splits", [2, 5, 30])
def test_the_correction_shrinks_the_paired_t_statistic(splits):
    first, second = np.random.default_rng(splits).random((2, splits))
    statistic = stats.ttest_rel(first, second).statistic / np.sqrt(1 + splits / 4)
    expected = (first.mean() - second.mean(), statistic, 2 * stats.t.sf(abs(statistic), splits - 1))
    assert run_corrected_t_test(first, second, n_train=80, n_test=20) == pytest.approx(expected)


def test_constant_differences_use_the_sign_test():
    assert run_corrected_t_test([0.5, 0.75], [0.5, 0.75], n_train=2, n_test=1) == (0, 0, 1)
    assert run_corrected_t_test([0.25, 0.5], [0.5, 0.75], n_train=2, n_test=1) == (
        -0.25,
        -np.inf,
        0.5,
    )
    # Rounding errors do not count as variance, and repeats do not lower the p-value.
    second = np.tile([0.1, 0.2, 0.3, 0.6, 0.7], 4)
    actual = run_corrected_t_test(second + 0.1, second, n_train=4, n_test=1)
    assert actual == pytest.approx((0.1, np.inf, stats.binomtest(5, 5).pvalue))


def test_invalid_input_is_rejected():
    with pytest.raises(ValueError, match="booleans, not labels"):
        run_mcnemar_test([1, 2], [1, 1])
    with pytest.raises(ValueError, match=r"len\(first\) is 2 but len\(second\) is 1"):
        run_mcnemar_test([True, False], [True])
    with pytest.raises(ValueError, match="at least 2 splits"):
        run_corrected_t_test([0.5], [0.4], n_train=2, n_test=1)
    with pytest.raises(ValueError, match=r"nan in the second results at \[1\]"):
        run_corrected_t_test([0.5, 0.6], [0.4, np.nan], n_train=2, n_test=1)
