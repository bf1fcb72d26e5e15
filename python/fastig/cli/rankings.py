"""Ranking a file's features, and writing the ranking out."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

import fastig
from fastig import Ranking
from fastig._utils.files import atomic_write
from fastig._utils.progress import show_progress
from fastig.cli import arguments, inputs, results, terminal
from fastig.cli.sections import Options
from fastig.io import Dataset

_MAX_SHARE_COLUMNS = 100
#: Above this row count, a label column without duplicates is assumed to hold texts or IDs.
_MAX_ROWS_WITH_UNIQUE_LABELS = 20


def rank_dataset(data: Dataset, text_options: Options, selection_options: Options) -> Ranking:
    """The ranking of ``data``, with the file's feature names and class names."""
    classes = list(inputs.count_classes(data))
    if data.label_names is None:
        check_class_count(len(classes), len(data))
    if selection_options.get("strata", "length") != "length":
        selection_options = selection_options | {"strata": data.groups}
    X, text_options = arguments.get_documents(data, text_options)
    with show_progress("Ranking"):
        ranking = fastig.rank(
            X,
            data.labels,
            names=data.feature_names,
            vectorizer=arguments.make_vectorizer(
                text_options, data.texts is not None, selection_options.get("n_jobs")
            ),
            **arguments.parse_selection_options(selection_options, classes),
        )
    if (names := data.label_names) is not None:
        if len(names) == 1:  # an indicator with one column reads as the classes False and True
            names = np.array([f"not {names[0]}", names[0]], dtype=object)
        ranking = replace(ranking, counts=replace(ranking.counts, classes=names))
    return add_default_names(ranking, data.index_base)


def check_class_count(class_count: int, row_count: int) -> None:
    """Reject a label column that holds texts or IDs."""
    if class_count == row_count > _MAX_ROWS_WITH_UNIQUE_LABELS:
        raise ValueError(f"each of the {row_count:,} rows has its own class; check --label")


def add_default_names(ranking: Ranking, index_base: int | None) -> Ranking:
    """Name unnamed features by their index in the file."""
    if ranking.names is not None:
        return ranking
    return replace(ranking, names=(ranking.indices + (index_base or 0)).astype(object))


def write_ranking(ranking: Ranking, format: str | None, path: str | None) -> None:
    """Write every feature of ``ranking``, best first."""
    if not len(ranking):
        terminal.print_status("No feature was selected")
    results.write_result(
        lambda: ranking.to_string(len(ranking), p_values=True),
        _iterate_records(ranking),
        format,
        path,
    )


def plot_ranking(ranking: Ranking, path: str) -> None:
    """Plot the first features, in the format that the suffix of ``path`` indicates."""
    from fastig.report.top_features import plot_top_features

    with show_progress("Drawing"), atomic_write(path) as file:
        plot_top_features(ranking).savefig(file, format=path.rpartition(".")[2].lower())
    terminal.print_status(f"Wrote {path}")


def _iterate_records(ranking: Ranking) -> Iterator[results.Record]:
    assert ranking.names is not None
    columns = {"feature": ranking.names, "score": ranking.scores, "class": ranking.points_to}
    if ranking.votes.max(initial=0) > 1:
        columns["votes"] = ranking.votes
    if len(ranking.classes) <= _MAX_SHARE_COLUMNS:
        headings = (f"share_{label}" for label in ranking.classes.tolist())
        columns |= zip(headings, ranking.shares.T, strict=True)
    with suppress(ValueError):  # the ranking has no p-values
        log_p = ranking.log_p_values
        # A p-value that would underflow to 0 is rounded up, which keeps it valid.
        columns |= {"p_value": np.maximum(np.exp(log_p), sys.float_info.min), "log_p": log_p}
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, row, strict=True))
