"""``Counts``: the public interface of the table of class by feature."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._utils.public import VersionedPickle, public
from fastig._validation.arrays import choose_index_dtype
from fastig._validation.feature_names import FeatureNames
from fastig._validation.labels import encode_labels
from fastig._validation.parameters import resolve_thread_count
from fastig.counting.addition import CELL_FIELDS, SETTINGS, add_counts, merge_deferred_sum
from fastig.counting.cells import get_table_arguments, group_indices, sum_row_weights
from fastig.counting.strata import LengthBins, StratifiedTable
from fastig.counting.table import (
    CountTable,
    get_class_indices,
    get_scaled_table,
    get_stratified_table,
    has_row_counts,
)

#: The fields that are plain data already.
_PLAIN_FIELDS = (*SETTINGS, "classes", "document_weights", "is_weighted")


@public("fastig")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Counts(CountTable, VersionedPickle):
    """A table of class by feature, as returned by :func:`fastig.count`.

    It replaces ``(X, y)`` in ``rank`` and ``score``. It is immutable and stores only the non-zero
    cells. ``a + b`` and ``sum(tables)`` are the table of the rows of all operands. Create one with
    ``count`` or :meth:`load`; the constructor's arguments are internal.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The observed classes, sorted; for a multi-label target, its columns.
    class_sizes : ndarray of shape (n_classes,)
    total : float
    n_features : int
    names : ndarray of shape (n_features,) or None
    df : ndarray of shape (n_features,)
    strata : ndarray, LengthBins or None
    basis : str
    present_above : float
        As passed to ``count``.
    multilabel : bool
        Whether a row may have several classes.

    Raises
    ------
    ValueError
        From ``+``, if the tables differ in their options, columns or type of label.

    See Also
    --------
    count : Counts a matrix, texts or batches.
    rank : Ranks the features of a table.

    Examples
    --------
    >>> import fastig
    >>> counts = fastig.count([[2, 0], [1, 1], [0, 5]], ["b", "b", "a"])
    >>> (counts + counts).toarray().tolist()
    [[0, 2], [4, 2]]
    """

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return self.feature_names.size

    @property
    def names(self) -> NDArray[np.object_] | None:
        """The name of each column, if they have names."""
        return self.feature_names.get_names()

    @property
    def strata(self) -> NDArray[Any] | LengthBins | None:
        """The sorted strata, or the length bins with their edges, if it was counted with any."""
        if self.strata_table is None:
            return None
        edges = self.strata_table.edges
        return self.strata_table.labels if edges is None else LengthBins(edges)

    @property
    def class_sizes(self) -> NDArray[Any]:
        """Each class's number of documents, their weight, or its total of tokens."""
        return get_scaled_table(self).get_sizes()[: len(self.classes)].astype(_get_dtype(self))

    @property
    def total(self) -> float:
        """The size of all documents together."""
        return float(_sum_classes(self).get_sizes()[0])

    @property
    def df(self) -> NDArray[Any]:
        """Each feature's count over all documents."""
        values, columns, _ = _sum_classes(self).to_csr()
        df: NDArray[Any] = np.zeros(self.n_features, _get_dtype(self))
        df[columns] = values
        return df

    def tosparse(self) -> Any:
        """Convert the table to a sparse array.

        Returns
        -------
        scipy.sparse.csr_array of shape (n_classes, n_features)
            int64 if the cells are unweighted document counts, otherwise float64.
        """
        from scipy import sparse

        values, columns, indptr = get_scaled_table(self).to_csr()
        indptr = indptr[: len(self.classes) + 1]
        cells: tuple[Any, Any] = (
            values[: indptr[-1]].astype(_get_dtype(self), copy=False),
            columns[: indptr[-1]],
        )
        indptr = indptr.astype(choose_index_dtype(indptr[-1]), copy=False)
        return sparse.csr_array((*cells, indptr), shape=(len(self.classes), self.n_features))

    def toarray(self) -> NDArray[Any]:
        """Convert the table to a dense array.

        Returns
        -------
        ndarray of shape (n_classes, n_features)
        """
        return np.asarray(self.tosparse().toarray())

    def regroup(self, new_classes: Mapping[Any, Any]) -> Counts:
        """Merge, rename or drop classes, without counting again.

        Parameters
        ----------
        new_classes : mapping
            The new label of each class to keep. ``{1: "bad", 2: "bad", 4: "good"}`` merges two
            classes, renames one and drops the others.

        Returns
        -------
        Counts

        Raises
        ------
        ValueError
            If a key is not among ``classes``, or the table is multi-label.
        """
        if self.multilabel:
            raise ValueError("A multi-label table cannot be regrouped. Change y and count again")
        rows = get_class_indices(self, new_classes, "regroup")
        labels = encode_labels(list(new_classes.values()), "regroup", allow_continuous=True)
        destinations = np.full(len(self.classes), -1)
        destinations[rows] = labels.codes
        groups = group_indices(destinations, len(labels.classes))
        return replace(
            self,
            classes=labels.classes,
            raw_table=self.raw_table.regroup(groups, resolve_thread_count(None)),
            document_weights=sum_row_weights(self.document_weights, groups),
            class_order=None,
            strata_table=self.strata_table and self.strata_table.regroup_classes(destinations),
        )

    def __add__(self, other: Counts) -> Counts:
        return add_counts(self, other) if isinstance(other, Counts) else NotImplemented

    def __radd__(self, other: int) -> Counts:
        return self if isinstance(other, int) and other == 0 else NotImplemented

    if not TYPE_CHECKING:  # A type checker would accept every attribute name.

        def __getattr__(self, name: str) -> Any:
            if name in CELL_FIELDS:
                merge_deferred_sum(self)
            return object.__getattribute__(self, name)

    def _get_state(self) -> dict[str, Any]:
        strata = self.strata_table
        return {
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
            **self.feature_names.to_plain_data(),
            "table": get_table_arguments(self.raw_table),
            "strata": strata and vars(strata) | {"table": get_table_arguments(strata.table)},
        }

    def _set_state(self, state: dict[str, Any]) -> None:
        table, strata = _core.Table(*state["table"]), state["strata"]
        feature_names = FeatureNames(table.n_features, state["names"])
        if state["ngrams"] is not None:
            from fastig.text.feature_names import NgramFeatureNames

            feature_names = NgramFeatureNames(table.n_features, state["names"], **state["ngrams"])
        vars(self).update(
            {name: state[name] for name in _PLAIN_FIELDS},
            raw_table=table,
            feature_names=feature_names,
            strata_table=strata
            and StratifiedTable(**strata | {"table": _core.Table(*strata["table"])}),
        )
        self.__post_init__()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Counts):
            return NotImplemented
        return all(map(np.array_equal, _get_values(self), _get_values(other), strict=True))

    def __repr__(self) -> str:
        kind = "labels" if self.multilabel else "classes"
        strata = (
            "" if self.strata_table is None else f", in {len(self.strata_table.labels):,} strata"
        )
        return f"<Counts: {len(self.classes):,} {kind} by {self.n_features:,} features{strata}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table to a file, atomically and without pickle.

        Parameters
        ----------
        path : str or path-like
            No suffix is added.

        Raises
        ------
        TypeError
            If a label or a feature name is neither a string nor a number.
        """
        from fastig.counting.storage import write_counts

        write_counts(path, self)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Counts:
        """Read a table that :meth:`save` wrote.

        Parameters
        ----------
        path : str or path-like

        Returns
        -------
        Counts

        Raises
        ------
        ValueError
            If the file is damaged, is not a table, or has a newer format version.
        """
        from fastig.counting.storage import read_counts

        return read_counts(path, Counts)


def _get_dtype(counts: Counts) -> type:
    return np.int64 if has_row_counts(counts) else np.float64


def _sum_classes(counts: Counts) -> _core.Table:
    """A table with a single row of all documents."""
    class_count = len(counts.classes)
    rows = [class_count] if counts.multilabel else list(range(class_count))
    return get_scaled_table(counts).regroup([rows], resolve_thread_count(None))


def _get_values(counts: Counts) -> tuple[Any, ...]:
    """The arrays and scalars that define equality."""
    settings = (counts.basis, counts.present_above, counts.multilabel, counts.n_features)
    stratified = get_stratified_table(counts)
    strata = (counts.strata_table is None, stratified.edges, stratified.labels[stratified.strata])
    cells = get_table_arguments(stratified.table)
    return (*settings, *strata, stratified.classes, counts.classes, counts.names, *cells)
