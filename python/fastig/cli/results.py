"""Writing a result as a text table, CSV or JSON."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from fastig._utils.files import atomic_write, check_suffix
from fastig._utils.formatting import escape_control_characters
from fastig.cli import terminal

type Record = dict[str, Any]
#: A batch of records, by column. A column holds either only strings or none.
type Columns = dict[str, list[Any]]

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA_PREFIX = re.compile(r"\s*[-=+@\uff0d\uff1d\uff0b\uff20]")


def check_output_suffix(format: str | None, path: str | None) -> None:
    """Reject a ``path`` whose suffix indicates an unsupported format, if ``format`` is not set."""
    if format is None and path is not None:
        check_suffix(path, "plain text", ".txt", ".csv", ".json")


def write_result(
    format_table: Callable[[], str], records: Iterable[Record], format: str | None, path: str | None
) -> None:
    """Write the table or the ``records`` to ``path``, or else to standard output."""
    format = format or Path(path or "").suffix.lower().removeprefix(".")
    encode = {"csv": _encode_csv, "json": _encode_json}.get(format)
    if encode is None and path is None:
        terminal.print_result(format_table())
        return
    write_chunks([format_table() + "\n"] if encode is None else encode(records), path)


def write_chunks(chunks: Iterable[str], path: str | None) -> None:
    """Write ``chunks`` as UTF-8 to ``path``, atomically, or else to standard output."""
    with nullcontext(sys.stdout.buffer) if path is None else atomic_write(path) as file:
        for chunk in chunks:
            file.write(chunk.encode(errors="backslashreplace"))
        file.flush()
    if path is not None:
        terminal.print_status(f"Wrote {path}")


def _encode_json(records: Iterable[Record]) -> Iterator[str]:
    yield "["
    for index, record in enumerate(records):
        yield f"{',' if index else ''}\n  {json.dumps(record, allow_nan=False)}"
    yield "\n]\n"


def _encode_csv(records: Iterable[Record]) -> Iterator[str]:
    return encode_csv_columns({name: [value] for name, value in r.items()} for r in records)


def encode_csv_columns(batches: Iterable[Columns]) -> Iterator[str]:
    """The header, and the rows of each of ``batches``, none of which is empty."""
    for index, columns in enumerate(batches):
        buffer = io.StringIO()
        writer = csv.writer(buffer, lineterminator="\n")
        if not index:
            writer.writerow(map(_escape_csv_cell, columns))
        escaped = (
            map(_escape_csv_cell, values) if isinstance(values[0], str) else values
            for values in columns.values()
        )
        writer.writerows(zip(*escaped, strict=True))
        yield buffer.getvalue()


def encode_jsonl_columns(batches: Iterable[Columns]) -> Iterator[str]:
    """One line of JSON for each row of ``batches``."""
    for columns in batches:
        rows = zip(*columns.values(), strict=True)
        yield "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def _escape_csv_cell(cell: str) -> str:
    """Escape control characters, and the prefix that a spreadsheet would evaluate as a formula."""
    text = _CONTROL_CHARACTER.sub(lambda match: escape_control_characters(match[0]), cell)
    return "'" + text if _FORMULA_PREFIX.match(text) else text
