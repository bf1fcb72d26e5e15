"""The choice of the text, label and group columns, for every format that has columns."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import cast

from fastig._utils.errors import Parameter
from fastig.io._dataset import Dataset
from fastig.io._label_columns import combine_label_columns
from fastig.io._labels import build_dataset
from fastig.io._source import Source
from fastig.io.cells import Cell, Numeral, format_value, format_values, normalize_text

DEFAULT_COLUMN_NAMES = {"text": {"text"}, "label": {"label", "labels", "class", "target"}}
_SAMPLE_SIZE = 1000

#: The indices of the columns of each role.
type ColumnRoles = dict[str, list[int]]


@dataclass(frozen=True)
class Table:
    """Named columns that are read on demand, by index, and the line number of each row."""

    names: Sequence[str]
    read_column: Callable[[int], Sequence[Cell]]
    lines: Sequence[int]
    #: The columns that hold nested records, which read as empty cells.
    record_columns: Container[int] = ()


#: Turns one chunk of a file's table into the result of a reader.
type TableConverter[T] = Callable[[Source, Table], T]


def normalize_column_name(name: str) -> str:
    """The form in which column names are compared."""
    return normalize_text(name).casefold()


def make_numeric_names(column_count: int) -> list[str]:
    """The names of the columns of a table without a header: "1", "2" and so on."""
    return [str(index + 1) for index in range(column_count)]


def find_column(source: Source, names: Sequence[str], requested: str) -> int:
    """The index of the ``requested`` column, which is a name or a number from 1."""
    key = normalize_column_name(requested)
    matches = [index for index, name in enumerate(names) if name == requested] or [
        index for index, name in enumerate(names) if normalize_column_name(name) == key
    ]
    if len(matches) > 1:
        numbers = " and ".join(str(index + 1) for index in matches)
        raise source.make_error(
            f"columns {numbers} share the name {format_value(requested)}; give the number of one"
        )
    if matches:
        return matches[0]
    if requested in make_numeric_names(len(names)):
        return int(requested) - 1
    raise source.make_error(
        f"there is no column {format_value(requested)}; the columns are {format_values(names)}"
    )


def find_requested_columns(source: Source, names: Sequence[str]) -> ColumnRoles:
    """The index of each column that the options name, by role."""
    roles = {
        role: [find_column(source, names, name) for name in requested]
        for role, requested in source.columns_by_role.items()
    }
    if len(set(chain(*roles.values()))) < len(source.requested_columns):
        raise source.make_error(
            t"the {Parameter('text')}, {Parameter('label')} and {Parameter('group')} options must "
            t"name different columns, not {format_values(source.requested_columns)}"
        )
    return roles


def find_free_columns(column_count: int, roles: ColumnRoles) -> list[int]:
    """The indices of the columns that have no role."""
    return sorted(set(range(column_count)).difference(*roles.values()))


def get_column_names(names: Sequence[str], roles: ColumnRoles) -> dict[str, str | list[str]]:
    """The name of each role's column, or a list where it has several."""
    return {
        role: [normalize_text(names[index]) for index in indices]
        if len(indices) > 1
        else normalize_text(names[indices[0]])
        for role, indices in roles.items()
    }


def check_has_rows(source: Source, table: Table) -> None:
    """Reject a table that has only a header."""
    if not table.lines:
        raise source.make_error("there are no rows of data")


def find_default_columns(table: Table, role: str, indices: list[int]) -> list[int]:
    """Those of ``indices`` whose column has a default name of ``role``."""
    defaults = DEFAULT_COLUMN_NAMES[role]
    return [index for index in indices if normalize_column_name(table.names[index]) in defaults]


