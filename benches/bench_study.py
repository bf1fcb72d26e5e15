"""A whole study from text, against a careful scikit-learn script and ``GridSearchCV``."""

import os
import pickle
import subprocess
import sys
from functools import partial

import pytest

import study_baselines
from support import corpora
from timing import format_duration, format_ratio, report_row, time_interleaved

#: Name: corpus, rows sampled, methods, sizes, folds.
STUDIES = {
    "sms": ("sms_spam", None, ["mig", "chi2"], [500, 2500], 5),
    "clothing": ("womens_clothing", None, ["mig", "chi2", "dfs"], [500, 2500], 4),
    "hotels": ("tripadvisor_hotels", 10_000, ["mig", "chi2", "dfs"], [500, 2500], 2),
    "newsgroups": ("20newsgroups_bydate", 5000, ["mig", "chi2"], [500, 2500], 2),
    "tiny": ("womens_clothing", 500, ["mig", "chi2"], [100, 500], 3),
    "small": ("womens_clothing", 4000, ["mig", "chi2", "dfs"], [500, 2500], 4),
}


def load_arguments(name):
    corpus, rows, *design = STUDIES[name]
    return (*corpora.load_labeled_texts(corpus, rows), *design)


def format_title(name):
    _, y, methods, sizes, folds = load_arguments(name)
    return f"{name}: {len(y):,} texts, {(len(methods) * len(sizes) + 1) * folds} fits"


def time_study(benchmark, name, baseline, *, rounds, **options):
    """The median seconds of fastig and of ``baseline``, which must give the same scores."""
    study_arguments, results = load_arguments(name), {}

    def run_study(study):
        results[study] = study(*study_arguments, **options)

    # Both sides keep their workers between studies. Their start-up is timed in the last test.
    for study in (study_baselines.run_fastig, baseline):
        study(*load_arguments("tiny"), fitting=False)
    seconds = time_interleaved(
        benchmark,
        partial(run_study, study_baselines.run_fastig),
        {"baseline": partial(run_study, baseline)},
        rounds=rounds,
        time_budget=20,
    )
    # Rounding may break a tie at rank k differently.
    assert results[study_baselines.run_fastig] == pytest.approx(results[baseline], abs=0.003)
    return seconds["fastig"], seconds["baseline"]


def format_row(name, fastig_seconds, baseline_name, baseline_seconds, target):
    times = {
        "fastig": format_duration(fastig_seconds),
        baseline_name: format_duration(baseline_seconds),
    }
    return {
        "study": format_title(name),
        **times,
        "ratio": format_ratio(baseline_seconds / fastig_seconds, target),
    }


@pytest.mark.parametrize("name", ["sms", "clothing", "hotels", "newsgroups"])
def test_the_whole_study(benchmark, name):
    fastig_seconds, baseline_seconds = time_study(
        benchmark, name, study_baselines.run_script, rounds=3
    )
    target = 12 if len(load_arguments(name)[1]) >= 10_000 else 2
    report_row("Studies", format_row(name, fastig_seconds, "script", baseline_seconds, target))


@pytest.mark.parametrize("name", ["clothing", "hotels"])
def test_outside_the_fits(benchmark, name):
    fastig_seconds, baseline_seconds = time_study(
        benchmark, name, study_baselines.run_script, rounds=3, fitting=False
    )
    report_row(
        "Studies with a classifier that does nothing",
        format_row(name, fastig_seconds, "script", baseline_seconds, 10),
    )


@pytest.mark.parametrize("name", ["sms", "hotels"])
def test_grid_search(benchmark, name):
    fastig_seconds, baseline_seconds = time_study(
        benchmark, name, study_baselines.run_grid_search, rounds=5
    )
    report_row(
        "Studies against a grid search",
        format_row(name, fastig_seconds, "GridSearchCV", baseline_seconds, 10),
    )


@pytest.mark.parametrize("name", ["tiny", "small"])
def test_a_first_study_in_a_new_process(benchmark, name, tmp_path):
    """Imports and the start of workers count. The script is timed with and without workers."""
    path = tmp_path / "study.pickle"
    path.write_bytes(pickle.dumps(load_arguments(name)))
    program = (
        "import pickle, sys, study_baselines as p; a = pickle.load(open(sys.argv[1], 'rb')); p.{}"
    )

    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}

    def make_command_runner(call):
        command = [sys.executable, "-c", program.format(call), path]
        return partial(subprocess.run, command, check=True, env=environment)

    baselines = {
        jobs: make_command_runner(f"run_script(*a, n_jobs={jobs})") for jobs in ("1", "-1")
    }
    seconds = time_interleaved(
        benchmark, make_command_runner("run_fastig(*a)"), baselines, rounds=11, time_budget=100
    )
    fastig_seconds = seconds.pop("fastig")
    report_row(
        "Small studies, in a new process",
        format_row(name, fastig_seconds, "script", min(seconds.values()), 1),
    )
