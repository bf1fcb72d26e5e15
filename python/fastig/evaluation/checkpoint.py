"""A study file in JSON Lines: a header, then each fold result in order of completion."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from fastig._migrations import VERSION_1_FINGERPRINTS
from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.files import atomic_write, attribute_errors_to
from fastig.evaluation import study_format
from fastig.evaluation.experiment import Experiment
from fastig.evaluation.fingerprint import compute_fingerprint, is_self_contained
from fastig.evaluation.records import FoldResult, Stabilities, StudyMetadata
from fastig.evaluation.study_format import Fingerprints, Record

type FilePath = str | os.PathLike[str]


class LazyFingerprints:
    """The fingerprints of an experiment, computed when its results are first stored.

    The data is a private copy. Settings that hold the caller's code or objects can change at any
    time, so those alone are fingerprinted at once.
    """

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, grid = experiment, experiment.grid
        self._fingerprints: Fingerprints = {}
        estimators = (
            *grid.selectors.values(),
            *grid.vectorizers.values(),
            *grid.classifiers.values(),
        )
        if not is_self_contained(estimators):
            self._fingerprints["settings"] = _fingerprint_settings(experiment)

    def __call__(self) -> Fingerprints:
        for name, compute in (("data", _fingerprint_data), ("settings", _fingerprint_settings)):
            if name not in self._fingerprints:
                self._fingerprints[name] = compute(self._experiment)
        return dict(sorted(self._fingerprints.items()))


def _fingerprint_data(experiment: Experiment) -> str | None:
    dataset, labels = experiment.dataset, experiment.dataset.labels
    X = dataset.X
    if dataset.columns is not None:
        X = (X.shape, X.indptr, X.indices, X.data, dataset.columns.get_names())
    y: Any = labels.codes
    if dataset.label_sets is not None:
        y = (y, dataset.label_sets.indptr, dataset.label_sets.indices)
    if dataset.ratings is not None:
        y = (y, dataset.ratings)
    return compute_fingerprint((X, labels.classes, y, labels.order, dataset.items))


def _fingerprint_settings(experiment: Experiment) -> str | None:
    grid, dataset = experiment.grid, experiment.dataset
    axes = (grid.selectors, grid.vectorizers, grid.samplings, grid.classifiers, grid.baselines)
    splitting = (list(map(tuple, experiment.splits)), experiment.drops_copies, dataset.by_item)
    return compute_fingerprint((axes, splitting, experiment.seed, dataset.strata))


def write_checkpoint(
    path: FilePath,
    metadata: StudyMetadata,
    fingerprints: Fingerprints,
    metric: str,
    fold_results: Iterable[FoldResult],
    stabilities: Stabilities,
) -> None:
    """Write a complete file atomically."""
    with atomic_write(path) as file:
        file.write(_encode_line(study_format.encode_header(metadata, fingerprints, metric)))
        file.writelines(
            _encode_line(study_format.encode_fold_result(fold_result))
            for fold_result in fold_results
        )
        if stabilities:
            file.write(_encode_line(study_format.encode_stabilities(stabilities)))


def append_record(path: FilePath, record: Record) -> None:
    """Append ``record``. If the process dies, `read_checkpoint` drops the partial line."""
    with attribute_errors_to(path), open(path, "ab") as file:
        file.write(_encode_line(record))


def resume_checkpoint(
    path: FilePath, metadata: StudyMetadata, fingerprints: Fingerprints, metric: str
) -> tuple[list[FoldResult], Stabilities]:
    """Prepare ``path`` for `append_record`, and return the successful results that it holds."""
    fold_results: list[FoldResult] = []
    stabilities: Stabilities = {}
    if Path(path).exists() and Path(path).stat().st_size:
        _, stored, _, fold_results, stabilities = read_checkpoint(path)
        for name, digest in fingerprints.items():
            if stored == VERSION_1_FINGERPRINTS:
                problem = (
                    "was written by fastig 0.1.0, whose splits differ, so it cannot be resumed; "
                    "Study.load still opens it"
                )
            elif digest is None:
                problem = (
                    f"cannot be resumed: the {name} hold a value that cannot be compared between "
                    "runs, such as an object that cannot be pickled"
                )
            elif stored.get(name) != digest:
                problem = f"holds a study made from other {name}"
            else:
                continue
            raise ParameterError(
                t"{path} {problem}. Choose another {Parameter('output')}, or delete the file to "
                t"start again",
                "output",
                path,
            )
    fold_results = [
        fold_result for fold_result in fold_results if fold_result.prediction.error is None
    ]
    stabilities = {cell: value for cell, value in stabilities.items() if not isinstance(value, str)}
    write_checkpoint(path, metadata, fingerprints, metric, fold_results, stabilities)
    return fold_results, stabilities


def read_checkpoint(
    path: FilePath,
) -> tuple[StudyMetadata, Fingerprints, str, list[FoldResult], Stabilities]:
    """The metadata, the fingerprints, the metric's name, the fold results and the stabilities."""
    fold_results: list[FoldResult] = []
    stabilities: Stabilities = {}
    with open(path, "rb") as file:
        line_number = 1
        try:
            header = json.loads(file.readline())
            metadata, fingerprints, metric = study_format.decode_header(header)
            cells = set(metadata.cells)
            for line in file:
                line_number += 1
                if not line.endswith(b"\n"):
                    break
                if "stability" in (record := json.loads(line)):
                    stabilities |= study_format.decode_stabilities(record)
                else:
                    fold_results.append(study_format.decode_fold_result(record, metadata, cells))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            reason = f"the key {error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{path} is not a study that this fastig can read (line {line_number}: {reason}). "
                "Choose another file"
            ) from None
    return metadata, fingerprints, metric, fold_results, stabilities


def _encode_line(record: Record) -> bytes:
    def to_json(value: Any) -> Any:
        if sparse.issparse(value):  # An indicator matrix, as the label codes of each row.
            return value.tolil().rows
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)

    return json.dumps(record, default=to_json, separators=(",", ":")).encode() + b"\n"
