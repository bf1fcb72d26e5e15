"""The record that every reader returns."""

# Without this, inspect.signature fails on the names that only a type checker imports.
from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fastig._utils.public import VersionedPickle, public

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from scipy.sparse import csr_array


@public("fastig.io")
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dataset(VersionedPickle):
    r"""The labelled rows of a file, as :func:`read` returns them: ``texts`` or a ``matrix``.

    Attributes
    ----------
    texts : list of str or None
        With several text columns, each row's fields joined by a blank line.
    text_fields : list of tuple of str, or None
        With several text columns, each row's fields, for a vectorizer with ``grouped=True``.
    matrix : scipy.sparse.csr_array of shape (n_rows, n_features), or None
        The values of an svmlight, ARFF or ``.npz`` file.
    feature_names : list of str or None
        The matrix's column names, where the file has them.
    labels : ndarray or scipy.sparse.csr_array
        One integer, float or string per row. For multi-label data, a boolean indicator matrix of
        shape (n_rows, n_labels).
    label_names : ndarray or None
        The label of each column of ``labels``. ``None`` unless the data is multi-label.
    written_labels : list of str
        Each row's label as the file spells it (``+1``, ``5.0``); several are joined by commas.
    groups : ndarray of str or None
        Each row's value in the ``group`` column, or its ``qid``.
    columns : dict
        The column that was read for each of ``"text"``, ``"label"`` and ``"group"``, or a list
        of them where there are several.
    index_base : int or None
        The index that an svmlight file gives the matrix's first column.
    notes : list of str
        Messages for the user about detected settings, omitted rows and suspicious labels.

    See Also
    --------
    read : Create one from a file.
    write_svmlight : Write one that holds a matrix.

    Examples
    --------
    >>> import pathlib, tempfile, fastig.io
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "train.svm")
    ...     _ = path.write_text("+1 1:2 4:1\n-1 2:1\n-1 3:5\n+1 4:2\n")
    ...     data = fastig.io.read(path)
    >>> data
    <Dataset: 4 rows, 4 features, 2 classes>
    >>> data.labels.tolist(), data.written_labels
    ([1, -1, -1, 1], ['+1', '-1', '-1', '+1'])
    """

    texts: list[str] | None = None
    text_fields: list[tuple[str, ...]] | None = None
    matrix: csr_array | None = None
    feature_names: list[str] | None = None
    labels: NDArray[Any] | csr_array
    label_names: NDArray[Any] | None = None
    written_labels: list[str]
    groups: NDArray[Any] | None = None
    columns: dict[str, str | list[str]] = field(default_factory=dict)
    index_base: int | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def X(self) -> list[str] | csr_array:
        """Whichever of ``texts`` and ``matrix`` the file holds."""
        return self.matrix if self.texts is None else self.texts

    def __len__(self) -> int:
        return len(self.written_labels)

    def __repr__(self) -> str:
        size = "texts" if self.matrix is None else f"rows, {self.matrix.shape[1]:,} features"
        classes = set(self.labels.tolist()) if self.label_names is None else self.label_names
        return f"<Dataset: {len(self):,} {size}, {len(classes):,} classes>"
