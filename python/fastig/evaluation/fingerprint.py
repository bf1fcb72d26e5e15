"""Digests of objects that are equal in every process, unlike a pickle or a repr.

An installed library's code is identified by its name and version, or by its files if it has no
version. User code may be edited between runs, so it is identified by its bytecode and references.
"""

import copyreg
import dis
import hashlib
import sys
import warnings
from annotationlib import ForwardRef
from collections.abc import Iterator
from dataclasses import is_dataclass
from functools import cache, cached_property, reduce
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, TypeAliasType, TypeVar

import numpy as np

# The attributes that identify objects which cannot be pickled, or only by name.
_ATTRIBUTES: dict[type, tuple[str, ...]] = {
    CodeType: ("co_code", "co_consts", "co_names", "co_varnames", "co_flags", "co_exceptiontable"),
    MethodType: ("__func__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset"),
    cached_property: ("func",),
    ForwardRef: ("__forward_arg__",),
    TypeAliasType: ("__name__", "evaluate_value"),
    TypeVar: ("__name__",),
}
# Attributes that the interpreter adds to a class, some of them lazily.
_INTERPRETER_ATTRIBUTES = {
    "__annotate_func__",
    "__annotations_cache__",
    "__classdictcell__",
    "__dict__",
    "__firstlineno__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}
_IMMUTABLE_TYPE = 1 << 8


def compute_fingerprint(value: Any) -> str | None:
    """The SHA-256 digest of ``value``, or None if some part of it cannot be read."""
    try:
        return _Hasher().compute_digest(value).hex()
    except Exception:  # An object's __reduce_ex__ may raise any exception.
        return None


def is_self_contained(value: Any) -> bool:
    """Whether ``value`` holds only immutable values and fastig's estimators, which a study clones.

    The caller cannot change such a value, so its fingerprint can be deferred.
    """
    kind = type(value)
    if value is None or kind in (str, bool, int, float):
        return True
    if kind is type:  # A class, such as a dtype.
        return bool(value.__flags__ & _IMMUTABLE_TYPE)
    if kind is tuple:
        return all(map(is_self_contained, value))
    if kind.__module__.partition(".")[0] != "fastig":
        return False
    if is_dataclass(value):  # A method or a strategy, which is frozen.
        return is_self_contained(tuple(vars(value).values()))
    return hasattr(value, "get_params") and is_self_contained(tuple(value.get_params().values()))


class _Hasher:
    def __init__(self) -> None:
        # Each object is stored with its digest, so that its id is not reused.
        self._cache: dict[int, tuple[Any, bytes]] = {}
        self._depth = 0

    def compute_digest(self, value: Any) -> bytes:
        kind = type(value)
        if kind is str:
            return _hash_bytes(b"str", value.encode(errors="surrogatepass"))
        if kind is bytes:
            return _hash_bytes(b"bytes", value)
        if value is None or kind in (bool, int, float, complex):
            return _hash_bytes(b"number", repr(value).encode())
        if id(value) not in self._cache:
            self._depth += 1
            self._cache[id(value)] = value, _hash_bytes(b"cycle", b"%d" % self._depth)
            digests = [self.compute_digest(part) for part in _list_parts(value)]
            if kind in (set, frozenset):
                digests.sort()
            self._cache[id(value)] = value, _hash_bytes(kind.__name__.encode(), b"".join(digests))
            self._depth -= 1
        return self._cache[id(value)][1]


def _hash_bytes(kind: bytes, content: bytes) -> bytes:
    digest = hashlib.sha256(kind + b":")
    digest.update(content)
    return digest.digest()


def _list_parts(value: Any) -> Any:
    """The objects that ``value`` consists of."""
    kind = type(value)
    if kind in (list, tuple, set, frozenset):
        return value
    if kind in (dict, MappingProxyType):
        return value.items()
    if kind is np.ndarray:
        content = value.tolist() if value.dtype.hasobject else value.tobytes()
        return str(value.dtype), value.shape, content
    if kind in _ATTRIBUTES:
        return [getattr(value, name) for name in _ATTRIBUTES[kind]]
    if isinstance(value, ModuleType):
        if _is_library(value.__name__):
            return _get_version(value.__name__)
        return [item for item in vars(value).items() if not item[0].startswith("__")]
    if isinstance(value, type | FunctionType) and _is_from_library(value):
        return *_get_version(value.__module__), value.__qualname__
    if isinstance(value, type):
        members = {
            name: item for name, item in vars(value).items() if name not in _INTERPRETER_ATTRIBUTES
        }
        return value.__qualname__, value.__bases__, members
    if isinstance(value, FunctionType):
        captured = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = value.__defaults__, value.__kwdefaults__
        return value.__code__, defaults, captured, vars(value), dict(_iterate_globals(value))
    return _reduce_object(value)


def _reduce_object(value: Any) -> list[Any]:
    """The parts of ``value`` that pickle would store."""
    reducer = copyreg.dispatch_table.get(type(value))
    reduced: Any = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):  # A compiled or cached function.
        module, wrapped = getattr(value, "__module__", None), getattr(value, "__wrapped__", None)
        if module and wrapped is None and not _is_library(module):
            raise TypeError(f"The code of {reduced} cannot be read")
        return [module, reduced, wrapped]
    parts = [list(part) if isinstance(part, Iterator) else part for part in reduced]
    if hasattr(value, "get_params") and len(parts) > 2 and isinstance(parts[2], dict):
        parts[2] = {name: item for name, item in parts[2].items() if name != "n_jobs"}
    return parts


