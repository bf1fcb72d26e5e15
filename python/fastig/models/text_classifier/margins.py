"""The first stage: linear models of some rows, whose margins are later calibrated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastig._validation.labels import Labels
from fastig._validation.matrix import Matrix, from_sparse
from fastig.counting.dispatch import count_input
from fastig.counting.options import CountOptions
from fastig.linear.ordinal import (
    compute_contrast_scales,
    compute_idf,
    find_class_ranks,
    make_contrast_problems,
    make_contrasts,
)
from fastig.linear.solver import SolverOptions, solve_problems
from fastig.prediction import TextModel
from fastig.selection.options import SelectionOptions
from fastig.selection.select import select_features

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]

#: One view scales the features by their idf, and one by how they separate the classes.
VIEW_COUNT = 2
_ORDERED_C, _UNORDERED_C = 0.3, 1.0
_TOLERANCE = 0.03


class LinearStage(NamedTuple):
    """Margins that are linear in each view of the ``columns``, as in ``TextModel``."""

    #: Ascending, or None for all.
    columns: NDArray[np.intp] | None
    #: Shape (views, columns).
    scales: NDArray[np.float32]
    #: Shape (views, columns, margins). Each view has margins of its own.
    weights: NDArray[np.float32]
    #: Shape (views, margins).
    intercepts: Floats

    def compute_margins(self, X: sparse.csr_array) -> Floats:
        """The margins of all views, side by side."""
        if self.columns is not None:
            X = from_sparse(X).take_columns(self.columns, 1, sparse.csr_array)
        count = self.intercepts.shape[1]
        views = zip(self.scales, self.weights, self.intercepts, strict=True)
        models = (
            TextModel(
                np.arange(count), scales[None], weights[None], intercepts, np.eye(count), n_jobs=1
            )
            for scales, weights, intercepts in views
        )
        return np.hstack([model.decision_function(X) for model in models])


@dataclass(frozen=True, eq=False)
class MarginTrainer:
    """Fits a `LinearStage` on any subset of the rows of ``X``."""

    X: sparse.csr_array
    labels: Labels
    #: How to select features, or None to keep all.
    selection: SelectionOptions | None
    #: Each class's index in their order, if they have one.
    ranks: NDArray[np.intp] | None
    contrasts: Mask
    #: The rows that the rarest feature occurs in, which is the vectorizer's limit.
    min_df: int

    @classmethod
    def from_rows(
        cls, X: sparse.csr_array, labels: Labels, selection: SelectionOptions | None
    ) -> MarginTrainer:
        """Validate ``X``, and decide whether its classes are ordered."""
        counts, _ = count_input(X, labels.codes, CountOptions())
        ranks = find_class_ranks(labels, counts.tosparse().toarray())
        min_df = int(counts.df[counts.df > 0].min(initial=X.shape[0]))
        return cls(X, labels, selection, ranks, make_contrasts(len(labels.classes), ranks), min_df)

    @property
    def margin_count(self) -> int:
        return VIEW_COUNT * len(self.contrasts)

    def make_patterns(self) -> Floats:
        """For each view and kind of contrast, the classes that its margins speak for."""
        cut_count = 0 if self.ranks is None else len(self.ranks) - 1
        is_cut = (np.arange(len(self.contrasts)) < cut_count)[:, None]
        centered = self.contrasts - self.contrasts.mean(axis=1, keepdims=True)
        kinds = [centered * kind for kind in (is_cut, ~is_cut) if kind.any()]
        return np.array(
            [np.kron(view[:, None], kind) for view in np.eye(VIEW_COUNT) for kind in kinds]
        )

    def fit_stage(self, is_used: Mask) -> LinearStage:
        """The stage of the rows ``is_used``. No other row's label or text affects its weights."""
        row_weights = is_used.astype(np.float64)
        counts, data = count_input(self.X, self.labels.codes, CountOptions(), row_weights)
        table, rows, columns = counts.tosparse(), from_sparse(self.X), None
        if self.selection is not None and np.count_nonzero(counts.class_sizes) > 1:
            assert data is not None
            data.labels = self.labels
            scores = self.selection.method.fit_scores(counts, data, self.selection)
            columns = np.sort(select_features(scores, self.selection).indices)
            table, rows = (
                table[:, columns],
                from_sparse(rows.take_columns(columns, 1, sparse.csr_array)),
            )
        table = table.toarray()
        # Otherwise held-out rows would have rare features that new texts lack, and smaller margins.
        table *= table.sum(axis=0) >= self.min_df
        cut_count = None if self.ranks is None else len(self.ranks) - 1
        scales = np.array(
            [
                compute_idf(table, counts.class_sizes),
                compute_contrast_scales(table, self.contrasts[:cut_count]),
            ]
        )
        weights, intercepts = zip(
            *(self._fit_view(rows, view, row_weights) for view in scales), strict=True
        )
        return LinearStage(columns, scales, np.array(weights, np.float32), np.array(intercepts))

    def _fit_view(
        self, rows: Matrix, scales: NDArray[np.float32], row_weights: Floats
    ) -> tuple[Floats, Floats]:
        """The weights by column and margin, and the intercepts."""
        problems = make_contrast_problems(rows, self.labels.codes, self.contrasts, row_weights)
        c = _UNORDERED_C if self.ranks is None else _ORDERED_C
        options = SolverOptions(
            "squared-hinge", _TOLERANCE, c, scales_rows=True, column_scales=scales
        )
        solution = solve_problems(problems, options, 1)
        return solution.weights.T, solution.intercepts
