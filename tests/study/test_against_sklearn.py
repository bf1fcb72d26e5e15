"""A study's results equal those of an independent scikit-learn script."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from statsmodels.stats.contingency_tables import mcnemar

import fastig
from fastig.splitting.block_folds import assign_folds
from support import corpora
from support.plain_study import predict_with_svm

K, FOLDS = 60, 3
METHODS = ["majority", "none", "chi2", "df"]


def compute_scores(X, y):
    present = np.array([np.ravel((X[y == label] > 0).sum(axis=0)) for label in np.unique(y)])
    sizes = np.unique(y, return_counts=True)[1][:, None]
    observed = np.stack([present, sizes - present])
    expected = observed.sum(axis=1, keepdims=True) * sizes / len(y)
    return {"chi2": ((observed - expected) ** 2 / expected).sum((0, 1)), "df": present.sum(0)}


@pytest.fixture(scope="module", params=["synthetic", "womens_clothing"])
def study_and_oracle(request, reviews):
    """The study, and for each method the script's folds."""
    texts, y = reviews.texts, reviews.ratings
    if request.param != "synthetic":
        texts, y = corpora.load_labeled_texts(request.param, 1200)
    options = {"ngram_range": (1, 2), "min_df": 3}
    vectorizer = fastig.NgramVectorizer(tokenizer="sklearn", **options)
    study = fastig.compare(texts, y, ["chi2", "df"], k=K, cv=FOLDS, vectorizer=vectorizer)

    texts, oracle = np.array(texts, object), {method: [] for method in METHODS}
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(texts, y):
        counter = CountVectorizer(**options)
        A, B = counter.fit_transform(texts[train]), counter.transform(texts[test])
        names, scores = counter.get_feature_names_out(), compute_scores(A, y[train])
        chosen = {m: np.argsort(-scores[m].round(9), kind="stable")[:K] for m in scores}
        for method, best in (chosen | {"none": np.arange(len(names)), "majority": []}).items():
            y_pred = np.full(len(test), stats.mode(y[train]).mode)
            if len(best):
                y_pred = predict_with_svm(A[:, np.sort(best)], y[train], B[:, np.sort(best)])
            fold = {"y_true": y[test], "y_pred": y_pred, "features": names[best].tolist()}
            fold["unseen"] = names[best][np.ravel(B[:, best].sum(axis=0)) == 0].tolist()
            fold["f1"] = f1_score(y[test], y_pred, average="macro")
            fold["scores"] = dict(zip(names, scores.get(method, []), strict=False))
            oracle[method].append(fold)
    return study, oracle


def test_rows_match_sklearn(study_and_oracle):
    study, oracle = study_and_oracle
    assert [(row["method"], row["fold"]) for row in study.rows] == [
        (method, fold) for method in METHODS for fold in range(FOLDS)
    ]
    for row in study.rows:
        fold = oracle[row["method"]][row["fold"]]
        pair = fold["y_true"], fold["y_pred"]
        precision, recall, _, support = precision_recall_fscore_support(
            *pair, average=None, zero_division=0
        )
        assert row["accuracy"] == pytest.approx(accuracy_score(*pair))
        assert row["macro_f1"] == pytest.approx(fold["f1"])
        assert row["macro_f_pr"] == pytest.approx(stats.hmean([precision.mean(), recall.mean()]))
        for name, values in {"precision": precision, "recall": recall, "support": support}.items():
            assert row[name] == pytest.approx(dict(zip(np.unique(pair[0]), values, strict=True)))
        assert (row["n_features"], row["n_unseen"]) == (len(fold["features"]), len(fold["unseen"]))
        assert (row["converged"], row["error"]) == (True, None)
        assert row["k"] == (None if row["method"] in METHODS[:2] else K)


def test_selected_and_unseen_features_match_sklearn(study_and_oracle):
    study, oracle = study_and_oracle
    for method in ("chi2", "df"):
        for index, fold in enumerate(oracle[method]):
            selected = study.selected(method, index)
            assert (selected.features, selected.unseen) == (fold["features"], fold["unseen"])


