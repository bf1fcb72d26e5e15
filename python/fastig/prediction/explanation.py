"""The terms of one margin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastig._utils.formatting import format_label
from fastig._utils.public import VersionedPickle, public

_MAX_PRINTED_FEATURES = 15


@public("fastig.prediction")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation(VersionedPickle):
    """The features of a document, by descending absolute contribution to one class's margin.

    ``intercept + contributions.sum()`` is ``margin``. Printing shows the first 15 features.

    Attributes
    ----------
    label : object
        The class that is explained.
    margin, probability : float
        Its values in ``decision_function`` and ``predict_proba``.
    intercept : float
        The part of the margin that depends on no feature.
    indices : ndarray of int
        The column of each feature that occurs in the document.
    names : ndarray of str objects, or None
        Their n-grams, if the model has a vectorizer.
    counts, contributions : ndarray of float
        Their counts in the document, and their terms of the margin.

    See Also
    --------
    TextModel.explain : Create an explanation.

    Examples
    --------
    >>> from fastig.prediction import TextModel
    >>> model = TextModel(["no", "yes"], [[1, 1]], [[[2, 0], [0, 2]]], [0, 1], [[1, 0], [0, 1]])
    >>> model.explain([0, 3])
    Class yes: probability 0.953, margin +3.000
    contribution  count  feature
          +2.000      3  column 1
          +1.000         (intercept)
    """

    label: Any
    margin: float
    probability: float
    intercept: float
    indices: NDArray[np.intp]
    names: NDArray[np.object_] | None
    counts: NDArray[np.float64]
    contributions: NDArray[np.float64]

    def __repr__(self) -> str:
        lines = [
            f"Class {format_label(self.label)}: probability {self.probability:.3f}, "
            f"margin {self.margin:+.3f}",
            "contribution  count  feature",
        ]
        for row, column in enumerate(self.indices[:_MAX_PRINTED_FEATURES]):
            name = f"column {column}" if self.names is None else format_label(self.names[row])
            lines.append(f"{self.contributions[row]:+12.3f}  {self.counts[row]:5g}  {name}")
        if len(omitted := self.contributions[_MAX_PRINTED_FEATURES:]):
            lines.append(f"{omitted.sum():+12.3f}  {'':5}  ({len(omitted):,} more)")
        return "\n".join([*lines, f"{self.intercept:+12.3f}  {'':5}  (intercept)"])
