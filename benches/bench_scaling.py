"""Streaming within a memory limit, and Dask, against ranking in memory.

Each streamed run uses a subprocess, and fails if the peak RSS exceeds ``memory_limit``. An
address-space limit is unsuitable, because the allocator reserves far more than it uses.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastig
from scaling_tasks import (
    MEMORY_LIMIT,
    NGRAMS,
    K,
    count_received_bytes,
    load_hotel_reviews,
    measure_streaming,
)
from support.clusters import start_local_cluster
from timing import format_duration, format_ratio, report_row, time_interleaved

#: The multiples of the corpus that are streamed.
COPIES = (1, 3, 10)
PARTITIONS = 4


def format_megabytes(n_bytes):
    return f"{n_bytes / 1e6:,.0f} MB"


def assert_rankings_equal(actual, expected):
    for attribute in ("indices", "scores", "names"):
        np.testing.assert_array_equal(getattr(actual, attribute), getattr(expected, attribute))


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="peak memory is read from /proc")
def test_streaming(benchmark):
    texts, y = load_hotel_reviews()

    def rank_streamed():
        return fastig.rank(
            fastig.Batches([(texts, y)]), k=K, vectorizer=NGRAMS, memory_limit=MEMORY_LIMIT
        )

    def rank_in_memory():
        return fastig.rank(texts, y, k=K, vectorizer=NGRAMS)

    assert_rankings_equal(rank_streamed(), rank_in_memory())
    times = time_interleaved(
        benchmark, rank_streamed, {"in memory": rank_in_memory}, rounds=3, time_budget=30
    )
    rate_in_memory = sum(len(text.encode()) for text in texts) / times["in memory"]
    for copies in COPIES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            seconds, n_bytes, n_features, peak, spilled = process.submit(
                measure_streaming, copies
            ).result()
        report_row(
            f"Streaming under {format_megabytes(MEMORY_LIMIT)}; "
            f"in memory, {format_megabytes(rate_in_memory)} per second",
            {
                "text": format_megabytes(n_bytes),
                "n-grams kept": f"{n_features:,}",
                "time": format_duration(seconds),
                "per second": format_megabytes(n_bytes / seconds),
                "of the rate in memory": format_ratio(n_bytes / seconds / rate_in_memory, 0.33),
                "peak memory, with the source's reviews": format_megabytes(peak),
                "disk": format_megabytes(spilled),
            },
        )
        assert peak < MEMORY_LIMIT


def test_dask(benchmark):
    bag = pytest.importorskip("dask.bag")
    texts, y = load_hotel_reviews()
    pairs = list(zip(texts, y.tolist(), strict=True))
    with start_local_cluster() as client:
        # As in one process, the texts are in memory before the clock starts.
        size = -(-len(pairs) // PARTITIONS)
        parts = client.scatter(
            [pairs[start : start + size] for start in range(0, len(pairs), size)]
        )
        rows = bag.from_delayed(parts)

        def rank_on_workers():
            return fastig.rank(rows, k=K, vectorizer=NGRAMS)

        def rank_in_process():
            return fastig.rank(texts, y, k=K, vectorizer=NGRAMS, n_jobs=2)

        before = sum(client.run(count_received_bytes).values())
        assert_rankings_equal(rank_on_workers(), rank_in_process())
        transferred = sum(client.run(count_received_bytes).values()) - before
        times = time_interleaved(
            benchmark, rank_on_workers, {"threads": rank_in_process}, rounds=3, time_budget=30
        )
    report_row(
        "Two single-thread Dask workers",
        {
            "text": format_megabytes(sum(len(text.encode()) for text in texts)),
            "documents": f"{len(texts):,}",
            "Dask": format_duration(times["fastig"]),
            "two threads": format_duration(times["threads"]),
            "Dask takes": format_ratio(times["fastig"] / times["threads"], 2, at_most=True),
            "between workers": format_megabytes(transferred),
        },
    )
