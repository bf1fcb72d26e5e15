"""Several label columns, read as one multi-label target."""

from collections.abc import Mapping, Sequence

from fastig.io._source import Source
from fastig.io.cells import Cell, format_value, normalize_text, parse_number

_FLAG_WORDS = dict.fromkeys(("true", "t", "yes", "y", "x", "\u2713"), True) | dict.fromkeys(
    ("false", "f", "no", "n"), False
)


def combine_label_columns(
    source: Source, columns: Mapping[str, Sequence[Cell]], lines: Sequence[int]
) -> list[Cell]:
    """Each row's labels: the names of the columns whose flag is set, or else the columns' words."""
    label_columns = [_parse_column(source, *column, lines) for column in columns.items()]
    # Where 0 is written out, a row of blanks was never labelled. Elsewhere a blank stands for 0.
    blank_row: Cell = "" if "unset flag" in source.label_cell_kinds else ()
    return [
        blank_row if row.count(None) == len(row) else sum(filter(None, row), ())
        for row in zip(*label_columns, strict=True)
    ]


def _parse_column(
    source: Source, name: str, cells: Sequence[Cell], lines: Sequence[int]
) -> list[tuple[str, ...] | None]:
    """The labels in each cell, or ``None`` for a blank."""
    labels: dict[Cell, tuple[str, ...] | None] = {}
    kinds = source.label_cell_kinds
    for cell in dict.fromkeys(cells):
        if isinstance(cell, tuple):
            kind, labels[cell] = "word", cell
        elif not (text := normalize_text(cell)):
            labels[cell] = None
            continue
        elif (value := parse_number(text, is_typed=True)) not in (None, 0, 1):
            kind = "number"
        elif (flag := _FLAG_WORDS.get(text.casefold(), value)) is None:
            kind, labels[cell] = "word", (text,)
        else:
            kind, labels[cell] = ("set flag", (name,)) if flag else ("unset flag", ())
        if kind not in kinds:
            kinds[kind] = name, cell, lines[cells.index(cell)]
        if kind == "number" or ("word" in kinds and len(kinds) > 1):
            column, invalid_cell, line = kinds["number" if kind == "number" else "word"]
            raise source.make_error(
                f"column {format_value(column)} holds {format_value(invalid_cell)}; several label "
                "columns must all hold flags (0 or 1, true or false, yes or no), or all hold "
                "label names",
                line,
            )
    if "word" in kinds:
        source.add_note("Read the values of the label columns as each row's list of labels")
    return [labels[cell] for cell in cells]
