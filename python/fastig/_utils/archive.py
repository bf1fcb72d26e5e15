"""The container of count and model files: a zip of flat ``.npy`` arrays, one a JSON header."""

import io
import json
import os
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig._utils.files import atomic_write

#: An upper bound of the bytes that precede the values in a ``.npy`` file.
_MAX_PREFIX_BYTES = 1024


class ArrayReader:
    """The arrays of an archive by name. Unlike ``np.load``, it trusts no declared size."""

    def __init__(self, archive: zipfile.ZipFile, file_size: int) -> None:
        self._archive = archive
        self._members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
        if any(info.compress_size > file_size for info in self._members.values()):
            raise ValueError(f"an array's declared size exceeds the file's {file_size} bytes")

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.read(name, None)

    def read(self, name: str, max_bytes: int | None) -> NDArray[Any]:
        """Return an array. One that exceeds ``max_bytes`` is rejected before it is decompressed."""
        member = self._members[name]
        if max_bytes is not None and member.file_size > max_bytes + _MAX_PREFIX_BYTES:
            raise ValueError(
                f"{name} has {member.file_size:,} bytes, which exceeds the limit of {max_bytes:,}"
            )
        # zipfile does not bound the output of the other methods.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} has the unsupported compression {member.compress_type}")
        # Reading the entire member verifies its CRC before anything in it is parsed.
        with self._archive.open(member) as file:
            content = file.read(member.file_size)
        stream = io.BytesIO(content)
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        array = np.frombuffer(content, dtype, offset=stream.tell())
        if shape != array.shape:
            raise ValueError(f"{name} declares shape {shape} but has {len(array)} values")
        return array


@dataclass(frozen=True)
class ArchiveFormat:
    """One kind of file, which the public class ``owner`` saves."""

    owner: str
    version: int
    is_compressed: bool = False
    max_header_bytes: int | None = None

    def write(
        self, path: str | os.PathLike[str], header: dict[str, Any], arrays: Mapping[str, Any]
    ) -> None:
        """Write a file atomically."""
        header = {"format": f"fastig.{self.owner}", "version": self.version} | header
        content = json.dumps(header).encode()
        if self.max_header_bytes is not None and len(content) > self.max_header_bytes:
            raise ValueError(
                f"The header would have {len(content):,} bytes, which exceeds the limit of "
                f"{self.max_header_bytes:,}. Use fewer features"
            )
        save = np.savez_compressed if self.is_compressed else np.savez
        with atomic_write(path) as file:
            save(file, header=np.frombuffer(content, np.uint8), **arrays)

    def read[T](
        self, path: str | os.PathLike[str], restore: Callable[[dict[str, Any], ArrayReader], T]
    ) -> T:
        """Return ``restore(header, arrays)``. Any error in the contents becomes a ValueError."""
        with open(path, "rb") as file:
            try:
                with zipfile.ZipFile(file) as archive:
                    arrays = ArrayReader(archive, os.fstat(file.fileno()).st_size)
                    header = json.loads(arrays.read("header", self.max_header_bytes).tobytes())
                    if header["format"] != f"fastig.{self.owner}":
                        raise ValueError(f"the header's format is {header['format']!r:.60}")
                    if header["version"] == self.version:
                        return restore(header, arrays)
                    if not isinstance(header["version"], int) or header["version"] < self.version:
                        raise _make_header_error(header, "version")
            except MemoryError:
                raise
            except Exception as error:  # zipfile, zlib, json and numpy raise a dozen types
                cause = f"missing key {error}" if isinstance(error, KeyError) else error
                raise ValueError(
                    f"{path} was not written by {self.owner}.save, or is damaged: {cause}"
                ) from None
        raise ValueError(
            f"{path} has format version {header['version']!r}, and this fastig reads "
            f"{self.version}. Upgrade fastig"
        )


def check_header_types(header: Mapping[str, Any], types: Mapping[str, Any]) -> None:
    """Reject a ``header`` in which a key of ``types`` has a value of another type."""
    for key, kind in types.items():
        if not isinstance(header[key], kind):
            raise _make_header_error(header, key)


def _make_header_error(header: Mapping[str, Any], key: str) -> ValueError:
    return ValueError(f"the header has an invalid {key}: {header[key]!r:.60}")
