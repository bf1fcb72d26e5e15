"""The Rust crate, with Rust's own allocator, against the scipy recipe and the Python call."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

import fastig
import inputs
import recipes
from timing import format_duration, format_ratio, report_row, time_interleaved

K = 2500


@pytest.fixture(scope="module")
def executable_path():
    command = "cargo bench --locked -p fastig-core --bench rank --no-run --message-format json"
    output = subprocess.check_output(command.split(), cwd=Path(__file__).parents[1], text=True)
    return next(filter(None, (json.loads(line).get("executable") for line in output.splitlines())))


@pytest.mark.parametrize("name", ["small", "wide", "large", "clothing"])
def test_rank(benchmark, executable_path, name, tmp_path):
    X, y = inputs.load_matrix(name)
    for array in ("indptr", "indices", "data"):
        getattr(X, array).tofile(tmp_path / array)
    codes = np.unique(y, return_inverse=True)[1].astype(np.uint32)
    codes.tofile(tmp_path / "codes")

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([executable_path, tmp_path], **pipes) as crate:

        def rank_with_crate():
            print("mig", file=crate.stdin, flush=True)
            return float(crate.stdout.readline())

        baselines = {
            "python": lambda: fastig.rank(X, codes, k=K),
            "recipe": lambda: recipes.rank(X, codes, "mig", K),
        }
        assert rank_with_crate() == pytest.approx(baselines["recipe"]()[1].sum())
        times = time_interleaved(
            benchmark, rank_with_crate, baselines, rounds=41 if name == "small" else 11
        )
    row = {
        "input": name,
        "crate": format_duration(times["fastig"]),
        "vs recipe": format_ratio(times["recipe"] / times["fastig"], 1),
        "Python call": format_duration(times["python"]),
    }
    report_row(f"count and the top {K} by mig, in a Rust program behind a pipe", row)
