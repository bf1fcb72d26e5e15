"""The table: counting, adding, regrouping and saving."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastig
from support import matrices

X, y = matrices.make_skewed(0)
Y = np.random.default_rng(0).random((len(y), 3)) < 0.3
BASES = ["documents", "tokens", "tokens-per-document"]


def test_a_small_table_has_the_expected_cells():
    counts = fastig.count([[2, 0], [1, 1], [0, 5]], ["b", "b", "a"], names=["x", "y"])
    assert counts.classes.tolist() == ["a", "b"]
    assert counts.class_sizes.tolist() == [1, 2]
    assert counts.toarray().tolist() == [[0, 1], [2, 1]]
    assert (counts.df.tolist(), counts.total, counts.names.tolist()) == ([2, 2], 3, ["x", "y"])
    assert repr(counts) == "<Counts: 2 classes by 2 features>"


@pytest.mark.parametrize("n_classes", [2, 5, 12, 700])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("basis", BASES[:2])
def test_counts_equal_a_sparse_product_for_any_layout_and_n_jobs(n_classes, weighted, basis):
    X, y = matrices.make_large(n_classes=n_classes)
    X = matrices.replace_arrays(X, lambda values: values / 3, ["data"]) if weighted else X
    weights = np.random.default_rng(1).random(len(y)) if weighted else None
    canonical = sparse.csr_array(X.copy().tocoo())
    members = sparse.csr_array(
        (np.ones(len(y)) if weights is None else weights, (y, np.arange(len(y))))
    )
    expected = members @ ((canonical > 0) if basis == "documents" else canonical)

    options = {"sample_weight": weights, "basis": basis}
    counts = fastig.count(X, y, n_jobs=1, **options)
    assert abs(counts.tosparse() - expected).max() < 1e-14 * expected.max()
    for n_jobs in (2, 3, 7):
        assert fastig.count(X, y, n_jobs=n_jobs, **options) == counts
        assert fastig.count(X.tocsc(), y, n_jobs=n_jobs, **options) == counts


@settings(max_examples=60)
@given(
    seed=st.integers(0, 999),
    boundaries=st.lists(st.integers(0, 60), max_size=3),
    basis=st.sampled_from(BASES),
    weighting=st.sampled_from([None, "balanced", "integer"]),
)
def test_the_sum_of_partitions_equals_one_count(seed, boundaries, basis, weighting):
    X, y = matrices.make_skewed(seed)
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 5, len(y))

    def count_rows(rows):
        weight = weights[rows] if weighting == "integer" else weighting
        return fastig.count(
            X[rows], np.array(["a", "bb", "c", "d"])[y[rows]], basis=basis, sample_weight=weight
        )

    assert sum(
        map(count_rows, np.split(rng.permutation(len(y)), sorted(boundaries)))
    ) == count_rows(np.arange(len(y)))


def test_multi_label_and_fractional_parts_add():
    assert fastig.count(X[:9], Y[:9]) + fastig.count(X[9:], Y[9:]) == fastig.count(X, Y)
    weights = np.random.default_rng(0).random(len(y))
    parts = [fastig.count(X[r], y[r], sample_weight=weights[r]) for r in (slice(9), slice(9, None))]
    assert_allclose(
        sum(parts).toarray(), fastig.count(X, y, sample_weight=weights).toarray(), 1e-14
    )


def test_balanced_weights_apply_to_a_table_that_is_already_counted():
    balanced = fastig.count(X, y, sample_weight="balanced")
    assert_allclose(balanced.class_sizes, len(y) / 4)
    assert_array_equal(
        fastig.score(fastig.count(X, y), sample_weight="balanced"), fastig.score(balanced)
    )


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: fastig.count(X[:, :5], y), "25 and 5"),
        (lambda: fastig.count(X, y, names=range(1, 26)), "column 0 is 0 in one and 1"),
        (lambda: fastig.count(X, y.astype(str)), "differ in type"),
        (lambda: fastig.count(X, y, basis="tokens"), "basis"),
        (lambda: fastig.count(X, y, present_above=1), "present_above"),
        (lambda: fastig.count(X, y, sample_weight="balanced"), "balanced"),
        (lambda: fastig.count(X, Y), "multilabel"),
    ],
)
def test_adding_incompatible_tables_raises(other, message):
    with pytest.raises(ValueError, match=message):
        fastig.count(X, y, names=range(25)) + other()


@pytest.mark.parametrize("options", [{}, {"sample_weight": "balanced"}, {"basis": BASES[2]}])
def test_regrouping_equals_a_recount(options):
    names = {0: "low", 1: "low", 3: "high"}
    kept = y != 2
    recount = fastig.count(X[kept], [names[label] for label in y[kept]], **options)
    assert fastig.count(X, y, **options).regroup(names) == recount


def test_counts_copy_the_feature_names():
    names = list("abcdefghijklmnopqrstuvwxy")
    counts = fastig.count(X, y, names=names)
    names[0] = "changed"
    assert counts.names[0] == "a"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"y": y}, TypeError),
        ({"basis": "tokens"}, ValueError),
        ({"present_above": 1}, ValueError),
        ({"sample_weight": np.ones(len(y))}, ValueError),
        ({"method": "lasso"}, ValueError),
    ],
)
def test_options_that_need_a_recount_are_rejected(arguments, error):
    with pytest.raises(error, match=r"[Cc]ount"):
        fastig.rank(fastig.count(X, y), **arguments)


TABLES = {
    "plain": lambda: fastig.count(X, y),
    "named": lambda: fastig.count(X, y.astype(str), names=[f"é\0{n}\ud800" for n in range(25)]),
    "weighted": lambda: fastig.count(X, y / 2, sample_weight=np.linspace(0, 1, len(y))),
    "balanced": lambda: fastig.count(X, y > 0, sample_weight="balanced", basis="tokens"),
    "huge labels": lambda: fastig.count(X, [2**70 + label for label in y.tolist()]),
    "ordered": lambda: fastig.count(X, pd.Categorical.from_codes(y, list("dbca"), ordered=True)),
    "multi-label": lambda: fastig.count(X, Y, present_above=1),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables_round_trip_through_save_and_pickle(kind, tmp_path):
    counts = TABLES[kind]()
    counts.save(tmp_path / "table")
    assert [path.name for path in tmp_path.iterdir()] == ["table"]
    options = {"strategy": "round-robin"}
    for copy in (fastig.Counts.load(tmp_path / "table"), pickle.loads(pickle.dumps(counts))):
        assert copy == counts
        assert copy + counts == counts + counts
        assert repr(fastig.rank(copy, **options)) == repr(fastig.rank(counts, **options))


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def raise_disk_full(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    fastig.count(X, y).save(tmp_path / "table")
    monkeypatch.setattr(np, "savez", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        fastig.count(X, y > 0).save(tmp_path / "table")
    assert fastig.Counts.load(tmp_path / "table") == fastig.count(X, y)
    assert len(list(tmp_path.iterdir())) == 1


def test_damaged_and_newer_files_are_rejected(tmp_path):
    path = tmp_path / "table.npz"
    fastig.count(X, y).save(path)
    original, arrays = path.read_bytes(), dict(np.load(path))
    for content in (
        b"",
        original[:300],
        original[:900] + b"xxxx" + original[904:],
        pickle.dumps([1]),
    ):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"table\.npz .* damaged"):
            fastig.Counts.load(path)
    for change in ({"indices": arrays["indices"] + 1}, {"values": arrays["values"] * 99}):
        np.savez(path, **arrays | change)
        with pytest.raises(ValueError, match="damaged"):
            fastig.Counts.load(path)
    header = json.loads(arrays["header"].tobytes()) | {"version": 2}
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ValueError, match=r"version 2.*Upgrade"):
        fastig.Counts.load(path)


def test_counts_expose_only_documented_members():
    members = {name for name in dir(fastig.Counts) if not name.startswith("_")}
    properties = {"class_sizes", "df", "n_features", "names", "strata", "total"}
    assert members == properties | {"load", "regroup", "save", "toarray", "tosparse"}


def test_strata_do_not_change_the_rounding_of_document_weights():
    rng = np.random.default_rng(0)
    X, y, strata = rng.poisson(1, (500, 4)), rng.integers(3, size=500), rng.integers(7, size=500)
    weights = rng.random(500)
    counts = fastig.count(X, y, basis="tokens-per-document", sample_weight=weights, strata=strata)
    assert_array_equal(counts.document_weights, np.bincount(y, weights))
