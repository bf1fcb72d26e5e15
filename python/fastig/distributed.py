"""Counting on Dask. This module only partitions and merges; workers count as one machine does.

Tables are summed in a tree. N-grams are partitioned into buckets by name and shuffled, so that each
bucket is summed and pruned on one worker, and only the kept n-grams reach the caller.
"""

import os
import reprlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, pairwise, repeat
from operator import itemgetter
from typing import Any, NamedTuple, cast

from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.extras import import_extra
from fastig._utils.public import public
from fastig._validation.parameters import make_type_error
from fastig.counting.options import CountOptions
from fastig.counting.streaming.accumulator import CountAccumulator, RowKey
from fastig.counting.streaming.base import RowArguments, Source
from fastig.counting.streaming.batch import Batch, read_file
from fastig.counting.streaming.counter import count_batches
from fastig.counting.streaming.runs import Run, merge_runs, tabulate_runs
from fastig.counting.streaming.sources import Files, check_no_row_arguments, record_file_notes
from fastig.text.feature_names import has_fixed_columns

_TREE_WIDTH = 8
#: Several buckets per partition balance the shuffle.
_BUCKETS_PER_PARTITION = 4
_MIN_BUCKETS, _MAX_BUCKETS = 64, 4096


class _DaskSource(Source):
    default_n_jobs = 1  # Dask already runs one task per core.


@public("fastig.distributed")
@dataclass(frozen=True)
class OnWorkers(_DaskSource):
    """Files that Dask's workers read. It replaces ``(X, y)`` in ``count``, ``score`` and ``rank``.

    Each file is one task, on Dask's current scheduler.

    Parameters
    ----------
    files : fastig.Files
        Every worker must be able to read them at the same absolute paths.

    Attributes
    ----------
    files : fastig.Files
        Counting sets its ``notes`` and ``index_base``.

    Raises
    ------
    TypeError
        If ``files`` is not a ``fastig.Files``.

    See Also
    --------
    fastig.Files : Reads the files in this process.

    Examples
    --------
    >>> import fastig, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "reviews.csv")
    ...     _ = path.write_text("text,label\\ngood,5\\nbad,1\\n")
    ...     fastig.count(OnWorkers(fastig.Files(path))).names.tolist()
    ['bad', 'good']
    """

    files: Files

    def __post_init__(self) -> None:
        if not isinstance(self.files, Files):
            raise make_type_error("files", self.files, "a fastig.Files")

    def accumulate_counts(self, rows: RowArguments, options: CountOptions) -> CountAccumulator:
        accumulator = _count_on_workers(self, rows, options)
        record_file_notes(self.files, accumulator)
        return accumulator


@dataclass(frozen=True)
class DaskCollection(_DaskSource):
    """A Dask array, column or bag."""

    X: Any

    def accumulate_counts(self, rows: RowArguments, options: CountOptions) -> CountAccumulator:
        return _count_on_workers(self.X, rows, options)


def _has_large_payload(options: CountOptions) -> bool:
    """Whether ``options`` hold a vocabulary, or a user's tokenizer or tagger of unknown size."""
    vectorizer = options.vectorizer
    if options.names is not None or has_fixed_columns(vectorizer):
        return True
    return callable(vectorizer.tokenizer) or callable(vectorizer.pos)


class _ShuffleBlock(NamedTuple):
    """One bucket of one slice of one partition."""

    bucket: int
    #: The partition and the slice. Floats are summed in this order, for reproducible rounding.
    origin: tuple[int, int]
    keys: list[RowKey]
    run: Run


def _count_on_workers(
    X: Any, rows: RowArguments, options: CountOptions, stray_labels: frozenset[str] | None = None
) -> CountAccumulator:
    """Count a Dask collection on Dask's current scheduler, into an accumulator with one table."""
    dask, bag = import_extra("dask", "dask"), import_extra("dask.bag", "dask")
    if options.memory_limit is not None:
        raise ParameterError(
            t"Dask's workers have their own memory limit, and each partition must fit in it. "
            t"Omit {Parameter('memory_limit')}",
            "memory_limit",
            options.memory_limit,
        )
    partitions = _make_partitions(X, rows, stray_labels)
    bucket_count = min(max(_BUCKETS_PER_PARTITION * len(partitions), _MIN_BUCKETS), _MAX_BUCKETS)
    shared = dask.delayed(options, traverse=False)
    # A task that needs only its partition runs where that is. One that also needs `shared` may
    # have the partition sent elsewhere, so only large options are worth sharing.
    count = (
        partial(dask.delayed(_count_partition, nout=2), shared)
        if _has_large_payload(options)
        else dask.delayed(partial(_count_partition, options), nout=2)
    )
    counted = [count(bucket_count, index, *partition) for index, partition in enumerate(partitions)]
    accumulators = [accumulator for accumulator, _ in counted]
    while len(accumulators) > 1:
        starts = range(0, len(accumulators), _TREE_WIDTH)
        accumulators = [
            dask.delayed(_sum_accumulators)(shared, *accumulators[index : index + _TREE_WIDTH])
            for index in starts
        ]

    merged = []
    if getattr(X, "ndim", 1) == 1 and not has_fixed_columns(options.vectorizer):
        blocks = bag.from_delayed([blocks for _, blocks in counted])
        by_bucket = blocks.groupby(itemgetter(0), shuffle="tasks")
        merged = by_bucket.map_partitions(_merge_buckets, accumulators[0], shared).to_delayed(
            optimize_graph=False
        )
    # If optimized separately, the two graphs would each read and count every partition.
    accumulator, kept = dask.compute(accumulators[0], merged, optimize_graph=False)
    if (corrected := accumulator.find_corrected_stray_labels()) is not None:
        return _count_on_workers(X, rows, options, corrected)
    accumulator.check_complete()
    if accumulator.tables:
        return cast(CountAccumulator, accumulator)
    run = merge_runs(list(chain(*kept)), None, accumulator, options)
    return tabulate_runs(run, accumulator, options)


