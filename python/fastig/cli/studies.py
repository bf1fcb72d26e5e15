"""Running a study on a file, and writing it out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import fastig
from fastig import Study, mcdm
from fastig._utils.extras import import_extra
from fastig._utils.files import check_report_path
from fastig._utils.progress import show_progress
from fastig._validation.labels import encode_batch_target
from fastig._validation.parameters import check_choice
from fastig.cli import arguments, inputs, results, terminal
from fastig.cli.sections import Options
from fastig.evaluation.choice import check_weights
from fastig.evaluation.grid import DEFAULT_SIZES
from fastig.io import Dataset


def make_selectors(
    data: Dataset, methods: dict[str, Any], strategies: Iterable[str], selection_options: Options
) -> dict[str, Any]:
    """A selector for each method and strategy, labelled as the user wrote them."""
    classes = list(inputs.count_classes(data))
    return {
        name if strategy == "global" else f"{name} {strategy}": fastig.Selector(
            method,
            **arguments.parse_selection_options(
                selection_options | {"strategy": strategy}, classes
            ),
        )
        for name, method in methods.items()
        for strategy in strategies
    }


def run_study(
    data: Dataset, selectors: dict[str, Any], text_options: Options, grid_options: Options
) -> Study:
    """The study of ``selectors`` on ``data``."""
    default_sizes: Options = {} if "k_per_task" in grid_options else {"k": DEFAULT_SIZES}
    X, text_options = arguments.get_documents(data, text_options)
    y = data.labels
    if data.label_names is not None and len(data.label_names) > 1:
        y = replace(encode_batch_target(y), classes=data.label_names)
    return fastig.compare(
        X,
        y,
        selectors,
        groups=data.groups,
        names=data.feature_names,
        vectorizer=arguments.make_vectorizer(text_options, data.texts is not None),
        **default_sizes | grid_options,
    )


@dataclass(frozen=True)
class StudyWriter:
    """The output options of a study. They are validated first, as a study can take hours."""

    format: str | None
    path: str | None
    report: str | None
    decide: list[str] | None
    weights: dict[str, float] | None

    def __post_init__(self) -> None:
        for name in self.decide or ():
            check_choice("decide", name, ["all", *mcdm.METHODS])
        check_weights(self.weights)
        results.check_output_suffix(self.format, self.path)
        if self.report is not None:
            check_report_path(self.report)
            import_extra("matplotlib", "plot")

    def write_study(self, study: Study) -> None:
        """Write the means, best first, and the report."""
        choice = None
        if self.decide or self.weights:
            choice = study.decide(self.decide or "all", weights=self.weights)
        table = terminal.render_message(study.summary())
        if choice is not None:
            table += "\n\n" + terminal.render_message(repr(choice))
        results.write_result(lambda: table, _iterate_records(study, choice), self.format, self.path)
        if self.report is not None:
            with show_progress("Drawing"):
                study.report(self.report, choice)
            terminal.print_status(f"Wrote {self.report}")


def _iterate_records(study: Study, choice: Any) -> Iterator[results.Record]:
    rows_by_label = {row["label"]: row for row in choice.rows} if choice else {}
    for mean in study.means:
        record: results.Record = {}
        for name, value in mean.items():
            parts = value.items() if isinstance(value, dict) else None
            record |= {f"{name}_{label}": part for label, part in parts} if parts else {name: value}
        for name in choice.decisions if choice else ():
            record[f"{name}_rank"] = rows_by_label.get(mean["label"], {}).get(f"{name}_rank")
        yield record
