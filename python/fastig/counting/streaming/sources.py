"""Where batches come from."""

import glob
import os
import reprlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from fastig._utils.errors import Message, Parameter, ParameterError, ParameterTypeError
from fastig._utils.public import VersionedPickle, public
from fastig.counting.counts import Counts
from fastig.counting.options import CountOptions
from fastig.counting.streaming.accumulator import CountAccumulator
from fastig.counting.streaming.base import RowArguments, Source
from fastig.counting.streaming.batch import Batch, FileBatches
from fastig.counting.streaming.options import resolve_streaming_options
from fastig.counting.streaming.spill import count_locally

#: Reading a file takes up to this many times its size in memory, as bytes, rows and strings.
_READ_MEMORY_FACTOR = 6
_COMPRESSED_SUFFIXES = (".gz", ".parquet", ".pq", ".xlsx", ".xlsm", ".npz")
_COMPRESSION_RATIO = 4
_MAX_CHUNK_SIZE = 2**25


def count_source(source: Source, rows: RowArguments, options: CountOptions) -> Counts:
    """The table of all rows of ``source``."""
    if options.n_jobs is None and source.default_n_jobs is not None:
        options = options._replace(n_jobs=source.default_n_jobs, threads=source.default_n_jobs)
    options, strata = resolve_streaming_options(options, rows.strata)
    return source.accumulate_counts(rows._replace(strata=strata), options).to_counts(options)


def check_no_row_arguments(rows: RowArguments, subject: str) -> None:
    """Reject per-row arguments for a source that contains its own."""
    for name, value in zip(rows._fields, rows, strict=True):
        if value is not None:
            raise ParameterTypeError(
                t"{subject} hold their own labels, weights and strata. Omit {Parameter(name)}"
                + (t", and pass method= by keyword" if name == "y" else t""),
                name,
                value,
            )


def record_file_notes(files: Files, accumulator: CountAccumulator) -> None:
    """Set the attributes of ``files`` that are known only after counting."""
    files.index_base = accumulator.tables[0].index_base
    # A note that applies to many files is listed once.
    paths_by_note = defaultdict(list)
    for path, notes in accumulator.notes.items():
        for note in notes:
            paths_by_note[note].append(path)
    files.notes = [
        Message(t"{first!r}{f' and {len(others):,} more, each' if others else ''}: {note}")
        for note, (first, *others) in paths_by_note.items()
    ]


class InMemory(Source):
    """Data in memory as a single batch, so that counting it stays within ``memory_limit``."""

    def __init__(self, X: Any) -> None:
        self._X = X

    def accumulate_counts(self, rows: RowArguments, options: CountOptions) -> CountAccumulator:
        return count_locally([Batch("the data", self._X, *rows)], options)


@public("fastig")
class Batches(Source, VersionedPickle):
    """Rows that arrive in batches. It replaces ``(X, y)`` in ``count``, ``score`` and ``rank``.

    Parameters
    ----------
    batches : iterable of (X, y), (X, y, sample_weight) or (X, y, sample_weight, strata)
        Each ``X`` is texts, or a matrix with the same columns as the others. They are read once,
        one at a time, so this may be a generator.

    Raises
    ------
    TypeError
        If ``batches`` is not iterable. The batches themselves are validated as they are counted.

    See Also
    --------
    Files : Batches that are read from files.

    Examples
    --------
    >>> import fastig
    >>> batches = [(["good cake", "bad cake"], [5, 1]), (["so good"], [5])]
    >>> fastig.count(fastig.Batches(batches)).class_sizes.tolist()
    [1, 2]
    """

    def __init__(self, batches: Iterable[tuple[Any, ...]]) -> None:
        if not isinstance(batches, Iterable) or isinstance(batches, str | bytes):
            raise ParameterTypeError(
                f"batches must be an iterable of (X, y), not {reprlib.repr(batches)}. "
                "For files, use fastig.Files",
                "batches",
                batches,
            )
        self._batches = batches
        self._is_exhausted = False

    def __repr__(self) -> str:
        state = ", exhausted" if self._is_exhausted else ""
        return f"<Batches: from a {type(self._batches).__name__}{state}>"

    def accumulate_counts(self, rows: RowArguments, options: CountOptions) -> CountAccumulator:
        check_no_row_arguments(rows, "Batches")
        return count_locally(self._iterate_batches(), options)

    def _iterate_batches(self) -> Iterator[Batch]:
        if self._is_exhausted:
            raise ValueError(
                "These batches come from an iterator that was already read. Make a new one, or "
                "count once and pass the Counts to rank"
            )
        self._is_exhausted = isinstance(self._batches, Iterator)
        for index, batch in enumerate(self._batches):
            if not isinstance(batch, tuple | list) or len(batch) not in (2, 3, 4):
                raise TypeError(
                    f"batch {index} must be (X, y), (X, y, sample_weight) or "
                    f"(X, y, sample_weight, strata), not {reprlib.repr(batch)}"
                )
            yield Batch(f"batch {index}", *batch)


