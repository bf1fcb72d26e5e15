"""A multinomial logistic regression from held-out margins to calibrated probabilities."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

type _Floats = NDArray[np.float64]

#: A larger class is sampled down to this, and its rows are weighted up.
_MAX_ROWS_PER_CLASS = 2000
#: With more coefficients than this, only the patterns are fitted.
_MAX_COEFFICIENTS = 2000
_PENALTY = 30.0
_PATTERN_PENALTY = 0.1
_MIN_FACTOR = 0.01


class Calibration(NamedTuple):
    """The logits of a row are ``margins @ coefficients + intercepts``."""

    coefficients: _Floats
    intercepts: _Floats


def fit_calibration(
    margins: _Floats,
    codes: NDArray[Any],
    patterns: _Floats,
    rng: np.random.Generator,
    *,
    signed_count: int = 0,
) -> Calibration:
    """Fit the coefficients as a combination of ``patterns``, plus a penalized deviation.

    A pattern is the expected relation of the margins to the classes, up to a factor. So a class
    with few rows borrows the factor that the others determine. A factor is expected to be 1 and
    stays positive, except that the last ``signed_count`` are expected to be 0.
    """
    pattern_count, margin_count, class_count = patterns.shape
    sizes = np.bincount(codes, minlength=class_count)
    fractions = np.minimum(_MAX_ROWS_PER_CLASS / np.maximum(sizes, 1), 1)[codes]
    rows = np.flatnonzero(rng.random(len(codes)) < fractions)
    center = margins[rows].mean(axis=0)
    # With classes along the first axis, the reductions over them vectorize.
    inputs, codes, weights = (margins[rows] - center).T.copy(), codes[rows], 1 / fractions[rows]
    own = codes, np.arange(len(rows))
    has_deviation = margin_count * class_count <= _MAX_COEFFICIENTS
    prior = np.log(sizes + 0.5)
    penalties = np.r_[
        np.full(class_count, _PATTERN_PENALTY),
        np.full(pattern_count, _PATTERN_PENALTY),
        np.full(has_deviation * margin_count * class_count, _PENALTY),
    ]
    # Units of about equal curvature, in which L-BFGS converges several times faster.
    variances, masses = inputs.var(axis=1), sizes * (1 - sizes / sizes.sum())
    curvatures = np.outer(variances, masses)
    units = (
        penalties
        + np.r_[masses, np.tensordot(patterns**2, curvatures), curvatures.ravel()][: len(penalties)]
    ) ** -0.5

    is_positive = np.arange(pattern_count) < pattern_count - signed_count
    # On few rows, held-out margins can oppose the labels, as a row is missing from its own class.
    lower = np.full(len(units), -np.inf)
    lower[class_count:][np.flatnonzero(is_positive)] = _MIN_FACTOR - 1

    def unpack(parameters: _Floats) -> Calibration:
        offsets, factors, deviation = np.split(
            parameters, [class_count, class_count + pattern_count]
        )
        coefficients = np.tensordot(is_positive + factors, patterns, 1)
        if has_deviation:
            coefficients += deviation.reshape(coefficients.shape)
        return Calibration(coefficients, prior + offsets)

    def compute_loss(scaled: _Floats) -> tuple[float, _Floats]:
        parameters = scaled * units
        coefficients, intercepts = unpack(parameters)
        logits = coefficients.T @ inputs + intercepts[:, None]
        logits -= logits.max(axis=0)
        residuals = np.exp(logits)
        totals = residuals.sum(axis=0)
        loss = weights @ (np.log(totals) - logits[own]) + penalties @ parameters**2 / 2
        residuals *= weights / totals
        residuals[own] -= weights
        products = inputs @ residuals.T
        gradient = np.r_[residuals.sum(axis=1), np.tensordot(patterns, products), products.ravel()]
        return loss, (gradient[: len(units)] + penalties * parameters) * units

    options = {"ftol": 1e-6, "maxiter": 200, "maxcor": 20}
    result = optimize.minimize(
        compute_loss,
        np.zeros(len(units)),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lower / units),
        options=options,
    )
    coefficients, intercepts = unpack(result.x * units)
    return Calibration(coefficients, intercepts - center @ coefficients)
