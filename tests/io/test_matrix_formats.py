"""svmlight, ARFF matrices and .npz."""

import gzip

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from fastig.io import read, write_svmlight

ARFF = """@RELATION\tr
@attribute\t'a b' integer % a comment
@attribute class {0,1}
@attribute 'the kind' { 'no way', yes }
@data
"""


@pytest.mark.parametrize("base", [0, 1])
def test_svmlight_round_trip_against_scikit_learn(tmp_path, base):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 10**6, (30, 8)) / 64 * (rng.random((30, 8)) < 0.4)
    y, groups = rng.integers(-1, 2, 30), rng.integers(5, size=30)
    source, output = str(tmp_path / "in.svm"), str(tmp_path / "out.svm.gz")
    dump_svmlight_file(X, y, source, zero_based=not base, query_id=groups, comment="a note")
    data = read(source)
    assert (data.matrix.toarray().tolist(), data.index_base) == (X.tolist(), base)
    write_svmlight(output, data, [5, 0, 2])
    with gzip.open(output) as file:
        actual = load_svmlight_file(file, zero_based=not base, query_id=True)
    assert actual[0].toarray().tolist() == X[:, [5, 0, 2]].tolist()
    assert (actual[1].tolist(), actual[2].tolist()) == (y.tolist(), groups.tolist())


@pytest.mark.parametrize(
    "content", ["+1 1:2 3:0.5\n-1\n1.0 2:1e-07\n", "2,1 0:1\n 1:1\n3 0:2\n 0:0\n"]
)
def test_svmlight_is_written_as_it_was_read(write_file, tmp_path, content):
    write_svmlight(tmp_path / "out", read(write_file(content, "in.svm")))
    assert (tmp_path / "out").read_text() == content


def test_a_matrix_without_a_dataset_is_rejected(tmp_path):
    with pytest.raises(TypeError, match="dump_svmlight_file"):
        write_svmlight(tmp_path / "out", sparse.eye_array(2))


def test_a_test_file_is_aligned_with_its_training_file(write_file, tmp_path):
    train = read(write_file("1 0:1 1:1\n2 2:1 5:1\n", "train.svm"))
    test = read(write_file("1 1:7 2:8\n", "test.svm"))
    write_svmlight(tmp_path / "out", test, [0, 2, 5, 1], like=train)
    assert (tmp_path / "out").read_text() == "1 1:8 3:7\n"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 1:2 3", "expected index:value, not '3'"),
        ("1 1:nan", "expected index:value"),
        ("1 -1:1", "expected index:value"),
        ("1 1:1e999", "too large"),
        ("1 2:1 1:1 2:1", "occurs twice"),
        ("1 2:-1", "a value is negative"),
        ("1 4000000000:1", "exceeds the limit"),
    ],
)
def test_a_malformed_svmlight_row_reports_its_line(write_file, row, cause):
    with pytest.raises(ValueError, match=f"line 3: .*{cause}"):
        read(write_file(f"1 1:1\n\n{row}\n2 1:1\n", "a.svm"))


def test_data_that_svmlight_cannot_represent_is_rejected(write_file, tmp_path):
    output = tmp_path / "out"
    with pytest.raises(ValueError, match="cannot hold 'no way'"):
        write_svmlight(output, read(write_file(ARFF + "{}", "a.arff")))
    with pytest.raises(ValueError, match="from 0 to 1"):
        write_svmlight(output, read(write_file("1 2:1", "a.svm")), [2])
    with pytest.raises(ValueError, match="not texts"):
        write_svmlight(output, read(write_file("text,label\na,b\n")))
    assert not output.exists()


@pytest.mark.parametrize(
    "rows", ["{0 1.5, 2 yes}\n{}\n{1 1}", "1.5,0,yes\n{}\n0, 1, 'no way'"], ids=["sparse", "mixed"]
)
def test_arff_matrix(write_file, rows):
    data = read(write_file(ARFF + rows, "a.arff"))
    assert data.matrix.toarray().tolist() == [[1.5, 0], [0, 0], [0, 1]]
    assert data.labels.tolist() == ["yes", "no way", "no way"]
    assert data.feature_names == ["a b", "class"]


@pytest.mark.parametrize("row", ["?,0,yes", "x,0,yes", "1,0", "1,0,maybe", "{7 1}", "{0 x}"])
def test_a_malformed_arff_row_reports_its_line(write_file, row):
    with pytest.raises(ValueError, match=r"a\.arff, line 6: "):
        read(write_file(ARFF + row, "a.arff"))


def test_a_long_malformed_arff_declaration_is_rejected(write_file):
    values = ",".join(f"v{index}" for index in range(100))
    with pytest.raises(ValueError, match="line 2: expected a numeric, string"):
        read(write_file(f"@relation r\n@attribute c {{{values},two words}}\n@data\n", "a.arff"))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_npz_reads_labels_and_groups_from_files(write_file, tmp_path, layout):
    sparse.save_npz(tmp_path / "X.npz", sparse.csr_array(np.eye(3)).asformat(layout))
    np.save(tmp_path / "y.npy", [1.0, np.nan, 2.0])
    for labels in (tmp_path / "y.npy", write_file("1\n\n2\n\n", "y.txt")):
        data = read(tmp_path / "X.npz", label=labels, group=write_file("a\nb\nc", "groups"))
        assert data.matrix.toarray().tolist() == [[1, 0, 0], [0, 0, 1]]
        assert (data.labels.tolist(), data.groups.tolist()) == ([1, 2], ["a", "c"])


def test_invalid_npz_inputs_are_rejected(write_file, tmp_path):
    path, labels = tmp_path / "X.npz", write_file("1\n2\n", "y.txt")
    sparse.save_npz(path, sparse.csr_array(np.eye(3)))
    with pytest.raises(ValueError, match="2 values for a matrix of 3 rows"):
        read(path, label=labels)
    np.save(tmp_path / "y.npy", np.array([1, 2, 3], dtype=object))
    with pytest.raises(ValueError, match="without pickle"):
        read(path, label=tmp_path / "y.npy")
    np.savez(path, format="csc", shape=[2, 1], data=[1], indices=[99], indptr=[0, 1])
    with pytest.raises(ValueError, match="expected a matrix"):
        read(path, label=labels)
    sparse.save_npz(path, sparse.coo_array((2, 10**10)))
    with pytest.raises(ValueError, match="exceed the limit"):
        read(path, label=labels)


@pytest.mark.parametrize("value", ["-1", "inf", "nan", "?"])
def test_invalid_arff_values_report_their_line(write_file, value):
    content = f"@relation r\n@attribute a real\n@attribute c {{x,y}}\n@data\n1,x\n{value},y\n"
    with pytest.raises(ValueError, match=r"line 6: 'a' is .*, not a number of at least 0"):
        read(write_file(content, "a.arff"))
