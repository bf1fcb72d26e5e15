"""The data behind :class:`fastig.Counts`, and the operations on it that only fastig needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.feature_names import FeatureNames
from fastig._validation.parameters import resolve_thread_count
from fastig.counting.strata import StratifiedTable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CountTable:
    """A table of class by feature, with the options that it was counted with."""

    classes: NDArray[Any]
    basis: str
    present_above: float
    multilabel: bool
    #: One row per class and, if multi-label, a last row of all documents. It is not scaled by
    #: class, so that scaling can follow any later addition.
    raw_table: _core.Table
    #: The total weight of the documents in each row.
    document_weights: NDArray[np.float64]
    feature_names: FeatureNames
    class_order: tuple[Any, ...] | None
    is_weighted: bool
    is_balanced: bool
    #: ``raw_table`` by stratum.
    strata_table: StratifiedTable | None

    def __post_init__(self) -> None:
        self.classes.setflags(write=False)
        if self.multilabel and (self.is_balanced or self.basis == "tokens-per-document"):
            name, value = (
                ("sample_weight", "balanced") if self.is_balanced else ("basis", self.basis)
            )
            raise ParameterError(
                t"{Parameter(name, value)} scales each row by its one class, so it does not apply "
                t"to a multi-label y. Omit it",
                name,
                value,
            )


def has_row_counts(counts: CountTable) -> bool:
    """Whether each cell is an unweighted number of rows."""
    return counts.basis == "documents" and not (counts.is_weighted or counts.is_balanced)


def compute_class_factors(counts: CountTable) -> NDArray[np.float64] | None:
    """The factor by which each class is scaled, or None if classes are not scaled."""
    weights = counts.document_weights
    if counts.basis == "tokens-per-document":
        target = 1.0
    elif counts.is_balanced:
        target = weights.sum() / max(int(np.count_nonzero(weights)), 1)
    else:
        return None
    return target / np.where(weights, weights, target)


def get_scaled_table(counts: CountTable) -> _core.Table:
    """The table that is scored: ``raw_table`` with each class multiplied by its factor."""
    if counts.multilabel:
        return counts.raw_table.to_multilabel()
    factors = compute_class_factors(counts)
    return counts.raw_table if factors is None else counts.raw_table.scale_classes(factors.tolist())


def get_stratified_table(counts: CountTable) -> StratifiedTable:
    """The scaled table by stratum. Without strata, all rows are in one stratum."""
    if counts.strata_table is None:
        classes = np.arange(len(counts.document_weights), dtype=np.uint32)
        return StratifiedTable(
            get_scaled_table(counts), np.zeros_like(classes), classes, np.zeros(1)
        )
    factors = compute_class_factors(counts)
    return counts.strata_table if factors is None else counts.strata_table.scale_classes(factors)


def get_class_indices(counts: CountTable, labels: Iterable[Any], parameter: str) -> list[int]:
    """The row index of each of ``labels``, which the caller passed as ``parameter``."""
    indices = {label: index for index, label in enumerate(counts.classes.tolist())}
    try:
        return [indices[label] for label in labels]
    except KeyError as error:
        label = error.args[0]
        raise ParameterError(
            t"{Parameter(parameter)} names {label!r}, which is not among the classes "
            t"{counts.classes}",
            parameter,
            label,
        ) from None


def take_columns[T: CountTable](counts: T, columns: NDArray[np.uint32]) -> T:
    """The table of the ascending ``columns``, without names and strata."""
    table = counts.raw_table.take(columns, resolve_thread_count(None))
    return replace(
        counts, raw_table=table, feature_names=FeatureNames(len(columns)), strata_table=None
    )


def make_binary_counts[T: CountTable](counts: T, table: _core.Table) -> T:
    """``table``, two rows derived from ``counts``, as the classes False and True."""
    return replace(
        counts,
        classes=np.array([False, True]),
        multilabel=False,
        raw_table=table,
        document_weights=np.ones(2),
        class_order=None,
        is_weighted=not has_row_counts(counts),
        is_balanced=False,
    )


def snapshot_names[T: CountTable](counts: T) -> T:
    """The same table, unaffected by later changes to the caller's sequence of names."""
    return replace(counts, feature_names=counts.feature_names.snapshot())
