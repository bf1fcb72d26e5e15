"""Ranking files that are counted in chunks, and are never in memory together."""

from typing import Any

import fastig
from fastig._utils.progress import show_progress
from fastig.cli import arguments, cluster, inputs, rankings
from fastig.cli.sections import Options
from fastig.io.cells import STANDARD_INPUT
from fastig.io.chunks import detect_format
from fastig.selection.options import check_selection_options

_COUNT_OPTIONS = ("sample_weight", "basis", "present_above")


def find_files(
    patterns: tuple[str, ...], read_options: Options, strata: str | None
) -> fastig.Files:
    """The files that ``patterns`` match."""
    if STANDARD_INPUT in patterns:
        raise ValueError(
            "Standard input cannot be combined with other files, --memory-limit or --scheduler; "
            "save it as a file"
        )
    if strata == "length":
        raise ValueError("--strata length needs all rows in memory; name a column of strata")
    return fastig.Files(*patterns, strata=strata, **read_options)


def rank_files(
    files: fastig.Files,
    format: str | None,
    text_options: Options,
    options: Options,
    memory_limit: str | None,
    scheduler: str | None,
) -> fastig.Ranking:
    """The ranking of all rows. They are counted first, because options may name their classes."""
    count_options = {name: options[name] for name in _COUNT_OPTIONS if name in options}
    count_options |= {"memory_limit": memory_limit, "n_jobs": options.get("n_jobs")}
    rank_options = {name: options[name] for name in options.keys() - {*_COUNT_OPTIONS, "strata"}}
    # Counting can take hours, so the options are validated before it.
    method = check_selection_options(**arguments.parse_selection_options(rank_options, None)).method
    if method.needs_matrix:
        raise ValueError(
            f"--method {method.name} needs all rows in memory; choose a method such as mig, or "
            "give one file without --memory-limit and --scheduler"
        )
    is_matrix = not text_options and detect_format(files.paths[0], format) in ("svmlight", "npz")
    with (
        cluster.connect_to_scheduler(scheduler),
        show_progress("Counting"),
        inputs.report_group_as_strata(options.get("strata")),
    ):
        source = files if scheduler is None else fastig.distributed.OnWorkers(files)
        counts = _count_source(source, None if is_matrix else text_options, count_options)
    classes, sizes = counts.classes.tolist(), counts.document_weights.astype(int).tolist()
    row_count = sizes.pop() if counts.multilabel else sum(sizes)
    name = files.paths[0] if len(files.paths) == 1 else f"{len(files.paths):,} files"
    inputs.print_summary(name, files.notes, row_count, dict(zip(classes, sizes, strict=True)))
    with inputs.prefix_errors(name), show_progress("Ranking"):
        if not counts.multilabel:
            rankings.check_class_count(len(classes), row_count)
        ranking = fastig.rank(counts, **arguments.parse_selection_options(rank_options, classes))
    return rankings.add_default_names(ranking, files.index_base)


def _count_source(source: Any, text_options: Options | None, options: Options) -> fastig.Counts:
    """Count texts with the default vectorizer, or a matrix if ``text_options`` is ``None``."""
    if text_options is not None:
        vectorizer = arguments.make_vectorizer(text_options, True, options["n_jobs"])
        try:
            return fastig.count(source, vectorizer=vectorizer, **options)
        except fastig.ParameterError as error:
            # Only the contents of an ARFF file show that it holds a matrix.
            if text_options or error.parameter != "vectorizer":
                raise
    return fastig.count(source, **options)
