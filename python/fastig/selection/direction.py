"""The class that each feature points to."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastig.counting.counts import Counts

#: Up to this count, one occurrence is discounted: it alone gives a tiny class a large share.
_MAX_DISCOUNTED_COUNT = 2


def find_indicated_classes(counts: Counts) -> NDArray[np.intp]:
    """For each column, the index of the class that it points to; -1 if no class has it.

    Of the classes whose share exceeds the overall rate, it is the one with the largest discounted
    share. The plain share, then the class index, decides a tie or if no class qualifies.
    """
    # Scaling by class changes no share, and would make one row of a tiny class count as many.
    counts = replace(counts, basis="tokens", is_balanced=False)
    table, sizes = counts.tosparse().tocoo(), counts.class_sizes
    shares = table.data / sizes[table.row]
    is_above_overall = table.data / counts.df[table.col] > sizes[table.row] / counts.total
    discounted = np.maximum(table.data - (table.data <= _MAX_DISCOUNTED_COUNT), 0)
    priority = np.where(is_above_overall, discounted / sizes[table.row], -1)
    order = np.lexsort((table.row, -shares, -priority, table.col))
    columns, first_indices = np.unique(table.col[order], return_index=True)
    classes = np.full(counts.n_features, -1)
    classes[columns] = table.row[order[first_indices]]
    return classes
