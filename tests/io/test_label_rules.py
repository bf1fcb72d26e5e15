"""Stray labels, typed numbers, several label columns, and the classes and merge options."""

from collections import Counter
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from fastig.io import read

RATINGS = ["1"] * 100 + ["5"] * 100


def read_labels(write_file, labels, **options):
    rows = "".join(f"some words;{label}\n" for label in labels)
    return read(write_file("text;label\n" + rows), separator=";", **options)


def get_label_sets(data):
    return [set(data.label_names[row].tolist()) for row in data.labels.toarray()]


@pytest.mark.parametrize(
    "strays", [["Like"], ["NA"], ["3.1"], ["3.125", "1,234"], ["Total", "604", "2,87"]]
)
def test_stray_labels_among_ratings_are_omitted_and_counted(write_file, strays):
    data = read_labels(write_file, [*RATINGS, "\uff15", "4.5", *strays])
    assert Counter(data.labels.tolist()) == {1: 100, 4.5: 1, 5: 101}
    expected = f"not a rating, such as {strays[0]!r}, omitted: {len(strays)} ("
    assert any(expected in note for note in data.notes)


@pytest.mark.parametrize("scale", [["3.7", "4.2"], ["10", "50"], ["-1", "+1"]])
def test_other_rating_scales(write_file, scale):
    assert (
        read_labels(write_file, [*scale * 50, "n/a"]).labels.tolist()
        == list(map(float, scale)) * 50
    )


@pytest.mark.parametrize(
    "labels",
    [
        ["good", "bad"] * 100 + ["1", "5"],
        RATINGS + ["unrated"] * 10,
        RATINGS + ["unrated"] * 10 + ["Like", "3.1"],
        [*RATINGS, "01"],
        [*RATINGS, "11"],
        [*RATINGS, "99", "99"],
        ["0"] * 200 + ["spam"],
        ["101", "205", "317"] * 100 + ["other"],
        ["0", "1"] * 300 + ["unsure"] * 10,
        ["1", "2", "3", "4"] * 100 + ["5+"] * 8,
        RATINGS * 5 + ["NA"] * 2,
        RATINGS * 5 + ["3.1"] * 2,
    ],
    ids=range(12),
)
def test_other_columns_lose_no_rows(write_file, labels):
    assert read_labels(write_file, labels).written_labels == labels


