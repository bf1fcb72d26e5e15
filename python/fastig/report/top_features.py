"""A bar chart of a ranking's top features."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastig._utils.formatting import format_label
from fastig.report.canvas import create_figure, get_colors
from fastig.selection.ranking import Ranking

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_BARS = 40


def plot_top_features(ranking: Ranking) -> Figure:
    """Each feature's score, coloured by the class that it points to."""
    top = ranking.top(_MAX_BARS)
    features = top.indices if top.names is None else top.names
    points_to = top.points_to
    classes = [label for label in top.classes.tolist() if label in points_to]
    with create_figure(7, 1.2 + 0.24 * len(top)) as figure:
        axes = figure.subplots()
        bars: list[Any] = []
        for label, color in zip(classes, get_colors(len(classes)), strict=True):
            rows = np.flatnonzero(points_to == label)
            bars.append(axes.barh(rows, top.scores[rows], color=color))
        axes.set_yticks(range(len(top)), list(map(format_label, features)))
        axes.set(ylim=(len(top) - 0.4, -0.6), xlabel=f"score by {ranking.method}")
        figure.legend(
            bars, list(map(format_label, classes)), title="class", loc="outside right upper"
        )
    return figure
