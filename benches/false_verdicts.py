"""How often a study's verdict claims a difference on noise, and how often it finds a real one.

``python benches/false_verdicts.py [--runs N] [DESIGN ...]``
"""

import argparse

import numpy as np
from joblib import parallel_config
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GroupKFold

import fastig

ROW_COUNT, COLUMN_COUNT = 240, 120
CLASS_RATES = (0.55, 0.3, 0.15)
MANY = {"methods": ["mig", "chi2", "dfs", "gini", "df"], "k": [2, 4, 8, 15, 25, 40, 60, 90]}
FEW = {"methods": "mig", "k": [8, 40]}
DESIGNS = {
    "40-folds": MANY | {"cv": 5},
    "40-split": MANY | {"cv": "2:1"},
    "40-repeats": MANY | {"cv": 2, "repeats": 3},
    "40-pooled": MANY | {"cv": GroupKFold(4), "groups": np.arange(ROW_COUNT) // 4},
    "2-folds": FEW | {"cv": 5},
    "2-split": FEW | {"cv": "2:1"},
}


class NearestMean(ClassifierMixin, BaseEstimator):
    """The nearest class mean, without input validation, so that a fit takes microseconds."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        return self

    def predict(self, X):
        margins = X @ self.means_.T - np.square(self.means_).sum(axis=1) / 2
        return self.classes_[margins.argmax(axis=1)]


def run_study(design, seed, effect):
    """A study in which each class raises the rate of 4 columns by ``effect``."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(CLASS_RATES), ROW_COUNT, p=CLASS_RATES)
    if "groups" in design:  # A class that only two groups have makes the study pooled.
        y[:8] = len(CLASS_RATES)
    is_raised = np.arange(COLUMN_COUNT) // 4 == y[:, None]
    X = rng.random((ROW_COUNT, COLUMN_COUNT)) < 0.2 + effect * is_raised
    with parallel_config("sequential"):
        return fastig.compare(X * 1, y, classifier=NearestMean(), n_jobs=1, **design)


def claims_difference(study):
    return any(f" is {word} than" in line for line in study.verdict for word in ("better", "worse"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", choices=DESIGNS)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--effect", type=float, default=0.0, help="0 is pure noise")
    args = parser.parse_args()
    for name in args.designs or DESIGNS:
        claim_count, scores = 0, []
        for seed in range(args.runs):
            study = run_study(DESIGNS[name], seed, args.effect)
            claim_count += claims_difference(study)
            all_cells = np.mean([study.mean(cell, study.metric) for cell in study.selections])
            scores.append([study.mean(study.best, study.metric), study.corrected_score, all_cells])
        winner, corrected, all_cells = np.mean(scores, axis=0)
        print(
            f"{name}: a difference in {claim_count} of {args.runs} runs; winner {winner:.3f}, "
            f"corrected {corrected:.3f}, mean of all cells {all_cells:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
