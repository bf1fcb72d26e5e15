"""The functions that the scaling benchmarks run in subprocesses, in an importable module."""

import re
import time
from pathlib import Path

import fastig
from fastig.text import Ngrams
from support import corpora

K = 2500
MEMORY_LIMIT = 4 * 10**9
BATCH_ROWS = 10_000
#: The published figures count n-grams across sentence ends, which gives more of them.
NGRAMS = Ngrams(ngram_range=(1, 3), min_count=4, dtype="int32", cross_boundaries=True)


def load_hotel_reviews():
    return corpora.load_labeled_texts("tripadvisor_hotels")


class ReplicatedReviews:
    """Copies of the reviews. Each replaces a different letter, so that the vocabulary grows."""

    def __init__(self, copies):
        self.copies, (self.texts, self.y) = copies, load_hotel_reviews()
        #: The time spent generating batches, which is subtracted from the measurement.
        self.seconds = self.n_bytes = 0

    def __iter__(self):
        for copy, letter in zip(range(self.copies), "-bcfgkmpuwy", strict=False):
            for first_row in range(0, len(self.texts), BATCH_ROWS):
                start = time.perf_counter()
                texts = self.texts[first_row : first_row + BATCH_ROWS]
                texts = [text.replace(letter, str(copy)) for text in texts] if copy else texts
                self.n_bytes += sum(len(text.encode()) for text in texts)
                self.seconds += time.perf_counter() - start
                yield texts, self.y[first_row : first_row + BATCH_ROWS]


def read_process_counter(file, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self", file).read_text())[1])


def measure_streaming(copies):
    """Seconds, bytes of text, n-grams kept, peak memory and bytes spilled, for a fresh process."""
    source = ReplicatedReviews(copies)
    written, start = read_process_counter("io", "wchar"), time.perf_counter()
    ranking = fastig.rank(fastig.Batches(source), k=K, vectorizer=NGRAMS, memory_limit=MEMORY_LIMIT)
    seconds = time.perf_counter() - start - source.seconds
    peak = 1024 * read_process_counter("status", "VmHWM")
    spilled = read_process_counter("io", "wchar") - written
    return seconds, source.n_bytes, ranking.n_features, peak, spilled


def count_received_bytes(dask_worker):
    return sum(transfer["total"] for transfer in dask_worker.transfer_incoming_log)
