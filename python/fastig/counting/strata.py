"""Strata: sets of rows within which features are compared, such as bins of document length."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.public import VersionedPickle, public
from fastig._validation.labels import Labels, encode_labels, get_label_kind, make_label_array
from fastig._validation.matrix import Matrix
from fastig._validation.parameters import check_choice, check_integer, resolve_thread_count
from fastig.counting.cells import group_indices


@public("fastig")
@dataclass(frozen=True)
class LengthBins(VersionedPickle):
    """Strata that are bins of document length: ``strata="length"`` with options.

    A row's length is its number of present features.

    Parameters
    ----------
    bins : int or sequence of int, default 8
        The number of bins, split at the quantiles of the rows' lengths; or the ascending lengths
        at which a new bin starts. Batches, and tables that are to be added, need explicit edges.

    Attributes
    ----------
    bins : int or tuple of int

    Raises
    ------
    ParameterError
        If ``bins`` is not a positive integer or a strictly ascending sequence of them.

    See Also
    --------
    rank : Takes it as ``strata``.

    Examples
    --------
    >>> import fastig
    >>> X = [[1, 0], [0, 1], [1, 1], [1, 1]]
    >>> fastig.count(X, [0, 1, 0, 1], strata=fastig.LengthBins(2)).strata
    LengthBins(bins=(2,))
    """

    bins: int | Sequence[int] = 8

    def __post_init__(self) -> None:
        if isinstance(self.bins, str) or not isinstance(self.bins, Iterable):
            object.__setattr__(self, "bins", check_integer("bins", self.bins))
            return
        edges = tuple(check_integer("bins", edge) for edge in self.bins)
        if any(low >= high for low, high in pairwise(edges)):
            message = t"The edges in {Parameter('bins')} must ascend, not {list(edges)}"
            raise ParameterError(message, "bins", edges)
        object.__setattr__(self, "bins", edges)


def assign_length_bins(
    bins: LengthBins,
    matrix: Matrix,
    weights: NDArray[np.float64] | None,
    present_above: float,
    threads: int,
) -> tuple[Labels, tuple[int, ...]]:
    """Each row's bin, and the edges."""
    lengths = _core.count_row_features(matrix, present_above, threads)
    if isinstance(bins.bins, int):
        edges = _find_quantile_edges(lengths, weights, bins.bins)
    else:
        edges = tuple(bins.bins)
    codes = np.searchsorted(edges, lengths, side="right").astype(np.uint32)
    return Labels(np.arange(len(edges) + 1), codes), edges


def _find_quantile_edges(
    lengths: NDArray[np.uint32], weights: NDArray[np.float64] | None, bin_count: int
) -> tuple[int, ...]:
    cumulative = np.bincount(lengths, weights, 1).cumsum()
    # A bin ends at each length that reaches a further quantile, or misses it by rounding.
    quantiles = np.floor(cumulative / (cumulative[-1] or 1) * min(bin_count, 2**31) + 1e-9)
    is_end = (np.diff(quantiles, prepend=0) > 0) & (cumulative < cumulative[-1])
    return tuple((np.flatnonzero(is_end) + 1).tolist())


def check_fixed_edges(bins: LengthBins) -> None:
    """Reject quantile bins for batches, each of which would have its own quantiles."""
    if isinstance(bins.bins, int):
        raise ParameterError(
            t"The quantiles of length are known only after the last batch. Pass the bin edges, "
            t"as in strata=fastig.LengthBins([20, 50, 100])",
            "strata",
            bins,
        )


def check_single_label(*, multilabel: bool) -> None:
    """Reject strata for a multi-label target."""
    if multilabel:
        message = t"{Parameter('strata')} need one class per row, and y is multi-label. Omit them"
        raise ParameterError(message, "strata")


def check_strata(strata: Any, row_count: int) -> Labels | LengthBins | None:
    """Validate ``strata``: one label per row, or the rule that assigns them."""
    if strata is None or isinstance(strata, LengthBins):
        return strata
    if isinstance(strata, str):
        check_choice("strata", strata, ["length"])
        return LengthBins()
    labels = encode_labels(strata, "strata")
    if len(labels.codes) != row_count:
        message = t"X has {row_count} rows but {Parameter('strata')} has {len(labels.codes)} labels"
        raise ParameterError(message, "strata", strata)
    return labels


