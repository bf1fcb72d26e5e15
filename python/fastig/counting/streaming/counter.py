"""Validates batches and counts them, one at a time."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._utils.errors import Message, Parameter, ParameterError
from fastig._validation.feature_names import FeatureNames, check_feature_names
from fastig._validation.labels import Labels, check_label_count, encode_batch_target
from fastig._validation.matrix import Matrix, check_matrix, is_sparse
from fastig._validation.texts import check_documents, iterate_batches, peek_texts
from fastig._validation.weights import check_batch_weights
from fastig.counting.options import CountOptions
from fastig.counting.strata import LengthBins, assign_length_bins, check_strata
from fastig.counting.streaming.accumulator import CountAccumulator, PartialCounts
from fastig.counting.streaming.batch import Batch
from fastig.counting.streaming.keys import accumulate_labels
from fastig.counting.streaming.runs import Run, count_runs
from fastig.text import Ngrams
from fastig.text.feature_names import has_fixed_columns, vectorize

type Codes = NDArray[np.uint32]
type Weights = NDArray[np.float64] | None

#: The working memory reserved per character of a chunk that is being tokenized.
_BYTES_PER_CHARACTER = 64
#: The fixed memory of a text, in characters.
_TEXT_OVERHEAD = 8


def count_batches(
    batches: Iterable[Batch],
    options: CountOptions,
    bucket_count: int,
    write_runs: Callable[[list[Run]], None],
) -> CountAccumulator:
    """Count ``batches``. Without a fixed vocabulary, ``write_runs`` receives the n-grams."""
    counter = _BatchCounter(options, bucket_count, write_runs)
    for batch in batches:
        counter.add_batch(batch)
        del batch  # Free the batch before the next is read.
    counter.count_texts()
    return counter.accumulator.sum_tables(options.threads)


class _BatchCounter:
    def __init__(
        self, options: CountOptions, bucket_count: int, write_runs: Callable[[list[Run]], None]
    ) -> None:
        self.options, self.bucket_count, self.write_runs = options, bucket_count, write_runs
        self.accumulator = CountAccumulator()
        # Texts are counted in chunks sized to the memory limit, regardless of the batch size.
        self.texts: list[Any] = []
        self.rows: list[tuple[Codes, Weights]] = []
        self.character_count = 0
        self.has_text_fields = False

    def add_batch(self, batch: Batch) -> None:
        if batch.is_from_file:
            self.accumulator += CountAccumulator(notes=batch.notes, label_counts=batch.label_counts)
            if not batch.y.shape[0]:
                return
        with _attribute_errors_to(batch):
            is_text, X = peek_texts(batch.X)
            if self.options.expects_texts and is_sparse(X):
                message = t"{Parameter('vectorizer')} applies to texts, but X is a matrix. Omit it"
                raise ParameterError(message, "vectorizer", self.options.vectorizer)
            is_text |= self.options.expects_texts or batch.has_text_fields
            labels = encode_batch_target(batch.y)
            if not len(labels.codes):
                check_label_count(X.shape[0] if hasattr(X, "shape") else len(list(X)), 0)
                return
            weights = batch.weights
            weights = None if weights is None else check_batch_weights(weights, len(labels.codes))
            matrix = None if is_text else check_matrix(X)
            if matrix is not None:
                check_label_count(matrix.shape[0], len(labels.codes))
            strata = self._encode_strata(batch, matrix, len(labels.codes))
            accumulator, codes = accumulate_labels(batch, labels, weights, strata, is_text)
        self.accumulator += accumulator
        codes = np.array(self.accumulator.get_key_indices(accumulator.key_weights), np.uint32)[
            codes
        ]
        if matrix is None:
            self.has_text_fields = batch.has_text_fields
            for texts, rows in _iterate_valid_texts(batch, X, len(codes), self.options):
                self._add_texts(texts, codes[rows], None if weights is None else weights[rows])
            return
        with _attribute_errors_to(batch):
            own_names = matrix.names if batch.names is None else batch.names
            columns = check_feature_names(own_names, matrix.shape[1])
            if self.accumulator.tables and batch.index_base is None:
                columns = self.accumulator.tables[-1].columns.unify_columns(columns, "batches")
            partial_counts = self._count_matrix(matrix, columns, codes, weights)
        self.accumulator = self.accumulator.add_table(
            replace(partial_counts, index_base=batch.index_base), self.options
        )

    def count_texts(self) -> None:
        """Count the buffered texts."""
        if not self.texts:
            return
        all_codes, all_weights = zip(*self.rows, strict=True)
        codes = np.concatenate(all_codes)
        weights = np.concatenate(all_weights) if self.accumulator.is_weighted else None
        texts, self.texts, self.rows, self.character_count = self.texts, [], [], 0
        if self.has_text_fields:
            texts = _tokenize_fields(texts, self.options.vectorizer)
        if has_fixed_columns(self.options.vectorizer):
            X, columns = vectorize(texts, self.options.vectorizer)
            partial_counts = self._count_matrix(check_matrix(X), columns, codes, weights)
            self.accumulator = self.accumulator.add_table(partial_counts, self.options)
            return
        corpus = self.options.vectorizer.tokenize(texts)
        del texts
        key_count = len(self.accumulator.key_weights)
        for runs in count_runs(corpus, codes, key_count, weights, self.bucket_count, self.options):
            self.write_runs(runs)
            del runs

    def _encode_strata(self, batch: Batch, matrix: Matrix | None, row_count: int) -> Labels | None:
        if (bins := self.options.length_bins) is None:
            strata = check_strata(batch.strata, row_count)
            if isinstance(strata, LengthBins):
                raise TypeError(
                    "A batch's strata must be one label per row. Pass LengthBins as strata= instead"
                )
            return strata
        if batch.strata is not None:
            raise ValueError("The batch already has strata. Omit them, or omit strata=LengthBins")
        if matrix is None:
            raise ValueError(
                "strata=LengthBins needs the vocabulary, which is known only after the last batch "
                "of texts. Pass matrices, or pass one stratum per row"
            )
        return assign_length_bins(
            bins, matrix, None, self.options.present_above, self.options.threads
        )[0]

    def _add_texts(self, texts: list[Any], codes: Codes, weights: Weights) -> None:
        capacity = self.options.working_memory // _BYTES_PER_CHARACTER
        sizes = map(len if isinstance(texts[0], str) else _count_characters, texts)
        ends = self.character_count + np.cumsum(np.fromiter(sizes, np.int64) + _TEXT_OVERHEAD)
        # A chunk ends with each text that crosses a multiple of the capacity.
        boundaries = (np.flatnonzero(np.diff(ends // capacity, prepend=0)) + 1).tolist()
        for start, stop in pairwise([0, *boundaries, None]):
            rows = slice(start, stop)
            self.texts += texts[rows]
            self.rows.append((codes[rows], None if weights is None else weights[rows]))
            if stop is not None:
                self.count_texts()
        self.character_count = int(ends[-1] % capacity)

    def _count_matrix(
        self, matrix: Matrix, columns: FeatureNames, codes: Codes, weights: Weights
    ) -> PartialCounts:
        options, keys = self.options, list(self.accumulator.key_weights)
        tokens = options.basis != "documents"
        table = _core.count(
            matrix,
            codes,
            len(keys),
            weights=weights,
            counts_tokens=tokens,
            present_above=options.present_above,
            threads=options.threads,
        )
        return PartialCounts(keys, table, columns)


def _tokenize_fields(rows: list[Any], vectorizer: Any) -> Any:
    """One document for each row of fields, in which no n-gram spans two if that is possible."""
    if not isinstance(vectorizer, Ngrams):
        from fastig.io.cells import join_text_fields

        return list(map(join_text_fields, rows))
    grouped = copy.copy(vectorizer)
    grouped.grouped = True
    return grouped.tokenize(rows)


def _iterate_valid_texts(
    batch: Batch, X: Any, label_count: int, options: CountOptions
) -> Iterator[tuple[list[Any], slice]]:
    """Validate a batch's texts, and yield them in non-empty lists with their row slices."""
    tokens = getattr(options.vectorizer, "tokenizer", None) == "pretokenized"
    grouped = batch.has_text_fields or bool(getattr(options.vectorizer, "grouped", False))
    end = 0
    with _attribute_errors_to(batch):
        if options.names is not None:
            message = t"The features of texts are named by their n-grams. Omit {Parameter('names')}"
            raise ParameterError(message, "names", options.names)
        for texts in filter(None, iterate_batches(X)):
            start, end = end, end + len(texts)
            if end <= label_count:
                yield (
                    check_documents(texts, start, tokens=tokens, grouped=grouped),
                    slice(start, end),
                )
        check_label_count(end, label_count)


def _count_characters(document: Any) -> int:
    """The length of a text, or of lists of tokens or texts."""
    return len(document) + (
        0 if isinstance(document, str) else sum(map(_count_characters, document))
    )


@contextmanager
def _attribute_errors_to(batch: Batch) -> Iterator[None]:
    """Prefix errors with the name of ``batch``."""
    try:
        yield
    except ParameterError as error:
        raise type(error)(t"In {batch.name}: {error}", error.parameter, error.value) from error
    except (TypeError, ValueError) as error:
        error_type = TypeError if isinstance(error, TypeError) else ValueError
        raise error_type(Message(t"In {batch.name}: {error}")) from error
