"""Fitting a ``TextClassifier``, which also takes a study's groups and each item's reviews."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from fastig._utils.errors import Parameter, ParameterError
from fastig.evaluation.dataset import Indices, StudyDataset
from fastig.models.text_classifier.estimator import TextClassifier


def is_grouped(classifier: Any) -> bool:
    """Whether ``classifier`` takes each item's reviews, instead of their sum."""
    return isinstance(classifier, TextClassifier) and bool(classifier.grouped)


def check_text_classifiers(classifiers: Iterable[Any], dataset: StudyDataset) -> None:
    """Reject a ``TextClassifier`` that would fail on every fold."""
    for classifier in classifiers:
        if not isinstance(classifier, TextClassifier):
            continue
        if dataset.label_sets is not None:
            message = t"TextClassifier needs one class per row, but y is multi-label"
            raise ParameterError(message, "classifier", classifier)
        if classifier.grouped and not dataset.by_item:
            raise ParameterError(
                t"TextClassifier(grouped=True) classifies items, so it needs "
                t"{Parameter('unit', 'item')} and {Parameter('groups')}",
                "unit",
                "review",
            )
        if classifier.vectorizer is not None:
            raise ParameterError(
                t"In a study, TextClassifier gets the selected columns, so its own vectorizer "
                t"would be ignored. Pass that as {Parameter('features')}",
                "classifier",
                classifier,
            )


def make_documents(X: Any, members: list[Indices] | None) -> Any:
    """``X``, or with ``members`` one document per item: a list of its texts, or its rows."""
    if members is None:
        return X
    if isinstance(X, list):
        return [[X[index] for index in indices.tolist()] for indices in members]
    return [X[indices] for indices in members]


class FitContext(NamedTuple):
    """What a ``TextClassifier`` needs to know of its training units, besides ``X`` and ``y``."""

    #: A code per unit, shared by those that its inner folds keep together.
    groups: Indices | None
    #: For a grouped classifier, each unit's rows of ``X``, and their ratings if any of those vary.
    members: list[Indices] | None = None
    review_ratings: list[NDArray[Any]] | None = None

    @classmethod
    def from_dataset(
        cls, dataset: StudyDataset, units: Indices, rows: Indices, *, grouped: bool
    ) -> FitContext:
        """The context of ``units``. If ``grouped``, ``X`` has one entry for each of ``rows``."""
        groups = None if dataset.blocks is None else dataset.blocks[units]
        if not grouped or dataset.ratings is None:
            return cls(groups)
        members = dataset.split_by_item(rows)
        ratings = [dataset.ratings[rows[indices]] for indices in members]
        is_varying = any(np.any(values != values[0]) for values in ratings)
        return cls(groups, members, ratings if is_varying else None)

    def fit_classifier(
        self,
        classifier: TextClassifier,
        X: Any,
        y: NDArray[Any],
        weights: NDArray[np.intp] | None,
        seed: int,
        n_jobs: int | None,
    ) -> TextClassifier:
        """A fitted clone. ``weights`` repeat units, and a unit's repeats share a group."""
        model: TextClassifier = clone(classifier).set_params(n_jobs=n_jobs)
        if model.random_state is None:
            model.set_params(random_state=seed)
        groups, members, ratings = self
        if weights is not None:
            units = np.repeat(np.arange(len(y)), weights)
            y, groups = y[units], units if groups is None else groups[units]
            ratings = None if ratings is None else [ratings[unit] for unit in units]
            if members is None:
                X = X[units]
            else:
                members = [members[unit] for unit in units]
        return model.fit(make_documents(X, members), y, groups=groups, review_ratings=ratings)
