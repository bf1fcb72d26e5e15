"""Rows and labels are the same whether files are read in full, in chunks, split or on Dask."""

import pytest
from sklearn.feature_extraction.text import CountVectorizer

import fastig
from fastig import Files
from fastig.distributed import OnWorkers
from fastig.io import read
from fastig.text import Ngrams

RATED = [f"item {row % 7} is fine,{1 + row % 5}" for row in range(7000)]
SCENARIOS = {
    "strays first": (["rare thing,Like", *RATED, "rare thing,\uff15"], {}),
    "strays last": ([*RATED, "rare thing,1", "rare thing,Total", "Average,3.1"], {}),
    "word class": (["rare thing,none", *RATED, *["no opinion,none"] * 2000], {}),
    "numbers among words": (["a,1", "b,5", *["fine,good", "poor,bad"] * 4000], {}),
    "classes": ([*["so so,0"] * 3000, *RATED], {"classes": [1, 5]}),
    "merge": ([*RATED, "late,5.0"], {"merge": {1: "low", 2: "low"}}),
}


def write_parts(directory, header, rows):
    """The path of the combined file, and a pattern for three parts, two of them tiny."""
    parts = {"combined": rows, "part-1": rows[:2], "part-2": rows[2:-2], "part-3": rows[-2:]}
    for name, part in parts.items():
        (directory / f"{name}.csv").write_text("\n".join([header, *part]), "utf-8")
    return directory / "combined.csv", directory / "part-*.csv"


def count_every_source(combined, parts, vectorizer, **options):
    yield fastig.count(Files(combined, **options), vectorizer=vectorizer, memory_limit="1MB")
    yield fastig.count(Files(parts, **options), vectorizer=vectorizer)
    yield fastig.count(OnWorkers(Files(parts, **options)), vectorizer=vectorizer)


@pytest.mark.parametrize(("rows", "options"), SCENARIOS.values(), ids=SCENARIOS)
def test_every_source_keeps_the_same_rows(tmp_path, rows, options):
    combined, parts = write_parts(tmp_path, "text,label", rows)
    data, vectorizer = read(combined, **options), Ngrams(min_count=2)
    expected = fastig.count(data.X, data.labels, vectorizer=vectorizer)
    for counts in count_every_source(combined, parts, vectorizer, **options):
        assert counts == expected


def test_a_file_of_only_stray_rows_is_noted(tmp_path):
    files = Files(write_parts(tmp_path, "text,label", SCENARIOS["strays last"][0])[1])
    assert fastig.count(files).classes.tolist() == [1, 2, 3, 4, 5]
    assert any("part-3" in note and "'Total', omitted: 2" in note for note in files.notes)


def test_a_class_must_occur_in_some_file(tmp_path):
    with pytest.raises(ValueError, match="classes option names '6', which no row has"):
        fastig.count(Files(write_parts(tmp_path, "text,label", RATED[:9])[1], classes=[1, 6]))


def test_svmlight_labels_stay_numeric(tmp_path):
    (tmp_path / "a.svm").write_text("-1.000 1:1\n1.125 2:1\n" * 20)
    assert fastig.count(Files(tmp_path / "a.svm")).classes.tolist() == [-1, 1.125]


def test_several_label_columns_give_a_multilabel_table(tmp_path):
    rows = [*["fine,0,0"] * 9000, *["slow,1,0", "slow and curt,1,1"] * 5, "curt,0,1", "ok,0,0"]
    combined, parts = write_parts(tmp_path, "text,late,rude", rows)
    for counts in count_every_source(combined, parts, Ngrams(), label=["late", "rude"]):
        assert counts.classes.tolist() == ["late", "rude"]
        assert counts.toarray().tolist() == [[5, 5, 0, 0, 10], [5, 6, 0, 0, 5]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"tokenizer": "sklearn"}, ["ab cd"]),
        ({"tokenizer": str.split, "cross_boundaries": True}, ["ab cd"]),
        ({"analyzer": "char"}, [" c", "ab", "b ", "cd", "ef"]),
    ],
)
def test_no_ngram_spans_two_text_columns(tmp_path, options, expected):
    combined, parts = write_parts(tmp_path, "title,body,label", ["ab cd,ef,1", "ef,ab cd,2"] * 4000)
    vectorizer = Ngrams(ngram_range=(2, 2), **options)
    for counts in count_every_source(combined, parts, vectorizer, text=["title", "body"]):
        assert counts.names.tolist() == expected


def test_text_columns_are_joined_for_another_library(tmp_path):
    combined, _ = write_parts(tmp_path, "title,body,label", ["ab,cd,1", "ab,ab,2"])
    vectorizer = CountVectorizer().fit(["ab cd"])
    counts = fastig.count(Files(combined, text=["title", "body"]), vectorizer=vectorizer)
    assert counts.toarray().tolist() == [[1, 1], [1, 0]]


def test_read_gives_joined_texts_and_their_fields(tmp_path):
    combined, _ = write_parts(tmp_path, "title,body,label", ["ab cd,ef,1", "ef,,2"])
    data = read(combined, text=["title", 2])
    assert data.text_fields == [("ab cd", "ef"), ("ef", "")]
    assert fastig.count(data.X, data.labels).names.tolist() == ["ab", "ab cd", "cd", "ef"]
