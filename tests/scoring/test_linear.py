import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import fastig
from support import corpora
from support.noncanonical_matrices import make_skewed_counts, to_noncanonical_csr
from support.optimum import fit_l1_logistic

X, Y = make_skewed_counts()
both_scores = pytest.mark.parametrize("method", ["lasso", "svm"])


def score(method, dense=X, codes=Y, weights=None, threads=1):
    options = {"sample_weight": weights, "random_state": 0, "n_jobs": threads}
    return fastig.score(to_noncanonical_csr(dense), codes, method, **options)


def fit_coefficients(X, weights):
    return np.array([fit_l1_logistic(X, c == Y, weights)[:-1] for c in range(3)])


def test_lasso_agrees_with_a_general_optimizer():
    weights = np.random.default_rng(0).choice([0, 0.1, 0.3], len(Y))
    expected = np.abs(fit_coefficients(X, weights)).max(axis=0)
    actual = score("lasso", weights=weights)
    np.testing.assert_allclose(actual, expected, atol=0.005)
    assert 0 < np.count_nonzero(actual) == np.count_nonzero(expected) < X.shape[1]


@pytest.mark.parametrize("seed", range(4))
def test_lasso_gives_no_weight_to_columns_below_the_threshold(seed):
    rng = np.random.default_rng(seed)
    rare = np.zeros((len(Y), 200), np.int64)
    rare[rng.integers(len(Y), size=200), np.arange(200)] = rng.integers(1, 4, 200)
    wide, weights = np.c_[X, rare], rng.choice([0.2, 1, 1.5], len(Y))
    all_weights = fit_coefficients(wide, weights)
    below_threshold = weights @ wide <= 1
    assert np.count_nonzero(below_threshold) > 20
    assert not all_weights[:, below_threshold].any()
    actual = score("lasso", wide, weights=weights)
    assert not actual[below_threshold].any()
    # Equal rare columns may share a weight in any way, so the others are compared.
    np.testing.assert_allclose(actual[:30], np.abs(all_weights).max(axis=0)[:30], atol=0.005)


def assert_svm_optimum(dense, codes, weights=None):
    model = LinearSVC(dual=False, tol=1e-10).fit(normalize(np.log1p(dense)), codes, weights)
    expected = np.abs(model.coef_).max(axis=0)
    actual = score("svm", dense, codes, weights)
    np.testing.assert_allclose(actual, expected, atol=0.003 * expected.max())


@pytest.mark.parametrize("shape", [(150, 30), (100, 300), (3000, 200), (3000, 20)])
@pytest.mark.parametrize("merged", [1, 2])
def test_svm_reaches_the_optimum_in_any_shape(shape, merged):
    dense, codes = make_skewed_counts(*shape)
    assert_svm_optimum(dense, codes // merged)


@pytest.mark.parametrize("heaviest", [1, 4, 10, 1000])
@pytest.mark.parametrize("n_columns", [30, 300])
@pytest.mark.parametrize("corpus", ["womens_clothing", "sms_spam"])
def test_svm_reaches_the_optimum_on_real_texts(corpus, n_columns, heaviest):
    texts, y = corpora.load_labeled_texts(corpus, 4000)
    counts = fastig.NgramVectorizer(max_features=n_columns).fit_transform(texts)
    weights = np.random.default_rng(0).integers(heaviest, size=len(y)) + 1.0
    assert_svm_optimum(counts.toarray(), y, weights)


def test_svm_on_a_value_that_scaling_rounds_to_zero():
    dense = np.zeros((4, 10_000))
    dense[0, 1:101], dense[1:, 101] = 1, 1
    expected, dense[0, 0] = score("svm", dense, [0, 1, 0, 1]), 5e-324
    assert np.count_nonzero(expected) == 101
    np.testing.assert_allclose(score("svm", dense, [0, 1, 0, 1]), expected, rtol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_svm_on_columns_that_are_equal_or_in_one_row(seed):
    rng = np.random.default_rng(seed)
    rare = np.zeros((len(Y), 900), np.int64)
    rare[rng.integers(20, len(Y), 800), np.arange(800)] = rng.integers(1, 5, 800)
    wide = rng.permutation(np.c_[X, X[:, [0, 0, 7]], rare], axis=1)
    weights = rng.choice([0, 0.5, 2], len(Y))
    scaled = normalize(np.log1p(wide[weights > 0]))
    model = LinearSVC(tol=1e-8).fit(scaled, Y[weights > 0], weights[weights > 0])
    actual = score("svm", wide, weights=weights)
    np.testing.assert_allclose(actual, np.abs(model.coef_).max(axis=0), atol=0.005)
    assert not actual[~scaled.any(axis=0)].any()


@both_scores
@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_array, sparse.coo_array])
def test_labels_that_all_or_no_weighted_rows_have_add_nothing(method, container):
    weights = np.arange(len(Y)) % 3.0
    labels = container(np.c_[np.eye(3)[Y], weights == 0, weights > 0])
    np.testing.assert_array_equal(score(method, X, labels, weights), score(method, X, Y, weights))


@both_scores
def test_the_thread_count_changes_no_bit(method):
    rng, n_rows = np.random.default_rng(0), 1000
    columns = np.c_[rng.integers(2000, size=(n_rows, 60)), rng.integers(10**6, size=(n_rows, 20))]
    wide = sparse.csr_array((np.ones(columns.size), columns.ravel(), 80 * np.arange(n_rows + 1)))
    y = (columns[:, 0] % 9).astype(np.uint32)
    one, two = (fastig.score(wide, y, method, random_state=0, n_jobs=n) for n in (1, 2))
    assert one.any()
    np.testing.assert_array_equal(one, two)


@both_scores
def test_empty_columns_score_zero(method):
    assert score(method, np.c_[X, 0 * Y])[-1] == 0
    assert not score(method, 0 * X).any()


def test_lasso_on_columns_that_all_occur_once():
    assert not score("lasso", np.eye(len(Y), dtype=np.int64)).any()


@pytest.mark.parametrize(
    ("shape", "n_classes"), [((700, 6), 12), ((700, 6), 260), ((60, 300), 12), ((600, 300), 12)]
)
def test_svm_reaches_the_optimum_with_many_classes(shape, n_classes):
    assert_svm_optimum(make_skewed_counts(*shape)[0], np.arange(shape[0]) % n_classes)


def test_row_weights_and_balancing_apply_together():
    weights = np.random.default_rng(0).uniform(0.1, 3, len(Y))
    sizes = np.bincount(Y, weights)
    both = weights * sizes.mean() / sizes[Y]
    selector = fastig.Selector("svm", k=2, sample_weight="balanced", random_state=0)
    expected = fastig.score(X, Y, "svm", sample_weight=both, random_state=0)
    np.testing.assert_allclose(selector.fit(X, Y, weights).scores_, expected, atol=1e-6)


@both_scores
def test_the_weights_of_many_classes_are_not_held_at_once(method):
    tracemalloc.start()
    wide = sparse.csr_array((np.ones(60), np.arange(60), np.arange(61)), (60, 2**17))
    fastig.score(wide, np.arange(60) % 40, method, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 8 * 2**17
