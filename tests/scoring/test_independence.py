"""p-values against scipy and enumeration, and false discoveries on shuffled labels."""

from math import comb, log

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from statsmodels.stats.multitest import multipletests

import fastig
from fastig.scoring.distributions import compute_chi2_log_tail
from fastig.selection.display import format_p_value
from support import corpora, matrices

X, y = matrices.make_skewed(0, n_rows=150, n_columns=200)


def get_p_values(ranking):
    return np.exp(ranking.log_p_values[np.argsort(ranking.indices)])


def compute_g_test(present, sizes):
    table = [present, sizes - present]
    return stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")


@pytest.mark.parametrize("method", ["mig", "chi2"])
def test_two_classes_use_fishers_exact_test(method):
    labels = y == y[0]
    counts = fastig.count(X, labels)
    tables = ([present, counts.class_sizes - present] for present in counts.toarray().T)
    expected = [stats.fisher_exact(table).pvalue for table in tables]
    assert_allclose(get_p_values(fastig.rank(X, labels, method)), expected)
    binary = fastig.rank(X, y, method, strategy=fastig.Binary(y[0]))
    assert_allclose(get_p_values(binary), expected)


@pytest.mark.parametrize("class_count", [2, 4])
def test_frequent_features_use_g_test(class_count):
    rng = np.random.default_rng(0)
    labels = rng.integers(class_count, size=5000)
    counts = fastig.count(rng.random((5000, 20)) < 0.45 + 0.01 * labels[:, None], labels)
    expected = [compute_g_test(df, counts.class_sizes).pvalue for df in counts.toarray().T]
    assert_allclose(get_p_values(fastig.rank(counts, method="chi2")), expected)


def enumerate_tables(sizes, df):
    """Every table of three classes with this df, its probability and its G statistic."""
    tables = np.array([[a, b, df - a - b] for a in range(df + 1) for b in range(df + 1 - a)])
    tables = tables[(tables <= sizes).all(axis=1)]
    expected = sizes * df / sizes.sum()
    terms = special.rel_entr(tables, expected) + special.rel_entr(sizes - tables, sizes - expected)
    return tables, stats.multivariate_hypergeom.pmf(tables, sizes, df), 2 * terms.sum(axis=1)


def rank_tables(tables, sizes):
    rows = np.vstack([np.arange(n)[:, None] < df for n, df in zip(sizes, tables.T, strict=True)])
    return fastig.rank(rows, np.repeat(np.arange(len(sizes)), sizes))


@pytest.mark.parametrize("sizes", [[100, 100, 100], [3, 40, 257], [20, 30, 250]])
@pytest.mark.parametrize("df", [1, 4, 9, 16, 40, 64, 290])
def test_p_values_of_rare_features_are_valid_at_every_level(sizes, df):
    tables, probabilities, _ = enumerate_tables(sizes := np.array(sizes), df)
    p_values = get_p_values(rank_tables(tables, sizes))
    order = np.argsort(p_values)
    assert np.all(probabilities[order].cumsum() <= p_values[order] * (1 + 1e-9))


def test_the_g_test_is_corrected_by_its_enumerated_mean():
    sizes = np.array([40, 80, 80])
    tables, probabilities, statistics = enumerate_tables(sizes, 70)
    inflation = probabilities @ statistics / 2
    assert inflation > 1.01
    expected = np.maximum(stats.chi2.sf(statistics / inflation, 2), probabilities)
    assert_allclose(np.log(get_p_values(rank_tables(tables, sizes))), np.log(expected))


@pytest.mark.parametrize("sizes", [[1, 499, 500], [64, 500_000, 500_000]])
def test_indicator_of_smallest_class_has_probability_of_its_table(sizes):
    labels = np.repeat([0, 1, 2], sizes)
    ranking = fastig.rank(labels[:, None] == 0, labels, "chi2")
    assert_allclose(ranking.log_p_values, -log(comb(sum(sizes), sizes[0])))


