"""Imports, threads, forks and memory. Most tests run in a subprocess."""

import os
import pickle
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastig
from fastig import _core
from fastig._validation.canonical import to_canonical_csr
from fastig._validation.matrix import check_matrix
from fastig._validation.parameters import resolve_thread_count
from support import matrices

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses fork or /proc")


def run_script(script):
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    command = [sys.executable, "-c", "import fastig\n" + textwrap.dedent(script)]
    environment = os.environ | {"PYTHONPATH": path}
    process = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert process.returncode == 0, process.stderr
    return process.stdout.split()


def test_ranking_imports_no_sklearn_pandas_or_matplotlib():
    assert not run_script("""
        import sys
        repr(fastig.rank([[1, 0], [0, 1]], ["a", "b"]))
        fastig.rank([[9, 0], [0, 9]], ["a", "b"], "lasso")
        reviews = fastig.datasets.make_reviews(200)
        fastig.rank(reviews.texts, reviews.ratings, k=5).vectorizer.transform(["fine"])
        print(*{"sklearn", "pandas", "matplotlib"} & set(sys.modules))
    """)


def test_every_public_name_exists():
    assert all(hasattr(fastig, name) for name in dir(fastig))


@linux_only
def test_a_forked_child_ranks_in_parallel():
    assert run_script("""
        import os
        from support import matrices
        X, y = matrices.make_large()
        expected = fastig.rank(X, y, n_jobs=2).indices
        if os.fork() == 0:
            same = (fastig.rank(X, y, n_jobs=2).indices == expected).all()
            print(same, len(os.listdir("/proc/self/task")) > 1, flush=True)
            os._exit(0)
        os.wait()
    """) == ["True", "True"]


@linux_only
def test_memory_scales_with_nnz_not_classes_times_columns():
    (megabytes,) = run_script("""
        import resource
        from support import matrices
        X, y = matrices.make_large(n_rows=30_000, n_columns=1_000_000, n_classes=5000, row_nnz=4)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for options in ({}, {"method": "bns"}, {"strategy": "round-robin"}, {"aggregate": "avg"}):
            repr(fastig.rank(X, y, k=100, n_jobs=2, **options))
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1024)
    """)
    assert int(megabytes) < 200


@linux_only
def test_a_failed_allocation_is_a_memory_error():
    assert run_script("""
        import resource
        from scipy import sparse
        X = sparse.csr_array(([1], [0], [0, 1, 1]), shape=(2, 2**31 - 1))
        fastig.rank([[1], [0]], [0, 1])
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30, in_use + 2**30))
        try:
            fastig.score(X, [0, 1])
        except MemoryError:
            print("rejected")
    """) == ["rejected"]


def test_concurrent_calls_give_equal_scores():
    X, y = matrices.make_large()
    expected = fastig.score(X, y)
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(lambda n_jobs: fastig.score(X, y, n_jobs=n_jobs), [1, 2, 3] * 4):
            assert_array_equal(scores, expected)


def select_columns(X, y):
    return check_matrix(X).take_columns(np.arange(0, X.shape[1], 2), 1, type(X)).data


@pytest.mark.parametrize(
    "compute",
    [fastig.score, select_columns, lambda X, y: to_canonical_csr(check_matrix(X)).data],
    ids=["score", "take_columns", "to_canonical_csr"],
)
def test_concurrent_modification_of_x_raises_at_most_a_value_error(compute):
    X, y = matrices.make_large(n_rows=8000)
    finished = threading.Event()

    def mutate_matrix():
        rng = np.random.default_rng(0)
        while not finished.is_set():
            for array in (X.indices, X.indptr, X.data):
                index = rng.integers(len(array) - 1)
                original, array[index] = array[index], rng.choice([-5, 2**31 - 1])
                finished.wait(0.001)
                array[index] = original
            finished.wait(0.02)

    expected, outcomes = compute(X, y), set()
    with ThreadPoolExecutor(1) as pool:
        mutation = pool.submit(mutate_matrix)
        try:
            for _ in range(100):
                try:
                    outcomes.add(bool(np.isfinite(compute(X, y)).all()))
                except ValueError:
                    outcomes.add("rejected")
        finally:
            finished.set()
    mutation.result()
    assert "rejected" in outcomes
    assert False not in outcomes
    assert_array_equal(compute(X, y), expected)


def test_a_panic_is_a_runtime_error_that_pickles():
    with pytest.raises(RuntimeError, match="internal error") as caught:
        _core.encode_bytes(np.zeros(4, np.uint8), 0)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_n_jobs_resolves_to_a_thread_count(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = resolve_thread_count(None)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [resolve_thread_count(n) for n in (None, -1, 3, -9999)] == [1, cores, 3, 1]
    for invalid in (0, 1.5, True):
        with pytest.raises((TypeError, ValueError), match="n_jobs"):
            resolve_thread_count(invalid)
