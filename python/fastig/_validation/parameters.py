"""Checks of scalar options: numbers, names and thread counts."""

import inspect
import math
import numbers
import sys
from annotationlib import Format
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from fastig import _core
from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError

_MAX_THREADS = 256
# The plain types come first, since checking an abstract base class takes ten times as long.
_INTEGER, _REAL = int | numbers.Integral, float | numbers.Real


def check_integer(name: str, value: object, *, minimum: int = 1) -> int:
    """Return ``value`` as an ``int``. Booleans and floats are rejected."""
    if isinstance(value, bool) or not isinstance(value, _INTEGER):
        raise make_type_error(name, value, "an integer")
    if int(value) < minimum:
        message = t"{Parameter(name)} must be at least {minimum}, not {value}"
        raise ParameterError(message, name, value)
    return int(value)


def check_float(name: str, value: object, *, low: float, high: float = math.inf) -> float:
    """Return ``value`` as a finite ``float`` from ``low`` to ``high``, both included."""
    if isinstance(value, bool) or not isinstance(value, _REAL):
        raise make_type_error(name, value, "a number")
    if not (low <= float(value) <= high and math.isfinite(value)):
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        message = t"{Parameter(name)} must be a finite number {bounds}, not {value}"
        raise ParameterError(message, name, value)
    return float(value)


def check_bool(name: str, value: object) -> bool:
    """Return ``value`` as a ``bool``. Other objects are rejected, since ``"False"`` is true."""
    if not isinstance(value, bool | np.bool_):
        raise make_type_error(name, value, "True or False")
    return bool(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return ``value`` if it is among ``choices``; otherwise suggest the nearest."""
    if isinstance(value, str) and value in choices:
        return value
    formatted = ", ".join(map(repr, choices))
    if not isinstance(value, str):
        raise make_type_error(name, value, f"one of {formatted}")
    from difflib import get_close_matches

    nearest = get_close_matches(value.lower().replace("_", "-"), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    message = t"Unknown {Parameter(name)} {value!r}.{hint} Choose from {formatted}"
    raise ParameterError(message, name, value)


def make_type_error(name: str, value: object, expected: str) -> ParameterTypeError:
    """The error for a parameter whose ``value`` is not of the ``expected`` type."""
    return ParameterTypeError(t"{Parameter(name)} must be {expected}, not {value!r}", name, value)


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """The signature of a user's function, whose annotations may have unresolvable names."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def resolve_thread_count(n_jobs: object) -> int:
    """The thread count for ``n_jobs``.

    ``None`` is the cores that the process may use, capped by ``OMP_NUM_THREADS``, which joblib
    and Dask set in their workers. As in joblib, -1 is every core and -2 all but one.
    """
    if n_jobs is None:
        return _core.get_default_thread_count()
    jobs = check_integer("n_jobs", n_jobs, minimum=-sys.maxsize)
    cores = _core.count_available_cores()
    if jobs == 0:
        message = t"{Parameter('n_jobs')} must not be 0; pass 1 for one thread, or -1 for all cores"
        raise ParameterError(message, "n_jobs", n_jobs)
    return min(jobs, max(cores, _MAX_THREADS)) if jobs > 0 else max(cores + 1 + jobs, 1)


def make_generator(random_state: object) -> np.random.Generator:
    """A generator from ``None``, a seed, a ``Generator`` or a ``RandomState``."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_integer("random_state", random_state, minimum=0))


def draw_seed(rng: np.random.Generator) -> int:
    """A ``random_state`` for one of scikit-learn's estimators."""
    return int(rng.integers(2**31))
