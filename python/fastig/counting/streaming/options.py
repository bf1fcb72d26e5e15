"""The options of a count in batches, resolved before the first batch is read."""

import copy
from typing import Any

from fastig._utils.errors import Parameter, ParameterError
from fastig.counting.options import CountOptions
from fastig.counting.strata import LengthBins, check_fixed_edges, check_strata
from fastig.text.feature_names import check_vectorizer, has_fixed_columns, make_default_vectorizer
from fastig.text.ngram_vectorizer import Ngrams, get_fitted_model
from fastig.text.options import check_vectorizer_options


def resolve_streaming_options(options: CountOptions, strata: Any) -> tuple[CountOptions, Any]:
    """``options`` with a vectorizer, and ``strata`` unless it is a rule that they now hold."""
    if options.vectorizer is None:
        vectorizer = make_default_vectorizer(options.min_count, options.n_jobs)
    else:
        vectorizer = _prepare_vectorizer(options.vectorizer, options.n_jobs)
    options = options._replace(vectorizer=vectorizer, expects_texts=options.vectorizer is not None)
    bins = check_strata(strata, 0) if isinstance(strata, str) else strata
    if not isinstance(bins, LengthBins):
        return options, strata
    check_fixed_edges(bins)
    return options._replace(length_bins=bins), None


def _prepare_vectorizer(vectorizer: Any, n_jobs: int | None) -> Any:
    """The vectorizer to count with, if its columns can be learned from batches."""
    check_vectorizer(vectorizer)
    is_native = isinstance(vectorizer, Ngrams)
    if not has_fixed_columns(vectorizer) and (not is_native or vectorizer.brown_clusters):
        subject = Parameter("brown_clusters") if is_native else f"A {type(vectorizer).__name__}"
        advice = "Omit it" if is_native else "Pass a fastig.NgramVectorizer"
        raise ParameterError(
            t"{subject} needs all texts in memory to learn its columns. {advice}, or fit on a "
            t"smaller sample",
            "vectorizer",
            vectorizer,
        )
    if not is_native:
        return vectorizer
    vectorizer = copy.copy(vectorizer)
    vectorizer.n_jobs = n_jobs if vectorizer.n_jobs is None else vectorizer.n_jobs
    if has_fixed_columns(vectorizer):
        get_fitted_model(vectorizer)
    else:
        # An invalid option is rejected before a generator is consumed.
        vectorizer.tokenize([])
        check_vectorizer_options(vectorizer)
    return vectorizer
