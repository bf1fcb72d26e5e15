"""Shared helpers of the reproductions: argument parsing, corpus loading and Markdown tables."""

import argparse
import gzip
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def make_argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data_directory", type=Path, help="the directory of <corpus>.jsonl.gz files"
    )
    parser.add_argument("--jobs", type=int, help="threads and processes; by default, all cores")
    return parser


def read_corpus(data_directory: Path, name: str) -> list[dict[str, Any]]:
    with gzip.open(data_directory / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def print_table(title: str, heading: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n{title}\n")
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
