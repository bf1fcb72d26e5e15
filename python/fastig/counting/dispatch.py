"""``count_input``: the first stage of the pipeline, for every kind of input."""

from dataclasses import replace
from typing import Any

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig._validation.feature_names import check_feature_names
from fastig._validation.matrix import is_sparse
from fastig._validation.texts import peek_texts
from fastig.counting.counts import Counts
from fastig.counting.labeled_matrix import LabeledMatrix, count_matrix
from fastig.counting.options import CountOptions
from fastig.counting.streaming.base import RowArguments, Source


def count_input(
    X: Any, y: Any, options: CountOptions, sample_weight: Any = None, strata: Any = None
) -> tuple[Counts, LabeledMatrix | None]:
    """The count table of ``X``, and its matrix if that is in memory.

    ``X`` is a matrix, texts, a :class:`Source` of batches, or a table that is already counted.
    ``sample_weight`` may be ``"balanced"``, which ``options`` already holds.
    """
    if isinstance(sample_weight, str):
        sample_weight = None
    if isinstance(X, Counts):
        _check_in_memory(options, "X is a Counts table")
        return _adjust_counts(X, y, options, sample_weight, strata), None
    if isinstance(X, Source) or options.memory_limit is not None:
        from fastig.counting.streaming.sources import InMemory, count_source

        _check_in_memory(options, "X is counted in batches")
        source = X if isinstance(X, Source) else InMemory(X)
        return count_source(source, RowArguments(y, sample_weight, strata), options), None
    is_text, X = peek_texts(X)
    if options.accepts_texts and (is_text or options.vectorizer is not None):
        X, options = _vectorize_input(X, options)
    return count_matrix(X, y, sample_weight, strata, options)


def _vectorize_input(texts: Any, options: CountOptions) -> tuple[Any, CountOptions]:
    from fastig.text.feature_names import make_default_vectorizer, vectorize

    if is_sparse(texts):
        raise _make_unused_error("vectorizer", options.vectorizer, "X is a matrix")
    if options.names is not None:
        raise _make_unused_error("names", options.names, "texts are named by their n-grams")
    vectorizer = options.vectorizer
    if vectorizer is None:
        vectorizer = make_default_vectorizer(options.min_count, options.n_jobs)
    X, names = vectorize(texts, vectorizer)
    return X, options._replace(names=names)


def _check_in_memory(options: CountOptions, reason: str) -> None:
    if (method := options.matrix_needed_by) is not None:
        raise ParameterError(
            t"{Parameter('method', method)} needs the matrix in memory, but {reason}. Choose a "
            t"score of the count table, such as 'mig', and apply this method to its features",
            "method",
            method,
        )


def _adjust_counts(
    counts: Counts, y: Any, options: CountOptions, sample_weight: Any, strata: Any
) -> Counts:
    """``counts`` with the options that need no recount. The others are rejected."""
    if y is not None:
        raise ParameterTypeError(
            t"Counts already hold the labels: omit y, and pass method= by keyword", "y", y
        )
    unused = {
        "vectorizer": options.vectorizer,
        "memory_limit": options.memory_limit,
        "strata": strata,
        "sample_weight": sample_weight,
    }
    for name, value in unused.items():
        if value is not None:
            raise _make_unused_error(name, value, "X is already counted. Pass it to count")
    for name, default in (("basis", "documents"), ("present_above", 0)):
        if (value := getattr(options, name)) not in (default, stored := getattr(counts, name)):
            raise ParameterError(
                t"X was counted with {Parameter(name, stored)}. For {value!r}, count again",
                name,
                value,
            )
    if options.is_balanced:
        counts = replace(counts, is_balanced=True)
    if options.names is not None:
        counts = replace(
            counts, feature_names=check_feature_names(options.names, counts.n_features)
        )
    return counts


def _make_unused_error(name: str, value: object, reason: str) -> ParameterError:
    return ParameterError(t"{Parameter(name)} does not apply, because {reason}", name, value)
