"""Streaming the texts of a file that needs no labels, without omitting a row."""

import os
import shutil
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from fastig.io import _columns
from fastig.io._columns import ColumnRoles, Table
from fastig.io._labels import normalize_groups, note_blank_texts
from fastig.io._source import Source
from fastig.io.cells import STANDARD_INPUT, join_text_fields, normalize_text
from fastig.io.chunks import create_source, read_tables

CHUNK_SIZE = 2**22


class TextChunk(NamedTuple):
    """Consecutive rows of a file."""

    texts: list[str]
    groups: list[str] | None
    #: The columns of the ``keep`` option, by their names in the file.
    kept_columns: dict[str, list[str]]
    #: The messages about the file so far, which all its chunks share.
    notes: list[str]


def read_text_chunks(path: str, format: str | None = None, **options: Any) -> Generator[TextChunk]:
    """At least one chunk. ``options`` are the fields of ``Source``."""
    source = create_source(path, is_labeled=False, chunk_size=CHUNK_SIZE, **options)
    # They are chosen on the first chunk, so that all chunks use the same columns.
    roles: ColumnRoles = {}

    def convert_table(source: Source, table: Table) -> TextChunk:
        roles.update(roles or _assign_roles(source, table))
        columns = {
            role: [_columns.read_strings(source, table, index) for index in indices]
            for role, indices in roles.items()
        }
        groups = normalize_groups(source, columns.get("group", [None])[0], table.lines)
        names = (normalize_text(table.names[index]) for index in roles["keep"])
        texts = list(map(join_text_fields, zip(*columns["text"], strict=True)))
        note_blank_texts(source, texts, table.lines)
        return TextChunk(
            texts,
            None if groups is None else groups.tolist(),
            dict(zip(names, columns["keep"], strict=True)),
            source.notes,
        )

    with _spool_stream(path) as source.spool_path:
        yield from read_tables(source, format, convert_table)


def _assign_roles(source: Source, table: Table) -> ColumnRoles:
    _columns.check_has_rows(source, table)
    roles = _columns.find_requested_columns(source, table.names)
    if "text" not in roles:
        free = _columns.find_free_columns(len(table.names), roles)
        candidates = _columns.find_default_columns(table, "text", free) or [
            index
            for index in free
            if len(free) == 1 or _columns.is_text_column(table.read_column(index))
        ]
        roles["text"] = [_columns.choose_only_candidate(source, table.names, "text", candidates)]
    roles["keep"] = [_columns.find_column(source, table.names, name) for name in source.keep]
    _columns.check_not_records(source, table, chain(*roles.values()))
    return roles


@contextmanager
def _spool_stream(path: str) -> Iterator[str | None]:
    """A temporary copy of standard input or a pipe, as readers make several passes. Else None."""
    is_stdin = path == STANDARD_INPUT
    if not is_stdin and (os.path.isfile(path) or os.path.isdir(path)):
        yield None
        return
    with TemporaryDirectory() as directory:
        copy = Path(directory, "data")
        with (
            nullcontext(sys.stdin.buffer) if is_stdin else open(path, "rb") as stream,
            copy.open("wb") as output,
        ):
            shutil.copyfileobj(stream, output)
        yield str(copy)
