"""The methods that read only the count table: the core's formulas, and a user's function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastig import _core
from fastig._utils.public import VersionedPickle, public
from fastig._validation.parameters import check_float
from fastig.counting.counts import Counts
from fastig.counting.table import get_scaled_table, get_stratified_table
from fastig.scoring.base import ColumnMask, FittedScores, Method
from fastig.scoring.scorers import ArrayScorer, Scorer

_DESCRIPTIONS = {name: (summary, per_class) for name, summary, per_class in _core.list_scores()}


class Formula(Method):
    """A score of the core's registry."""

    threshold = 0.0

    def __init__(self, name: str) -> None:
        self.name = name
        self.summary, self.per_class = _DESCRIPTIONS[name]
        self.is_one_sided = self.per_class and name != "bns"
        self.has_p_values = name in ("mig", "chi2")
        self.supports_strata = name == "mig"

    def make_scorer(
        self, scores: FittedScores, aggregate: str | None, candidates: ColumnMask, threads: int
    ) -> Scorer:
        counts = scores.counts
        if counts.strata_table is None:
            return _core.Scorer(
                get_scaled_table(counts),
                self.name,
                aggregate=aggregate,
                threshold=self.threshold,
                candidates=candidates,
                threads=threads,
            )
        stratified = get_stratified_table(counts)
        gains = _core.compute_conditional_gain(stratified.table, stratified.strata, threads)
        return ArrayScorer(lambda _: gains, counts, None, candidates, threads)


@public("fastig")
@dataclass(frozen=True)
class CPPD(VersionedPickle, Formula):
    """``method="cppd"`` with a threshold.

    Parameters
    ----------
    threshold : float, default=0.0
        From -1 to 1. A feature whose ``cpd`` exceeds it is scored by ``ppd``; the others rank
        below all of those.

    Raises
    ------
    ParameterError
        If ``threshold`` is out of range.

    See Also
    --------
    METHODS : Every method by name.

    Examples
    --------
    >>> import fastig
    >>> X, y = [[1, 1], [1, 0], [0, 1], [0, 0]], ["good", "good", "bad", "bad"]
    >>> fastig.rank(X, y, fastig.CPPD(threshold=0.5), k=1).indices
    array([0])
    """

    threshold: float = 0.0

    name = "cppd"
    summary, per_class = _DESCRIPTIONS["cppd"]
    is_one_sided = True

    def __post_init__(self) -> None:
        vars(self)["threshold"] = check_float("threshold", self.threshold, low=-1, high=1)


@dataclass(frozen=True)
class FunctionMethod(Method):
    """A user's function from :class:`Counts` to one score per column."""

    name: str
    function: Callable[[Counts], Any]

    def make_scorer(
        self, scores: FittedScores, aggregate: str | None, candidates: ColumnMask, threads: int
    ) -> Scorer:
        return ArrayScorer(self.function, scores.counts, aggregate, candidates, threads)


FORMULAS = [Formula(name) for name in _DESCRIPTIONS]
