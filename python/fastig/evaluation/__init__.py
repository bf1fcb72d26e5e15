"""The machinery of :func:`fastig.compare`, and the records that a :class:`fastig.Study` returns."""

from fastig.evaluation.choice import Choice
from fastig.evaluation.grid import Cell
from fastig.evaluation.records import SelectedFeatures, Stability
from fastig.evaluation.results import ScoreStability
from fastig.evaluation.statistics.significance import McNemar, TTest
from fastig.evaluation.statistics.stability import Estimate

__all__ = [
    "Cell",
    "Choice",
    "Estimate",
    "McNemar",
    "ScoreStability",
    "SelectedFeatures",
    "Stability",
    "TTest",
]
