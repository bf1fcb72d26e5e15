"""Oracles for the linear solvers: the lasso by a general optimizer, and the SVMs' objectives."""

import numpy as np
from scipy import optimize, special


def fit_l1_logistic(X, positive, weights, start=0):
    """The coefficients and then the intercept, each found as two non-negative parts."""
    signed = np.c_[X, np.ones(len(X))] * np.where(positive, 1, -1)[:, None]
    start = np.broadcast_to(start, signed.shape[1])
    # The optimizer needs columns of similar scale.
    scales = np.tile(np.maximum(np.abs(signed).max(axis=0), 1), 2)
    signed = np.c_[signed, -signed] / scales

    def compute_loss(parts):
        margins = signed @ parts
        gradient = 1 / scales - (weights * special.expit(-margins)) @ signed
        return (parts / scales).sum() + weights @ np.logaddexp(0, -margins), gradient

    start = np.maximum(np.r_[start, -start], 0) * scales
    parts = optimize.minimize(
        compute_loss, start, jac=True, bounds=[(0, None)] * len(start), tol=1e-14
    ).x
    return np.subtract(*(parts / scales).reshape(2, -1))


def compute_svm_objectives(model, X, y, weights=None):
    """The primal objective of each one-vs-rest problem, or the one of Crammer and Singer."""
    weights = np.ones(len(y)) if weights is None else weights
    intercepts = np.broadcast_to(model.intercept_, len(model.coef_))
    margins = X @ model.coef_.T + intercepts
    penalties = 0.5 * (np.sum(model.coef_**2, axis=1) + intercepts**2)
    is_own = y[:, None] == model.classes_
    if model.multi_class == "crammer_singer":
        losses = np.max(margins + ~is_own, axis=1) - margins[is_own]
        return penalties.sum() + model.C * weights @ losses
    signs = np.where(is_own, 1, -1)[:, -len(model.coef_) :]
    return penalties + model.C * weights @ np.maximum(1 - signs * margins, 0) ** 2
