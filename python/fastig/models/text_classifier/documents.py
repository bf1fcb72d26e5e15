"""The validated training input of ``TextClassifier``."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.canonical import to_canonical_csr
from fastig._validation.labels import Labels, check_label_count, encode_labels
from fastig._validation.matrix import check_matrix
from fastig._validation.texts import check_documents, iterate_batches, peek_texts
from fastig.splitting.duplicates import Codes, find_row_copies, find_text_copies, link_items
from fastig.text import Ngrams

_MAX_FEATURES = 200_000
#: The default vocabulary shrinks to keep the features times the classes under this.
_MAX_DEFAULT_WEIGHTS = 10_000_000
_MAX_WEIGHTS = 200_000_000
#: With fewer texts, an n-gram of one text is kept, because few others would remain.
_MIN_TEXTS_FOR_PRUNING = 500


@dataclass(frozen=True, eq=False)
class Documents:
    """One row of ``X`` per text. A document is one row or, if ``is_grouped``, several."""

    X: sparse.csr_array
    vectorizer: Ngrams | None
    is_grouped: bool
    #: One per document.
    labels: Labels
    #: The document of each row.
    owners: Codes
    #: A code per document, shared by those that must stay in one fold.
    blocks: Codes
    review_ratings: Labels | None

    @property
    def row_labels(self) -> Labels:
        """Each row's own rating if it has one, and otherwise its document's label."""
        return self.review_ratings or replace(self.labels, codes=self.labels.codes[self.owners])


def check_training_labels(y: Any) -> Labels:
    """The labels of at least two classes."""
    if y is None:
        raise ValueError("TextClassifier requires y to be passed, but the target y is None")
    labels = encode_labels(y)
    if len(labels.classes) < 2:
        raise ValueError(f"y has at most one class, {labels.classes.tolist()}, but needs two")
    return labels


def read_documents(
    X: Any,
    labels: Labels,
    groups: Any,
    review_ratings: Any,
    vectorizer: Ngrams | None,
    *,
    is_grouped: bool,
    threads: int,
) -> Documents:
    """Validate the arguments of ``fit``, and vectorize its texts."""
    rows, sizes = _flatten_documents(X) if is_grouped else (X, None)
    is_text, rows = peek_texts(rows)
    if is_text or vectorizer is not None:
        texts = list(chain.from_iterable(iterate_batches(rows)))
        check_label_count(len(texts if sizes is None else sizes), len(labels.codes))
        if vectorizer is None:
            options = get_default_text_options(len(texts), len(labels.classes))
            vectorizer = Ngrams(**options, dtype=np.float32)
        vectorizer = clone(vectorizer).set_params(n_jobs=threads)
        matrix, copies = sparse.csr_array(vectorizer.fit_transform(texts)), find_text_copies(texts)
    else:
        matrix = to_canonical_csr(check_matrix(rows).to_scipy(threads), threads=threads)
        check_label_count(matrix.shape[0] if sizes is None else len(sizes), len(labels.codes))
        copies = find_row_copies(matrix)
    if matrix.shape[1] * len(labels.classes) > _MAX_WEIGHTS:
        raise ValueError(
            f"{matrix.shape[1]:,} features times {len(labels.classes):,} classes exceed the limit "
            f"of {_MAX_WEIGHTS:,} weights. Pass fewer features"
        )
    owners = np.repeat(np.arange(len(labels.codes)), 1 if sizes is None else sizes)
    blocks = _find_blocks(groups, copies, owners, len(labels.codes))
    ratings = None if review_ratings is None else _check_review_ratings(review_ratings, sizes)
    return Documents(matrix, vectorizer, is_grouped, labels, owners, blocks, ratings)


def _flatten_documents(X: Any) -> tuple[Any, list[int]]:
    """The texts or the rows of all documents, and each document's number of them."""
    if len(getattr(X, "shape", "1")) != 1:
        message = t"With {Parameter('grouped', True)}, X is a list with one matrix per document"
        raise ParameterError(message, "grouped", True)
    documents = list(chain.from_iterable(iterate_batches(X)))
    if documents and all(len(getattr(document, "shape", ())) == 2 for document in documents):
        matrices = [sparse.csr_array(check_matrix(matrix).to_scipy(1)) for matrix in documents]
        return sparse.vstack(matrices, "csr"), [matrix.shape[0] for matrix in matrices]
    documents = check_documents(documents, 0, tokens=False, grouped=True)
    if not any(map(len, documents)):
        raise ValueError("X has no document with a text")
    return list(chain.from_iterable(documents)), list(map(len, documents))


def get_default_text_options(text_count: int, class_count: int) -> dict[str, Any]:
    """The options of the default vectorizer."""
    return {
        "tokenizer": "reviews",
        "ngram_range": (1, 3),
        "min_count": 1,
        "min_df": 1 if text_count < _MIN_TEXTS_FOR_PRUNING else 2,
        "max_features": min(_MAX_FEATURES, max(_MAX_DEFAULT_WEIGHTS // class_count, 1)),
    }


def _find_blocks(groups: Any, copies: Codes | None, owners: Codes, document_count: int) -> Codes:
    if groups is None and copies is not None and np.array_equal(owners, np.arange(document_count)):
        return copies
    items = np.arange(document_count, dtype=np.uint32)
    if groups is not None:
        items = encode_labels(groups, "groups", allow_continuous=True).codes
        if len(items) != document_count:
            raise ValueError(f"X has {document_count} rows but groups has {len(items)}")
        if not items.any():
            message = t"{Parameter('groups')} has one group, but the inner folds need two"
            raise ParameterError(message, "groups", groups)
    if copies is None:
        return items.astype(np.intp)
    return link_items(items[owners], copies, np.bincount(items))[items]


def _check_review_ratings(review_ratings: Any, sizes: list[int] | None) -> Labels:
    name = Parameter("review_ratings")
    if sizes is None:
        raise ParameterError(
            t"{name} needs {Parameter('grouped', True)}", "review_ratings", review_ratings
        )
    ratings = [np.atleast_1d(own) for own in review_ratings]
    if len(ratings) != len(sizes):
        message = t"X has {len(sizes)} documents, but {name} has {len(ratings)} entries"
        raise ParameterError(message, "review_ratings", review_ratings)
    for row, (own, size) in enumerate(zip(ratings, sizes, strict=True)):
        if len(own) != size:
            message = t"Document {row} has {size} texts, but {len(own)} {name}"
            raise ParameterError(message, "review_ratings", review_ratings)
    labels = encode_labels(np.concatenate([own for own in ratings if len(own)]), "review_ratings")
    if labels.classes.dtype.kind not in "biuf" or len(labels.classes) < 2:
        message = t"{name} must be numbers, with at least two distinct values"
        raise ParameterError(message, "review_ratings", review_ratings)
    return replace(labels, order=tuple(labels.classes.tolist()))
