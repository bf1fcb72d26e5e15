"""The n-grams of texts as runs: sorted lists of names and counts, which merge exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig.counting.options import CountOptions
from fastig.counting.streaming.accumulator import CountAccumulator, PartialCounts
from fastig.text.corpus import Corpus, get_core_corpus
from fastig.text.feature_names import NgramFeatureNames, get_extent
from fastig.text.options import check_vectorizer_options

type Run = NDArray[np.uint8]

#: The memory of the n-gram search per token, and per n-gram that starts at a token.
_BYTES_PER_TOKEN = 24
_BYTES_PER_NGRAM = 32


def count_runs(
    corpus: Corpus,
    codes: NDArray[np.uint32],
    key_count: int,
    weights: NDArray[np.float64] | None,
    bucket_count: int,
    options: CountOptions,
) -> Iterator[list[Run]]:
    """Yield one run per bucket for each slice of ``corpus`` that fits in half of the memory."""
    vectorizer_options = check_vectorizer_options(options.vectorizer)
    ngrams = vectorizer_options.ngrams
    length_count = ngrams.max_length - ngrams.min_length + 1
    bytes_per_token = _BYTES_PER_TOKEN + _BYTES_PER_NGRAM * length_count
    slices = get_core_corpus(corpus).split_rows(options.working_memory // 2 // bytes_per_token)
    for start, stop in slices:
        part = corpus if len(slices) == 1 else corpus.take(np.arange(start, stop))
        yield _core.count_runs(
            get_core_corpus(part),
            ngrams,
            codes=codes[start:stop],
            n_classes=key_count,
            weights=None if weights is None else weights[start:stop],
            tokens=options.basis != "documents",
            present_above=options.present_above,
            binary=vectorizer_options.binary,
            n_buckets=bucket_count,
            threads=options.threads,
        )


def merge_runs(
    runs: list[Run],
    key_indices: list[list[int]] | None,
    accumulator: CountAccumulator,
    options: CountOptions,
) -> Run:
    """The sum of all the runs of some buckets, within the vectorizer's limits.

    ``key_indices`` maps each run's keys to those of ``accumulator``; None if they are the same.
    """
    limits = check_vectorizer_options(options.vectorizer).resolve_limits(accumulator.row_count)
    return _core.merge_runs(runs, key_indices, len(accumulator.key_weights), limits)


def tabulate_runs(
    run: Run, accumulator: CountAccumulator, options: CountOptions
) -> CountAccumulator:
    """``accumulator`` with the table of ``run``, the sum of all buckets."""
    key_weights = list(accumulator.key_weights.values())
    table, text, starts = _core.tabulate_run(run, key_weights, options.basis != "documents")
    vectorizer = options.vectorizer
    check_vectorizer_options(vectorizer).check_not_empty(table.n_features, accumulator.row_count)
    names = _PackedNames(text, starts)
    columns = NgramFeatureNames(
        len(names), names, vectorizer=vectorizer, extent=get_extent(vectorizer)
    )
    return replace(
        accumulator, tables=(PartialCounts(list(accumulator.key_weights), table, columns),)
    )


@dataclass(frozen=True, eq=False)
class _PackedNames(Sequence[str]):
    """Names in one UTF-8 buffer. As strings, they would take more memory than their table."""

    text: NDArray[np.uint8]
    starts: NDArray[np.uintp]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, column: Any) -> Any:
        return str(self.text.data[self.starts[column] : self.starts[column + 1]], "utf-8")

    def __iter__(self) -> Iterator[str]:
        text = self.text.data
        return (str(text[start:end], "utf-8") for start, end in pairwise(self.starts))
