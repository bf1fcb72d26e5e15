"""The registry of formats, and reading a file as one or more chunks of rows."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, cast

from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.parameters import check_choice, check_integer
from fastig.io._class_filter import ClassFilter
from fastig.io._columns import TableConverter, read_table
from fastig.io._dataset import Dataset
from fastig.io._formats import arff, delimited, directory, jsonl, npz, parquet, svmlight, xlsx
from fastig.io._source import Source
from fastig.io.cells import STANDARD_INPUT, format_values
from fastig.io.label_counts import LabelCounts


class _Format(NamedTuple):
    #: Yields each chunk of the file's columns, converted. None if the format holds only a matrix.
    read_tables: Callable[[Source, TableConverter[Any]], Iterator[Any]] | None
    suffixes: tuple[str, ...]
    options: tuple[str, ...]
    #: The reader of labelled rows, if that is not ``read_tables`` with ``read_table``.
    read: Callable[[Source], Iterator[Dataset]] | None = None


_ROLES = ("text", "label", "group")
_TEXT_OPTIONS = (*_ROLES, "encoding")
_GRID_OPTIONS = (*_ROLES, "has_header")
_CSV_OPTIONS = (*_GRID_OPTIONS, "encoding", "separator", "quote")
_REGISTRY = {
    "csv": _Format(delimited.read_delimited, (".csv", ".txt", ""), _CSV_OPTIONS),
    "tsv": _Format(delimited.read_delimited, (".tsv", ".tab"), _CSV_OPTIONS),
    "jsonl": _Format(jsonl.read_jsonl, (".jsonl", ".ndjson", ".json"), _TEXT_OPTIONS),
    "parquet": _Format(parquet.read_parquet, (".parquet", ".pq"), _ROLES),
    "xlsx": _Format(xlsx.read_xlsx, (".xlsx", ".xlsm"), (*_GRID_OPTIONS, "sheet")),
    "folder": _Format(directory.read_directory_table, (), ("encoding",), directory.read_directory),
    "svmlight": _Format(
        None, (".svmlight", ".svm", ".libsvm"), ("encoding",), svmlight.read_svmlight
    ),
    "arff": _Format(arff.read_arff_table, (".arff",), _TEXT_OPTIONS, arff.read_arff),
    "npz": _Format(None, (".npz",), ("label", "group", "encoding"), npz.read_npz),
}
FORMATS = tuple(_REGISTRY)
STREAMED_FORMATS = ("csv", "tsv", "jsonl", "svmlight")


def create_source(path: str, *, classes: Any = None, merge: Any = None, **options: Any) -> Source:
    """A source with the validated options of :func:`fastig.io.read`, except ``format``."""
    options |= {role: _check_columns(role, options.get(role)) for role in _ROLES}
    if options.get("separator") in (r"\t", "tab"):
        options["separator"] = "\t"
    label_counts = LabelCounts(ClassFilter.from_options(classes, merge))
    source = Source(path, label_counts=label_counts, **options)
    _check_dialect(source.separator, source.quote, source.encoding)
    return source


def read_chunks(source: Source, format: str | None) -> Iterator[Dataset]:
    """The chunks of a file, which share one list of notes. Only ``STREAMED_FORMATS`` have several.

    A chunk may have no rows. The labels that the options name may occur only in other files.
    """
    read = _get_format(source, format).read
    yield from read(source) if read else read_tables(source, format, read_table)
    if not source.label_counts.row_counts and not source.label_cell_kinds:
        raise source.make_error(t"no row has a label; check the {Parameter('label')} option")


def read_tables[T](source: Source, format: str | None, convert: TableConverter[T]) -> Iterator[T]:
    """The result of ``convert`` for each chunk of a file's columns."""
    if (read := _get_format(source, format).read_tables) is None:
        raise source.make_error("expected texts, but this format holds a matrix")
    return read(source, convert)


def _get_format(source: Source, format: str | None) -> _Format:
    """The entry of the file's format, which must accept the options of ``source``."""
    format = detect_format(source.path, format)
    for option in (*_CSV_OPTIONS, "sheet"):
        if getattr(source, option) is not None and option not in _REGISTRY[format].options:
            raise source.make_error(
                t"the {Parameter(option)} option does not apply to the {format} format"
            )
    return _REGISTRY[format]


def detect_format(path: str, format: str | None) -> str:
    """``format`` if it is given, or else the format that the suffix of ``path`` indicates."""
    if format is not None:
        return check_choice("format", format, FORMATS)
    if path != STANDARD_INPUT and os.path.isdir(path):
        return "folder"
    suffix = os.path.splitext(path.lower().removesuffix(".gz"))[1]
    for name, entry in _REGISTRY.items():
        if suffix in entry.suffixes:
            return name
    raise Source(path).make_error(
        t"unknown suffix {suffix!r}; set the {Parameter('format')} option to one of "
        t"{format_values(FORMATS)}"
    )


def _check_columns(role: str, value: object) -> list[str] | None:
    if value is None:
        return None
    is_list = role != "group" and isinstance(value, Iterable) and not isinstance(value, str)
    if not (columns := list(cast(Iterable[object], value)) if is_list else [value]):
        message = t"{Parameter(role)} is empty; it must list at least one column"
        raise ParameterError(message, role, value)
    return [
        os.fsdecode(column)
        if isinstance(column, str | os.PathLike)
        else str(check_integer(role, column))
        for column in columns
    ]


def _check_dialect(separator: str | None, quote: str | None, encoding: str | None) -> None:
    if separator is not None and (len(separator) != 1 or separator in '\r\n"'):
        message = t"{Parameter('separator')} must be one character, such as ';', not {separator!r}"
        raise ParameterError(message, "separator", separator)
    if quote and (len(quote) != 1 or quote in ("\r", "\n", " ", separator)):
        message = t"{Parameter('quote')} must be one character, or '' for none, not {quote!r}"
        raise ParameterError(message, "quote", quote)
    if encoding is not None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            message = t"Unknown {Parameter('encoding')} {encoding!r}; try 'utf-8'"
            raise ParameterError(message, "encoding", encoding) from None
