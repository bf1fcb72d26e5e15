"""Many files count as one file of all their rows."""

import gzip
import json
import tracemalloc

import pandas as pd
import pytest

import fastig
from fastig import Files

LARGE_CSV = "text,label\n" + "many words,1\n" * 10_000


def write_shards(directory, suffix, header, *shards):
    """The pattern of a file for each shard's lines, and the data of one file with all of them."""
    for index, lines in enumerate(shards):
        (directory / f"part-{index}{suffix}").write_text(header + lines)
    (directory / f"combined{suffix}").write_text(header + "".join(shards))
    return directory / f"part-*{suffix}", fastig.io.read(directory / f"combined{suffix}")


def test_formats_may_differ(reviews, tmp_path):
    frame = pd.DataFrame({"review": reviews[0], "stars": reviews[1]})
    frame[:400].to_csv(tmp_path / "a.csv", index=False)
    frame[400:500].to_json(tmp_path / "b.jsonl.gz", orient="records", lines=True)
    frame[500:].to_parquet(tmp_path / "c[1].parquet")
    files = Files(tmp_path / "[ab].*", tmp_path / "c[1].parquet", text="review", label="stars")
    assert fastig.count(files, memory_limit="10MB") == fastig.count(*reviews)


@pytest.mark.parametrize(
    ("first", "second", "classes"),
    [
        ("a,5\nb,4\n", "a,5.0\nc,4.5\n", [4, 4.5, 5]),
        ("a,01\nb,02\n", "a,10\nc,11\n", ["01", "02", "10", "11"]),
        ("a,+1\nb,-1\n", "a,1\n", [-1, 1]),
    ],
)
def test_the_label_type_is_inferred_from_all_files(tmp_path, first, second, classes):
    pattern, dataset = write_shards(tmp_path, ".csv", "text,label\n", first, second)
    counts = fastig.count(Files(pattern))
    assert counts == fastig.count(dataset.X, dataset.labels)
    assert counts.classes.tolist() == classes


def test_lists_of_labels_give_a_multilabel_table(tmp_path):
    shards = [[["x"], []], [["y", "x"], ["z"]], [["y"]]]
    lines = ["".join(json.dumps({"text": f"a {y}", "label": y}) + "\n" for y in s) for s in shards]
    pattern, dataset = write_shards(tmp_path, ".jsonl", "", *lines)
    y = pd.DataFrame(dataset.labels.toarray(), columns=dataset.label_names)
    assert fastig.count(Files(pattern)) == fastig.count(dataset.X, y)


@pytest.mark.parametrize("last", ["1 1:1\n", "1 0:2 9:1\n"])
def test_svmlight_files_share_one_index_base(tmp_path, last):
    pattern, dataset = write_shards(tmp_path, ".svm", "", "1 1:1 2:1\n2 2:3\n", "2 3:1 7:1\n", last)
    files = Files(pattern)
    assert fastig.count(files) == fastig.count(dataset.X, dataset.labels)
    assert files.index_base == dataset.index_base


def test_notes_name_the_file_of_omitted_rows(tmp_path):
    files = Files(write_shards(tmp_path, ".csv", "text,label\n", "a,1\nb,1\n", "c,2\nd,\n")[0])
    assert fastig.count(files).total == 3
    assert any("part-1.csv" in note and "omitted: 1" in note for note in files.notes)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("text,label\na,good\nb,bad\n", r"'numbers' in .*a\.csv' but 'words' in .*b\.csv"),
        ("text,class\na,1\nb,2\n", r"label column is 'label' in .*a\.csv' but 'class' in"),
        ('text,label\n"a",1\n"b,2\n', r"b\.csv"),
        ("", r"b\.csv"),
        (LARGE_CSV + "a,1,2\n", r"b\.csv, line 10002: expected 2 fields"),
        (LARGE_CSV + "café,1\n", r"b\.csv, line 10002: the text is not valid utf-8"),
        (LARGE_CSV.replace("label", "stars"), r"b\.csv: cannot infer which column is the label"),
        (LARGE_CSV.replace("1", ""), r"b\.csv: no row has a label"),
    ],
    ids=["labels", "columns", "broken", "empty", "late row", "late byte", "unnamed", "unlabelled"],
)
def test_errors_name_the_invalid_file(tmp_path, second, message):
    (tmp_path / "a.csv").write_text("text,label\na,1\nb,2\n")
    (tmp_path / "b.csv").write_text(second, "cp1252")
    with pytest.raises(ValueError, match=message):
        fastig.count(Files(tmp_path / "*.csv", quote='"'), memory_limit="1MB")


