"""``method="rfe"``: recursive feature elimination on the native SVM (Guyon et al. 2002)."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastig._validation.matrix import from_sparse
from fastig.counting.counts import Counts
from fastig.counting.labeled_matrix import LabeledMatrix
from fastig.linear.ordinal import (
    compute_contrast_scales,
    compute_idf,
    find_class_ranks,
    make_contrast_problems,
    make_contrasts,
)
from fastig.linear.solver import SolverOptions, solve_problems

#: The elimination starts from this many features, the best by information gain.
POOL_SIZE = 20_000
#: The schedule does not depend on k, so the selections are nested.
_KEPT_FRACTION = 0.6
_LAST_ROUND_SIZE = 10
_SOLVER_OPTIONS = SolverOptions("squared-hinge", tolerance=1e-2, c=0.1, scales_rows=True)


def order_by_elimination(
    data: LabeledMatrix, counts: Counts, pool: NDArray[np.uint32], threads: int
) -> NDArray[np.uint32]:
    """The columns of ``pool`` from the last that is eliminated to the first."""
    table = counts.tosparse()[:, pool].toarray().astype(np.float64)
    ranks = find_class_ranks(data.labels, table)
    contrasts = make_contrasts(len(table), ranks)
    cut_count = 0 if ranks is None else len(ranks) - 1
    sizes = counts.class_sizes
    scales = (
        compute_contrast_scales(table, contrasts[:cut_count])
        if cut_count
        else compute_idf(table, sizes)
    )
    # Each problem weights its sides equally, so a feature of a rare class has a large variance.
    rates = sum(
        side @ table / np.maximum(side @ sizes, 1e-300)[:, None] / 2
        for side in (contrasts, ~contrasts)
    )
    deviations = scales * np.sqrt(np.abs(rates * (1 - rates)))

    rows = from_sparse(data.matrix.to_scipy(threads).tocsr())
    problems = make_contrast_problems(rows, data.labels.codes, contrasts, data.weights)
    order, kept, size = np.arange(len(pool)), pool, len(pool)
    while size:
        rows = from_sparse(rows.take_columns(kept, threads, sparse.csr_array))
        options = _SOLVER_OPTIONS._replace(column_scales=scales[order[:size]])
        weights = solve_problems(problems._replace(rows=rows), options, threads).weights
        weights *= deviations[:, order[:size]]
        # The cut points' common direction separates low from high ratings, so it counts most.
        squares = np.square(weights).sum(axis=0) + weights[:cut_count].sum(axis=0) ** 2
        best_first = np.argsort(-squares, kind="stable")
        order[:size] = order[best_first]
        size = int(size * _KEPT_FRACTION) if size > _LAST_ROUND_SIZE else 0
        kept = best_first[:size].astype(np.uint32)
    return pool[order]
