"""The table in the rows of a CSV file or a worksheet: its header, titles and malformed rows."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, dropwhile, filterfalse, islice

from fastig._utils.errors import Parameter
from fastig.io._columns import (
    DEFAULT_COLUMN_NAMES,
    Table,
    TableConverter,
    assign_roles,
    make_numeric_names,
    normalize_column_name,
)
from fastig.io._source import Source
from fastig.io.cells import Numeral, normalize_text, parse_number

_MAX_HEADER_ROW = 100
_MAX_NAME_LENGTH, _MAX_NAME_WORDS = 30, 3

#: A line number and the fields of that line.
type _Row = tuple[int, list[str]]


def read_grid[T](source: Source, rows: Iterable[_Row], convert: TableConverter[T]) -> Iterator[T]:
    """The converted chunks of the table in ``rows``."""
    iterate_tables = _iterate_labeled_tables if source.is_labeled else _iterate_unlabeled_tables
    for table in iterate_tables(source, rows):
        yield convert(source, table)


def _is_blank(row: _Row) -> bool:
    return not any(map(str.strip, row[1]))


def _skip_titles(source: Source, rows: Iterator[_Row]) -> tuple[_Row, Iterator[_Row]]:
    """The presumed header, and the rows below it."""
    if not (head := list(islice(rows, _MAX_HEADER_ROW))):
        raise source.make_error("the file is empty")
    filled = [row for row in head if not _is_blank(row)]
    index = _find_header(source, [fields for _, fields in filled])
    source.add_row_note("Rows above the table, omitted", [line for line, _ in filled[:index]])
    return filled[index], chain(head[head.index(filled[index]) + 1 :], rows)


def _iterate_labeled_tables(source: Source, all_rows: Iterable[_Row]) -> Iterator[Table]:
    (header_line, header), rows = _skip_titles(source, filterfalse(_is_blank, all_rows))
    location, requested = f"{source.row_unit} {header_line}", source.requested_columns
    names, is_data = header[: _count_fields(header)], None
    for body in source.split_chunks(rows, _measure_row):
        _check_field_counts(source, header, body)
        if is_data is None and (is_data := _is_header_data(source, _make_table(names, body))):
            source.add_note(f"There is no header: {location} was read as data")
            names, body = make_numeric_names(len(names)), [(header_line, header), *body]
        if not is_data and requested and all(map(str.isdecimal, requested)):
            source.add_note(f"Read {location} as the header")  # No column name confirms it.
        if not is_data and (repeats := [line for line, fields in body if fields == header]):
            source.add_row_note("Repeats of the header, omitted", repeats)
            body = [row for row in body if row[1] != header]
        yield _make_table(names, body)


def _iterate_unlabeled_tables(source: Source, all_rows: Iterable[_Row]) -> Iterator[Table]:
    """Every row below the header is kept, except a blank line in a table of several columns."""
    rows = iter(all_rows)
    if source.has_header is False:
        line, header = next(rows, (1, []))
    else:
        (line, header), rows = _skip_titles(source, dropwhile(_is_blank, rows))
    if _has_unlabeled_header(source, header, f"{source.row_unit} {line}"):
        names = header[: _count_fields(header)]
    else:
        rows = chain([(line, header)], rows)
        names = header = make_numeric_names(max(len(header), 1))
    if len(header) == 1:
        rows = ((line, fields or [""]) for line, fields in rows)
    else:
        rows = (row for row in rows if len(row[1]) > 1 or not _is_blank(row))
    for body in source.split_chunks(rows, _measure_row):
        _check_field_counts(source, header, body)
        yield _make_table(names, body)


def _has_unlabeled_header(source: Source, fields: list[str], location: str) -> bool:
    """Whether ``fields`` are column names: they are requested, or none is a number or a text."""
    if source.has_header is not None:
        return source.has_header
    names = list(filter(None, map(normalize_column_name, fields)))
    if source.requested_names or DEFAULT_COLUMN_NAMES["text"].intersection(names):
        return True
    has_header = _is_pandas_header(names) or not any(
        len(name) > _MAX_NAME_LENGTH
        or len(name.split()) > _MAX_NAME_WORDS
        or parse_number(name) is not None
        for name in names
    )
    role = "the header" if has_header else "data"
    override = Parameter("has_header", not has_header)
    source.add_note(t"Read {location} as {role}; {override} overrides that")
    return has_header


def _is_pandas_header(names: list[str]) -> bool:
    """Whether ``names`` count from 0, as pandas' header for unnamed columns does."""
    return names == list(map(str, range(len(names))))


def _measure_row(row: _Row) -> int:
    return sum(map(sys.getsizeof, row[1]))


def _make_table(names: list[str], rows: list[_Row]) -> Table:
    read_column = cache(lambda index: [fields[index] for _, fields in rows])
    return Table(names, read_column, [line for line, _ in rows])


def _count_fields(fields: Sequence[str]) -> int:
    """The number of fields, excluding trailing blanks."""
    return next((count for count in range(len(fields), 0, -1) if fields[count - 1].strip()), 0)


def _find_header(source: Source, rows: list[list[str]]) -> int:
    """The index of the first row with the requested names, the default ones or the modal width."""
    requested = [{normalize_column_name(name)} for name in source.requested_names]
    # The name "text" alone could be a row's text.
    defaults = list(DEFAULT_COLUMN_NAMES.values()) if source.is_labeled else []
    for expected in filter(None, (requested, defaults)):
        for index, fields in enumerate(rows):
            present = set(map(normalize_column_name, fields))
            if all(present & alternatives for alternatives in expected):
                return index
    modal_count = Counter(map(_count_fields, rows)).most_common(1)[0][0]
    return next(index for index, fields in enumerate(rows) if _count_fields(fields) >= modal_count)


def _is_header_data(source: Source, table: Table) -> bool:
    """Whether the presumed header is a row of data: its label is a number or is in other rows."""
    names = list(filter(None, map(normalize_column_name, table.names)))
    numeric_names = make_numeric_names(len(table.names))
    if (
        not set(source.requested_columns) <= set(numeric_names)
        or any(defaults.intersection(names) for defaults in DEFAULT_COLUMN_NAMES.values())
        or _is_pandas_header(names)
    ):
        return False
    candidate = replace(table, names=numeric_names) if source.columns_by_role else table
    roles = assign_roles(replace(source, notes=[]), candidate)
    text_index, label_index = roles["text"][0], roles["label"][0]
    text, label = table.names[text_index], table.names[label_index]
    rows = zip(table.read_column(text_index), table.read_column(label_index), strict=True)
    if parse_number(normalize_text(label), is_typed=isinstance(label, Numeral)) is not None:
        return True
    # A row with the same text too may be a repeat of the header.
    return any(row[1] == label and row[0] != text for row in rows)


def _check_field_counts(source: Source, header: list[str], body: list[_Row]) -> None:
    expected_count = _count_fields(header)
    overlong_lines = []
    for line, fields in body:
        if len(fields) == expected_count:
            continue
        if len(fields) < expected_count or _count_fields(fields) > len(header):
            raise source.make_error(
                t"expected {expected_count} fields, as in the header, but found {len(fields)}; "
                t"fix the row, or set the {Parameter('separator')} or {Parameter('quote')} option",
                line,
            )
        if _count_fields(fields) > expected_count:
            overlong_lines.append(line)
    subject = "Rows with fields after the last named column, which were not read"
    source.add_row_note(subject, overlong_lines)
