"""Dispatch of texts, matrices and groups of either to the core."""

from dataclasses import dataclass
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._validation.matrix import Matrix, check_matrix, is_sparse
from fastig._validation.texts import check_documents, iterate_batches, peek_texts
from fastig.text.corpus import Corpus
from fastig.text.count_dtype import CountDtype
from fastig.text.model import NgramModel


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """A model in the core, with the n-grams that are its features."""

    core: _core.LinearModel
    feature_count: int
    grouped: bool
    ngrams: NgramModel | None
    binary: bool
    #: None if counting the n-grams needs Python or Brown clusters.
    core_vectorizer: _core.Vectorizer | None

    def predict(self, X: Any, output: _core.Output, threads: int) -> NDArray[Any]:
        """The ``output`` for each document of ``X``."""
        if not self.grouped and (isinstance(X, Corpus) or self._is_matrix(X)):
            return self.core.predict_matrix(self.to_matrix(X, threads), None, output, threads)
        if self.grouped and (isinstance(X, Corpus | str) or getattr(X, "ndim", 1) == 2):
            raise TypeError(
                "A grouped model takes a list of documents, each a list of texts or a count "
                f"matrix of its rows, not a {type(X).__name__}"
            )
        results, first_row = [], 0
        for batch in iterate_batches(X):
            results.append(self._predict_batch(batch, first_row, output, threads))
            first_row += len(batch)
        return np.concatenate(results or [self._predict_batch([], 0, output, threads)])

    def to_matrix(self, rows: Any, threads: int) -> Matrix:
        """The counts of ``rows``, which are texts or already counts."""
        if isinstance(rows, list | tuple) and not rows:
            return Matrix((0, self.feature_count), True, np.empty(0))
        if self.ngrams is None:
            if isinstance(rows, Corpus) or peek_texts(rows)[0]:
                raise TypeError(
                    "This model has no vectorizer, so it takes a count matrix with "
                    f"{self.feature_count} columns, not texts"
                )
        elif not self._is_matrix(rows):
            dtype = CountDtype(np.int64)
            rows = self.ngrams.transform(
                rows, dtype, grouped=False, binary=self.binary, threads=threads
            )
        return check_matrix(rows)

    def to_document_matrix(self, document: Any, threads: int) -> Matrix:
        """The counts of one document: one row, or for a grouped model one row per text."""
        if not self.grouped and len(getattr(document, "shape", ())) != 2:
            document = document.reshape(1, -1) if is_sparse(document) else [document]
        matrix = self.to_matrix(document, threads)
        if not self.grouped and matrix.shape[0] != 1:
            raise ValueError(f"document must have 1 row, not {matrix.shape[0]}")
        return matrix

    def _is_matrix(self, rows: Any) -> bool:
        """Whether ``rows`` must be counts, as opposed to texts or lists of tokens."""
        if self.ngrams is None or len(getattr(rows, "shape", ())) == 2:
            return True
        first: Any = rows[0] if isinstance(rows, list | tuple) and rows else None
        is_row = isinstance(first, list | tuple) or getattr(first, "ndim", 0) == 1
        return is_row and isinstance(next(iter(first), None), Number)

    def _predict_batch(
        self, batch: list[Any], first_row: int, output: _core.Output, threads: int
    ) -> NDArray[Any]:
        if self.grouped and any(map(self._is_matrix, batch)):
            matrices = (self.to_matrix(document, threads) for document in batch)
            return np.concatenate(
                [self.core.predict_matrix(m, [m.shape[0]], output, threads) for m in matrices]
            )
        tokens = self.ngrams is not None and self.ngrams.tokenizer_config.is_pretokenized
        texts, sizes = check_documents(batch, first_row, tokens=tokens, grouped=self.grouped), None
        if self.grouped:
            texts, sizes = list(chain.from_iterable(texts)), list(map(len, texts))
        if self.core_vectorizer is None:
            return self.core.predict_matrix(self.to_matrix(texts, threads), sizes, output, threads)
        return self.core.predict_texts(self.core_vectorizer, texts, sizes, output, threads)
