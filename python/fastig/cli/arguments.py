"""Conversion of command-line arguments to the library's objects."""

import inspect
from collections.abc import Callable, Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastig
from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.parameters import check_choice
from fastig._validation.texts import MIN_COUNT
from fastig.cli import terminal
from fastig.cli.options import parse_number, split_labels
from fastig.cli.sections import Options
from fastig.io import Dataset, cells
from fastig.selection.options import find_method


def parse_method(text: str) -> Any:
    """The method that ``name`` or ``name:option=value`` specifies."""
    return _parse_specification("method", text, find_method, lambda _, value: _parse_numbers(value))


def parse_selection_options(options: Options, classes: list[Any] | None) -> Options:
    """Parse the strategy and the order. Labels remain strings if ``classes`` is ``None``."""

    def parse_value(option: str, value: str) -> Any:
        return _parse_classes(value, classes) if option == "positive" else _parse_numbers(value)

    text = options["strategy"]
    parsed = {"strategy": _parse_specification("strategy", text, fastig.get_strategy, parse_value)}
    if "order" in options:
        parsed["order"] = _parse_classes(options["order"], classes)
    return options | parsed


def add_default_aggregate(options: Options, read_options: Options) -> Options:
    """Default to ``aggregate="max"`` for several label columns, which have no single table."""
    is_multilabel = len(read_options.get("label", ())) > 1
    if not is_multilabel or options["strategy"] != "global" or "aggregate" in options:
        return options
    terminal.print_status("Scoring each label against the rest, with --aggregate max")
    return options | {"aggregate": "max"}


def make_vectorizer(text_options: Options, has_texts: bool, n_jobs: int | None = None) -> Any:
    """The default vectorizer with ``text_options`` applied, or ``None`` for a matrix."""
    if not has_texts:
        for name, value in text_options.items():
            message = t"the file holds a matrix, so {Parameter(name)} does not apply"
            raise ParameterError(message, name, value)
        return None
    from fastig.text.feature_names import make_default_vectorizer

    paths = get_word_list_paths(text_options)
    word_lists = {name: _read_word_list(name, path) for name, path in paths.items()}
    return make_default_vectorizer(MIN_COUNT, n_jobs).set_params(**text_options | word_lists)


def get_documents(data: Dataset, text_options: Options) -> tuple[Any, Options]:
    """``X`` and its text options. Several text columns are grouped, so no n-gram spans two."""
    if data.text_fields is None:
        return data.X, text_options
    return data.text_fields, text_options | {"grouped": True}


def get_word_list_paths(text_options: Options) -> dict[str, str]:
    """The text options whose value is a path."""
    return {
        name: value
        for name, value in text_options.items()
        if name == "vocabulary" or (name == "stop_words" and value not in ("english", "sklearn"))
    }


def get_option_names(entry: Any) -> dict[str, str]:
    """The parameter names of a registered method or strategy, by their command-line spelling."""
    cls = _get_public_class(entry)
    names = () if cls is None else inspect.signature(cls).parameters
    return {name.replace("_", "-"): name for name in names}


def _get_public_class(entry: Any) -> Any:
    """The class that takes the options of ``entry``, or ``None`` if it has none."""
    return fastig.CPPD if entry.name == "cppd" else getattr(fastig, type(entry).__name__, None)


def _parse_specification(
    parameter: str,
    text: str,
    find_entry: Callable[[str], Any],
    parse_value: Callable[[str, str], Any],
) -> Any:
    name, *pairs = text.split(":")
    entry = find_entry(name)
    if not pairs:
        return name
    if not (option_names := get_option_names(entry)):
        message = t"{name} has no options; pass {Parameter(parameter, name)}, not {text!r}"
        raise ParameterError(message, parameter, text)
    values = {}
    for option, _, value in (pair.partition("=") for pair in pairs):
        argument = option_names[check_choice("option", option, option_names)]
        if argument in values:
            message = t"{Parameter(parameter, text)} sets {option} more than once"
            raise ParameterError(message, parameter, text)
        values[argument] = parse_value(argument, value)
    return _get_public_class(entry)(**values)


def _parse_numbers(text: str) -> Any:
    values = list(map(parse_number, text.split(",")))
    return values if len(values) > 1 else values[0]


def _parse_classes(text: str, classes: list[Any] | None) -> list[Any]:
    """The classes in a comma-separated list."""
    return find_classes(split_labels(text), classes)


def find_classes(spellings: Iterable[str], classes: list[Any] | None) -> list[Any]:
    """The class of each name. A number may have any spelling that files allow."""
    names = list(map(cells.normalize_text, spellings))
    if classes is None:
        return names
    if not any(isinstance(label, str) for label in classes):
        name_by_value: dict[Decimal | None, str] = {Decimal(str(c)): str(c) for c in classes}
        names = [name_by_value.get(cells.parse_number(name, is_typed=True), name) for name in names]
    class_by_name = {str(label): label for label in classes}
    return [class_by_name[check_choice("class", name, class_by_name)] for name in names]


def _read_word_list(parameter: str, path: str) -> list[str]:
    try:
        lines = Path(path).read_text("utf-8-sig").splitlines()
    except UnicodeError:
        message = t"{Parameter(parameter, path)} must be saved as UTF-8"
        raise ParameterError(message, parameter, path) from None
    return list(filter(None, map(str.strip, lines)))
