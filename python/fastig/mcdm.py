"""Multi-criteria decision making: ranking alternatives on several weighted criteria."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.public import VersionedPickle, public
from fastig._validation.arrays import check_finite_array
from fastig._validation.parameters import check_choice, make_type_error

type Floats = NDArray[np.float64]

# Scores lie between -1 and 1, so a smaller difference is a rounding error.
_TOLERANCE = 1e-12


@public("fastig.mcdm")
@dataclass(frozen=True, eq=False)
class Decision(VersionedPickle):
    """One method's score and rank of each alternative, in the order of the matrix's rows.

    Attributes
    ----------
    method : str
    scores : ndarray of shape (n_alternatives,)
        Higher is better, except for VIKOR.
    ranks : ndarray of shape (n_alternatives,)
        1 is best. Ties share the better rank, as in 1, 2, 2, 4.

    See Also
    --------
    decide : Returns it.

    Examples
    --------
    >>> from fastig.mcdm import decide
    >>> decide([[1.0], [3.0]], "wsm", benefit=[True])
    Decision(method='wsm', scores=array([0., 1.]), ranks=array([2, 1]))
    """

    method: str
    scores: Floats
    ranks: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class _Problem:
    """A validated decision matrix, with weights that sum to 1."""

    values: Floats
    weights: Floats
    benefit: NDArray[np.bool_]
    indifference: Floats

    @property
    def gains(self) -> Floats:
        """The values, with costs negated so that higher is always better."""
        return np.where(self.benefit, self.values, -self.values)

    @property
    def regret(self) -> Floats:
        """From 0 for a criterion's best value to 1 for its worst; 0 where it is constant."""
        gains = self.gains
        return _divide_or_default(gains.max(axis=0) - gains, np.ptp(gains, axis=0), 0)

    def sum_weighted(self, utilities: Floats) -> Floats:
        # A matrix product may round identical rows differently.
        return np.asarray((utilities * self.weights).sum(axis=1))


def _score_topsis(problem: _Problem) -> Floats:
    """The relative closeness to the ideal point, against the anti-ideal point."""
    lengths = np.asarray(np.hypot.reduce(problem.values, axis=0, initial=0))
    points = _divide_or_default(problem.gains, lengths, 0) * problem.weights
    to_best = np.linalg.norm(points - points.max(axis=0), axis=1)
    to_worst = np.linalg.norm(points - points.min(axis=0), axis=1)
    return _divide_or_default(to_worst, to_best + to_worst, 0.5)


def _score_vikor(problem: _Problem) -> Floats:
    """An even compromise between the total regret and the largest single one."""
    regret = problem.regret * problem.weights
    both = np.column_stack([regret.sum(axis=1), regret.max(axis=1)])
    spread = np.ptp(both, axis=0)
    scaled = _divide_or_default(
        both - both.min(axis=0), np.where(spread > _TOLERANCE, spread, 0), 0
    )
    return np.asarray(scaled.mean(axis=1))


def _score_gra(problem: _Problem) -> Floats:
    """The grey relational grade with coefficient 0.5, given that regrets run from 0 to 1."""
    return problem.sum_weighted(0.5 / (problem.regret + 0.5))


def _score_wsm(problem: _Problem) -> Floats:
    """The weighted sum of min-max values."""
    return problem.sum_weighted(1 - problem.regret)


def _score_wsm_ratio(problem: _Problem) -> Floats:
    """The weighted sum of ratios to each criterion's best value, where 0/0 is 1."""
    values = problem.values
    if (values < 0).any():
        row, column = np.argwhere(values < 0)[0]
        raise ValueError(
            f"matrix[{row}, {column}] is {values[row, column]}, and ratios need non-negative "
            "values; use method='wsm'"
        )
    lower = np.where(problem.benefit, values, values.min(axis=0))
    higher = np.where(problem.benefit, values.max(axis=0), values)
    return problem.sum_weighted(_divide_or_default(lower, higher, 1))


def _score_promethee(problem: _Problem) -> Floats:
    """The net flow: the weighted fraction of alternatives beaten, minus the fraction lost to."""
    # In floating point 0.81 - 0.80 is above 0.01, yet it must not exceed that threshold.
    margins = problem.indifference * (1 + 1e-9)
    other_count = len(problem.values) - 1
    flows = np.empty_like(problem.values)
    for criterion, (gains, margin) in enumerate(zip(problem.gains.T, margins, strict=True)):
        ordered = np.sort(gains)
        wins = np.searchsorted(ordered + margin, gains, side="left")
        losses = len(gains) - np.searchsorted(ordered, gains + margin, side="right")
        flows[:, criterion] = (wins - losses) / max(other_count, 1)
    return problem.sum_weighted(flows)


