"""Public import paths and versioned pickles, so that stored data never names an internal class."""

from collections.abc import Callable
from typing import Any, Self

from fastig._migrations import PICKLE_VERSION, VERSION_KEY, migrate_state


def public[T](module: str) -> Callable[[T], T]:
    """Make ``module`` the import path under which a class or function is pickled and shown."""

    def set_module(value: T) -> T:
        value.__module__ = module
        return value

    return set_module


class VersionedPickle:
    """Pickles as a dict of plain data and public objects, with a format version.

    By default that dict is the attributes. A class that holds internal objects overrides
    ``_get_state`` and ``_set_state``.
    """

    def _get_state(self) -> dict[str, Any]:
        return dict(vars(self))

    def _set_state(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __getstate__(self) -> dict[str, Any]:
        return self._get_state() | {VERSION_KEY: PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set_state(migrate_state(type(self), state))

    def __copy__(self) -> Self:
        # The default would convert to plain data and back.
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy
