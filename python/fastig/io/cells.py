"""Parsing the value in one field of a file, and formatting values and paths for messages."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from itertools import islice

from fastig._utils.formatting import quote_text, truncate_text

#: A field's text, which is empty for a missing value, or the texts of a list.
type Cell = str | tuple[str, ...]

STANDARD_INPUT = "-"

_PLAIN = re.compile(r"[+-]?((0|[1-9]\d{0,30})([.,]\d{1,30})?|\.\d{1,30})([eE][+-]?\d\d?)?", re.A)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TYPED = re.compile(r"[+-]?(\d{1,40}(\.\d{0,60})?|\.\d{1,60})([eE][+-]?0?\d\d?)?", re.A)
_ASCII_SIGNS = {"\uff0b": "+", "\uff0c": ",", "\uff0d": "-", "\uff0e": ".", "\u2212": "-"}
_MAX_FORMATTED_LENGTH = 40
_MAX_FORMATTED_VALUES = 30


class Numeral(str):
    """A field that its format stores as a number, so that ``1.000`` can only mean 1."""

    __slots__ = ()


def normalize_text(text: str) -> str:
    """``text`` in NFC, without leading and trailing whitespace."""
    return unicodedata.normalize("NFC", text.strip())


def join_text_fields(fields: Iterable[str]) -> str:
    """One text from several columns. By default, no word n-gram crosses a blank line."""
    return "\n\n".join(fields)


def parse_number(label: str, *, is_typed: bool = False) -> Decimal | None:
    """The value of ``label``, in the digits of any script, or ``None`` if it is not a number.

    Unless it ``is_typed`` as a number, ``01`` is a code and ``1,000`` is ambiguous.
    """
    if not label.isascii():
        label = "".join(str(unicodedata.decimal(c, _ASCII_SIGNS.get(c, c))) for c in label)
    if is_typed and _TYPED.fullmatch(label):
        return Decimal(label)
    if _PLAIN.fullmatch(label) and not _THOUSANDS.fullmatch(label):
        return Decimal(label.replace(",", "."))
    return None


def has_leading_zero(label: str) -> bool:
    """Whether ``label`` is a numeric code such as ``01``."""
    return len(label) > 1 and label.isdecimal() and unicodedata.decimal(label[0]) == 0


def format_path(path: str) -> str:
    """The name of the file at ``path`` in a message."""
    return "standard input" if path == STANDARD_INPUT else path


def format_value(value: object) -> str:
    """A value from a file, quoted and truncated for a message."""
    return quote_text(truncate_text(str(value), _MAX_FORMATTED_LENGTH))


def format_values(values: Iterable[object]) -> str:
    """A truncated, comma-separated list of ``values`` for a message."""
    texts = [format_value(value) for value in islice(values, _MAX_FORMATTED_VALUES + 1)]
    if len(texts) > _MAX_FORMATTED_VALUES:
        texts[-1] = "..."
    return ", ".join(texts)
