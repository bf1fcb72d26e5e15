"""The greedy methods and strata in ``Selector`` and ``compare``."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import StratifiedKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

import fastig
from fastig.models import Classifier
from support import matrices

GREEDY = ["mrmr", "jmi", "cmim", "forward"]
X, y = matrices.make_skewed(3, n_rows=300, n_columns=40)
SITES = np.random.default_rng(0).integers(3, size=len(y))
FOLDS = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))


@pytest.mark.parametrize("method", [*GREEDY, fastig.Forward(pool=20, ridge=1)])
def test_selector_matches_rank(method):
    weights = np.random.default_rng(0).random(len(y))
    expected = fastig.rank(X, y, method, k=9, sample_weight=weights, strata="length").indices
    selector = clone(fastig.Selector(method, k=9, strata="length")).fit(X, y, weights)
    selector = pickle.loads(pickle.dumps(selector))
    assert_array_equal(selector.transform(X), X[:, np.sort(expected)])
    assert_array_equal(selector.set_params(k=4).ranking_.indices, expected[:4])
    with pytest.raises(ValueError, match="Fit again"):
        selector.set_params(k=10).transform(X)
    assert not hasattr(selector, "partial_fit")
    assert not hasattr(selector, "scores_")


@pytest.mark.parametrize("method", ["mig", *GREEDY])
@pytest.mark.parametrize("is_routed", [False, True])
def test_strata_are_split_with_folds(method, is_routed):
    with sklearn.config_context(enable_metadata_routing=is_routed):
        selector = fastig.Selector(method, k=9)
        model = make_pipeline(
            selector.set_fit_request(strata=True) if is_routed else selector, Classifier()
        )
        params = {"strata" if is_routed else "selector__strata": SITES}
        fits = cross_validate(model, X, y, cv=FOLDS, params=params, return_estimator=True)
    for fit, (train, _) in zip(fits["estimator"], FOLDS, strict=True):
        expected = fastig.rank(X[train], y[train], method, k=9, strata=SITES[train])
        assert_array_equal(fit[0].ranking_.indices, expected.indices)
        assert_array_equal(fit[0].ranking_.scores, expected.scores)


def test_row_strata_are_accepted_only_in_fit():
    with pytest.raises(ValueError, match="pass row strata to fit"):
        fastig.Selector(k=3, strata=SITES).fit(X, y)
    with pytest.raises(ValueError, match="omit strata in fit"):
        fastig.Selector(k=3, strata="length").fit(X, y, strata=SITES)


def test_batches_with_different_strata_equal_one_fit(tmp_path):
    selector, expected = fastig.Selector(k=9), fastig.score(X, y, strata=SITES)
    for rows in np.array_split(np.argsort(-SITES), 4):
        selector.partial_fit(X[rows], y[rows], strata=SITES[rows])
    assert_array_equal(selector.scores_, expected)
    selector.counts_.save(tmp_path / "counts")
    assert_array_equal(fastig.score(fastig.Counts.load(tmp_path / "counts")), expected)


def test_batches_need_the_same_bins():
    with pytest.raises(ValueError, match="Pass the bin edges"):
        fastig.Selector(k=3, strata="length").partial_fit(X, y)
    first, second = (fastig.count(X, y, strata=fastig.LengthBins([edge])) for edge in (5, 9))
    with pytest.raises(ValueError, match="edges"):
        first + second


@pytest.mark.parametrize("method", ["mig", *GREEDY])
@pytest.mark.parametrize("strata", [None, "length"])
def test_study_scores_match_pipeline(method, strata):
    argument = fastig.Selector(method, strata=strata) if strata else method
    study = fastig.compare(X, y, {"greedy": argument}, k=[4, 9], cv=FOLDS, n_jobs=1)
    for k in (4, 9):
        model = make_pipeline(fastig.Selector(method, k=k, strata=strata), Classifier())
        actual = [
            row["macro_f1"] for row in study.rows if (row["method"], row["k"]) == ("greedy", k)
        ]
        assert_allclose(actual, cross_val_score(model, X, y, cv=FOLDS, scoring="f1_macro"))


@pytest.mark.parametrize("method", ["mig", "forward"])
def test_strata_are_split_with_study_folds(method):
    study = fastig.compare(X, y, method, k=9, cv=FOLDS, strata=SITES, n_jobs=1)
    for fold, (train, _) in enumerate(FOLDS):
        expected = fastig.rank(X[train], y[train], method, k=9, strata=SITES[train])
        assert study.selected(method, fold).features == expected.indices.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "chi2"}, "cannot be conditional"),
        ({"methods": SelectKBest()}, "takes no strata"),
        ({"methods": fastig.Selector(strata="length")}, "its own strata"),
        ({"methods": "mig", "unit": "item", "groups": np.arange(len(y)) // 2}, "share one stratum"),
    ],
)
def test_study_rejects_inapplicable_strata(options, message):
    with pytest.raises(ValueError, match=message):
        fastig.compare(X, y, k=9, strata=SITES, **options)
