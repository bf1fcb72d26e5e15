"""Rows that are copies of each other, and the blocks of units that a split keeps together."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fastig import _core

type Codes = NDArray[np.intp]

# Different authors write the same short text, such as "Great product!", independently.
_MIN_TEXT_BYTES = 16
_PREFIX_BYTES = 32
_MIN_ROW_NNZ = 2
# Among long rows, a common phrase seems improbable merely for the columns that it lacks.
_MAX_PHRASE_NNZ, _MIN_PHRASE_FRACTION = 3, 0.05
# A block with a larger fraction of the units would not fit in one of five folds.
_MAX_LINKED_FRACTION = 0.2

_ASCII_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum())
_NON_ASCII_NON_WORD = re.compile(r"[^\x00-\x7f\w]")


def find_text_copies(documents: Sequence[Any]) -> Codes | None:
    """A code per document, shared by copies only. None if there are no copies."""
    # Normalizing whole texts would take a sixth of a study, so their prefixes are compared first.
    prefixes = _core.encode_objects(list(map(_normalize_prefix, documents)))[0]
    keys: list[int | bytes] = list(range(len(documents)))
    for row in np.flatnonzero(np.bincount(prefixes)[prefixes] > 1).tolist():
        if len(key := _normalize_document(documents[row])) >= _MIN_TEXT_BYTES:
            keys[row] = key
    codes, first_rows = _core.encode_objects(keys)
    return codes.astype(np.intp) if len(first_rows) < len(keys) else None


def find_row_copies(X: sparse.csr_array) -> Codes | None:
    """:func:`find_text_copies` for the rows of a canonical CSR array.

    Equal rows are copies only if they are too improbable to be equal by chance.
    """
    row_count, column_count = X.shape
    codes, first_rows = encode_rows(X)
    copy_counts, nnz = np.bincount(codes), np.diff(X.indptr)[first_rows]
    is_phrase = (nnz <= _MAX_PHRASE_NNZ) & (copy_counts > _MIN_PHRASE_FRACTION * row_count)
    is_copied = (copy_counts > 1) & ((nnz >= _MIN_ROW_NNZ) & ~is_phrase | (nnz == column_count))
    if is_copied.any():
        # There are about row_count ** 2 pairs of rows in which a coincidence can occur.
        is_copied[is_copied] = _compute_surprisal(X, first_rows[is_copied]) > 2 * np.log(row_count)
    if not is_copied.any():
        return None
    return _renumber(np.where(is_copied[codes], first_rows[codes], np.arange(row_count)))


def encode_rows(X: sparse.csr_array) -> tuple[Codes, Codes]:
    """A code per row of a canonical CSR array, shared by equal rows, and each code's first row."""
    words = X.data.view(np.uint32).reshape(-1, X.data.itemsize // 4)
    entries = np.column_stack([X.indices.astype(np.uint32), words])
    indptr = X.indptr.astype(np.uintp) * entries.shape[1]
    codes, first_rows = _core.encode_sets(indptr, entries.ravel())
    return codes.astype(np.intp), first_rows.astype(np.intp)


def link_items(items: NDArray[np.uint32], copies: Codes, item_sizes: NDArray[np.intp]) -> Codes:
    """The block of each item: items that share a copy, directly or in a chain, are one block.

    A boilerplate text can chain most items together. The items of such a block stay separate.
    """
    item_count = len(item_sizes)
    node_count = item_count + copies.max() + 1
    edges = (np.ones(len(items), np.bool_), (items, item_count + copies))
    graph = sparse.coo_array(edges, shape=(node_count, node_count))
    blocks = connected_components(graph, directed=False)[1][:item_count]
    is_oversized = np.bincount(blocks, item_sizes) > _MAX_LINKED_FRACTION * item_sizes.sum()
    first_items = np.unique(blocks, return_index=True)[1]
    return _renumber(np.where(is_oversized[blocks], np.arange(item_count), first_items[blocks]))


def _normalize_prefix(document: object) -> bytes:
    """The first bytes of `_normalize_document`, from the start of the text where that suffices."""
    start = document[: 2 * _PREFIX_BYTES] if isinstance(document, str) else ""
    # The last character is excluded, because it may combine with a mark that follows.
    if start.isascii() and len(prefix := _normalize_document(start)) > _PREFIX_BYTES:
        return prefix[:_PREFIX_BYTES]
    return _normalize_document(document)[:_PREFIX_BYTES]


def _normalize_document(document: object) -> bytes:
    """The UTF-8 of ``document`` without case, spacing and punctuation."""
    if isinstance(document, list | tuple | np.ndarray):
        return b"".join(map(_normalize_document, document))
    if isinstance(document, bytes):
        document = document.decode(errors="replace")
    if not isinstance(document, str):  # The tokenizer rejects it, and names its row.
        return b""
    if not document.isascii():
        document = _NON_ASCII_NON_WORD.sub(_drop_separator, unicodedata.normalize("NFKC", document))
    return document.casefold().encode().translate(None, _ASCII_SEPARATORS)


def _drop_separator(match: re.Match[str]) -> str:
    # Combining marks and symbols, such as emoji, are content.
    return match[0] if unicodedata.category(match[0])[0] in "MS" else ""


def _compute_surprisal(X: sparse.csr_array, rows: Codes) -> NDArray[np.float64]:
    """The negative log probability of each of ``rows`` if the columns of ``X`` were independent."""

    def encode_entries(matrix: sparse.csr_array) -> NDArray[np.int64]:
        with np.errstate(over="ignore"):
            values = matrix.data.astype(np.float32).view(np.uint32)
        return np.asarray(matrix.indices.astype(np.int64) << 32 | values)

    row_count, subset = X.shape[0], X[rows]
    entries, entry_counts = np.unique(encode_entries(X), return_counts=True)
    columns, column_nnz = np.unique(X.indices, return_counts=True)
    # The term of a column without zeros cancels below, so it only has to be finite.
    zero_surprisal = np.log(row_count / np.maximum(row_count - column_nnz, 1))
    value_surprisal = (
        np.log(row_count / entry_counts) - zero_surprisal[np.searchsorted(columns, entries >> 32)]
    )
    terms = value_surprisal[np.searchsorted(entries, encode_entries(subset))]
    owners = np.repeat(np.arange(len(rows)), np.diff(subset.indptr))
    return np.asarray(zero_surprisal.sum() + np.bincount(owners, terms, len(rows)))


def _renumber(codes: NDArray[Any]) -> Codes:
    return np.unique(codes, return_inverse=True)[1]
