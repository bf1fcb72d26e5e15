"""Saving and loading: exact round trips, and a clear error for every invalid file."""

import io
import json
import re
import subprocess
import sys
import zipfile
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastig
from fastig.prediction import storage
from fastig.text import Ngrams
from support.text_models import TEXTS, compute_group_margins, make_model

#: Models that the crate's tests load too, with their inputs and predictions.
CRATE_DATA = Path(__file__).parents[2] / "rust" / "core" / "tests" / "data"


@pytest.fixture
def path(tmp_path):
    make_model(Ngrams(vocabulary=["bad", "good"])).save(tmp_path / "model.fastig")
    return tmp_path / "model.fastig"


@pytest.mark.parametrize(
    "classes",
    [
        *(
            np.array([3, 1], dtype)
            for dtype in ["i1", "u2", "i4", "i8", "u8", "f2", "f4", "f8", "O"]
        ),
        np.array([0.1, 4.5], np.float32),
        np.array([1, 2], np.longdouble) / 3,
        np.array(["b", "a"], np.dtypes.StringDType()),
        [True, False],
        ["1", "très bien\n", "", "\ud800"],
        ["x" * 100, "a\0"],
        [b"\xff", b"a"],
        [2**70 + 1, 0.5],
        [Decimal("4.50"), Decimal(1)],
        [Fraction(1, 3), Fraction(2)],
    ],
    ids=lambda classes: ascii(classes)[:40],
)
def test_labels_keep_their_values_and_types(tmp_path, classes):
    model = make_model(3, classes)
    model.save(tmp_path / "model")
    loaded = fastig.load_model(tmp_path / "model").classes_
    assert loaded.tolist() == list(classes)
    assert list(map(type, loaded.tolist())) == list(map(type, model.classes_.tolist()))
    assert loaded.dtype == model.classes_.dtype or model.classes_.dtype.kind == "T"


@pytest.mark.parametrize("grouped", [False, True])
def test_model_of_1000_features_is_exact_and_under_100_kb(tmp_path, grouped):
    vectorizer = Ngrams(ngram_range=(1, 3), max_features=1000, stop_words="english")
    vectorizer.fit(fastig.datasets.make_reviews(500).texts)
    model = make_model(vectorizer, [1, 2, 3, 4, 5], grouped=grouped)
    model.save(tmp_path / "model.fastig")
    assert (tmp_path / "model.fastig").stat().st_size < 100_000
    loaded = fastig.load_model(tmp_path / "model.fastig", n_jobs=1)
    assert (loaded.grouped, loaded.n_jobs, loaded.scales.shape) == (grouped, 1, (2, 1000))
    for name in ("scales", "weights", "intercepts", "gains", "feature_names_"):
        assert_array_equal(getattr(loaded, name), getattr(model, name), strict=True)


def test_loaded_model_imports_no_heavy_library(path):
    model = make_model(fastig.NgramVectorizer(stop_words="english").fit(TEXTS))
    model.save(path)
    script = f"""
import sys, fastig
model = fastig.load_model(sys.argv[1])
str(model.explain("good"))
assert not {{"sklearn", "pandas", "matplotlib"}} & sys.modules.keys()
print(model.predict({TEXTS[:9]!r}).tolist())
"""
    output = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert json.loads(output) == model.predict(TEXTS[:9]).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokenizer": str.split}, "a function"),
        ({"tokenizer": re.compile(r"\w+")}, "a compiled pattern"),
        ({"pos": lambda tokens: tokens}, "with pos"),
        ({"brown_clusters": 3}, "with brown_clusters"),
    ],
)
def test_unsupported_vectorizer_is_rejected_and_the_old_file_kept(path, options, message):
    content = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        make_model(Ngrams(**options).fit(TEXTS)).save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (content, [path])


def test_save_rejects_a_model_that_load_would_reject(path, monkeypatch):
    monkeypatch.setattr(storage, "_MAX_ARRAY_BYTES", 100)
    with pytest.raises(ValueError, match="exceeds the limit of 100"):
        make_model(20).save(path)


