"""The commands on a full disk, and with little address space."""

import errno
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import fastig
from fastig._utils.files import atomic_write

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full and /proc")

COLUMNS = "reviews.csv --text Review --label Stars -k 20"
STUDY = f"compare {COLUMNS} --methods mig --cv 2:1 --classifier naive-bayes --jobs 1"
COMMANDS = {
    "ranking.csv": f"rank {COLUMNS} --output",
    "ranking.svg": f"rank {COLUMNS} --plot",
    "selected.svmlight": f"select {COLUMNS} --output",
    "selected.svmlight.gz": f"select {COLUMNS} --output",
    "study.html": f"{STUDY} --report",
}


@contextmanager
def limit_file_size(max_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("output", COMMANDS)
def test_a_full_device_is_named(run_cli, reviews, output):
    os.symlink("/dev/full", output)
    result = run_cli(COMMANDS[output], output)
    assert result.status == 1
    assert result.err.endswith(f"Error: {output}: {os.strerror(errno.ENOSPC)}\n")


def test_a_failed_save_names_the_path_and_keeps_the_old_file(reviews, tmp_path):
    counts, path = fastig.count(reviews.texts, reviews.ratings), tmp_path / "table.counts"
    path.write_text("old")
    with pytest.raises(OSError, match=r"table\.counts") as caught, limit_file_size(1000):
        counts.save(path)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(path))
    assert path.read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["reviews.csv", "table.counts"]


def test_a_failed_append_names_the_study_file(reviews, tmp_path):
    def run_study(path):
        options = {"k": 5, "cv": "2:1", "classifier": "naive-bayes", "n_jobs": 1}
        fastig.compare(reviews.texts, reviews.ratings, "mig", output=path, **options)

    run_study(complete := tmp_path / "complete.jsonl")
    header_size = complete.read_bytes().index(b"\n")
    with pytest.raises(OSError, match=r"study\.jsonl"), limit_file_size(header_size + 50):
        run_study(tmp_path / "study.jsonl")


def test_an_unwritable_directory_names_the_path():
    # Even root cannot create a file here.
    with pytest.raises(OSError, match=r"'/proc/table\.counts'$"):
        fastig.count([[1], [0]], [0, 1]).save("/proc/table.counts")


def test_an_error_about_another_file_keeps_its_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="font"), atomic_write(tmp_path / "plot.png"):
        Path(tmp_path, "font").read_bytes()


def test_a_small_file_needs_little_address_space(reviews, tmp_path):
    # Under a limit mimalloc may fall back to a smaller arena, so whether a large reservation
    # causes a MemoryError depends on the machine. The peak without a limit does not.
    script = (
        "import fastig.cli.app; assert fastig.cli.app.run_command(['rank', 'reviews.csv']) == 0; "
        "print(open('/proc/self/status').read())"
    )
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True
    )
    peak_kib = int(output.partition("VmPeak:")[2].split()[0])
    assert peak_kib < 700_000
