"""Atomic writes, and checks that an output path's suffix matches its format."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_SUFFIXES = {
    *(".arff", ".csv", ".json", ".jsonl", ".npz", ".ods", ".parquet", ".tsv", ".xls", ".xlsx"),
    *(".docx", ".gz", ".htm", ".html", ".pdf", ".png", ".svg", ".zip"),
}


def check_suffix(path: str | os.PathLike[str], contents: str, *allowed: str) -> None:
    """Reject a ``path`` with the suffix of a well-known format that is not in ``allowed``."""
    name = Path(Path(path).name.lower())
    suffix = (Path(name.stem) if name.suffix == ".gz" and ".gz" in allowed else name).suffix
    if suffix in _SUFFIXES.difference(allowed):
        raise ValueError(
            f"{path} would be written as {contents}, which does not match {suffix}; use the suffix "
            + " or ".join(allowed)
        )


def check_report_path(path: str | os.PathLike[str]) -> None:
    """:func:`check_suffix` for a study's report."""
    check_suffix(path, "a web page", ".html", ".htm")


@contextmanager
def attribute_errors_to(path: str | os.PathLike[str], *aliases: Path) -> Iterator[None]:
    """Set ``path`` as the filename of an ``OSError`` that has none, or has one of ``aliases``."""
    try:
        yield
    except OSError as error:
        if error.errno is None or error.filename not in (None, *map(str, aliases)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces ``path`` once the block has succeeded."""
    if os.path.exists(path) and not os.path.isfile(path):
        # A pipe or a device must not be replaced; a directory fails to open, under its own path.
        with attribute_errors_to(path), open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: directory {target.parent} does not exist")
    temporary_path = target.with_name(f".{os.urandom(8).hex()}.part")
    with attribute_errors_to(path, temporary_path, target):
        try:
            with temporary_path.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, temporary_path)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)
