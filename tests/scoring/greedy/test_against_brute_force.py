import numpy as np
import pytest
from scipy import sparse
from scipy.special import entr
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import mutual_info_classif

import fastig
from support import corpora
from support import greedy_oracle as oracle

WEIGHTINGS = ["none", "integer", "fractional", "balanced"]


def make_problem(seed, weighting, n_strata, n_columns=30):
    """Columns from rare to common, some of them near duplicates, and the options for ``rank``."""
    rng = np.random.default_rng(seed)
    n_rows = int(rng.integers(150, 500))
    y, strata = rng.choice(3, n_rows, p=[0.1, 0.3, 0.6]), rng.integers(n_strata, size=n_rows)
    present = rng.random((n_rows, n_columns)) < (rng.random((3, n_columns)) ** 3)[y]
    present[:, :5] = present[:, 5:10] ^ (rng.random((n_rows, 5)) < 0.05)
    sample_weight = {
        "none": None,
        "integer": rng.integers(4, size=n_rows),
        "fractional": rng.random(n_rows),
        "balanced": "balanced",
    }[weighting]
    weights = (
        sample_weight.astype(float) if isinstance(sample_weight, np.ndarray) else np.ones(n_rows)
    )
    weights = oracle.balance_weights(y, weights) if weighting == "balanced" else weights
    options = {"sample_weight": sample_weight, "strata": strata if n_strata > 1 else None}
    return present, y, strata, weights, options


@pytest.mark.parametrize("n_strata", [1, 4, 60])
@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("method", ["mrmr", "jmi", "cmim"])
def test_information_criteria(method, weighting, n_strata):
    present, y, strata, weights, options = make_problem(n_strata, weighting, n_strata)
    ranking = fastig.rank(sparse.csr_array(present), y, method, k=20, **options)
    rounds = oracle.iter_information_scores(method, present, y, strata, weights, ranking.indices)
    oracle.assert_greedy(ranking, rounds, weights @ present > 0)


@pytest.mark.parametrize("n_strata", [1, 4])
@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("ridge", [0.01, 30])
def test_forward(ridge, weighting, n_strata):
    present, y, strata, weights, options = make_problem(7, weighting, n_strata, n_columns=40)
    method = fastig.Forward(ridge=ridge)
    ranking = fastig.rank(sparse.csr_array(present), y, method, k=10, **options)
    row_weight = min(1, weights[weights > 0].mean())
    rounds = oracle.iter_forward_scores(
        present, y, strata, weights, ranking.indices, ridge * row_weight
    )
    oracle.assert_greedy(ranking, rounds, weights @ present > 0)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_conditional_gain(weighting):
    present, y, strata, weights, options = make_problem(3, weighting, n_strata=5)
    expected = [oracle.compute_information(weights, [x], [y], [strata]) for x in present.T]
    np.testing.assert_allclose(fastig.score(present, y, **options), expected, atol=1e-13)


def test_conditional_gain_is_the_weighted_mean_of_scikit_learns_gains():
    present, y, strata, *_ = make_problem(4, "none", n_strata=3)
    expected = sum(
        rows.mean() * mutual_info_classif(present[rows], y[rows], discrete_features=True)
        for rows in (strata == stratum for stratum in range(3))
    )
    np.testing.assert_allclose(fastig.score(present, y, strata=strata), expected, atol=1e-13)


def iterate_sparse_scores(method, present, y, selected):
    """Yield the scores of each iteration, from a full (Z, Y, X) table per selected column."""

    def make_entropy_function(z):
        cells = np.eye(2 * (y.max() + 1))[z * (y.max() + 1) + y]
        joint_counts = (present.T @ cells).T
        table = np.stack([cells.sum(axis=0)[:, None] - joint_counts, joint_counts]) / len(y)
        table = table.reshape(2, 2, y.max() + 1, -1)

        def compute_entropy(kept):
            others = tuple(axis for axis, name in enumerate("xzy") if name not in kept)
            return entr(table.sum(axis=others, keepdims=True)).sum(axis=(0, 1, 2))

        return compute_entropy

    h = make_entropy_function(np.zeros_like(y))
    gain, terms = h("x") + h("y") - h("xy"), []
    yield gain
    for column in selected[:-1]:
        h = make_entropy_function(present[:, [column]].toarray()[:, 0].astype(int))
        if method == "mrmr":
            terms.append(gain - (h("x") + h("z") - h("xz")))
        elif method == "jmi":
            terms.append(h("xz") + h("y") - h("xzy"))
        else:
            terms.append(h("xz") + h("zy") - h("xzy") - h("z"))
        yield np.min([gain, *terms], axis=0) if method == "cmim" else np.mean(terms, axis=0)


@pytest.mark.parametrize("method", ["mrmr", "jmi", "cmim"])
def test_real_texts_with_more_columns_than_the_initial_batch(method):
    texts, labels = corpora.load_labeled_texts("womens_clothing", 1500)
    X = CountVectorizer(ngram_range=(1, 2), min_df=2, binary=True).fit_transform(texts)
    y = np.unique(labels, return_inverse=True)[1]
    ranking = fastig.rank(X, y, method, k=40)
    rounds = iterate_sparse_scores(method, X.tocsc(), y, ranking.indices)
    oracle.assert_greedy(ranking, rounds, np.ones(X.shape[1], bool))


def test_jmi_selects_complementary_feature_with_low_marginal_gain():
    rng = np.random.default_rng(0)
    first, complement = rng.random(400) < 0.5, rng.random(400) < 0.2
    y = (first ^ complement).astype(int)
    others = rng.random((400, 9000)) < np.where(y, 0.56, 0.44)[:, None]
    X = np.column_stack([others, first, complement])
    assert 9001 not in fastig.rank(X, y, k=5000).indices
    assert fastig.rank(X, y, "jmi", k=2).indices.tolist() == [9000, 9001]


@pytest.mark.parametrize("method", ["mrmr", "cmim"])
def test_duplicate_columns_do_not_displace_a_weaker_feature(method):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    strong, weak = (y ^ (rng.random(400) < noise) for noise in (0.1, 0.3))
    X = np.column_stack([*[strong] * 9000, weak])
    assert fastig.rank(X, y, method, k=2).indices.tolist() == [0, 9000]
