"""Adapts a study's grid to a multi-label target, and rejects the options that need one class."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils import get_tags

from fastig._utils.errors import Parameter, ParameterError
from fastig.counting.strata import check_single_label
from fastig.evaluation.dataset import StudyDataset
from fastig.evaluation.grid import ParameterGrid
from fastig.models.classifiers import Classifier
from fastig.models.ranking_selectors import Intersection, Union
from fastig.models.selectors import Selector, check_selector_options

_MULTILABEL_CLASSIFIERS = ("svm", "svm-unweighted", "lasso")


def adapt_grid(grid: ParameterGrid, dataset: StudyDataset) -> ParameterGrid:
    """``grid`` with selectors and classifiers that treat each label against the rest."""
    check_single_label(multilabel=dataset.strata is not None)
    for sampling in grid.samplings:
        if sampling in ("over", "under"):
            raise ParameterError(
                t"{Parameter('sampling', sampling)} needs one class per row, but y is multi-label. "
                t"Omit it; {Parameter('classifier', 'svm')} balances each label",
                "sampling",
                sampling,
            )
    return replace(
        grid,
        selectors={key: _adapt_selector(selector) for key, selector in grid.selectors.items()},
        classifiers={label: _adapt_classifier(model) for label, model in grid.classifiers.items()},
    )


def _adapt_selector(selector: Any) -> Any:
    """A score that needs a single table of classes gets ``aggregate="max"``."""
    if isinstance(selector, Union | Intersection):
        return type(selector)(_adapt_selector(selector.first), _adapt_selector(selector.second))
    if not isinstance(selector, Selector):
        return selector
    options = check_selector_options(selector)
    method = options.method
    needs_table = method.needs_labels and not (method.per_class or method.needs_matrix)
    if needs_table and options.strategy.name == "global" and options.aggregate is None:
        selector = clone(selector).set_params(aggregate="max")
    # A fit on one row per label raises for a method, strategy or option that does not apply.
    with warnings.catch_warnings(action="ignore"):
        clone(selector).set_params(order=None).fit(np.eye(2), np.eye(2))
    return selector


def _adapt_classifier(model: Any) -> Any:
    if isinstance(model, str):
        if model in _MULTILABEL_CLASSIFIERS:
            return model
        return OneVsRestClassifier(Classifier(model, random_state=None))
    if hasattr(model, "__sklearn_tags__"):
        tags = get_tags(model)
        # Such as a classifier chain, a forest, or a OneVsRestClassifier.
        if tags.target_tags.multi_output or isinstance(model, OneVsRestClassifier):
            return model
    return OneVsRestClassifier(model)
