"""Groups the rows of one batch by their labels and strata."""

import numpy as np
from numpy.typing import NDArray

from fastig._validation.labels import Labels, get_label_kind
from fastig.counting.strata import check_single_label, encode_pairs
from fastig.counting.streaming.accumulator import (
    LABEL_COLUMNS,
    LABEL_ORDER,
    CountAccumulator,
    RowKey,
)
from fastig.counting.streaming.batch import Batch


def accumulate_labels(
    batch: Batch,
    labels: Labels,
    weights: NDArray[np.float64] | None,
    strata: Labels | None,
    is_text: bool,
) -> tuple[CountAccumulator, NDArray[np.uint32]]:
    """The batch's accumulator, without a table, and each row's index among its keys."""
    is_multilabel = labels.combinations is not None or batch.label_names is not None
    keys, codes = _make_keys(batch, labels), labels.codes
    invariants = batch.invariants | {
        "X": "texts" if is_text else "a matrix" if batch.index_base is None else "svmlight",
        "y": "multi-label" if is_multilabel else "one label per row",
        "sample_weight": "absent" if weights is None else "given",
        "The kind of strata": "absent" if strata is None else get_label_kind(strata.classes[0]),
        LABEL_ORDER: labels.order,
    }
    if is_multilabel and not batch.is_from_file:
        invariants[LABEL_COLUMNS] = labels.classes.tolist()
    elif not batch.is_from_file:
        invariants["The kind of label"] = get_label_kind(labels.classes[0])
    if strata is not None:
        check_single_label(multilabel=is_multilabel)
        pair_strata, pair_classes, codes = encode_pairs(strata.codes, codes)
        pairs = zip(pair_classes.tolist(), strata.classes[pair_strata].tolist(), strict=True)
        keys = [RowKey(keys[code].labels, stratum) for code, stratum in pairs]
    key_weights = np.bincount(codes, weights, len(keys)).astype(np.float64)
    accumulator = CountAccumulator(
        dict(zip(keys, key_weights.tolist(), strict=True)),
        len(codes),
        {name: (value, batch.name) for name, value in invariants.items()},
        batch.is_from_file,
        weights is not None,
        is_multilabel,
    )
    return accumulator, codes


def _make_keys(batch: Batch, labels: Labels) -> list[RowKey]:
    """The key of each of the codes in ``labels``."""
    classes = labels.classes.tolist()
    if batch.label_names is not None:
        classes = list(map(str, batch.label_names.tolist()))
    if (sets := labels.combinations) is not None:
        members = np.split(sets.indices, sets.indptr[1:-1])
        return [RowKey(tuple(classes[column] for column in columns)) for columns in members]
    if batch.label_names is not None:
        # An indicator with a single column reads as the labels False and True.
        return [RowKey(tuple(classes) if is_set else ()) for is_set in labels.classes]
    return [RowKey((label,)) for label in classes]
