"""Writing a data set in the svmlight format."""

import gzip
import os
import re
import reprlib
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.files import atomic_write
from fastig._utils.public import public
from fastig.io._dataset import Dataset
from fastig.io.cells import format_value

_RESERVED_CHARACTER = re.compile(r"[\s:#,]")


@public("fastig.io")
def write_svmlight(
    path: str | os.PathLike[str],
    data: Dataset,
    columns: ArrayLike | None = None,
    *,
    like: Dataset | None = None,
) -> None:
    r"""Write a matrix as svmlight, atomically, keeping its labels' spelling and its index base.

    Parameters
    ----------
    path : str or path
        The output file, which is gzipped if its name ends in ``.gz``.
    data : Dataset
        Its groups are written as ``qid``. Indices start at 1 unless its file's started at 0.
    columns : array-like of int, optional
        The indices of the columns to keep, which are renumbered in this order. All by default.
    like : Dataset, optional
        The data that ``columns`` were selected on, if that is not ``data``. A test file need not
        use the first or last feature of its training file, so its columns may not be aligned.

    Raises
    ------
    TypeError
        If ``data`` or ``like`` is not a :class:`Dataset`.
    ValueError
        If ``data`` holds texts, a column index is out of range, or a label or a group contains
        whitespace, ``:``, ``#`` or ``,``.
    OSError
        If ``path`` cannot be written.

    See Also
    --------
    read : Read a file into a :class:`Dataset`.

    Examples
    --------
    >>> import pathlib, tempfile, fastig.io
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "train.svm")
    ...     _ = path.write_text("+1 1:2 4:1\n-1 2:1 3:5\n")
    ...     fastig.io.write_svmlight(path, fastig.io.read(path), [2, 3])
    ...     print(path.read_text(), end="")
    +1 2:1
    -1 1:5
    """
    like = data if like is None else like
    if not (isinstance(data, Dataset) and isinstance(like, Dataset)):
        raise TypeError(
            "data and like must each be a Dataset from fastig.io.read. To write a matrix, use "
            "scikit-learn's dump_svmlight_file"
        )
    if data.matrix is None or like.matrix is None:
        raise ValueError("data and like must hold a matrix, not texts; vectorize the texts first")
    if data.feature_names != like.feature_names:
        raise ValueError("data and like have different feature_names, so their columns differ")
    width = like.matrix.shape[1]
    kept = np.arange(width) if columns is None else np.asarray(columns)
    if kept.ndim != 1 or kept.dtype.kind not in "iu" or ((kept < 0) | (kept >= width)).any():
        message = t"{Parameter('columns')} must be a list of integers from 0 to {width - 1}"
        raise ParameterError(message + t", not {reprlib.repr(columns)}", "columns", columns)
    base = 1 if like.index_base is None else like.index_base
    offset = 0 if None in (data.index_base, like.index_base) else base - (data.index_base or 0)
    prefixes = list(_format_row_prefixes(data))
    matrix = _take_columns(data.matrix, kept.astype(np.int64) + offset)
    is_gzip = os.fspath(path).lower().endswith(".gz")
    with (
        atomic_write(path) as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) if is_gzip else nullcontext(file) as output,
    ):
        for prefix, (start, end) in zip(prefixes, pairwise(matrix.indptr), strict=True):
            indices, values = matrix.indices[start:end] + base, matrix.data[start:end]
            pairs = [
                f"{index}:{value}".removesuffix(".0")
                for index, value in zip(indices.tolist(), values.tolist(), strict=True)
            ]
            # A row with no label and no value would be a blank line, which readers skip.
            output.write(f"{' '.join([prefix, *pairs]) or f' {base}:0'}\n".encode())


def _format_row_prefixes(data: Dataset) -> Iterator[str]:
    """The label and ``qid`` that precede each row's pairs."""
    labels = data.written_labels if data.label_names is None else map(str, data.label_names)
    for name in {*labels, *(() if data.groups is None else data.groups)}:
        if _RESERVED_CHARACTER.search(name):
            raise ValueError(
                f"svmlight cannot hold {format_value(name)} as a label or group; "
                "remove whitespace and any of : # ,"
            )
    for row, label in enumerate(data.written_labels):
        yield label if data.groups is None else f"{label} qid:{data.groups[row]}"


def _take_columns(matrix: Any, columns: Any) -> Any:
    """These ``columns`` of ``matrix``, with sorted indices. An out-of-range column is empty."""
    from scipy.sparse import csr_array

    in_range = np.flatnonzero((columns >= 0) & (columns < matrix.shape[1]))
    subset = matrix[:, columns[in_range]]
    values = subset.data.astype(np.int8) if subset.dtype == bool else subset.data
    shape = subset.shape[0], len(columns)
    result = csr_array((values, in_range[subset.indices], subset.indptr), shape)
    result.sum_duplicates()
    return result
