"""``fastig train``."""

import copy

import click

from fastig.cli import options
from fastig.cli.sections import Command, Options, Section

#: The help of the text options whose defaults are not those of a ranking.
_TEXT_HELP = {
    "min_count": "Minimum count of an n-gram.  [default: 1]",
    "min_df": "Minimum texts with it; 0.01 is a fraction.  [default: 2, or 1 in a small file]",
    "max_features": "Keep only the most frequent n-grams.  [default: 200000]",
    "tokenizer": "words, reviews, sklearn or a pattern.  [default: reviews]",
}


def _make_text_section() -> Section:
    """The text options that a model file can hold."""
    supported = [
        copy.copy(option)
        for option in options.TEXT.options
        if option.name not in ("pos", "brown_clusters")
    ]
    for option in supported:
        option.help = _TEXT_HELP.get(str(option.name), option.help)
    return options.TEXT._replace(options=supported)


def _parse_recall(text: str) -> tuple[str, float]:
    label, separator, fraction = text.rpartition("=")
    if not separator or not 0 < (recall := options.parse_number(fraction)) <= 1:
        raise ValueError(f"expected CLASS=FRACTION, above 0 and up to 1, as in 1=0.8, not {text!r}")
    return label, recall


@click.command(cls=Command, sections=[options.READ, _make_text_section(), options.RUN])
@click.argument("file")
@click.option("-o", "--output", metavar="FILE", required=True, help="The model file to write.")
@click.option("-k", metavar="N", type=int, help="How many n-grams to keep.  [default: all]")
@click.option(
    "-m",
    "--method",
    metavar="NAME",
    default="rfe",
    show_default=True,
    help="The score that selects them; 'fastig methods' lists the scores.",
)
@click.option(
    "--objective",
    metavar="NAME",
    help="macro_f1, accuracy, balanced_accuracy or mae.  [default: macro_f1]",
)
@click.option(
    "--recall",
    "recalls",
    metavar="CLASS=FRACTION",
    type=_parse_recall,
    multiple=True,
    help="In place of --objective, the recall that a class must reach. May be repeated.",
)
@click.option(
    "--group",
    metavar="COLUMN",
    help="The item reviewed; no item is in both training and test rows.",
)
@click.option(
    "--by-item",
    is_flag=True,
    help="Predict each --group's mean rating, rounded down, from all its reviews.",
)
@click.option(
    "--folds",
    "fold_count",
    metavar="N",
    default=5,
    show_default=True,
    help="The folds of the evaluation, or 0 to skip it.",
)
def train(
    file: str,
    output: str,
    k: int | None,
    method: str,
    objective: str | None,
    recalls: tuple[tuple[str, float], ...],
    group: str | None,
    by_item: bool,
    fold_count: int,
    read_options: Options,
    text_options: Options,
    run_options: Options,
) -> None:
    """Cross-validate a classifier, then fit it on all rows and save it.

    FILE is any that 'fastig rank' reads. 'fastig predict' applies the model.
    """
    from fastig._utils.files import check_suffix
    from fastig.cli import arguments, inputs, paths

    if objective is not None and recalls:
        raise click.UsageError("--objective cannot be combined with --recall")
    if fold_count < 0 or fold_count == 1:
        raise click.UsageError(f"--folds must be 0 or at least 2, not {fold_count}")
    model_options = {"k": k, "method": arguments.parse_method(method), "grouped": by_item}
    check_suffix(output, "a model", ".fastig")
    option_paths = paths.find_option_paths(read_options | {"group": group or ""}, text_options)
    paths.check_outputs([output], [file, *option_paths])
    data = inputs.load_dataset(file, read_options | {"group": group})
    if by_item and data.groups is None:
        raise click.UsageError("--by-item needs --group, the column that names each row's item")

    from fastig.cli import training

    with inputs.prefix_errors(file):
        dataset = training.make_dataset(data, by_item, run_options.get("n_jobs"))
        classifier = training.make_classifier(
            dataset, model_options | run_options, text_options, objective, recalls
        )
        if fold_count:
            training.print_evaluation(classifier, dataset, fold_count)
        training.save_model(classifier, dataset, output)
