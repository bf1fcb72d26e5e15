"""Three implementations of a study. Each returns the mean macro-F1 by method and k.

With ``fitting=False`` the classifier does nothing, which leaves the time outside its fits.
"""

from collections import defaultdict
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

import fastig
import recipes

NGRAMS = {"ngram_range": (1, 3), "min_df": 4}


def run_fastig(texts, y, methods, sizes, folds, *, fitting=True):
    study = fastig.compare(
        texts,
        y,
        methods,
        k=sizes,
        # A splitter, so that the folds are the script's even if some texts are copies.
        cv=StratifiedKFold(folds, shuffle=True, random_state=0),
        vectorizer=fastig.NgramVectorizer(tokenizer="sklearn", **NGRAMS),
        classifier="svm" if fitting else DummyClassifier(),
    )
    return {(mean["method"], mean["k"]): mean["macro_f1"] for mean in study.means}


def scale_rows(X):
    return normalize(sparse.csr_array(X, dtype=float, copy=True).log1p(), copy=False)


class Svm(ClassifierMixin, BaseEstimator):
    """The objective of fastig's default classifier, solved by LIBLINEAR."""

    def fit(self, X, y):
        self.model_, self.classes_ = LinearSVC(tol=0.01, random_state=0), np.unique(y)
        self.model_.fit(scale_rows(X), y, compute_sample_weight("balanced", y))
        return self

    def predict(self, X):
        return self.model_.predict(scale_rows(X))


def _prepare_fold(texts, y, train, test, methods, sizes):
    """One fold's matrices for every cell, from one vectorization and one table of counts."""
    vectorizer = CountVectorizer(**NGRAMS)
    X_train, X_test = vectorizer.fit_transform(texts[train]), vectorizer.transform(texts[test])
    table, cells = recipes.count_table(X_train, y[train]), {("none", None): (X_train, X_test)}
    for method in methods:
        best = recipes.partition_top_k(recipes.SCORES[method](*table), max(sizes))
        for k in sizes:
            columns = np.sort(best[:k])
            cells[method, k] = X_train[:, columns], X_test[:, columns]
    return cells


def _fit_and_score(model, X_train, y_train, X_test, y_test):
    return f1_score(y_test, model.fit(X_train, y_train).predict(X_test), average="macro")


def run_script(texts, y, methods, sizes, folds, *, fitting=True, n_jobs=-1):
    """Prepares the folds on all cores, then fits on all cores, the largest first."""
    texts, scores, fits = np.array(texts, object), defaultdict(list), []
    splits = list(StratifiedKFold(folds, shuffle=True, random_state=0).split(texts, y))
    parallel = Parallel(n_jobs)
    prepared = parallel(
        delayed(_prepare_fold)(texts, y, *split, methods, sizes) for split in splits
    )
    for (train, test), cells in zip(splits, prepared, strict=True):
        scores["majority", None].append(
            _fit_and_score(DummyClassifier(), train, y[train], test, y[test])
        )
        fits += [
            (cell, X_train, y[train], X_test, y[test]) for cell, (X_train, X_test) in cells.items()
        ]
    fits.sort(key=lambda fit: -fit[1].nnz)
    model = Svm if fitting else DummyClassifier
    results = parallel(delayed(_fit_and_score)(model(), *fit[1:]) for fit in fits)
    for (cell, *_), score in zip(fits, results, strict=True):
        scores[cell].append(score)
    return {cell: np.mean(values) for cell, values in scores.items()}


def _compute_ranks(method, X, y):
    # SelectKBest gives a tie to the last column, and fastig to the first.
    order = recipes.sort_top_k(recipes.SCORES[method](*recipes.count_table(X, y)), X.shape[1])
    return -np.argsort(order)


def run_grid_search(texts, y, methods, sizes, folds, *, fitting=True):
    """The plain pipeline on all cores, with the script's fast scores and no final refit."""
    selectors = {("none", None): "passthrough"} | {
        (method, k): SelectKBest(partial(_compute_ranks, method), k=k)
        for method in methods
        for k in sizes
    }
    model = Svm() if fitting else DummyClassifier()
    steps = [("count", CountVectorizer(**NGRAMS)), ("select", "passthrough"), ("model", model)]
    cv = StratifiedKFold(folds, shuffle=True, random_state=0)
    grid = {"select": list(selectors.values())}
    search = GridSearchCV(Pipeline(steps), grid, scoring="f1_macro", cv=cv, n_jobs=-1, refit=False)
    means = search.fit(texts, y).cv_results_["mean_test_score"]
    majority = [
        _fit_and_score(DummyClassifier(), train, y[train], test, y[test])
        for train, test in cv.split(texts, y)
    ]
    return dict(zip(selectors, means, strict=True)) | {("majority", None): np.mean(majority)}
