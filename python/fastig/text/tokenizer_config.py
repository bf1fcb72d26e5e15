"""The options that turn texts into tokens, validated and applied."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np

from fastig import _core
from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.parameters import check_bool, check_choice
from fastig._validation.texts import check_documents, check_strings, iterate_batches
from fastig.text.corpus import Corpus, check_corpus_options, get_core_corpus
from fastig.text.equality import respects_boundaries
from fastig.text.stop_words import resolve_stop_words
from fastig.text.tagging import Tagger, check_tagger, tag_sentences

type Tokenizer = str | re.Pattern[str] | Callable[[str], Iterable[str]]

TOKENIZERS = ("words", "reviews", "sklearn", "pretokenized")
_ANALYZERS = ("word", "char", "char_wb")
#: The placeholders of "reviews", and their substitutes for a tagger, which would tag "KNUMK" as
#: a proper noun.
PLACEHOLDERS = {"URL": "www.example.com", "EMO": ":)", "KNUMK": "2"}
#: The major and minor version of the tables that define a letter for ``tokenizer="sklearn"``.
UNICODE_VERSION = unicodedata.unidata_version.rpartition(".")[0]
_TAGGING_BATCH_SIZE = 1000


@dataclass(frozen=True)
class TokenizerConfig:
    """How texts are tokenised. Corpora with equal configurations are interchangeable."""

    tokenizer: Tokenizer
    analyzer: str
    lowercase: bool
    stop_words: frozenset[str]
    stem: str | None
    pos: Tagger | None
    cross_boundaries: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self.options.values())

    @cached_property
    def options(self) -> dict[str, Any]:
        """The options by name, as a vectorizer takes them."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def is_pretokenized(self) -> bool:
        """Whether each text is a list of tokens."""
        return self.tokenizer == "pretokenized"

    def build_core_vectorizer(
        self, vocabulary: _core.Vocabulary, *, binary: bool
    ) -> _core.Vectorizer | None:
        """The core's counter of ``vocabulary`` in raw texts, or None if tokenising needs Python."""
        if self.pos is not None or not isinstance(self.tokenizer, str):
            return None
        return _core.Vectorizer(
            self._core_tokenizer, vocabulary, cross_boundaries=self.cross_boundaries, binary=binary
        )

    def tokenize(
        self, documents: Any, *, grouped: bool, threads: int, unigrams_only: bool = False
    ) -> _core.Corpus:
        """Tokenise ``documents``, or unwrap a :class:`Corpus` that has an equal configuration.

        With ``unigrams_only``, boundaries change no count, so they are neither found nor compared.
        """
        if isinstance(documents, Corpus):
            ignored = ["cross_boundaries"] if unigrams_only else []
            check_corpus_options(documents, self.options, ignored=ignored)
            return get_core_corpus(documents)
        cross_boundaries = (
            self.cross_boundaries
            or unigrams_only
            or not respects_boundaries(self.tokenizer, self.analyzer)
        )
        builder = _core.CorpusBuilder(self._core_tokenizer, cross_boundaries)
        sizes: list[int] = []
        for texts in self._iterate_texts(documents, sizes if grouped else None, cross_boundaries):
            if self.pos is None:
                builder.add_texts(texts, None, threads)
                continue
            for start in range(0, len(texts), _TAGGING_BATCH_SIZE):
                batch = texts[start : start + _TAGGING_BATCH_SIZE]
                builder.add_texts(batch, self._tag_texts(self.pos, batch), threads)
        corpus = builder.build(threads)
        if grouped:
            return corpus.group_rows(
                np.arange(len(corpus), dtype=np.uintp), np.array(sizes, np.uintp)
            )
        return corpus

    def _iterate_texts(
        self, documents: Any, group_sizes: list[int] | None, cross_boundaries: bool
    ) -> Iterator[list[Any]]:
        """Yield batches of single texts, and append each group's length to ``group_sizes``."""
        first_row, tokens = 0, self.is_pretokenized
        for batch in iterate_batches(documents):
            texts = check_documents(
                batch, first_row, tokens=tokens, grouped=group_sizes is not None
            )
            first_row += len(batch)
            if group_sizes is not None:
                group_sizes += map(len, texts)
                texts = list(chain.from_iterable(texts))
            if isinstance(self.tokenizer, re.Pattern):
                texts = [self._find_matches(self.tokenizer, t, cross_boundaries) for t in texts]
            elif callable(self.tokenizer):
                texts = [
                    check_strings("tokenizer", self.tokenizer(text), is_result=True)
                    for text in texts
                ]
            yield texts

    def _find_matches(
        self, pattern: re.Pattern[str], text: str, cross_boundaries: bool
    ) -> list[str] | list[list[str]]:
        """The tokens of ``text``, in a list per sentence unless ``cross_boundaries``."""
        fold_case = str.lower if self.lowercase else str
        if cross_boundaries:
            return pattern.findall(fold_case(text))
        ends = list(accumulate(map(len, map(fold_case, _core.split_sentences(text)))))[:-1]
        if not ends:
            return [pattern.findall(fold_case(text))]
        # The pattern still sees the whole text, so that its matches do not depend on the option.
        get_token = itemgetter(pattern.groups)
        get_start = methodcaller("start", pattern.groups)
        matches = list(pattern.finditer(fold_case(text)))
        if pattern.groups:
            matches = list(filter(get_token, matches))
        tokens = list(map(get_token, matches))
        offsets = [bisect_left(matches, end, key=get_start) for end in ends]
        return [tokens[start:stop] for start, stop in pairwise([0, *offsets, len(tokens)])]

    def _tag_texts(self, tagger: Tagger, texts: list[Any]) -> list[list[str]]:
        sentences = [self._core_tokenizer.split_for_tagger(text) for text in texts]
        substitutes = PLACEHOLDERS if self.tokenizer == "reviews" else {}
        inputs = ([substitutes.get(t, t) for t in s] for s in chain.from_iterable(sentences))
        tags = tag_sentences(tagger, inputs)
        return [list(chain.from_iterable(islice(tags, len(text)))) for text in sentences]

    @cached_property
    def _core_tokenizer(self) -> _core.Tokenizer:
        return _core.Tokenizer(
            rule=self.tokenizer if isinstance(self.tokenizer, str) else "pretokenized",
            unicode_version=UNICODE_VERSION,
            analyzer=self.analyzer,
            lowercase=self.lowercase,
            stop_words=list(self.stop_words),
            stemmer=self.stem,
        )


