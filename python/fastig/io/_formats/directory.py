"""A directory with one subdirectory per class and one file per text."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from fastig.io._columns import Table, TableConverter
from fastig.io._dataset import Dataset
from fastig.io._labels import build_dataset
from fastig.io._source import Source
from fastig.io.cells import format_values

#: Hidden files, editors' backups and operating systems' metadata.
_IGNORED_NAME = re.compile(r"\..*|.*~|__MACOSX|Thumbs\.db|desktop\.ini|Icon\r", re.I | re.DOTALL)


def read_directory(source: Source) -> Iterator[Dataset]:
    entries = _open_directory(source)
    class_directories = [entry for entry in entries if entry.is_dir()]
    if not class_directories:
        raise source.make_error("expected one subdirectory per class, but there are none")
    if omitted := [entry.name for entry in entries if not entry.is_dir()]:
        names = format_values(omitted)
        source.add_note(f"Files in no subdirectory, omitted: {len(omitted):,} ({names})")
    texts, labels = [], []
    for directory in class_directories:
        for path in _list_entries(directory):
            texts.append(_read_text(source, path))
            labels.append(directory.name)
    yield build_dataset(source, texts, labels, range(1, len(texts) + 1))


def read_directory_table[T](source: Source, convert: TableConverter[T]) -> Iterator[T]:
    """The columns "file" and "text", for the files of the directory and of its subdirectories."""
    rows = (
        (path.relative_to(source.path).as_posix(), _read_text(source, path))
        for entry in _open_directory(source)
        for path in (_list_entries(entry) if entry.is_dir() else [entry])
    )
    for chunk in source.split_chunks(enumerate(rows, 1), lambda row: len(row[1][1])):
        columns = [[fields[index] for _, fields in chunk] for index in range(2)]
        lines = [line for line, _ in chunk]
        yield convert(source, Table(["file", "text"], columns.__getitem__, lines))


def _open_directory(source: Source) -> list[Path]:
    source.row_unit = "file"
    if next(Path(source.path).rglob("*.parquet"), None):
        raise source.make_error(
            "the directory holds Parquet files; name them with a pattern, such as '*.parquet'"
        )
    return _list_entries(Path(source.path))


def _read_text(source: Source, path: Path) -> str:
    file = source.create_sibling(path)
    # Recursion would turn the directories "train" and "test" into classes.
    if not path.is_file():
        raise file.make_error(
            "expected a text file; name the directory whose subdirectories hold the texts"
        )
    return "".join(file.read_lines())


def _list_entries(directory: Path) -> list[Path]:
    names = sorted(os.listdir(directory))
    return [directory / name for name in names if not _IGNORED_NAME.fullmatch(name)]
