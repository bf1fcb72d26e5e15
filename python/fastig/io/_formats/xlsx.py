"""One worksheet of an Excel workbook."""

from collections.abc import Iterator
from typing import Any

from fastig._utils.errors import Parameter
from fastig._utils.extras import import_extra
from fastig.io._columns import TableConverter
from fastig.io._grid import read_grid
from fastig.io._source import Source
from fastig.io.cells import Numeral, format_value, format_values


def read_xlsx[T](source: Source, convert: TableConverter[T]) -> Iterator[T]:
    calamine = import_extra("python_calamine", "cli")
    source.row_unit = "row"
    try:
        with calamine.load_workbook(source.open_archive()) as workbook:
            visible = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible
            ]
            sheet = _choose_sheet(source, workbook, visible)
    except calamine.CalamineError as error:
        raise source.make_error(f"cannot read the file as a workbook ({error})") from None
    # One distant cell can extend the used range by a million blank rows.
    rows = enumerate(sheet.iter_rows() if sheet.height else (), 1)
    text_rows = (
        (line, list(map(_convert_to_text, row)) if row.count("") < len(row) else row)
        for line, row in rows
        if row.count("") < len(row) or not source.is_labeled
    )
    yield from read_grid(source, text_rows, convert)


def _choose_sheet(source: Source, workbook: Any, visible: list[str]) -> Any:
    """The sheet that was named, or else the visible one with the most rows."""
    names = workbook.sheet_names
    candidates = visible if source.sheet is None else [source.sheet]
    if not candidates or candidates[0] not in names:
        raise source.make_error(
            t"set the {Parameter('sheet')} option to one of {format_values(names)}"
        )
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in candidates)
    sheet = max(sheets, key=lambda sheet: sheet.height)
    if len(names) > 1:
        source.path += (
            f", sheet {format_value(sheet.name)}"  # The path is now used only in messages.
        )
        if source.sheet is None:
            choice = f"Read sheet {format_value(sheet.name)} of {format_values(names)}"
            source.add_override_note(choice, "sheet")
    return sheet


def _convert_to_text(cell: object) -> str:
    # Excel stores every number as a float, and shows 5.0 as 5.
    return Numeral(str(cell).removesuffix(".0")) if isinstance(cell, float) else str(cell)