def assign_roles(source: Source, table: Table) -> ColumnRoles:
    """The columns of each role. A role that no option sets must have exactly one candidate."""
    check_has_rows(source, table)
    roles = find_requested_columns(source, table.names)
    for role, is_plausible in (("text", is_text_column), ("label", _is_label_column)):
        if role not in roles:
            free = find_free_columns(len(table.names), roles)
            candidates = find_default_columns(table, role, free)
            # The contents of one chunk could indicate another column than those of the file.
            if not candidates and source.chunk_size is None:
                candidates = [index for index in free if is_plausible(table.read_column(index))]
            roles[role] = [choose_only_candidate(source, table.names, role, candidates)]
    return roles


def choose_only_candidate(
    source: Source, names: Sequence[str], role: str, candidates: Sequence[int]
) -> int:
    """Return the one column index in ``candidates``, with a note. Any other count is an error."""
    if len(candidates) != 1:
        raise source.make_error(
            t"cannot infer which column is the {role}; set the {Parameter(role)} option to one of "
            t"{format_values(names)}"
        )
    source.add_note(f"Chose column {format_value(names[candidates[0]])} as the {role}")
    return candidates[0]


def is_text_column(cells: Sequence[Cell]) -> bool:
    """Whether most distinct ``cells`` are prose."""
    sample = list(filter(None, cells[:: max(len(cells) // _SAMPLE_SIZE, 1)]))
    distinct = {cell for cell in sample if isinstance(cell, str)}
    prose_count = sum(map(_is_prose, distinct))
    # Names of classes and products contain spaces too, but they are short and they repeat.
    is_varied = 2 * len(distinct) > len(sample) or sum(map(len, distinct)) > 30 * len(distinct)
    return is_varied and 2 * prose_count > len(distinct)


def _is_prose(text: str) -> bool:
    start = text[:100].strip()
    # Some scripts put no spaces between words.
    return (" " in start or not start.isascii()) and 2 * sum(map(str.isalpha, start)) > len(start)


def _is_label_column(cells: Sequence[Cell]) -> bool:
    # Every row is checked, because a sample could miss a rare class.
    labels = list(filter(None, cells))
    return 2 <= len(set(labels)) <= 0.75 * len(labels)


def read_table(
    source: Source, table: Table, roles: ColumnRoles | None = None, *, allows_strays: bool = True
) -> Dataset:
    """The texts, labels and groups of ``table``."""
    roles = roles or assign_roles(source, table)
    check_not_records(source, table, chain(*roles.values()))
    fields = [read_strings(source, table, index) for index in roles["text"]]
    texts = fields[0] if len(fields) == 1 else list(zip(*fields, strict=True))
    groups = read_strings(source, table, *roles["group"]) if "group" in roles else None
    labels = read_label_cells(source, table, roles["label"])
    data = build_dataset(source, texts, labels, table.lines, groups, allows_strays=allows_strays)
    return replace(data, columns=get_column_names(table.names, roles))


def read_label_cells(source: Source, table: Table, indices: list[int]) -> Sequence[Cell]:
    """Each row's label, or its list of labels if there are several label columns."""
    if len(indices) == 1:
        return table.read_column(indices[0])
    columns = {normalize_text(table.names[index]): table.read_column(index) for index in indices}
    if "" in columns or len(columns) < len(indices):
        raise source.make_error("each of several label columns needs a distinct name in the header")
    return combine_label_columns(source, columns, table.lines)


def check_not_records(source: Source, table: Table, indices: Iterable[int]) -> None:
    """Reject a column of nested records among ``indices``."""
    for index in indices:
        if index in table.record_columns:
            raise source.make_error(
                f"the column {format_value(table.names[index])} holds records; save one field of it"
            )


def read_strings(source: Source, table: Table, index: int) -> list[str]:
    """The cells of a column that may not hold lists."""
    cells = table.read_column(index)
    if tuple in (types := list(map(type, cells))):
        cause = f"column {format_value(table.names[index])} holds a list, which only labels may be"
        raise source.make_error(cause, table.lines[types.index(tuple)])
    return list(map(str, cells) if Numeral in types else cast(Iterable[str], cells))
