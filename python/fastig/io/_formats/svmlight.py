"""The svmlight or LIBSVM format: ``label [qid:group] index:value ... [# comment]``."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fastig._utils.errors import Parameter
from fastig._validation.arrays import choose_index_dtype
from fastig.io import _limits
from fastig.io._dataset import Dataset
from fastig.io._labels import build_dataset
from fastig.io._source import Source
from fastig.io.cells import Cell, Numeral, format_value

_ROW_PREFIX = re.compile(r"\s*(?:([^\s:]+)(?:\s+|$))?(?:qid:(\S+)\s*)?")
_PAIRS = re.compile(r"(?:\d+:[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?(?:\s+|$))*", re.A)


def read_svmlight(source: Source) -> Iterator[Dataset]:
    contents = enumerate((content.partition("#")[0] for content in source.read_lines()), 1)
    nonblank_lines = (row for row in contents if row[1].strip())
    for rows in source.split_chunks(nonblank_lines, lambda row: 2 * len(row[1])):
        yield _parse_chunk(source, rows)


def _parse_chunk(source: Source, rows: list[tuple[int, str]]) -> Dataset:
    labels, groups, pairs, lines = [], [], [], []
    for line, content in rows:
        if prefix := _ROW_PREFIX.match(content):
            rest = content[prefix.end() :]
            if (valid := _PAIRS.match(rest)) and valid.end() < len(rest):
                token = format_value(rest[valid.end() :].rstrip("\n").split(" ")[0])
                raise source.make_error(f"expected index:value, not {token}", line)
            labels.append(prefix[1] or "")
            groups.append(prefix[2] or "")
            pairs.append(rest)
            lines.append(line)
    if not any(pairs) and source.chunk_size is None:
        raise source.make_error(
            t"there are no index:value pairs; check the {Parameter('format')} option"
        )
    matrix, base = _parse_pairs(source, pairs, lines)
    cells: list[Cell] = list(map(Numeral, labels))
    if any("," in label for label in labels):
        cells = [tuple(map(Numeral, label.split(","))) for label in labels]
    data = build_dataset(source, matrix, cells, lines, groups if any(groups) else None)
    return replace(data, index_base=base)


def _parse_pairs(source: Source, pairs: list[str], lines: list[int]) -> tuple[Any, int]:
    """The matrix, and the index of its first column: 0 if the file uses that index, else 1."""
    from scipy.sparse import csr_array

    indptr = np.cumsum([0] + [row.count(":") for row in pairs])
    numbers = np.fromstring(" ".join(filter(None, pairs)).replace(":", " "), sep=" ")
    indices, values = numbers.reshape(-1, 2).T
    for is_invalid, cause in (
        (
            indices > _limits.MAX_FEATURES,
            f"a feature index exceeds the limit of {_limits.MAX_FEATURES:,}",
        ),
        (values < 0, "a value is negative; features must be counts or weights of at least 0"),
        (np.isinf(values), "a value is too large for a float"),
    ):
        if is_invalid.any():
            raise source.make_error(
                cause, lines[np.searchsorted(indptr, is_invalid.argmax(), "right") - 1]
            )
    base = int(indices.min(initial=1))
    index_dtype = choose_index_dtype(int(indptr[-1]))
    matrix = csr_array(
        (values.copy(), (indices - base).astype(index_dtype), indptr.astype(index_dtype)),
        (len(pairs), int(indices.max(initial=base)) + 1 - base),
    )
    matrix.sum_duplicates()
    if matrix.nnz < indptr[-1]:
        row = np.argmax(matrix.indptr != indptr) - 1
        raise source.make_error("a feature index occurs twice", lines[row])
    return matrix, base
