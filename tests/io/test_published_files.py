"""Files as their authors published them."""

import gzip

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from fastig.io import read
from support import corpora


@pytest.mark.parametrize(
    ("name", "text", "label", "sizes"),
    [
        ("spam.csv", "v2", "v1", [4825, 750]),
        ("Restaurant_Reviews.tsv", "Review", "Liked", [500, 500]),
        ("magaza_yorumlari_duygu_analizi.csv", "Görüş", "Durum", [4253, 4237, 2938]),
        ("amazon.xlsx", "Review", "Star", [368, 214, 315, 588, 4126]),
        ("ReutersGrain-test.arff", "Text", "class-att", [547, 57]),
    ],
)
def test_class_sizes(name, text, label, sizes):
    path = corpora.get_path(f"files/{name}")
    data = read(path, text=text, label=label)
    assert np.unique(data.labels, return_counts=True)[1].tolist() == sizes
    assert len(data.texts) == len(data) == sum(sizes)
    if name != "amazon.xlsx":  # it has two columns of prose
        assert read(path).columns == {"text": text, "label": label}


def test_rows_with_extra_fields_add_a_note():
    notes = read(corpora.get_path("files/spam.csv")).notes
    assert any("after the last named column" in note and ": 50 " in note for note in notes)


def test_svmlight_and_arff_agree_with_scikit_learn():
    path = corpora.get_path("forman_tr23.svmlight.gz")
    with gzip.open(path) as file:
        X, y = load_svmlight_file(file, zero_based=False)
    svmlight, arff = read(path), read(corpora.get_path("files/tr23.wc.arff"))
    assert (svmlight.matrix != X).nnz == (arff.matrix != X).nnz == 0
    assert svmlight.labels.tolist() == y.tolist()
    assert np.unique(arff.labels, return_inverse=True)[1].tolist() == y.tolist()
    assert len(arff.feature_names) == X.shape[1]


def test_multi_label_json_lines():
    data = read(corpora.get_path("reuters21578_modapte.jsonl.gz"))
    records = corpora.load_records("reuters21578_modapte")
    assert data.texts == [record["text"] for record in records]
    actual = [set(data.label_names[row]) for row in data.labels.toarray()]
    assert actual == [set(record["labels"]) for record in records]
