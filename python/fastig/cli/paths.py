"""Checks of a command's paths, which run before any work."""

import os
from collections.abc import Iterable
from pathlib import Path

from fastig.cli.arguments import get_word_list_paths
from fastig.cli.sections import Options
from fastig.io.cells import STANDARD_INPUT, format_path


def is_single_path(paths: tuple[str, ...]) -> bool:
    """Whether ``paths`` is one path and not a glob pattern. A file name may contain ``[``."""
    return len(paths) == 1 and (os.path.exists(paths[0]) or not set("*?[") & set(paths[0]))


def find_option_paths(column_options: Options, text_options: Options) -> list[str]:
    """The input files that the options name. For a ``.npz`` matrix, each column is a file."""
    columns = [column_options[name] for name in ("group", "strata") if name in column_options]
    columns += column_options.get("label", [])
    return [*filter(os.path.isfile, columns), *get_word_list_paths(text_options).values()]


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str]) -> None:
    """Reject an output path that is not writable, is repeated, or would overwrite an input."""
    input_stats = {path: os.stat(0 if path == STANDARD_INPUT else path) for path in inputs}
    targets = set()
    for output in (output for output in outputs if output is not None):
        target = Path(os.path.realpath(output))
        if target.is_dir() or not target.parent.is_dir():
            raise ValueError(f"Cannot write {output!r}: name a file in a directory that exists")
        is_stream = os.path.exists(output) and not os.path.isfile(output)
        if not is_stream and not os.access(target.parent, os.W_OK):
            raise ValueError(f"Cannot write {output!r}: its directory is not writable")
        if target in targets:
            raise ValueError(f"Two results would be written to {output}; choose other names")
        targets.add(target)
        for ancestor in filter(Path.exists, [target, *target.parents]):
            for path, stat in input_stats.items():
                if os.path.samestat(stat, ancestor.stat()):
                    raise ValueError(
                        f"Writing {output} would change the input {format_path(path)}; "
                        "choose another name"
                    )
