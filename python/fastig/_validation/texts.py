"""Checks of documents: raw texts, lists of tokens and groups of either."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain, islice
from typing import Any

from fastig._utils.errors import Parameter, ParameterTypeError

#: The occurrences that an n-gram needs to be ranked, where the caller gives no vectorizer.
MIN_COUNT = 4

_BATCH_ROWS = 1 << 14
_BATCH_CHARACTERS = 1 << 24


def peek_texts(X: Any) -> tuple[bool, Any]:
    """Whether ``X`` is a flat sequence of strings, and the object to use instead of ``X``.

    The first item that is not missing decides, so a ``None`` among texts is later rejected as
    missing. An iterator is returned with that item restored; anything else is unchanged.
    A bare string counts as text, for :func:`iterate_batches` to reject.
    """
    if isinstance(X, (str, bytes)):
        return True, X
    if len(getattr(X, "shape", "1")) != 1 or not isinstance(X, Iterable) or isinstance(X, Mapping):
        return False, X
    items, seen, is_text = iter(X), [], False
    for item in items:
        seen.append(item)
        value = item.as_py() if hasattr(item, "as_py") else item
        if not _is_missing(value):
            is_text = isinstance(value, str | bytes)
            break
    return is_text, chain(seen, items) if items is X else X


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ == "NAType"


def iterate_batches(documents: Any) -> Iterator[list[Any]]:
    """The documents as lists of Python objects. An iterator is read once, one batch at a time."""
    if type(documents) is list:
        yield documents
        return
    _check_flat(documents)
    converters = ("to_pylist", "tolist", "to_list")
    convert = next((name for name in converters if hasattr(documents, name)), None)
    if convert is None:
        yield from _batch_iterator(iter(documents))
        return
    indexer = getattr(documents, "iloc", documents)
    for start in range(0, len(documents), _BATCH_ROWS):
        yield getattr(indexer[start : start + _BATCH_ROWS], convert)()


def _batch_iterator(documents: Iterator[Any]) -> Iterator[list[Any]]:
    while True:
        batch, character_count = [], 0
        for document in islice(documents, _BATCH_ROWS):
            batch.append(document)
            character_count += len(document) if isinstance(document, str) else 0
            if character_count >= _BATCH_CHARACTERS:
                break
        if not batch:
            return
        yield batch


def _check_flat(documents: object) -> None:
    if isinstance(documents, str | bytes):
        raise ValueError(
            f"Expected a sequence of documents, not the single string {reprlib.repr(documents)}. "
            "Put it in a list or, if it is a path, open it with fastig.io.read"
        )
    kind = type(documents).__name__
    shape = () if hasattr(documents, "collect_schema") else getattr(documents, "shape", (0,))
    if len(shape) != 1:
        raise ValueError(
            f"Expected one column of documents, not a {kind}. "
            "Pass the column that holds the texts, such as frame['text'] or array[:, 0]"
        )
    if isinstance(documents, Mapping | Set) or not isinstance(documents, Iterable):
        raise TypeError(f"Expected a sequence of documents, not a {kind}. Pass a list of strings")


def check_documents(batch: list[Any], first_row: int, *, tokens: bool, grouped: bool) -> list[Any]:
    """The batch with every level of nesting as a list: groups, then tokens, then strings."""
    if not (tokens or grouped) and set(map(type, batch)) <= {str}:
        return batch
    levels = ("texts",) * grouped + ("tokens",) * tokens
    return [_check_nested(document, levels, row) for row, document in enumerate(batch, first_row)]


def _check_nested(value: Any, levels: tuple[str, ...], row: int) -> Any:
    is_sequence = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)
    if not levels and isinstance(value, str):
        return value
    if levels and is_sequence:
        items = list(value)
        if len(levels) == 1 and set(map(type, items)) <= {str}:
            return items
        return [_check_nested(item, levels[1:], row) for item in items]

    expected = f"a list of {levels[0]}" if levels else "a string"
    found = f"Row {row} holds {reprlib.repr(value)} where {expected} belongs"
    if _is_missing(value):
        raise ValueError(f"{found}. Drop the row, or fill in {[] if levels else ''!r}")
    if levels:
        option = "grouped=True" if levels[0] == "texts" else "tokenizer='pretokenized'"
        raise TypeError(f"{found}. Pass a list, or omit {option}")
    if is_sequence:
        raise TypeError(
            f"{found}. Pass tokenizer='pretokenized' for lists of tokens, "
            "or grouped=True for lists of texts"
        )
    raise TypeError(f"{found}. {'Decode it' if isinstance(value, bytes) else 'Convert it'} first")


def check_strings(name: str, values: Any, *, is_result: bool = False) -> list[str]:
    """Return ``values``, the option ``name`` or the result of calling it, as a list of strings."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        problem = f"must be a list of strings, not {reprlib.repr(values)}"
    else:
        strings = list(values)
        for index, value in enumerate(strings):
            if not isinstance(value, str):
                problem = f"must hold strings, but item {index} is {value!r}"
                break
        else:
            return strings
    prefix = "The result of " if is_result else ""
    raise ParameterTypeError(t"{prefix}{Parameter(name)} {problem}", name, values)


def check_reusable_strings(name: str, values: Any) -> list[str]:
    """Like :func:`check_strings`, for an option that every ``fit`` reads again."""
    if isinstance(values, Iterator):
        message = t"{Parameter(name)} is an iterator, which the first fit exhausts. Pass a list"
        raise ParameterTypeError(message, name, values)
    return check_strings(name, values)
