"""The records of a study file. Keys are explicit, and every value is validated when decoded."""

from collections.abc import Container
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastig._migrations import migrate_study_header
from fastig._validation.arrays import check_indices
from fastig.evaluation.grid import DEFAULT_BASELINES, Cell
from fastig.evaluation.records import (
    FoldResult,
    PredictionResult,
    SelectedFeatures,
    Stabilities,
    Stability,
    StudyMetadata,
)
from fastig.evaluation.statistics.stability import Estimate

type Record = dict[str, Any]
#: The digests of "data" and "settings", which must match to resume a file. None matches nothing.
type Fingerprints = dict[str, str | None]

_FORMAT = {"format": "fastig study", "version": 2}


def encode_header(metadata: StudyMetadata, fingerprints: Fingerprints, metric: str) -> Record:
    layout = encode_metadata(metadata)
    return _FORMAT | {"fingerprints": fingerprints, "metric": metric, "layout": layout}


def encode_metadata(metadata: StudyMetadata) -> Record:
    return {
        "cells": metadata.cells,
        "classes": metadata.classes,
        "truth": metadata.y_true,
        "tests": metadata.tests,
        "mean_train_size": metadata.mean_train_size,
        "unit": metadata.unit,
        "clustered": metadata.clustered_features,
        "blocks": metadata.blocks,
        "leaked_row_count": metadata.leaked_row_count,
        "class_values": metadata.class_values,
        "baselines": metadata.baselines,
        "label_sets": metadata.label_sets,
    }


def restore_metadata(record: Record) -> StudyMetadata:
    """The inverse of :func:`encode_metadata`, without validation."""
    return StudyMetadata(
        cells=record["cells"],
        classes=record["classes"],
        y_true=record["truth"],
        tests=record["tests"],
        mean_train_size=record["mean_train_size"],
        unit=record["unit"],
        clustered_features=record["clustered"],
        blocks=record["blocks"],
        leaked_row_count=record["leaked_row_count"],
        class_values=record["class_values"],
        baselines=tuple(record["baselines"]),
        label_sets=record["label_sets"],
    )


def decode_header(header: Record) -> tuple[StudyMetadata, Fingerprints, str]:
    header = migrate_study_header(header)
    if {name: header[name] for name in _FORMAT} != _FORMAT:
        raise ValueError(f"unsupported format {header['format']!r}, version {header['version']}")
    record = header["layout"]
    cells = [_decode_cell(cell) for cell in _get_list(record, "cells", list)]
    classes = _get_list(record, "classes", str, int, float, bool)
    code_count = len(classes)
    if (label_sets := record["label_sets"]) is not None:
        label_sets = _decode_indicator(record, "label_sets", len(classes))
        code_count = label_sets.shape[0]
    y_true = _decode_indices("truth", record["truth"], code_count)
    tests = [
        _decode_indices("tests", test, len(y_true)) for test in _get_list(record, "tests", list)
    ]
    for name, values, min_count in (("cells", cells, 1), ("classes", classes, 2)):
        if len(set(values)) < max(len(values), min_count):
            raise ValueError(f"{name} must have at least {min_count} entries, all distinct")
    if not tests or not all(map(len, tests)):
        raise ValueError("tests must have at least one fold, and no empty fold")
    if (blocks := record["blocks"]) is not None:
        blocks = _decode_indices("blocks", blocks, len(y_true))
        _check_length("blocks", blocks, len(y_true))
    _get_number(record, "mean_train_size", int, float, minimum=1)
    _get_number(record, "leaked_row_count", int)
    _get_value(record, "unit", str)
    _get_list(record, "baselines", str)
    _get_list(record, "clustered", str, None)
    if record["class_values"] is not None:
        _check_length("class_values", _get_list(record, "class_values", int, float), len(classes))
    arrays = {"cells": cells, "truth": y_true, "tests": tests, "blocks": blocks}
    metadata = restore_metadata(record | arrays | {"label_sets": label_sets})
    return metadata, _get_value(header, "fingerprints", dict), _get_value(header, "metric", str)


def encode_fold_result(fold_result: FoldResult) -> Record:
    selected, prediction = fold_result.selected, fold_result.prediction
    return {
        "cell": fold_result.cell,
        "fold": fold_result.fold,
        "selected": {
            "n_features": selected.n_features,
            "n_candidates": selected.n_candidates,
            "n_unseen": selected.n_unseen,
            "seconds": selected.seconds,
            "features": selected.features,
            "unseen": selected.unseen,
            "n_by_class": selected.n_by_class,
            "scores_by_class": selected.scores_by_class,
            "columns": selected.columns,
            "points_to": selected.points_to,
        },
        "trial": {
            "predicted": prediction.y_pred,
            "converged": prediction.converged,
            "train_time": prediction.train_time,
            "test_time": prediction.test_time,
            "error": prediction.error and str(prediction.error),  # A Message is not plain data.
        },
    }


def restore_fold_result(record: Record) -> FoldResult:
    """The inverse of :func:`encode_fold_result`, without validation."""
    keys = ("predicted", "converged", "train_time", "test_time", "error")
    prediction = PredictionResult(*(record["trial"][key] for key in keys))
    selected = SelectedFeatures(**record["selected"])
    return FoldResult(record["cell"], record["fold"], selected, prediction)


def decode_fold_result(
    record: Record, metadata: StudyMetadata, cells: Container[Cell]
) -> FoldResult:
    if (cell := _decode_cell(record["cell"])) not in cells:
        raise ValueError(f"cell {record['cell']} is not in the header")
    if (fold := _get_number(record, "fold", int)) >= len(metadata.tests):
        raise ValueError(f"fold is {fold}, but the header has {len(metadata.tests)} folds")
    prediction = _decode_prediction(record["trial"], len(metadata.tests[fold]), metadata)
    selected = _decode_selected(record["selected"])
    if prediction.error is None and cell.method not in DEFAULT_BASELINES:
        _check_selection(selected, len(metadata.classes))
    return FoldResult(cell, fold, selected, prediction)


