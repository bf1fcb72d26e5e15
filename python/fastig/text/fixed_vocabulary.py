"""Validation of the terms of a fixed vocabulary against the tokenizer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fastig._utils.errors import Parameter, ParameterError
from fastig.text.options import NgramSpec
from fastig.text.tokenizer_config import PLACEHOLDERS, TokenizerConfig


def check_terms(terms: list[str], config: TokenizerConfig, ngrams: NgramSpec) -> None:
    """Reject a term that the tokenizer cannot produce, since its column would be all zeros."""
    # Only these tokenizers emit no spaces within a token, which makes a term's length known.
    has_length = config.tokenizer in ("words", "reviews", "sklearn")
    analyzer, min_length, max_length = ngrams
    for term in terms:
        tokens = term.split(" ") if analyzer == "word" else list(term)
        is_too_short = len(tokens) < min_length and analyzer != "char_wb"
        if has_length and (is_too_short or len(tokens) > max_length):
            raise ParameterError(
                t"The vocabulary's {term!r} has length {len(tokens)}, outside "
                t"{Parameter('ngram_range', (min_length, max_length))}, and would never be "
                t"counted. Widen {Parameter('ngram_range')}",
                "vocabulary",
                term,
            )
        has_uppercase = config.lowercase and term != term.lower()
        if has_uppercase and not all(_can_emit_token(config, token) for token in tokens):
            raise ParameterError(
                t"The vocabulary's {term!r} has uppercase letters and would never be counted. "
                t"Convert it to lowercase, or pass {Parameter('lowercase', False)}",
                "vocabulary",
                term,
            )
    # A stem, or a substring that another tokenizer emits, need not tokenise to itself.
    if config.tokenizer == "words" and config.stem is None and analyzer == "word":
        words = dict.fromkeys(word for term in terms for word in term.split(" ") if word)
        for word, tokens in _find_changed_words(config, words):
            raise ParameterError(
                t"The vocabulary's {word!a} would never be counted, as the tokenizer reads it "
                t"as {' '.join(tokens)!a}. Use that spelling",
                "vocabulary",
                word,
            )


def _find_changed_words(
    config: TokenizerConfig, words: Iterable[str]
) -> Iterator[tuple[str, list[str]]]:
    """Yield the ``words`` that do not tokenise to themselves, each with its tokens."""
    candidates = [w for w in words if not ((w.isascii() and w.isalnum()) or w.startswith("POS:"))]
    config = replace(config, stop_words=frozenset(), pos=None)
    corpus = config.tokenize(candidates, grouped=False, threads=1)
    for row, word in enumerate(candidates):
        if (tokens := corpus.get_words(row)) != [word]:
            yield word, tokens


def _can_emit_token(config: TokenizerConfig, token: str) -> bool:
    """Whether ``token`` can occur with ``lowercase=True``."""
    is_placeholder = config.tokenizer == "reviews" and token in PLACEHOLDERS
    is_tag = config.pos is not None and token.startswith("POS:")
    return is_placeholder or is_tag or token == token.lower()
