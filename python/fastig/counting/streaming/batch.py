"""One batch of rows, and the batches of a file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from fastig.io import Dataset
    from fastig.io.label_counts import LabelCounts


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows that are not yet validated, and their name in error messages."""

    name: str
    X: Any
    y: Any
    weights: Any = None
    strata: Any = None
    names: Any = None
    #: Whether the labels are raw strings from a file, whose type is inferred from all files.
    is_from_file: bool = False
    label_names: NDArray[Any] | None = None
    index_base: int | None = None
    #: Values that must be equal in all batches, keyed by their description.
    invariants: dict[str, object] = field(default_factory=dict)
    #: The reader's notes, keyed by path.
    notes: dict[str, list[str]] = field(default_factory=dict)
    #: The labels that were read, by file. Like the notes, they grow until the file ends.
    label_counts: dict[str, LabelCounts] = field(default_factory=dict)
    #: Whether each row of ``X`` is a tuple of texts, from several columns.
    has_text_fields: bool = False


@dataclass(frozen=True)
class FileBatches:
    """The batches of :class:`Files`, which can be read again."""

    chunk_sizes: dict[str, int | None]
    options: dict[str, Any]

    def __iter__(self) -> Iterator[Batch]:
        for path, chunk_size in self.chunk_sizes.items():
            yield from read_file(path, self.options, chunk_size)

    def with_stray_labels(self, labels: frozenset[str]) -> FileBatches:
        """The same files, with exactly these labels omitted as stray."""
        return FileBatches(self.chunk_sizes, self.options | {"stray_labels": labels})


def read_file(path: str, options: dict[str, Any], chunk_size: int | None) -> Iterator[Batch]:
    """Read a file, as a single batch or in chunks of ``chunk_size`` bytes."""
    from fastig.io.chunks import create_source, read_chunks

    options = dict(options)
    format = options.pop("format", None)
    file = create_source(path, chunk_size=chunk_size, **options)
    for index, data in enumerate(read_chunks(file, format)):
        name = repr(path) if chunk_size is None else f"chunk {index + 1} of {path!r}"
        yield Batch(
            name,
            data.text_fields or data.X,
            _get_target(data),
            strata=None if options["group"] is None else data.groups,
            names=data.feature_names,
            is_from_file=True,
            label_names=data.label_names,
            index_base=data.index_base,
            invariants={
                f"The {role} column": (
                    names if isinstance(names, str) else ", ".join(names)
                ).casefold()
                for role, names in data.columns.items()
            },
            notes={path: data.notes},
            label_counts={path: file.label_counts},
            has_text_fields=data.text_fields is not None,
        )


def _get_target(data: Dataset) -> Any:
    if data.label_names is None:
        return np.array(data.written_labels, dtype=object)
    # An indicator needs a column, and in some rows of a file no label may occur.
    return data.labels if len(data.label_names) else np.zeros(len(data), bool)
