"""Cross-fitting: the calibration of held-out margins is folded into one linear model."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from fastig.linear.solver import make_stop_check, poll_cancellation
from fastig.models.text_classifier.calibration import fit_calibration
from fastig.models.text_classifier.decision import Objective, fit_gains
from fastig.models.text_classifier.documents import Documents
from fastig.models.text_classifier.grouped import DocumentTrainer, calibrate_documents
from fastig.models.text_classifier.margins import Floats, LinearStage, MarginTrainer
from fastig.prediction import TextModel
from fastig.selection.options import SelectionOptions
from fastig.splitting.block_folds import assign_folds

_FOLD_COUNT = 5


def train_model(
    documents: Documents,
    selection: SelectionOptions | None,
    objective: Objective,
    seed: int,
    threads: int,
    n_jobs: int | None,
) -> TextModel:
    """The model of ``documents``, with only the selected n-grams in its vectorizer."""
    labels, rng = documents.labels, np.random.default_rng(seed)
    trainer = MarginTrainer.from_rows(documents.X, documents.row_labels, selection)
    if documents.is_grouped and documents.review_ratings is None:
        trainer = DocumentTrainer(**vars(trainer), owners=documents.owners)
    folds = assign_folds(labels.codes, documents.blocks, _FOLD_COUNT, np.random.RandomState(seed))
    stage, margins = _cross_fit(trainer, folds[documents.owners], threads)
    if documents.is_grouped:
        calibration, logits = calibrate_documents(documents, trainer, margins, rng)
    else:
        calibration = fit_calibration(margins, labels.codes, trainer.make_patterns(), rng)
        logits = margins @ calibration.coefficients + calibration.intercepts
    gains = fit_gains(objective, special.softmax(logits, axis=1), labels)

    by_view = calibration.coefficients.reshape(*stage.intercepts.shape, -1)
    scales, weights = stage.scales, stage.weights @ by_view.astype(np.float32)
    intercepts = stage.intercepts.ravel() @ calibration.coefficients + calibration.intercepts
    vectorizer = documents.vectorizer
    if stage.columns is not None and vectorizer is not None:
        vectorizer = vectorizer.restrict(stage.columns)
    elif stage.columns is not None:
        scales, weights = (
            _expand_columns(array, stage.columns, documents.X.shape[1])
            for array in (scales, weights)
        )
    return TextModel(
        labels.classes,
        scales,
        weights,
        intercepts,
        gains,
        vectorizer=vectorizer,
        grouped=documents.is_grouped,
        n_jobs=n_jobs,
    )


def _cross_fit(
    trainer: MarginTrainer, folds: NDArray[np.intp], threads: int
) -> tuple[LinearStage, Floats]:
    """The stage of all rows, and each row's margins from the stage of the other folds."""
    margins, closed = np.zeros((len(folds), trainer.margin_count)), threading.Event()

    def fit_without(fold: int) -> LinearStage | None:
        with poll_cancellation(make_stop_check(None, closed)):
            stage = trainer.fit_stage(folds != fold)
        if len(rows := np.flatnonzero(folds == fold)):
            margins[rows] = stage.compute_margins(trainer.X[rows])
        return None if len(rows) else stage

    with ThreadPoolExecutor(threads) as pool:
        try:
            # If all rows are copies of one text, no fold can be held out.
            held_out: list[int] = np.unique(folds).tolist() if np.ptp(folds) else []
            stage, *_ = pool.map(fit_without, [-1, *held_out])
        finally:
            closed.set()  # After an error or Ctrl-C, this stops the other fits.
    assert stage is not None
    return stage, margins


def _expand_columns(
    array: NDArray[Any], columns: NDArray[np.intp], column_count: int
) -> NDArray[Any]:
    """``array`` with zeros for the other columns, along its second axis."""
    expanded = np.zeros((len(array), column_count, *array.shape[2:]), array.dtype)
    expanded[:, columns] = array
    return expanded
