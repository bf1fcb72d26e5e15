"""A file being read: its options, its bytes and lines, and the messages about it."""

import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from string.templatelib import Template
from typing import Any, BinaryIO

from fastig._utils.errors import Message, Parameter
from fastig._utils.extras import import_extra
from fastig.io import _limits
from fastig.io.cells import STANDARD_INPUT, Cell, format_path
from fastig.io.label_counts import LabelCounts

_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK_SIZE = 2**20
#: The bytes that Python's objects add to a row.
ROW_OVERHEAD = 200


@dataclass
class Source:
    """A path with the options of ``read``, and the notes collected so far."""

    path: str
    text: list[str] | None = None
    label: list[str] | None = None
    group: list[str] | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    sheet: str | None = None
    #: Whether the file is read with its labels. Otherwise every row is kept.
    is_labeled: bool = True
    #: Without labels: the columns to copy, and whether the first row is a header (None detects it).
    keep: list[str] = field(default_factory=list)
    has_header: bool | None = None
    #: A regular file with the contents of ``path``, if that can be read only once.
    spool_path: str | None = None
    #: If set, the file is streamed in chunks of about this many bytes.
    chunk_size: int | None = None
    #: The labels to omit as stray. By default, they are inferred from the rows read so far.
    stray_labels: frozenset[str] | None = None
    label_counts: LabelCounts = field(default_factory=LabelCounts)
    #: The kinds of cell in several label columns, each with its first column, value and line.
    label_cell_kinds: dict[str, tuple[str, Cell, int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: The word before a row's number in a message: "line", "row" or "file".
    row_unit: str = "line"
    #: For each note about rows: its index in ``notes``, its row count and its first line.
    _row_notes: dict[str, tuple[int, int, int]] = field(default_factory=dict, init=False)

    @property
    def columns_by_role(self) -> dict[str, list[str]]:
        """The columns that the options name, by role."""
        options = {"text": self.text, "label": self.label, "group": self.group}
        return {role: names for role, names in options.items() if names is not None}

    @property
    def requested_columns(self) -> list[str]:
        """The columns that the options name, in any role."""
        return [name for names in self.columns_by_role.values() for name in names]

    @property
    def requested_names(self) -> list[str]:
        """The columns that the options give by name and not by number, ``keep`` included."""
        return [name for name in (*self.requested_columns, *self.keep) if not name.isdecimal()]

    def make_error(self, cause: Template | str, line: int | None = None) -> ValueError:
        """A one-line error that names the file and the line."""
        location = "" if line is None else f", {self.row_unit} {line}"
        # Paths and libraries' messages can contain line breaks and terminal escapes.
        return ValueError(Message(t"{format_path(self.path)}{location}: {cause}").escape())

    def add_note(self, note: Template | str) -> None:
        """Append ``note`` to ``notes``, unless it is a duplicate."""
        if (message := Message(note)) not in self.notes:
            self.notes.append(message)

    def add_override_note(self, choice: str, parameter: str) -> None:
        """Note a detected ``choice``, and the ``parameter`` that overrides it."""
        self.add_note(t"{choice}; the {Parameter(parameter)} option overrides it")

    def add_row_note(self, subject: str, lines: list[int]) -> None:
        """Note the count of the rows at ``lines``, if any, accumulated over all chunks."""
        if lines:
            index, count, line = self._row_notes.get(subject, (len(self.notes), 0, lines[0]))
            count += len(lines)
            self._row_notes[subject] = index, count, line
            location = f"{'first at ' if count > 1 else ''}{self.row_unit} {line}"
            self.notes[index : index + 1] = [f"{subject}: {count:,} ({location})"]

    def split_chunks[T](
        self, rows: Iterable[T], measure_size: Callable[[T], int]
    ) -> Iterator[list[T]]:
        """Split ``rows`` into at least one chunk, or exactly one if ``chunk_size`` is ``None``."""
        if self.chunk_size is None:
            yield list(rows)
            return
        chunk: list[T] = []
        byte_count = 0
        for row in rows:
            if byte_count >= self.chunk_size:
                yield chunk
                chunk, byte_count = [], 0
            chunk.append(row)
            byte_count += measure_size(row) + ROW_OVERHEAD
        yield chunk

    @contextmanager
    def _open_decompressed(self, file: BinaryIO) -> Iterator[Any]:
        is_compressed = file.read(2) == _GZIP_MAGIC
        file.seek(0)
        try:
            with gzip.open(file) if is_compressed else file as stream:
                yield stream
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise self.make_error(f"the gzip data is corrupt or truncated ({error})") from None

    def _open_file(self) -> BinaryIO:
        return open(self.spool_path or self.path, "rb")

    def _decompress(self, file: BinaryIO, output: BinaryIO) -> None:
        compressed_size = file.seek(0, os.SEEK_END)
        file.seek(0)
        with self._open_decompressed(file) as stream:
            while output.write(stream.read(_BLOCK_SIZE)):
                self.check_decompressed_size(output.tell(), compressed_size)

    @cached_property
    def data(self) -> bytes:
        """The file's bytes, decompressed if they are gzip."""
        path = self.spool_path or self.path
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
        if not data.startswith(_GZIP_MAGIC):
            return data
        buffer = io.BytesIO()
        self._decompress(io.BytesIO(data), buffer)
        return buffer.getvalue()

    def copy_data(self, path: Path) -> None:
        """Write ``data`` to ``path``, without loading it if the file is streamed."""
        if self.chunk_size is None:
            path.write_bytes(self.data)
            return
        with self._open_file() as file, path.open("wb") as output:
            self._decompress(file, output)

    def open_archive(self) -> io.BytesIO:
        """The bytes of a zip-based format, after a check of its decompressed size."""
        try:
            with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
                size = sum(member.file_size for member in archive.infolist())
        except zipfile.BadZipFile, NotImplementedError, UnicodeError:
            raise self.make_error(
                t"the file is corrupt, encrypted or of another format; "
                t"set the {Parameter('format')} option"
            ) from None
        self.check_decompressed_size(size, len(self.data))
        return io.BytesIO(self.data)

    def check_decompressed_size(self, size: int, compressed_size: int) -> None:
        """Reject a decompression bomb."""
        limit = max(_limits.MAX_DECOMPRESSED_BYTES, _limits.MAX_COMPRESSION_RATIO * compressed_size)
        if size > limit:
            raise self.make_error(
                f"the decompressed size exceeds the limit of {limit:,} bytes; save it uncompressed"
            )

    @cached_property
    def codec(self) -> str:
        """``encoding`` if it is set, or else the encoding that chardet detects in the file."""
        if self.encoding is not None or (self.chunk_size is not None and self.is_labeled):
            return self.encoding or "utf-8"
        sample = self.data if self.chunk_size is None else self._read_encoding_sample()
        chardet = import_extra("chardet", "cli")
        detected: str | None = chardet.detect(
            sample,
            max_bytes=len(sample) + 1,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=True,
            no_match_encoding=None,
        )["encoding"]
        if detected is None:
            raise self.make_error(
                t"no text encoding was detected; "
                t"set the {Parameter('encoding')} or {Parameter('format')} option"
            )
        if not (detected.lower().startswith("utf") or sample.isascii()):
            self.add_override_note(f"Guessed the encoding {detected}", "encoding")
        return detected

    def _read_encoding_sample(self) -> bytes:
        """The first block of lines that is not ASCII, or else the first block."""
        with self._open_file() as file, self._open_decompressed(file) as stream:

            def read_block() -> bytes:
                return bytes(stream.read(_BLOCK_SIZE) + stream.readline(_BLOCK_SIZE))

            first = read_block()
            blocks = chain([first], iter(read_block, b""))
            return next((block for block in blocks if not block.isascii()), first)

    def read_lines(self) -> Iterator[str]:
        """The decoded lines, without a byte-order mark. Every line end becomes a line feed."""
        is_streamed, limit, line_count = self.chunk_size is not None, _limits.MAX_FIELD_LENGTH, 0
        with (
            self._open_file() if is_streamed else io.BytesIO(self.data) as file,
            self._open_decompressed(file) as decompressed,
            io.TextIOWrapper(decompressed, self.codec) as stream,
        ):
            try:
                while line := stream.readline(limit if is_streamed else -1):
                    if len(line) >= limit and is_streamed:
                        cause = f"the line is longer than the limit of {limit:,} characters"
                        raise self.make_error(cause, line_count + 1)
                    yield line if line_count else line.removeprefix("\ufeff")
                    line_count += 1
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    valid_prefix = error.object[: error.start].decode(self.codec, "replace")
                    line_count += valid_prefix.count("\n")
                raise self.make_error(
                    t"the text is not valid {self.codec}; set the {Parameter('encoding')} option",
                    line_count + 1,
                ) from None

    def create_sibling(self, path: str | os.PathLike[str]) -> Source:
        """A source for another file of the same data set. It shares ``encoding`` and ``notes``."""
        return Source(os.fspath(path), encoding=self.encoding, notes=self.notes)
