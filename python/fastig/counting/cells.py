"""Sums of the rows of the core's tables, which know neither labels nor names."""

import copyreg
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastig import _core
from fastig._validation.feature_names import ColumnMap

#: For each row of a result, the indices of the rows that are summed into it.
type RowGroups = list[list[int]]


def group_indices(destinations: ArrayLike, group_count: int) -> RowGroups:
    """For each group, the indices at which ``destinations`` names it. -1 names no group."""
    groups: RowGroups = [[] for _ in range(group_count)]
    for row, group in enumerate(np.asarray(destinations).tolist()):
        if group >= 0:
            groups[group].append(row)
    return groups


def sum_row_weights(weights: NDArray[np.float64], groups: RowGroups) -> NDArray[np.float64]:
    """The total of ``weights`` in each group of rows."""
    return np.array([weights[rows].sum() for rows in groups])


def stack_tables(
    tables: Sequence[_core.Table], column_maps: Sequence[ColumnMap], column_count: int
) -> _core.Table:
    """The rows of all ``tables`` in order, each with its columns mapped into ``column_count``."""
    if len(tables) == 1:
        return _map_columns(tables[0], column_maps[0], column_count)
    # Each stack copies both lists of rows, so a left fold would be quadratic.
    middle = len(tables) // 2
    left = stack_tables(tables[:middle], column_maps[:middle], column_count)
    return left.stack(stack_tables(tables[middle:], column_maps[middle:], column_count))


def _map_columns(table: _core.Table, column_map: ColumnMap, column_count: int) -> _core.Table:
    if isinstance(column_map, int) and (column_map, table.n_features) == (0, column_count):
        return table
    values, indices, indptr = table.to_csr()
    mapped = indices + np.int32(column_map) if isinstance(column_map, int) else column_map[indices]
    return _core.Table(values, mapped, indptr, table.get_sizes().tolist(), column_count)


def get_table_arguments(table: _core.Table) -> tuple[Any, ...]:
    """The plain data from which the constructor rebuilds ``table``."""
    return (*table.to_csr(), table.get_sizes(), table.n_features)


# Dask's workers send each other partial tables.
copyreg.pickle(_core.Table, lambda table: (_core.Table, get_table_arguments(table)))
