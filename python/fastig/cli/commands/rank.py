"""``fastig rank``."""

import click

from fastig.cli import options
from fastig.cli.sections import Command, Options

_DEFAULT_K = 25


@click.command(cls=Command, sections=[options.READ, options.TEXT, options.SELECTION, options.RUN])
@click.argument("patterns", metavar="FILE...", nargs=-1, required=True)
@options.add_method
@options.add_strategy
@click.option("-k", metavar="N", type=int, help=f"How many features.  [default: {_DEFAULT_K}]")
@options.add_k_per_task
@click.option("--all", "keep_all", is_flag=True, help="In place of -k, every feature.")
@options.add_output_format
@options.add_output
@click.option("--plot", metavar="FILE", help="Draw the first features, as .png, .svg or .pdf.")
@click.option("--memory-limit", metavar="SIZE", help="Such as 4GB. N-grams then spill to disk.")
@options.add_scheduler
def rank(
    patterns: tuple[str, ...],
    method: str,
    strategy: str,
    k: int | None,
    k_per_task: int | None,
    keep_all: bool,
    output_format: str | None,
    output: str | None,
    plot: str | None,
    memory_limit: str | None,
    scheduler: str | None,
    read_options: Options,
    text_options: Options,
    selection_options: Options,
    run_options: Options,
) -> None:
    """List the features that best tell the classes apart.

    FILE holds labelled texts or a labelled matrix: CSV, TSV, JSON Lines, Parquet, XLSX, svmlight,
    ARFF, .npz, a folder (a directory with one subdirectory per class), or - for standard input.
    Several files, or a pattern such as 'reviews-*.csv', are ranked as one.
    """
    from fastig.cli import arguments, inputs, paths, rankings, results

    if k is None and k_per_task is None:
        k = None if keep_all or "fdr" in selection_options else _DEFAULT_K
    elif keep_all:
        raise click.UsageError("--all cannot be combined with -k or --k-per-task")
    selection_options |= {"method": arguments.parse_method(method), "strategy": strategy}
    selection_options |= {"k": k, "k_per_task": k_per_task} | run_options
    selection_options = arguments.add_default_aggregate(selection_options, read_options)
    if plot is not None and not plot.lower().endswith((".png", ".svg", ".pdf")):
        raise click.UsageError(f"--plot must end in .png, .svg or .pdf, not {plot!r}")
    results.check_output_suffix(output_format, output)
    option_paths, strata = (
        paths.find_option_paths(read_options | selection_options, text_options),
        selection_options.get("strata"),
    )
    if paths.is_single_path(patterns) and memory_limit is scheduler is None:
        paths.check_outputs([output, plot], [*patterns, *option_paths])
        data = inputs.load_dataset(patterns[0], read_options, strata)
        with inputs.prefix_errors(patterns[0]):
            ranking = rankings.rank_dataset(data, text_options, selection_options)
    else:
        from fastig.cli import shards

        files = shards.find_files(patterns, read_options, strata)
        paths.check_outputs([output, plot], [*files.paths, *option_paths])
        ranking = shards.rank_files(
            files,
            read_options.get("format"),
            text_options,
            selection_options,
            memory_limit,
            scheduler,
        )
    if plot is not None:
        rankings.plot_ranking(ranking, plot)
    rankings.write_ranking(ranking, output_format, output)
