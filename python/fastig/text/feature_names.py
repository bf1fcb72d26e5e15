"""Columns that are the n-grams of the texts that were counted."""

import copy
import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fastig._migrations import migrate_text_options
from fastig._utils.errors import Message, Parameter
from fastig._validation.feature_names import FeatureNames, check_feature_names
from fastig._validation.parameters import make_type_error
from fastig.text.equality import describe_difference
from fastig.text.ngram_vectorizer import (
    Ngrams,
    fit_transform_batch,
    get_fitted_model,
    get_term_options,
)
from fastig.text.options import check_vectorizer_options


@dataclass(frozen=True, eq=False, kw_only=True)
class NgramFeatureNames(FeatureNames):
    """N-grams, named by ``source`` or else by the fitted ``vectorizer``."""

    vectorizer: Ngrams | None
    #: Which n-grams are columns: "all", a subset that was "pruned" by limits, or a "fixed" set.
    extent: str
    #: A digest of the Brown clusters, whose names do not identify their members.
    clustering: str | None = None

    def get_names(self, columns: NDArray[Any] | None = None) -> NDArray[np.object_] | None:
        if self.source is not None or self.vectorizer is None:
            return super().get_names(columns)
        return self.vectorizer.names(np.arange(self.size) if columns is None else columns)

    def to_plain_data(self) -> dict[str, Any]:
        ngrams = {name: getattr(self, name) for name in ("vectorizer", "extent", "clustering")}
        return super().to_plain_data() | {"ngrams": ngrams}

    def snapshot(self) -> FeatureNames:
        return self if self.source is None else replace(self, source=self.get_names())

    def can_merge_names(self, other: FeatureNames) -> bool:
        if not all(
            isinstance(side, NgramFeatureNames)
            and side.extent == "all"
            and side.vectorizer is not None
            for side in (self, other)
        ):
            return False
        self._check_same_terms(other, "tables")
        return True

    def get_sum_columns(self, other: FeatureNames) -> FeatureNames:
        if any(
            isinstance(side, NgramFeatureNames) and side.extent == "pruned"
            for side in (self, other)
        ):
            message = Message(
                t"Tables whose vocabularies were pruned separately cannot be added: an n-gram that "
                t"one omits would be undercounted. Count without {Parameter('min_count')}, "
                t"{Parameter('min_df')}, {Parameter('max_df')}, {Parameter('max_features')} and "
                t"{Parameter('brown_clusters')}, or pass every batch the same fitted vectorizer"
            )
            raise ValueError(message)
        return replace(self, extent="fixed").unify_columns(other, "tables")

    def unify_columns(self, other: FeatureNames, what: str) -> FeatureNames:
        self._check_same_terms(other, what)
        return super().unify_columns(other, what)

    def restrict_vectorizer(self, columns: NDArray[Any]) -> Ngrams:
        """A fitted vectorizer that emits only ``columns``, in that order."""
        if self.vectorizer is None:
            raise ValueError(
                "The vectorizer options of these texts could not be saved with the table. Pass "
                "vocabulary=ranking.names to a vectorizer with the same options"
            )
        if self.source is None:
            return self.vectorizer.restrict(columns)
        names = cast(NDArray[Any], self.get_names(columns)).tolist()
        return type(self.vectorizer)(**self.vectorizer.get_params() | {"vocabulary": names}).fit([])

    def describe(self) -> dict[str, Any]:
        """What :func:`restore_ngram_names` needs, as JSON, without functions or clusters."""
        options = None
        if self.vectorizer is not None and self.clustering is None:
            with suppress(TypeError):
                options = json.loads(json.dumps(get_term_options(self.vectorizer)))
        return {"extent": self.extent, "options": options, "clustering": self.clustering}

    def _check_same_terms(self, other: FeatureNames, what: str) -> None:
        if not isinstance(other, NgramFeatureNames):
            return
        if self.clustering != other.clustering:
            raise ValueError(
                f"The {what} name different Brown clusters. Build both with one fitted vectorizer"
            )
        if self.vectorizer is not None and other.vectorizer is not None:
            left, right = get_term_options(self.vectorizer), get_term_options(other.vectorizer)
            ignored = ["cross_boundaries"] if left["ngram_range"] == (1, 1) else []
            if difference := describe_difference(left, right, ignored=ignored):
                message = Message(
                    t"The {what}' texts were tokenised differently: {difference}. Count both with "
                    t"the same vectorizer options"
                )
                raise ValueError(message)


def restore_ngram_names(
    names: FeatureNames, extent: str, options: dict[str, Any] | None, clustering: str | None
) -> NgramFeatureNames:
    """The inverse of :meth:`NgramFeatureNames.describe`."""
    vectorizer = None if options is None else Ngrams(**migrate_text_options(options))
    return NgramFeatureNames(
        names.size, names.source, vectorizer=vectorizer, extent=extent, clustering=clustering
    )


def make_default_vectorizer(min_count: int, n_jobs: int | None) -> Ngrams:
    """The vectorizer that is used when the caller passes none."""
    return Ngrams(ngram_range=(1, 3), min_count=min_count, dtype=np.int32, n_jobs=n_jobs)


def check_vectorizer(vectorizer: Any) -> None:
    """Reject an object that cannot turn texts into named columns."""
    if not hasattr(vectorizer, "get_feature_names_out") or isinstance(vectorizer, type):
        raise make_type_error("vectorizer", vectorizer, "like fastig.NgramVectorizer()")


def has_fixed_columns(vectorizer: Any) -> bool:
    """Whether the vectorizer's columns are known before it receives the texts."""
    if isinstance(vectorizer, Ngrams):
        return vectorizer.__sklearn_is_fitted__()
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(vectorizer)
    except NotFittedError:
        return False
    return True


def get_extent(vectorizer: Ngrams) -> str:
    """The ``extent`` of the columns that ``vectorizer`` learns."""
    return "all" if check_vectorizer_options(vectorizer).keeps_all_ngrams else "pruned"


def vectorize(texts: Any, vectorizer: Any) -> tuple[Any, FeatureNames]:
    """The matrix of ``texts`` and its columns. A vectorizer that is not fitted is copied first."""
    check_vectorizer(vectorizer)
    if not isinstance(vectorizer, Ngrams):
        from sklearn.base import clone

        if has_fixed_columns(vectorizer):
            X = vectorizer.transform(texts)
        else:
            vectorizer = clone(vectorizer)
            X = vectorizer.fit_transform(texts)
        return X, check_feature_names(vectorizer.get_feature_names_out(), X.shape[1])

    vectorizer = copy.copy(vectorizer)
    if has_fixed_columns(vectorizer):
        X, extent = vectorizer.transform(texts), "fixed"
    else:
        extent = get_extent(vectorizer)
        # Unpruned tables can be added, so the texts may be one batch of many.
        is_batch = extent == "all"
        X = fit_transform_batch(vectorizer, texts) if is_batch else vectorizer.fit_transform(texts)
    return X, NgramFeatureNames(
        X.shape[1], vectorizer=vectorizer, extent=extent, clustering=_hash_clusters(vectorizer)
    )


def _hash_clusters(vectorizer: Ngrams) -> str | None:
    if get_fitted_model(vectorizer).clusters is None:
        return None
    return hashlib.sha256(json.dumps(vectorizer.clusters()).encode()).hexdigest()
