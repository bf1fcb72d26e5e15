"""Merging the top lists of several subtasks into one selection."""

from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate, filterfalse

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Parameter, ParameterError
from fastig.scoring.scorers import TopList
from fastig.selection.task import Selection

#: The total length of all subtasks' lists. Merging takes about 60 bytes per entry.
MAX_ENTRIES = 100_000_000


def check_depth(depth: int, task_count: int, parameter: str, value: int) -> int:
    """Return the list length ``depth`` that ``parameter=value`` needs, if it is within limits."""
    if depth * task_count > MAX_ENTRIES:
        raise ParameterError(
            t"{task_count:,} subtasks would each rank {depth:,} features, which exceeds the limit "
            t"of {MAX_ENTRIES:,} in total. Pass a smaller {Parameter(parameter)}",
            parameter,
            value,
        )
    return depth


def merge_with_deepening[T](
    select_lists: Callable[[int], list[TopList]],
    merge: Callable[[list[TopList], int | None], T | None],
    task_count: int,
    k: int,
) -> T:
    """Merge lists of increasing depth until they yield ``k`` features.

    ``merge`` receives the depth at which the lists were truncated, if any was, and returns None if
    that affects its result. Depth ``k`` always suffices, but is mostly unused with many classes.
    """
    depth = 4 * k // task_count + 16
    while True:
        lists = select_lists(check_depth(min(depth, k), task_count, "k", k))
        is_truncated = depth < k and any(len(columns) == depth for columns, _ in lists)
        if (merged := merge(lists, depth if is_truncated else None)) is not None:
            return merged
        depth *= 4


def merge_by_rank(lists: Sequence[TopList], ratios: Sequence[float] | None = None) -> Selection:
    """Return the union of ``lists``, ordered by rank and then by descending score.

    A list with a ratio of 3 contributes three features per rank. A feature's votes are the number
    of lists that contain it, and its score is that of its first entry.
    """
    selection = merge_top_k_by_rank(lists, None, None, ratios)
    assert selection is not None
    return selection


def merge_top_k_by_rank(
    lists: Sequence[TopList],
    truncated_depth: int | None,
    k: int | None,
    ratios: Sequence[float] | None = None,
) -> Selection | None:
    """The first ``k`` of :func:`merge_by_rank`; None if they extend beyond ``truncated_depth``."""
    ratios = ratios or [1] * len(lists)
    columns, scores = (np.concatenate(parts) for parts in zip(*lists, strict=True))
    ranks = np.concatenate(
        [
            np.ceil(np.arange(1, len(top) + 1) / ratio - 1e-9)
            for (top, _), ratio in zip(lists, ratios, strict=True)
        ]
    )
    _, features = np.unique(columns, return_inverse=True)
    first_ranks = np.full(len(columns), np.inf)
    np.minimum.at(first_ranks, features, ranks)
    last_rank = np.inf if k is None or k > len(columns) else np.partition(first_ranks, k - 1)[k - 1]
    if truncated_depth is not None and last_rank * max(ratios) > truncated_depth:
        return None

    # Only a feature's best-ranked entries determine its position, so only those are sorted.
    entries = np.flatnonzero((ranks == first_ranks[features]) & (ranks <= last_rank))
    entries = entries[np.lexsort((columns[entries], -scores[entries], ranks[entries]))]
    selected = entries[np.sort(np.unique(features[entries], return_index=True)[1])[:k]]
    votes = np.bincount(features[ranks <= last_rank])[features[selected]]
    return Selection(columns[selected], scores[selected], votes)


def interleave_lists(
    lists: Sequence[TopList],
    truncated_depth: int | None,
    k: int,
    weights: Sequence[float] | None = None,
    seed: int = 0,
) -> NDArray[np.uint32] | None:
    """Select ``k`` columns, each the best unselected one of the next list.

    The lists rotate in order or, with ``weights``, are sampled in proportion to those. Returns None
    if a truncated list is exhausted.
    """
    selected: dict[int, None] = {}
    queues = [filterfalse(selected.__contains__, columns.tolist()) for columns, _ in lists]
    active = list(range(len(lists)))
    index, cumulative_weights = 0, None
    # Each iteration selects a feature or exhausts a list, which bounds the number of samples.
    samples = iter(np.random.default_rng(seed).random(k + len(lists)).tolist() if weights else ())
    while active and len(selected) < k:
        if weights:
            cumulative_weights = cumulative_weights or list(accumulate(weights[i] for i in active))
            index = bisect(cumulative_weights, next(samples) * cumulative_weights[-1])
        index %= len(active)
        if (column := next(queues[active[index]], None)) is not None:
            selected[column] = None
            index += 1
        elif len(lists[active.pop(index)][0]) == truncated_depth:
            return None
        else:
            cumulative_weights = None
    return np.fromiter(selected, np.uint32, len(selected))