def test_a_label_that_an_option_names_is_not_stray(write_file):
    labels = [*RATINGS, "Like", "Total"]
    assert Counter(read_labels(write_file, labels, merge={"Like": 5}).labels) == {1: 100, 5: 101}
    assert set(read_labels(write_file, labels, classes=[1, "Like"]).labels) == {"1", "Like"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"classes": [1, 5]}, [1, 5, 5]),
        ({"merge": {2: 1, "4": 5.0}}, [1, 1, 3, 5, 5, 5]),
        ({"merge": {1: "low", 2: "low"}}, ["low", "low", "3", "4", "5", "5"]),
        ({"merge": {1: "low", 2: "low"}, "classes": ["low", 4]}, ["low", "low", "4"]),
        ({"merge": {1: "low", 2: "low"}, "classes": np.array([1, 4])}, ["low", "4"]),
    ],
)
def test_classes_and_merge(write_file, options, expected):
    data = read_labels(write_file, ["1", "2", "3", "4", "5", "5.0"], **options)
    assert data.labels.tolist() == expected
    assert len(data.texts) == len(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": [1, 6]}, "classes option names '6', which no row has; the labels are '1'"),
        ({"merge": {"one": 1}}, "merge option names 'one'"),
        ({"merge": {1: "a", "1.0": "b"}}, "to both 'a' and 'b'"),
        ({"merge": {"low": [1, 2]}}, "must be a string or a number"),
        ({"classes": "15"}, "must be a list"),
        ({"classes": []}, "classes is empty"),
        ({"text": []}, "text is empty"),
        ({"text": ["text", 1]}, "different columns"),
    ],
)
def test_invalid_options_are_rejected(write_file, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_labels(write_file, RATINGS, **options)


def test_classes_and_merge_apply_to_each_label_of_a_row(write_file):
    path = write_file("1,2 1:1\n2,3 1:1\n4 2:1\n", "a.svm")
    data = read(path, merge={1: 7, 2: 7}, classes=[7, 3])
    assert get_label_sets(data) == [{7}, {3, 7}, set()]


@pytest.mark.parametrize("format", ["ndjson", "parquet", "excel"])
@pytest.mark.parametrize("values", [[1.125, -2.375], [Decimal("1.000"), Decimal("-1.000")]])
def test_typed_numbers_stay_numbers(tmp_path, format, values):
    path = tmp_path / f"a.{format.replace('excel', 'xlsx')}"
    if format == "ndjson":
        path.write_text("".join(f'{{"text": "a", "label": {value}}}\n' for value in values))
    else:
        getattr(pl.DataFrame({"text": ["a", "b"], "label": values}), f"write_{format}")(path)
    assert read(path).labels.tolist() == values


def test_typed_numbers_in_matrix_formats(write_file, tmp_path):
    data = read(write_file("-1.000 1:1\n1.125 2:1\n01 1:1\n2.e+000 1:1\n", "a.svm"))
    assert (data.labels.tolist(), data.written_labels[0]) == ([-1, 1.125, 1, 2], "-1.000")
    arff = write_file(
        "@relation r\n@attribute a real\n@attribute y real\n@data\n1,1.125\n", "a.arff"
    )
    assert read(arff, label="y").labels.tolist() == [1.125]
    sparse.save_npz(tmp_path / "X.npz", sparse.eye_array(2, format="csr"))
    np.save(tmp_path / "y.npy", [1.125, 2])
    assert read(tmp_path / "X.npz", label=tmp_path / "y.npy").labels.tolist() == [1.125, 2]


def test_a_json_string_is_not_a_typed_number(write_file):
    assert read(write_file('{"text": "a", "label": "1.000"}', "a.jsonl")).labels.tolist() == [
        "1.000"
    ]


@pytest.mark.parametrize(("on", "off"), [("1", "0"), ("1.0", "0.0"), ("TRUE", "no"), ("x", "")])
def test_several_flag_columns_are_multi_label(write_file, on, off):
    rows = f"a,{on},{off}\nb,{on},{on}\nc,{off},{off}\n"
    data = read(write_file("text,late,rude\n" + rows), label=["late", "rude"])
    assert get_label_sets(data) == [{"late"}, {"late", "rude"}, set()]
    assert data.columns == {"text": "text", "label": ["late", "rude"]}


def test_a_row_of_blanks_among_zeros_has_no_label(write_file):
    data = read(write_file("text,a,b\nx,1,0\ny,,\nz,0,1\n"), text="text", label=["a", "b"])
    assert (data.texts, data.notes) == (["x", "z"], ["Rows without a label, omitted: 1 (line 3)"])


def test_several_columns_of_label_names(write_file):
    data = read(write_file("text,tag1,tag2\na,late,\nb,rude,late\n"), label=["tag1", "tag2"])
    assert get_label_sets(data) == [{"late"}, {"late", "rude"}]


@pytest.mark.parametrize("value", ["4", "-1", "maybe"])
def test_a_non_flag_value_is_rejected(write_file, value):
    with pytest.raises(ValueError, match=f"line 2: column 'a' holds '{value}'"):
        read(write_file(f"text,a,b\nx,{value},0\ny,0,1\n"), label=["a", "b"])


WORDS = "r-weka.filters.unsupervised.attribute.StringToWordVector-R1-W1000-C-N0"


def read_arff(write_file, relation, names, **options):
    """Attributes are binary unless they are written as name:type."""
    attributes = [name.partition(":") for name in names.split()]
    header = "".join(f"@attribute {name} {kind or '{0,1}'}\n" for name, _, kind in attributes)
    rows = f"{','.join('1' * len(attributes))}\n{','.join('0' * len(attributes))}\n"
    return read(write_file(f"@relation '{relation}'\n{header}@data\n{rows}", "a.arff"), **options)


@pytest.mark.parametrize(
    ("relation", "names", "expected"),
    [
        ("r", "topic oil_binarized tax_binarized", "topic"),
        ("r", "@@class@@ class tax", "@@class@@"),
        ("r", "class oil tax", "class"),
        ("r", "oil tax class", "class"),
        ("r", "topic:{0,1,2} oil tax", "topic"),
        ("r", "topic:{1,0} oil class", "topic"),
        ("r", "oil tax topic:{1,0}", "topic"),
        ("r", "class oil:real size:{0,1,2}", "class"),
        (WORDS, "topic oil tax", "topic"),
        (WORDS, "topic class:real tax:real", "topic"),
        (WORDS + "-weka.filters.unsupervised.attribute.Reorder-R2-last,1", "oil topic", "topic"),
        ("r: -C 2", "a b oil tax", ["a", "b"]),
        ("r: -C -2 -split-number 5", "oil tax a b", ["a", "b"]),
        ("r: -C 1", "a oil class", "a"),
        ("r-weka.classifiers.functions.SMO -C 2", "oil tax class", "class"),
    ],
)
def test_the_arff_class_is_found(write_file, relation, names, expected):
    data = read_arff(write_file, relation, names)
    assert data.columns["label"] == expected
    assert data.matrix.shape[1] == len(names.split()) - np.size(expected)


@pytest.mark.parametrize(
    ("relation", "names"),
    [
        ("r", "topic oil tax"),
        ("r", "oil:real a b"),
        ("r", "text:string a b"),
        ("r", "y:real oil_binarized"),
        (WORDS, "topic oil target"),
        ("r", "mood:{1,0} text:string source:{0,1,2}"),
        ("r", "id:real mood text:string source:{1,0}"),
        ("r", "mood oil:real source:{0,1,2}"),
        ("r", "mood oil:real source:{1,0}"),
        ("r", "mood:{1,0} oil source:{1,0}"),
    ],
)
def test_an_ambiguous_arff_class_is_rejected(write_file, relation, names):
    with pytest.raises(ValueError, match="which column is the label; set the label option"):
        read_arff(write_file, relation, names)


def test_the_other_meka_labels_are_not_features(write_file):
    assert read_arff(write_file, "r: -C 2", "a b oil", label="b").feature_names == ["oil"]
