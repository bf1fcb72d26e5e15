"""Counting on one machine, with unmerged n-grams spilled to a temporary file."""

import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import IO, cast

import numpy as np
from numpy.typing import NDArray

from fastig._utils.errors import Parameter
from fastig.counting.options import CountOptions
from fastig.counting.streaming.accumulator import CountAccumulator
from fastig.counting.streaming.batch import Batch, FileBatches
from fastig.counting.streaming.counter import count_batches
from fastig.counting.streaming.runs import Run, merge_runs, tabulate_runs

_BUCKET_COUNT = 256
#: Merging a bucket takes this many times its size, in addition to the merged buckets.
_MERGE_MEMORY_FACTOR = 4
#: A table, its names and their ranking take this many times the bytes of their run.
_TABLE_MEMORY_FACTOR = 6


def count_locally(batches: Iterable[Batch], options: CountOptions) -> CountAccumulator:
    """Count ``batches`` in this process, into an accumulator with one table."""
    # The file is private, and the system removes it however the process ends.
    with tempfile.TemporaryFile(prefix="fastig-") as file:
        spill = _SpillFile(file, options)
        accumulator = count_batches(batches, options, _BUCKET_COUNT, spill.write_runs)
        if (stray_labels := accumulator.find_corrected_stray_labels()) is None:
            accumulator.check_complete()
            if accumulator.tables:
                return accumulator
            run = merge_runs(spill.merge_buckets(accumulator), None, accumulator, options)
    if stray_labels is not None:
        del accumulator  # Free the first table before counting again.
        return count_locally(cast(FileBatches, batches).with_stray_labels(stray_labels), options)
    return tabulate_runs(run, accumulator, options)


class _SpillFile:
    """A file of runs, written slice by slice and read bucket by bucket."""

    def __init__(self, file: IO[bytes], options: CountOptions) -> None:
        self._file, self._options, self._lock = file, options, Lock()
        #: For each slice, where each bucket's run starts and where the last one ends.
        self._offsets: list[NDArray[np.int64]] = []
        self._bucket_sizes = np.zeros(_BUCKET_COUNT, np.int64)

    def write_runs(self, by_bucket: list[Run]) -> None:
        sizes = [len(run) for run in by_bucket]
        self._bucket_sizes += sizes
        self._options.check_memory(self._merge_memory, "Merging the n-grams", "use Dask")
        self._offsets.append(np.cumsum([self._file.tell(), *sizes]))
        try:
            self._file.writelines(run.data for run in by_bucket)
            self._file.flush()
        except OSError as error:
            error.add_note(f"N-grams spill to {tempfile.gettempdir()}. Set TMPDIR to change it")
            raise

    def merge_buckets(self, accumulator: CountAccumulator) -> list[Run]:
        """One run for each bucket, within the vectorizer's limits."""

        def merge_bucket(bucket: int) -> Run:
            return merge_runs(self._read_bucket(bucket), None, accumulator, self._options)

        threads = min(
            self._options.threads, self._options.working_memory // max(self._merge_memory, 1)
        )
        merged, size = [], 0
        pool = ThreadPoolExecutor(max(threads, 1))
        try:
            for run in pool.map(merge_bucket, range(_BUCKET_COUNT)):
                merged.append(run)
                size += len(run)
                alternative = t"keep fewer with the vectorizer's {Parameter('min_count')}"
                self._options.check_memory(
                    _TABLE_MEMORY_FACTOR * size, "The table of n-grams", alternative
                )
        finally:
            pool.shutdown(cancel_futures=True)
        return merged

    @property
    def _merge_memory(self) -> int:
        return _MERGE_MEMORY_FACTOR * int(self._bucket_sizes.max())

    def _read_bucket(self, bucket: int) -> list[Run]:
        runs = []
        with self._lock:
            for offsets in self._offsets:
                start, end = offsets[bucket : bucket + 2].tolist()
                self._file.seek(start)
                runs.append(np.frombuffer(self._file.read(end - start), np.uint8, end - start))
        return runs
