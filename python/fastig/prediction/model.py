"""The fitted model of a text classifier."""

import copy
import os
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastig import _core
from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.files import check_suffix
from fastig._utils.public import VersionedPickle, public
from fastig._validation.labels import encode_labels
from fastig._validation.parameters import check_bool, make_type_error, resolve_thread_count
from fastig.prediction.explanation import Explanation
from fastig.prediction.predictor import Predictor
from fastig.prediction.storage import read_model, write_model
from fastig.text.ngram_vectorizer import Ngrams, get_fitted_model

_MARGINS = _core.Output.MARGINS
_PROBABILITIES = _core.Output.PROBABILITIES
_CLASS_INDICES = _core.Output.CLASS_INDICES


@public("fastig.prediction")
class TextModel(VersionedPickle):
    """A fitted linear classifier of texts, which predicts without scikit-learn.

    View ``b`` of a text's counts ``x`` is ``scales[b] * log1p(x)`` with unit L2 norm. The text's
    outputs are ``intercepts`` plus the sum of each view times ``weights[b]``, and they are the
    margins of a plain model. A grouped model takes the mean ``m`` of the outputs of a document's
    ``n`` texts, and its margins are ``m[:n_classes] + m[n_classes:] / sqrt(max(n, 1))``.

    Parameters
    ----------
    classes : array-like of shape (n_classes,)
        The distinct labels.
    scales : array-like of shape (n_views, n_features)
        Non-negative factors, stored as float32.
    weights : array-like of shape (n_views, n_features, n_outputs)
        Stored as float32. ``n_outputs`` is ``n_classes``, or twice that if ``grouped``.
    intercepts : array-like of shape (n_outputs,)
        The outputs of a text without a known feature.
    gains : array-like of shape (n_classes, n_classes)
        The gain of predicting the column's class when the row's class is true.
    vectorizer : fastig.text.Ngrams, optional
        Fitted, ungrouped and with ``n_features`` columns. Without it, the model takes only counts.
    grouped : bool, default=False
        Each document is a list of texts, or a count matrix with one row per text.
    n_jobs : int, optional
        The number of threads; by default, one per core. The result does not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of ``predict_proba``.
    feature_names_ : ndarray of str objects, or None
        The n-gram of each feature, if the model has a vectorizer.
    scales, weights, intercepts, gains : ndarray
        Read-only copies of the arguments.

    See Also
    --------
    fastig.load_model : Read a model that was saved.

    Examples
    --------
    >>> from fastig.text import Ngrams
    >>> model = TextModel(
    ...     ["negative", "positive"],
    ...     scales=[[1, 1]],
    ...     weights=[[[2, 0], [0, 2]]],
    ...     intercepts=[0, 0],
    ...     gains=[[1, 0], [0, 1]],
    ...     vectorizer=Ngrams(vocabulary=["bad", "good"]),
    ... )
    >>> model.predict(["Very good!", "Bad."]).tolist()
    ['positive', 'negative']
    """

    def __init__(
        self,
        classes: ArrayLike,
        scales: ArrayLike,
        weights: ArrayLike,
        intercepts: ArrayLike,
        gains: ArrayLike,
        *,
        vectorizer: Ngrams | None = None,
        grouped: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        resolve_thread_count(n_jobs)
        self.n_jobs = n_jobs
        self.classes_ = _check_classes(classes)
        grouped, class_count = check_bool("grouped", grouped), len(self.classes_)
        if len(shape := np.shape(scales)) != 2:
            raise ValueError(f"scales must have shape (n_views, n_features), not {shape}")
        output_count = class_count * (1 + grouped)
        self._shape = (*shape, output_count)
        self._intercepts = _check_array(
            "intercepts", intercepts, np.float64, (output_count,)
        ).copy()
        self._gains = _check_array("gains", gains, np.float64, (class_count, class_count)).copy()
        core = _core.LinearModel(
            _check_array("scales", scales, np.float32, shape),
            _check_array("weights", weights, np.float32, self._shape),
            self._intercepts,
            self._gains,
            grouped,
        )
        self._vectorizer = None if vectorizer is None else _copy_vectorizer(vectorizer, shape[1])
        ngrams = None if self._vectorizer is None else get_fitted_model(self._vectorizer)
        binary = vectorizer is not None and check_bool("binary", vectorizer.binary)
        self._predictor = Predictor(
            core=core,
            feature_count=shape[1],
            grouped=grouped,
            ngrams=ngrams,
            binary=binary,
            core_vectorizer=None if ngrams is None else ngrams.build_core_vectorizer(binary=binary),
        )

    @property
    def scales(self) -> NDArray[np.float32]:
        """The factor of each view and feature."""
        return _make_read_only(self._predictor.core.copy_scales().reshape(self._shape[:2]))

    @property
    def weights(self) -> NDArray[np.float32]:
        """The weight of each view, feature and output."""
        return _make_read_only(self._predictor.core.copy_weights().reshape(self._shape))

    @property
    def intercepts(self) -> NDArray[np.float64]:
        """The intercept of each output."""
        return _make_read_only(self._intercepts)

    @property
    def gains(self) -> NDArray[np.float64]:
        """The gain of each true class and predicted class."""
        return _make_read_only(self._gains)

    @property
    def vectorizer(self) -> Ngrams | None:
        """A copy of the vectorizer, or None for a model of count matrices."""
        return copy.copy(self._vectorizer)

    @property
    def grouped(self) -> bool:
        """Whether a document is a group of texts."""
        return self._predictor.grouped

    @cached_property
    def feature_names_(self) -> NDArray[np.object_] | None:
        """The n-gram of each feature, or None without a vectorizer. It is built on first use."""
        ngrams = self._predictor.ngrams
        return None if ngrams is None else ngrams.get_names()

    def __repr__(self) -> str:
        kind = "grouped TextModel" if self.grouped else "TextModel"
        return f"<{kind} of {len(self.classes_):,} classes and {self._shape[1]:,} features>"

    def _get_state(self) -> dict[str, Any]:
        names = ("scales", "weights", "intercepts", "gains", "vectorizer", "grouped", "n_jobs")
        return {"classes": self.classes_} | {name: getattr(self, name) for name in names}

    def _set_state(self, state: dict[str, Any]) -> None:
        TextModel.__init__(self, **state)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return the margin of each class.

        Parameters
        ----------
        X : iterable of str, or matrix of shape (n_documents, n_features)
            Texts or their counts. For a grouped model, a list of either, one per document.

        Returns
        -------
        ndarray of shape (n_documents, n_classes)
        """
        return self._predict_output(X, _MARGINS)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the probability of each class: the softmax of the margins.

        Parameters
        ----------
        X : iterable of str, or matrix of shape (n_documents, n_features)
            Texts or their counts. For a grouped model, a list of either, one per document.

        Returns
        -------
        ndarray of shape (n_documents, n_classes)
        """
        return self._predict_output(X, _PROBABILITIES)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the label with the highest expected gain. The first class wins a tie.

        Parameters
        ----------
        X : iterable of str, or matrix of shape (n_documents, n_features)
            Texts or their counts. For a grouped model, a list of either, one per document.

        Returns
        -------
        ndarray of shape (n_documents,)
        """
        labels: NDArray[Any] = self.classes_[self._predict_output(X, _CLASS_INDICES)]
        return labels

    def _predict_output(self, X: Any, output: _core.Output) -> NDArray[Any]:
        predictor = self._predictor
        # For one text, the general dispatch and the thread count cost as much as the prediction.
        if type(X) is list and len(X) == 1 and type(X[0]) is str and self._string_vectorizer:
            return predictor.core.predict_texts(self._string_vectorizer, X, None, output, 1)
        return predictor.predict(X, output, resolve_thread_count(self.n_jobs))

    @cached_property
    def _string_vectorizer(self) -> _core.Vectorizer | None:
        """The core's vectorizer, if a document is one string."""
        ngrams = self._predictor.ngrams
        if ngrams is None or self.grouped or ngrams.tokenizer_config.is_pretokenized:
            return None
        return self._predictor.core_vectorizer

    def explain(self, document: Any, label: Any = None) -> Explanation:
        """Split the margin of one class into the contributions of a document's features.

        Parameters
        ----------
        document : str, or one row of counts
            For a grouped model, a list of texts or a count matrix of its rows.
        label : object, optional
            The class to explain; by default, the predicted one.

        Returns
        -------
        Explanation

        Raises
        ------
        ParameterError
            If ``label`` is not one of ``classes_``.
        """
        predictor, labels = self._predictor, self.classes_.tolist()
        if label is not None and (np.ndim(label) != 0 or label not in labels):
            message = t"{Parameter('label')} must be one of {labels!r:.200}, not {label!r}"
            raise ParameterError(message, "label", label)
        matrix = predictor.to_document_matrix(document, resolve_thread_count(self.n_jobs))
        sizes = [matrix.shape[0]] if self.grouped else None
        margins, probabilities, predicted = (
            predictor.core.predict_matrix(matrix, sizes, output, 1)[0]
            for output in (_MARGINS, _PROBABILITIES, _CLASS_INDICES)
        )
        index = int(predicted) if label is None else labels.index(label)
        columns, counts, contributions, intercept = predictor.core.explain(matrix, index)
        return Explanation(
            label=labels[index],
            margin=float(margins[index]),
            probability=float(probabilities[index]),
            intercept=intercept,
            indices=columns.astype(np.intp),
            names=None if self._vectorizer is None else self._vectorizer.names(columns),
            counts=counts,
            contributions=contributions,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, atomically and without pickle.

        Parameters
        ----------
        path : str or path-like
            By convention, its suffix is ``.fastig``.

        Raises
        ------
        ValueError
            If the vectorizer has ``pos``, ``brown_clusters``, or a function or a compiled pattern
            as its ``tokenizer``, or if the model exceeds the size limit of a file.
        """
        check_suffix(path, "a model file", ".fastig", ".npz", ".zip")
        write_model(path, self._get_state())


@public("fastig")
def load_model(path: str | os.PathLike[str], *, n_jobs: int | None = None) -> TextModel:
    """Read a model that ``save`` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
        The model file.
    n_jobs : int, optional
        The number of threads for predictions; by default, one per core.

    Returns
    -------
    fastig.prediction.TextModel

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or has a newer format version.

    See Also
    --------
    fastig.prediction.TextModel.save : Write the file.

    Examples
    --------
    >>> import tempfile
    >>> from fastig.prediction import TextModel
    >>> model = TextModel(["no", "yes"], [[1, 1]], [[[2, 0], [0, 2]]], [0, 0], [[1, 0], [0, 1]])
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     model.save(f"{directory}/model.fastig")
    ...     load_model(f"{directory}/model.fastig").predict([[0, 3]]).tolist()
    ['yes']
    """
    resolve_thread_count(n_jobs)  # An invalid value must not be reported as a damaged file.
    return read_model(path, partial(TextModel, n_jobs=n_jobs))


def _check_classes(classes: ArrayLike) -> NDArray[Any]:
    labels = encode_labels(classes, "classes", allow_continuous=True)
    if not 0 < len(labels.classes) == len(labels.codes):
        raise ValueError(f"classes must be one or more distinct labels, not {classes!r:.200}")
    is_flat_array = isinstance(classes, np.ndarray) and classes.ndim == 1
    return np.array(classes) if is_flat_array else labels.classes[labels.codes]


def _check_array(name: str, values: ArrayLike, dtype: type, shape: tuple[int, ...]) -> NDArray[Any]:
    with np.errstate(over="ignore"):  # The core rejects the resulting infinity.
        array: NDArray[Any] = np.require(values, dtype, ["C", "A", "E"])
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array


def _copy_vectorizer(vectorizer: Ngrams, feature_count: int) -> Ngrams:
    """A validated copy, which a later ``fit`` of the original does not change."""
    if not isinstance(vectorizer, Ngrams) or vectorizer.grouped:
        raise make_type_error("vectorizer", vectorizer, "a fitted, ungrouped fastig.text.Ngrams")
    vectorizer = copy.copy(vectorizer)
    if (column_count := len(get_fitted_model(vectorizer).vocabulary)) != feature_count:
        raise ValueError(f"vectorizer has {column_count} columns, but scales has {feature_count}")
    return vectorizer


def _make_read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
