"""One ``TextClassifier`` on a study's dataset: its out-of-fold predictions, and its final fit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig._utils.progress import Progress
from fastig.evaluation.dataset import Indices, StudyDataset
from fastig.evaluation.splits import make_splits, needs_copies_dropped
from fastig.evaluation.text_classifier import FitContext, make_documents
from fastig.models.text_classifier.estimator import TextClassifier


def predict_out_of_fold(
    classifier: TextClassifier, dataset: StudyDataset, fold_count: int, progress: Progress
) -> NDArray[np.intp]:
    """Each unit's class code, as predicted by a model that was fitted on the other folds."""
    splits = make_splits(dataset, dataset.X, fold_count, 1, classifier.random_state)
    drops_copies = needs_copies_dropped(dataset, splits, fold_count)
    y_pred = np.empty(len(dataset.labels.codes), np.intp)
    progress(0, fold_count)
    for fold, (train, test) in enumerate(splits, 1):
        model = fit_on_units(classifier, dataset, train, test if drops_copies else None)
        rows = dataset.get_rows(test)
        members = dataset.split_by_item(rows) if dataset.by_item else None
        labels = model.predict(make_documents(_take_rows(dataset, rows), members))
        y_pred[test] = np.searchsorted(dataset.labels.classes, labels)
        progress(fold, fold_count)
    return y_pred


def fit_on_units(
    classifier: TextClassifier,
    dataset: StudyDataset,
    units: Indices,
    excluded: Indices | None = None,
) -> TextClassifier:
    """A clone that is fitted on ``units``, without the rows that have a copy in ``excluded``."""
    units, rows = dataset.drop_copies(units, excluded)
    context = FitContext.from_dataset(dataset, units, rows, grouped=dataset.by_item)
    X, y = _take_rows(dataset, rows), dataset.get_labels(units)
    return context.fit_classifier(classifier, X, y, None, classifier.random_state, dataset.threads)


def _take_rows(dataset: StudyDataset, rows: Indices) -> Any:
    return [dataset.X[row] for row in rows.tolist()] if dataset.is_text else dataset.X[rows]
