"""The greedy methods against praznik and fast-select, and against scikit-learn's chi2."""

import shutil
import subprocess
from functools import cache, partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_selection import chi2

import fastig
import inputs
from fastig._validation.parameters import resolve_thread_count
from memory import measure_peak_memory
from timing import format_duration, format_ratio, report_row, time_interleaved

K = 500
#: The rows of the dense slice, and the number of features selected from it.
ROWS, SLICE_K = 10_000, 100
#: Its columns, by baseline. fast-select compares all pairs of columns, so 2,000 would take minutes.
COLUMNS = {"praznik": 2000, "fast-select": 500}
#: The target on large: the maximum time of each method, as a multiple of ``chi2``.
MAX_CHI2_RATIOS = {"cmim": 1, "forward": 1, "mrmr": 10, "jmi": 10}

# Loads the slice as factors, then answers each method's name with the selected columns.
PRAZNIK = """
arguments <- commandArgs(TRUE)
sizes <- as.integer(arguments[-1])
cells <- matrix(readBin(arguments[1], "integer", file.size(arguments[1]), size = 1), sizes[1])
columns <- lapply(seq_len(ncol(cells)), function(column) factor(cells[, column]))
y <- columns[[1]]
X <- data.frame(setNames(columns[-1], seq_along(columns[-1])))
requests <- file("stdin", "r")
while (length(name <- readLines(requests, 1))) {
    select <- getExportedValue("praznik", name)
    cat(select(X, y, k = sizes[2], threads = sizes[3])$selection - 1, "\\n")
    flush(stdout())
}
"""


@cache
def load_dense_slice(baseline):
    """The presence of the most frequent columns in the first rows of large, and the classes."""
    X, y = inputs.load_matrix("large")
    X, y = X[:ROWS], np.unique(y[:ROWS], return_inverse=True)[1]
    frequent = np.sort(fastig.rank(X, y, "df", k=COLUMNS[baseline]).indices)
    return (X[:, frequent].toarray() > 0).astype(np.int8), y


@pytest.fixture(scope="module")
def praznik(tmp_path_factory):
    """A function from a method to praznik's selection. R's start-up is not timed."""
    if not shutil.which("Rscript"):
        pytest.skip("Rscript is not on PATH: install R and its package praznik")
    if subprocess.run(["Rscript", "-e", "library(praznik)"], capture_output=True).returncode:
        pytest.skip("R lacks the package praznik")
    X, y = load_dense_slice("praznik")
    directory = tmp_path_factory.mktemp("praznik")
    np.vstack([y, X.T]).astype(np.int8).tofile(directory / "cells")
    (directory / "serve.R").write_text(PRAZNIK)
    command = [
        "Rscript",
        "serve.R",
        "cells",
        *map(str, [len(y), SLICE_K, resolve_thread_count(None)]),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=directory, text=True, **pipes) as process:

        def select_features(method):
            print(method.upper(), file=process.stdin, flush=True)
            return np.array(process.stdout.readline().split(), int)

        yield select_features


def benchmark_dense_slice(benchmark, method, name, baseline):
    X, y = load_dense_slice(name)

    def rank_with_fastig():
        return fastig.rank(X, y, method, k=SLICE_K).indices

    assert_array_equal(rank_with_fastig(), baseline())
    times = time_interleaved(benchmark, rank_with_fastig, {name: baseline}, rounds=7)
    row = {
        "method": method,
        "baseline": name,
        "slice": f"{ROWS:,} x {COLUMNS[name]:,}",
        "fastig": format_duration(times["fastig"]),
        "baseline time": format_duration(times[name]),
        "speed-up": format_ratio(times[name] / times["fastig"], 5 if method == "cmim" else 20),
    }
    report_row(f"the same {SLICE_K} features from a dense slice of large", row)


@pytest.mark.parametrize("method", ["mrmr", "jmi", "cmim"])
def test_against_praznik(benchmark, praznik, method):
    benchmark_dense_slice(benchmark, method, "praznik", lambda: praznik(method))


def test_against_fast_select(benchmark):
    baseline = pytest.importorskip("fast_select").mRMR(SLICE_K, backend="cpu")
    X, y = load_dense_slice("fast-select")
    benchmark_dense_slice(
        benchmark, "mrmr", "fast-select", lambda: baseline.fit(X, y).top_features_
    )


@pytest.mark.parametrize("method", MAX_CHI2_RATIOS)
@pytest.mark.parametrize("name", ["large", "wide"])
def test_all_columns(benchmark, name, method):
    X, y = inputs.load_matrix(name)
    X_copy = X.copy()
    rank_with_fastig = partial(fastig.rank, X, y, method, k=K)
    baselines = {"chi2": lambda: chi2(X_copy, y)}
    times = time_interleaved(benchmark, rank_with_fastig, baselines, rounds=3)
    setup = f"import fastig, inputs; X, y = inputs.load_matrix({name!r}); fastig.rank"
    _, extra, _ = measure_peak_memory(setup, f"fastig.rank(X, y, {method!r}, k={K})")
    max_ratio = MAX_CHI2_RATIOS[method] if name == "large" else None
    row = {
        "input": name,
        "method": method,
        "fastig": format_duration(times["fastig"]),
        "times scikit-learn's chi2": format_ratio(
            times["fastig"] / times["chi2"], max_ratio, at_most=True
        ),
        "extra memory": f"{extra / 1e6:.0f} MB",
        "of the matrix's": format_ratio(extra / (X.data.nbytes + X.indices.nbytes)),
    }
    report_row(f"greedy methods on all columns, k={K}", row)


@pytest.mark.parametrize("method", MAX_CHI2_RATIOS)
def test_memory_scales_at_most_linearly(method):
    def measure_extra_memory(n_rows, k):
        setup = f"""
            import fastig, inputs
            X, y = inputs.load_matrix("large")
            X, y, rank = X[:{n_rows}], y[:{n_rows}], fastig.rank
        """
        return measure_peak_memory(setup, f"rank(X, y, {method!r}, k={k})")[1]

    base = measure_extra_memory(12_500, K // 4)
    row = {
        "method": method,
        f"12,500 rows, k={K // 4}": f"{base / 1e6:.0f} MB",
        "4 times the rows": format_ratio(
            measure_extra_memory(50_000, K // 4) / base, 4, at_most=True
        ),
        "4 times k": format_ratio(measure_extra_memory(12_500, K) / base, 4, at_most=True),
    }
    report_row("extra memory of the greedy methods on large", row)
