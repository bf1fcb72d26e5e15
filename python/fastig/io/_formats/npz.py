"""A matrix from ``scipy.sparse.save_npz``, with its labels and groups in files of their own."""

import io
from collections.abc import Iterator

import numpy as np

from fastig._utils.errors import Parameter
from fastig.io import _limits
from fastig.io._dataset import Dataset
from fastig.io._labels import build_dataset
from fastig.io._source import Source
from fastig.io.cells import Numeral


def read_npz(source: Source) -> Iterator[Dataset]:
    from scipy.sparse import csr_array, load_npz

    from fastig._validation.sparse_interface import ignore_spmatrix_deprecation, view_as_sparray

    if source.label is None:
        raise source.make_error(
            t"a .npz file holds no labels; set the {Parameter('label')} option to a file of labels"
        )
    if len(source.label) > 1:
        raise source.make_error(
            t"the {Parameter('label')} option must name one file for the npz format, "
            t"not {len(source.label)}"
        )
    source.row_unit = "row"
    archive = source.open_archive()
    try:
        with ignore_spmatrix_deprecation():
            matrix = view_as_sparray(load_npz(archive))  # never unpickles
        if hasattr(matrix, "check_format"):  # SciPy converts without bounds checks.
            matrix.check_format(full_check=True)
        row_count, column_count = matrix.shape
    except Exception:  # zipfile, zlib, NumPy and SciPy raise many types for corrupt data.
        raise source.make_error("expected a matrix as scipy.sparse.save_npz writes it") from None
    if column_count > _limits.MAX_FEATURES:
        raise source.make_error(
            f"{column_count:,} columns exceed the limit of {_limits.MAX_FEATURES:,}"
        )
    labels = _read_row_values(source.create_sibling(source.label[0]), row_count)
    groups = (
        None
        if source.group is None
        else _read_row_values(source.create_sibling(source.group[0]), row_count)
    )
    yield build_dataset(source, csr_array(matrix), labels, range(1, row_count + 1), groups)


def _read_row_values(source: Source, row_count: int) -> list[str]:
    """One value per row of the matrix, from a ``.npy`` file or from lines of text."""
    if source.data.startswith(b"\x93NUMPY"):
        try:
            array = np.load(io.BytesIO(source.data), allow_pickle=False)
            values = array.reshape(len(array)).astype(str).tolist()
        except Exception:
            cause = "expected a flat array of numbers or strings, saved without pickle"
            raise source.make_error(cause) from None
        if array.dtype.kind == "f":
            values = ["" if value == "nan" else Numeral(value) for value in values]
    else:
        values = list(source.read_lines())
        while len(values) > row_count and values[-1].isspace():
            values.pop()
    if len(values) != row_count:
        raise source.make_error(
            f"found {len(values):,} values for a matrix of {row_count:,} rows; "
            "give one per row, with no header"
        )
    return list(values)
