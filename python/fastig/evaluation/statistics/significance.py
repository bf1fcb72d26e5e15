"""Whether two classifiers differ by more than chance. Both tests are two-sided."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from fastig._utils.public import public
from fastig._validation.arrays import check_finite_array
from fastig._validation.parameters import check_float

# Scores that are closer than this differ only by rounding.
_TOLERANCE = 1e-12


@public("fastig.evaluation")
class McNemar(NamedTuple):
    """The result of McNemar's exact test of two classifiers.

    Attributes
    ----------
    only_first, only_second : int
        The numbers of rows that only the first, or only the second, predicted correctly.
    p_value : float
        Two-sided.

    See Also
    --------
    fastig.Study.mcnemar : Returns it.
    """

    only_first: int
    only_second: int
    p_value: float


@public("fastig.evaluation")
class TTest(NamedTuple):
    """The result of the corrected resampled t-test.

    Attributes
    ----------
    difference : float
        The mean of the first scores minus the second.
    statistic : float
    p_value : float
        Two-sided.

    See Also
    --------
    fastig.Study.t_test, fastig.Study.against_chance : Return it.
    """

    difference: float
    statistic: float
    p_value: float


def run_mcnemar_test(first_correct: ArrayLike, second_correct: ArrayLike) -> McNemar:
    """McNemar's exact test.

    Parameters
    ----------
    first_correct, second_correct : array-like of bool
        Whether each classifier predicted each row correctly. A row must appear once: pooling
        repeated splits overstates the evidence.
    """
    first, second = _check_pairs(first_correct, second_correct)
    if not (np.isin(first, (0, 1)).all() and np.isin(second, (0, 1)).all()):
        raise ValueError("McNemar's test takes booleans, not labels; pass `y_pred == y_true`")
    only_first, only_second = int(np.sum(first > second)), int(np.sum(first < second))
    if only_first == only_second:
        return McNemar(only_first, only_second, 1.0)
    tail = special.bdtr(min(only_first, only_second), only_first + only_second, 0.5)
    return McNemar(only_first, only_second, min(2 * float(tail), 1.0))


def run_corrected_t_test(
    first_scores: ArrayLike, second_scores: ArrayLike, *, n_train: float, n_test: float
) -> TTest:
    """The corrected resampled t-test.

    Splits share training rows, so their scores vary less than independent ones would. With J
    splits, the variance of the differences is multiplied by ``1/J + n_test/n_train``, not ``1/J``.

    Parameters
    ----------
    first_scores, second_scores : array-like
        One score for each of the same two or more splits.
    n_train, n_test : float
        The mean numbers of training and test rows in a split.

    Notes
    -----
    A difference that is the same in every split has zero variance. Unless it is zero, the
    statistic is infinite and p is the sign test's, over as many splits as can have disjoint test
    rows.
    """
    first, second = _check_pairs(first_scores, second_scores)
    overlap = check_float("n_test", n_test, low=1) / check_float("n_train", n_train, low=1)
    split_count = len(first)
    if split_count < 2:
        raise ValueError(
            f"The t-test needs at least 2 splits, not {split_count}; otherwise use McNemar's test"
        )
    difference = float(np.mean(first - second))
    if abs(difference) < _TOLERANCE:
        return TTest(0.0, 0.0, 1.0)
    if np.ptp(first - second) < _TOLERANCE:
        p_value = 0.5 ** min(split_count - 1, round(1 / overlap))
        return TTest(difference, math.copysign(math.inf, difference), p_value)
    statistic = difference / math.sqrt((1 / split_count + overlap) * np.var(first - second, ddof=1))
    return TTest(difference, statistic, 2 * float(special.stdtr(split_count - 1, -abs(statistic))))


def _check_pairs(
    first: ArrayLike, second: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    first = check_finite_array("the first results", first, ndim=1)
    second = check_finite_array("the second results", second, ndim=1)
    if len(first) != len(second):
        raise ValueError(
            f"len(first) is {len(first)} but len(second) is {len(second)}; pass them in pairs"
        )
    return first, second
