"""The command line as subprocesses, including start-up, against an equivalent script."""

import csv
import io
import subprocess
import sys

import pytest

from support import corpora
from timing import format_duration, format_ratio, report_row, time_interleaved

FASTIG = [sys.executable, "-m", "fastig"]
K = 30
SCRIPT = f"""
import sys
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2

path, text, label, encoding = sys.argv[1:]
table = pd.read_csv(path, usecols=[text, label], encoding=encoding, keep_default_na=False)
vectorizer = CountVectorizer(ngram_range=(1, 3), min_df=4, binary=True)
X = vectorizer.fit_transform(table[text])
# Presence alone is half of the table; the statistic of absence follows from the same sums.
present = np.asarray(X.sum(axis=0)).ravel()
scores = chi2(X, table[label])[0] * len(table) / (len(table) - present)
best = np.argsort(-scores, kind="stable")[:{K}]
names = vectorizer.get_feature_names_out()[best]
pd.DataFrame({{"feature": names, "score": scores[best]}}).to_csv(sys.stdout.buffer, index=False)
"""


def capture_stdout(command):
    return subprocess.run(command, capture_output=True, check=True).stdout.decode()


def parse_scores(output):
    return {row["feature"]: float(row["score"]) for row in csv.DictReader(io.StringIO(output))}


def benchmark_rank(benchmark, title, path, text, label, encoding, target, rounds):
    fastig_command = [
        *FASTIG,
        "rank",
        path,
        "--text",
        text,
        "--label",
        label,
        "-m",
        "chi2",
        "-k",
        str(K),
    ]
    fastig_command += ["--tokenizer", "sklearn", "--min-df", "4", "--format", "csv"]
    baseline_command = [sys.executable, "-c", SCRIPT, path, text, label, encoding]
    outputs = {}
    times = time_interleaved(
        benchmark,
        lambda: outputs.update(fastig=capture_stdout(fastig_command)),
        {"baseline": lambda: outputs.update(baseline=capture_stdout(baseline_command))},
        rounds=rounds,
        time_budget=60,
    )
    assert parse_scores(outputs["fastig"]) == pytest.approx(parse_scores(outputs["baseline"]))
    add_row(title, "pandas, CountVectorizer, chi2", times, target)


def add_row(title, baseline, times, target):
    report_row(
        "The command line, as whole processes",
        {
            "command": title,
            "fastig": format_duration(times["fastig"]),
            "baseline": baseline,
            "baseline time": format_duration(times["baseline"]),
            "speed-up": format_ratio(times["baseline"] / times["fastig"], target),
        },
    )


def test_rank_hotel_reviews(benchmark, tmp_path):
    texts, stars = corpora.load_labeled_texts("tripadvisor_hotels", 50_000)
    path = tmp_path / "hotels.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("Review", "Stars"), *zip(texts, stars, strict=True)])
    benchmark_rank(
        benchmark, f"rank, {len(texts):,} reviews", path, "Review", "Stars", "utf-8", 15, 5
    )


def test_rank_a_small_file(benchmark):
    path = corpora.get_path("files/spam.csv")
    benchmark_rank(benchmark, "rank, spam.csv", path, "v2", "v1", "cp1252", 1, 9)


def test_help(benchmark):
    times = time_interleaved(
        benchmark,
        lambda: capture_stdout([*FASTIG, "--help"]),
        {"baseline": lambda: capture_stdout([sys.executable, "-c", "import numpy"])},
        rounds=15,
    )
    add_row("--help", "import numpy", times, 0.5)
