"""Weka's ARFF: texts where there is a string attribute, and otherwise a matrix."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fastig._utils.extras import import_extra
from fastig.io._columns import (
    Table,
    TableConverter,
    choose_only_candidate,
    find_free_columns,
    find_requested_columns,
    get_column_names,
    read_label_cells,
    read_strings,
    read_table,
)
from fastig.io._dataset import Dataset
from fastig.io._formats.arff_labels import (
    Attribute,
    choose_label,
    find_meka_labels,
    is_numeric_domain,
)
from fastig.io._labels import build_dataset
from fastig.io._source import Source
from fastig.io.cells import Numeral, format_value

type _Row = dict[int, Any]

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_WORD = rf"""(?:{_QUOTED}|[^\s,{{}}'"]+)"""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_WORD})\s*(?:\{{\s*({_WORD}(?:\s*,\s*{_WORD})*)\s*\}}"
    r"|\s(?:(string)|numeric|real|integer))\s*(?:%.*)?",
    re.IGNORECASE,
)


def read_arff(source: Source) -> Iterator[Dataset]:
    relation, attributes, rows, lines = _parse_arff(source)
    table = _make_table(attributes, rows, lines)
    names, roles = table.names, find_requested_columns(source, table.names)
    meka_labels = find_meka_labels(source, relation, len(names))
    if "label" not in roles:
        free = find_free_columns(len(names), roles)
        roles["label"] = meka_labels or [choose_label(source, relation, attributes, free)]
    # As features, MEKA's other labels would leak the target.
    free = find_free_columns(len(names), roles | {"other labels": meka_labels})
    string_columns = [index for index in free if attributes[index][1] == "STRING"]
    if string_columns and "text" not in roles:
        roles["text"] = [choose_only_candidate(source, names, "text", string_columns)]
    if "text" in roles:
        yield read_table(source, table, roles, allows_strays=False)
        return
    matrix = _build_matrix(source, attributes, free, rows, lines)
    groups = read_strings(source, table, *roles["group"]) if "group" in roles else None
    yield replace(
        build_dataset(
            source, matrix, read_label_cells(source, table, roles["label"]), lines, groups
        ),
        feature_names=[names[index] for index in free],
        columns=get_column_names(names, roles),
    )


def read_arff_table[T](source: Source, convert: TableConverter[T]) -> Iterator[T]:
    """The table of all attributes, one of which must be a string."""
    _, attributes, rows, lines = _parse_arff(source)
    if source.text is None and all(kind != "STRING" for _, kind in attributes):
        raise source.make_error("expected texts, but no attribute is a string")
    yield convert(source, _make_table(attributes, rows, lines))


def _make_table(attributes: list[Attribute], rows: list[_Row], lines: list[int]) -> Table:
    def read_column(index: int) -> list[str]:
        kind = attributes[index][1]
        default = kind[0] if isinstance(kind, list) else "" if kind == "STRING" else "0"
        cells = (row.get(index, default) for row in rows)
        to_cell = Numeral if kind == "REAL" else str
        return ["" if cell is None else to_cell(cell) for cell in cells]

    return Table([name for name, _ in attributes], read_column, lines)


def _parse_arff(source: Source) -> tuple[str, list[Attribute], list[_Row], list[int]]:
    arff = import_extra("arff", "cli")
    contents = [
        _normalize_line(source, text.strip(), line)
        for line, text in enumerate(source.read_lines(), 1)
    ]
    line = 0

    def iterate_lines() -> Iterator[str]:
        nonlocal line
        for content in contents:
            line += 1
            yield content

    is_sparse = all(content[0] in "{@%" for content in contents if content)
    rows, lines = [], []
    try:
        parsed = arff.load(
            iterate_lines(), return_type=arff.LOD_GEN if is_sparse else arff.DENSE_GEN
        )
        for row in parsed["data"]:
            rows.append(row if is_sparse else dict(enumerate(row)))
            lines.append(line)
    except (arff.ArffException, ValueError, IndexError) as error:
        kind = re.sub("(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        detail = kind if isinstance(error, arff.ArffException) else "bad value"
        context = f" in {format_value(contents[line - 1])}" if contents else ""
        raise source.make_error(f"not valid ARFF: {detail}{context}", line or None) from None
    return parsed["relation"], parsed["attributes"], rows, lines


def _normalize_line(source: Source, content: str, line: int) -> str:
    """Rewrite a line for liac-arff.

    That parser accepts only a space after a keyword, truncates the integers that Weka reads as
    reals, and takes exponential time on a malformed list of nominal values.
    """
    if content[:10].lower() != "@attribute":
        return " ".join(content.split()) if content.startswith("@") else content
    if not (declaration := _ATTRIBUTE.fullmatch(content)):
        cause = "expected a numeric, string or {nominal} attribute, with any spaces in quotes"
        raise source.make_error(cause, line)
    name, values, string = declaration.groups()
    kind = "{" + ",".join(re.findall(_WORD, values)) + "}" if values else string or "real"
    return f"@attribute {name} {kind}"


def _build_matrix(
    source: Source,
    attributes: list[Attribute],
    features: list[int],
    rows: list[_Row],
    lines: list[int],
) -> Any:
    from scipy.sparse import csr_array

    for name, kind in (attributes[index] for index in features):
        if isinstance(kind, list) and not is_numeric_domain(kind):
            raise source.make_error(
                f"attribute {format_value(name)} is not numeric, so it cannot be a feature"
            )
    column_by_attribute = {index: column for column, index in enumerate(features)}
    indices, values, indptr = [], [], [0]
    for line, row in zip(lines, rows, strict=True):
        for index, cell in row.items():
            if index in column_by_attribute and cell != 0:
                try:
                    value = float(cell)
                except TypeError, ValueError:
                    value = np.nan
                if not 0 <= value < np.inf:
                    context = f"{format_value(attributes[index][0])} is {format_value(cell or '?')}"
                    raise source.make_error(f"{context}, not a number of at least 0", line)
                values.append(value)
                indices.append(column_by_attribute[index])
        indptr.append(len(values))
    arrays = np.array(values), np.array(indices, np.int32), np.array(indptr, np.int32)
    matrix = csr_array(arrays, (len(rows), len(features)))
    matrix.eliminate_zeros()
    return matrix
