"""The selectors as scikit-learn estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_imbalanced_pipeline
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks

import fastig
from fastig import Selector, _core
from fastig._validation.sparse_interface import IS_SPMATRIX_DEPRECATED
from support import matrices

X, y = matrices.make_skewed(0, n_rows=200, n_columns=30)
ESTIMATORS = [
    Selector(),
    Selector("bns", k=2, strategy="round-robin"),
    Selector(k=1) | Selector("df", k=1),
]
# scikit-learn's checks use a few columns of dense noise, and mix frames with arrays intentionally.
ignore_check_warnings = pytest.mark.filterwarnings(
    "ignore:No feature varies", "ignore:k is ", "ignore:X (does not have valid|has) feature names"
)


@ignore_check_warnings
@estimator_checks.parametrize_with_checks(ESTIMATORS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@ignore_check_warnings
@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_feature_name_and_output_checks(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.filterwarnings("ignore:Constructing a DIA matrix")
# scikit-learn has pandas convert a sparse frame, which gives an spmatrix.
@pytest.mark.filterwarnings(r"ignore:\w+_matrix is being replaced::(pandas|sklearn)\.")
@pytest.mark.parametrize("container", matrices.CONTAINERS)
def test_transform_keeps_original_column_order(container):
    converted = matrices.CONTAINERS[container](X)
    before = pickle.dumps(converted)
    reduced = Selector(k=7).fit_transform(converted, y)
    if sparse.issparse(converted):
        is_matrix = isinstance(converted, sparse.spmatrix) and not IS_SPMATRIX_DEPRECATED
        assert isinstance(reduced, sparse.spmatrix) == is_matrix
    if sparse.issparse(reduced):
        assert reduced.indices.dtype == reduced.indptr.dtype == np.int32
        reduced = reduced.toarray()
    assert_array_equal(reduced, X[:, np.sort(fastig.rank(X, y, k=7).indices)])
    if isinstance(converted, pd.DataFrame):  # Its types cache attributes, which a pickle holds too.
        pd.testing.assert_frame_equal(converted, pickle.loads(before), check_exact=True)
    else:
        assert pickle.dumps(converted) == before


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_transform_of_a_large_matrix(n_jobs):
    X, y = matrices.make_large(n_rows=50_000)
    selector = Selector(k=500, n_jobs=n_jobs).fit(X, y)
    assert (selector.transform(X) != X[:, selector.get_support()]).nnz == 0


@pytest.mark.parametrize("seed", range(20))
def test_transform_of_rows_of_any_length(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.choice([0, 0, 1, 63, 64, 128], 12)
    dense = rng.permuted(np.arange(130) < lengths[:, None], axis=1) * rng.integers(1, 9, (12, 130))
    selector = fastig.Selector(k=40).fit(rng.poisson(1, dense.shape), np.arange(12) % 2)
    transformed = selector.transform(sparse.csr_array(dense))
    np.testing.assert_array_equal(transformed.toarray(), dense[:, selector.get_support()])


def test_transform_rejects_invalid_matrix():
    selector = Selector(k=3).fit(X, y)
    for array, change, message in [
        ("indices", lambda a: a + 30, "out of range"),
        ("data", lambda a: a * np.nan, "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            selector.transform(matrices.replace_arrays(X, change, [array]))


@pytest.mark.parametrize("options", [{}, {"strategy": "rand-robin"}, {"method": "svm"}])
def test_k_changes_without_a_recount(options, monkeypatch):
    selector = Selector(k=10, **options).fit(X, y)
    first = selector.ranking_.indices
    monkeypatch.delattr(_core, "count")
    assert selector.set_params(k=20).transform(X).shape == (200, 20)
    assert_array_equal(selector.ranking_.indices[:10], first)


def test_k_per_task_overrides_default_k():
    options = {"strategy": "one-vs-all", "k_per_task": 4}
    assert_array_equal(
        Selector(**options).fit(X, y).ranking_.indices, fastig.rank(X, y, **options).indices
    )


def test_partial_fit_equals_fit_even_when_batches_lack_classes():
    options = {"k": 8, "sample_weight": "balanced", "strategy": "binary"}
    selector = Selector(**options)
    for rows in np.array_split(np.argsort(y), 9):
        selector.partial_fit(X[rows], y[rows])
    with pytest.raises(ValueError, match="features"):
        selector.partial_fit(X[:, :5], y)
    expected = Selector(**options).fit(X, y)
    assert_array_equal(selector.scores_, expected.scores_)
    assert_array_equal(selector.get_support(), expected.get_support())
    assert not hasattr(Selector("lasso"), "partial_fit")


def test_a_failed_fit_leaves_the_selector_unfitted():
    selector = Selector(k=3)
    with pytest.raises(ValueError, match="one class"):
        selector.fit(X, 0 * y)
    with pytest.raises(NotFittedError):
        selector.transform(sparse.csr_array(X))


def test_feature_names_out_use_names_parameter():
    names = [f"word {column}" for column in range(30)]
    selector = Selector(k=3, names=names).fit(X, y)
    assert sorted(selector.get_feature_names_out()) == sorted(selector.ranking_.names)


def test_combined_selectors():
    a, b = Selector(k=5), Selector("df", k=9)
    masks = [selector.fit(X, y).get_support() for selector in (a, b)]
    assert_array_equal((a | b).fit(X, y).get_support(), masks[0] | masks[1])
    assert_array_equal((a & b).fit(X, y).get_support(), masks[0] & masks[1])
    search = GridSearchCV(make_pipeline(a | b, MultinomialNB()), {"union__first__k": [1, 20]}, cv=3)
    assert search.fit(X, y).best_params_ == {"union__first__k": 20}


def test_grid_search_over_method_strategy_and_k():
    grid = {
        "selector__method": ["mig", "bns"],
        "selector__strategy": ["global", "one-vs-neighbor", fastig.OneVsAll()],
        "selector__k": [1, 15],
    }
    pipeline = make_pipeline(Selector(), LinearSVC())
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(sparse.csr_array(X), y)
    assert search.best_params_["selector__k"] == 15


def test_imbalanced_learns_pipeline_selects_on_the_sampled_rows():
    sampler = RandomOverSampler(random_state=0)
    pipeline = make_imbalanced_pipeline(sampler, Selector(k=5), MultinomialNB()).fit(X, y)
    assert_array_equal(
        pipeline[1].ranking_.indices, fastig.rank(*sampler.fit_resample(X, y), k=5).indices
    )
    assert pipeline.predict(X).shape == y.shape


def test_batches_may_have_no_weight_or_one_class():
    weights = np.arange(len(y)) >= 50
    selector = Selector(k=5).partial_fit(X[:50], y[:50], weights[:50])
    assert not hasattr(selector, "scores_")
    assert "Selector" in selector._repr_html_()
    with pytest.raises(NotFittedError, match="fewer than two classes"):
        selector.transform(X)
    selector.partial_fit(X[50:], y[50:], weights[50:])
    assert_array_equal(selector.scores_, fastig.score(X, y, sample_weight=weights))


def test_names_are_copied_at_fit():
    names = [f"word{column}" for column in range(X.shape[1])]
    selector = Selector(k=3, names=names).fit(X, y)
    expected = selector.ranking_.names[:2]
    names.reverse()
    assert_array_equal(selector.set_params(k=2).ranking_.names, expected)
