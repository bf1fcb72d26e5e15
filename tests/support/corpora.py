"""The real corpora, found through ``FASTIG_DATA``. Tests and benchmarks skip without them."""

import gzip
import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

DATA_DIRECTORY = Path(os.environ.get("FASTIG_DATA", Path(__file__).parents[3] / "shared" / "data"))


def get_path(name):
    """Return the path of ``name`` in the data directory. Skip the test if it is missing."""
    if not (DATA_DIRECTORY / name).exists():
        pytest.skip(f"{name} is missing: set FASTIG_DATA to the corpus directory")
    return DATA_DIRECTORY / name


@cache
def load_records(corpus):
    """Every row of a corpus, as a dict."""
    with gzip.open(get_path(f"{corpus}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def load_labeled_texts(corpus, sample_size=None):
    """The texts and labels of a corpus, or of ``sample_size`` random rows of it."""
    rows = load_records(corpus)
    if sample_size is not None and sample_size < len(rows):
        rows = [rows[row] for row in np.random.default_rng(0).choice(len(rows), sample_size, False)]
    return [row["text"] for row in rows], np.array([row["label"] for row in rows])
