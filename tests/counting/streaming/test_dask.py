"""A cluster of worker processes gives the same results as one process."""

import os
import sys

import numpy as np
import pandas as pd
import pytest

import fastig
from fastig.distributed import OnWorkers
from fastig.text import Ngrams
from support.clusters import start_local_cluster

dask = pytest.importorskip("dask")
array = pytest.importorskip("dask.array")
bag = pytest.importorskip("dask.bag")
dataframe = pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module", autouse=True)
def client():
    with start_local_cluster() as client:
        yield client


@pytest.fixture(scope="module")
def frame(reviews):
    """Ten partitions, of which the second is empty."""
    rows = pd.DataFrame({"text": reviews[0], "stars": reviews[1], "weight": np.arange(1500) % 3})
    boundaries = [0, 30, 30, *range(100, 1501, 200)]
    return dataframe.from_map(
        lambda a, b: rows[a:b], boundaries[:-1], boundaries[1:], meta=rows[:0]
    )


def test_an_array_of_sparse_chunks_equals_one_count(matrix):
    X, y = matrix
    chunked = array.from_array(X, ((30, 0, *[147] * 10), 200), asarray=False)
    expected = fastig.count(X, y, sample_weight="balanced")
    assert fastig.count(chunked, y, sample_weight="balanced") == expected
    assert fastig.count(chunked, array.from_array(y, 400), sample_weight="balanced") == expected


@pytest.mark.parametrize(
    "options", [{"min_count": 3}, {"max_features": 99, "max_df": 0.3}, {"vocabulary": ["w0", "é"]}]
)
def test_frame_columns_equal_one_count(frame, reviews, options):
    ngrams = Ngrams(ngram_range=(1, 3), **options)
    expected = fastig.count(*reviews, sample_weight=np.arange(1500) % 3, vectorizer=ngrams)
    assert (
        fastig.count(frame.text, frame.stars, sample_weight=frame.weight, vectorizer=ngrams)
        == expected
    )


def test_the_columns_of_a_shuffled_frame_stay_aligned(frame, reviews):
    shuffled = frame.shuffle("weight", npartitions=3, ignore_index=True)
    expected = fastig.count(*reviews, strata=np.arange(1500) % 3)
    assert fastig.count(shuffled.text, shuffled.stars, strata=shuffled.weight) == expected


def test_a_bag_is_read_once_in_a_multi_stage_shuffle(reviews, tmp_path):
    def read_partition(start):
        (tmp_path / str(start)).touch(exist_ok=False)
        return pairs[start : start + 45]

    pairs = list(zip(reviews[0], reviews[1].tolist(), strict=True))
    ranking = fastig.rank(
        bag.from_delayed(list(map(dask.delayed(read_partition), range(0, 1600, 45))))
    )
    expected = fastig.rank(*reviews)
    assert ranking.names.tolist() == expected.names.tolist()
    np.testing.assert_array_equal(ranking.scores, expected.scores)


@pytest.mark.filterwarnings("ignore:Running on a single-machine scheduler")
@pytest.mark.parametrize(
    ("options", "expected"), [({}, 1), ({"vocabulary": ["w0"]}, 2), ({"tokenizer": str.split}, 2)]
)
def test_tasks_depend_only_on_their_partition_and_large_options(reviews, options, expected):
    dependencies = {}
    rows = bag.from_sequence(zip(reviews[0], reviews[1].tolist(), strict=True), npartitions=3)
    callback = dask.callbacks.Callback(
        start_state=lambda _, state: dependencies.update(state["dependencies"])
    )
    with dask.config.set(scheduler="synchronous"), callback:
        fastig.rank(rows, vectorizer=Ngrams(**options))
    assert [len(dependencies[key]) for key in dependencies if str(key).startswith("_count")] == [
        expected
    ] * 3


def test_files_are_read_by_the_workers(reviews, tmp_path):
    rows = pd.DataFrame({"text": reviews[0], "label": reviews[1]})
    for start in (0, 500, 1000):
        rows[start : start + 500].to_json(tmp_path / f"{start}.jsonl", orient="records", lines=True)
    files = OnWorkers(fastig.Files(tmp_path / "*.jsonl"))
    assert fastig.count(files) == fastig.count(*reviews)
    (tmp_path / "500.jsonl").write_text('{"text": "cut sh')
    with pytest.raises(ValueError, match=r"500\.jsonl, line 1"):
        fastig.count(files)
    (tmp_path / "500.jsonl").unlink()
    with pytest.raises(FileNotFoundError, match=r"500\.jsonl"):
        fastig.count(files)


def test_a_missing_extra_is_attributed_to_the_worker(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("text,label\ngood,1\nbad,0\n")
    files = OnWorkers(fastig.Files(tmp_path / "a.csv"))
    monkeypatch.setitem(sys.modules, "chardet", None)
    with (
        dask.config.set(scheduler="synchronous"),
        pytest.raises(ModuleNotFoundError, match="On a Dask worker, chardet is not installed"),
    ):
        fastig.count(files)


def test_errors_name_the_invalid_partition(frame):
    def make_bag(*rows):
        return bag.from_sequence(rows, partition_size=1)

    with pytest.raises(ValueError, match="In partition 1: y has no label"):
        fastig.count(make_bag(("a", 1), ("b", None)))
    with pytest.raises(ValueError, match="'number' in partition 0 but 'text' in partition 1"):
        fastig.count(make_bag(("a", 1), ("b", "1")))
    with pytest.raises(TypeError, match="In partition 0: row 0 holds 'ab'"):
        fastig.count(make_bag("ab"))
    with pytest.raises(ValueError, match="different rows"):
        fastig.count(frame.text, frame.stars.map_partitions(lambda part: part[::-1]))
    with pytest.raises(ValueError, match="10 partitions but y has 2"):
        fastig.count(frame.text, frame.stars.repartition(npartitions=2))
    with pytest.raises(ValueError, match="own memory limit"):
        fastig.count(frame.text, frame.stars, memory_limit="1GB")


def test_a_worker_crash_does_not_change_the_result(frame, reviews, tmp_path, client):
    last = reviews[0][-1]

    def tokenize_or_crash(text):
        if text == last and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return text.split()

    counts = fastig.count(frame.text, frame.stars, vectorizer=Ngrams(tokenizer=tokenize_or_crash))
    assert (tmp_path / "died").exists()
    assert counts == fastig.count(*reviews, vectorizer=Ngrams(tokenizer=str.split))
    client.wait_for_workers(2)
