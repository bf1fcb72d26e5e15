"""Applying a model to a file, one chunk at a time."""

import json
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import fastig
from fastig._utils.files import check_suffix
from fastig._utils.progress import show_progress
from fastig._validation.parameters import resolve_thread_count
from fastig.cli import results, terminal
from fastig.cli.sections import Options
from fastig.io import unlabeled
from fastig.io.cells import format_value
from fastig.io.unlabeled import TextChunk
from fastig.prediction import TextModel

#: Documents, and the columns to copy, each with one value per document.
type _Batch = tuple[list[Any], dict[str, list[str]]]

#: Bounds the memory of a batch's output, for a model with many classes.
_MAX_BATCH_PROBABILITIES = 100_000


def choose_format(format: str | None, path: str | None) -> str:
    """``format`` if it is set, or else the one that the suffix of ``path`` indicates."""
    if format is None and path is not None:
        check_suffix(path, "CSV or JSON Lines", ".csv", ".jsonl")
    return format or (
        "jsonl" if Path(path or "").suffix.lower() in (".jsonl", ".ndjson") else "csv"
    )


def load_text_model(path: str, group: str | None, n_jobs: int | None) -> TextModel:
    """The model at ``path``, which must take texts, grouped if and only if ``group`` is set."""
    thread_count = resolve_thread_count(n_jobs)
    model = fastig.load_model(path)
    if model.vectorizer is None:
        raise ValueError(f"{path} takes a matrix, not texts; apply it with fastig.load_model")
    if model.grouped and group is None:
        raise ValueError(f"{path} classifies items; name the column of each row's item in --group")
    if group is not None and not model.grouped:
        raise ValueError(f"{path} classifies single texts; replace --group with --keep")
    model.n_jobs = thread_count
    return model


def write_predictions(
    model: TextModel, file: str, read_options: Options, format: str, path: str | None
) -> None:
    """Write a row for each row or item of ``file``."""
    if model.grouped:
        read_options = read_options | {"keep": [read_options["group"], *read_options["keep"]]}
    encode = results.encode_csv_columns if format == "csv" else results.encode_jsonl_columns
    # A status line would be mixed with the rows on a terminal.
    progress = False if path is None and sys.stdout.isatty() else None
    with closing(unlabeled.read_text_chunks(file, **read_options)) as chunks:
        noted_chunks = _print_notes(chunks)
        batches: Iterable[_Batch] = ((chunk.texts, chunk.kept_columns) for chunk in noted_chunks)
        if model.grouped:
            batches = _collect_items(noted_chunks)
        with show_progress("Predicting", progress):
            results.write_chunks(encode(_predict_columns(model, batches)), path)


def _print_notes(chunks: Iterable[TextChunk]) -> Iterator[TextChunk]:
    """Pass ``chunks`` on. Their notes are printed after the last, when they are complete."""
    notes: list[str] = []
    for chunk in chunks:
        notes = chunk.notes
        yield chunk
    for note in notes:
        terminal.print_status(note)


def _collect_items(chunks: Iterable[TextChunk]) -> Iterator[_Batch]:
    """Each item's texts, in order of first appearance, and the kept columns of its first row.

    An item's rows need not be adjacent, so they are sorted in a temporary database on disk.
    """
    index_by_item: dict[str, int] = {}
    names: list[str] = []
    with closing(sqlite3.connect("")) as database:
        try:
            database.execute("CREATE TABLE reviews (item INTEGER, fields TEXT)")
            for chunk in chunks:
                names = list(chunk.kept_columns)
                items = (
                    index_by_item.setdefault(g, len(index_by_item)) for g in chunk.groups or ()
                )
                rows = map(json.dumps, zip(chunk.texts, *chunk.kept_columns.values(), strict=True))
                database.executemany(
                    "INSERT INTO reviews VALUES (?, ?)", zip(items, rows, strict=True)
                )
            yield from _batch_items(
                database.execute("SELECT item, fields FROM reviews ORDER BY item, rowid"), names
            )
        except sqlite3.OperationalError as error:
            raise OSError(f"cannot sort the rows by item in a temporary file: {error}") from None


def _batch_items(sorted_rows: Iterable[tuple[int, str]], names: list[str]) -> Iterator[_Batch]:
    documents: list[list[str]] = []
    columns: dict[str, list[str]] = {name: [] for name in names}
    size = 0
    for _, item_rows in groupby(sorted_rows, itemgetter(0)):
        rows = [json.loads(fields) for _, fields in item_rows]
        documents.append([row[0] for row in rows])
        for column, value in zip(columns.values(), rows[0][1:], strict=True):
            column.append(value)
        size += sum(map(sys.getsizeof, documents[-1]))
        if size >= unlabeled.CHUNK_SIZE:
            yield documents, columns
            documents, columns, size = [], {name: [] for name in names}, 0
    yield documents, columns


def _predict_columns(model: TextModel, batches: Iterable[_Batch]) -> Iterator[results.Columns]:
    names = ["prediction", *(f"probability_{label}" for label in model.classes_.tolist())]
    step = _MAX_BATCH_PROBABILITIES // len(names) + 1
    for documents, kept_columns in batches:
        for name in kept_columns.keys() & names:
            raise ValueError(f"cannot copy the column {format_value(name)}: the output has its own")
        for start in range(0, len(documents), step):
            rows = slice(start, start + step)
            probabilities = model.predict_proba(documents[rows])
            labels = model.classes_[(probabilities @ model.gains).argmax(axis=1)]
            columns = {name: values[rows] for name, values in kept_columns.items()}
            yield columns | dict(
                zip(names, [labels.tolist(), *probabilities.T.tolist()], strict=True)
            )