@public("fastig")
class Files(Source, VersionedPickle):
    """Files that form one data set. It replaces ``(X, y)`` in ``count``, ``score`` and ``rank``.

    Parameters
    ----------
    *patterns : str or path
        Paths, or patterns such as ``"reviews-*.csv"`` and ``"logs/**/*.jsonl.gz"``. Each must
        match a file, and no file may be matched twice.
    strata : str or int, optional
        The column that holds each row's stratum.
    **options
        ``text=``, ``label=``, ``classes=`` and the other options of :func:`fastig.io.read`.

    Attributes
    ----------
    paths : list of str
        The files that the patterns match.
    read_options : dict
        The options with which each file is read.
    notes : list of str
        After counting: the inferred options and the omitted rows, each with its file.
    index_base : int or None
        After counting svmlight files: the index of their first column, 0 or 1.

    Raises
    ------
    FileNotFoundError
        If a pattern matches no file.
    ValueError
        If a file is matched twice, or one of several files is an ``.npz`` matrix.

    See Also
    --------
    fastig.io.read : Reads one file into memory.
    fastig.distributed.OnWorkers : Reads the files on Dask's workers.

    Examples
    --------
    >>> import fastig, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     for name in ("a.csv", "b.csv"):
    ...         _ = pathlib.Path(directory, name).write_text("text,label\\ngood,5\\nbad,1\\n")
    ...     fastig.count(fastig.Files(f"{directory}/*.csv")).class_sizes.tolist()
    [2, 2]
    """

    def __init__(
        self, *patterns: str | os.PathLike[str], strata: str | int | None = None, **options: Any
    ) -> None:
        if not patterns:
            raise TypeError("Files needs a path or a pattern, such as 'reviews-*.csv'")
        if options.get("group") is not None:
            raise ParameterTypeError(
                t"{Parameter('group')} does not apply to counting. For a column of strata, pass "
                t"{Parameter('strata')}",
                "group",
                options["group"],
            )
        self.paths = [path for pattern in patterns for path in _expand_pattern(pattern)]
        self.notes: list[str] = []
        self.index_base: int | None = None
        self.read_options: dict[str, Any] = options | {"group": strata}
        if isinstance(options.get("classes"), Iterator):  # Every file iterates over it.
            self.read_options["classes"] = list(options["classes"])
        if len(self.paths) > 1 and any(_is_npz(path, options) for path in self.paths):
            raise ValueError(
                "Each .npz matrix needs a separate label file, so only one can be read. "
                "Convert the files to svmlight, which includes the labels"
            )
        seen = set()
        for path in self.paths:
            if (real_path := os.path.realpath(path)) in seen:
                raise ValueError(
                    f"{path!r} is listed twice, so would be counted twice. List it once"
                )
            seen.add(real_path)

    def __repr__(self) -> str:
        return f"<Files: {len(self.paths):,}, from {self.paths[0]!r}>"

    def accumulate_counts(self, rows: RowArguments, options: CountOptions) -> CountAccumulator:
        check_no_row_arguments(rows, "Files")
        sizes = {path: self._choose_chunk_size(path, options.memory_limit) for path in self.paths}
        accumulator = count_locally(FileBatches(sizes, self.read_options), options)
        record_file_notes(self, accumulator)
        return accumulator

    def _choose_chunk_size(self, path: str, memory_limit: int | None) -> int | None:
        """The bytes to read at a time, or None if the entire file fits in ``memory_limit``."""
        from fastig.io.chunks import STREAMED_FORMATS, detect_format

        format = detect_format(path, self.read_options.get("format"))
        if memory_limit is None or 2 * (byte_count := _estimate_read_memory(path)) <= memory_limit:
            return None
        if format not in STREAMED_FORMATS:
            raise ParameterError(
                t"{path!r} is not streamed, so needs a {Parameter('memory_limit')} of about "
                t"{2 * byte_count / 1e6:,.0f} MB. Raise the limit, split the file, or save it as "
                t"CSV, JSON Lines or svmlight, which are read in chunks",
                "memory_limit",
                memory_limit,
            )
        return min(memory_limit // (2 * _READ_MEMORY_FACTOR), _MAX_CHUNK_SIZE)


def _expand_pattern(pattern: str | os.PathLike[str]) -> list[str]:
    if not isinstance(pattern, str | os.PathLike):
        raise TypeError(
            f"Files takes paths or patterns, not {reprlib.repr(pattern)}. Unpack a list with *"
        )
    name = os.fsdecode(pattern)
    paths = [name] if os.path.exists(name) else sorted(glob.glob(name, recursive=True))
    if not paths:
        raise FileNotFoundError(f"No file matches {name!r}")
    return paths


def _is_npz(path: str, options: dict[str, Any]) -> bool:
    return options.get("format") == "npz" or path.lower().removesuffix(".gz").endswith(".npz")


def _estimate_read_memory(path: str) -> int:
    files = [os.path.join(parent, name) for parent, _, names in os.walk(path) for name in names]
    ratio = _COMPRESSION_RATIO if path.lower().endswith(_COMPRESSED_SUFFIXES) else 1
    return sum(map(os.path.getsize, files or [path])) * ratio * _READ_MEMORY_FACTOR
