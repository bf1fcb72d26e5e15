"""Writing data sets as svmlight with only a ranking's features."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from fastig import Ranking
from fastig._utils.progress import show_progress
from fastig.cli import inputs, terminal
from fastig.io import Dataset, write_svmlight
from fastig.io.cells import format_value
from fastig.io.label_counts import LabelCounts


def write_reduced_datasets(
    ranking: Ranking, files: list[inputs.InputFile], outputs: list[str]
) -> None:
    """Reduce each data set to the features that were ranked on the first."""
    paths, datasets = [file.path for file in files], [file.data for file in files]
    train, label_counts = datasets[0], LabelCounts.combine(file.label_counts for file in files)
    if not len(ranking):
        raise ValueError("No feature was selected, so nothing was written")
    for path, data in zip(paths, datasets, strict=True):
        if not len(data):
            raise ValueError(f"{path}: no row has a label that --classes names")
        if _get_column_layout(data) != _get_column_layout(train):
            with inputs.prefix_errors(path):
                raise ValueError(f"its columns differ from those of {paths[0]}")
    datasets = _convert_labels_to_numbers(datasets, label_counts)
    for data, output in zip(datasets, outputs, strict=True):
        with show_progress("Writing"):
            if data.texts is None:
                write_svmlight(output, data, ranking.indices, like=train)
            else:
                matrix = ranking.vectorizer.transform(data.text_fields or data.texts)
                write_svmlight(output, replace(data, texts=None, matrix=matrix))
        terminal.print_status(f"Wrote {output}: {len(data):,} rows, {len(ranking):,} features")


def _get_column_layout(data: Dataset) -> object:
    if data.matrix is None:
        return "texts"
    # An svmlight file does not state its width.
    return "svmlight" if data.index_base is not None else (data.matrix.shape[1], data.feature_names)


def _convert_labels_to_numbers(datasets: list[Dataset], counts: LabelCounts) -> list[Dataset]:
    """The data sets with numeric labels, which other svmlight readers require."""
    classes = [np.unique(d.labels) if d.label_names is None else d.label_names for d in datasets]
    if all(own_classes.dtype != object for own_classes in classes):
        # Only the spelling from an svmlight file is kept: a spreadsheet's may be "4,5".
        return [
            data
            if data.index_base is not None
            else _replace_labels(data, own_classes, own_classes.tolist())
            for data, own_classes in zip(datasets, classes, strict=True)
        ]
    # The class numbers of the first data set do not depend on the other data sets.
    keys = [
        [counts.get_key(label) if isinstance(label, str) else Decimal(str(label)) for label in own]
        for own in classes
    ]
    numbers: dict[Decimal | str, int] = {}
    codes = [[numbers.setdefault(key, len(numbers)) for key in own_keys] for own_keys in keys]
    legend = ", ".join(f"{number} is {format_value(key)}" for key, number in numbers.items())
    terminal.print_status(f"Numbered the classes: {legend}")
    return list(map(_replace_labels, datasets, classes, codes, strict=True))


def _replace_labels(data: Dataset, classes: Any, numbers: list[Any]) -> Dataset:
    names = np.array(list(map(str, numbers)), dtype=object)
    if data.index_base is None:  # Strata must not be written as qid.
        data = replace(data, groups=None)
    if isinstance(data.labels, np.ndarray):
        return replace(data, written_labels=names[np.searchsorted(classes, data.labels)].tolist())
    rows = np.split(names[data.labels.indices], data.labels.indptr[1:-1])
    return replace(data, label_names=names, written_labels=list(map(",".join, rows)))
