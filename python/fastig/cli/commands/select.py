"""``fastig select``."""

import os
from itertools import zip_longest

import click

from fastig._utils.files import check_suffix
from fastig.cli import options
from fastig.cli.sections import Command, Options


@click.command(cls=Command, sections=[options.READ, options.TEXT, options.SELECTION, options.RUN])
@click.argument("file")
@options.add_method
@options.add_strategy
@click.option("-k", metavar="N", type=int, help="How many features to keep.")
@options.add_k_per_task
@click.option("-o", "--output", metavar="FILE", required=True, help="The svmlight file to write.")
@click.option(
    "--also",
    metavar="FILE",
    multiple=True,
    help="Reduce this file too, without learning from it. With --output small.svm, test.svm is "
    "written as small-test.svm. May be repeated.",
)
@click.option("--also-label", metavar="FILE", multiple=True, help="The labels of an --also .npz.")
@click.option("--features", metavar="FILE", help="Write the kept features, as .csv or .json.")
def select(
    file: str,
    method: str,
    strategy: str,
    k: int | None,
    k_per_task: int | None,
    output: str,
    also: tuple[str, ...],
    also_label: tuple[str, ...],
    features: str | None,
    read_options: Options,
    text_options: Options,
    selection_options: Options,
    run_options: Options,
) -> None:
    """Write FILE as svmlight, with only its best features.

    FILE is any that 'fastig rank' reads. The features are renumbered, best first.
    """
    from fastig.cli import arguments, inputs, paths, rankings, reducing, results

    if k is None and k_per_task is None and "fdr" not in selection_options:
        raise click.UsageError("Specify how many features to keep, with -k, --k-per-task or --fdr")
    if len(also_label) > len(also):
        raise click.UsageError("Each --also-label needs an --also")
    selection_options |= {"method": arguments.parse_method(method), "strategy": strategy}
    selection_options |= {"k": k, "k_per_task": k_per_task} | run_options
    selection_options = arguments.add_default_aggregate(selection_options, read_options)
    check_suffix(output, "svmlight", ".svmlight", ".gz")
    results.check_output_suffix(None, features)
    outputs = [output, *(_derive_output_path(output, path) for path in also)]
    input_paths = [
        file,
        *also,
        *also_label,
        *paths.find_option_paths(read_options | selection_options, text_options),
    ]
    paths.check_outputs([*outputs, features], input_paths)

    train = inputs.read_training_file(file, read_options, selection_options.get("strata"))
    if "label" in read_options and not train.data.columns and len(also_label) < len(also):
        raise click.UsageError("Each --also matrix needs its own labels: give --also-label")
    columns = {role: name for role, name in train.data.columns.items() if role != "group"}
    test_files = [
        inputs.read_file(path, columns | read_options | ({"label": label} if label else {}))
        for path, label in zip_longest(also, also_label)
    ]
    files = inputs.reconcile_files([train, *test_files])
    with inputs.prefix_errors(file):
        ranking = rankings.rank_dataset(files[0].data, text_options, selection_options)
    reducing.write_reduced_datasets(ranking, files, outputs)
    if features is not None:
        rankings.write_ranking(ranking, None, features)


def _derive_output_path(output: str, other: str) -> str:
    stem, suffix = _split_suffix(output)
    return f"{stem}-{_split_suffix(os.path.basename(os.path.normpath(other)))[0]}{suffix}"


def _split_suffix(path: str) -> tuple[str, str]:
    stem, suffix = os.path.splitext(path)
    if suffix.lower() == ".gz":
        stem = os.path.splitext(stem)[0]
    return stem, path[len(stem) :]
