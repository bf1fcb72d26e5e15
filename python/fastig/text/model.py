"""The fitted state of a vectorizer: its tokenizer, Brown clusters and vocabulary."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fastig import _core
from fastig.text.count_dtype import CountDtype
from fastig.text.options import VectorizerOptions
from fastig.text.tokenizer_config import TokenizerConfig


@dataclass(frozen=True)
class NgramModel:
    """Everything that maps a text to its columns."""

    tokenizer_config: TokenizerConfig
    clusters: _core.Clusters | None
    vocabulary: _core.Vocabulary

    @classmethod
    def from_plain_data(cls, data: dict[str, Any]) -> Self:
        """The inverse of :meth:`to_plain_data`."""
        return cls(
            TokenizerConfig(**data["tokenizer"]),
            data["clusters"] and _core.Clusters(*data["clusters"]),
            _core.Vocabulary(*data["vocabulary"]),
        )

    def to_plain_data(self) -> dict[str, Any]:
        """The model as a pickle stores it."""
        return {
            "tokenizer": self.tokenizer_config.options,
            "clusters": self.clusters and self.clusters.__getnewargs__(),
            "vocabulary": self.vocabulary.__getnewargs__(),
        }

    def get_names(self) -> NDArray[np.object_]:
        """The name of every column."""
        return self.vocabulary.get_names(np.arange(len(self.vocabulary), dtype=np.uintp))

    @cached_property
    def columns_by_name(self) -> dict[str, int]:
        """The column index of each n-gram."""
        return {name: column for column, name in enumerate(self.get_names())}

    def build_core_vectorizer(self, *, binary: bool) -> _core.Vectorizer | None:
        """The core's equivalent of :meth:`transform`, or None if it needs Python or clusters."""
        if self.clusters is not None:
            return None
        return self.tokenizer_config.build_core_vectorizer(self.vocabulary, binary=binary)

    def transform(
        self, texts: Any, dtype: CountDtype, *, grouped: bool, binary: bool, threads: int
    ) -> csr_array:
        """Count the vocabulary's n-grams in ``texts``."""
        corpus = self.tokenizer_config.tokenize(
            texts, grouped=grouped, threads=threads, unigrams_only=self.vocabulary.max_length == 1
        )
        if self.clusters is not None:
            corpus = self.clusters.apply(corpus, threads)
        parts = self.vocabulary.transform(corpus, binary, dtype.core_name, threads)
        return dtype.build_matrix(parts, len(self.vocabulary))


def fit_model(
    texts: Any,
    options: VectorizerOptions,
    dtype: CountDtype | None,
    *,
    threads: int,
    allow_empty: bool = False,
) -> tuple[NgramModel, csr_array | None]:
    """Learn a model from ``texts``. Given a ``dtype``, also return their matrix."""
    config, ngrams = options.tokenizer_config, options.ngrams
    # Brown clusters are learnt from bigrams.
    unigrams_only = ngrams.max_length == 1 and options.cluster_count is None
    corpus = config.tokenize(
        texts, grouped=options.grouped, threads=threads, unigrams_only=unigrams_only
    )
    clusters = None
    if options.cluster_count is not None:
        clusters = _core.Clusters.fit(corpus, options.cluster_count, threads)
        corpus = clusters.apply(corpus, threads)
    limits = options.resolve_limits(len(corpus))
    if dtype is None:
        vocabulary, matrix = _core.Vocabulary.fit(corpus, ngrams, limits, threads), None
    else:
        vocabulary, parts = _core.Vocabulary.fit_transform(
            corpus, ngrams, limits, dtype.core_name, threads
        )
        matrix = dtype.build_matrix(parts, len(vocabulary))
    if not allow_empty:
        options.check_not_empty(len(vocabulary), len(corpus))
    return NgramModel(config, clusters, vocabulary), matrix