def test_missing_and_duplicate_files_are_rejected(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na,1\nb,2\n")
    with pytest.raises(FileNotFoundError, match=r"b\.csv"):
        Files(tmp_path / "a.csv", tmp_path / "b.csv")
    with pytest.raises(ValueError, match="listed twice"):
        Files(tmp_path / "a.csv", tmp_path / "*.csv")
    files = Files(tmp_path / "*.csv")
    (tmp_path / "a.csv").unlink()
    with pytest.raises(FileNotFoundError, match=r"a\.csv"):
        fastig.count(files)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.jsonl", "headless.csv"])
def test_a_large_file_is_read_in_chunks(reviews, tmp_path, name):
    frame = pd.DataFrame({"text": reviews[0], "label": list(map(str, reviews[1]))})
    frame = pd.concat([frame] * 3, ignore_index=True)
    frame.loc[1000:3000, "label"] = ""
    frame.loc[4000, "text"] = 'the first "quotes",\tlate\nand long'
    path, options = tmp_path / name, {"text": 1, "label": 2} if "head" in name else {}
    if "json" in name:
        frame.to_json(path, orient="records", lines=True)
    else:
        frame.to_csv(path, sep="\t" if "tsv" in name else ",", index=False, header=not options)
    files, dataset = Files(path, **options), fastig.io.read(path, **options)
    ngrams = fastig.text.Ngrams()
    counts = fastig.count(files, vectorizer=ngrams, memory_limit="1MB")
    assert counts == fastig.count(dataset.X, dataset.labels, vectorizer=ngrams)
    assert sorted(files.notes) == sorted(f"{str(path)!r}: {note}" for note in dataset.notes)


@pytest.mark.parametrize("last", ["1 1:1\n", "1 0:2 9:1\n"])
def test_a_large_matrix_is_read_in_chunks(tmp_path, last):
    path = tmp_path / "a.svm"
    path.write_text("1 2:1 3:1\n2 3:4\n" * 5000 + "3\n" * 1000 + last + "# end\n" * 1000)
    files, dataset = Files(path), fastig.io.read(path)
    assert fastig.count(files, memory_limit="1MB") == fastig.count(dataset.X, dataset.labels)
    assert files.index_base == dataset.index_base


def test_a_chunked_file_stays_within_memory_limit(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("text,label\n" + f'"{"long " * 200}",1\nshort,2\n' * 10_000)
    fastig.count(Files(path), memory_limit="4MB")  # Exclude imports from the peak.
    tracemalloc.start()
    try:
        assert fastig.count(Files(path), memory_limit="4MB").total == 20_000
        assert tracemalloc.get_traced_memory()[1] < 4e6 < path.stat().st_size / 2
    finally:
        tracemalloc.stop()


def test_files_that_cannot_be_chunked_are_rejected(tmp_path, monkeypatch):
    def count_file(name, content):
        (tmp_path / name).write_bytes(content)
        return fastig.count(Files(tmp_path / name), memory_limit="1MB")

    with pytest.raises(ValueError, match=r"a\.parquet' is not streamed.*split the file"):
        count_file("a.parquet", LARGE_CSV.encode())
    with pytest.raises(ValueError, match=r"a\.csv\.gz: the gzip data is corrupt or truncated"):
        count_file("a.csv.gz", gzip.compress(LARGE_CSV.encode(), 0)[:-20])
    monkeypatch.setattr(fastig.io._limits, "MAX_FIELD_LENGTH", 99)
    with pytest.raises(ValueError, match="line 10002: the line is longer than the limit of 99"):
        count_file("a.csv", LARGE_CSV.encode() + b"a," * 99)
