"""The file format of :class:`TextModel`. The crate's ``classifier::Model`` reads it too."""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from fastig._utils.archive import ArchiveFormat, ArrayReader, check_header_types
from fastig._validation.parameters import check_bool, check_integer
from fastig._validation.texts import check_strings
from fastig.prediction.stored_labels import format_labels, parse_labels
from fastig.text.ngram_vectorizer import Ngrams, get_fitted_model, restore_vectorizer
from fastig.text.tokenizer_config import UNICODE_VERSION

_FORMAT = ArchiveFormat("TextModel", version=1, is_compressed=True, max_header_bytes=1 << 28)
_MAX_ARRAY_BYTES = 1 << 31
_ARRAY_DTYPES = {"scales": "<f4", "weights": "<f4", "intercepts": "<f8", "gains": "<f8"}
_HEADER_TYPES: dict[str, Any] = {
    "classes": list,
    "class_types": list,
    "class_dtype": str,
    "grouped": bool,
    "vectorizer": dict | None,
}
_TOKENIZER_OPTIONS = ("tokenizer", "analyzer", "lowercase", "stem", "cross_boundaries")


def write_model(path: str | os.PathLike[str], arguments: dict[str, Any]) -> None:
    """Write the constructor's ``arguments`` of a model to ``path``."""
    view_count, feature_count = arguments["scales"].shape
    vectorizer = arguments["vectorizer"]
    header = format_labels(arguments["classes"]) | {
        "grouped": arguments["grouped"],
        "n_views": view_count,
        "n_features": feature_count,
        "vectorizer": None if vectorizer is None else _describe_vectorizer(vectorizer),
    }
    _check_shapes(header)
    arrays = {
        name: arguments[name].astype(dtype, copy=False).ravel()
        for name, dtype in _ARRAY_DTYPES.items()
    }
    _FORMAT.write(path, header, arrays)


def read_model[T](path: str | os.PathLike[str], construct: Callable[..., T]) -> T:
    """Call ``construct`` with the arguments that :func:`write_model` wrote to ``path``."""
    return _FORMAT.read(path, lambda header, arrays: construct(**_read_arguments(header, arrays)))


def _read_arguments(header: dict[str, Any], arrays: ArrayReader) -> dict[str, Any]:
    check_header_types(header, _HEADER_TYPES)
    check_strings("classes", header["classes"])
    arguments = {"grouped": header["grouped"]}
    for name, shape in _check_shapes(header).items():
        size, dtype = math.prod(shape), np.dtype(_ARRAY_DTYPES[name])
        array = arrays.read(name, size * dtype.itemsize)
        if (array.size, array.dtype) != (size, dtype):
            raise ValueError(
                f"{name} must have {size} {dtype} values, not {array.size} {array.dtype} values"
            )
        arguments[name] = array.reshape(shape)
    if (stored := header["vectorizer"]) is not None:
        names = (*_TOKENIZER_OPTIONS, "stop_words", "binary")
        options = {name: stored[name] for name in names}
        options["ngram_range"] = tuple(stored["ngram_range"])
        arguments["vectorizer"] = restore_vectorizer(options, stored["terms"])
    return arguments | {"classes": parse_labels(header)}


def _check_shapes(header: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    """Return the shape of each array, if their total size is within the limit."""
    scales = tuple(check_integer(key, header[key]) for key in ("n_views", "n_features"))
    class_count = len(header["classes"])
    output_count = class_count * (1 + header["grouped"])
    shapes = {
        "scales": scales,
        "weights": (*scales, output_count),
        "intercepts": (output_count,),
        "gains": (class_count, class_count),
    }
    size = sum(math.prod(shapes[name]) * np.dtype(_ARRAY_DTYPES[name]).itemsize for name in shapes)
    if size > _MAX_ARRAY_BYTES:
        raise ValueError(
            f"the model's arrays have {size:,} bytes, which exceeds the limit of "
            f"{_MAX_ARRAY_BYTES:,} for a file"
        )
    return shapes


def _describe_vectorizer(vectorizer: Ngrams) -> dict[str, Any]:
    model = get_fitted_model(vectorizer)
    config = model.tokenizer_config
    unsupported = {
        "a tokenizer that is a function": callable(config.tokenizer),
        "a compiled pattern as tokenizer": not isinstance(config.tokenizer, str),
        "pos": config.pos is not None,
        "brown_clusters": model.clusters is not None,
    }
    for option in filter(unsupported.get, unsupported):
        raise ValueError(
            f"A model file cannot hold a vectorizer with {option}. Fit without it (a pattern can "
            "be a string), or pickle the model"
        )
    return {name: config.options[name] for name in _TOKENIZER_OPTIONS} | {
        "stop_words": sorted(config.stop_words),
        "unicode_version": UNICODE_VERSION,
        "ngram_range": [model.vocabulary.min_length, model.vocabulary.max_length],
        "binary": check_bool("binary", vectorizer.binary),
        "terms": model.get_names().tolist(),
    }