class Method(NamedTuple):
    """A scoring function of alternatives, with its properties."""

    title: str
    score: Callable[[_Problem], Floats]
    lower_is_better: bool = False
    takes_indifference: bool = False


METHODS = {
    "topsis": Method("TOPSIS", _score_topsis),
    "vikor": Method("VIKOR", _score_vikor, lower_is_better=True),
    "gra": Method("GRA", _score_gra),
    "wsm": Method("WSM, min-max", _score_wsm),
    "wsm-ratio": Method("WSM, ratio", _score_wsm_ratio),
    "promethee": Method("PROMETHEE II", _score_promethee, takes_indifference=True),
}


@public("fastig.mcdm")
def decide(
    matrix: ArrayLike,
    method: str = "topsis",
    *,
    benefit: ArrayLike,
    weights: ArrayLike | None = None,
    indifference: ArrayLike | None = None,
) -> Decision:
    """Rank the rows of a decision matrix.

    A constant criterion does not affect the ranks, and identical rows tie.

    Parameters
    ----------
    matrix : array-like of shape (n_alternatives, n_criteria)
    method : {"topsis", "vikor", "gra", "wsm", "wsm-ratio", "promethee"}, default="topsis"
    benefit : array-like of bool, of shape (n_criteria,)
        For each criterion, True if more is better and False if it is a cost.
    weights : array-like of shape (n_criteria,), optional
        The importance of each criterion, on any scale. Equal by default.
    indifference : array-like of shape (n_criteria,), optional
        For "promethee": the largest advantage in each criterion that still counts as a tie.

    Returns
    -------
    Decision
        The score and the rank of each row.

    Raises
    ------
    ParameterError
        If an option is invalid, or lacks one value per criterion.
    ValueError
        If ``matrix`` is empty or not finite, or has a negative value for "wsm-ratio".

    See Also
    --------
    fastig.Study.decide : Applies these methods to the cells of a study.

    Examples
    --------
    >>> decide([[0.80, 2.0], [0.85, 5.0], [0.70, 4.0]], "wsm", benefit=[True, False]).ranks
    array([1, 2, 3])
    """
    spec = METHODS[check_choice("method", method, METHODS)]
    if indifference is not None and not spec.takes_indifference:
        raise ParameterError(
            t"{spec.title} takes no {Parameter('indifference')}; use "
            t"{Parameter('method', 'promethee')}",
            "indifference",
            indifference,
        )
    scores = spec.score(_check_problem(matrix, benefit, weights, indifference))
    losses = scores if spec.lower_is_better else -scores
    return Decision(method, scores, 1 + np.searchsorted(np.sort(losses), losses - _TOLERANCE))


def _check_problem(
    matrix: ArrayLike, benefit: ArrayLike, weights: ArrayLike | None, indifference: ArrayLike | None
) -> _Problem:
    values = check_finite_array("matrix", matrix, ndim=2)
    if not values.size:
        raise ValueError(f"matrix has shape {values.shape}; pass at least one row and one column")
    criterion_count = values.shape[1]
    if np.asarray(benefit).dtype != bool:
        raise make_type_error("benefit", benefit, "True or False for each criterion")
    weights = (
        np.ones(criterion_count)
        if weights is None
        else _check_per_criterion("weights", weights, criterion_count)
    )
    if not weights.any():
        message = t"{Parameter('weights')} are all zero; give some criterion a positive weight"
        raise ParameterError(message, "weights", weights)
    return _Problem(
        values,
        weights / weights.sum(),
        _check_per_criterion("benefit", benefit, criterion_count) > 0,
        np.zeros(criterion_count)
        if indifference is None
        else _check_per_criterion("indifference", indifference, criterion_count),
    )


def _check_per_criterion(name: str, given: ArrayLike, n_criteria: int) -> Floats:
    values = check_finite_array(name, given, ndim=1)
    if len(values) != n_criteria or (values < 0).any():
        raise ParameterError(
            t"{Parameter(name)} needs a non-negative value for each of {n_criteria} criteria, "
            t"not {given!r}",
            name,
            given,
        )
    return values


def _divide_or_default(numerator: Floats, denominator: Floats, default: float) -> Floats:
    return np.asarray(
        np.divide(
            numerator,
            denominator,
            out=np.full(numerator.shape, default, float),
            where=denominator != 0,
        )
    )
