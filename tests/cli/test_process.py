"""Imports, pipes and encodings, which need a subprocess."""

import json
import os
import subprocess
import sys

import pytest

FASTIG = [sys.executable, "-m", "fastig"]


@pytest.fixture
def csv_path(reviews, tmp_path):
    return tmp_path / "reviews.csv"


def run_process(command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def get_imported_modules(*arguments):
    process = run_process([sys.executable, "-X", "importtime", "-m", "fastig", *arguments])
    assert process.returncode == 0
    return {
        line.rpartition("|")[2].strip().partition(".")[0] for line in process.stderr.splitlines()
    }


@pytest.mark.parametrize("arguments", [["--help"], ["rank", "--help"]])
def test_help_does_not_import_numpy(arguments):
    assert get_imported_modules(*arguments) & {"click", "numpy", "rich"} == {"click"}


def test_rank_does_not_import_sklearn_pandas_or_matplotlib(csv_path):
    assert get_imported_modules("rank", csv_path) & {
        "numpy",
        "sklearn",
        "pandas",
        "matplotlib",
    } == {"numpy"}


def test_predict_does_not_import_sklearn_pandas_or_matplotlib(run_cli, csv_path):
    assert run_cli("train reviews.csv --folds 0 -o model.fastig").status == 0
    modules = get_imported_modules("predict", "model.fastig", csv_path)
    assert modules & {"numpy", "sklearn", "pandas", "matplotlib"} == {"numpy"}


def test_a_missing_extra_prints_the_install_command():
    process = run_process(
        [sys.executable, "-c", "import sys, fastig.cli as c; sys.modules['click'] = None; c.main()"]
    )
    assert (process.returncode, process.stderr.count("\n")) == (1, 1)
    assert 'pip install ".[cli]"' in process.stderr


def test_standard_input_is_read_and_not_overwritten(csv_path):
    with csv_path.open() as file:
        process = run_process([*FASTIG, "rank", "-", "-k", "3", "--format", "json"], stdin=file)
        assert len(json.loads(process.stdout)) == 3
        assert (
            "would change" in run_process([*FASTIG, "rank", "-", "-o", csv_path], stdin=file).stderr
        )


@pytest.mark.parametrize("format", ["table", "csv"])
def test_a_closed_pipe_is_silent(csv_path, format):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*FASTIG, "rank", csv_path, "--text=Review", "--label=Stars", "--format", format]
    process = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert "400 rows" in process.stderr
    assert process.stderr.count("\n") == 1


def test_unencodable_features_are_escaped(write_csv, tmp_path):
    write_csv("a.csv", [("text", "label"), *[("хорошо", 1), ("плохо", 0)] * 4])
    process = run_process(
        [*FASTIG, "rank", tmp_path / "a.csv"], env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert process.returncode == 0
    assert "плохо".encode("ascii", "backslashreplace").decode() in process.stdout
