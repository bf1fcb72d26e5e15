"""Construction of :class:`Counts` from a counted table, for every kind of input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._validation.feature_names import FeatureNames
from fastig.counting.cells import RowGroups, sum_row_weights
from fastig.counting.counts import Counts
from fastig.counting.options import CountOptions
from fastig.counting.strata import StratifiedTable


def assemble_counts(
    table: _core.Table,
    classes: NDArray[Any],
    row_weights: NDArray[np.float64] | None,
    feature_names: FeatureNames,
    options: CountOptions,
    *,
    class_rows: RowGroups | None = None,
    strata_table: StratifiedTable | None = None,
    class_order: tuple[Any, ...] | None,
    multilabel: bool,
    is_weighted: bool,
) -> Counts:
    """Sum the rows of ``table`` by class.

    A row of ``table`` is any group of documents: a class, a class in one stratum, or a set of
    labels. ``class_rows`` lists the rows of each class, and is None if they are the classes.
    ``row_weights`` is the weight of each row's documents, which only a token basis needs.
    """
    if class_rows is not None:
        if multilabel:
            class_rows = [*class_rows, list(range(len(table.get_sizes())))]
        table = table.regroup(class_rows, options.threads)
        if row_weights is not None:
            row_weights = sum_row_weights(row_weights, class_rows)
    return Counts(
        classes=classes,
        basis=options.basis,
        present_above=options.present_above,
        multilabel=multilabel,
        raw_table=table,
        document_weights=table.get_sizes() if row_weights is None else row_weights,
        feature_names=feature_names,
        class_order=class_order,
        is_weighted=is_weighted,
        is_balanced=options.is_balanced,
        strata_table=strata_table,
    )
