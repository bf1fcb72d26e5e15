import csv
import json
from typing import NamedTuple

import pytest

import fastig
from fastig.cli.app import run_command


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The error line of a failed command."""
        *notes, last = self.err.splitlines()
        assert (self.status != 0, self.out) == (True, "")
        assert last.startswith("Error: ")
        assert not any("Error" in note for note in notes)
        return last


@pytest.fixture
def run_cli(capsys, tmp_path, monkeypatch):
    """Run a command in an empty directory. The first argument is split at spaces."""
    monkeypatch.chdir(tmp_path)

    def invoke_command(arguments, *extra_arguments):
        return Result(
            run_command([*arguments.split(), *map(str, extra_arguments)]), *capsys.readouterr()
        )

    return invoke_command


@pytest.fixture
def write_csv(tmp_path):
    def write_rows(name, rows):
        with open(tmp_path / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)

    return write_rows


@pytest.fixture
def reviews(write_csv):
    """Reviews that are also saved as reviews.csv."""
    dataset = fastig.datasets.make_reviews(400)
    rows = zip(dataset.texts, dataset.ratings, strict=True)
    write_csv("reviews.csv", [("Review", "Stars"), *rows])
    return dataset
