"""Labels as strings in a file's header, with the types that restore them exactly."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The parser of each type's string.
_PARSERS: dict[type, Callable[[str], Any]] = {
    str: str,
    bytes: lambda text: text.encode("latin-1"),
    bool: lambda text: bool(["False", "True"].index(text)),
    int: int,
    float: float,
    np.longdouble: np.longdouble,
    Decimal: Decimal,
    # Fraction's own parser would expand an exponent of any size.
    Fraction: lambda text: Fraction(*map(int, text.split("/"))),
}
_PARSERS_BY_NAME = {kind.__name__: parse for kind, parse in _PARSERS.items()}
#: A string dtype is stored without its width, so that a file cannot request a huge one.
_DTYPES = {np.dtype(code).name: code for code in "?bBhHiIqQefgdOSU"} | {
    "int64": "i8",
    "uint64": "u8",
}


def format_labels(labels: NDArray[Any]) -> dict[str, Any]:
    """The header's entries for ``labels``."""
    texts, types = [], []
    for item in labels.tolist():
        label = item.item() if isinstance(item, np.generic) else item
        if type(label) not in _PARSERS:
            raise TypeError(f"The label {label!r} cannot be saved. Use plain strings or numbers")
        texts.append(label.decode("latin-1") if isinstance(label, bytes) else str(label))
        types.append(type(label).__name__)
    dtype = np.dtype("U" if labels.dtype.kind == "T" else labels.dtype.char)
    return {"classes": texts, "class_types": types, "class_dtype": dtype.name}


def parse_labels(header: dict[str, Any]) -> NDArray[Any]:
    """The inverse of :func:`format_labels`."""
    pairs = zip(header["class_types"], header["classes"], strict=True)
    labels = [_PARSERS_BY_NAME[name](text) for name, text in pairs]
    return np.array(labels, _DTYPES[header["class_dtype"]])
