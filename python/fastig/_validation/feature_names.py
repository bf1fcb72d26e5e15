"""The names of a matrix's columns."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError

#: The index in a sum of each of a table's columns, or an offset that is added to all indices.
type ColumnMap = NDArray[np.int32] | int


@dataclass(frozen=True, eq=False)
class FeatureNames:
    """The number of columns, and their names if they have any.

    Names are looked up only for the columns that are selected: copying half a million of them would
    take as long as ranking them.
    """

    size: int
    source: Sequence[Any] | NDArray[Any] | None = None

    def get_names(self, columns: NDArray[Any] | None = None) -> NDArray[np.object_] | None:
        """The names of ``columns``, by default of all, in a new array."""
        if self.source is None:
            return None
        if isinstance(self.source, np.ndarray):
            return (self.source if columns is None else self.source[columns]).astype(object)
        if columns is None:
            return np.fromiter(self.source, object, self.size)
        return np.fromiter(map(self.source.__getitem__, columns.tolist()), object, len(columns))

    def to_plain_data(self) -> dict[str, Any]:
        """The names and, for n-grams, their options, as a pickle of ``Counts`` stores them."""
        return {"names": None if self.source is None else self.get_names(), "ngrams": None}

    def snapshot(self) -> FeatureNames:
        """A copy that is unaffected by later changes to the caller's sequence."""
        return FeatureNames(self.size, self.get_names())

    def can_merge_names(self, other: FeatureNames) -> bool:
        """Whether the sum of two tables has the union of their columns. Only n-grams do."""
        return False

    def merge_names(
        self, parts: Sequence[FeatureNames]
    ) -> tuple[FeatureNames, Sequence[ColumnMap]]:
        """The union of ``parts``, and the index in it of each part's columns."""
        names = np.concatenate([cast(NDArray[Any], part.get_names()) for part in parts])
        # The names of each part are sorted, and a stable sort merges such runs.
        order = np.argsort(names, kind="stable")
        names = names[order]
        is_first = np.ones(len(names), bool)
        is_first[1:] = names[1:] != names[:-1]
        indices = np.empty(len(names), np.int32)
        indices[order] = np.cumsum(is_first) - 1
        names = names[is_first]
        offsets = np.cumsum([part.size for part in parts[:-1]], dtype=np.intp)
        return replace(self, size=len(names), source=names), np.split(indices, offsets)

    def get_sum_columns(self, other: FeatureNames) -> FeatureNames:
        """The columns of the sum of two tables whose names cannot be merged, so must be equal."""
        if type(other) is not FeatureNames:
            return other.get_sum_columns(self)
        return self.unify_columns(other, "tables")

    def unify_columns(self, other: FeatureNames, subject: str) -> FeatureNames:
        """Check that both have the same columns, and return one that has names, if either does."""
        if self.size != other.size:
            raise ValueError(
                f"The {subject} have different columns: sizes {self.size} and {other.size}. "
                "Build both matrices with one fitted vectorizer"
            )
        if self is other or (self.source is other.source and self.source is not None):
            return self
        left, right = self.get_names(), other.get_names()
        if left is not None and right is not None and np.any(is_different := left != right):
            index = int(np.argmax(is_different))
            raise ValueError(
                f"The {subject} have different columns: column {index} is {left[index]!r} in one "
                f"and {right[index]!r} in the other. Build both with one fitted vectorizer"
            )
        return other if left is None else self


def check_feature_names(names: Any, size: int) -> FeatureNames:
    """Columns named by a sequence, or by a vocabulary that maps each name to its column."""
    if names is None or isinstance(names, FeatureNames):
        return names or FeatureNames(size)
    if isinstance(names, str | bytes | Set) or not isinstance(names, Iterable):
        type_name = type(names).__name__
        message = t"{Parameter('names')} must be a sequence of one name per column, not {type_name}"
        raise ParameterTypeError(message, "names", names)
    source: Any
    if isinstance(names, Mapping):
        source = _invert_vocabulary(names)
    elif isinstance(names, Sequence):
        source = names
    else:
        source = np.asarray(names) if hasattr(names, "__array__") else list(names)
    if len(source) != size or getattr(source, "ndim", 1) != 1:
        message = t"X has {size} columns but {Parameter('names')} has {np.size(source)} entries"
        raise ParameterError(message, "names", names)
    return FeatureNames(size, source)


def _invert_vocabulary(vocabulary: Mapping[Any, Any]) -> NDArray[np.object_]:
    size = len(vocabulary)
    columns = np.array(list(vocabulary.values()))
    if columns.dtype.kind not in "iu" or not np.array_equal(np.sort(columns), np.arange(size)):
        message = t"A mapping as {Parameter('names')} must hold each index up to {size - 1} once"
        raise ParameterError(message, "names", vocabulary)
    names = np.empty(size, object)
    names[columns] = np.fromiter(vocabulary, object, size)
    return names
