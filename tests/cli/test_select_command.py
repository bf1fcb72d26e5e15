import json
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array, save_npz
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer

import fastig


@pytest.fixture
def split():
    """Training and test data. The test rows lack the first and the last feature."""
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.7, (120, 12)), rng.choice([-1, 1], 120)
    X[:, [0, 5, -1]] *= (y > 0)[:, None]
    X[80:, [0, -1]] = 0
    return (X[:80], y[:80]), (X[80:], y[80:])


def assert_svmlight_equal(path, X, y, zero_based=False):
    actual, labels = load_svmlight_file(path, n_features=X.shape[1], zero_based=zero_based)
    np.testing.assert_array_equal(actual.toarray(), X)
    np.testing.assert_array_equal(labels, y)


@pytest.mark.parametrize("zero_based", [True, False])
def test_other_files_get_the_training_columns(run_cli, split, zero_based):
    for name, (X, y) in zip(("train.svm", "test.svm"), split, strict=True):
        dump_svmlight_file(X, y, name, zero_based=zero_based)
    assert run_cli("select train.svm -k 4 -o small.svm --also test.svm").status == 0
    kept = fastig.rank(*split[0], k=4).indices
    assert {0, 11} <= set(kept)
    for name, (X, y) in zip(("small.svm", "small-test.svm"), split, strict=True):
        assert_svmlight_equal(name, X[:, kept], y, zero_based)


def test_each_npz_needs_its_own_labels(run_cli, split):
    for name, (X, y) in zip("ab", split, strict=True):
        save_npz(f"{name}.npz", csr_array(X))
        np.save(f"{name}.npy", y)
    command = "select a.npz --label a.npy -k 4 -o s.svm --also b.npz"
    assert "--also-label" in run_cli(command).error
    assert run_cli(command, "--also-label", "b.npy").status == 0
    assert_svmlight_equal(
        "s-b.svm", split[1][0][:, fastig.rank(*split[0], k=4).indices], split[1][1]
    )
    save_npz("b.npz", csr_array(split[1][0][:, 1:]))
    assert (
        "b.npz: its columns differ from those of a.npz"
        in run_cli(command, "--also-label=b.npy").error
    )


def test_derived_output_paths_keep_an_uppercase_suffix(run_cli):
    for name in ("train.svm", "test.svm"):
        Path(name).write_text("0 1:1\n1 2:1\n")
    assert run_cli("select train.svm -k 1 -o S.SVM.GZ --also test.svm").status == 0
    assert Path("S-test.SVM.GZ").exists()


def test_all_files_share_the_vocabulary_and_class_numbers(run_cli, reviews, write_csv):
    moods = np.where(reviews.ratings > 2, "very good", "bad")
    write_csv("train.csv", [("text", "label"), *zip(reviews.texts, moods, strict=True)])
    unseen = ["Not good at all", "So delicious, so delicious"]
    write_csv("test.csv", [("text", "label"), (unseen[0], "awful"), (unseen[1], "very good")])
    command = "select train.csv -k 50 --tokenizer sklearn -o s.svm.gz --also test.csv"
    assert "0 is 'bad', 1 is 'very good', 2 is 'awful'" in run_cli(command, "--features=f.json").err
    names = [row["feature"] for row in json.loads(Path("f.json").read_text())]
    count = CountVectorizer(vocabulary=names, ngram_range=(1, 3)).transform
    assert_svmlight_equal("s.svm.gz", count(reviews.texts).toarray(), reviews.ratings > 2)
    assert_svmlight_equal("s-test.svm.gz", count(unseen).toarray(), [2, 1])


@pytest.mark.parametrize(
    ("train_extra", "test_labels", "expected_train", "expected_test"),
    [
        ([], [5, 1, "Like"], [1, 5], [5, 1]),
        (["Like"], [5, 1, "Like"], [0, 1, 2], [1, 0, 2]),
        (["unsure"] * 3, [5, 1] * 6 + ["unsure"], [0, 1, 2], [1, 0] * 6 + [2]),
        (["unsure"] * 3, [5, 1, 4.5], [0, 1, 2], [1, 0, 3]),
    ],
)
def test_all_files_decide_on_labels_together(
    run_cli, write_csv, train_extra, test_labels, expected_train, expected_test
):
    for name, labels in (("train.csv", [1, 5] * 20 + train_extra), ("test.csv", test_labels)):
        write_csv(name, [("text", "label"), *((f"rated {label} stars", label) for label in labels)])
    assert run_cli("select train.csv -k 2 -o s.svm --also test.csv").status == 0
    assert list(dict.fromkeys(load_svmlight_file("s.svm")[1])) == expected_train
    assert load_svmlight_file("s-test.svm")[1].tolist() == expected_test


def test_multilabel_rows_are_written(run_cli):
    rows = [("wheat up", ["grain"]), ("oil up", ["crude"]), ("wheat oil", ["grain", "crude"])] * 4
    Path("a.jsonl").write_text(
        "".join(json.dumps({"text": t, "labels": y}) + "\n" for t, y in rows)
    )
    assert run_cli("select a.jsonl -k 2 --aggregate max -o s.svm").status == 0
    assert load_svmlight_file("s.svm", multilabel=True)[1] == [(1,), (0,), (0, 1)] * 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o s.svm", "how many features"),
        ("-k 2 -o s.csv", "written as svmlight"),
        ("-k 2 -o s.csv.GZ", "s.csv.GZ would be written as svmlight, which does not match .csv"),
        ("-k 2 -o s-b.svm --also s-b.svm", "would change the input s-b.svm"),
        ("-k 2 -o s.svm --also b.svm --also s-b.svm", "would change the input s-b.svm"),
        ("-k 2 -o t.svm --also b.svm --also b.svm", "Two results"),
        ("-k 2 -o t.svm --also broken.svm", "broken.svm, line 2"),
        ("-k 2 -o t.svm --also huge.svm", "huge.svm, line 1: a feature index exceeds the limit"),
    ],
)
def test_a_failed_command_writes_nothing(run_cli, split, arguments, message):
    for name in ("a.svm", "b.svm", "s-b.svm"):
        dump_svmlight_file(*split[0], name)
    Path("broken.svm").write_text("1 1:1\n1 2\n")
    Path("huge.svm").write_text("1 4000000000:1\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run_cli(f"select a.svm {arguments}").error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
