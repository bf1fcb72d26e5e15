"""Part-of-speech tags for fastig's tokens, from spaCy or from the user's function."""

import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from fastig._utils.errors import Parameter, ParameterError
from fastig._utils.extras import import_extra
from fastig._validation.parameters import make_type_error
from fastig._validation.texts import check_strings

type Tagger = str | os.PathLike[str] | Callable[[list[str]], Sequence[Any]]

_DEFAULT_MODEL = "en_core_web_sm"
# spaCy needs about a kilobyte for each token of a sentence.
_MAX_SENTENCE_LENGTH = 10_000
_UNUSED_COMPONENTS = ["parser", "senter", "ner", "lemmatizer"]


def check_tagger(pos: Tagger | bool | None) -> Tagger | None:
    """Validate the option ``pos``, and resolve ``True`` to the default model."""
    if isinstance(pos, bool):
        return _DEFAULT_MODEL if pos else None
    if not (pos is None or callable(pos) or isinstance(pos, str | os.PathLike)):
        raise make_type_error("pos", pos, "True, a spaCy model or a function")
    return pos


def tag_sentences(tagger: Tagger, sentences: Iterable[list[str]]) -> Iterator[list[str]]:
    """Yield the tags of each sentence, one per token."""
    if callable(tagger):
        return (_check_tags(tagger(sentence), sentence) for sentence in sentences)
    return _tag_with_spacy(os.fspath(tagger), sentences)


def _check_tags(tagged: Sequence[Any], sentence: list[str]) -> list[str]:
    if isinstance(tagged, Iterable) and not isinstance(tagged, str):
        tagged = [item[-1] if isinstance(item, tuple) else item for item in tagged]
    tags = check_strings("pos", tagged, is_result=True)
    if len(tags) != len(sentence):
        raise ValueError(
            f"pos returned {len(tags)} tags for the {len(sentence)} tokens "
            f"{reprlib.repr(sentence)}. It must return one tag for each token"
        )
    return tags


def _tag_with_spacy(model: str, sentences: Iterable[list[str]]) -> Iterator[list[str]]:
    pipeline, Doc = _load_pipeline(model), import_extra("spacy.tokens", "pos").Doc
    chunks = (
        (Doc(pipeline.vocab, words=words[start:end]), end >= len(words))
        for words in sentences
        for start in range(0, len(words), _MAX_SENTENCE_LENGTH)
        for end in [start + _MAX_SENTENCE_LENGTH]
    )
    tags: list[str] = []
    for chunk, ends_sentence in pipeline.pipe(chunks, as_tuples=True, batch_size=64):
        if not (chunk.has_annotation("TAG") or chunk.has_annotation("POS")):
            message = t"The spaCy model {Parameter('pos', model)} assigns no tags"
            raise ParameterError(message + t". Pass one with a tagger", "pos", model)
        tags += [token.tag_ or token.pos_ for token in chunk]
        if ends_sentence:
            yield tags
            tags = []


@lru_cache(maxsize=2)
def _load_pipeline(model: str) -> Any:
    spacy = import_extra("spacy", "pos")
    try:
        return spacy.load(model, exclude=_UNUSED_COMPONENTS)
    except OSError as error:
        raise ParameterError(
            t"{Parameter('pos', model)} is neither an installed spaCy model nor a model's "
            t"directory. Install one with: python -m spacy download {_DEFAULT_MODEL}",
            "pos",
            model,
        ) from error
