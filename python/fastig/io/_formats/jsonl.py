"""JSON Lines: one object per line."""

import json
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain

from fastig.io import _limits
from fastig.io._columns import Table, TableConverter
from fastig.io._source import Source
from fastig.io.cells import Cell, Numeral, format_value

# Numbers keep their spelling, and so their precision. An integer's is never ambiguous.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=Numeral, parse_constant=lambda name: None if name == "NaN" else name
)


def read_jsonl[T](source: Source, convert: TableConverter[T]) -> Iterator[T]:
    names: list[str] = []
    nonblank_lines = (row for row in enumerate(source.read_lines(), 1) if row[1].strip())
    for rows in source.split_chunks(nonblank_lines, lambda row: 2 * len(row[1])):
        records = [_parse_record(source, *row) for row in rows]
        names = list(dict.fromkeys(chain(names, *records)))
        if len(names) > _limits.MAX_JSON_KEYS:
            raise source.make_error(
                f"{len(names):,} distinct keys exceed the limit of {_limits.MAX_JSON_KEYS:,}; "
                "each object should hold a text and a label"
            )
        lines = [line for line, _ in rows]
        del rows
        yield convert(source, Table(names, cache(partial(_read_column, records, names)), lines))


def _parse_record(source: Source, line: int, content: str) -> dict[str, object]:
    if content.lstrip().startswith("["):
        cause = "expected one JSON object per line, not an array; convert it, as with jq -c '.[]'"
        raise source.make_error(cause, line)
    try:
        record = _DECODER.decode(content)
    except json.JSONDecodeError as error:
        cause = f"expected one JSON object per line ({error.msg}: character {error.pos + 1})"
        raise source.make_error(cause, line) from None
    except RecursionError:
        raise source.make_error("the JSON is nested too deeply", line) from None
    if not isinstance(record, dict):
        raise source.make_error(
            f"expected one JSON object per line, not {format_value(content)}", line
        )
    return record


def _read_column(records: list[dict[str, object]], names: list[str], index: int) -> list[Cell]:
    return [_convert_to_cell(record.get(names[index])) for record in records]


def _convert_to_cell(value: object) -> Cell:
    return (
        tuple(map(_convert_to_text, value)) if isinstance(value, list) else _convert_to_text(value)
    )


def _convert_to_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
