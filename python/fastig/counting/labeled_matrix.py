"""A validated matrix with its labels, weights and strata, and its counting."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._validation.feature_names import FeatureNames, check_feature_names
from fastig._validation.labels import Labels, encode_target
from fastig._validation.matrix import Matrix, check_matrix, from_sparse
from fastig._validation.weights import check_weights
from fastig.counting.assembly import assemble_counts
from fastig.counting.cells import group_indices
from fastig.counting.counts import Counts
from fastig.counting.options import CountOptions
from fastig.counting.strata import (
    LengthBins,
    StratifiedTable,
    assign_length_bins,
    check_single_label,
    check_strata,
    encode_pairs,
)


@dataclass(slots=True, eq=False)
class LabeledMatrix:
    """The rows that a method reads if the count table is not enough for it."""

    matrix: Matrix
    labels: Labels
    weights: NDArray[np.float64] | None
    #: Each row's index in ``get_stratified_table``: its class, or its stratum and class.
    groups: NDArray[np.uint32]


def count_matrix(
    X: Any, y: Any, sample_weight: Any, strata: Any, options: CountOptions
) -> tuple[Counts, LabeledMatrix]:
    """Validate a matrix in memory and count it, in one pass over its values."""
    # Texts without a single n-gram still add their rows to a table.
    has_no_ngrams = isinstance(options.names, FeatureNames) and options.names.size == 0
    matrix = from_sparse(X) if has_no_ngrams else check_matrix(X)
    row_count, column_count = matrix.shape
    names = matrix.names if options.names is None else options.names
    feature_names = check_feature_names(names, column_count)
    if y is None and not options.needs_labels:
        y = np.full(row_count, "all")
    labels = encode_target(y, row_count)
    weights = check_weights(sample_weight, row_count, is_batch=options.is_batch)

    groups, group_count, class_rows, edges = labels.codes, len(labels.classes), None, None
    if isinstance(strata := check_strata(strata, row_count), LengthBins):
        strata, edges = assign_length_bins(
            strata, matrix, weights, options.present_above, options.threads
        )
    if strata is not None:
        check_single_label(multilabel=labels.combinations is not None)
        pairs = encode_pairs(strata.codes, labels.codes)
        groups, group_count = pairs.codes, len(pairs.strata)
        class_rows = group_indices(pairs.classes, len(labels.classes))
    elif labels.combinations is not None:
        # Each distinct set of labels is counted as a class; a label sums the sets that contain it.
        group_count, by_label = labels.combinations.shape[0], labels.combinations.tocsc()
        class_rows = [rows.tolist() for rows in np.split(by_label.indices, by_label.indptr[1:-1])]

    counts_tokens = options.basis != "documents"
    table = _core.count(
        matrix,
        groups,
        group_count,
        weights=weights,
        counts_tokens=counts_tokens,
        present_above=options.present_above,
        threads=options.threads,
    )
    counts = assemble_counts(
        table,
        labels.classes,
        np.bincount(groups, weights, group_count).astype(np.float64) if counts_tokens else None,
        feature_names,
        options,
        class_rows=class_rows,
        strata_table=strata
        and StratifiedTable(table, pairs.strata, pairs.classes, strata.classes, edges),
        class_order=labels.order,
        multilabel=labels.combinations is not None,
        is_weighted=weights is not None,
    )
    if counts_tokens and strata is not None:
        # A sum in row order, unlike a sum of the strata's totals, rounds as it does without strata.
        class_weights = np.bincount(labels.codes, weights, len(labels.classes))
        counts = replace(counts, document_weights=class_weights.astype(np.float64))
    return counts, LabeledMatrix(matrix, labels, weights, groups)
