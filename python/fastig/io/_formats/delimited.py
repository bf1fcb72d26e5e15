"""CSV and TSV. CleverCSV detects the dialect, and the standard parser gives each row's line."""

import csv
import math
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from fastig._utils.errors import Parameter
from fastig._utils.extras import import_extra
from fastig.io import _limits
from fastig.io._columns import DEFAULT_COLUMN_NAMES, TableConverter, normalize_column_name
from fastig.io._grid import read_grid
from fastig.io._source import Source

_SEPARATORS = ",;\t|"
#: A noncharacter, so that a row is never split.
_NO_SEPARATOR = "\uffff"
_SAMPLE_ROWS = 40
_MIN_REGULAR_FRACTION, _MIN_REGULAR_ROWS = 0.75, 5
_BARE_SEPARATOR = re.compile(f"[{_SEPARATORS}](?! )")
_SAMPLE_EDGE_LENGTH = 2000
_EXCEL_SEPARATOR = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)


class _Dialect(NamedTuple):
    separator: str
    quote: str = '"'
    has_escapes: bool = False


def read_delimited[T](source: Source, convert: TableConverter[T]) -> Iterator[T]:
    # A streamed file is reopened for each pass.
    read_lines = source.read_lines if source.chunk_size else list(source.read_lines()).__iter__
    first_line = next(read_lines(), "")
    if first_line.startswith('{"'):
        cause = t"the file is JSON, not CSV; set the {Parameter('format')} option to 'jsonl'"
        raise source.make_error(cause, 1)
    separator_hint = _EXCEL_SEPARATOR.fullmatch(first_line)

    def read_body() -> Iterator[str]:
        return chain([""], islice(read_lines(), 1, None)) if separator_hint else read_lines()

    separator = source.separator or (separator_hint[1] if separator_hint else None)
    previous_limit = csv.field_size_limit(_limits.MAX_FIELD_LENGTH)
    try:
        if separator is None and not source.is_labeled and _is_single_column(source, read_body()):
            dialect = _choose_single_column_dialect(source, read_body())
        elif separator is None or source.quote is None:
            dialect = _detect_dialect(source, read_body, separator or _SEPARATORS)
        else:
            dialect = _Dialect(separator, source.quote)
        yield from read_grid(source, _parse_rows(source, read_body(), dialect), convert)
    finally:
        csv.field_size_limit(previous_limit)


def _is_single_column(source: Source, lines: Iterable[str]) -> bool:
    """Whether no separator splits a header that names a column, or else most rows equally.

    The detector would take the punctuation of a single column of texts for a separator.
    """
    sample = list(islice(filter(str.strip, lines), _SAMPLE_ROWS))
    names = DEFAULT_COLUMN_NAMES["text"].union(map(normalize_column_name, source.requested_names))
    tables = [list(csv.reader(sample, delimiter=separator)) for separator in _SEPARATORS]
    for rows in zip(*tables, strict=False):
        if headers := [row for row in rows if names.intersection(map(normalize_column_name, row))]:
            return all(len(header) == 1 for header in headers)
    if len(sample) < _MIN_REGULAR_ROWS and not _BARE_SEPARATOR.search("".join(sample)):
        return True  # A few sentences can have equally many commas by chance.
    return not any(
        width > 1 and count >= _MIN_REGULAR_FRACTION * len(table)
        for table in tables
        for width, count in Counter(map(len, table)).items()
    )


def _choose_single_column_dialect(source: Source, lines: Iterable[str]) -> _Dialect:
    """One field per row, with RFC 4180 quoting if the whole file is valid under it."""
    if source.quote is not None:
        return _Dialect(_NO_SEPARATOR, source.quote)
    try:
        deque(_create_reader(lines, _Dialect(_NO_SEPARATOR)), maxlen=0)
    except csv.Error:
        source.add_override_note("Read quotes as plain text", "quote")
        return _Dialect(_NO_SEPARATOR, "")
    return _Dialect(_NO_SEPARATOR)


def _detect_dialect(
    source: Source, read_lines: Callable[[], Iterable[str]], separators: str
) -> _Dialect:
    """The detected dialect, unless the file is standard. Unusual quoting adds a note."""
    sample = _build_sample(
        map("".join, source.split_chunks(read_lines(), len)), re.escape(separators)
    )
    detected = import_extra("clevercsv", "cli").Detector().detect(sample, list(separators))
    if detected is None:
        # The detector scores a sample, and several dialects can tie on it.
        candidates = (
            _Dialect(s, '"' if source.quote is None else source.quote) for s in separators
        )
        valid = [d for d in candidates if _count_irregular_rows(read_lines(), d) == 0]
        if len(valid) != 1:
            raise source.make_error(
                t"the dialect is ambiguous; "
                t"set the {Parameter('separator')} and {Parameter('quote')} options"
            )
        dialect = valid[0]
    else:
        separator = detected.delimiter or separators[0]
        if source.quote is not None:
            return _Dialect(separator, source.quote)
        has_escapes = bool(detected.quotechar) and detected.escapechar == "\\"
        dialect = _Dialect(separator, detected.quotechar, has_escapes)
        if _is_standard(dialect, sample, read_lines):
            dialect = _Dialect(separator)
    # TSV is seldom quoted, so its quotation marks may be part of a text.
    quote = dialect.quote
    if quote != ("" if dialect.separator == "\t" else '"') and (quote or '"' in sample):
        interpretation = f"{quote} as the quote" if quote else "quotes as plain text"
        source.add_override_note(f"Read {interpretation}", "quote")
    if dialect.has_escapes:
        source.add_override_note("Read backslashes as escapes", "quote")
    return dialect


