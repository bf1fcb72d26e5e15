"""Sums of tables of texts, whose merge is deferred."""

import copy
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import numpy as np
import pytest

import fastig
from fastig._validation.feature_names import FeatureNames
from fastig.text import Ngrams

ROWS_PER_TABLE = 4


def make_rows(table_count):
    rng = np.random.default_rng(0)
    words = rng.zipf(1.3, (table_count * ROWS_PER_TABLE, 12)).astype(str)
    return np.array(list(map(" ".join, words)), object), rng.integers(0, 5, len(words))


def count_tables(texts, y, **columns):
    return [
        fastig.count(texts[rows], y[rows], **{name: c[rows] for name, c in columns.items()})
        for rows in np.arange(len(y)).reshape(-1, ROWS_PER_TABLE)
    ]


def add_from_the_right(tables):
    return reduce(lambda total, table: table + total, tables)


@pytest.fixture
def merged_sizes(monkeypatch):
    """The number of names that each merge sorts."""
    sizes, merge_names = [], FeatureNames.merge_names

    def record_merge(self, parts):
        sizes.append(sum(part.size for part in parts))
        return merge_names(self, parts)

    monkeypatch.setattr(FeatureNames, "merge_names", record_merge)
    return sizes


@pytest.mark.parametrize("add_tables", [sum, add_from_the_right])
@pytest.mark.parametrize("table_count", [20, 200])
def test_the_work_is_linear_in_the_input(add_tables, table_count, merged_sizes):
    texts, y = make_rows(table_count)
    tables = count_tables(texts, y)
    assert add_tables(tables) == fastig.count(texts, y)
    assert 0 < sum(merged_sizes) < 4 * sum(table.n_features for table in tables)


def test_the_buffer_is_bounded_by_the_result(merged_sizes):
    (table,) = count_tables(*make_rows(1))
    assert sum([table] * 100).total == 100 * table.total
    assert max(merged_sizes) <= 3 * table.n_features


@pytest.mark.parametrize("kind", ["strata", "multilabel", "weights"])
def test_a_deferred_sum_equals_one_count(kind):
    texts, y = make_rows(30)
    rows = np.arange(len(y))
    options = {"strata": {"strata": rows // 7}, "weights": {"sample_weight": rows % 3 + 1.0}}
    if kind == "multilabel":
        y = np.column_stack([y > 2, y % 2]).astype(int)
    options = options.get(kind, {})
    tables = count_tables(texts, y, **options)
    expected = fastig.count(texts, y, **options)
    assert sum(tables) == expected
    assert sum(tables[:11]) + sum(tables[11:]) == expected


def test_rounding_does_not_depend_on_when_the_sum_is_read():
    texts, y = make_rows(30)
    tables = count_tables(texts, y, sample_weight=np.random.default_rng(1).random(len(y)))
    eager = tables[0]
    for table in tables[1:]:
        eager += table
        assert eager.n_features >= table.n_features
    assert sum(tables) == eager


def test_tables_without_ngrams_add():
    empty = fastig.count(["", "?"], [0, 1])
    assert empty + empty == fastig.count(["", "?"] * 2, [0, 1] * 2)


@pytest.fixture
def deferred_sum():
    """A sum that is not merged yet, and its expected value."""
    texts, y = make_rows(20)
    total = fastig.count(texts[:-8], y[:-8]) + fastig.count(texts[-8:], y[-8:])
    assert "raw_table" not in vars(total)
    return total, fastig.count(texts, y)


def test_adding_to_a_deferred_sum_leaves_it_unchanged(deferred_sum):
    total, expected = deferred_sum
    first, second = (fastig.count([word], [0]) for word in ("first", "second"))
    assert [total + first, total + second] == [expected + first, expected + second]
    with pytest.raises(AttributeError):
        total.basis = "tokens"
    assert total == expected


@pytest.mark.parametrize("duplicate", [copy.copy, lambda total: pickle.loads(pickle.dumps(total))])
def test_a_deferred_sum_is_copied_and_pickled(deferred_sum, duplicate):
    total, expected = deferred_sum
    assert duplicate(total) == expected


def test_threads_read_a_deferred_sum_concurrently(deferred_sum):
    total, expected = deferred_sum
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(operator.eq, [total] * 8, [expected] * 8))


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["a"], {}, "differ in type"),
        ([0], {"strata": [0]}, "only one has strata"),
        ([0], {"vectorizer": Ngrams(ngram_range=(1, 2))}, "ngram_range"),
        ([0], {"vectorizer": Ngrams(ngram_range=(1, 3), max_features=1)}, "pruned"),
        ([0], {"vectorizer": Ngrams(ngram_range=(1, 3), vocabulary=["a"])}, "different columns"),
    ],
)
def test_an_incompatible_table_raises_at_the_addition(deferred_sum, y, options, message):
    other = fastig.count(["a b"], y, **options)
    with pytest.raises(ValueError, match=message):
        deferred_sum[0] + other
