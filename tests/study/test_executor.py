"""Executors: threads, worker processes, joblib backends, failures and interruption."""

import os
import signal
import subprocess
import sys
import threading
import time

import joblib
import numpy as np
import psutil
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.svm import LinearSVC

import fastig
from fastig.evaluation import processes
from fastig.models import LinearSVM
from support.clusters import start_local_cluster
from support.plain_study import get_untimed_rows

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def make_callback_classifier(action):
    """A classifier that calls ``action`` in ``fit``. A local class is pickled by value."""

    class CallbackClassifier(DummyClassifier):
        def fit(self, X, y):
            action()
            return super().fit(X, y)

    return CallbackClassifier()


def run_mixed_study(X, y, **options):
    classifiers = ["svm", "paper", LinearSVC(dual=True, tol=0.5)]
    sampling = ["none", "under"]
    return fastig.compare(
        X, y, "mig", k=30, cv=2, sampling=sampling, classifier=classifiers, **options
    )


@pytest.fixture(scope="module")
def expected(X, y):
    with joblib.parallel_config("sequential"):
        return get_untimed_rows(run_mixed_study(X, y))


@pytest.mark.parametrize("n_jobs", [1, 2, 3])
def test_results_do_not_depend_on_n_jobs(X, y, expected, n_jobs):
    assert get_untimed_rows(run_mixed_study(X, y, n_jobs=n_jobs)) == expected


def test_results_are_the_same_on_threads(X, y, expected):
    with joblib.parallel_config("threading", n_jobs=3):
        assert get_untimed_rows(run_mixed_study(X, y)) == expected
        with pytest.raises(ValueError, match="time_limit needs fastig's own workers"):
            run_mixed_study(X, y, time_limit=5)


def collect_worker_pids(X, y, directory, **options):
    directory.mkdir()
    classifier = make_callback_classifier(lambda: (directory / str(os.getpid())).touch())
    fastig.compare(X, y, "mig", k=5, cv=2, classifier=classifier, **options)
    return {int(path.name) for path in directory.iterdir()}


def test_fits_run_on_a_dask_cluster(X, y, expected, tmp_path):
    with start_local_cluster() as client, joblib.parallel_config("dask"):
        assert get_untimed_rows(run_mixed_study(X, y)) == expected
        used = collect_worker_pids(X, y, tmp_path / "used")
        assert used
        assert used <= set(client.run(os.getpid).values())


def test_workers_are_reused_and_one_that_died_idle_is_replaced(X, y, tmp_path):
    [worker] = collect_worker_pids(X, y, tmp_path / "first", n_jobs=1)
    assert worker != os.getpid()
    assert collect_worker_pids(X, y, tmp_path / "second", n_jobs=1) == {worker}
    psutil.Process(worker).kill()
    assert len(collect_worker_pids(X, y, tmp_path / "third", n_jobs=1) - {worker}) == 1


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: sys.exit(3), "SystemExit"),
        (lambda: os._exit(3), "TerminatedWorkerError"),
        (lambda: time.sleep(600), "exceeded time_limit=2"),
    ],
    ids=["error", "exit", "crash", "endless"],
)
def test_a_failed_fit_affects_only_its_cell(X, y, action, error):
    options = {"k": 30, "cv": "2:1", "n_jobs": 2}
    classifiers = {"bad": make_callback_classifier(action), "svm": "svm"}
    with pytest.warns(UserWarning, match=f"2 of 5 results failed.*{error}"):
        study = fastig.compare(X, y, "mig", classifier=classifiers, time_limit=2, **options)
    rows = [row for row in get_untimed_rows(study) if row["error"] is None]
    assert rows == get_untimed_rows(fastig.compare(X, y, "mig", **options))
    assert study.decide().cells == [study.cell("mig", classifier="svm")]
    with pytest.raises(ValueError, match=error):
        study.mcnemar(study.cell("mig", classifier="bad"), "majority")


def test_a_selector_error_or_timeout_affects_only_its_cell(X, y):
    methods = {
        "endless": SelectKBest(lambda X, y: time.sleep(600)),
        "broken": SelectKBest(lambda X, y: 1 / 0),
        "svm": "svm",
    }
    with pytest.warns(UserWarning, match="2 of 5 results failed.*time_limit"):
        study = fastig.compare(X, y, methods, k=9, cv="2:1", time_limit=2, n_jobs=1)
    assert [cell.method for cell in study.selections] == ["svm"]


