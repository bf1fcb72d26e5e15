"""The figures of a study."""

# Without this, inspect.signature fails on the names that only a type checker imports.
from __future__ import annotations

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fastig import mcdm
from fastig._utils.errors import ParameterError
from fastig._utils.formatting import escape_control_characters, format_label
from fastig.evaluation.choice import Choice
from fastig.evaluation.grid import Cell, filter_cells
from fastig.evaluation.results import Results
from fastig.report.canvas import create_figure, get_colors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_LINES, _MAX_CELLS, _MAX_CLASSES, _MAX_RANKS = 16, 6, 20, 20
# In inches. The text of a wider figure would be unreadable when scaled to a phone's width.
_WIDTH = 6.5
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "osD^vP*X"
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "||||")
_BASELINE_COLOR = "0.35"
# The smallest distance between two labelled sizes, as a fraction of the figure's plotting width.
_MIN_LABEL_GAP = 0.1


class Plots:
    """``study.plot``. Each method returns a matplotlib figure.

    ``settings`` filter the cells, as in ``sampling="over"`` or ``method=["mig", "chi2"]``. If too
    many cells or classes remain, a figure shows the best cells and the rarest classes.
    """

    def __init__(self, results: Results) -> None:
        self._results = results

    def quality(self, metric: str | None = None, **settings: Any) -> Figure:
        """Plot a metric against the number of features, with the baselines.

        Parameters
        ----------
        metric : str, optional
            By default the study's.
        **settings
            Filters of the cells.

        Returns
        -------
        matplotlib.figure.Figure
        """
        results = self._results
        metric = results.metric if metric is None else metric
        direction = results.get_metric(metric).sign
        lines = self._group_lines(self._filter_selections(settings))
        with create_figure(_WIDTH, 4) as figure:
            axes = figure.subplots()
            shared = {line[3:] for line in lines} | {Cell("majority")[3:]}
            comparable = [cell for cell in results.ranked if cell[3:] in shared]
            if "random" in results.metadata.baselines:
                lines |= self._group_lines(filter_cells(comparable, {"method": "random"}), 1)
            handles = self._draw_lines(axes, lines, metric)
            names = [results.label(line) for line in lines]
            for method, dashes in (("none", (6, 2)), ("majority", (1, 2))):
                for cell in filter_cells(comparable, {"method": method})[:1]:
                    mean, (low, high) = results.mean(cell, metric), axes.get_ylim()
                    handles.append(axes.axhline(mean, color=_BASELINE_COLOR, dashes=dashes, lw=1))
                    names.append(f"{results.label(cell)}: {mean:.3f}")
                    if low <= mean <= high and axes.get_autoscaley_on():
                        axes.autoscale(
                            axis="y"
                        )  # Without a margin, the line may hide on the spine.
                    # A wider range would flatten the lines.
                    if (low - mean if direction > 0 else mean - high) > high - low:
                        axes.set_ylim(low, high)
                        names[-1] += " (below the axis)" if direction > 0 else " (above the axis)"
            axes.set_ylabel(metric + (" (mean ± deviation)" if results.has_deviation else ""))
            _add_legend(figure, handles, names)
        return figure

    def precision_recall(self, label: Any = None, **settings: Any) -> Figure:
        """Plot one class's precision and recall against the number of features.

        Parameters
        ----------
        label : object, optional
            The class; by default the rarest.
        **settings
            Filters of the cells.

        Returns
        -------
        matplotlib.figure.Figure
        """
        classes = self._results.classes
        if label is not None and label not in classes:
            message = f"There is no class {label!r}; label must be one of {classes[:20]}"
            raise ParameterError(message, "label", label)
        code = self._find_rarest_classes(1)[0] if label is None else classes.index(label)
        lines = self._group_lines(self._filter_selections(settings))
        with create_figure(_WIDTH, 3.6) as figure:
            panels = figure.subplots(1, 2, sharey=True)
            for axes, name in zip(panels, ("precision", "recall"), strict=True):
                handles = self._draw_lines(axes, lines, name, code)
                axes.set_title(
                    _wrap_label(f"{name} of class {format_label(classes[code])}", 30), size=10
                )
            _add_legend(figure, handles, [self._results.label(line) for line in lines])
        return figure

    def scores(self, fold: int = 0, **settings: Any) -> Figure:
        """Plot the range and quartiles of the selected features' scores, per class.

        Parameters
        ----------
        fold : int, default=0
        **settings
            Filters of the cells.

        Returns
        -------
        matplotlib.figure.Figure
        """
        results, codes = self._results, self._find_rarest_classes(_MAX_CLASSES)
        cells = self._filter_selections(settings)[:_MAX_CELLS]
        column_count = min(len(cells), 3)
        row_count = -(-len(cells) // column_count)
        with create_figure(_WIDTH, row_count * (1.6 + 0.22 * len(codes))) as figure:
            for index, cell in enumerate(cells):
                axes = figure.add_subplot(row_count, column_count, index + 1)
                spreads = results.selected(cell, fold).scores_by_class
                rows = [row for row, code in enumerate(codes) if spreads[code]]
                parts = ("whislo", "q1", "med", "q3", "whishi")
                boxes = [dict(zip(parts, spreads[codes[row]], strict=True)) for row in rows]
                if boxes:
                    style: dict[str, Any] = {
                        "patch_artist": True,
                        "boxprops": {"facecolor": self._colors[cell.method]},
                        "medianprops": {"color": "black"},
                    }
                    axes.bxp(
                        boxes, rows, widths=0.6, orientation="horizontal", showfliers=False, **style
                    )
                    # A few features score far above the rest, which would flatten the boxes.
                    if min(box["whislo"] for box in boxes) > 0:
                        _scale_x_axis(axes)
                else:
                    axes.text(0.5, 0.5, "no scores", ha="center", transform=axes.transAxes)
                is_first = index % column_count == 0
                names = [format_label(results.classes[code]) if is_first else "" for code in codes]
                axes.set_yticks(range(len(codes)), names)
                axes.set(ylim=(len(codes) - 0.5, -0.5), xlabel="score")
                axes.set_title(_wrap_label(results.label(cell), 22), size=10)
            figure.supylabel(self._get_class_axis_label(), size=10)
        return figure

    def coverage(self, **settings: Any) -> Figure:
        """Plot the mean fraction of the selected features that occur in each class.

        Parameters
        ----------
        **settings
            Filters of the cells.

        Returns
        -------
        matplotlib.figure.Figure
        """
        results, codes = self._results, self._find_rarest_classes(_MAX_CLASSES)
        cells = self._filter_selections(settings)[:_MAX_CELLS]
        with create_figure(_WIDTH, 1.5 + len(codes) * (0.1 + 0.09 * len(cells))) as figure:
            axes, bars, height = figure.subplots(), [], 0.8 / len(cells)
            bar_counts: Counter[str] = Counter()
            for index, cell in enumerate(cells):
                # The cells of one method share its color, so their hatching differs.
                style = {"color": self._colors[cell.method], "edgecolor": "white", "linewidth": 0}
                style["hatch"] = _HATCHES[bar_counts[cell.method]]
                bar_counts[cell.method] += 1
                folds = [results.selected(cell, fold) for fold in range(results.n_folds)]
                fractions = np.mean([np.divide(f.n_by_class, f.n_features) for f in folds], axis=0)
                rows = np.arange(len(codes)) - 0.4 + (index + 0.5) * height
                bars.append(axes.barh(rows, 100 * fractions[codes], height, **style))
            axes.set_yticks(range(len(codes)), [format_label(results.classes[c]) for c in codes])
            axes.set(
                xlim=(0, 100), ylim=(len(codes) - 0.5, -0.5), ylabel=self._get_class_axis_label()
            )
            axes.set_xlabel("selected features that occur in the class (%)")
            _add_legend(figure, bars, [results.label(cell) for cell in cells])
        return figure

    def ranks(self, choice: Choice) -> Figure:
        """Plot the rank that each MCDM method gives each cell.

        Parameters
        ----------
        choice : Choice
            A result of ``study.decide``.

        Returns
        -------
        matplotlib.figure.Figure
        """
        ranks = np.column_stack([d.ranks for d in choice.decisions.values()])[:_MAX_RANKS]
        with create_figure(_WIDTH, 1 + 0.36 * len(ranks)) as figure:
            axes = figure.subplots()
            worst = max(int(ranks.max()), 2)
            axes.pcolormesh(ranks, cmap="Blues_r", vmin=1, vmax=worst, edgecolor="white")
            for (row, column), rank in np.ndenumerate(ranks):
                color = "white" if rank - 1 < 0.4 * (worst - 1) else "black"
                axes.text(column + 0.5, row + 0.5, str(rank), ha="center", va="center", c=color)
            titles = [mcdm.METHODS[name].title.replace(", ", ",\n") for name in choice.decisions]
            axes.set_xticks(np.arange(len(titles)) + 0.5, titles, size=8)
            labels = [_wrap_label(label, 26) for label in choice.labels[:_MAX_RANKS]]
            axes.set_yticks(np.arange(len(labels)) + 0.5, labels, size=9)
            axes.invert_yaxis()
            axes.tick_params(length=0, labeltop=True, labelbottom=False)
            axes.spines[:].set_visible(False)
        return figure

    def __repr__(self) -> str:
        return "<Plots: quality, precision_recall, scores, coverage, ranks>"

    @cached_property
    def _colors(self) -> dict[str, Any]:
        """Each method's color. It depends on the whole study, so it is equal in all figures."""
        baselines = dict.fromkeys(self._results.metadata.baselines, _BASELINE_COLOR)
        cells = self._results.cells
        methods = dict.fromkeys(cell.method for cell in cells if cell.method not in baselines)
        return dict(zip(methods, get_colors(len(methods)), strict=True)) | baselines

    def _find_rarest_classes(self, count: int) -> list[int]:
        """The ascending codes of the ``count`` smallest classes."""
        sizes = self._results.metadata.count_class_sizes()
        return sorted(np.argsort(sizes, kind="stable")[:count].tolist())

    def _filter_selections(self, settings: Mapping[str, Any]) -> list[Cell]:
        if not (cells := filter_cells(self._results.selections, settings)):
            raise ValueError(
                f"No successful cell has the settings {dict(settings)}; see study.means"
            )
        return cells

    def _group_lines(
        self, cells: list[Cell], max_count: int = _MAX_LINES
    ) -> dict[Cell, list[Cell]]:
        """The cells that differ only in size, keyed by their other settings, in study order."""
        lines = defaultdict(list)
        for cell in cells:
            lines[cell._replace(k=None, k_per_task=None)].append(cell)
        best = list(lines.items())[:max_count]
        return dict(sorted(best, key=lambda line: self._results.cells.index(line[1][0])))

    def _draw_lines(
        self, axes: Any, lines: dict[Cell, list[Cell]], name: str, code: int | None = None
    ) -> list[Any]:
        """Draw one color per method, and one line style and marker per other setting."""
        variants = list(dict.fromkeys(line[3:] for line in lines))
        handles = []
        tested_sizes: set[int] = set()
        for line, cells in lines.items():
            sizes = np.array([self._results.values(cell, "n_features").mean() for cell in cells])
            tested_sizes.update(map(round, sizes.tolist()))
            cells = [cells[index] for index in np.argsort(sizes)]
            means = np.array([self._results.mean(cell, name) for cell in cells])
            spreads = None
            if code is None and self._results.has_deviation:
                spreads = [self._results.values(cell, name).std(ddof=1) for cell in cells]
            variant = variants.index(line[3:])
            drawn = axes.errorbar(
                np.sort(sizes),
                means if code is None else means[:, code],
                spreads,
                color=self._colors[line.method],
                linestyle=_DASHES[variant % len(_DASHES)],
                marker=_MARKERS[variant % len(_MARKERS)],
                markersize=4,
                elinewidth=0.6,
            )
            handles.append(drawn.lines[0])
        _tick_sizes(axes, tested_sizes, {cell.k for cell in self._results.cells})
        axes.set_xlabel("selected features")
        axes.grid(axis="y", color="0.92")
        return handles

    def _get_class_axis_label(self) -> str:
        return "class" if len(self._results.classes) <= _MAX_CLASSES else "rarest classes"


def _tick_sizes(axes: Any, sizes: Iterable[int], preferred: set[int | None]) -> None:
    """Tick each of ``sizes``. Of labels that would overlap, those in ``preferred`` are kept."""
    sizes = sorted(sizes)
    is_wide = sizes[-1] >= 10 * sizes[0]
    axes.set_xscale("log" if is_wide else "linear")
    positions = dict(zip(sizes, np.log(sizes) if is_wide else sizes, strict=True))
    span = positions[sizes[-1]] - positions[sizes[0]]
    min_gap = _MIN_LABEL_GAP * axes.get_gridspec().ncols * span
    labelled: list[int] = []
    for size in sorted(sizes, key=lambda size: (size not in preferred, -size)):
        if all(abs(positions[size] - positions[other]) >= min_gap for other in labelled):
            labelled.append(size)
    axes.set_xticks(sizes, [f"{size:,}" if size in labelled else "" for size in sizes])
    axes.set_xticks([], minor=True)


def _scale_x_axis(axes: Any) -> None:
    """Use a logarithmic x axis if its range is wide, with a few ticks in plain notation."""
    from matplotlib import ticker

    low, high = axes.dataLim.intervalx
    if high < 10 * low:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(3))
    else:
        axes.set_xscale("log")
        steps = (1,) if high > 50 * low else (1, 3)
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=steps, numticks=5))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_formatter(ticker.NullFormatter())


def _add_legend(figure: Figure, handles: list[Any], names: list[str]) -> None:
    names = [_wrap_label(name) for name in names]
    # The legend is below the axes and the figure grows by its height, so the axes keep their size.
    longest = max(len(line) for name in names for line in name.splitlines() or [""])
    column_count = min(len(names), 86 // (longest + 11))
    line_count = -(-len(names) // column_count) * max(name.count("\n") + 1 for name in names)
    figure.set_figheight(figure.get_figheight() + 0.18 * line_count)
    figure.legend(
        handles, names, loc="outside lower center", ncols=column_count, fontsize=9, handlelength=3
    )


def _wrap_label(label: str, width: int = 34) -> str:
    return textwrap.fill(escape_control_characters(label), width, max_lines=3, placeholder="...")
