"""Texts that are tokenised once and used many times."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastig import _core
from fastig._utils.errors import Message
from fastig._utils.public import VersionedPickle, public
from fastig._validation.arrays import check_indices_or_mask
from fastig.text.equality import describe_difference


@public("fastig.text")
class Corpus(VersionedPickle):
    """Tokenised documents, as returned by :meth:`Ngrams.tokenize`.

    A corpus replaces the texts in ``fit``, ``fit_transform`` and ``transform``. Tokenising learns
    nothing, so it may contain both training and test rows: n-grams and Brown clusters come only
    from the rows that are passed to ``fit``. ``len(corpus)`` is the number of documents.

    Parameters
    ----------
    core, options : object
        The token arrays and the tokenizer's options, which :meth:`Ngrams.tokenize` supplies.

    See Also
    --------
    Ngrams.tokenize : Create a corpus. The constructor is internal.

    Examples
    --------
    >>> from fastig.text import Ngrams
    >>> corpus = Ngrams().tokenize(["Not good", "Very good"])
    >>> corpus.take([1]).tokens(0)
    ['very', 'good']
    >>> corpus.group([[0, 1]])
    <Corpus of 1 documents>
    """

    def __init__(self, core: _core.Corpus, options: Mapping[str, object]) -> None:
        self._core = core
        self._options = options

    def _get_state(self) -> dict[str, Any]:
        return {"tokens": self._core.__getnewargs__(), "options": dict(self._options)}

    def _set_state(self, state: dict[str, Any]) -> None:
        self._core, self._options = _core.Corpus(*state["tokens"]), state["options"]

    def __len__(self) -> int:
        return len(self._core)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents>"

    def tokens(self, row: int) -> list[str]:
        """Return the tokens of one document, after stop word removal and stemming.

        Parameters
        ----------
        row : int
            The index of the document. A negative index counts from the end.

        Returns
        -------
        list of str
        """
        return self._core.get_words(range(len(self))[row])

    def take(self, rows: ArrayLike) -> Corpus:
        """Select documents.

        Parameters
        ----------
        rows : array-like of int or bool
            Indices, in the order of the result, or a mask of length ``len(self)``.

        Returns
        -------
        Corpus
        """
        indices = check_indices_or_mask("rows", rows, len(self))
        return Corpus(self._core.group_rows(indices, np.ones_like(indices)), self._options)

    def group(self, groups: Iterable[ArrayLike]) -> Corpus:
        """Concatenate documents. No n-gram spans two of the original documents.

        Parameters
        ----------
        groups : iterable of array-like
            The row indices, or the mask, of each new document.

        Returns
        -------
        Corpus
            One document per group.
        """
        members = [check_indices_or_mask("rows", rows, len(self)) for rows in groups]
        sizes = np.array([len(rows) for rows in members], dtype=np.uintp)
        rows = np.concatenate(members) if members else sizes
        return Corpus(self._core.group_rows(rows, sizes), self._options)


def get_core_corpus(corpus: Corpus) -> _core.Corpus:
    """The token arrays that ``corpus`` wraps."""
    return corpus._core  # noqa: SLF001


def check_corpus_options(
    corpus: Corpus, options: Mapping[str, object], *, ignored: Collection[str]
) -> None:
    """Reject a corpus that was tokenised with other ``options``."""
    if difference := describe_difference(corpus._options, options, ignored=ignored):  # noqa: SLF001
        message = Message(
            t"The corpus and this vectorizer tokenise differently: {difference}. "
            t"Pass the texts, or tokenise them with this vectorizer"
        )
        raise ValueError(message)
