"""Parquet, read one column at a time."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastig._utils.extras import import_extra
from fastig.io._columns import Table, TableConverter
from fastig.io._source import ROW_OVERHEAD, Source
from fastig.io.cells import Cell, Numeral

_SOURCE_SQL = "read_parquet(?, hive_partitioning = false, can_have_nan = true)"
_TYPICAL_COMPRESSION_RATIO = 4
_RECORD_TYPES = ("STRUCT", "MAP")
_FRACTIONAL_TYPES = ("DOUBLE", "FLOAT", "DECIMAL")
_CASTS_TO_TEXT = {
    "BLOB": "decode({})",
    "DOUBLE": "nullif({}, 'NaN')::VARCHAR",
    "FLOAT": "nullif({}, 'NaN')::VARCHAR",
}


def read_parquet[T](source: Source, convert: TableConverter[T]) -> Iterator[T]:
    source.row_unit = "row"
    with _open_connection(source) as (connection, path, file_size):
        schema = connection.execute(f"DESCRIBE FROM {_SOURCE_SQL}", [path]).fetchall()
        (row_count,) = connection.execute(f"SELECT count(*) FROM {_SOURCE_SQL}", [path]).fetchone()
        source.check_decompressed_size(8 * row_count, file_size)
        names, kinds = [name for name, *_ in schema], [kind for _, kind, *_ in schema]
        records = {index for index, kind in enumerate(kinds) if kind.startswith(_RECORD_TYPES)}
        # The open query of each column, by its index and the next row that it yields.
        cursors: dict[tuple[int, int], Any] = {}

        def open_cursor(index: int, first_row: int) -> Any:
            value = _format_column_sql(index, kinds[index])
            size_query = f"SELECT coalesce(sum(strlen(({value})::VARCHAR)), 0) FROM {_SOURCE_SQL}"
            (byte_count,) = connection.execute(size_query, [path]).fetchone()
            source.check_decompressed_size(byte_count, file_size)
            query = f"SELECT {value} FROM {_SOURCE_SQL} OFFSET {first_row - 1}"
            return connection.cursor().execute(query, [path])

        def read_column(rows: range, index: int) -> list[Cell]:
            if index in records or not rows:
                return [""] * len(rows)
            cursor = cursors.pop((index, rows.start), None) or open_cursor(index, rows.start)
            cursors[index, rows.stop] = cursor
            to_cell = Numeral if kinds[index].startswith(_FRACTIONAL_TYPES) else str
            return [
                tuple(map(to_cell, filter(None, cell)))
                if isinstance(cell, list)
                else to_cell(cell or "")
                for (cell,) in cursor.fetchmany(len(rows))
            ]

        all_rows = range(1, row_count + 1)
        chunk_length = max(row_count, 1)
        if source.chunk_size is not None:
            row_size = _TYPICAL_COMPRESSION_RATIO * file_size // chunk_length + ROW_OVERHEAD
            chunk_length = source.chunk_size // row_size + 1
        for start in range(0, max(row_count, 1), chunk_length):
            rows = all_rows[start : start + chunk_length]
            yield convert(source, Table(names, cache(partial(read_column, rows)), rows, records))


def _format_column_sql(index: int, kind: str) -> str:
    """The expression that gives a column as text, or as a list of texts."""
    item, is_list, _ = kind.partition("[")
    cast_to_text = _CASTS_TO_TEXT.get(item, "{}::VARCHAR").format
    if is_list:
        return f"list_transform(#{index + 1}, lambda item: {cast_to_text('item')})"
    return cast_to_text(f"#{index + 1}")


@contextmanager
def _open_connection(source: Source) -> Iterator[tuple[Any, str, int]]:
    """A connection that can see only a private copy of the file, with its path and its size.

    DuckDB interprets a path as a glob pattern or a URL, so the user's path is never passed to it.
    """
    duckdb = import_extra("duckdb", "cli")
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with TemporaryDirectory() as directory, duckdb.connect(config=offline) as connection:
        copy = Path(directory, "data")
        source.copy_data(copy)
        pattern = glob.escape(str(copy))
        connection.execute("SET allowed_paths = ?", [[str(copy), pattern]])
        connection.execute("SET enable_external_access = false; SET enable_progress_bar = false")
        try:
            yield connection, pattern, copy.stat().st_size
        except duckdb.Error as error:
            detail = str(error).partition("\n")[0].replace(str(copy), source.path)
            raise source.make_error(f"cannot read the file as Parquet ({detail})") from None
