"""The similarity of selections from different samples. 1 means identical.

All runs must index their features by one shared vocabulary.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special, stats

from fastig._utils.public import public
from fastig._validation.arrays import check_finite_array, check_indices
from fastig._validation.parameters import check_float, check_integer


@public("fastig.evaluation")
class Estimate(NamedTuple):
    """A value with its confidence interval.

    Attributes
    ----------
    value : float
    low, high : float
        The bounds of the interval.

    See Also
    --------
    Stability : Holds one.
    """

    value: float
    low: float
    high: float


def compute_tanimoto(selections: Iterable[ArrayLike], n_features: int) -> float:
    """Kalousis's stability of sets: intersection over union, averaged over all pairs of runs.

    Each selection lists column indices below ``n_features``. Two empty ones count as identical.
    """
    membership = _build_membership(selections, n_features)
    shared = (membership @ membership.T).toarray()
    first, second = np.triu_indices(len(shared), k=1)
    both = shared[first, second]
    either = shared[first, first] + shared[second, second] - both
    return float(np.divide(both, either, out=np.ones(len(both)), where=either > 0).mean())


def compute_pearson(scores: Iterable[ArrayLike]) -> float:
    """Kalousis's stability of scores: their correlation, averaged over all pairs of runs.

    Each run gives one score per feature. Runs are read one at a time, so a generator keeps only one
    in memory. A run whose scores are all equal correlates 0 with the others.
    """
    # The correlations of all pairs sum to the products of each unit vector with those before it.
    total, runs, unit_sum = 0.0, 0, np.zeros(0)
    for runs, run in enumerate(scores, start=1):
        values = check_finite_array(f"scores[{runs - 1}]", run, ndim=1)
        if runs == 1:
            unit_sum = np.zeros(len(values))
        if len(values) != len(unit_sum):
            raise ValueError(
                f"scores[{runs - 1}] has {len(values)} features and scores[0] has {len(unit_sum)}; "
                "score one shared vocabulary"
            )
        if len(values) and np.ptp(values) > 0:
            unit = (values - values.mean()) / np.ptp(values)
            unit /= np.sqrt(np.sum(unit * unit))
            total += float(np.sum(unit * unit_sum))
            unit_sum += unit
    _check_run_count(runs)
    return float(np.clip(2 * total / (runs * (runs - 1)), -1, 1))


def compute_spearman(scores: Iterable[ArrayLike]) -> float:
    """Kalousis's stability of ranks: `compute_pearson` of the scores' ranks, with ties averaged."""
    return compute_pearson(
        stats.rankdata(check_finite_array(f"scores[{run}]", values, ndim=1))
        for run, values in enumerate(scores)
    )


def compute_kuncheva(selections: Iterable[ArrayLike], n_features: int) -> float:
    """Kuncheva's index: the overlap of equally large selections, corrected so that chance is 0."""
    membership = _build_membership(selections, n_features)
    sizes = np.diff(membership.indptr)
    if sizes.min() != sizes.max():
        raise ValueError(
            f"Kuncheva's index needs selections of one size, not {sizes.min()} to {sizes.max()} "
            "features; use Nogueira's"
        )
    # On equal sizes the two measures are the same number.
    return _estimate_nogueira(membership, n_features)[0]


def compute_nogueira(
    selections: Iterable[ArrayLike], n_features: int, *, confidence: float = 0.95
) -> Estimate:
    """Nogueira's stability of selections of any sizes, corrected so that chance is 0.

    It is undefined, and rejected, when every run keeps all features or every run keeps none.
    The interval is a normal approximation that takes the runs as independent. It can exceed 1,
    and is too narrow for runs that share training rows, as folds do.
    """
    confidence = check_float("confidence", confidence, low=0, high=0.999999)
    value, error = _estimate_nogueira(_build_membership(selections, n_features), n_features)
    margin = float(special.ndtri((1 + confidence) / 2)) * error
    return Estimate(value, value - margin, value + margin)


def _estimate_nogueira(membership: sparse.csr_array, n_features: int) -> tuple[float, float]:
    """The stability and its standard error."""
    runs = membership.shape[0]
    kept = np.diff(membership.indptr) / n_features
    mean_kept = kept.mean()
    chance = mean_kept * (1 - mean_kept)
    if chance == 0:
        raise ValueError(
            f"Stability is undefined when every run keeps {'all' if mean_kept else 'none'} of the "
            f"{n_features} features; select some but not all"
        )
    frequencies = membership.sum(axis=0) / runs
    value = 1 - runs / (runs - 1) * np.sum(frequencies * (1 - frequencies)) / n_features / chance
    influence = (
        membership @ frequencies / n_features
        - kept * mean_kept
        + value / 2 * (2 * kept * mean_kept - kept - mean_kept + 1)
    ) / chance
    return float(value), float(2 * np.sqrt(influence.var() / runs))


def _build_membership(selections: Iterable[ArrayLike], n_features: int) -> sparse.csr_array:
    """The indicator matrix of runs by features, for the features that some run selected."""
    n_features = check_integer("n_features", n_features)
    runs = [
        np.unique(check_indices(f"selections[{run}]", selection, n_features))
        for run, selection in enumerate(selections)
    ]
    _check_run_count(len(runs))
    features, columns = np.unique(np.concatenate(runs), return_inverse=True)
    starts = np.cumsum([0, *map(len, runs)])
    return sparse.csr_array(
        (np.ones(len(columns)), columns, starts), shape=(len(runs), len(features))
    )


def _check_run_count(runs: int) -> None:
    if runs < 2:
        raise ValueError(f"Stability needs at least 2 runs, not {runs}; select on more splits")