def _is_standard(detected: _Dialect, sample: str, read_lines: Callable[[], Iterable[str]]) -> bool:
    """Whether RFC 4180 quoting fits the whole file at least as well as the ``detected`` one."""
    standard = _Dialect(detected.separator)
    if detected == standard or (not detected.quote and '"' not in sample):
        return False  # both give the same rows
    if detected.quote == "'" and re.match(rf"'[^'\n]*'{re.escape(detected.separator)}", sample):
        return False  # the header is quoted too
    # Between tabs, two plain quotation marks can look like a field of several lines.
    is_plain_tsv = detected == _Dialect("\t", "")
    irregular_count = _count_irregular_rows(read_lines(), standard)
    if irregular_count == math.inf or (irregular_count == 0 and not is_plain_tsv):
        return irregular_count == 0
    detected_count = _count_irregular_rows(read_lines(), detected)
    if is_plain_tsv and irregular_count == detected_count:
        return not any(
            "\n" in field for row in _create_reader(read_lines(), standard) for field in row
        )
    return irregular_count <= detected_count


def _count_irregular_rows(lines: Iterable[str], dialect: _Dialect) -> float:
    """Count the rows without the modal field count. Infinite if ``dialect`` yields no table."""
    try:
        widths = Counter(len(row) for row in _create_reader(lines, dialect) if row)
    except csv.Error:
        return math.inf
    modal_count = max((count for width, count in widths.items() if width > 1), default=-math.inf)
    return widths.total() - modal_count


def _create_reader(lines: Iterable[str], dialect: _Dialect) -> Any:
    if dialect.has_escapes:
        # The parser would drop a backslash that escapes nothing, as in C:\new.
        escapable = re.escape(f"\\\n{dialect.quote}{dialect.separator}")
        lines = map(partial(re.compile(rf"(\\[{escapable}])|(\\)").sub, r"\1\2\2"), lines)
    return csv.reader(
        lines,
        delimiter=dialect.separator,
        quotechar=dialect.quote or None,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        escapechar="\\" if dialect.has_escapes else None,
        strict=True,
        skipinitialspace=True,
    )


def _build_sample(chunks: Iterator[str], separators: str) -> str:
    """Rows from the start and from the first quoted field, truncated and on one line each."""
    opening_quote = rf'"(?<![^{separators}\n]")'
    text = next(chunks)
    if not re.search(opening_quote, text):
        text += next(filter(re.compile(opening_quote).search, chunks), "")
    row = re.compile(rf'(?:{opening_quote}(?:[^"]++|"")*+"(?![^{separators}\n])|[^"\n]++|")++')
    quoted_row_start = (
        text.rfind("\n", 0, match.start() if (match := re.search(opening_quote, text)) else 0) + 1
    )
    rows = {
        m.start(): m[0]
        for offset in (0, quoted_row_start)
        for m in islice(row.finditer(text, offset), _SAMPLE_ROWS)
    }
    truncated_rows = (
        row[:_SAMPLE_EDGE_LENGTH] + row[_SAMPLE_EDGE_LENGTH:][-_SAMPLE_EDGE_LENGTH:]
        for row in rows.values()
    )
    return "\n".join(re.sub(rf"""[^\w "'\\.{separators}]""", "x", row) for row in truncated_rows)


def _parse_rows(
    source: Source, lines: Iterable[str], dialect: _Dialect
) -> Iterator[tuple[int, list[str]]]:
    reader = _create_reader(lines, dialect)
    # These files often have no quoting, and then two literal quotes would merge the rows between.
    may_merge_rows = source.quote is None and (
        dialect.separator in ("\t", _NO_SEPARATOR) or dialect.quote == "'"
    )
    line = 1
    try:
        for fields in reader:
            yield line, fields
            if may_merge_rows and reader.line_num > line:
                source.add_row_note("Rows that quotes extend over several lines", [line])
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = t"a field is longer than the limit of {_limits.MAX_FIELD_LENGTH:,} characters"
        else:
            cause = (
                t"a quoted field is not closed properly; fix the row, or set the "
                t"{Parameter('quote')} option to '' if quotation marks are plain characters"
            )
        raise source.make_error(cause, line) from None
