"""``TextClassifier`` as a scikit-learn estimator."""

import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fastig._utils.public import VersionedPickle, public
from fastig._validation.parameters import (
    check_bool,
    draw_seed,
    make_generator,
    make_type_error,
    resolve_thread_count,
)
from fastig.models.fitting import limit_blas_threads
from fastig.models.text_classifier.decision import check_objective
from fastig.models.text_classifier.documents import check_training_labels, read_documents
from fastig.models.text_classifier.training import train_model
from fastig.prediction import Explanation, TextModel
from fastig.selection.options import check_selection_options
from fastig.text import Ngrams


@public("fastig")
class TextClassifier(VersionedPickle, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear classifier from texts to labels, with calibrated probabilities.

    It is built for skewed ratings, and also takes two classes or topics.

    Parameters
    ----------
    k : int, optional
        The number of features in the final model. By default, all are kept.
    method : str, callable or method object, default="rfe"
        How the ``k`` features are selected, as for ``rank``.
    objective : {"macro_f1", "accuracy", "balanced_accuracy", "mae"} or dict, default="macro_f1"
        What ``predict`` optimizes. A dict maps classes to the recall that each must reach, at the
        highest accuracy. The probabilities do not depend on it.
    grouped : bool, default=False
        Each document is a list of texts, such as an item's reviews, or a matrix of their counts.
    vectorizer : Ngrams or NgramVectorizer, optional
        Cloned and fitted. By default, the 200,000 most frequent 1-3-grams of the ``"reviews"``
        tokenizer that occur in at least 2 texts.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the inner folds.
    n_jobs : int, optional
        The number of threads, which never changes the result. By default, one per core.

    Attributes
    ----------
    model_ : fastig.prediction.TextModel
        The fitted model, which predicts without scikit-learn.
    classes_ : ndarray
    feature_names_ : ndarray of str objects, or None
        The n-grams of the model, if it was fitted on texts.

    Raises
    ------
    ParameterError
        From ``fit``, if an option is invalid.

    See Also
    --------
    load_model : Read a model that was saved.

    Examples
    --------
    >>> import fastig
    >>> texts = ["Great, love it", "Love the fit", "Awful, sent it back", "Awful fit"] * 5
    >>> model = fastig.TextClassifier().fit(texts, [5, 5, 1, 1] * 5)
    >>> model.predict(["I love it", "Just awful"]).tolist()
    [5, 1]
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        method: Any = "rfe",
        objective: str | Mapping[Any, float] = "macro_f1",
        grouped: bool = False,
        vectorizer: Ngrams | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.method = method
        self.objective = objective
        self.grouped = grouped
        self.vectorizer = vectorizer
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, *, groups: Any = None, review_ratings: Any = None) -> Self:
        """Learn the features, their weights, the probabilities and the decision rule.

        Parameters
        ----------
        X : iterable of str, or matrix of non-negative counts
            With ``grouped=True``, a list of either, one per document.
        y : array of shape (n_documents,)
        groups : array of shape (n_documents,), optional
            Documents of one group stay in one inner fold, as copies of a text always do.
        review_ratings : list of arrays, optional
            With ``grouped=True``, the ratings of each document's texts. Prediction needs none.

        Returns
        -------
        self
        """
        is_grouped, threads = check_bool("grouped", self.grouped), resolve_thread_count(self.n_jobs)
        vectorizer, seed = self.vectorizer, draw_seed(make_generator(self.random_state))
        if vectorizer is not None and (not isinstance(vectorizer, Ngrams) or vectorizer.grouped):
            raise make_type_error("vectorizer", vectorizer, "an ungrouped NgramVectorizer")
        selection = check_selection_options(self.method, k=self.k, random_state=seed, n_jobs=1)
        labels = check_training_labels(y)
        objective = check_objective(self.objective, labels)
        documents = read_documents(
            X, labels, groups, review_ratings, vectorizer, is_grouped=is_grouped, threads=threads
        )
        keeps_all = selection.k is None or selection.k >= documents.X.shape[1]
        with limit_blas_threads():
            model = train_model(
                documents, None if keeps_all else selection, objective, seed, threads, self.n_jobs
            )
        for name in vars(self).keys() & {"n_features_in_", "feature_names_in_"}:
            delattr(self, name)
        if documents.vectorizer is None and not is_grouped:
            validate_data(self, X, skip_check_array=True)
        self.model_, self.classes_ = model, model.classes_
        return self

    @property
    def feature_names_(self) -> NDArray[np.object_] | None:
        return self.model_.feature_names_

    def predict(self, X: Any) -> NDArray[Any]:
        """Each document's class, by the rule of ``objective``. It need not be the most probable."""
        return self._get_model(X).predict(X)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each document's probability of each of ``classes_``."""
        return self._get_model(X).predict_proba(X)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The margins, whose softmax is ``predict_proba``. Of two classes, their difference."""
        margins = self._get_model(X).decision_function(X)
        return margins[:, 1] - margins[:, 0] if margins.shape[1] == 2 else margins

    def explain(self, document: Any, label: Any = None) -> Explanation:
        """The n-grams that moved the margin of ``label``, by default the predicted class."""
        return self._get_model().explain(document, label)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, atomically. ``fastig.load_model`` reads it."""
        self._get_model().save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True
        return tags

    def _get_model(self, X: Any = None) -> TextModel:
        if "model_" not in vars(self):  # check_is_fitted takes as long as predicting one text.
            check_is_fitted(self, "model_")
        if X is not None and "n_features_in_" in vars(self):
            validate_data(self, X, reset=False, skip_check_array=True)
        return self.model_