def check_tokenizer_config(vectorizer: Any) -> TokenizerConfig:
    """Validate the parameters of an ``Ngrams`` that affect its tokens."""
    tokenizer, analyzer, stem = vectorizer.tokenizer, vectorizer.analyzer, vectorizer.stem
    config = TokenizerConfig(
        tokenizer=_check_tokenizer(tokenizer),
        analyzer=check_choice("analyzer", analyzer, _ANALYZERS),
        lowercase=check_bool("lowercase", vectorizer.lowercase),
        stop_words=resolve_stop_words(vectorizer.stop_words, tokenizer),
        stem=None if stem is None else check_choice("stem", stem, _core.STEMMERS),
        pos=check_tagger(vectorizer.pos),
        cross_boundaries=check_bool("cross_boundaries", vectorizer.cross_boundaries),
    )
    if analyzer != "word":
        word_options = {
            "tokenizer": tokenizer not in ("words", "sklearn"),
            "stop_words": config.stop_words,
            "stem": stem,
            "pos": config.pos,
        }
        for name in filter(word_options.get, word_options):
            raise make_analyzer_error(name, getattr(vectorizer, name), analyzer)
    return config


def make_analyzer_error(name: str, value: object, analyzer: str) -> ParameterError:
    """The error for a word-level option that is combined with a character ``analyzer``."""
    message = t"{Parameter(name)} applies to words. Omit it, or {Parameter('analyzer', analyzer)}"
    return ParameterError(message, name, value)


def _check_tokenizer(tokenizer: Tokenizer) -> Tokenizer:
    if isinstance(tokenizer, re.Pattern) and tokenizer.groups > 1:
        raise ParameterError(
            t"{Parameter('tokenizer')} {tokenizer.pattern!r} has {tokenizer.groups} capturing "
            t"groups, and only one can be the token. Write the others as (?:...)",
            "tokenizer",
            tokenizer,
        )
    if callable(tokenizer) or isinstance(tokenizer, re.Pattern):
        return tokenizer
    # A pattern without metacharacters is treated as a misspelt name.
    if isinstance(tokenizer, str) and not re.fullmatch(r"[\w-]*", tokenizer):
        return tokenizer
    return check_choice("tokenizer", tokenizer, TOKENIZERS)
