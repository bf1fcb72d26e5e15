"""Sums of tables: one k-way merge, and its deferral for tables of texts.

Merging a small table of n-grams into a large one renumbers every column of the large one. A loop
of additions is therefore linear only if the small tables are buffered and merged together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._validation.feature_names import ColumnMap, FeatureNames
from fastig._validation.labels import make_label_array
from fastig._validation.parameters import resolve_thread_count
from fastig.counting.cells import group_indices, stack_tables
from fastig.counting.strata import StratifiedTable, check_same_label_kind, stack_stratified_tables
from fastig.counting.table import CountTable

#: The fields in which two tables must agree to be added.
SETTINGS = ("basis", "present_above", "multilabel", "is_balanced", "class_order")
#: The fields that a deferred sum computes on first access.
CELL_FIELDS = ("raw_table", "feature_names", "strata_table")

_DEFERRED_KEY = "_deferred"
#: The fixed memory of a buffered table, in cells. It limits how many tiny tables are buffered.
_TABLE_OVERHEAD = 100


@dataclass(frozen=True, eq=False)
class Summand:
    """The cells of one ``Counts``, with the labels of their rows and columns."""

    classes: NDArray[Any]
    table: _core.Table
    columns: FeatureNames
    strata: StratifiedTable | None

    @property
    def size(self) -> int:
        """The cost of storing or merging it, in cells."""
        table = self.table if self.strata is None else self.strata.table
        return table.n_cells + table.n_features + _TABLE_OVERHEAD


@dataclass(frozen=True, eq=False)
class DeferredSum:
    """Tables that are yet to be merged, in the order in which their cells are added."""

    summands: tuple[Summand, ...]
    #: The total size of the summands.
    size: int
    #: Supplies the vectorizer of the result.
    template: FeatureNames

    @property
    def is_full(self) -> bool:
        """Whether the buffered tables are as large as the first.

        Merging at that point bounds memory by twice the result, and the total work by twice the
        input.
        """
        return self.size >= 2 * self.summands[0].size

    @property
    def strata(self) -> StratifiedTable | None:
        """One summand's strata, whose edges and label type are those of the sum."""
        labelled = (s.strata for s in self.summands if s.strata is None or len(s.strata.labels))
        return next(labelled, self.summands[0].strata)

    def append(self, summand: Summand) -> DeferredSum:
        """A new sum that also holds ``summand``."""
        return replace(self, summands=(*self.summands, summand), size=self.size + summand.size)


def add_counts[T: CountTable](left: T, right: T) -> T:
    """The table of the rows of both. The cells of tables of n-grams may be merged later."""
    for name in SETTINGS:
        if (left_value := getattr(left, name)) != (right_value := getattr(right, name)):
            raise ValueError(
                f"Cannot add tables that were counted with different options: {name} is "
                f"{left_value!r} in one and {right_value!r} in the other"
            )
    left_sum, right_sum = _get_deferred_sum(left), _get_deferred_sum(right)
    if (left_sum.strata is None) != (right_sum.strata is None):
        raise ValueError("Cannot add tables of which only one has strata. Count both with strata")
    can_defer = left_sum.template.can_merge_names(right_sum.template)
    columns = None if can_defer else left.feature_names.get_sum_columns(right.feature_names)
    if left.multilabel and left.classes.tolist() != right.classes.tolist():
        raise ValueError(
            f"Cannot add tables that have different labels: {left.classes} and {right.classes}"
        )
    check_same_label_kind(left.classes, right.classes, "labels")
    if left_sum.strata is not None and right_sum.strata is not None:
        left_sum.strata.check_addable(right_sum.strata)

    classes, destinations = _merge_classes(
        [left.classes, right.classes], multilabel=left.multilabel
    )
    classes.setflags(write=False)
    weights = np.concatenate([left.document_weights, right.document_weights])
    total = object.__new__(type(left))
    vars(total).update(
        {name: getattr(left, name) for name in SETTINGS},
        classes=classes,
        document_weights=np.bincount(destinations, weights).astype(np.float64),
        is_weighted=left.is_weighted or right.is_weighted,
    )
    if columns is not None:
        _set_cells(total, [_get_summand(left), _get_summand(right)], columns, [0, 0])
        return total
    # Addition is commutative, even of floats, so the smaller operand can be the buffered one.
    larger, smaller = (left_sum, right) if left_sum.size >= right_sum.size else (right_sum, left)
    deferred = replace(larger.append(_get_summand(smaller)), template=left_sum.template)
    vars(total)[_DEFERRED_KEY] = deferred
    if deferred.is_full:
        merge_deferred_sum(total)
    return total


def merge_deferred_sum(counts: CountTable) -> None:
    """Compute the ``CELL_FIELDS`` of ``counts``, if it is a sum that is not merged yet."""
    # Racing threads store equal cells, and each does so before it removes the summands.
    if (deferred := vars(counts).get(_DEFERRED_KEY)) is not None:
        columns, column_maps = deferred.template.merge_names([s.columns for s in deferred.summands])
        _set_cells(counts, deferred.summands, columns, column_maps)
        vars(counts).pop(_DEFERRED_KEY, None)


def _get_summand(counts: CountTable) -> Summand:
    return Summand(counts.classes, counts.raw_table, counts.feature_names, counts.strata_table)


def _get_deferred_sum(counts: CountTable) -> DeferredSum:
    """The tables whose sum is ``counts``, without merging them."""
    deferred: DeferredSum | None = vars(counts).get(_DEFERRED_KEY)
    if deferred is not None:
        return deferred
    summand = _get_summand(counts)
    return DeferredSum((summand,), summand.size, summand.columns)


def _merge_classes(
    classes: Sequence[NDArray[Any]], *, multilabel: bool
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The classes of a sum, and its row index for each row of the tables that have ``classes``."""
    if multilabel:
        return classes[0], np.tile(np.arange(len(classes[0]) + 1), len(classes))
    labels = make_label_array(list(chain.from_iterable(part.tolist() for part in classes)))
    return np.unique(labels, return_inverse=True)


def _set_cells(
    total: CountTable,
    summands: Sequence[Summand],
    columns: FeatureNames,
    column_maps: Sequence[ColumnMap],
) -> None:
    """Store the sum of ``summands`` in ``total``. ``column_maps`` map them into ``columns``."""
    _, destinations = _merge_classes([s.classes for s in summands], multilabel=total.multilabel)
    groups = group_indices(destinations, len(total.classes) + total.multilabel)
    stacked = stack_tables([s.table for s in summands], column_maps, columns.size)
    table, strata = stacked.regroup(groups, resolve_thread_count(None)), None
    if parts := [s.strata for s in summands if s.strata is not None]:
        stacked = stack_tables([part.table for part in parts], column_maps, columns.size)
        class_counts = [len(s.classes) for s in summands]
        strata = stack_stratified_tables(parts, class_counts, stacked).regroup_classes(destinations)
    vars(total).update(raw_table=table, feature_names=columns, strata_table=strata)
