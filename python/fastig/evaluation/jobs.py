"""One classifier fit, as a picklable task."""

from collections.abc import Hashable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fastig.evaluation.records import PredictionResult
from fastig.evaluation.statistics.class_counts import Target
from fastig.evaluation.text_classifier import FitContext, make_documents
from fastig.models.classifiers import Fit, fit_classifier, is_thread_safe


@dataclass(frozen=True, eq=False)
class FitJob:
    """The training and test matrices of one fit, and its classifier."""

    key: Hashable
    classifier: Any
    train: Any
    y: NDArray[Any]
    weights: NDArray[np.intp] | None
    test: Any
    classes: NDArray[Any]
    seed: int
    #: Whether the user's matrix was dense, which is then what their estimator expects.
    was_dense: bool = False
    #: Set for a ``TextClassifier``. If it is grouped, the matrices have one row per review.
    context: FitContext | None = None
    #: Each test item's rows of ``test``, for a grouped ``TextClassifier``.
    test_members: list[NDArray[np.intp]] | None = None

    @property
    def nnz(self) -> int:
        return int(self.train.nnz + self.test.nnz)

    @property
    def cost(self) -> int:
        """nnz times the number of binary problems: an estimate of the relative duration."""
        return self.nnz * (1 if len(self.classes) == 2 else len(self.classes))

    @property
    def is_thread_safe(self) -> bool:
        return is_thread_safe(self.classifier)

    def run(self) -> PredictionResult:
        """Fit and predict. An error is returned, not raised, so that only this cell fails."""
        try:
            train, test = self.train, self.test
            if self.was_dense and self.context is None and not isinstance(self.classifier, str):
                train, test = train.toarray(), test.toarray()
            start = perf_counter()
            fit = self._fit(train)
            trained = perf_counter()
            y_pred = fit.model.predict(make_documents(test, self.test_members))
            tested = perf_counter()
            encoded = self._encode_predictions(y_pred)
            return PredictionResult(encoded, fit.converged, trained - start, tested - trained)
        except Exception as error:
            return PredictionResult.from_error(error)

    def _fit(self, train: Any) -> Fit:
        arguments = self.classifier, train, self.y, self.weights
        if self.context is None:
            return fit_classifier(*arguments, random_state=self.seed, n_jobs=1)
        return Fit(self.context.fit_classifier(*arguments, self.seed, n_jobs=1), True)

    def _encode_predictions(self, y_pred: Any) -> Target:
        row_count = self.test.shape[0] if self.test_members is None else len(self.test_members)
        if self.y.ndim == 2:
            indicator = sparse.csr_array(y_pred, copy=True)
            indicator.sum_duplicates()
            indicator.eliminate_zeros()
            if indicator.shape != (row_count, len(self.classes)) or np.any(indicator.data != 1):
                raise ValueError(
                    f"The classifier must predict 0 or 1 for each of {row_count} rows and "
                    f"{len(self.classes)} labels"
                )
            return indicator.astype(np.bool_)
        y_pred = np.ravel(y_pred)
        if len(y_pred) != row_count or not np.isin(y_pred, self.classes).all():
            raise ValueError(
                f"The classifier must predict a class of y for each of {row_count} rows"
            )
        return np.searchsorted(self.classes, y_pred)