@pytest.mark.parametrize("method", ["mig", "chi2"])
def test_fdr_is_benjamini_hochberg_in_order_of_score(method):
    ranking = fastig.rank(X, y, method)
    for fdr in (1e-30, 0.001, 0.05, 0.6):
        is_accepted = multipletests(np.exp(ranking.log_p_values), fdr, "fdr_bh")[0]
        assert_array_equal(fastig.rank(X, y, method, fdr=fdr).indices, ranking.indices[is_accepted])
    assert len(fastig.rank(X, y, method, fdr=0.05, k=3)) == 3


def test_columns_too_rare_for_the_exact_test_are_not_counted():
    labels = np.repeat([0, 1], 50)
    informative = np.arange(100)[:, None] < 8
    assert len(fastig.rank(np.c_[informative, np.eye(100)], labels, fdr=0.05)) == 1
    frequent = np.tile(np.arange(100)[:, None] % 2, 100)
    assert len(fastig.rank(np.c_[informative, frequent], labels, fdr=0.05)) == 0


@pytest.mark.parametrize(
    ("sizes", "density"),
    [([150, 150], 0.06), ([5, 20, 575], 0.01), ([100] * 5, 0.04), ([10] * 100, 0.15)],
)
def test_noise_rarely_gives_a_discovery(sizes, density):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    rows = rng.random((len(labels), 1000)) < density * rng.uniform(0.2, 1.5, 1000)
    discovery_counts = [
        len(fastig.rank(rows, rng.permutation(labels), "chi2", fdr=0.1)) for _ in range(200)
    ]
    assert np.count_nonzero(discovery_counts) <= 20


@pytest.mark.parametrize("corpus", ["recipe_reviews_uci", "sms_spam", "germeval2018_de"])
def test_real_labels_give_discoveries_and_shuffled_labels_do_not(corpus):
    texts, labels = corpora.load_labeled_texts(corpus)
    rows = fastig.text.Ngrams(ngram_range=(1, 2), min_count=4).fit_transform(texts)
    rng = np.random.default_rng(0)
    discovery_counts = [
        len(fastig.rank(rows, rng.permutation(labels), "chi2", fdr=0.05)) for _ in range(40)
    ]
    assert np.count_nonzero(discovery_counts) <= 2
    g_test = stats.chi2.sf(2 * len(labels) * fastig.score(rows, labels), len(set(labels)) - 1)
    reference_count = multipletests(g_test, 0.05, "fdr_bh")[0].sum()
    assert len(fastig.rank(rows, labels, "chi2", fdr=0.05)) >= 0.85 * reference_count


def test_log_p_values_never_underflow():
    x = np.array([10, 1100, 1200, 1500, 1e4, 1e7])
    assert_allclose(compute_chi2_log_tail(x, 1), log(2) + special.log_ndtr(-np.sqrt(x)))
    for dof in (2, 4, 20, 1000):
        # With even degrees of freedom the tail is a Poisson sum.
        terms = stats.poisson.logpmf(np.arange(dof // 2)[:, None], x / 2)
        assert_allclose(compute_chi2_log_tail(x, dof), special.logsumexp(terms, 0), atol=1e-12)


def test_p_values_are_formatted_below_the_float_range():
    log_p_values = [0.0, log(0.0312), log(2.5e-9), log(3.2) - 5000 * log(10)]
    assert list(map(format_p_value, log_p_values)) == ["1", "0.031", "2.5e-9", "3.2e-5000"]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "dfs"},
        {"sample_weight": "balanced"},
        {"sample_weight": np.full(len(y), 2), "strategy": "binary"},
        {"basis": "tokens"},
        {"aggregate": "max"},
        {"strategy": "one-vs-all"},
    ],
)
def test_p_values_are_rejected_for_unsupported_options(options):
    with pytest.raises(ValueError, match="no p-values"):
        _ = fastig.rank(X, y, **options).log_p_values
    with pytest.raises(ValueError, match="fdr needs p-values"):
        fastig.rank(X, y, fdr=0.05, **options)
