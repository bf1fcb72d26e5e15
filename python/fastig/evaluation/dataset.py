"""A study's validated input, and the training and test matrices of one fold."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.pipeline import Pipeline

from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.arrays import choose_sum_dtype
from fastig._validation.canonical import to_canonical_csr
from fastig._validation.feature_names import FeatureNames, check_feature_names
from fastig._validation.labels import Labels, check_discrete, encode_batch_target, encode_labels
from fastig._validation.matrix import Matrix, check_matrix, is_sparse
from fastig._validation.parameters import check_choice
from fastig._validation.texts import check_documents, iterate_batches, peek_texts
from fastig.counting.strata import LengthBins, check_strata
from fastig.sampling import group_by_item, limit_per_item
from fastig.splitting.duplicates import Codes, find_row_copies, find_text_copies, link_items
from fastig.text import Corpus, Ngrams
from fastig.text.options import check_vectorizer_options
from fastig.text.tokenizer_config import check_tokenizer_config

type Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class FoldData:
    """The training and test matrices of one split, in the vocabulary of the training rows."""

    train: Any
    test: Any
    #: The units in ``train``, which review sampling may have reduced.
    units: Indices
    #: The rows of ``X`` behind ``train`` and ``test``.
    rows: tuple[Indices, Indices]
    get_names: Callable[[Indices], list[Any]]
    vectorizer: Any = None
    #: Whether the matrices were dense at their source, as other libraries' estimators may need.
    was_dense: bool = False
    #: Whether a column's name, or its index if it has none, means the same feature in every fold.
    has_stable_names: bool = True


def _encode_target(y: Any, *, by_item: bool) -> Labels:
    # The command line passes Labels, which name the columns of an indicator matrix.
    labels = y if isinstance(y, Labels) else encode_batch_target(y)
    if labels.combinations is None and not by_item:
        check_discrete(labels.classes, len(labels.codes))
    if labels.combinations is not None and by_item:
        message = t"{Parameter('unit', 'item')} averages ratings, but y is multi-label. Omit it"
        raise ParameterError(message, "unit", "item")
    if labels.combinations is not None and labels.combinations.shape[0] < 2:
        raise ValueError("All rows of y have the same labels; a study needs two different sets")
    return labels


@dataclass(frozen=True, eq=False)
class StudyDataset:
    """Validated input. A unit is what gets a prediction: a row, or an item with all its rows."""

    #: A list of documents, or a CSR array.
    X: Any
    columns: FeatureNames | None
    was_dense: bool
    #: The column names of a data frame, if scikit-learn would store them.
    frame_names: NDArray[np.object_] | None
    #: One label per unit.
    labels: Labels
    #: The item code of each row.
    items: NDArray[np.uint32] | None
    #: The caller's name for each item code.
    item_names: NDArray[Any] | None
    by_item: bool
    threads: int
    #: The stratum code of each unit, or the rule that computes it.
    strata: NDArray[np.uint32] | LengthBins | None = None
    #: A code per row, shared by copies only. None if there are no copies.
    copies: Codes | None = None
    #: The rating of each row, if a unit is an item.
    ratings: NDArray[Any] | None = None
    _corpora: dict[Any, Corpus] = field(default_factory=dict)

    @classmethod
    def from_arguments(
        cls, X: Any, y: Any, groups: Any, unit: object, names: Any, *, as_text: bool, threads: int
    ) -> StudyDataset:
        """Validate the arguments of ``compare``. With ``as_text``, nested lists are documents."""
        by_item = check_choice("unit", unit, ("review", "item")) == "item"
        is_text, X = peek_texts(X)
        columns, was_dense, frame_names = None, False, None
        if is_text or (as_text and not is_sparse(X) and getattr(X, "ndim", 1) == 1):
            if names is not None:
                message = t"Omit {Parameter('names')}: X is texts, whose features are n-grams"
                raise ParameterError(message, "names", names)
            # Token lists are copied, because the caller may change them before the study is saved.
            X = [
                document.copy() if isinstance(document, list | np.ndarray) else document
                for batch in iterate_batches(X)
                for document in batch
            ]
        else:
            matrix = check_matrix(X)
            names = matrix.names if names is None else names
            columns = check_feature_names(names, matrix.shape[1]).snapshot()
            X = _copy_to_csr(matrix, threads)
            was_dense = matrix.indptr is None
            if matrix.names is not None and all(isinstance(name, str) for name in matrix.names):
                frame_names = np.array(matrix.names, object)

        row_count = len(X) if columns is None else X.shape[0]
        labels = _encode_target(y, by_item=by_item)
        items = item_names = ratings = None
        if groups is not None:
            encoded = encode_labels(groups, "groups", allow_continuous=True)
            items, item_names = encoded.codes, encoded.classes
        for name, codes in (("y", labels.codes), ("groups", items)):
            if codes is not None and len(codes) != row_count:
                raise ValueError(f"X has {row_count} rows but {name} has {len(codes)}")
        if by_item:
            if items is None:
                raise ParameterError(
                    t"{Parameter('unit', 'item')} needs {Parameter('groups')}, one item per row",
                    "groups",
                    groups,
                )
            ratings = labels.classes[labels.codes]
            labels = encode_labels(group_by_item(items, ratings).ratings)
        if len(labels.classes) < 2:
            raise ValueError(
                f"The {unit}s have at most one class, {labels.classes.tolist()}; a study needs two"
            )
        dataset = cls(
            X, columns, was_dense, frame_names, labels, items, item_names, by_item, threads
        )
        copies = find_text_copies(X) if dataset.is_text else find_row_copies(X)
        return replace(dataset, copies=copies, ratings=ratings)

    @cached_property
    def blocks(self) -> Codes | None:
        """A code per unit, shared by units that a split keeps together. None if there are none."""
        if self.items is None:
            return self.copies
        if self.copies is None:
            return None if self.by_item else self.items.astype(np.intp)
        item_of_unit = np.arange(len(self.labels.codes)) if self.by_item else self.items
        return link_items(self.items, self.copies, np.bincount(item_of_unit))[item_of_unit]

    @cached_property
    def label_sets(self) -> Any:
        """The boolean CSR indicator of each code's labels. None unless ``y`` is multi-label."""
        combinations = self.labels.combinations
        return None if combinations is None else sparse.csr_array(combinations, dtype=np.bool_)

    @cached_property
    def split_codes(self) -> NDArray[np.uint32]:
        """The code by which splits stratify each unit: its class, or its rarest label."""
        if self.label_sets is None:
            return self.labels.codes
        sizes = np.bincount(self.labels.codes) @ self.label_sets
        ranks = np.argsort(np.argsort(-sizes, kind="stable")) + 1  # 0 is a unit without labels.
        rarest = self.label_sets.multiply(ranks).max(axis=1).toarray().ravel()
        return np.asarray(rarest[self.labels.codes], np.uint32)

    def find_copied_rows(self, units: Indices, others: Indices) -> Indices:
        """The rows of ``units`` that have a copy among the rows of ``others``."""
        if self.copies is None:
            return units[:0]
        rows = self.get_rows(units)
        return rows[np.isin(self.copies[rows], self.copies[self.get_rows(others)])]

    def drop_copies(self, units: Indices, excluded: Indices | None) -> tuple[Indices, Indices]:
        """The units and the rows that remain of ``units`` without the copies of ``excluded``."""
        rows = self.get_rows(units)
        if excluded is not None and len(copied := self.find_copied_rows(units, excluded)):
            units = rows = np.setdiff1d(rows, copied)
            if self.by_item and self.items is not None:
                units = np.unique(self.items[rows]).astype(np.intp)
        return units, rows

    def attach_strata(self, row_strata: Any) -> StudyDataset:
        """A copy with the caller's ``strata``, which has one entry per row."""
        strata = check_strata(
            row_strata, len(self.labels.codes if self.items is None else self.items)
        )
        if not isinstance(strata, Labels):
            return replace(self, strata=strata)
        if not self.by_item or self.items is None:
            return replace(self, strata=strata.codes)
        item_strata = np.empty_like(self.labels.codes)
        item_strata[self.items] = strata.codes
        if np.any(mixed := item_strata[self.items] != strata.codes):
            raise ParameterError(
                t"With {Parameter('unit', 'item')}, an item's reviews must share one stratum, but "
                t"the item of row {np.argmax(mixed)} has several {Parameter('strata')}",
                "strata",
                row_strata,
            )
        return replace(self, strata=item_strata)

    def get_strata(self, units: Indices) -> Any:
        """The ``strata`` for a selector's fit on ``units``."""
        return self.strata[units] if isinstance(self.strata, np.ndarray) else self.strata

    @property
    def is_text(self) -> bool:
        return self.columns is None

    def get_labels(self, units: Indices) -> NDArray[Any]:
        """The labels of ``units``, or their rows of the indicator matrix."""
        if self.label_sets is not None:
            return np.asarray(self.label_sets[self.labels.codes[units]].toarray().view(np.int8))
        return np.asarray(self.labels.classes[self.labels.codes[units]])

    def aggregate_by_item(self) -> Any:
        """``X`` with one entry per item: the list of its reviews, or the sum of its rows."""
        groups = self._group_rows(np.arange(len(self.X) if self.is_text else self.X.shape[0]))
        if self.is_text:
            return [[self.X[row] for row in members] for members in groups.rows]
        return groups.sum(self.X).toarray() if self.was_dense else groups.sum(self.X)

    def prepare_vectorizer(self, vectorizer: Any) -> None:
        """Raise if ``vectorizer`` is invalid for the texts, and tokenize them if it is fastig's."""
        if isinstance(vectorizer, Ngrams):
            check_vectorizer_options(vectorizer)
            self.tokenize(vectorizer)
        elif self.by_item:
            raise ParameterError(
                t"{Parameter('unit', 'item')} needs a name or an NgramVectorizer as "
                t"{Parameter('features')}: {type(vectorizer).__name__} cannot take an item's list "
                t"of reviews",
                "features",
                vectorizer,
            )
        elif isinstance(self.X[0] if self.X else "", str | None | float):
            # Other documents, such as token lists or dicts, are left to the transformer to check.
            check_documents(self.X, 0, tokens=False, grouped=False)

    def tokenize(self, vectorizer: Any) -> Corpus:
        """The tokenized texts, cached for all vectorizers with the same tokenizer options."""
        key = (check_tokenizer_config(vectorizer), vectorizer.grouped)
        if key not in self._corpora:
            self._corpora[key] = self._clone_vectorizer(vectorizer).tokenize(self.X)
        return self._corpora[key]

    def make_fold(
        self,
        vectorizer: Any,
        train: Indices,
        test: Indices,
        review_limit: int | None,
        seed: int,
        *,
        excluded: Indices | None = None,
    ) -> FoldData:
        """Fit the vocabulary on ``train``, with at most ``review_limit`` reviews per item.

        Training rows that have a copy among the units ``excluded`` are dropped.
        """
        (train, train_rows), test_rows = self.drop_copies(train, excluded), self.get_rows(test)
        if review_limit is not None and self.items is not None:
            kept = limit_per_item(self.items[train_rows], review_limit, random_state=seed)
            train_rows = train_rows[kept]
            train = train if self.by_item else train_rows
        if (columns := self.columns) is not None:

            def get_names(indices: Indices) -> list[Any]:
                named = columns.get_names(indices)
                return list(indices.tolist() if named is None else map(str, named))

            matrices = self._take_matrix(train_rows), self._take_matrix(test_rows)
            return FoldData(
                *matrices, train, (train_rows, test_rows), get_names, was_dense=self.was_dense
            )
        if not isinstance(vectorizer, Ngrams):
            return self._fit_transformer(clone(vectorizer), train_rows, test_rows)

        corpus, fitted = self.tokenize(vectorizer), self._clone_vectorizer(vectorizer)
        return FoldData(
            fitted.fit_transform(self._take_documents(corpus, train_rows)),
            fitted.transform(self._take_documents(corpus, test_rows)),
            train,
            (train_rows, test_rows),
            lambda indices: fitted.names(indices).tolist(),
            fitted,
        )

    def count_reviews(self, vectorizer: Any, rows: Indices) -> Any:
        """The matrix of ``rows`` in the columns of a fold's ``vectorizer``, not summed by item."""
        if not self.is_text:
            return self.X[rows]
        return vectorizer.transform(self.tokenize(vectorizer).take(rows))

    def split_by_item(self, rows: Indices) -> list[Indices]:
        """For each item of ``rows``, in ascending order, its indices in ``rows``."""
        return list(self._group_rows(rows).rows)

    def _fit_transformer(self, transformer: Any, train: Indices, test: Indices) -> FoldData:
        """Fit a scikit-learn text transformer on the documents and labels of ``train``."""

        def check_output(output: Any) -> Any:
            try:
                return _copy_to_csr(check_matrix(output), self.threads)
            except ValueError as error:
                message = t"The output of {Parameter('features')} is invalid: {error}"
                raise ParameterError(message, "features", transformer) from None

        output = transformer.fit_transform([self.X[row] for row in train], self.get_labels(train))
        X_train = check_output(output)
        X_test = X_train[:0]  # scikit-learn rejects a list of no documents.
        if len(test):
            X_test = check_output(transformer.transform([self.X[row] for row in test]))
        try:
            names = np.asarray(transformer.get_feature_names_out(), object)
        except AttributeError:  # A Pipeline has the method even if one of its steps does not.
            names = None
        return FoldData(
            X_train,
            X_test,
            train,
            (train, test),
            lambda indices: indices.tolist() if names is None else list(map(str, names[indices])),
            transformer,
            was_dense=not is_sparse(output),
            has_stable_names=names is not None or _get_hash_width(transformer) == X_train.shape[1],
        )

    def _clone_vectorizer(self, vectorizer: Any) -> Any:
        return clone(vectorizer).set_params(n_jobs=self.threads)

    def get_rows(self, units: Indices) -> Indices:
        """The rows of ``X`` that belong to ``units``."""
        if self.by_item and self.items is not None:
            return np.flatnonzero(np.isin(self.items, units))
        return units

    def _take_matrix(self, rows: Indices) -> Any:
        return (
            self._group_rows(rows).sum(self.X[rows]) if self.by_item and len(rows) else self.X[rows]
        )

    def _take_documents(self, corpus: Corpus, rows: Indices) -> Corpus:
        if self.by_item and len(rows):
            return corpus.group(rows[members] for members in self._group_rows(rows).rows)
        return corpus.take(rows)

    def _group_rows(self, rows: Indices) -> Any:
        assert self.items is not None
        return group_by_item(self.items[rows], np.zeros(len(rows), np.intp))


def _copy_to_csr(matrix: Matrix, threads: int) -> Any:
    """A validated, canonical CSR copy of ``matrix``."""
    X = matrix.to_scipy(threads)
    return to_canonical_csr(X, choose_sum_dtype(X.data), threads)


def _get_hash_width(transformer: Any) -> int | None:
    """The ``n_features`` of the ``HashingVectorizer`` that ``transformer`` starts with, if any."""
    while isinstance(transformer, Pipeline):
        transformer = transformer[0]
    return transformer.n_features if isinstance(transformer, HashingVectorizer) else None
