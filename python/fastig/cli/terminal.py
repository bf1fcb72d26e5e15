"""Terminal output: results on standard output, and messages on standard error."""

import shlex
import sys
from string.templatelib import Template
from types import EllipsisType

from fastig._utils.errors import Message, Parameter
from fastig._utils.formatting import escape_control_characters
from fastig._utils.progress import print_line
from fastig.cli.options import FLAGS


def print_result(text: str) -> None:
    """Print ``text``, whose cells are already escaped, in the encoding of standard output."""
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def print_status(message: Template | str) -> None:
    """Print one line on standard error, with its marked parameters as flags."""
    print_line(escape_control_characters(render_message(message)))


def render_message(message: Template | str) -> str:
    """The text of ``message``, with its marked parameters as flags."""
    return Message(message).render(_format_flag)


def _format_flag(parameter: Parameter) -> str:
    if (flag := FLAGS.get(parameter.name)) is None:
        return str(parameter)
    match parameter.name, parameter.value:
        case "lowercase", False:
            return "--keep-case"
        case "has_header", False:
            return "--no-header"
        case (_, True | EllipsisType()) | ("sample_weight", "balanced"):
            return flag
        case _, None | False:
            return f"no {flag}"
        case _, list(values) | tuple(values):
            argument = ",".join(map(str, values))
        case _, value:
            argument = str(value)
    return f"{flag}{' ' if flag.startswith('-') else '='}{shlex.quote(argument)}"
