"""Streaming the texts of files without labels."""

import gzip
import io
import sys

import polars as pl
import pytest

from fastig.io import unlabeled

TEXTS = ["Quiet room, kind staff", "", 'They said "no"; twice', "text", "Le café était froid"] * 9


@pytest.fixture(autouse=True)
def use_small_chunks(monkeypatch):
    monkeypatch.setattr(unlabeled, "CHUNK_SIZE", 2000)


def read_texts(path, **options):
    chunks = unlabeled.read_text_chunks(str(path), **options)
    return [text for chunk in chunks for text in chunk.texts]


@pytest.mark.parametrize("columns", [["Review"], ["id", "Review"]], ids=len)
@pytest.mark.parametrize("format", ["csv", "ndjson", "parquet", "excel"])
def test_every_row_is_read_in_order(tmp_path, format, columns):
    path = tmp_path / f"a.{format.replace('excel', 'xlsx')}"
    frame = pl.DataFrame({"id": range(len(TEXTS)), "Review": TEXTS}).select(columns)
    getattr(frame, f"write_{format}")(path)
    chunks = list(unlabeled.read_text_chunks(str(path), keep=columns[:1]))
    assert len(chunks) > 2
    assert [text for chunk in chunks for text in chunk.texts] == TEXTS
    kept = [value for chunk in chunks for value in chunk.kept_columns[columns[0]]]
    assert kept == list(map(str, frame[columns[0]]))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("text\na, b\n\nc, d\ne, f\ng, h\n", {}, ["a, b", "", "c, d", "e, f", "g, h"]),
        ('text\n"Great" room\nBad\n', {}, ['"Great" room', "Bad"]),
        ("Good food and kind staff\nCold, dry\n", {}, ["Good food and kind staff", "Cold, dry"]),
        ("Awful, I sent it back\n", {}, ["Awful, I sent it back"]),
        ("Good\nBad\n", {}, ["Bad"]),
        ("Good\nBad\n", {"has_header": False}, ["Good", "Bad"]),
        ("\nBad\n", {"has_header": False}, ["", "Bad"]),
        ("What did you think of it?\nBad\n", {"has_header": True}, ["Bad"]),
        ("7,Good\n8,Bad\n", {"text": 2}, ["Good", "Bad"]),
        ("0,1\n7,Good\n8,Bad\n", {"text": 2}, ["Good", "Bad"]),
        ("Title\n\nid;text\n1;a\n\n;\n2;b\n", {}, ["a", "", "b"]),
        ("a,b\nx,y\n", {"text": ["b", "a"]}, ["y\n\nx"]),
    ],
)
def test_headers_and_blank_lines(write_file, content, options, expected):
    assert read_texts(write_file(content), **options) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_is_detected_beyond_the_first_block(write_file, monkeypatch, encoding):
    monkeypatch.setattr("fastig.io._source._BLOCK_SIZE", 1000)
    texts = ["Plain text"] * 200 + ["Le café était déjà froid, ça gêne à Noël"] * 50
    content = gzip.compress("\n".join(["text", *texts]).encode(encoding))
    assert read_texts(write_file(content, "a.csv.gz")) == texts


def test_standard_input_is_spooled(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"id,text\n1,a\n2,b\n")))
    assert read_texts("-") == ["a", "b"]


def test_directories_and_arff(write_file, tmp_path):
    write_file("first", "texts/a.txt")
    write_file("", "texts/b/c.txt")
    (chunk,) = unlabeled.read_text_chunks(str(tmp_path / "texts"), keep=["file"])
    assert (chunk.texts, chunk.kept_columns) == (["first", ""], {"file": ["a.txt", "b/c.txt"]})
    header = "@relation r\n@attribute text string\n@attribute class {a,b}\n@data\n"
    assert read_texts(write_file(header + "'x y',?\n?,?\n", "a.arff")) == ["x y", ""]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.svm", "1 1:1\n", {}, "holds a matrix"),
        ("a.arff", "@relation r\n@attribute a real\n@data\n1\n", {}, "no attribute is a string"),
        ("a.csv", "id,text\n", {}, "no rows of data"),
        ("a.csv", "id,text\n1,a\n2\n", {}, "line 3: expected 2 fields"),
        ("a.csv", "id,text\n1,a\n", {"keep": ["key"]}, "no column 'key'"),
        ("a.csv", "id,text\n1,a\n,b\n", {"group": "id"}, "line 3: the group column is blank"),
        ("a.csv", "a,b\nGood food,Kind staff\n", {}, "cannot infer which column is the text"),
    ],
)
def test_invalid_files_name_the_cause(write_file, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        read_texts(write_file(content, name), **options)