def _make_partitions(
    X: Any, rows: RowArguments, stray_labels: frozenset[str] | None
) -> list[tuple[Any, ...]]:
    """For each partition, a function that makes its batch, and that function's arguments."""
    is_bag = isinstance(X, import_extra("dask.bag", "dask").Bag)
    if is_bag or isinstance(X, OnWorkers):
        check_no_row_arguments(rows, "A bag's items" if is_bag else "Files")
    if isinstance(X, OnWorkers):
        options = X.files.read_options | {"stray_labels": stray_labels}
        paths = map(os.path.abspath, X.files.paths)
        return [(partial(_read_file_batch, path, options),) for path in paths]
    if is_bag:
        return [(_make_bag_batch, part) for part in X.to_delayed()]
    if rows.y is None:
        raise ValueError("A Dask array or column needs y, with one label per row")
    columns = {"X": X} | rows._asdict()
    blocks = [repeat(None) if v is None else _split_like(v, name, X) for name, v in columns.items()]
    return [(_make_column_batch, *partition) for partition in zip(*blocks, strict=False)]


def _split_like(values: Any, name: str, X: Any) -> list[Any]:
    """Split ``values`` into the same row partitions as ``X``."""
    sizes = X.chunks[0] if hasattr(X, "chunks") else None
    if sizes is not None and not all(isinstance(size, int) for size in sizes):
        sizes = None  # Dask has NaN for the sizes that it does not know yet.
    if not hasattr(values, "__dask_graph__"):
        if sizes is None:
            raise TypeError(
                f"The sizes of X's partitions are unknown, so {name} must be a Dask column of the "
                "same frame, or a Dask array with the same chunks"
            )
        length = values.shape[0] if hasattr(values, "shape") else len(values)
        if length != sum(sizes):
            raise ValueError(f"X has {sum(sizes)} rows but {name} has {length}")
        delay = partial(import_extra("dask", "dask").delayed, traverse=False)
        return [delay(values[start:stop]) for start, stop in pairwise([0, *accumulate(sizes)])]
    if hasattr(values, "chunks"):
        chunks: dict[int, Any] = {1: -1} if values.ndim == 2 else {}
        if sizes is not None and values.shape[0] == sum(sizes):
            chunks[0] = sizes
        blocks = list(values.rechunk(chunks).to_delayed(optimize_graph=False).ravel())
    else:
        # If optimized separately, each column would repeat a shuffle, in another row order.
        blocks = values.to_delayed(optimize_graph=False)
    if len(blocks) != (expected := len(X.chunks[0]) if hasattr(X, "chunks") else X.npartitions):
        raise ValueError(
            f"X has {expected} partitions but {name} has {len(blocks)}. Take both from one frame"
        )
    return list(blocks)


def _read_file_batch(path: str, options: dict[str, Any], name: str) -> Batch:
    try:
        (batch,) = read_file(path, options, None)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"On a Dask worker, {error}", name=error.name) from None
    return batch


def _make_column_batch(name: str, X: Any, *columns: Any) -> Batch:
    indexes = [part.index for part in (X, *columns) if hasattr(part, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise ValueError(
            f"In {name}: the columns have different rows. Select all from one DataFrame"
        )
    return Batch(name, X, *columns)


def _make_bag_batch(name: str, items: Any) -> Batch:
    rows = list(items)
    width = len(rows[0]) if rows and isinstance(rows[0], tuple | list) else 2
    kinds, allowed = (tuple, list), {2, 3} & {width}
    for row, item in enumerate(rows):
        if not isinstance(item, kinds) or len(item) not in allowed:
            raise TypeError(
                f"In {name}: row {row} holds {reprlib.repr(item)}. All must be (text, label), or "
                "all (text, label, weight)"
            )
    columns: list[Any] = [list(map(itemgetter(index), rows)) for index in range(width)]
    return Batch(name, *columns)


def _count_partition(
    options: CountOptions,
    bucket_count: int,
    partition_index: int,
    make_batch: Callable[..., Batch],
    *parts: Any,
) -> tuple[CountAccumulator, list[_ShuffleBlock]]:
    slices: list[list[Run]] = []
    batch = make_batch(f"partition {partition_index}", *parts)
    accumulator = count_batches([batch], options, bucket_count, slices.append)
    keys = list(accumulator.key_weights)
    return accumulator, [
        _ShuffleBlock(bucket, (partition_index, slice_index), keys, run)
        for slice_index, by_bucket in enumerate(slices)
        for bucket, run in enumerate(by_bucket)
        if len(run)
    ]


def _sum_accumulators(options: CountOptions, *accumulators: CountAccumulator) -> CountAccumulator:
    total = sum(accumulators, CountAccumulator())
    if total.tables and total.tables[0].index_base is None and not options.expects_texts:
        *others, last = total.tables
        for partial_counts in others:
            last = replace(
                last, columns=partial_counts.columns.unify_columns(last.columns, "partitions")
            )
        total = replace(total, tables=(*others, last))
    return total.sum_tables(options.threads)


def _merge_buckets(groups: Any, accumulator: CountAccumulator, options: CountOptions) -> list[Run]:
    merged = []
    for _, group in groups:
        blocks = sorted(group, key=itemgetter(1))
        key_indices = [accumulator.get_key_indices(block.keys) for block in blocks]
        merged.append(
            merge_runs([block.run for block in blocks], key_indices, accumulator, options)
        )
    return merged
