"""The file format of :class:`Counts`: a zip of ``.npy`` arrays, one of them a JSON header."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig._utils.archive import ArchiveFormat, ArrayReader, check_header_types
from fastig._validation.feature_names import check_feature_names
from fastig._validation.labels import make_label_array
from fastig._validation.parameters import check_float
from fastig.counting.options import BASES
from fastig.counting.strata import LengthBins, StratifiedTable, encode_pairs
from fastig.counting.table import CountTable
from fastig.text.feature_names import NgramFeatureNames, restore_ngram_names
from fastig.text.ngram_vectorizer import get_term_options

_FORMAT = ArchiveFormat("Counts", version=1)
_TABLE_ARRAYS = ("values", "indices", "indptr", "sizes")
_JsonScalar = str | int | float
_HEADER_TYPES: dict[str, Any] = {
    "classes": list,
    "order": list | None,
    "names": list | None,
    "terms": dict | None,
    "n_features": int,
    "present_above": int | float,
    "multilabel": bool,
    "weighted": bool,
    "balanced": bool,
    "strata": dict | None,
}


def write_counts(path: str | os.PathLike[str], counts: CountTable) -> None:
    """Write ``counts`` to ``path``."""
    strata = counts.strata_table
    header = {
        "classes": _to_json_values(counts.classes, "label"),
        "order": _to_json_values(counts.class_order, "label"),
        "names": _to_json_values(counts.feature_names.get_names(), "name"),
        "terms": counts.feature_names.describe()
        if isinstance(counts.feature_names, NgramFeatureNames)
        else None,
        "n_features": counts.feature_names.size,
        "basis": counts.basis,
        "present_above": counts.present_above,
        "multilabel": counts.multilabel,
        "weighted": counts.is_weighted,
        "balanced": counts.is_balanced,
        "strata": strata
        and {"labels": _to_json_values(strata.labels, "stratum"), "edges": strata.edges},
    }
    arrays: dict[str, Any] = _get_table_arrays(counts.raw_table) | {
        "documents": counts.document_weights
    }
    if strata is not None:
        arrays |= _get_table_arrays(strata.table, "group_")
        arrays |= {"group_strata": strata.strata, "group_classes": strata.classes}
    _FORMAT.write(path, header, arrays)


def read_counts[T: CountTable](path: str | os.PathLike[str], cls: type[T]) -> T:
    """Read the file at ``path`` as an instance of ``cls``."""
    return _FORMAT.read(path, lambda header, arrays: cls(**_restore_fields(header, arrays)))


def _check_header(header: dict[str, Any]) -> None:
    check_header_types(header, _HEADER_TYPES)
    if header["basis"] not in BASES:
        raise ValueError(f"the header has an invalid basis: {header['basis']!r:.60}")
    if header["terms"] is not None and header["names"] is None:
        raise ValueError("the header has terms but no names")
    check_float("present_above", header["present_above"], low=0)
    for key in ("classes", "order", "names"):
        if not all(isinstance(value, _JsonScalar) for value in header[key] or ()):
            raise ValueError(f"the header's {key} must be strings or numbers")
    if header["order"] is not None and not set(header["classes"]) <= set(header["order"]):
        raise ValueError("the header's order omits a class")


def _restore_labels(values: list[Any], name: str) -> NDArray[Any]:
    labels = make_label_array(values)
    if labels.ndim != 1 or len(np.unique(labels)) != len(labels):
        raise ValueError(f"the header's {name} must be distinct labels")
    return labels


def _restore_fields(header: dict[str, Any], arrays: ArrayReader) -> dict[str, Any]:
    _check_header(header)
    sizes, documents = arrays["sizes"], arrays["documents"]
    row_count = len(header["classes"]) + header["multilabel"]
    if not sizes.shape == documents.shape == (row_count,):
        raise ValueError(f"sizes and documents must have length {row_count}, to match the header")
    if documents.dtype != np.float64 or not np.all(np.isfinite(documents) & (documents >= 0)):
        raise ValueError("documents must be finite, non-negative float64 values")
    columns = check_feature_names(header["names"], header["n_features"])
    if header["terms"] is not None:
        columns = restore_ngram_names(columns, **header["terms"])
        if columns.vectorizer is not None:
            get_term_options(columns.vectorizer)  # Validates the options.
    return {
        "classes": _restore_labels(header["classes"], "classes"),
        "basis": header["basis"],
        "present_above": header["present_above"],
        "multilabel": header["multilabel"],
        "raw_table": _restore_table(arrays, header["n_features"]),
        "document_weights": documents,
        "feature_names": columns,
        "class_order": None if header["order"] is None else tuple(header["order"]),
        "is_weighted": header["weighted"],
        "is_balanced": header["balanced"],
        "strata_table": _restore_strata(header, arrays) if header["strata"] else None,
    }


def _restore_strata(header: dict[str, Any], arrays: Any) -> StratifiedTable:
    table = _restore_table(arrays, header["n_features"], "group_")
    labels = _restore_labels(header["strata"]["labels"], "strata")
    if (edges := header["strata"]["edges"]) is not None:
        edges = tuple(edges)
        LengthBins(edges)  # Validates the edges.
    if any(arrays[name].dtype.kind not in "iu" for name in ("group_strata", "group_classes")):
        raise ValueError("group_strata and group_classes must be integers")
    strata, classes, codes = encode_pairs(arrays["group_strata"], arrays["group_classes"])
    if not (
        np.array_equal(codes, np.arange(len(table.get_sizes())))
        and np.all(strata < len(labels))
        and np.all(classes < len(header["classes"]))
    ):
        raise ValueError("group_strata and group_classes are unsorted or out of range")
    return StratifiedTable(table, strata, classes, labels, edges)


def _get_table_arrays(table: _core.Table, prefix: str = "") -> dict[str, Any]:
    parts = zip(_TABLE_ARRAYS, (*table.to_csr(), table.get_sizes()), strict=True)
    return {prefix + name: array for name, array in parts}


def _restore_table(arrays: Any, n_features: int, prefix: str = "") -> _core.Table:
    values, indices, indptr, sizes = (arrays[prefix + name] for name in _TABLE_ARRAYS)
    return _core.Table(values, indices, indptr, sizes.tolist(), n_features)


def _to_json_values(values: Any, subject: str) -> list[Any] | None:
    """``values`` as types that round-trip through JSON."""
    if values is None:
        return None
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    for value in plain:
        if not isinstance(value, _JsonScalar):
            raise TypeError(f"The {subject} {value!r} cannot be saved. Use strings or numbers")
    return plain
