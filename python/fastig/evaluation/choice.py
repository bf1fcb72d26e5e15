"""Ranks the cells of a study on quality, stability and time together."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import mcdm
from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.public import VersionedPickle, public
from fastig._validation.parameters import check_choice, check_float, make_type_error
from fastig.evaluation.grid import Cell
from fastig.evaluation.metrics import METRICS
from fastig.evaluation.results import TIMES, Results
from fastig.evaluation.verdict import Table, format_table

DEFAULT_WEIGHTS = {"quality": 0.6, "stability": 0.2, "time": 0.2}
_COSTS = ("time", *TIMES, "n_features")
_CRITERIA = ("quality", *METRICS, "stability", *_COSTS)

# Two runs of one fit on a busy machine differ by up to about this much.
_NOISE_FACTOR, _NOISE_SECONDS = 1.5, 0.1
_MAX_GROUP_SPAN = 3


@public("fastig.evaluation")
@dataclass(frozen=True, eq=False, repr=False)
class Choice(VersionedPickle):
    """The cells of a study, ranked by one or more multi-criteria methods.

    Attributes
    ----------
    cells : list of Cell
        Best first: by mean rank over the methods, then by the study's metric.
    labels : list of str
        The label of each cell.
    weights : dict
        The weight of each criterion that was used. They sum to 1.
    matrix : ndarray of shape (n_cells, n_criteria)
        Each cell's own value of each criterion. Close times count as equal in the ranks only.
    decisions : dict of fastig.mcdm.Decision
        Each method's scores and ranks, aligned with ``cells``.
    notes : list of str
        Remarks on the criteria, such as why one was omitted.

    See Also
    --------
    fastig.Study.decide : Returns it.

    Examples
    --------
    >>> import fastig
    >>> reviews = fastig.datasets.make_reviews(300)
    >>> study = fastig.compare(reviews.texts, reviews.ratings, "mig", k=[5, 20], cv=2)
    >>> study.decide(weights={"n_features": 1}).best.k
    5
    """

    cells: list[Cell]
    labels: list[str]
    weights: dict[str, float]
    matrix: NDArray[np.float64]
    decisions: dict[str, mcdm.Decision]
    notes: list[str]
    _fit: Callable[[Cell], Any] = field(repr=False)

    @property
    def best(self) -> Cell:
        """The chosen cell."""
        return self.cells[0]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each cell: settings, criteria, and ``<method>_score`` and ``_rank``."""
        rows = []
        for index, cell in enumerate(self.cells):
            row = {"label": self.labels[index], **cell._asdict()}
            row |= zip(self.weights, self.matrix[index].tolist(), strict=True)
            for name, decision in self.decisions.items():
                row[f"{name}_score"] = float(decision.scores[index])
                row[f"{name}_rank"] = int(decision.ranks[index])
            rows.append(row)
        return rows

    def pipeline(self) -> Any:
        """Fit the chosen cell on all the data.

        Returns
        -------
        sklearn.pipeline.Pipeline
        """
        return self._fit(self.best)

    def table(self) -> Table:
        """A header row, and each cell's criteria and ranks as text."""
        return [["cell", *self.weights, *self.decisions]] + [
            [
                row["label"],
                *(f"{row[name]:.{0 if name == 'n_features' else 3}f}" for name in self.weights),
                *(str(row[f"{name}_rank"]) for name in self.decisions),
            ]
            for row in self.rows
        ]

    def headline(self) -> str:
        """The chosen cell and the weights, in a sentence."""
        return f"Chosen: {self.labels[0]} (weights: {format_weights(self.weights)})."

    def __repr__(self) -> str:
        return format_table([self.headline()], self.table(), self.notes)


def format_weights(weights: Mapping[str, float]) -> str:
    """Each criterion with its weight as a percentage."""
    return ", ".join(f"{name} {fraction:.0%}" for name, fraction in weights.items())


