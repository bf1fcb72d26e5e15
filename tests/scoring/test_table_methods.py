"""The scores of the count table, against oracles and reference values."""

import csv
from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.class_weight import compute_sample_weight

import fastig
from fastig.scoring.table_methods import Formula
from support import corpora, matrices, oracle

pytestmark = pytest.mark.filterwarnings("ignore:No feature varies")
for_each_score = pytest.mark.parametrize("method", oracle.SCORES)
for_each_aggregate = pytest.mark.parametrize("aggregate", [None, "max", "avg"])


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-9, atol=1e-11)


def test_every_formula_has_an_oracle():
    assert [name for name, m in fastig.METHODS.items() if isinstance(m, Formula)] == oracle.SCORES


#: For each row of the reference file: the method, the aggregate and the unit conversion factor.
REFERENCE_VALUES = {
    "df": ("df", None, 1),
    "ig_bits": ("ig", None, 1 / log(2)),
    "binary_ig_max_bits": ("ig", "max", 1 / log(2)),
    "chi2_max": ("chi2", "max", 1),
    "chi2_avg": ("chi2", "avg", 1),
    "chi2_2xC": ("chi2", None, 1),
    "g": ("mig", None, 2 * np.array([6, 6, 6, 6, 100, 801_948])),
    "gini": ("gini", None, 1),
    "dfs": ("dfs", None, 1),
    "gain_ratio": ("gain-ratio", None, 1),
    "su": ("su", None, 1),
    "pmi_max_bits": ("pmi", None, 1 / log(2)),
    "bns_max": ("bns", None, 1),
    "cpd_max": ("cpd", None, 1),
    "z_docs_max": ("z-score", None, 1),
    "odds_ratio_max": ("odds-ratio", None, 1),
    "cdm": ("cdm", None, 1),
}


