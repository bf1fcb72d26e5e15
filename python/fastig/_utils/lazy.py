"""Package attributes that are imported on first use."""

import sys
from collections.abc import Mapping
from importlib import import_module


def import_attribute(package: str, name: str, modules: Mapping[str, str]) -> object:
    """Import ``name`` from its module in ``modules``, and cache it on ``package``."""
    if name not in modules:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    value = getattr(import_module(f"{package}.{modules[name]}"), name)
    setattr(sys.modules[package], name, value)
    return value


def index_by_name(names_by_module: Mapping[str, str]) -> dict[str, str]:
    """Each name's module, from each module's names separated by spaces."""
    return {name: module for module, names in names_by_module.items() for name in names.split()}
