"""A study's conclusions and warnings as sentences, and its means as a text table."""

from collections.abc import Sequence

from fastig._utils.errors import Message, Parameter, join_lines
from fastig._utils.formatting import escape_control_characters, measure_width
from fastig.evaluation.grid import BASELINES, Cell
from fastig.evaluation.results import Results

_SIGNIFICANCE_LEVEL = 0.05
_BASELINE_ROLES = {
    "none": "no selection",
    "random": "a random selection",
    "majority": "the majority class",
}

type Table = list[list[str]]


def make_verdict(results: Results) -> list[str]:
    """The best selection, its tests against the runner-up and the baselines, and any warnings."""
    if not (selections := results.selections):
        return ["No selection succeeded on every fold.", *_list_warnings(results)]
    best, metric = selections[0], results.metric
    score = results.mean(best, metric)
    note, extreme = (" (lower is better)", "lowest") if results.lower_is_better else ("", "highest")
    sentences = [f"Best selection: {results.label(best)}, with {metric} {score:.3f}{note}."]
    sentences += _compare_best(results)
    if len(selections) > 1:
        sentences.append(
            f"As the {extreme} of {len(selections)}, its score is optimistic: corrected for that, "
            f"it is {results.corrected_score:.3f}. The p-values allow for the number of cells."
        )
    if results.n_folds == 1:
        sentences.append("One split gives no spread and no stability.")
    if results.is_pooled:
        sentences.append(
            "Some test folds lack a class, so the scores come from all folds' predictions, pooled."
        )
    return sentences + _list_warnings(results)


def _compare_best(results: Results) -> list[str]:
    """Test the best selection against the runner-up and each baseline of the study."""
    selections, bootstrap = results.selections, results.bootstrap
    best, score = selections[0], results.mean(selections[0], results.metric)
    tests: dict[str, tuple[Cell, float]] = {}
    if len(selections) > 1:
        tests["the runner-up"] = selections[1], bootstrap.test_winner(selections)
    for method, role in _BASELINE_ROLES.items():
        if baselines := _find_baselines(results, method):
            tests[role] = baselines[0], bootstrap.test_against_baseline(selections, baselines)

    # Cells that predict the classes at different rates score differently even on noise, so no
    # difference counts unless some cell beats chance.
    against_chance = bootstrap.test_against_chance()
    p_values = _adjust_by_holm([p_value for _, p_value in tests.values()])
    guessing = (
        "It is not distinguishable from random guessing "
        f"({bootstrap.chance_scores[best]:.3f}; {_format_p_value(against_chance[best])})"
    )
    sentences = []
    for (role, (other, _)), p_value in zip(tests.items(), p_values, strict=True):
        other_score = results.mean(other, results.metric)
        if other.method == "majority" and against_chance[best] >= _SIGNIFICANCE_LEVEL:
            sentences.append(
                f"{guessing}, so its {results.metric} says nothing against the majority class's "
                f"{other_score:.3f}."
            )
            continue
        gated = max(p_value, min(against_chance.values()))
        name = "" if (label := results.label(other)) in BASELINES else f"{label}: "
        advantage = results.get_metric(results.metric).sign * (score - other_score)
        sentences.append(
            f"It is {_describe_relation(advantage, gated)} {role} "
            f"({name}{other_score:.3f}; {_format_p_value(gated)})."
        )
    if "majority" not in results.metadata.baselines and against_chance[best] >= _SIGNIFICANCE_LEVEL:
        sentences.append(f"{guessing}.")
    return sentences


def _find_baselines(results: Results, method: str) -> list[Cell]:
    """The cells of the baseline ``method``: the nearest in size to the winner, then the best."""
    if method not in results.metadata.baselines:
        return []
    size = results.best.k or results.mean(results.best, "n_features")
    cells = [cell for cell in results.ranked if cell.method == method]
    return sorted(cells, key=lambda cell: abs((cell.k or size) - size))


def _adjust_by_holm(p_values: list[float]) -> list[float]:
    scaled = [(p, p * (len(p_values) - rank)) for rank, p in enumerate(sorted(p_values))]
    return [min(1.0, max(value for p, value in scaled if p <= p_value)) for p_value in p_values]


def _describe_relation(advantage: float, p_value: float) -> str:
    if p_value >= _SIGNIFICANCE_LEVEL:
        return "not distinguishable from"
    return "better than" if advantage > 0 else "worse than"


def _format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _list_warnings(results: Results) -> list[str]:
    rows = results.rows
    warnings: list[str] = []
    if leaked_count := results.metadata.leaked_row_count:
        warnings.append(
            Message(
                t"{leaked_count:,} test rows have a copy among their training rows, which inflates "
                t"the scores. A number or a ratio as {Parameter('cv')} keeps copies together."
            )
        )
    if note := describe_failures(results):
        warnings.append(note)
    if missing := len(results.cells) * results.n_folds - len(rows):
        warnings.append(f"{missing} results are missing; run the study again to resume it.")
    if unconverged := sum(row["converged"] is False for row in rows):
        warnings.append(f"{unconverged} fits did not converge; see 'converged' in the rows.")
    sizes = [
        selected.n_candidates
        for cell in results.ranked
        if cell.k and cell.k > (selected := results.selected(cell)).n_candidates
    ]
    if sizes:
        warnings.append(f"In {len(sizes)} cells k exceeds the {min(sizes):,} available features.")
    return warnings


def describe_failures(results: Results) -> Message | None:
    """The number of failed results and the first error, or None if none failed."""
    if not (failed := [row for row in results.rows if row["error"]]):
        return None
    return Message(
        t"{len(failed)} of {len(results.rows)} results failed, and their cells are omitted. "
        t"The first is {results.label(results.cell(failed[0]))}: {failed[0]['error']}"
    )


def describe_size(results: Results) -> str:
    """The numbers of units, classes, cells and splits."""
    metadata = results.metadata
    splits = "one split" if results.n_folds == 1 else f"{results.n_folds} splits"
    classes = "with {} labels" if metadata.is_multilabel else "in {} classes"
    return (
        f"{len(metadata.y_true):,} {metadata.unit}s {classes.format(len(results.classes))}, "
        f"{len(results.cells)} cells, {splits}"
    )


def make_means_table(results: Results) -> Table:
    """A header row, and each cell's means with their standard deviations over the folds."""
    table = [["cell", "features", *results.metric_names, "fit (s)"]]
    for mean in results.means:
        scores = [
            f"{mean[name]:.3f}" + ("" if (sd := mean[f"{name}_sd"]) is None else f" ± {sd:.3f}")
            for name in results.metric_names
        ]
        size, seconds = f"{mean['n_features']:,.0f}", f"{mean['train_time']:.2f}"
        table.append([mean["label"], size, *scores, seconds])
    return table


def format_table(before: Sequence[str], table: Table, after: Sequence[str] = ()) -> str:
    """``table`` in aligned columns between two lists of lines, escaped for a terminal."""
    table = [[escape_control_characters(entry) for entry in row] for row in table]
    widths = [max(map(measure_width, column)) for column in zip(*table, strict=True)]
    lines = []
    for name, *entries in table:
        # The first column is left-aligned, and the others are right-aligned.
        padded = [name + " " * (widths[0] - measure_width(name))]
        for entry, width in zip(entries, widths[1:], strict=True):
            padded.append(" " * (width - measure_width(entry)) + entry)
        lines.append("  ".join(padded))
    header = [*(Message(line).escape() for line in before), ""] if before else []
    footer = ["", *(Message(line).escape() for line in after)] if after else []
    return join_lines([*header, *lines, *footer])