def _iterate_globals(function: FunctionType) -> Iterator[tuple[str, Any]]:
    namespace = function.__globals__
    if _is_library(namespace.get("__name__", "__main__")):
        return
    codes = [function.__code__]
    for code in codes:
        codes.extend(inner for inner in code.co_consts if isinstance(inner, CodeType))
        if "import_module" in code.co_names:
            raise TypeError("The argument of import_module is unknown until the function runs")
        instructions = [
            instruction
            for instruction in dis.get_instructions(code)
            if instruction.opname != "EXTENDED_ARG"
        ]
        for index, instruction in enumerate(instructions):
            name = instruction.argval
            # The level of an import, above 0 if it is relative, is loaded two instructions earlier.
            if instruction.opname == "IMPORT_NAME" and (
                instructions[index - 2].argval or not _is_library(name)
            ):
                raise TypeError(f"The module {name} is not loaded until the function runs")
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                if name in namespace:
                    yield name, namespace[name]
                elif name in ("eval", "exec", "globals", "__import__"):
                    raise TypeError(
                        f"The variables that {name} reads are unknown until the function runs"
                    )


def _is_from_library(value: Any) -> bool:
    """Whether ``value`` is the class or function that a library exports under its name."""
    if isinstance(value, type) and value.__flags__ & _IMMUTABLE_TYPE:
        return True
    module, path = sys.modules.get(value.__module__), value.__qualname__.split(".")
    found = reduce(lambda owner, name: getattr(owner, name, None), path, module)
    return found is value and _is_library(value.__module__)


@cache
def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    if package == "fastig" or package in sys.stdlib_module_names:
        return True
    has_no_spec = package in sys.modules and sys.modules[package].__spec__ is None
    if package == "__main__" or has_no_spec or not (spec := find_spec(package)):
        return False
    location = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
    return not {"site-packages", "dist-packages"}.isdisjoint(location.parts)


@cache
def _get_version(module: str) -> tuple[str, str]:
    package = sys.modules.get(name := module.partition(".")[0])
    with warnings.catch_warnings(action="ignore"):  # Some packages deprecate the attribute.
        version = getattr(package, "__version__", None)
    if version is not None or name in sys.stdlib_module_names:
        return module, str(version)
    files = [
        path
        for directory in getattr(package, "__path__", ())
        for path in Path(directory).rglob("*.py")
    ]
    files += filter(None, [getattr(package, "__file__", None)])
    code = b"".join(path.read_bytes() for path in sorted(map(Path, files)))
    return module, hashlib.sha256(code).hexdigest()
