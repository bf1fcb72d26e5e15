"""Errors and warnings whose messages mark the parameters that they mention.

The command line renders those marks as its flags, so no message is ever parsed or rewritten.
"""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from string.templatelib import Interpolation, Template, convert
from typing import Self

from fastig._utils.formatting import escape_control_characters
from fastig._utils.public import public

_PACKAGE_DIRECTORY = str(Path(__file__).parents[1]) + os.sep


@dataclass(frozen=True)
class Parameter:
    """A mention of a parameter in a message: ``name``, or ``name=value`` if a value is given."""

    name: str
    value: object = ...

    def __str__(self) -> str:
        return self.name if self.value is ... else f"{self.name}={self.value!r}"


class Message(str):
    """A string that remembers which of its parts are a :class:`Parameter`.

    It is built from a template string, as in ``Message(t"Lower {Parameter('k')}")``. An
    interpolated message, or an exception that holds one, keeps its own parameters.
    """

    parts: tuple[str | Parameter, ...]

    def __new__(cls, template: Template | str) -> Self:
        parts = tuple(_iterate_parts(template))
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        # A pickle must not name an internal class.
        return str, (str(self),)

    def render(self, format_parameter: Callable[[Parameter], str]) -> str:
        """The text, with each parameter spelled by ``format_parameter``."""
        return "".join(p if isinstance(p, str) else format_parameter(p) for p in self.parts)

    def escape(self) -> Message:
        """The message with its control characters as escape sequences."""
        return _join_parts(
            escape_control_characters(part) if isinstance(part, str) else part
            for part in self.parts
        )

    def rename_parameter(self, old_name: str, new_name: str) -> Message:
        """The message for a caller that passed its parameter ``new_name`` as ``old_name``."""
        return _join_parts(
            Parameter(new_name, part.value)
            if isinstance(part, Parameter) and part.name == old_name
            else part
            for part in self.parts
        )


def join_lines(lines: Iterable[str]) -> Message:
    """Join ``lines`` with line feeds, keeping the parameters of those that are messages."""
    return _join_parts([part for line in lines for part in ("\n", line)][1:])


def _join_parts(parts: Iterable[str | Parameter]) -> Message:
    return Message(Template(*map(Interpolation, parts)))


def _iterate_parts(value: object) -> Iterator[str | Parameter]:
    match value:
        case Parameter():
            yield value
        case Message():
            yield from value.parts
        case BaseException(args=(Message() as message,)):
            yield from message.parts
        case Template():
            for item in value:
                if isinstance(item, str):
                    yield item
                elif item.conversion or item.format_spec:
                    yield format(convert(item.value, item.conversion), item.format_spec)
                else:
                    yield from _iterate_parts(item.value)
        case _:
            yield str(value)


@public("fastig")
class ParameterError(ValueError):
    """An invalid option, or an invalid combination of options.

    Parameters
    ----------
    message : str
    parameter : str
        The name of the parameter to change. It is also an attribute.
    value : object
        Its rejected value. It is also an attribute.

    See Also
    --------
    rank : One of the functions that raise it.

    Examples
    --------
    >>> import fastig
    >>> try:
    ...     fastig.rank([[1], [0]], ["good", "bad"], k=0)
    ... except fastig.ParameterError as error:
    ...     print(error.parameter, error.value)
    k 0
    """

    def __init__(self, message: Template | str, parameter: str = "", value: object = None) -> None:
        super().__init__(Message(message))
        self.parameter = parameter
        self.value = value


class ParameterTypeError(ParameterError, TypeError):
    """An option of the wrong type."""


def warn(message: Template | str) -> None:
    """Issue a ``UserWarning`` at the line that called into fastig."""
    warnings.warn(
        UserWarning(Message(message)), skip_file_prefixes=(_PACKAGE_DIRECTORY,), stacklevel=2
    )
