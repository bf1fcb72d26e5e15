"""``fastig compare``."""

from typing import Any

import click

from fastig.cli import options
from fastig.cli.options import ACCUMULATING, make_list_parser, make_option, parse_number
from fastig.cli.sections import Command, Options, Section


def _parse_integer_or_name(value: str) -> int | str:
    return int(value) if value.isdecimal() else value


def _parse_weight(pair: str) -> tuple[str, float]:
    name, _, value = pair.partition("=")
    return name, parse_number(value)


_GRID = Section(
    "grid_options",
    "The study (lists are comma-separated, and all combinations are tried)",
    [
        make_option(
            "-k",
            "N,...",
            "Numbers of features.  [default: 500,2500]",
            type=make_list_parser(parse_number),
            **ACCUMULATING,
        ),
        make_option(
            "--k-per-task",
            "N,...",
            "Quotas for each subtask.",
            type=make_list_parser(parse_number),
            **ACCUMULATING,
        ),
        make_option(
            "--features",
            "NAME,...",
            "words, stems, pos or brown.",
            type=make_list_parser(str),
            **ACCUMULATING,
        ),
        make_option(
            "--sampling",
            "NAME,...",
            "none, over, under, or the maximum reviews per item.",
            type=make_list_parser(_parse_integer_or_name),
            **ACCUMULATING,
        ),
        make_option(
            "--classifier", "NAME,...", "[default: svm]", type=make_list_parser(str), **ACCUMULATING
        ),
        make_option(
            "--baselines",
            "NAME,...",
            "majority, none, random, or '' for no baseline.  [default: majority,none]",
            type=lambda text: make_list_parser(str)(text) if text else [],
            **ACCUMULATING,
        ),
        make_option(
            "--cv", "N", "Folds, or a split such as 2:1.  [default: 5]", type=_parse_integer_or_name
        ),
        make_option("--repeats", "N", "How often to draw them.  [default: 1]", type=int),
        make_option("--unit", "review|item", "With item, a row is all of an item's reviews."),
        make_option(
            "--metric",
            "NAME",
            "macro_f1, macro_f_pr, micro_f1, accuracy, balanced_accuracy, mae, macro_mae, "
            "quadratic_kappa, or one class's score, as in recall:1 or f1:1.  [default: macro_f1]",
        ),
        make_option("--time-limit", "SECONDS", "Stop any one fit after this long.", type=float),
    ],
)


@click.command(
    cls=Command,
    sections=[_GRID, options.READ, options.TEXT, options.SELECTION, options.RUN],
)
@click.argument("file")
@click.option(
    "-m",
    "--methods",
    "--method",
    metavar="NAME,...",
    multiple=True,
    default=["mig,chi2,dfs,gini"],
    show_default=True,
    help="The scores; 'fastig methods' lists them.",
)
@click.option(
    "-s",
    "--strategy",
    "strategies",
    metavar="NAME",
    multiple=True,
    default=["global"],
    show_default=True,
    help="How classes compete. Repeat it to try several.",
)
@click.option(
    "--group",
    metavar="COLUMN",
    help="The item reviewed; no item is in both training and test rows.",
)
@click.option("--report", metavar="FILE", help="Write the study as one HTML page.")
@click.option(
    "--decide",
    metavar="NAME,...",
    type=make_list_parser(str),
    help="Also weigh stability and time, by topsis, vikor, gra, wsm, wsm-ratio, promethee or all.",
    **ACCUMULATING,
)
@click.option(
    "--weights",
    metavar="NAME=X,...",
    type=make_list_parser(_parse_weight),
    help="For --decide.  [default: quality=0.6,stability=0.2,time=0.2]",
    **ACCUMULATING,
)
@click.option("--resume", metavar="FILE", help="Checkpoint each result here, and resume from it.")
@options.add_output_format
@options.add_output
@options.add_scheduler
def compare(
    file: str,
    methods: tuple[str, ...],
    strategies: tuple[str, ...],
    group: str | None,
    report: str | None,
    decide: list[str] | None,
    weights: list[Any] | None,
    resume: str | None,
    output_format: str | None,
    output: str | None,
    scheduler: str | None,
    grid_options: Options,
    read_options: Options,
    text_options: Options,
    selection_options: Options,
    run_options: Options,
) -> None:
    """Find which method, and how many features, classify best.

    FILE is any that 'fastig rank' reads. Features are chosen on each fold's training rows only.
    """
    from fastig.cli import arguments, cluster, inputs, paths, studies

    if weights and len(dict(weights)) < len(weights):
        raise click.UsageError("--weights names a criterion more than once")
    names = [name.strip() for value in methods for name in value.split(",")]
    method_by_name = {name: arguments.parse_method(name) for name in names}
    paths.check_outputs(
        [output, report, resume], [file, *paths.find_option_paths(read_options, text_options)]
    )
    writer = studies.StudyWriter(output_format, output, report, decide, dict(weights or ()) or None)
    data, strata = inputs.load_study_dataset(
        file, read_options, group, selection_options.pop("strata", None)
    )
    with cluster.connect_to_scheduler(scheduler), inputs.prefix_errors(file):
        selectors = studies.make_selectors(data, method_by_name, strategies, selection_options)
        study = studies.run_study(
            data,
            selectors,
            text_options,
            grid_options | run_options | {"strata": strata, "output": resume},
        )
    writer.write_study(study)
