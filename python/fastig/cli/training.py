"""Evaluating a classifier on a file, and saving its model."""

import numbers
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastig._utils.errors import Message, join_lines
from fastig._utils.formatting import format_label
from fastig._utils.progress import show_progress
from fastig._validation.parameters import check_integer, resolve_thread_count
from fastig.cli import arguments, inputs, rankings, terminal
from fastig.cli.sections import Options
from fastig.evaluation import confusion
from fastig.evaluation.cross_validation import fit_on_units, predict_out_of_fold
from fastig.evaluation.dataset import StudyDataset
from fastig.evaluation.metrics import CLASS_METRICS, METRICS
from fastig.evaluation.statistics.class_counts import ClassCounts, Samples
from fastig.evaluation.verdict import format_table
from fastig.io import Dataset
from fastig.io.cells import format_value
from fastig.models.text_classifier.documents import get_default_text_options
from fastig.models.text_classifier.estimator import TextClassifier


def make_dataset(data: Dataset, by_item: bool, n_jobs: int | None) -> StudyDataset:
    """The rows of ``data``, with their groups and copies."""
    if data.label_names is not None:
        raise ValueError("a model predicts one class per row, but the labels are multi-label")
    classes = list(inputs.count_classes(data))
    rankings.check_class_count(len(classes), len(data))
    if len(classes) < 2:
        raise ValueError(f"a model needs two classes, but every row has {format_value(*classes)}")
    unit, threads = "item" if by_item else "review", resolve_thread_count(n_jobs)
    return StudyDataset.from_arguments(
        data.X, data.labels, data.groups, unit, None, as_text=False, threads=threads
    )


def make_classifier(
    dataset: StudyDataset,
    model_options: Options,
    text_options: Options,
    objective: str | None,
    recalls: Sequence[tuple[str, float]],
) -> TextClassifier:
    """An unfitted classifier. The classes of ``recalls`` are named as in the file."""
    check_integer("random_state", model_options["random_state"], minimum=0)
    classifier = TextClassifier(**model_options, vectorizer=_make_vectorizer(dataset, text_options))
    if recalls:
        names, fractions = zip(*recalls, strict=True)
        labels = arguments.find_classes(names, dataset.labels.classes.tolist())
        if len(set(labels)) < len(labels):
            raise ValueError("--recall names a class more than once")
        classifier.set_params(objective=dict(zip(labels, fractions, strict=True)))
    elif objective is not None:
        classifier.set_params(objective=objective)
    return classifier


def _make_vectorizer(dataset: StudyDataset, text_options: Options) -> Any:
    """The classifier's default vectorizer with ``text_options`` applied, or None without any."""
    if not text_options:
        return None
    if dataset.is_text:
        defaults = get_default_text_options(len(dataset.X), len(dataset.labels.classes))
        if text_options.get("analyzer", "word") != "word":
            del defaults["tokenizer"]
        text_options = defaults | text_options
    return arguments.make_vectorizer(text_options, dataset.is_text)


def print_evaluation(classifier: TextClassifier, dataset: StudyDataset, fold_count: int) -> None:
    """Print the scores and the confusion matrix of all folds' predictions together."""
    try:
        with show_progress("folds") as progress:
            y_pred = predict_out_of_fold(classifier, dataset, fold_count, progress)
    except ValueError as error:
        raise ValueError(Message(t"{error}").rename_parameter("cv", "folds")) from None
    classes, y_true = dataset.labels.classes.tolist(), dataset.labels.codes.astype(np.intp)
    counts = ClassCounts(Samples(y_true, len(classes)), y_pred)
    unit = "items" if dataset.by_item else "rows"
    title = f"{fold_count}-fold cross-validation of {len(y_true):,} {unit}"
    parts = [_format_scores(counts, classes, title, unit), "", _format_confusions(counts, classes)]
    terminal.print_result(join_lines(parts))


def save_model(classifier: TextClassifier, dataset: StudyDataset, path: str) -> None:
    """Fit ``classifier`` on all of ``dataset``, and write its model."""
    with show_progress("Training"):
        model = fit_on_units(classifier, dataset, np.arange(len(dataset.labels.codes))).model_
        model.save(path)
    size = f", {os.path.getsize(path):,} bytes" if os.path.isfile(path) else ""
    terminal.print_status(f"Wrote {path} ({model.scales.shape[1]:,} features{size})")
    if not dataset.is_text:
        terminal.print_status("The model takes a matrix, so apply it with fastig.load_model")


def _format_scores(counts: ClassCounts, classes: list[object], title: str, unit: str) -> str:
    scores = np.hstack([compute(counts) for compute in CLASS_METRICS.values()])
    table = [["class", *CLASS_METRICS, unit]]
    for label, values, size in zip(classes, scores, counts.samples.support[:, 0], strict=True):
        table.append([format_label(label), *(f"{value:.3f}" for value in values), f"{size:,.0f}"])
    totals = {
        "Macro-F1": METRICS["macro_f1"].compute(counts),
        "accuracy": METRICS["accuracy"].compute(counts),
    }
    if all(isinstance(label, numbers.Number) for label in classes):
        totals["MAE"] = METRICS["mae"].compute(counts, np.array(classes, np.float64))
    summary = ", ".join(f"{name} {score[0]:.3f}" for name, score in totals.items())
    return format_table([title], table, [summary])


def _format_confusions(counts: ClassCounts, classes: list[object]) -> str:
    matrix = confusion.count_confusions(counts.samples.y_true, counts.y_pred, len(classes))
    codes, note = confusion.find_confused_classes(matrix)
    labels = [format_label(classes[code]) for code in codes]
    table = [["class", *labels]]
    for label, row in zip(labels, matrix[codes][:, codes].toarray(), strict=True):
        table.append([label, *(f"{count:,}" for count in row)])
    return format_table([f"Confusion matrix. {note}"], table)
