"""Equality of tokenizer options, which holds even after one side was cloned or pickled."""

import pickle
import reprlib
from collections.abc import Collection, Mapping
from functools import reduce
from types import FunctionType
from typing import Any

from fastig._utils.errors import Message, Parameter


def describe_difference(
    left: Mapping[str, Any], right: Mapping[str, Any], *, ignored: Collection[str] = ()
) -> Message | None:
    """A sentence for each option that differs, with both values. None if all are equal."""
    # scikit-learn's tokenizer and the character analyzers cross boundaries with either value.
    if not respects_boundaries(left["tokenizer"], left["analyzer"]):
        ignored = {*ignored, "cross_boundaries"}
    sentences = [
        _describe_option(name, left[name], right[name])
        for name in left
        if name not in ignored and not _are_equal(left[name], right[name])
    ]
    return reduce(lambda a, b: Message(t"{a}. {b}"), sentences) if sentences else None


def respects_boundaries(tokenizer: object, analyzer: str) -> bool:
    """Whether ``cross_boundaries=False`` has an effect with these options."""
    return analyzer == "word" and tokenizer != "sklearn"


def _describe_option(name: str, left: Any, right: Any) -> Message:
    if name == "stop_words":
        words = reprlib.repr(sorted(set(left) ^ set(right)))
        hint = t" (scikit-learn's list is {Parameter(name, 'sklearn')})" if left and right else ""
        return Message(t"{Parameter(name)} has {words} in only one{hint}")
    return Message(t"{Parameter(name)} is {left!r} in one and {right!r} in the other")


def _are_equal(left: Any, right: Any) -> bool:
    if left is right or (left == right) is True:
        return True
    if isinstance(left, FunctionType) and isinstance(right, FunctionType):
        same_code = left.__code__ == right.__code__
        return same_code and all(
            map(_are_equal, _get_captured_values(left), _get_captured_values(right), strict=True)
        )
    if not (callable(left) and callable(right)):
        return False
    try:
        return pickle.dumps(left) == pickle.dumps(right)
    except pickle.PicklingError, TypeError, AttributeError:
        return False


def _get_captured_values(function: FunctionType) -> list[Any]:
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__defaults__, *(None if value is function else value for value in cells)]
