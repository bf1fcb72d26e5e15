"""The named stop lists."""

import re
from collections.abc import Iterable
from functools import cache

from fastig._validation.parameters import check_choice
from fastig._validation.texts import check_reusable_strings

STOP_LISTS = ("english", "sklearn")
#: The negations in scikit-learn's list. It has no form with "n't".
_NEGATIONS = frozenset(
    {"cannot", "cant", "couldnt", "hasnt", "neither", "never", "no", "nobody", "none", "noone"}
    | {"nor", "not", "nothing", "nowhere", "without"}
)
_CLITICS = ("'s", "'m", "'re", "'ve", "'ll", "'d", "'d've")


def resolve_stop_words(stop_words: Iterable[str] | None, tokenizer: object) -> frozenset[str]:
    """The tokens that the option ``stop_words`` removes from the output of ``tokenizer``."""
    if not isinstance(stop_words, str):
        return frozenset(
            () if stop_words is None else check_reusable_strings("stop_words", stop_words)
        )
    if check_choice("stop_words", stop_words, STOP_LISTS) == "sklearn" or tokenizer == "sklearn":
        return _load_sklearn_list()
    is_pattern = isinstance(tokenizer, str | re.Pattern) and tokenizer != "pretokenized"
    return _build_english_list(
        # The built-in tokenizers normalise curly apostrophes.
        apostrophes="'" if tokenizer in ("words", "reviews") else "'\u2019",
        has_fragments=is_pattern and tokenizer not in ("words", "reviews"),
    )


def _load_sklearn_list() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS)


@cache
def _build_english_list(*, apostrophes: str, has_fragments: bool) -> frozenset[str]:
    """scikit-learn's list without its negations, and with the contractions of its words."""
    words = _load_sklearn_list() - _NEGATIONS
    clitics = [clitic.replace("'", mark) for clitic in _CLITICS for mark in apostrophes]
    # Treebank-style tokenizers emit a clitic as a token.
    contractions = {host + clitic for host in ("", *words) for clitic in clitics}
    # A pattern such as \w+ splits "it's" into "it" and "s".
    fragments = {clitic.rpartition("'")[2] for clitic in _CLITICS if has_fragments}
    return words | contractions | fragments
