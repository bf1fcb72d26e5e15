"""The parameter grid of a study, and the validation of its options."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_selection import SelectFromModel, SelectKBest, VarianceThreshold, chi2
from sklearn.model_selection import GroupKFold, KFold, RepeatedStratifiedKFold, StratifiedKFold
from sklearn.svm import LinearSVC

import fastig
from fastig import Selector
from fastig.evaluation.jobs import FitJob
from fastig.models import CLASSIFIERS

SPLIT = [(range(600), range(600, 900))]

SELECTORS = {
    **{name: Selector(name, k=12) for name in fastig.METHODS},
    **{name: Selector(strategy=name, k=12) for name in fastig.STRATEGIES if name != "class-ratio"},
    "ratio": Selector(strategy=fastig.ClassRatio([1, 2, 2, 2]), k_per_task=4),
    "votes": Selector(strategy=fastig.OneVsAll(min_votes=2), k_per_task=40),
    "average": Selector("chi2", aggregate="avg", k=12),
    "tokens": Selector(basis="tokens", k=12),
    "balanced": Selector(sample_weight="balanced", k=12),
    "strata": Selector(strata="length", k=12),
    "repeated": Selector(present_above=1, k=12),
    "common": Selector(min_class_count=2, k=12),
    "significant": Selector(fdr=0.05, k=None),
    "more mrmr": Selector("mrmr", k=25),
    "small pool": Selector(fastig.Forward(pool=20), k=5),
    "union": Selector(k=12) | Selector("df", k=5),
    "intersection": Selector(k=30) & Selector("jmi", k=30),
    "variance": VarianceThreshold(0.2),
    "model": SelectFromModel(LinearSVC(dual=False), max_features=12),
}


def test_shared_counts_match_standalone_selectors(X, y):
    study = fastig.compare(X, y, SELECTORS, cv=SPLIT, classifier="naive-bayes")
    for label, selector in SELECTORS.items():
        standalone = clone(selector)
        standalone.set_params(
            **{name: 0 for name in standalone.get_params() if "random_state" in name}
        )
        expected = np.flatnonzero(standalone.fit(X[:600], y[:600]).get_support())
        assert sorted(study.selected(label).features) == expected.tolist(), label


def test_grid_is_the_product_of_all_axes(reviews):
    tagged = fastig.NgramVectorizer(pos=lambda tokens: [token[-1] for token in tokens])
    study = fastig.compare(
        reviews.texts,
        reviews.ratings,
        ["mig", "one-vs-all"],
        k=[10, 20],
        k_per_task=5,
        features={"stems": "stems", "tags": tagged},
        sampling=["none", "under"],
        classifier=["svm", "naive-bayes"],
        cv="2:1",
    )
    sized = {("mig", 10, None), ("mig", 20, None), ("one-vs-all", None, 5), ("none", None, None)}
    assert {cell[:3] for cell in study.cells} == sized | {("majority", None, None)}
    assert len(set(study.ranked)) == len(set(map(study.label, study.cells))) == 1 + 4 * 2 * 2 * 2
    assert study.values("majority", "support").sum() == 300
    assert "One split gives no spread" in study.summary()


def test_every_named_classifier_beats_the_majority(X, y):
    study = fastig.compare(X, y, "mig", k=40, classifier=list(CLASSIFIERS), cv=SPLIT)
    scores = [study.values(cell, "macro_f1")[0] for cell in study.selections]
    assert len(scores) == len(CLASSIFIERS)
    assert min(scores) > study.values("majority", "macro_f1")[0]


def test_fractional_labels_are_classes(X, y):
    options = {"methods": ["mig", SelectKBest(chi2)], "k": 20, "cv": SPLIT, "sampling": "over"}
    options["classifier"] = ["svm", "naive-bayes"]
    integers, halves = fastig.compare(X, y, **options), fastig.compare(X, y / 2, **options)
    assert halves.classes == [0.5, 1, 1.5, 2]
    assert [row["macro_f1"] for row in halves.rows] == [row["macro_f1"] for row in integers.rows]
    cell = integers.cell("mig", classifier="naive-bayes")
    assert np.array_equal(halves.pipeline(cell).predict(X), integers.pipeline(cell).predict(X) / 2)
    assert halves.pipeline(cell).predict_proba(X) == pytest.approx(
        integers.pipeline(cell).predict_proba(X)
    )


def test_the_order_of_a_categorical_reaches_the_strategies(X, y):
    labels = pd.Categorical.from_codes(y - 1, ["bad", "poor", "good", "great"], ordered=True)
    study = fastig.compare(X, labels, "one-vs-neighbor", k=20, cv=SPLIT)
    expected = fastig.rank(X[:600], y[:600], strategy="one-vs-neighbor", k=20).indices
    assert study.selected(study.best).features == expected.tolist()
    with pytest.raises(ValueError, match="needs ordered classes"):
        fastig.compare(X, labels.tolist(), "one-vs-neighbor", k=20, cv=SPLIT)


@pytest.mark.parametrize("cv", [KFold(3), GroupKFold(3)], ids=str)
def test_a_splitter_splits_the_items(X, y, reviews, cv):
    study = fastig.compare(X, y, "mig", k=20, cv=cv, groups=reviews.items, unit="item")
    assert study.values("mig", "support").sum() == len(set(reviews.items))


class RecordingSplitter:
    def split(self, X: NotImported, y, groups):  # noqa: F821
        self.X, self.groups = X, list(groups)
        yield np.arange(0, len(y), 2), np.arange(1, len(y), 2)


def test_splitter_receives_the_data_and_group_names(X, y, reviews):
    names = [f"shop {row}" for row in range(len(y))]
    options = {"methods": "mig", "k": 5, "cv": (cv := RecordingSplitter())}
    fastig.compare(X, y, groups=names, **options)
    assert cv.X is X
    assert cv.groups == names
    fastig.compare(iter(reviews.texts), y, groups=names, **options)
    assert list(reviews.texts) == cv.X

    names = np.array([f"shop {row // 3}" for row in range(len(y))])
    fastig.compare(X, y, groups=names, unit="item", **options)
    assert np.array_equal(cv.X.toarray(), [X[names == name].toarray().sum(0) for name in cv.groups])
    fastig.compare(reviews.texts, y, groups=names, unit="item", **options)
    assert [np.array(reviews.texts)[names == name].tolist() for name in cv.groups] == cv.X


@pytest.mark.parametrize("cv", [StratifiedKFold(5), RepeatedStratifiedKFold(n_splits=5)], ids=str)
def test_a_class_too_small_for_a_stratified_splitter_is_named(X, y, cv):
    with pytest.raises(ValueError, match=r"class 7 has 1 row\(s\), fewer than the 5 folds"):
        fastig.compare(X, [7, *y[1:]], cv=cv)


def test_stability_distinguishes_columns_with_equal_names(X, y):
    named, plain = (
        fastig.compare(X, y, "mig", k=30, cv=3, names=names) for names in (["a"] * X.shape[1], None)
    )
    assert named.stability("mig") == plain.stability("mig")
    assert plain.stability("mig").tanimoto < 1


def test_equal_selections_share_one_fit(X, y, monkeypatch):
    fits, run = [], FitJob.run
    monkeypatch.setattr(FitJob, "run", lambda job: fits.append(job) or run(job))
    study = fastig.compare(X, y, ["mig", "ig"], k=[10, 10**6], cv=SPLIT, n_jobs=1)
    assert (len(study.rows), len(fits)) == (6, 2)
    assert "k exceeds" in study.verdict[-1]


def test_mcnemar_counts_a_row_once_in_repeats(X, y):
    once, thrice = (fastig.compare(X, y, "mig", k=20, cv=2, repeats=n) for n in (1, 3))
    assert thrice.n_folds == 6
    assert thrice.mcnemar("mig", "majority") == once.mcnemar("mig", "majority")


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_to_frame_matches_rows(study, backend):
    frame = study.to_frame(backend)
    assert np.array(frame["recall_4"]).tolist() == [row["recall"][4] for row in study.rows]


def test_cell_lookup_requires_a_unique_match(study):
    cell = study.cell("mig", k=20)
    assert study.cell({"method": "mig", "k": 20}) == study.cell(cell._asdict()) == cell
    with pytest.raises(ValueError, match=r"2 cells match.*mig, k=20; mig, k=80"):
        study.cell("mig")


def test_progress_reports_every_result(X, y, capsys):
    seen = []
    fastig.compare(X, y, "mig", k=5, cv=2, progress=lambda *counts: seen.append(counts))
    assert seen == [(done, 6) for done in range(7)]
    assert capsys.readouterr().err == ""
    fastig.compare(X, y, "mig", k=5, cv=2, progress=True)
    assert "6/6 results" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "chi"}, "Did you mean 'chi2'"),
        ({"methods": []}, "methods is empty"),
        ({"methods": "none"}, "only baselines"),
        ({"methods": LinearSVC()}, "a name or a selector"),
        ({"k": 0}, "k must be"),
        ({"k": True}, "k must be"),
        ({"classifier": LinearSVC}, "a name or an estimator"),
        ({"features": "stem"}, "Did you mean 'stems'"),
        ({"vectorizer": fastig.NgramVectorizer(ngram_range=(3, 1))}, "ngram_range"),
        ({"sampling": 3}, "pass groups"),
        ({"unit": "item"}, "needs groups"),
        ({"groups": [1, 2]}, "900 rows but groups has 2"),
        ({"cv": 100}, r"class 1 has \d+ row\(s\), fewer than the 100 folds"),
        ({"cv": "half"}, "like '2:1'"),
        ({"cv": [([0, 1], [900])]}, "900"),
        ({"metric": "f1"}, "macro_f1"),
        ({"time_limit": 0}, "time_limit"),
    ],
)
def test_invalid_options_are_rejected_before_writing_output(reviews, tmp_path, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fastig.compare(reviews.texts, reviews.ratings, output=tmp_path / "study.jsonl", **options)
    assert not list(tmp_path.iterdir())
