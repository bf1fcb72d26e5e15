"""The vectorizer, without scikit-learn."""

import copy
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse import csr_array

from fastig import _core
from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.public import VersionedPickle, public
from fastig._validation.arrays import check_indices_or_mask
from fastig._validation.parameters import (
    check_bool,
    check_choice,
    get_signature,
    resolve_thread_count,
)
from fastig.text.corpus import Corpus
from fastig.text.count_dtype import CountDtype
from fastig.text.fixed_vocabulary import check_terms
from fastig.text.model import NgramModel, fit_model
from fastig.text.options import (
    NgramSpec,
    check_ngram_range,
    check_vectorizer_options,
    check_vocabulary,
)
from fastig.text.tagging import Tagger
from fastig.text.tokenizer_config import Tokenizer, check_tokenizer_config


@public("fastig.text")
class Ngrams(VersionedPickle):
    """Turn texts into a sparse matrix of n-gram counts.

    Documents are a list, array, series or iterator of strings, or a :class:`Corpus`. Columns are in
    the sorted order of their names.

    Parameters
    ----------
    ngram_range : (int, int), default=(1, 1)
        The minimum and the maximum number of tokens in an n-gram.
    min_count : int, default=1
        Keep n-grams that occur at least this often in all documents together.
    min_df, max_df : int or float, default=1 and 1.0
        Keep n-grams that occur in at least and at most this many documents. A float is a
        fraction of all documents.
    max_features : int, optional
        Keep only the columns with the largest sums. The earlier name wins a tie.
    vocabulary : iterable of str, or mapping from str to column, optional
        Count these n-grams, in this order, regardless of the limits above.
    tokenizer : str, pattern or callable, default="words"
        ``"words"`` suits any script, ``"reviews"`` normalises informal English and keeps
        punctuation, and ``"sklearn"`` matches ``CountVectorizer``. A regular expression describes a
        token, and a function returns the tokens of a text. With ``"pretokenized"``, each text is
        a list of tokens.
    analyzer : {"word", "char", "char_wb"}, default="word"
        N-grams of words, of characters, or of the characters of single words padded with spaces.
    grouped : bool, default=False
        Each document is a list of texts, such as the reviews of a recipe. No n-gram spans two.
    lowercase : bool, default=True
        Ignore case.
    stop_words : iterable of str, "english" or "sklearn", optional
        Words to drop before stemming. ``"sklearn"`` is scikit-learn's list. ``"english"`` is that
        list without its negations and with its words' contractions, such as "it's".
    cross_boundaries : bool, default=False
        Let n-grams cross sentence ends and removed stop words. With ``tokenizer="sklearn"`` or a
        character analyzer they always do, as in scikit-learn.
    stem : str, optional
        ``"porter"`` for the algorithm of 1980, or a Snowball language such as ``"german"``.
    pos : bool, str, path or callable, optional
        Also count n-grams of part-of-speech tags, named like ``"POS:DT POS:NN"``. A spaCy model's
        name or directory, ``True`` for ``en_core_web_sm``, or a function from tokens to tags.
    brown_clusters : int, optional
        Replace each word by one of this many Brown clusters, learnt in ``fit``. Words seen fewer
        than 4 times become ``RARE``.
    binary : bool, default=False
        Store 1 instead of each count.
    dtype : dtype, default=numpy.int64
        The type of the values. A count that it cannot represent is rejected.
    n_jobs : int, optional
        The number of threads; by default, one per core. The result does not depend on it.

    Attributes
    ----------
    vocabulary_ : dict of str to int
        The column index of each n-gram, after ``fit``.

    Raises
    ------
    ParameterError
        From ``fit``, if an option is invalid. The constructor only stores its arguments.
    ValueError
        From ``fit``, if no n-gram passes the limits or a document is missing.

    See Also
    --------
    fastig.text.Corpus : Tokenise once for several fits.
    fastig.rank : Rank the n-grams of texts by their labels.

    Examples
    --------
    >>> ngrams = Ngrams(ngram_range=(1, 2), min_count=2)
    >>> ngrams.fit_transform(["Not good.", "Good, not bad", "not good at all"]).toarray()
    array([[1, 1, 1],
           [1, 1, 0],
           [1, 1, 1]])
    >>> ngrams.get_feature_names_out().tolist()
    ['good', 'not', 'not good']
    """

    _model: NgramModel

    def __init__(
        self,
        *,
        ngram_range: tuple[int, int] = (1, 1),
        min_count: int = 1,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        vocabulary: Iterable[str] | Mapping[str, int] | None = None,
        tokenizer: Tokenizer = "words",
        analyzer: str = "word",
        grouped: bool = False,
        lowercase: bool = True,
        stop_words: Iterable[str] | None = None,
        cross_boundaries: bool = False,
        stem: str | None = None,
        pos: Tagger | bool | None = None,
        brown_clusters: int | None = None,
        binary: bool = False,
        dtype: DTypeLike = np.int64,
        n_jobs: int | None = None,
    ) -> None:
        self.ngram_range = ngram_range
        self.min_count = min_count
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.tokenizer = tokenizer
        self.analyzer = analyzer
        self.grouped = grouped
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.cross_boundaries = cross_boundaries
        self.stem = stem
        self.pos = pos
        self.brown_clusters = brown_clusters
        self.binary = binary
        self.dtype = dtype
        self.n_jobs = n_jobs

    def __repr__(self) -> str:
        parameters = get_signature(type(self)).parameters
        changed = [
            f"{name}={reprlib.repr(value)}"
            for name, value in self.get_params().items()
            if repr(value) != repr(parameters[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def _get_state(self) -> dict[str, Any]:
        state = dict(vars(self))
        if (model := state.pop("_model", None)) is not None:
            state["model"] = model.to_plain_data()
        return state

    def _set_state(self, state: dict[str, Any]) -> None:
        if (model := state.pop("model", None)) is not None:
            self._model = NgramModel.from_plain_data(model)
        vars(self).update(state)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options by name, which is all that scikit-learn needs to clone the vectorizer."""
        return {name: getattr(self, name) for name in get_signature(type(self)).parameters}

    def set_params(self, **options: Any) -> Self:
        """Change options for the next fit. With a fixed ``vocabulary`` they apply immediately."""
        for name, value in options.items():
            setattr(self, check_choice("options", name, self.get_params()), value)
        if self.vocabulary is not None and not self._is_restricted_to_clusters(self.vocabulary):
            vars(self).pop("_model", None)
        return self

    def tokenize(self, texts: Any) -> Corpus:
        """Tokenise, stem and tag the texts once, for any number of fits. Nothing is learnt.

        Parameters
        ----------
        texts : iterable of str, or Corpus
            One document per row. With ``grouped=True``, each document is a list of texts.

        Returns
        -------
        Corpus
        """
        config, threads = check_tokenizer_config(self), resolve_thread_count(self.n_jobs)
        corpus = config.tokenize(
            texts, grouped=check_bool("grouped", self.grouped), threads=threads
        )
        return texts if isinstance(texts, Corpus) else Corpus(corpus, config.options)

    def fit(self, texts: Any, y: object = None) -> Self:
        """Learn the n-grams of ``texts``.

        Parameters
        ----------
        texts : iterable of str, or Corpus
            One document per row. With ``grouped=True``, each document is a list of texts.
        y : object, optional
            Ignored.

        Returns
        -------
        self
        """
        self._fit_model(texts, None)
        return self

    def fit_transform(self, texts: Any, y: object = None) -> csr_array:
        """Learn the n-grams of ``texts`` and count them, in one pass.

        Parameters
        ----------
        texts : iterable of str, or Corpus
            One document per row. With ``grouped=True``, each document is a list of texts.
        y : object, optional
            Ignored.

        Returns
        -------
        sparse matrix of shape (n_documents, n_features)
            The counts in CSR format, with sorted indices.
        """
        return self._fit_model(texts, CountDtype(self.dtype))

    def transform(self, texts: Any) -> csr_array:
        """Count the learnt n-grams in ``texts``.

        Parameters
        ----------
        texts : iterable of str, or Corpus
            One document per row. With ``grouped=True``, each document is a list of texts.

        Returns
        -------
        sparse matrix of shape (n_documents, n_features)
            The counts in CSR format, with sorted indices.
        """
        return get_fitted_model(self).transform(
            texts,
            CountDtype(self.dtype),
            grouped=check_bool("grouped", self.grouped),
            binary=check_bool("binary", self.binary),
            threads=resolve_thread_count(self.n_jobs),
        )

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the name of every column.

        Parameters
        ----------
        input_features : object, optional
            Ignored.

        Returns
        -------
        ndarray of str objects, of shape (n_features,)
        """
        return get_fitted_model(self).get_names()

    def names(self, columns: ArrayLike) -> NDArray[np.object_]:
        """Return the names of some columns, without building the others.

        Parameters
        ----------
        columns : array-like of int or bool
            Column indices, in the order of the result, or a mask.

        Returns
        -------
        ndarray of str objects
        """
        vocabulary = get_fitted_model(self).vocabulary
        return vocabulary.get_names(check_indices_or_mask("columns", columns, len(vocabulary)))

    def restrict(self, columns: ArrayLike) -> Self:
        """Return a small fitted copy that emits only some columns.

        Parameters
        ----------
        columns : array-like of int or bool
            Column indices, in the order of the result, or a mask.

        Returns
        -------
        vectorizer of the same class
        """
        model = get_fitted_model(self)
        indices = check_indices_or_mask("columns", columns, len(model.vocabulary))
        restricted = copy.copy(self)
        restricted._model = replace(model, vocabulary=model.vocabulary.restrict(indices))  # noqa: SLF001
        # A pipeline that clones or refits the copy must get the same columns.
        restricted.vocabulary = restricted.get_feature_names_out().tolist()
        return restricted

    def clusters(self) -> dict[str, list[str]]:
        """Return the Brown clusters that were learnt with ``brown_clusters``.

        Returns
        -------
        dict of str to list of str
            The words of each cluster, most frequent first. All other words are ``RARE``.
        """
        clusters = get_fitted_model(self).clusters
        if clusters is None:
            raise ValueError("No clusters were learnt. Fit with brown_clusters=1000, for example")
        members: dict[str, list[str]] = {}
        for cluster, word in clusters.list_members():
            members.setdefault(cluster, []).append(word)
        return dict(sorted(members.items()))

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each n-gram. It is built on first use."""
        if not hasattr(self, "_model"):
            raise AttributeError("vocabulary_ is not set until fit is called")
        return self._model.columns_by_name

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model") or self.vocabulary is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            input_tags=InputTags(string=True, two_d_array=False),
        )

    def _make_not_fitted_error(self, message: str) -> Exception:
        return ValueError(message)

    def _fit_model(
        self, texts: Any, dtype: CountDtype | None, *, allow_empty: bool = False
    ) -> csr_array | None:
        """Learn the model. Given a ``dtype``, also return the matrix."""
        if self.vocabulary is not None:
            if not self._is_restricted_to_clusters(self.vocabulary):
                self._model = self._build_fixed_model(self.vocabulary)
            return None if dtype is None else self.transform(texts)
        options, threads = check_vectorizer_options(self), resolve_thread_count(self.n_jobs)
        self._model, matrix = fit_model(
            texts, options, dtype, threads=threads, allow_empty=allow_empty
        )
        return matrix

    def _build_fixed_model(self, vocabulary: Iterable[str]) -> NgramModel:
        if self.brown_clusters is not None:
            raise ParameterError(
                t"A fixed {Parameter('vocabulary')} cannot name Brown clusters that have yet to "
                t"be learnt. Omit it or {Parameter('brown_clusters', self.brown_clusters)}. To "
                t"clone a restricted vectorizer, wrap it in scikit-learn's FrozenEstimator",
                "brown_clusters",
                self.brown_clusters,
            )
        config = check_tokenizer_config(self)
        ngrams = NgramSpec(self.analyzer, *check_ngram_range(self.ngram_range))
        terms = check_vocabulary(vocabulary)
        check_terms(terms, config, ngrams)
        return NgramModel(config, None, _core.Vocabulary.from_terms(terms, ngrams))

    def _is_restricted_to_clusters(self, vocabulary: Iterable[str]) -> bool:
        """Whether ``vocabulary`` names this model's Brown clusters, which a refit must keep."""
        model = getattr(self, "_model", None)
        if self.brown_clusters is None or model is None or model.clusters is None:
            return False
        return list(model.get_names()) == check_vocabulary(vocabulary)


def get_fitted_model(vectorizer: Ngrams) -> NgramModel:
    """The model of a fitted ``vectorizer``. That of a fixed vocabulary is built on first use."""
    if not hasattr(vectorizer, "_model"):
        if vectorizer.vocabulary is None:
            message = f"This {type(vectorizer).__name__} is not fitted. Call fit first"
            raise vectorizer._make_not_fitted_error(message)  # noqa: SLF001
        vectorizer._model = vectorizer._build_fixed_model(vectorizer.vocabulary)  # noqa: SLF001
    return vectorizer._model  # noqa: SLF001


def restore_vectorizer(options: Mapping[str, Any], terms: list[str]) -> Ngrams:
    """A fitted vectorizer whose columns are ``terms``, which one with these ``options`` learnt.

    Unlike a user's fixed vocabulary, a learnt term need not tokenise to itself.
    """
    vectorizer = Ngrams(**options, vocabulary=terms)
    config = check_tokenizer_config(vectorizer)
    ngrams = NgramSpec(config.analyzer, *check_ngram_range(vectorizer.ngram_range))
    vocabulary = _core.Vocabulary.from_terms(check_vocabulary(terms), ngrams)
    vectorizer._model = NgramModel(config, None, vocabulary)  # noqa: SLF001
    return vectorizer


def fit_transform_batch(vectorizer: Ngrams, texts: Any) -> csr_array:
    """Like ``fit_transform``, for a batch of a larger corpus, which may contain no n-gram."""
    return vectorizer._fit_model(texts, CountDtype(vectorizer.dtype), allow_empty=True)  # noqa: SLF001


def get_term_options(vectorizer: Ngrams) -> dict[str, Any]:
    """The validated options that define a term and its count, with the fitted tokenizer's."""
    model = getattr(vectorizer, "_model", None)
    config = check_tokenizer_config(vectorizer) if model is None else model.tokenizer_config
    return config.options | {
        "stop_words": sorted(config.stop_words),
        "ngram_range": check_ngram_range(vectorizer.ngram_range),
        "grouped": check_bool("grouped", vectorizer.grouped),
        "binary": check_bool("binary", vectorizer.binary),
    }