def test_scores_match_reference_values():
    def count_column(present_counts, sizes):
        X = np.concatenate([np.arange(n) < a for a, n in zip(present_counts, sizes, strict=True)])
        return fastig.count(X[:, None], np.repeat(np.arange(len(sizes)), sizes))

    animals = [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 1, 0], [1, 0, 0, 1], [1, 0, 1, 1]]
    tables = [
        fastig.count(animals, [0, 0, 1, 1, 2, 2]),
        count_column((6, 10, 7), (10, 30, 60)),
        count_column((49, 27_652), (190, 801_758)),
    ]
    with corpora.get_path("../reference/score_values.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    assert len(rows) == len(REFERENCE_VALUES)
    for name, *expected in rows:
        method, aggregate, factor = REFERENCE_VALUES[name]
        actual = np.concatenate(
            [fastig.score(t, method=method, aggregate=aggregate) for t in tables]
        )
        assert_allclose(
            actual * factor, np.array(expected, float), rtol=1e-9, atol=1e-15, err_msg=name
        )


@for_each_score
@for_each_aggregate
@pytest.mark.parametrize("basis", ["documents", "tokens", "tokens-per-document"])
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_match_oracle(method, aggregate, basis, weighted):
    X, y = matrices.make_skewed(0)
    weights = np.random.default_rng(0).random(len(y)) * 3 if weighted else None
    actual = fastig.score(X, y, method, aggregate=aggregate, basis=basis, sample_weight=weights)
    assert_close(
        actual, oracle.compute_scores(oracle.count_cells(X, y, weights, basis), method, aggregate)
    )


@for_each_score
@for_each_aggregate
def test_memoized_scores_match_oracle(method, aggregate):
    X, y = matrices.make_skewed(1, n_rows=40, n_columns=900, n_classes=3)
    actual = fastig.score(X, y, method, aggregate=aggregate)
    assert_close(actual, oracle.compute_scores(oracle.count_cells(X, y), method, aggregate))


@settings(max_examples=150)
@given(
    X=arrays(int, st.tuples(st.integers(2, 9), st.integers(1, 4)), elements=st.integers(0, 3)),
    data=st.data(),
    aggregate=st.sampled_from([None, "max", "avg"]),
    present_above=st.sampled_from([0, 1, 1.5]),
)
def test_random_small_tables_match_oracle(X, data, aggregate, present_above):
    y = [0, 1, *data.draw(arrays(int, len(X) - 2, elements=st.integers(0, 3)))]
    table = oracle.count_cells(X, y, present_above=present_above)
    counts = fastig.count(
        matrices.to_csr_with_duplicates(np.c_[X, 0 * X])[:, : X.shape[1]],
        y,
        present_above=present_above,
    )
    for method in oracle.SCORES:
        actual = fastig.score(counts, method=method, aggregate=aggregate)
        assert_close(actual, oracle.compute_scores(table, method, aggregate))


@for_each_score
@pytest.mark.parametrize("aggregate", ["max", "avg"])
@pytest.mark.parametrize("basis", ["documents", "tokens"])
def test_multi_label_scores_match_oracle(method, aggregate, basis):
    X, _ = matrices.make_skewed(2)
    Y = np.random.default_rng(2).random((len(X), 5)) < [0.5, 0.2, 0.05, 0, 1]
    for y in (Y, sparse.csr_array(Y), Y.astype(int).tolist()):
        actual = fastig.score(X, y, method, aggregate=aggregate, basis=basis)
        assert_close(
            actual, oracle.compute_scores(oracle.count_cells(X, Y, basis=basis), method, aggregate)
        )


@for_each_score
def test_weights_equal_repeated_rows(method):
    X, y = matrices.make_skewed(3)
    repeat_counts = np.random.default_rng(3).integers(0, 4, len(y)) * (y != 3)
    repeated = fastig.score(
        np.repeat(X, repeat_counts, axis=0), np.repeat(y, repeat_counts), method
    )
    assert_array_equal(fastig.score(X, y, method, sample_weight=repeat_counts), repeated)
    assert_close(
        fastig.score(X, y, method, sample_weight="balanced"),
        oracle.compute_scores(
            oracle.count_cells(X, y, compute_sample_weight("balanced", y)), method
        ),
    )


def test_cppd_ranks_features_below_threshold_last():
    X, y = matrices.make_skewed(4, n_rows=300, n_columns=12)
    passes = fastig.score(X, y, "cpd") > 0.3
    indices = fastig.rank(X, y, fastig.CPPD(threshold=0.3)).indices
    assert 0 < passes.sum() < 11
    assert set(indices[: passes.sum()]) == set(np.flatnonzero(passes))


def test_a_perfect_column_of_many_rows_does_not_overflow():
    y = np.arange(240_000) % 2
    assert fastig.score(sparse.csr_array(y[:120_000, None]), y[:120_000], "chi2") == [120_000]
    # More rows in a class than a 16-bit row marker can distinguish.
    assert fastig.count(y[:, None], y, n_jobs=1).toarray().tolist() == [[0], [120_000]]


def load_matrix(corpus):
    if corpus.startswith("forman"):
        return load_svmlight_file(str(corpora.get_path(f"{corpus}.svmlight.gz")))
    texts, y = corpora.load_labeled_texts(corpus, 6000)
    return CountVectorizer(min_df=2).fit_transform(texts), y


@pytest.mark.parametrize(
    "corpus", ["sms_spam", "womens_clothing", "20newsgroups_bydate", "forman_wap", "forman_re0"]
)
def test_real_corpora_against_scipy_and_scikit_learn(corpus):
    X, y = load_matrix(corpus)
    ranking = fastig.rank(X, y)
    varying = ranking.indices[ranking.scores > 0]
    columns = varying[np.geomspace(1, len(varying), 60).astype(int) - 1]
    present = X[:, columns].toarray() > 0
    expected = mutual_info_classif(present, y, discrete_features=True)
    assert_allclose(fastig.score(X, y)[columns], expected, rtol=1e-9, atol=1e-14)
    tables = [
        [[np.sum((p == v) & (y == c)) for c in np.unique(y)] for v in (0, 1)] for p in present.T
    ]
    expected = [chi2_contingency(table, correction=False).statistic for table in tables]
    assert_close(fastig.score(X, y, "chi2")[columns], expected)
    selected = SelectKBest(fastig.score, k=10).fit(X, y).get_support(indices=True)
    assert set(selected) == set(ranking.indices[:10])


def test_multi_label_selection_on_reuters():
    rows = corpora.load_records("reuters21578_modapte")
    train = [row for row in rows if row["split"] == "train"]
    seen = [
        {t for row in rows if row["split"] == s for t in row["labels"]} for s in ("train", "test")
    ]
    topics = sorted(seen[0] & seen[1])
    Y = MultiLabelBinarizer(classes=topics).fit_transform(
        [set(r["labels"]) & set(topics) for r in train]
    )
    vectorizer = CountVectorizer(min_df=3)
    X = vectorizer.fit_transform([row["text"] for row in train])
    assert len(topics) == 90

    by_topic = np.array([fastig.score(X, topic, "chi2") for topic in Y.T])
    assert_close(fastig.score(X, Y, "chi2", aggregate="max"), by_topic.max(axis=0))
    ranking = fastig.rank(
        X, Y, "chi2", strategy="one-vs-all", k_per_task=1, names=vectorizer.vocabulary_
    )
    assert set(ranking.indices) == set(by_topic.argmax(axis=1))
    assert {"wheat", "coffee", "cocoa"} <= set(ranking.names)
