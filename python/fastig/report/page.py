"""A study as one HTML page without scripts or external resources."""

import base64
import html
import io
import warnings
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

from fastig._core import __version__
from fastig._utils.extras import import_extra
from fastig._utils.formatting import escape_control_characters, format_label
from fastig.evaluation import verdict
from fastig.evaluation.choice import Choice, format_weights
from fastig.evaluation.confusion import find_confused_classes
from fastig.evaluation.results import BY_CLASS, Results
from fastig.evaluation.verdict import Table
from fastig.report.plots import Plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_ROWS, _MAX_FEATURES = 200, 60
_BASELINE_NOTES = {
    "majority": "'majority' predicts the {majority}.",
    "none": "'none' is no selection.",
    "random": "'random' is a random selection.",
}

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Feature selection study</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: white;
  max-width: 58rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d8dee6 }
img { display: block; width: 100%; max-width: 44rem; margin: 1.5rem auto }
.verdict { background: #eef4fb; border-left: 4px solid #1f77b4; padding: .2rem 1.2rem }
.verdict p:first-child { font-size: 1.2rem; font-weight: 600 }
.note { color: #566170; font-size: .9rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-size: .9rem;
  font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap }
tr > :first-child { text-align: left; white-space: normal; min-width: 10rem }
tr:nth-child(even) { background: #f4f6f9 }
tr.winner { background: #dcebfa; font-weight: 600 }
.classes tr > :first-child { min-width: 5rem }
.confusion { width: auto }
.confusion tr { background: none }
.confusion td { min-width: 2.2rem; border: 1px solid white }
ol { columns: 15rem; padding: 0; list-style-position: inside; font-size: .9rem }
li { break-inside: avoid }
li .note { background: #eef1f5; border-radius: .3rem; margin-left: .4rem; padding: 0 .35rem }
li .note::before { content: "\\2192  " }
@media (max-width: 30rem) {
  h1 { font-size: 1.6rem }
  th, td { padding: .2rem .4rem }
  tr > :first-child { min-width: 7.5rem }
}
</style>"""


def render_page(results: Results, choice: Choice | None) -> str:
    """The verdict, then the tables and figures. ``choice`` is None if no selection succeeded."""
    winner = results.label(results.best) if results.selections else None
    majority = "most frequent set of labels" if results.metadata.is_multilabel else "largest class"
    notes = (_BASELINE_NOTES[name].format(majority=majority) for name in results.metadata.baselines)
    parts = [
        _HEAD,
        _render_text("h1", "Feature selection study"),
        '<section class="verdict">',
        *(_render_text("p", sentence) for sentence in verdict.make_verdict(results)),
        "</section>",
        _render_note(f"{verdict.describe_size(results)}. Made by fastig {__version__}."),
        _render_text("h2", "Quality"),
        _render_note(" ".join(["Means over the splits, best first.", *notes])),
        _render_table(_make_quality_table(results), winner),
        *(() if choice is None else _render_sections(results, choice)),
        *_render_failures(results),
        "</html>\n",
    ]
    return "\n".join(parts)


def _render_sections(results: Results, choice: Choice) -> Iterator[str]:
    plots, best = Plots(results), results.best
    winner = results.label(best)
    yield _render_image(plots.quality(), f"{results.metric} against the number of features")

    yield _render_text("h2", "Classes")
    yield _render_note(
        f"For {winner}. Support is the mean number of test {results.metadata.unit}s."
    )
    yield _render_table(_make_class_table(results), css_class="classes")
    if not results.metadata.is_multilabel:
        yield from _render_confusion_matrix(results)
    yield _render_image(plots.precision_recall(), "Precision and recall of the rarest class")

    yield _render_text("h2", "Weighing several criteria")
    # The page has one winner, so the cell that leads on these criteria is not announced as another.
    subject = "The order"
    if best in choice.cells:
        subject = f"{winner} ranks {choice.cells.index(best) + 1} of {len(choice.cells)}"
    yield _render_text(
        "p", f"{subject} on these criteria (weights: {format_weights(choice.weights)})."
    )
    yield _render_image(plots.ranks(choice), "The rank of each cell by each method; 1 is best")
    yield _render_table([row[: 1 + len(choice.weights)] for row in choice.table()], winner)
    yield from map(_render_note, choice.notes)

    if stable := [
        cell for cell in results.selections if not results.explain_missing_stability(cell)
    ]:
        yield _render_text("h2", "Stability")
        yield _render_note(
            "1 means that disjoint halves of the data give the same features. Nogueira's is 0 for "
            "random selections."
        )
        rows = [["cell", "Tanimoto", "Nogueira", "95% interval"]]
        for cell in stable:
            tanimoto, _, estimate = results.stability(cell)
            entries = ["", ""]
            if estimate:
                entries = [f"{estimate.value:.3f}", f"{estimate.low:.3f} to {estimate.high:.3f}"]
            rows.append([results.label(cell), f"{tanimoto:.3f}", *entries])
        yield _render_table(rows, winner)

    selected = results.selected(best)
    yield _render_text("h2", "Features")
    yield _render_note(
        f"The first of the {selected.n_features:,} that {winner} selected in the first split"
        f"{', each with the class that it points to' if selected.points_to else ''}. "
        f"{selected.n_unseen:,} occur in no test row."
    )
    pairs = zip_longest(selected.features[:_MAX_FEATURES], selected.points_to[:_MAX_FEATURES])
    yield _render_parent("ol", (_render_feature(*pair) for pair in pairs))
    yield _render_image(
        plots.coverage(), "The fraction of the selected features that occur in each class"
    )
    yield _render_image(
        plots.scores(), "The scores of the selected features that occur in each class"
    )


def _make_quality_table(results: Results) -> Table:
    """The means, with the study's metric first so that a narrow screen shows it."""
    table = verdict.make_means_table(results)
    index = table[0].index(results.metric)
    return [[row[0], row[index], *row[1:index], *row[index + 1 :]] for row in table]


def _make_class_table(results: Results) -> Table:
    means = zip(*(results.mean(results.best, name) for name in BY_CLASS), strict=True)
    return [["class", *BY_CLASS]] + [
        [format_label(label), f"{precision:.3f}", f"{recall:.3f}", f"{support:,.1f}"]
        for label, (precision, recall, support) in zip(results.classes, means, strict=True)
    ]


def _render_confusion_matrix(results: Results) -> Iterator[str]:
    """The winner's counts, each shaded by its fraction of the true class."""
    matrix = results.count_confusions(results.best)
    totals = matrix.sum(axis=1)
    codes, note = find_confused_classes(matrix)
    labels = [format_label(results.classes[code]) for code in codes]
    yield _render_text("h3", "Confusion matrix")
    yield _render_note(f"Counts over all splits. {note}")
    rows = [_render_parent("tr", (_render_text("th", text) for text in ["true class", *labels]))]
    for label, counts, total in zip(
        labels, matrix[codes][:, codes].toarray(), totals[codes], strict=True
    ):
        opacities = 0.7 * counts / max(total, 1)
        entries = (
            _render_text(
                "td", f"{count:,}", f' style="background: rgb(31 119 180 / {opacity:.2f})"'
            )
            for count, opacity in zip(counts, opacities, strict=True)
        )
        rows.append(_render_parent("tr", [_render_text("th", label), *entries]))
    yield _render_scrollable(_render_parent("table", rows, "classes confusion"))


def _render_feature(feature: object, label: object) -> str:
    # bdi keeps right-to-left text from reordering the feature and its class.
    parts = [_render_text("bdi", format_label(feature))]
    if label is not None:
        parts += [" ", _render_text("bdi", format_label(label), ' class="note"')]
    return _render_parent("li", parts)


def _render_failures(results: Results) -> Iterator[str]:
    errors = {results.cell(row): row["error"] for row in results.rows if row["error"]}
    if errors:
        yield _render_text("h2", "Failures")
        for cell, error in list(errors.items())[:_MAX_ROWS]:
            yield _render_text("p", f"{results.label(cell)}: {error}")


def _render_text(name: str, text: str, attributes: str = "") -> str:
    """An element with escaped ``text``. All text enters the page through this function."""
    return f"<{name}{attributes}>{html.escape(escape_control_characters(text))}</{name}>"


def _render_parent(name: str, elements: Iterable[str], css_class: str = "") -> str:
    attributes = f' class="{css_class}"' if css_class else ""
    return f"<{name}{attributes}>{''.join(elements)}</{name}>"


def _render_scrollable(element: str) -> str:
    """``element`` in a box that scrolls horizontally, so that it never widens the page."""
    return _render_parent("div", [element], "scroll")


def _render_note(text: str) -> str:
    return _render_text("p", text, ' class="note"')


def _render_table(table: Table, winner: str | None = None, css_class: str = "") -> str:
    """A table with a header row. The row whose first entry is ``winner`` is highlighted."""
    rows = (
        _render_parent(
            "tr",
            (_render_text("td" if index else "th", entry) for entry in row),
            "winner" if index and row[0] == winner else "",
        )
        for index, row in enumerate(table[: _MAX_ROWS + 1])
    )
    hidden = len(table) - 1 - _MAX_ROWS
    more = _render_note(f"... and {hidden:,} more") if hidden > 0 else ""
    return _render_scrollable(_render_parent("table", rows, css_class)) + more


def _render_image(figure: Figure, description: str) -> str:
    # The browser renders the text, with fonts for the scripts that matplotlib's own lacks.
    style = {"svg.fonttype": "none", "svg.hashsalt": "fastig"}
    svg = io.BytesIO()
    with import_extra("matplotlib", "plot").rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    data = base64.b64encode(svg.getvalue()).decode()
    return f'<img alt="{html.escape(description)}" src="data:image/svg+xml;base64,{data}">'
