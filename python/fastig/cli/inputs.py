"""Reading a command's input files, and printing a summary of each."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fastig._utils.errors import Message
from fastig._utils.progress import show_progress
from fastig.cli import terminal
from fastig.cli.sections import Options
from fastig.io import Dataset, read
from fastig.io.cells import format_path, format_value
from fastig.io.chunks import create_source, read_chunks
from fastig.io.label_counts import LabelCounts, describe_absent_label

MAX_CLASSES = 10_000
_MAX_PRINTED_CLASSES = 20


class InputFile(NamedTuple):
    """A file that was read, with the arguments that read it again."""

    path: str
    read_options: Options
    data: Dataset
    label_counts: LabelCounts


def load_dataset(path: str, read_options: Options, strata: str | None = None) -> Dataset:
    """Read a file and print its summary. A column of ``strata`` is read into ``groups``."""
    (file,) = reconcile_files([read_training_file(path, read_options, strata)])
    return file.data


def read_training_file(path: str, read_options: Options, strata: str | None) -> InputFile:
    """As :func:`read_file`, for a file that must have every label that the options name."""
    group: Options = {} if strata in (None, "length") else {"group": strata}
    with report_group_as_strata(strata):
        file = read_file(path, read_options | group)
    if cause := describe_absent_label(file.label_counts):
        with prefix_errors(path):
            raise ValueError(cause)
    return file


def read_file(path: str, read_options: Options) -> InputFile:
    """Read a file, without printing its summary."""
    options = {name: value for name, value in read_options.items() if name != "format"}
    with show_progress("Reading"):
        source = create_source(path, **options)
        (data,) = read_chunks(source, read_options.get("format"))
    return InputFile(path, read_options, data, source.label_counts)


def reconcile_files(files: list[InputFile]) -> list[InputFile]:
    """Omit the labels that are stray in all ``files`` together, and print each file's summary."""
    strays = LabelCounts.combine(file.label_counts for file in files).find_stray_labels()
    reconciled = []
    for file in files:
        name = format_path(file.path)
        if not file.label_counts.has_omitted_exactly(strays):
            if not os.path.isfile(file.path):
                raise ValueError(
                    f"The other files change which labels of {name} are stray, so it must be read "
                    "twice; save it as a regular file"
                )
            file = read_file(file.path, file.read_options | {"stray_labels": strays})
        print_summary(name, file.data.notes, len(file.data), count_classes(file.data))
        reconciled.append(file)
    return reconciled


def load_study_dataset(
    path: str, read_options: Options, group: str | None, strata: str | None
) -> tuple[Dataset, Any]:
    """The data set with the groups of one column, and the strata of another."""
    if strata in (None, "length"):
        return load_dataset(path, read_options | {"group": group}), strata
    if group is None:
        data = load_dataset(path, read_options, strata)
        return replace(data, groups=None), data.groups
    if not os.path.isfile(path):
        raise ValueError(
            f"--group with a --strata column reads {format_path(path)} twice; "
            "save it as a regular file"
        )
    data = load_dataset(path, read_options | {"group": group})
    with report_group_as_strata(strata):
        return data, read(path, **read_options, group=strata).groups


@contextmanager
def report_group_as_strata(strata: str | None) -> Iterator[None]:
    """Make errors name ``strata``, which the readers receive as their ``group`` parameter."""
    try:
        yield
    except ValueError as error:
        if strata is None:
            raise
        raise ValueError(Message(t"{error}").rename_parameter("group", "strata")) from None


@contextmanager
def prefix_errors(path: str) -> Iterator[None]:
    """Prefix ``path`` to the message of any ``ValueError`` that the block raises."""
    try:
        yield
    except ValueError as error:
        raise ValueError(Message(t"{format_path(path)}: {error}")) from None


def print_summary(name: str, notes: list[str], row_count: int, class_sizes: dict[Any, int]) -> None:
    """Print the ``notes`` and the class sizes of the input ``name``. Reject too many classes."""
    class_count = len(class_sizes)
    if class_count > MAX_CLASSES:
        raise ValueError(
            f"{name}: {class_count:,} classes exceed the limit of {MAX_CLASSES:,}; check --label"
        )
    for note in notes:
        terminal.print_status(note)
    sizes = [
        f"{format_value(label) if isinstance(label, str) else label}: {size:,}"
        for label, size in islice(class_sizes.items(), _MAX_PRINTED_CLASSES)
    ] + ["..."] * (class_count > _MAX_PRINTED_CLASSES)
    totals = f"{row_count:,} rows in {class_count:,} class{'es' * (class_count != 1)}"
    terminal.print_status(f"{name}: {totals} ({', '.join(sizes)})")


def count_classes(data: Dataset) -> dict[Any, int]:
    """The row count of each class."""
    if data.label_names is None:
        classes, sizes = np.unique(data.labels, return_counts=True)
    else:
        classes, sizes = data.label_names, data.labels.sum(axis=0)
    return dict(zip(classes.tolist(), sizes.tolist(), strict=True))
