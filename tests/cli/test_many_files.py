"""Many files, a memory limit and a cluster give the same results as one file in memory."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array, save_npz

import fastig
from support.clusters import start_local_cluster

COLUMNS = "--text Review --label Stars"
ARFF_HEADER = "@relation r\n@attribute a real\n@attribute b real\n@attribute c {x,y}\n@data\n"


@pytest.fixture
def shards(write_csv):
    """Reviews as combined.csv and, sorted so that each lacks classes, as part-*.csv."""
    dataset = fastig.datasets.make_reviews(400)
    rows = sorted(zip(dataset.ratings, dataset.items % 3, dataset.texts, strict=True))
    header = ("Stars", "Site", "Review")
    write_csv("combined.csv", [header, *rows])
    for index in range(0, 400, 100):
        write_csv(f"part-{index}.csv", [header, *rows[index : index + 100], ("", 1, "no label")])


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "--all -m chi2 --balanced --ngrams 1-2 --min-df 3",
        "--strata Site --balanced",
        "-s binary:positive=1,3.0 --basis tokens",
        "-s one-vs-neighbor --order 2,4,1,3 --k-per-task 5",
    ],
)
def test_several_files_rank_like_their_concatenation(run_cli, shards, arguments):
    command = f"rank {COLUMNS} --format json {arguments}"
    expected_result = run_cli(command, "combined.csv")
    for input_arguments in (["part-*.csv"], [*Path().glob("part-*"), "--memory-limit=20MB"]):
        result = run_cli(command, *input_arguments)
        assert result.json == expected_result.json
        assert result.err.splitlines() == [
            f"'{'part-0.csv' if len(input_arguments) == 1 else input_arguments[0]}' and 3 more, "
            "each: Rows without a label, omitted: 1 (line 102)",
            expected_result.err.strip().replace("combined.csv", "4 files"),
        ]


@pytest.mark.parametrize(
    ("suffix", "parts"),
    [
        ("svm", ["1 1:1 2:1\n2 2:3\n", "2 3:1 7:1\n1 1:4\n"]),
        ("arff", [ARFF_HEADER + "1,0,x\n0,2,y\n", ARFF_HEADER + "3,1,x\n0,1,y\n"]),
        (
            "jsonl",
            [4 * (json.dumps({"text": f"a {y}", "label": y}) + "\n") for y in (["x"], ["y", "z"])],
        ),
    ],
)
def test_features_and_labels_keep_their_names(run_cli, suffix, parts):
    concatenation = parts[0] + parts[1].removeprefix(ARFF_HEADER)
    for name, content in zip(("a", "b", "combined"), [*parts, concatenation], strict=True):
        Path(f"{name}.{suffix}").write_text(content)
    command = "rank --all --aggregate max --format json"
    expected_result, result = (
        run_cli(command, f"combined.{suffix}"),
        run_cli(command, f"[ab].{suffix}"),
    )
    assert result.json == expected_result.json
    assert result.err.endswith(expected_result.err.rpartition(f"combined.{suffix}")[2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("none-*.csv", "No file matches 'none-*.csv'"),
        ("part-0.csv lost.csv", "lost.csv"),
        ("part-0.csv part-*.csv", "listed twice"),
        ("part-*.csv broken.csv", "broken.csv, line 3: expected 2 fields"),
        ("part-*.csv -o part-100.csv", "would change the input part-100.csv"),
        ("part-*.csv --memory-limit lots", "--memory-limit must be a size"),
        ("part-*.csv --strata length", "name a column"),
        ("part-0.csv -", "Standard input"),
        ("broken.csv part-*.csv -m jmi", "jmi needs all rows in memory"),
        ("broken.csv part-*.csv -k 0", "at least 1"),
        ("X?.npz", "a separate label file"),
    ],
)
def test_invalid_inputs_are_rejected(run_cli, shards, arguments, message):
    Path("broken.csv").write_text("Review,Stars\ngood,1\nbad,2,3\nfair,2\n")
    for name in ("X1", "X2"):
        save_npz(name, csr_array(np.eye(2)))
    assert message in run_cli(f"rank {COLUMNS} {arguments}").error


def test_cluster_results_match_local_results(run_cli, shards):
    def get_scores(result):
        return [(row["label"], row["macro_f1"]) for row in result.json]

    rank_command = f"rank {COLUMNS} --strata Site --format json"
    compare_command = f"compare combined.csv {COLUMNS} -m mig -k 20 --cv 2 --format json"
    expected, means = (
        run_cli(rank_command, "combined.csv").json,
        get_scores(run_cli(compare_command)),
    )
    with start_local_cluster() as client:
        cluster = f"--scheduler={client.scheduler.address}"
        task_prefixes = client.cluster.scheduler.task_prefixes
        assert run_cli(rank_command, "part-*.csv", cluster).json == expected
        assert "count_partition" in task_prefixes
        assert get_scores(run_cli(compare_command, cluster)) == means
        assert any("run" in name for name in task_prefixes)
        Path("part-100.csv").write_text("")
        assert "part-100.csv" in run_cli(rank_command, "part-*.csv", cluster).error


@pytest.mark.skipif(os.name != "posix", reason="it needs signals and a named pipe")
def test_ctrl_c_on_a_cluster_is_silent(shards, tmp_path):
    os.mkfifo(slow := tmp_path / "part-slow.csv")
    # A job in the background inherits an ignored SIGINT.
    script = "import signal as s, fastig.cli as c; s.signal(2, s.default_int_handler); c.main()"
    # Any error in the other files would end the command before a worker opens the pipe.
    command = [sys.executable, "-c", script, "rank", tmp_path / "part-*.csv", *COLUMNS.split()]
    with (
        start_local_cluster() as client,
        subprocess.Popen(
            [*command, "--scheduler", client.scheduler.address], stderr=subprocess.PIPE
        ) as process,
        slow.open("wb"),  # returns once a worker is reading
    ):
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1].strip(), process.returncode) == (b"", 130)
