"""The validated options of a vectorizer."""

import math
import numbers
import sys
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from fastig import _core
from fastig._utils.errors import Message, Parameter, ParameterError
from fastig._validation.parameters import check_bool, check_float, check_integer, make_type_error
from fastig._validation.texts import check_reusable_strings
from fastig.text.tokenizer_config import (
    TokenizerConfig,
    check_tokenizer_config,
    make_analyzer_error,
)

_MAX_NGRAM_LENGTH = 100
#: More rows than any real corpus has, so that a fractional ``min_df`` or ``max_df`` takes effect.
_HUGE_ROW_COUNT = 2**50


class NgramSpec(NamedTuple):
    """The unit and the lengths of the n-grams. The bindings read the fields by name."""

    analyzer: str
    min_length: int
    max_length: int


class FrequencyLimits(NamedTuple):
    """Which n-grams to keep, in absolute counts. The bindings read the fields by name."""

    min_count: int
    min_df: int
    max_df: int
    max_features: int | None
    binary: bool


@dataclass(frozen=True, kw_only=True)
class VectorizerOptions:
    """The options that determine which n-grams a vectorizer learns."""

    tokenizer_config: TokenizerConfig
    grouped: bool
    ngrams: NgramSpec
    cluster_count: int | None
    min_count: int
    #: An ``int`` is a number of documents, and a ``float`` is a fraction of them.
    min_df: int | float
    max_df: int | float
    max_features: int | None
    binary: bool

    @property
    def keeps_all_ngrams(self) -> bool:
        """Whether every n-gram of any corpus becomes a column."""
        limits = self.resolve_limits(_HUGE_ROW_COUNT)
        return (
            max(limits.min_count, limits.min_df) <= 1
            and limits.max_df >= _HUGE_ROW_COUNT
            and self.max_features is None
            and self.cluster_count is None
        )

    def resolve_limits(self, row_count: int) -> FrequencyLimits:
        """The limits for a corpus of ``row_count`` documents."""
        min_df, max_df = (
            df if isinstance(df, int) else df * row_count for df in (self.min_df, self.max_df)
        )
        return FrequencyLimits(
            self.min_count, math.ceil(min_df), math.floor(max_df), self.max_features, self.binary
        )

    def check_not_empty(self, column_count: int, row_count: int) -> None:
        """Reject a vocabulary that has no columns."""
        if column_count == 0:
            message = Message(
                t"The vocabulary is empty: no n-gram of the {row_count} documents passes "
                t"{Parameter('min_count', self.min_count)}, {Parameter('min_df', self.min_df)} and "
                t"{Parameter('max_df', self.max_df)}. Relax these limits of the NgramVectorizer, "
                t"or check that the texts contain more than stop words"
            )
            raise ValueError(message)


def check_vectorizer_options(vectorizer: Any) -> VectorizerOptions:
    """Validate the current parameters of an ``Ngrams``."""
    max_features = vectorizer.max_features
    return VectorizerOptions(
        tokenizer_config=check_tokenizer_config(vectorizer),
        grouped=check_bool("grouped", vectorizer.grouped),
        ngrams=NgramSpec(vectorizer.analyzer, *check_ngram_range(vectorizer.ngram_range)),
        cluster_count=_check_cluster_count(vectorizer.brown_clusters, vectorizer.analyzer),
        min_count=_check_count("min_count", vectorizer.min_count),
        min_df=_check_document_frequency("min_df", vectorizer.min_df),
        max_df=_check_document_frequency("max_df", vectorizer.max_df),
        max_features=None if max_features is None else _check_count("max_features", max_features),
        binary=check_bool("binary", vectorizer.binary),
    )


def check_ngram_range(ngram_range: Any) -> tuple[int, int]:
    """Return the minimum and the maximum length of an n-gram."""
    if not isinstance(ngram_range, tuple | list) or len(ngram_range) != 2:
        raise make_type_error("ngram_range", ngram_range, "a pair such as (1, 3)")
    min_length, max_length = (check_integer("ngram_range", length) for length in ngram_range)
    if not min_length <= max_length <= _MAX_NGRAM_LENGTH:
        raise ParameterError(
            t"{Parameter('ngram_range')} must be (min_length, max_length) with at most "
            t"{_MAX_NGRAM_LENGTH} tokens, not {ngram_range!r}",
            "ngram_range",
            ngram_range,
        )
    return min_length, max_length


def check_vocabulary(vocabulary: Iterable[str] | Mapping[str, int]) -> list[str]:
    """Return the terms of a fixed vocabulary in column order."""
    terms = check_reusable_strings("vocabulary", vocabulary)
    if isinstance(vocabulary, Mapping):
        if set(vocabulary.values()) != set(range(len(terms))):
            raise ParameterError(
                t"{Parameter('vocabulary')} must use each column from 0 to {len(terms) - 1} once",
                "vocabulary",
                vocabulary,
            )
        return sorted(terms, key=vocabulary.__getitem__)
    return sorted(terms) if isinstance(vocabulary, Set) else terms


def _check_count(name: str, value: object, *, minimum: int = 1) -> int:
    """Return an integer clamped to the core's ``usize``, which no real count reaches."""
    return min(check_integer(name, value, minimum=minimum), sys.maxsize)


def _check_document_frequency(name: str, value: object) -> int | float:
    if isinstance(value, numbers.Integral):
        return _check_count(name, value, minimum=0)
    return check_float(name, value, low=0, high=1)


def _check_cluster_count(value: object, analyzer: str) -> int | None:
    if value is None:
        return None
    name = "brown_clusters"
    if analyzer != "word":
        raise make_analyzer_error(name, value, analyzer)
    if (cluster_count := check_integer(name, value)) > _core.MAX_CLUSTERS:
        message = t"{Parameter(name)} must be at most {_core.MAX_CLUSTERS}, not {cluster_count}"
        raise ParameterError(message, name, value)
    return cluster_count