def test_summary_and_t_tests_match_scipy(study_and_oracle):
    study, oracle = study_and_oracle
    f1 = {method: np.array([fold["f1"] for fold in folds]) for method, folds in oracle.items()}
    for method, values in f1.items():
        [line] = [line for line in study.summary().splitlines() if line.startswith(method)]
        assert f"{values.mean():.3f} ± {values.std(ddof=1):.3f}" in line
    best_method, second = sorted(["chi2", "df"], key=lambda method: -f1[method].mean())
    assert study.verdict[0].startswith(f"Best selection: {best_method}, k={K},")

    def run_t_test(gaps):
        t = gaps.mean() / np.sqrt((1 / FOLDS + 1 / (FOLDS - 1)) * gaps.var(ddof=1))
        return gaps.mean(), t, 2 * stats.t.sf(abs(t), FOLDS - 1)

    # Pairing every row with every prediction is the mean over all shuffles.
    pairs = (np.meshgrid(fold["y_true"], fold["y_pred"]) for fold in oracle[best_method])
    guessing = run_t_test(
        f1[best_method] - [f1_score(a.ravel(), b.ravel(), average="macro") for a, b in pairs]
    )
    assert study.against_chance(best_method) == pytest.approx(guessing)
    for other in (second, "none", "majority"):
        assert study.t_test(best_method, other) == pytest.approx(
            run_t_test(f1[best_method] - f1[other])
        )
    assert "better than the majority class" in study.verdict[3]
    assert "optimistic" in study.verdict[4]


def test_mcnemar_matches_statsmodels(study_and_oracle):
    study, oracle = study_and_oracle
    for pair in combinations(METHODS, 2):
        a, b = (np.concatenate([f["y_true"] == f["y_pred"] for f in oracle[m]]) for m in pair)
        only = np.sum(a & ~b), np.sum(b & ~a)
        p = mcnemar([[0, only[0]], [only[1], 0]], exact=True).pvalue
        assert study.mcnemar(*pair) == pytest.approx((*only, p))


def test_stability_matches_the_oracle(study_and_oracle):
    study, _ = study_and_oracle
    data, rng = study._experiment.dataset, np.random.RandomState(0)
    texts, y = np.array(data.X, object), data.labels.codes

    def score_half(rows):
        counter = CountVectorizer(ngram_range=(1, 2), min_df=3)
        scores = compute_scores(counter.fit_transform(texts[rows]), y[rows])
        names = counter.get_feature_names_out()
        best = names[np.argsort(-scores["chi2"].round(9), kind="stable")[:K]]
        return set(best), dict(zip(names, scores["df"], strict=True))

    expected = []
    for _ in range(3):
        sides = assign_folds(y, np.arange(len(y)), 2, rng)
        (first, first_df), (second, second_df) = (score_half(sides == side) for side in (0, 1))
        shared, names = len(first & second), sorted(first_df.keys() & second_df.keys())
        chance = K * K * len(names) / len(first_df) / len(second_df)
        runs = [[df[name] for name in names] for df in (first_df, second_df)]
        correlations = [f(*runs).statistic for f in (stats.pearsonr, stats.spearmanr)]
        expected.append(
            [shared / (2 * K - shared), (shared - chance) / (K - chance), *correlations]
        )
    tanimoto, kuncheva, *correlations = np.mean(expected, axis=0)
    actual = study.stability("chi2")
    assert actual.tanimoto == pytest.approx(tanimoto)
    # The size of the equivalent single vocabulary is rounded to an integer.
    assert actual.kuncheva == actual.nogueira.value == pytest.approx(kuncheva, abs=1e-5)
    interval = stats.ttest_1samp(np.array(expected)[:, 1], 0).confidence_interval()
    assert actual.nogueira[1:] == pytest.approx(interval, abs=1e-4)
    assert study.score_stability("df") == pytest.approx(correlations)


def test_sklearn_selector_classifier_and_splitter_match_cross_val_score(X, y):
    cv = StratifiedKFold(3)
    study = fastig.compare(X, y, SelectKBest(chi2), k=30, classifier=MultinomialNB(), cv=cv)
    expected = cross_val_score(make_pipeline(SelectKBest(chi2, k=30), MultinomialNB()), X, y, cv=cv)
    assert study.values("SelectKBest", "accuracy") == pytest.approx(expected)