SCRIPT = """
import os, pathlib, time
from sklearn.naive_bayes import MultinomialNB
import fastig

class Stalling(MultinomialNB):
    def fit(self, X, y):
        if X.shape[1] == 5 and not os.path.exists("resumed"):
            pathlib.Path(f"{os.getpid()}.stalled").touch()
            time.sleep(600)
        return super().fit(X, y)

reviews = fastig.datasets.make_reviews(400)
options = {"k": [5, 20], "cv": "2:1", "classifier": Stalling(), "n_jobs": 1}
study = fastig.compare(reviews.texts, reviews.ratings, "mig", output="study.jsonl", **options)
fresh = fastig.compare(reviews.texts, reviews.ratings, "mig", **options)
assert [row["recall"] for row in study.rows] == [row["recall"] for row in fresh.rows]
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_study_leaves_no_fit_running_and_resumes(tmp_path, name):
    command, path = [sys.executable, "-c", SCRIPT], tmp_path / "study.jsonl"
    # A shell's background jobs inherit an ignored SIGINT.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen(
        [*command[:2], listen + SCRIPT], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            [marker] = wait_until(lambda: list(tmp_path.glob("*.stalled")))
            worker = psutil.Process(int(marker.stem))
            wait_until(lambda: path.read_text().count("\n") == 4)
            process.send_signal(getattr(signal, name))
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert errors.endswith("KeyboardInterrupt\n") == (name == "SIGINT")
    wait_until(lambda: has_exited(worker))
    kept = path.read_text()
    assert "1 results are missing" in fastig.Study.load(path).summary()

    if name == "SIGKILL":
        path.write_text(kept + '{"cell":["mig",5')
        (tmp_path / "resumed").touch()
        subprocess.run(command, cwd=tmp_path, check=True)
        assert path.read_text().startswith(kept)
        assert len(fastig.Study.load(path).ranked) == 4


def test_earlier_folds_are_saved(X, y, tmp_path):
    calls, path = [], tmp_path / "study.jsonl"

    def score_until_interrupted(X, y):
        calls.append(None)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return X.sum(axis=0)

    with pytest.raises(KeyboardInterrupt):
        fastig.compare(
            X, y, ["mig", SelectKBest(score_until_interrupted)], k=5, output=path, n_jobs=1
        )
    folds = [row["fold"] for row in fastig.Study.load(path).rows if row["method"] != "majority"]
    assert sorted(folds) == sorted([0, 1, 2, 3] * 3 + [4, 4])


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_native_fits_start_no_process(X, y, monkeypatch, n_jobs):
    monkeypatch.delattr(processes.Worker, "run")
    classifiers = ["svm", "svm-unweighted", "paper", "lasso", "naive-bayes", LinearSVM(0.1)]
    study = fastig.compare(
        X, y, ["svm", "lasso"], k=5, cv=2, classifier=classifiers, time_limit=60, n_jobs=n_jobs
    )
    assert [row["error"] for row in study.rows] == [None] * 2 * (1 + 3 * len(classifiers))


def make_slow_problem():
    """Random labels and a large C: the Crammer-Singer solver needs minutes."""
    rng = np.random.default_rng(0)
    model = LinearSVM(1e4, multi_class="crammer_singer", tol=1e-12)
    return rng.poisson(1, (20_000, 100)), rng.integers(20, size=20_000), model


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_time_limit_stops_a_native_fit(n_jobs):
    X, y, model = make_slow_problem()
    options = {"k": 50, "cv": "2:1", "time_limit": 0.2, "n_jobs": n_jobs}
    with pytest.warns(UserWarning, match="2 of 5 results failed.*exceeded time_limit=0.2"):
        fastig.compare(X, y, "mig", classifier=[model, "naive-bayes"], **options)


def test_an_interrupted_study_stops_its_threads():
    X, y, model = make_slow_problem()
    threads = set(threading.enumerate())

    def interrupt(X, y):
        wait_until(lambda: set(threading.enumerate()) - threads)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fastig.compare(X, y, ["mig", SelectKBest(interrupt)], k=50, classifier=model, n_jobs=2)
    assert set(threading.enumerate()) <= threads
