"""``fastig predict``."""

import click

from fastig.cli import options
from fastig.cli.sections import Command, Options

_READ = options.READ._replace(
    options=[
        *(o for o in options.READ.options if o.name not in ("label", "classes", "merge")),
        options.make_option(
            "--header/--no-header has_header",
            None,
            "Whether the first row names the columns.  [default: detected]",
        ),
    ]
)


@click.command(cls=Command, sections=[_READ])
@click.argument("model_path", metavar="MODEL")
@click.argument("file")
@click.option(
    "--keep",
    metavar="COLUMN",
    multiple=True,
    help="Copy this column, such as an ID, to the output. May be repeated.",
)
@click.option(
    "--group", metavar="COLUMN", help="The item reviewed, for a model trained with --by-item."
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["csv", "jsonl"]),
    help="[default: by the suffix of --output, else csv]",
)
@options.add_output
@click.option("-j", "--jobs", "n_jobs", metavar="N", type=int, help="Cores to use.  [default: all]")
def predict(
    model_path: str,
    file: str,
    keep: tuple[str, ...],
    group: str | None,
    output_format: str | None,
    output: str | None,
    n_jobs: int | None,
    read_options: Options,
) -> None:
    """Write the label and the class probabilities of each text in FILE.

    MODEL is a file that 'fastig train' wrote. FILE is any file of texts that 'fastig rank' reads,
    and needs no labels. The output has one row per row of FILE, or with --group one per item.
    """
    from fastig.cli import paths, predictions

    output_format = predictions.choose_format(output_format, output)
    paths.check_outputs([output], [model_path, file])
    model = predictions.load_text_model(model_path, group, n_jobs)
    read_options |= {"group": group, "keep": list(keep)}
    predictions.write_predictions(model, file, read_options, output_format, output)
