"""Documents of several texts, which are classified by the mean of their texts' margins."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import ridge_regression

from fastig._validation.matrix import Matrix
from fastig.models.text_classifier.calibration import Calibration, fit_calibration
from fastig.models.text_classifier.documents import Documents
from fastig.models.text_classifier.margins import VIEW_COUNT, Floats, MarginTrainer
from fastig.splitting.duplicates import Codes

_DOCUMENT_RIDGE = 5.0
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class DocumentTrainer(MarginTrainer):
    """Ridge regression on each document's mean vector, for texts without labels of their own."""

    #: The document of each row.
    owners: Codes

    @property
    def margin_count(self) -> int:
        return VIEW_COUNT * (len(self.labels.classes) if self.ranks is None else 1)

    def _fit_view(
        self, rows: Matrix, scales: NDArray[np.float32], row_weights: Floats
    ) -> tuple[Floats, Floats]:
        used = np.flatnonzero(row_weights)
        vectors = sparse.csr_array(rows.to_scipy(1)[used], dtype=np.float32)
        vectors.data = np.log1p(vectors.data) * scales[vectors.indices]
        _, first, owners, sizes = np.unique(self.owners[used], True, True, True)
        # Weighting a document by its size gives every document's noise about the same variance.
        norms = np.sqrt(vectors.power(2).sum(axis=1))
        factors = 1 / (np.sqrt(sizes[owners]) * np.where(norms, norms, 1))
        sums = (
            sparse.csr_array((factors.astype(np.float32), (owners, np.arange(len(used))))) @ vectors
        )
        targets = _make_class_targets(self.ranks, len(self.labels.classes))[
            self.labels.codes[used[first]]
        ]
        center = np.average(targets, 0, sizes)
        residuals = (targets - center) * np.sqrt(sizes)[:, None]
        weights = ridge_regression(sums, residuals, _DOCUMENT_RIDGE, solver="sparse_cg", tol=1e-2)
        return weights.reshape(len(center), -1).T, center


def calibrate_documents(
    documents: Documents, trainer: MarginTrainer, margins: Floats, rng: np.random.Generator
) -> tuple[Calibration, Floats]:
    """The map from mean margins to a grouped ``TextModel``'s outputs, and the held-out logits.

    The mean of n texts has an error of about 1/sqrt(n), so its effect may depend on that.
    """
    labels, owners = documents.labels, documents.owners
    sizes = np.bincount(owners, minlength=len(labels.codes))
    members = (1 / sizes[owners], (owners, np.arange(len(owners))))
    means = sparse.csr_array(members, shape=(len(sizes), len(owners))) @ margins
    errors = 1 / np.sqrt(np.maximum(sizes, 1))[:, None]

    # A regression first reduces the margins to one score per class, or to one rating.
    ranks = trainer.ranks
    if documents.review_ratings is not None:
        ranks = labels.get_ranks() if labels.has_order else None
    targets = _make_class_targets(ranks, len(labels.classes))
    if documents.review_ratings is not None and targets.shape[1] == 1:
        ratings = documents.review_ratings.classes[documents.review_ratings.codes]
        directions = _regress(margins, ratings[:, None].astype(float), np.ones(len(owners)))
    else:
        directions = _regress(means, targets[labels.codes], sizes.astype(np.float64))
    scores = means @ directions
    spread = max(
        np.sqrt(np.average((scores - np.average(scores, 0, sizes)) ** 2, 0, sizes).sum()), 1e-9
    )
    directions, center = directions / spread, np.average(scores, 0, sizes) / spread
    scores = scores / spread - center

    inputs = np.hstack([scores, scores * errors, errors])
    score_count, trend = scores.shape[1], targets.T - targets.T.mean(axis=1, keepdims=True)
    patterns = np.zeros((4, inputs.shape[1], len(targets)))
    patterns[0, :score_count] = patterns[1, score_count:-1] = 3 * trend
    patterns[2:, -1] = 3 * trend[0], 3 * trend[0] ** 2
    coefficients, intercepts = fit_calibration(inputs, labels.codes, patterns, rng, signed_count=3)

    by_score = np.hstack([coefficients[:score_count], coefficients[score_count:-1]])
    offsets = np.r_[intercepts, coefficients[-1]] - center @ by_score
    return Calibration(directions @ by_score, offsets), inputs @ coefficients + intercepts


def _make_class_targets(ranks: NDArray[np.intp] | None, class_count: int) -> Floats:
    """For each class, its rank if the classes are ordered, and otherwise its indicator."""
    return np.eye(class_count) if ranks is None else ranks[:, None].astype(np.float64)


def _regress(inputs: Floats, targets: Floats, weights: Floats) -> Floats:
    """The coefficients of a weighted ridge regression with an intercept."""
    centered = inputs - np.average(inputs, 0, weights)
    weighted = centered.T * weights
    gram = weighted @ centered
    ridge = _RIDGE * np.trace(gram) / len(gram) + 1e-12
    return np.linalg.solve(gram + ridge * np.eye(len(gram)), weighted @ targets)