def test_save_rejects_the_suffix_of_another_format(tmp_path):
    with pytest.raises(ValueError, match=r"use the suffix \.fastig"):
        make_model(2).save(tmp_path / "reviews.csv")


def test_truncated_or_corrupted_file_is_rejected_or_unchanged(path):
    content, texts = path.read_bytes(), ["good", "bad bad good"]
    expected, messages = fastig.load_model(path).predict_proba(texts), []
    for index in range(0, len(content), 7):
        path.write_bytes(content[:index])
        with pytest.raises(ValueError, match="or is damaged"):
            fastig.load_model(path)
        path.write_bytes(content[:index] + bytes([content[index] ^ 0x11]) + content[index + 1 :])
        try:
            assert_array_equal(fastig.load_model(path).predict_proba(texts), expected)
        except ValueError as error:
            messages.append(str(error))
    assert all("or is damaged" in message for message in messages)
    assert len(messages) > len(content) / 14


def read_members(path):
    with np.load(path) as archive:
        return dict(archive) | {"header": json.loads(archive["header"].tobytes())}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2, "classes": None}, "format version 2, and this fastig reads 1. Upgrade"),
        ({"version": "1"}, "invalid version"),
        ({"format": "fastig.Counts"}, "format is 'fastig.Counts'"),
        ({"n_features": 10**9}, "exceeds the limit of 2,147,483,648"),
        ({"n_views": -1}, "n_views must be at least 1"),
        ({"n_features": 3}, "scales must have 6 float32 values"),
        ({"grouped": "no"}, "invalid grouped"),
        ({"classes": ["1", "1", "2"]}, "distinct labels"),
        ({"class_dtype": "U999999999"}, "U999999999"),
        ({"terms": ["a"]}, "has 1 columns"),
        ({"terms": ["a", "a"]}, "twice"),
        ({"tokenizer": "(a"}, "regular expression"),
        ({"stem": "klingon"}, "Unknown stem"),
        ({"weights": np.zeros(10**6, np.float32)}, "weights has 4,000,128 bytes, which exceeds"),
        ({"weights": np.full(12, np.nan, np.float32)}, "NaN"),
        ({"intercepts": np.array([1, 2, None])}, "or is damaged"),
    ],
)
def test_invalid_contents_are_rejected(path, changes, message):
    members = read_members(path)
    for mapping in (members, members["header"], members["header"]["vectorizer"]):
        mapping |= {key: value for key, value in changes.items() if key in mapping}
    members["header"] = np.frombuffer(json.dumps(members["header"]).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez_compressed(file, **members)
    with pytest.raises(ValueError, match=message):
        fastig.load_model(path)


def test_foreign_files_are_rejected(path):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("notes.txt", "text")
    for content in (b"text,label\n", stream.getvalue()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.fastig was not written by TextModel\.save"):
            fastig.load_model(path)
    with pytest.raises(FileNotFoundError):
        fastig.load_model(path.with_name("missing"))


def test_files_of_the_crate_tests_match_the_oracle_and_the_writer(path):
    cases = json.loads((CRATE_DATA / "predictions.json").read_text("utf-8"))
    for name, expected in cases["margins"].items():
        model = fastig.load_model(CRATE_DATA / name)
        X = [cases["texts"]] if model.grouped else cases["texts"]
        assert_allclose(model.decision_function(X).ravel(), expected, atol=1e-12)
        if model.grouped:
            counts = model.vectorizer.transform(cases["texts"])
            assert_allclose(compute_group_margins(model, counts), expected, atol=1e-12)
        else:
            assert list(map(str, model.predict(X))) == cases["labels"][name]
        model.save(path)
        written, stored = read_members(path), read_members(CRATE_DATA / name)
        for members in (written, stored):
            del members["header"]["vectorizer"]["unicode_version"]
        np.testing.assert_equal(written, stored)
