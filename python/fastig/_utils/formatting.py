"""Users' text on a terminal or a page: what to escape, where to truncate, and how wide it is."""

import re
import unicodedata
from collections.abc import Iterator

_MAX_LABEL_LENGTH = 40
_JOINERS = "\u200c\u200d"
#: The format characters that are part of the text: a joiner next to a visible character, and the
#: tags of a subdivision's flag. Anywhere else they would be invisible, and tags could hide text.
_TEXT_FORMATTING = re.compile(
    rf"((?<=[^\s{_JOINERS}])[{_JOINERS}]|[{_JOINERS}](?=[^\s{_JOINERS}])"
    r"|\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{3,7}\U000e007f)"
)
#: The emoji variation selector and the skin tones, which make a narrow symbol a wide emoji.
_EMOJI_MODIFIER = re.compile(r"[\ufe0f\U0001f3fb-\U0001f3ff]")
_FLAG = re.compile(r"[\U0001f1e6-\U0001f1ff]{2}")


def escape_control_characters(value: object) -> str:
    """``value`` as text, with control characters and bidi overrides as escape sequences."""
    text = str(value)
    if text.isprintable():
        return text
    parts = _TEXT_FORMATTING.split(text)
    parts[::2] = [
        "".join(c if c.isprintable() else repr(c)[1:-1] for c in part) for part in parts[::2]
    ]
    return "".join(parts)


def format_label(value: object) -> str:
    """``value`` as escaped text that is short enough for a table cell or an axis."""
    return truncate_text(escape_control_characters(value), _MAX_LABEL_LENGTH)


def quote_text(text: str) -> str:
    """``repr(text)``, with the joiners that :func:`escape_control_characters` keeps."""
    quote = repr(text)[0]
    escaped = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    return quote + escape_control_characters(escaped) + quote


def truncate_text(text: str, max_length: int) -> str:
    """``text`` in at most ``max_length`` code points, without splitting a grapheme."""
    if len(text) <= max_length:
        return text
    *complete, _ = _split_graphemes(text[: max_length - 2])
    return "".join(complete) + "..."


def measure_width(text: str) -> int:
    """The number of terminal columns that the escaped ``text`` occupies."""
    if text.isascii():
        return len(text)
    return sum(map(_measure_grapheme, _split_graphemes(text)))


def _measure_grapheme(grapheme: str) -> int:
    if _is_zero_width(grapheme[0]):
        return 0
    is_emoji = _EMOJI_MODIFIER.search(grapheme) or _FLAG.match(grapheme)
    return 2 if is_emoji or unicodedata.east_asian_width(grapheme[0]) in ("W", "F") else 1


def _split_graphemes(text: str) -> Iterator[str]:
    """Each character with the marks, modifiers and joined emoji that are drawn in its columns."""
    start = 0
    for index in range(1, len(text)):
        previous, character = text[index - 1], text[index]
        is_symbol = unicodedata.category(character) in ("So", "Sm")
        if not (
            _is_zero_width(character)
            or (_EMOJI_MODIFIER.match(character) and unicodedata.category(previous) == "So")
            or (previous == "\u200d" and is_symbol)
            or _FLAG.fullmatch(text, start, index + 1)
        ):
            yield text[start:index]
            start = index
    yield text[start:]


def _is_zero_width(character: str) -> bool:
    # The vowels and final consonants of decomposed Hangul are letters, but combine like marks.
    is_jamo = "\u1160" <= character <= "\u11ff"
    return is_jamo or unicodedata.category(character) in ("Mn", "Me", "Cf")
