"""The labels and tables of some batches, as a value that supports addition."""

import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._utils.errors import Message, Parameter
from fastig._validation.feature_names import FeatureNames, check_feature_names
from fastig._validation.labels import check_discrete, make_label_array
from fastig._validation.weights import check_nonzero_weight
from fastig.counting.assembly import assemble_counts
from fastig.counting.cells import RowGroups, group_indices, stack_tables
from fastig.counting.counts import Counts
from fastig.counting.options import CountOptions
from fastig.counting.strata import StratifiedTable

if TYPE_CHECKING:
    from fastig.io.label_counts import LabelCounts


class RowKey(NamedTuple):
    """A row's labels and stratum. Rows with the same key are counted together."""

    #: One label or, for a multi-label target, any number.
    labels: tuple[Any, ...]
    stratum: Any = None


LABEL_ORDER = "The order of the labels"
LABEL_COLUMNS = "The list of y's columns"
_MAX_BUFFERED_TABLES = 64
#: The peak memory per cell while tables are added.
_BYTES_PER_CELL = 32


@dataclass(frozen=True, eq=False)
class PartialCounts:
    """A table with a row for each of ``keys``."""

    keys: Sequence[RowKey]
    table: _core.Table
    columns: FeatureNames
    #: The index of the first column, in files that number their columns and state no width.
    index_base: int | None = None


