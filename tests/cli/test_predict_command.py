"""``fastig predict``."""

import csv
import io
import json
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from fastig.io import unlabeled
from fastig.prediction import TextModel
from fastig.text import Ngrams

TEXTS = ["Good, good", "", "bad", "Nothing known", "good and bad and bad"] * 8


@pytest.fixture
def save_model(tmp_path, monkeypatch):
    monkeypatch.setattr(unlabeled, "CHUNK_SIZE", 2000)

    def save_to_directory(classes=(-1, 1), grouped=False, has_vectorizer=True):
        model = TextModel(
            classes,
            scales=[[1, 1]],
            weights=[np.tile([[2, 0], [0, 2]], 1 + grouped)],
            intercepts=[0.1, 0] * (1 + grouped),
            gains=[[1, 0], [0, 2]],
            vectorizer=Ngrams(vocabulary=["bad", "good"]) if has_vectorizer else None,
            grouped=grouped,
        )
        model.save(tmp_path / "model.fastig")
        return model

    return save_to_directory


def test_csv_has_the_predictions_of_the_model_for_every_row(run_cli, write_csv, save_model):
    model = save_model()
    write_csv("new.csv", [("ID", "text"), *enumerate(TEXTS)])
    result = run_cli("predict model.fastig new.csv --keep id")
    header, *rows = csv.reader(io.StringIO(result.out))
    assert header == ["ID", "prediction", "probability_-1", "probability_1"]
    expected = [np.arange(len(TEXTS)), model.predict(TEXTS), model.predict_proba(TEXTS)]
    assert np.array_equal(np.array(rows, float), np.column_stack(expected))
    assert "Rows with a blank text, kept: 8" in result.err


def test_texts_are_escaped_in_csv_and_exact_in_json_lines(run_cli, write_csv, save_model):
    save_model(["=bad()", "\x1b[1m"])
    write_csv("new.csv", [("@id", "text"), ("+1\x07", "bad"), ("2", "good")])
    lines = run_cli("predict model.fastig new.csv --encoding utf-8 --keep @id").out.splitlines()
    assert lines[0] == "'@id,prediction,probability_=bad(),probability_\\x1b[1m"
    assert [line.split(",")[:2] for line in lines[1:]] == [
        ["'+1\\x07", "'=bad()"],
        ["2", "\\x1b[1m"],
    ]
    assert (
        run_cli("predict model.fastig new.csv --encoding utf-8 --keep @id -o out.jsonl").out == ""
    )
    first, _ = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert (first["@id"], first["prediction"]) == ("+1\x07", "=bad()")


def test_a_guessed_header_is_noted_and_can_be_overridden(run_cli, write_csv, save_model):
    save_model()
    write_csv("new.csv", [["good"], ["bad"]])
    assert "as the header; --no-header overrides" in run_cli("predict model.fastig new.csv").err
    assert run_cli("predict model.fastig new.csv --no-header").out.count("\n") == 3


def test_a_grouped_model_gives_one_row_per_item(run_cli, write_csv, save_model):
    model = save_model(grouped=True)
    rows = [(row, f"item {-row % 13}", text) for row, text in enumerate(TEXTS * 2)]
    write_csv("new.csv", [("row", "item", "text"), *rows])
    result = run_cli("predict model.fastig new.csv --group item --keep row --format jsonl")
    records = list(map(json.loads, result.out.splitlines()))
    assert [(int(r["row"]), r["item"]) for r in records] == [row[:2] for row in rows[:13]]
    documents = [(TEXTS * 2)[start::13] for start in range(13)]
    assert [r["probability_1"] for r in records] == model.predict_proba(documents)[:, 1].tolist()


@pytest.mark.parametrize("group", ["", "--group item"])
def test_memory_does_not_grow_with_the_file(run_cli, write_csv, save_model, monkeypatch, group):
    save_model(grouped=bool(group))
    monkeypatch.setattr(unlabeled, "CHUNK_SIZE", 50_000)
    monkeypatch.setattr("fastig.io._source._BLOCK_SIZE", 10_000)

    def measure_peak(row_count):
        rows = ((row % (row_count // 10), "good and bad " * 80) for row in range(row_count))
        write_csv("new.csv", [("item", "text"), *rows])
        tracemalloc.start()
        try:
            assert run_cli(f"predict model.fastig new.csv -o out.csv {group}").status == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    measure_peak(10)  # The first run imports modules.
    assert measure_peak(5000) - measure_peak(500) < 200_000  # The file grows by 4.7 MB.


def test_a_late_error_keeps_the_old_output(run_cli, write_csv, save_model):
    save_model()
    write_csv("new.csv", [("id", "text"), *enumerate(TEXTS * 5), ("too", "many", "fields")])
    Path("out.csv").write_text("old")
    assert "line 202" in run_cli("predict model.fastig new.csv -o out.csv").error
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["model.fastig", "new.csv", "out.csv"]


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"grouped": True}, "", "--group"),
        ({}, "--group prediction", "replace --group with --keep"),
        ({"has_vectorizer": False}, "", "takes a matrix"),
        ({}, "--keep prediction", "the output has its own"),
        ({}, "-o new.csv", "would change the input"),
        ({}, "-o model.fastig", "would change the input"),
        ({}, "-o out.xlsx", "does not match .xlsx"),
    ],
)
def test_invalid_options(run_cli, write_csv, save_model, options, arguments, message):
    save_model(**options)
    write_csv("new.csv", [("prediction", "text"), (1, "good")])
    assert message in run_cli(f"predict model.fastig new.csv {arguments}").error
