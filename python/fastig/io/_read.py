"""The public function that reads one file into memory."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fastig._utils.public import public
from fastig.io._dataset import Dataset
from fastig.io.chunks import create_source, read_chunks
from fastig.io.label_counts import describe_absent_label


@public("fastig.io")
def read(
    source: str | os.PathLike[str],
    *,
    text: str | int | Sequence[str | int] | None = None,
    label: str | int | os.PathLike[str] | Sequence[str | int] | None = None,
    group: str | int | os.PathLike[str] | None = None,
    classes: Iterable[str | float] | None = None,
    merge: Mapping[Any, str | float] | None = None,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    quote: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    r"""Read labelled texts or a labelled matrix. This needs the ``cli`` extra.

    Parameters
    ----------
    source : str or path
        A file, which may be gzipped; a directory with one subdirectory per class; or ``"-"`` for
        standard input.
    text, label, group : str or int, optional
        A column's name, or its number from 1. The text and the label are detected where only one
        column is plausible. For ``.npz``, ``label`` and ``group`` name files.
        A list as ``text`` reads several text columns, and as ``label`` gives multi-label data.
    classes : list of labels, optional
        Keep only these labels, each named as in the file or as ``merge`` renames it.
    merge : mapping from label to label, optional
        New labels, as in ``{1: "low", 2: "low"}``. Other labels are unchanged.
    format : str, optional
        "csv", "tsv", "jsonl", "parquet", "xlsx", "folder", "svmlight", "arff" or "npz". By default
        it follows from the suffix, and a file without one is CSV.
    encoding : str, optional
        Overrides the detected encoding.
    separator, quote : str, optional
        Override the detected dialect of CSV and TSV. ``quote=""`` disables quoting.
    sheet : str, optional
        A worksheet's name. By default, the visible sheet with the most rows.

    Returns
    -------
    Dataset
        Check its ``notes``, which list what was detected and which rows were omitted.

    Raises
    ------
    ParameterError
        If an option is invalid.
    ValueError
        If the file is malformed or ambiguous. The message has the file, the line and the cause.
    OSError
        If the file cannot be opened.

    See Also
    --------
    fastig.Files : Count several files, or one that does not fit in memory.
    write_svmlight : Write a matrix, or some of its columns.

    Examples
    --------
    >>> import pathlib, tempfile, fastig.io
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "reviews.csv")
    ...     _ = path.write_text("Review;Stars\nQuiet room;5\nCold, dirty;1\nNo idea;\n")
    ...     data = fastig.io.read(path, text="Review", label="Stars")
    >>> data.texts, data.labels.tolist()
    (['Quiet room', 'Cold, dirty'], [5, 1])
    >>> print(data.notes[0])
    Rows without a label, omitted: 1 (line 4)
    """
    columns = {"text": text, "label": label, "group": group}
    dialect = {"encoding": encoding, "separator": separator, "quote": quote, "sheet": sheet}
    file = create_source(os.fsdecode(source), classes=classes, merge=merge, **columns, **dialect)
    (data,) = read_chunks(file, format)
    if cause := describe_absent_label(file.label_counts):
        raise file.make_error(cause)
    return data