@dataclass(frozen=True, eq=False)
class CountAccumulator:
    """The labels of some batches and, where their columns are known in advance, their tables."""

    #: The weight of the rows of each key, in order of arrival.
    key_weights: dict[RowKey, float] = field(default_factory=dict)
    row_count: int = 0
    #: The values that must be equal in all batches, each with the first batch that had it.
    invariants: dict[str, tuple[Any, str]] = field(default_factory=dict)
    is_from_file: bool = False
    is_weighted: bool = False
    is_multilabel: bool = False
    notes: dict[str, list[str]] = field(default_factory=dict)
    label_counts: dict[str, LabelCounts] = field(default_factory=dict)
    tables: tuple[PartialCounts, ...] = ()

    def __add__(self, other: CountAccumulator) -> CountAccumulator:
        for name in sorted(self.invariants.keys() & other.invariants.keys()):
            (left, left_batch), (right, right_batch) = self.invariants[name], other.invariants[name]
            if left != right:
                raise ValueError(
                    f"{name} is {reprlib.repr(left)} in {left_batch} but {reprlib.repr(right)} in "
                    f"{right_batch}. It must be the same in all batches"
                )
        key_weights = dict(self.key_weights)
        for key, weight in other.key_weights.items():
            key_weights[key] = key_weights.get(key, 0.0) + weight
        return CountAccumulator(
            key_weights,
            self.row_count + other.row_count,
            other.invariants | self.invariants,
            self.is_from_file or other.is_from_file,
            self.is_weighted or other.is_weighted,
            self.is_multilabel or other.is_multilabel,
            self.notes | other.notes,
            self.label_counts | other.label_counts,
            self.tables + other.tables,
        )

    def get_key_indices(self, keys: Iterable[RowKey]) -> list[int]:
        """The index of each of ``keys`` in ``key_weights``."""
        indices = {key: index for index, key in enumerate(self.key_weights)}
        return [indices[key] for key in keys]

    def add_table(self, table: PartialCounts, options: CountOptions) -> CountAccumulator:
        """Add ``table``. Small tables are buffered, so that a large sum is not copied for each."""
        accumulator = replace(self, tables=(*self.tables, table))
        first, *buffered = (part.table.n_cells for part in accumulator.tables)
        byte_count = _BYTES_PER_CELL * (first + sum(buffered))
        options.check_memory(byte_count, "The table of counts", "count fewer columns")
        can_buffer = sum(buffered) < first / 2 and len(buffered) < _MAX_BUFFERED_TABLES
        return accumulator if can_buffer else accumulator.sum_tables(options.threads)

    def sum_tables(self, threads: int) -> CountAccumulator:
        """The same accumulator, with its tables summed into one that has a row for every key."""
        if not self.tables:
            return self
        tables, columns = [part.table for part in self.tables], self.tables[-1].columns
        offsets = [0] * len(tables)
        if bases := [part.index_base for part in self.tables if part.index_base is not None]:
            offsets = [base - min(bases) for base in bases]
            columns = FeatureNames(
                max(t.n_features + n for t, n in zip(tables, offsets, strict=True))
            )
        destinations = self.get_key_indices(key for part in self.tables for key in part.keys)
        groups = group_indices(destinations, len(self.key_weights))
        table = stack_tables(tables, offsets, columns.size).regroup(groups, threads)
        total = PartialCounts(list(self.key_weights), table, columns, min(bases, default=None))
        return replace(self, tables=(total,))

    def find_corrected_stray_labels(self) -> frozenset[str] | None:
        """The stray labels of all files together, if some file or chunk omitted other rows.

        The files must then be counted again, as n-grams are pruned by the counts of kept rows.
        """
        if not self.label_counts:
            return None
        total = self._combine_label_counts()
        labels = total.find_stray_labels()
        return None if total.has_omitted_exactly(labels) else labels

    def _combine_label_counts(self) -> LabelCounts:
        from fastig.io.label_counts import LabelCounts

        return LabelCounts.combine(self.label_counts.values())

    def _check_file_labels(self) -> None:
        from fastig.io.label_counts import describe_absent_label, find_conflicting_files

        if cause := describe_absent_label(self._combine_label_counts()):
            raise ValueError(Message(t"In the files, {cause}"))
        if paths := find_conflicting_files(self.label_counts):
            raise ValueError(
                Message(
                    t"The kind of label is 'numbers' in {paths[0]!r} but 'words' in {paths[1]!r}. "
                    t"Use one kind in all files, or map one to the other with {Parameter('merge')}"
                )
            )

    def check_complete(self) -> None:
        """Run the checks that apply to all batches together, but not to each one."""
        if self.label_counts:
            self._check_file_labels()
        if not self.row_count:
            raise ValueError("The batches have no rows. Pass at least one labeled row")
        check_nonzero_weight(list(self.key_weights.values()))

    def to_counts(self, options: CountOptions) -> Counts:
        """The final table. The accumulator must have one table, with a row for every key."""
        (partial_counts,) = self.tables
        multilabel, label_sets = self.is_multilabel, [key.labels for key in partial_counts.keys]
        classes, class_indices = self._encode_classes(label_sets)
        groups: RowGroups = [[] for _ in classes]
        for row, labels in enumerate(label_sets):
            for index in {class_indices[label] for label in labels}:
                groups[index].append(row)
        if not multilabel:
            check_discrete(classes, self.row_count)
        columns = partial_counts.columns
        if options.names is not None:
            columns = check_feature_names(options.names, columns.size).snapshot()
        return assemble_counts(
            partial_counts.table,
            classes,
            None if options.basis == "documents" else np.array(list(self.key_weights.values())),
            columns,
            options,
            class_rows=groups,
            strata_table=_make_stratified_table(partial_counts, class_indices, options),
            class_order=self.invariants[LABEL_ORDER][0],
            multilabel=multilabel,
            is_weighted=self.is_weighted,
        )

    def _encode_classes(self, label_sets: list[Any]) -> tuple[NDArray[Any], dict[Any, int]]:
        labels = {label for labels in label_sets for label in labels}
        if self.is_from_file:
            from fastig.io.label_counts import encode_labels

            return encode_labels(labels, self._combine_label_counts().numerals)
        ordered = (
            self.invariants[LABEL_COLUMNS][0]
            if LABEL_COLUMNS in self.invariants
            else sorted(labels)
        )
        return make_label_array(ordered), {label: index for index, label in enumerate(ordered)}


def _make_stratified_table(
    partial_counts: PartialCounts, class_indices: dict[Any, int], options: CountOptions
) -> StratifiedTable | None:
    if partial_counts.keys[0].stratum is None:
        return None
    key_strata = make_label_array([key.stratum for key in partial_counts.keys])
    edges = None if options.length_bins is None else cast(tuple[int, ...], options.length_bins.bins)
    labels = np.unique(key_strata) if edges is None else np.arange(len(edges) + 1)
    strata = np.searchsorted(labels, key_strata).astype(np.uint32)
    classes = np.array([class_indices[key.labels[0]] for key in partial_counts.keys], np.uint32)
    return StratifiedTable(partial_counts.table, strata, classes, labels, edges).regroup_classes(
        np.arange(len(class_indices))
    )