def encode_stabilities(stabilities: Stabilities) -> Record:
    def encode_entry(value: Stability | str) -> Record:
        if isinstance(value, str):
            return {"error": value}
        return {"tanimoto": value.tanimoto, "kuncheva": value.kuncheva, "nogueira": value.nogueira}

    entries = [{"cell": cell} | encode_entry(value) for cell, value in stabilities.items()]
    return {"stability": entries}


def decode_stabilities(record: Record) -> Stabilities:
    def decode_entry(entry: Record) -> Stability | str:
        if "error" in entry:
            return str(_get_value(entry, "error", str))
        nogueira = None
        if entry["nogueira"] is not None:
            _check_length("nogueira", _get_list(entry, "nogueira", int, float), 3)
            nogueira = Estimate(*entry["nogueira"])
        kuncheva = _get_value(entry, "kuncheva", int, float, None)
        return Stability(_get_number(entry, "tanimoto", int, float), kuncheva, nogueira)

    entries = _get_list(record, "stability", dict)
    return {_decode_cell(entry["cell"]): decode_entry(entry) for entry in entries}


def _decode_cell(values: Any) -> Cell:
    _check_length("cell", _check_type("cell", values, (list,)), len(Cell._fields))
    types = [(str,), (int, None), (int, None), (str, None), (str, int, None), (str, None)]
    return Cell(*map(_check_type, Cell._fields, values, types, strict=True))


def _decode_prediction(record: Record, test_size: int, metadata: StudyMetadata) -> PredictionResult:
    if (error := _get_value(record, "error", str, None)) is not None:
        return PredictionResult(error=error)
    if metadata.is_multilabel:
        y_pred = _decode_indicator(record, "predicted", len(metadata.classes))
    else:
        y_pred = _decode_indices("predicted", record["predicted"], len(metadata.classes))
    _check_length("predicted", record["predicted"], test_size)
    return PredictionResult(
        y_pred=y_pred,
        converged=_get_value(record, "converged", bool, None),
        train_time=_get_number(record, "train_time", int, float),
        test_time=_get_number(record, "test_time", int, float),
    )


def _decode_selected(record: Record) -> SelectedFeatures:
    return SelectedFeatures(
        n_features=_get_number(record, "n_features", int),
        n_candidates=_get_number(record, "n_candidates", int),
        n_unseen=_get_number(record, "n_unseen", int),
        seconds=_get_number(record, "seconds", int, float),
        features=_get_list(record, "features", str, int),
        unseen=_get_list(record, "unseen", str, int),
        n_by_class=_get_list(record, "n_by_class", int),
        scores_by_class=_get_list(record, "scores_by_class", list),
        columns=_get_list(record, "columns", int),
        points_to=_get_list({"points_to": []} | record, "points_to", str, int, float, bool, None),
    )


def _check_selection(selected: SelectedFeatures, class_count: int) -> None:
    if not 1 <= selected.n_features <= selected.n_candidates:
        raise ValueError(f"n_features is {selected.n_features} of {selected.n_candidates}")
    _check_length("features", selected.features, selected.n_features)
    _check_length("unseen", selected.unseen, selected.n_unseen)
    _check_length("n_by_class", selected.n_by_class, class_count)
    _check_length("scores_by_class", selected.scores_by_class, class_count)
    if selected.columns:
        _check_length("columns", selected.columns, selected.n_features)
    if selected.points_to:
        _check_length("points_to", selected.points_to, selected.n_features)
    for quantiles in filter(None, selected.scores_by_class):
        _check_length("an entry of scores_by_class", quantiles, 5)
        for score in quantiles:
            _check_type("a score in scores_by_class", score, (int, float))


def _decode_indices(name: str, values: Any, size: int) -> NDArray[np.intp]:
    return check_indices(name, _check_type(name, values, (list,)), size)


def _decode_indicator(record: Record, key: str, label_count: int) -> Any:
    rows = _get_list(record, key, list)
    indices = _decode_indices(key, list(chain.from_iterable(rows)), label_count)
    arrays = np.ones(len(indices), np.bool_), indices, np.cumsum([0, *map(len, rows)])
    indicator = sparse.csr_array(arrays, (len(rows), label_count))
    if not indicator.has_canonical_format:
        raise ValueError(f"the label codes in each row of {key} must ascend")
    return indicator


def _get_value(record: Record, key: str, *types: type | None) -> Any:
    return _check_type(key, record[key], types)


def _get_number(record: Record, key: str, *types: type, minimum: int = 0) -> Any:
    if not minimum <= (value := _get_value(record, key, *types)) < 2**63:
        raise ValueError(f"{key} is {value}; it must be from {minimum} to 2**63")
    return value


def _get_list(record: Record, key: str, *types: type | None) -> list[Any]:
    values: list[Any] = _get_value(record, key, list)
    for value in {type(value): value for value in values}.values():
        _check_type(f"an entry of {key}", value, types)
    return values


def _check_type(name: str, value: Any, types: tuple[type | None, ...]) -> Any:
    if (None if value is None else type(value)) not in types:
        expected = " or ".join(kind.__name__ if kind else "null" for kind in types)
        raise TypeError(f"{name} has type {type(value).__name__}, not {expected}")
    return value


def _check_length(name: str, values: Any, expected: int) -> None:
    if len(values) != expected:
        raise ValueError(f"{name} has {len(values)} entries, not {expected}")
