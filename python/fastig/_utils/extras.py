"""Imports of the libraries that only an extra installs."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    """Import ``module``, or raise an error that names the ``extra`` that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{error.name} is not installed: run pip install ".[{extra}]" in the fastig checkout',
            name=error.name,
        ) from None
