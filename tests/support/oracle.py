"""Every table score by its textbook definition: one feature at a time, from a dense table."""

from math import log, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np


class Cell(NamedTuple):
    """A feature in one class against the rest."""

    A: float
    B: float
    C: float
    D: float
    W: int
    W_rest: int
    V: int

    df = property(lambda x: x.A + x.B)
    n = property(lambda x: x.A + x.C)
    N = property(lambda x: x.A + x.B + x.C + x.D)
    prior = property(lambda x: x.n / x.N)
    tpr = property(lambda x: x.A / (x.A + x.C))
    fpr = property(lambda x: x.B / (x.B + x.D))

    def smooth_counts(self):
        p = self.prior
        return self._replace(A=self.A + p, C=self.C + p, B=self.B + 1 - p, D=self.D + 1 - p)

    def swap_classes(self):
        return Cell(self.B, self.A, self.D, self.C, self.W_rest, self.W, self.V)

    def is_in_every_row(self):
        return self.C + self.D < 1e-12 * self.N


def compute_entropy(*parts):
    return -sum(part / sum(parts) * log(part / sum(parts)) for part in parts if part > 0)


def compute_gain(cells):
    x = cells[0]
    given = x.df * compute_entropy(*(c.A for c in cells)) + (x.C + x.D) * compute_entropy(
        *(c.C for c in cells)
    )
    return compute_entropy(*(c.n for c in cells)) - given / x.N


def compute_presence_entropy(cells):
    return compute_entropy(cells[0].df, cells[0].C + cells[0].D)


def compute_chi2(cells):
    if cells[0].is_in_every_row():
        return 0.0
    pairs = [(x.A, x.df * x.prior) for x in cells] + [(x.C, (x.C + x.D) * x.prior) for x in cells]
    return sum((observed - expected) ** 2 / expected for observed, expected in pairs)


def compute_quantile(rate):
    return NormalDist().inv_cdf(min(max(rate, 0.0005), 0.9995))


def compute_ppd(x):
    return x.A / (x.W + x.V) - x.B / (x.W_rest + x.V)


def compute_z_score(x):
    p = x.df / x.N
    return 0.0 if x.is_in_every_row() else (x.A - x.n * p) / sqrt(x.n * p * (1 - p))


def compute_odds_ratio(x):
    x = x.smooth_counts()
    return log(x.A * x.D / (x.B * x.C))


WHOLE_TABLE = {
    "mig": compute_gain,
    "chi2": compute_chi2,
    "dfs": lambda cells: sum((x.A / x.df) / ((1 - x.tpr) + x.fpr + 1) for x in cells),
    "gini": lambda cells: sum(x.tpr**2 * (x.A / x.df) ** 2 for x in cells),
    "df": lambda cells: cells[0].df,
    "gain-ratio": lambda c: (
        0.0 if c[0].is_in_every_row() else compute_gain(c) / compute_presence_entropy(c)
    ),
    "su": lambda c: (
        2 * compute_gain(c) / (compute_presence_entropy(c) + compute_entropy(*(x.n for x in c)))
    ),
    "cdm": lambda cells: sum(
        abs(log(x.smooth_counts().tpr / x.smooth_counts().fpr)) for x in cells
    ),
}
PER_CLASS = {
    "bns": lambda x: abs(compute_quantile(x.tpr) - compute_quantile(x.fpr)),
    "odds-ratio": compute_odds_ratio,
    "pmi": lambda x: log((x.A or x.prior) * x.N / (x.df * x.n)),
    "cpd": lambda x: (x.A - x.B) / x.df,
    "ppd": compute_ppd,
    "cppd": lambda x: compute_ppd(x) if x.A > x.B else compute_ppd(x) - 2 * x.N / x.V,
    "z-score": compute_z_score,
}
SCORES = [*WHOLE_TABLE, *PER_CLASS]
OMITTED_WHERE_ABSENT = ("odds-ratio", "pmi")


def count_cells(X, y, weights=None, basis="documents", present_above=0.0):
    """Class by feature. ``y`` is labels or an indicator matrix."""
    X, y = np.asarray(X, float), np.asarray(y)
    members = y.T.astype(bool) if y.ndim == 2 else y == np.unique(y)[:, None]
    weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
    if basis == "tokens-per-document":
        weights = weights / ((members @ weights) @ members)
    if basis == "documents":
        present, sizes = (present_above < X) * 1.0, np.ones(len(X))
    else:
        present = np.where(present_above < X, X, 0)
        sizes = present.sum(axis=1)
    absent = sizes[:, None] - present
    table = []
    for in_class in members:
        (A, C), (B, D) = (
            [(weights * m) @ present, (weights * m) @ absent] for m in (in_class, ~in_class)
        )
        vocabulary = (np.count_nonzero(A), np.count_nonzero(B), X.shape[1])
        if (A + C).any() and (B + D).any():
            table.append([Cell(*map(float, c), *vocabulary) for c in zip(A, B, C, D, strict=True)])
    return table


def score_against_rest(table, method):
    """Class by feature, with minus infinity for a cell that is omitted from the maximum."""

    def score_cell(x):
        if x.df == 0 or (x.A == 0 and method in OMITTED_WHERE_ABSENT):
            return -np.inf
        return _score_cell(x, method)

    return np.array([[score_cell(x) for x in row] for row in table])


def compute_scores(table, method, aggregate=None):
    """One score per feature."""
    if aggregate == "max" or (aggregate is None and method in PER_CLASS):
        return np.nan_to_num(score_against_rest(table, method).max(axis=0), neginf=0)

    def score_column(column):
        if aggregate is None:
            return WHOLE_TABLE[method](column)
        return sum(x.n * _score_cell(x, method) for x in column) / sum(x.n for x in column)

    return np.array(
        [score_column(column) if column[0].df else 0 for column in zip(*table, strict=True)]
    )


def _score_cell(x, method):
    return (
        PER_CLASS[method](x) if method in PER_CLASS else WHOLE_TABLE[method]([x, x.swap_classes()])
    )