def rank_cells(
    results: Results,
    method: str | Iterable[str],
    weights: Mapping[str, float] | None,
    fit: Callable[[Cell], Any],
) -> Choice:
    """Rank the cells that are not baselines."""
    methods = [method] if isinstance(method, str) else list(method)
    if methods == ["all"]:
        methods = list(mcdm.METHODS)
    if not methods:
        message = t"{Parameter('method')} is empty; name an MCDM method, or pass 'all'"
        raise ParameterError(message, "method", method)
    cells = [results.best, *results.selections[1:]]
    fractions, notes = check_weights(weights), []
    reasons = filter(None, map(results.explain_missing_stability, cells))
    if "stability" in fractions and (reason := next(reasons, None)):
        del fractions["stability"]
        notes.append(f"Stability is omitted: {reason}.")
    if not fractions:
        prefix = "".join(f"{note} " for note in notes)
        message = t"{prefix}No criterion has weight; add 'quality' to {Parameter('weights')}"
        raise ParameterError(message, "weights", weights)
    fractions = {name: weight / sum(fractions.values()) for name, weight in fractions.items()}
    if any(name.endswith("time") for name in fractions):
        notes.append(
            f"Times are medians over the folds. Close ones rank as equal, as runs differ by up to "
            f"{_NOISE_FACTOR} times plus {_NOISE_SECONDS} s."
        )

    matrix = np.column_stack([_compute_criterion(results, cells, name) for name in fractions])
    # Ratios need non-negative values, which a kappa or a function may not give.
    tied = matrix - matrix.min(axis=0, initial=0)
    for index, name in enumerate(fractions):
        if name.endswith("time"):
            tied[:, index] = merge_close_times(matrix[:, index])
    benefit = [_is_benefit(results, name) for name in fractions]
    decisions = [
        mcdm.decide(tied, name, benefit=benefit, weights=list(fractions.values()))
        for name in methods
    ]
    order = np.argsort(sum(decision.ranks for decision in decisions), kind="stable")
    cells = [cells[index] for index in order]
    return Choice(
        cells,
        [results.label(cell) for cell in cells],
        fractions,
        matrix[order],
        {d.method: mcdm.Decision(d.method, d.scores[order], d.ranks[order]) for d in decisions},
        notes,
        fit,
    )


def check_weights(weights: Mapping[str, float] | None) -> dict[str, float]:
    """The positive ``weights`` by criterion, or the defaults for None."""
    if weights is None:
        return dict(DEFAULT_WEIGHTS)
    if not isinstance(weights, Mapping):
        raise make_type_error("weights", weights, f"a dict such as {DEFAULT_WEIGHTS}")
    checked = {}
    for name, weight in weights.items():
        check_choice("weights", name, _CRITERIA)
        try:
            checked[name] = check_float("weights", weight, low=0)
        except ParameterError as error:
            raise type(error)(t"{error}, for {name!r}", "weights", weights) from None
    return {name: weight for name, weight in checked.items() if weight}


def _is_benefit(results: Results, name: str) -> bool:
    if name == "stability" or name in _COSTS:
        return name == "stability"
    return not results.get_metric(results.metric if name == "quality" else name).lower_is_better


def _compute_criterion(results: Results, cells: list[Cell], name: str) -> NDArray[np.float64]:
    if name == "stability":
        # A selection of all features, or one that is less stable than chance, scores 0.
        estimates = (results.stability(cell).nogueira for cell in cells)
        return np.array([max(estimate.value, 0.0) if estimate else 0.0 for estimate in estimates])
    if name.endswith("time"):
        parts = TIMES if name == "time" else [name]
        totals = [np.sum([results.values(cell, part) for part in parts], axis=0) for cell in cells]
        return np.asarray(np.median(totals, axis=1))
    name = results.metric if name == "quality" else name
    return np.array([results.mean(cell, name) for cell in cells])


def merge_close_times(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Replace each time by the minimum of its group.

    Groups split only at gaps that exceed the timing noise, because a fixed threshold would separate
    close values. A chain of small gaps longer than ``_MAX_GROUP_SPAN`` splits at its widest.
    """
    order = np.argsort(seconds)
    # On this scale, times that differ by exactly the noise are 1 apart.
    positions = np.log(seconds[order] + _NOISE_SECONDS / (_NOISE_FACTOR - 1)) / np.log(
        _NOISE_FACTOR
    )
    tied, groups = seconds.copy(), [(0, len(order))]
    while groups:
        start, end = groups.pop()
        gaps = np.diff(positions[start:end])
        if gaps.max(initial=0) > 1 or gaps.sum() > _MAX_GROUP_SPAN:
            middle = start + 1 + int(gaps.argmax())
            groups += [(start, middle), (middle, end)]
        else:
            tied[order[start:end]] = seconds[order[start]]
    return tied
