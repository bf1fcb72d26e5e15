"""The rules for labels and groups, which apply to every format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Parameter
from fastig.io._dataset import Dataset
from fastig.io._source import Source
from fastig.io.cells import (
    Cell,
    Numeral,
    format_value,
    join_text_fields,
    normalize_text,
)
from fastig.io.label_counts import encode_labels

_FLAG_VALUES = {"0", "1", "0.0", "1.0", "false", "true"}


def build_dataset(
    source: Source,
    X: Any,
    labels: Sequence[Cell],
    lines: Sequence[int],
    groups: Sequence[str] | None = None,
    *,
    allows_strays: bool = False,
) -> Dataset:
    """A data set of the rows whose label is kept. ``X`` is a matrix, texts or tuples of texts."""
    if not labels:
        raise source.make_error("there are no rows of data")
    cell_counts = Counter(labels)
    is_multilabel = any(isinstance(cell, tuple) for cell in cell_counts)
    source.label_counts.allows_strays &= allows_strays and not is_multilabel
    resolved, omissions = _resolve_cells(source, cell_counts, is_multilabel)
    if omissions:
        omitted_lines: dict[str, list[int]] = {}
        for line, cell in zip(lines, labels, strict=True):
            if cell in omissions:
                omitted_lines.setdefault(omissions[cell], []).append(line)
        for reason, reason_lines in omitted_lines.items():
            source.add_row_note(f"{reason}, omitted", reason_lines)
        kept = [row for row, cell in enumerate(labels) if cell not in omissions]
        X = [X[row] for row in kept] if isinstance(X, list) else X[kept]
        labels, lines = [labels[row] for row in kept], [lines[row] for row in kept]
        groups = None if groups is None else [groups[row] for row in kept]
    cells = [resolved[cell] for cell in labels]
    data = (_build_multilabel_dataset if is_multilabel else _build_single_label_dataset)(
        source, cells, lines
    )
    data = replace(data, groups=normalize_groups(source, groups, lines), notes=source.notes)
    if not isinstance(X, list):
        return replace(data, matrix=X)
    if X and isinstance(X[0], tuple):
        data, X = replace(data, text_fields=X), list(map(join_text_fields, X))
    note_blank_texts(source, X, lines)
    return replace(data, texts=X)


def note_blank_texts(source: Source, texts: list[str], lines: Sequence[int]) -> None:
    """Add a note that counts the blank ``texts``, if there are any."""
    rows = zip(lines, texts, strict=True)
    blank_lines = [line for line, text in rows if not text or text.isspace()]
    source.add_row_note("Rows with a blank text, kept", blank_lines)


def _resolve_cells(
    source: Source, cell_counts: Counter[Cell], is_multilabel: bool
) -> tuple[dict[Cell, Cell], dict[Cell, str]]:
    """The final label of each distinct cell that is kept, and the reason for each that is not."""
    counts, normalized = source.label_counts, {}
    for cell, row_count in cell_counts.items():
        items = (cell,) if isinstance(cell, str) else cell
        counts.numerals.update(str(item) for item in items if isinstance(item, Numeral))
        normalized[cell] = tuple(filter(None, map(normalize_text, items)))
        for label in normalized[cell]:
            counts.row_counts[label] += row_count
    strays = counts.find_stray_labels() if source.stray_labels is None else source.stray_labels
    resolved: dict[Cell, Cell] = {}
    omissions: dict[Cell, str] = {}
    for cell, labels in normalized.items():
        if isinstance(cell, str) and not labels:
            omissions[cell] = "Rows without a label"
            continue
        if not strays.isdisjoint(labels):
            counts.stray_counts[labels[0]] += cell_counts[cell]
            example = format_value(next(iter(counts.stray_counts)))
            omissions[cell] = f"Rows whose label is not a rating, such as {example}"
            continue
        if counts.class_filter.is_active:
            mapped = (counts.class_filter.map_label(old, counts.get_key(old)) for old in labels)
            labels = tuple(dict.fromkeys(filter(None, mapped)))
        if is_multilabel or labels:
            resolved[cell] = labels if is_multilabel else labels[0]
        else:
            omissions[cell] = "Rows of other classes"
    return resolved, omissions


def _build_single_label_dataset(
    source: Source, cells: Sequence[Cell], lines: Sequence[int]
) -> Dataset:
    labels_by_row = list(map(str, cells))
    classes, code_by_label = encode_labels(set(labels_by_row), source.label_counts.numerals)
    if classes.dtype == object and not source.label_counts.class_filter.merge:
        _note_suspicious_labels(source, labels_by_row, lines)
    codes = np.array([code_by_label[label] for label in labels_by_row], np.intp)
    singleton_rows = np.flatnonzero(np.bincount(codes)[codes] == 1)
    if singleton_rows.size and source.chunk_size is None:  # Often totals, units or typos.
        subject = (
            f"Classes of a single row, such as {format_value(labels_by_row[singleton_rows[0]])}"
        )
        source.add_row_note(subject, [lines[row] for row in singleton_rows.tolist()])
    return Dataset(labels=classes[codes], written_labels=labels_by_row)


def _note_suspicious_labels(source: Source, labels_by_row: list[str], lines: Sequence[int]) -> None:
    row_counts = Counter(labels_by_row)
    words = [label for label in row_counts if isinstance(source.label_counts.get_key(label), str)]
    if words and 2 * sum(row_counts[word] for word in words) < len(labels_by_row):
        location = f"{source.row_unit} {lines[labels_by_row.index(words[0])]}"
        source.add_note(
            f"The labels are text, as {format_value(words[0])} ({location}) is not a number"
        )
    spellings: dict[str, str] = {}
    for label in row_counts:
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            source.add_note(
                f"{format_value(other)} and {format_value(label)} are different classes"
            )
            break


def _build_multilabel_dataset(
    source: Source, cells: Sequence[Cell], lines: Sequence[int]
) -> Dataset:
    from scipy.sparse import csr_array

    rows = [(cell,) if isinstance(cell, str) else cell for cell in cells]
    classes, code_by_label = encode_labels(
        set(chain.from_iterable(rows)), source.label_counts.numerals
    )
    if {label.lower() for label in code_by_label} <= _FLAG_VALUES:
        # A list of labels has no duplicates, and is not the same pair in every row.
        are_pairs = set(map(len, rows)) == {2}
        for line, row in zip(lines, rows, strict=True):
            if are_pairs or len(set(row)) < len(row):
                cause = "the label is a list of flags; list the labels' names or numbers instead"
                raise source.make_error(cause, line)
    codes = [sorted({code_by_label[label] for label in row}) for row in rows]
    indices = np.array([code for row in codes for code in row], dtype=np.int32)
    indptr = np.array([0, *accumulate(map(len, codes))], dtype=np.int32)
    labels = csr_array((np.ones(len(indices), bool), indices, indptr), (len(rows), len(classes)))
    unlabelled_lines = [line for line, row in zip(lines, rows, strict=True) if not row]
    source.add_row_note("Rows with an empty list of labels, kept", unlabelled_lines)
    return Dataset(labels=labels, label_names=classes, written_labels=list(map(",".join, rows)))


def normalize_groups(
    source: Source, groups: Sequence[str] | None, lines: Sequence[int]
) -> NDArray[Any] | None:
    """The name of each row's group, which may not be blank."""
    if groups is None:
        return None
    names = list(map(normalize_text, groups))
    if "" in names:
        cause = t"the {Parameter('group')} column is blank; enter a value or omit that option"
        raise source.make_error(cause, lines[names.index("")])
    return np.array(names, dtype=object)