class StratumClassPairs(NamedTuple):
    """The distinct pairs of stratum and class, in order, and the pair of each row."""

    strata: NDArray[np.uint32]
    classes: NDArray[np.uint32]
    codes: NDArray[np.uint32]


def encode_pairs(strata: NDArray[Any], classes: NDArray[Any]) -> StratumClassPairs:
    """Encode each row's pair of stratum and class as an index into the distinct pairs."""
    pairs, codes = np.unique(strata.astype(np.int64) << 32 | classes, return_inverse=True)
    return StratumClassPairs(*(part.astype(np.uint32) for part in (pairs >> 32, pairs, codes)))


@dataclass(frozen=True, eq=False)
class StratifiedTable:
    """A table with a row for each pair of stratum and class, ordered by stratum, then class."""

    table: _core.Table
    #: Each row's index in ``labels``, and its class index.
    strata: NDArray[np.uint32]
    classes: NDArray[np.uint32]
    #: The strata, sorted.
    labels: NDArray[Any]
    #: The lower bound of each bin after the first, if the strata are length bins.
    edges: tuple[int, ...] | None = None

    def scale_classes(self, factors: NDArray[np.float64]) -> StratifiedTable:
        """The table with each class multiplied by its factor."""
        return replace(self, table=self.table.scale_classes(factors[self.classes].tolist()))

    def regroup_classes(self, new_classes: NDArray[Any]) -> StratifiedTable:
        """The table with each class mapped to its index in ``new_classes``; -1 drops it."""
        classes = new_classes[self.classes]
        kept, destinations = classes >= 0, np.full(len(classes), -1)
        strata, classes, destinations[kept] = encode_pairs(self.strata[kept], classes[kept])
        table = self.table.regroup(
            group_indices(destinations, len(strata)), resolve_thread_count(None)
        )
        return replace(self, table=table, strata=strata, classes=classes)

    def check_addable(self, other: StratifiedTable) -> None:
        """Raise unless the strata of both tables have the same edges and label type."""
        if self.edges != other.edges:
            raise ValueError(
                "Cannot add tables with different strata: the edges of the length bins are "
                f"{self.edges} in one and {other.edges} in the other. Count every batch with the "
                "same strata=fastig.LengthBins([edge, ...])"
            )
        check_same_label_kind(self.labels, other.labels, "strata")

    def check_mixed_classes(self) -> None:
        """Reject strata that each contain a single class."""
        if np.diff(self.strata[self.table.get_sizes() > 0]).all():
            raise ParameterError(
                t"No stratum holds two classes, so every score within strata is 0. Pass coarser "
                t"{Parameter('strata')}, or omit them",
                "strata",
            )


def check_same_label_kind(left: NDArray[Any], right: NDArray[Any], subject: str) -> None:
    """Reject adding tables whose labels are strings in one and numbers in the other."""
    first = [*left[:1].tolist(), *right[:1].tolist()]
    if len(set(map(get_label_kind, first))) > 1:
        raise ValueError(
            f"Cannot add tables whose {subject} differ in type: {first[0]!r} and {first[1]!r}"
        )


def stack_stratified_tables(
    parts: Sequence[StratifiedTable], class_counts: list[int], table: _core.Table
) -> StratifiedTable:
    """Label ``table``, the stacked rows of ``parts``. Each part's classes follow the previous."""
    all_labels = make_label_array([label for part in parts for label in part.labels.tolist()])
    labels, indices = np.unique(all_labels, return_inverse=True)
    label_offsets = accumulate((len(part.labels) for part in parts), initial=0)
    class_offsets = accumulate(class_counts, initial=0)
    strata = np.concatenate([p.strata + n for p, n in zip(parts, label_offsets, strict=False)])
    classes = np.concatenate([p.classes + n for p, n in zip(parts, class_offsets, strict=False)])
    return StratifiedTable(
        table, indices[strata].astype(np.uint32), classes, labels, parts[0].edges
    )
