"""A study works with any subset of the baselines, and never treats one as a method."""

import pickle
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_selection import VarianceThreshold
from sklearn.naive_bayes import MultinomialNB

import fastig
from fastig.models import RandomSelector
from support.plain_study import get_untimed_rows

OPTIONS = {"classifier": "naive-bayes", "cv": 2, "n_jobs": 1}
ROLES = {"majority": "the majority class", "none": "no selection", "random": "a random selection"}


@pytest.mark.parametrize(
    "baselines", [list(subset) for size in range(4) for subset in combinations(ROLES, size)]
)
def test_every_subset_has_a_verdict_and_a_checkpoint(X, y, tmp_path, baselines):
    options = OPTIONS | {"k": 30, "baselines": baselines, "output": tmp_path / "study.jsonl"}
    study = fastig.compare(X, y, "mig", **options)
    assert {mean["method"] for mean in study.means} == {"mig", *baselines}
    assert study.selections == study.decide().cells == [study.cell("mig")]
    assert [name for name, role in ROLES.items() if role in study.summary()] == baselines
    loaded, resumed = fastig.Study.load(options["output"]), fastig.compare(X, y, "mig", **options)
    for restored in (loaded, resumed, pickle.loads(pickle.dumps(study))):
        assert (restored.rows, restored.verdict) == (study.rows, study.verdict)
    other = {*baselines} ^ {"majority"}
    with pytest.raises(ValueError, match="other settings"):
        fastig.compare(X, y, "mig", **options | {"baselines": other})


def test_random_baseline_is_seeded_and_matches_sklearn(X, y):
    options = OPTIONS | {"k": [10, 40], "baselines": "random", "strata": y % 2}
    study = fastig.compare(X, y, "mig", **options)
    assert get_untimed_rows(fastig.compare(X, y, "mig", **options)) == get_untimed_rows(study)
    cell, draws = study.cell("random", k=40), set()
    for fold, test in enumerate(study.metadata.tests):
        columns, train = study.selected(cell, fold).columns, np.setdiff1d(range(len(y)), test)
        model = MultinomialNB().fit(X[train][:, columns], y[train])
        assert len(set(columns)) == 40
        assert study.values(cell, "accuracy")[fold] == model.score(X[test][:, columns], y[test])
        draws.add(tuple(columns))
    draws.add(tuple(fastig.compare(X, y, "mig", random_state=7, **options).selected(cell).columns))
    assert len(draws) == 3
    assert any(f"a random selection (random, k={study.best.k}:" in line for line in study.verdict)
    assert pickle.loads(pickle.dumps(study.pipeline(cell)))[:-1].transform(X).shape == (900, 40)


def test_random_baseline_is_not_best_even_with_the_highest_score(X, y):
    def score_rarest(counts):
        return -counts.df

    study = fastig.compare(X, y, {"rare": score_rarest}, k=200, baselines="random", **OPTIONS)
    assert [cell.method for cell in study.ranked] == ["random", "rare"]
    assert study.best.method == study.decide().best.method == "rare"
    with pytest.raises(ValueError, match="it is a baseline"):
        study.stability("random")


def test_a_method_may_be_labelled_random_without_that_baseline(X, y, tmp_path):
    fastig.compare(X, y, {"random": "mig"}, k=9, output=tmp_path / "study.jsonl", **OPTIONS)
    study = fastig.Study.load(tmp_path / "study.jsonl")
    assert study.best.method == "random"
    assert ROLES["random"] not in study.summary()
    with pytest.raises(ValueError, match="'random' names a baseline"):
        fastig.compare(X, y, {"random": "mig"}, baselines="random")


def test_random_baseline_takes_the_sizes_of_the_methods(X, y):
    def list_sizes(methods, **sizes):
        study = fastig.compare(X, y, [*methods, "random"], baselines=[], **sizes, **OPTIONS)
        return [cell.k for cell in study.cells if cell.method == "random"]

    assert list_sizes([fastig.Selector(k=7), fastig.Selector("df", k=3)]) == [3, 7]
    assert list_sizes(["one-vs-all"], k_per_task=4) == [4]
    with pytest.raises(ValueError, match="needs a size"):
        list_sizes([VarianceThreshold()])


def test_shuffled_labels_give_no_claim_without_the_majority_baseline(X, y):
    for seed in range(3):
        shuffled = np.random.default_rng(seed).permutation(y)
        study = fastig.compare(X, shuffled, "mig", k=[10, 80], baselines="random", **OPTIONS)
        assert "better than" not in study.summary()
        assert "not distinguishable from random guessing" in study.summary()


def test_random_selector_is_uniform_over_the_nonempty_columns():
    X = sparse.csr_array([[1, 0, 5, 0, 1], [1, 0, 0, 2, 1]])
    masks = [RandomSelector(2, seed).fit(X).get_support() for seed in range(400)]
    assert np.mean(masks, axis=0) == pytest.approx([0.5, 0, 0.5, 0.5, 0.5], abs=0.08)
    assert RandomSelector(9).fit(X).get_support().sum() == 4
