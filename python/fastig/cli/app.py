"""The command group, and the conversion of any error to one line and an exit status."""

import warnings
from collections.abc import Sequence

import click

import fastig
from fastig.cli.commands import compare, demo, methods, predict, rank, select, train
from fastig.cli.terminal import print_status

_EXIT_INTERRUPTED = 130


@click.group(
    "fastig",
    commands=[
        rank.rank,
        compare.compare,
        select.select,
        train.train,
        predict.predict,
        methods.methods,
        demo.demo,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(fastig.__version__)
def app() -> None:
    """Find the words and phrases that tell classes of texts apart.

    \b
    fastig rank reviews.csv --text Review --label Stars -k 30
    fastig compare reviews.csv --text Review --label Stars --report study.html
    fastig select train.svmlight -k 2500 --output small.svmlight --also test.svmlight
    fastig train reviews.csv --text Review --label Stars --output model.fastig
    fastig predict model.fastig new.csv --text Review
    """


def run_command(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status. Click suppresses broken-pipe errors."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: print_status(t"Warning: {message}")
            return app.main(arguments or ["--help"], "fastig", standalone_mode=False) or 0
    except click.Abort:
        return _EXIT_INTERRUPTED
    except click.ClickException as error:
        print_status("Error: " + " ".join(map(str.lstrip, error.format_message().split("\n"))))
        return error.exit_code
    except OSError as error:
        print_status(f"Error: {f'{error.filename}: {error.strerror}' if error.filename else error}")
    except MemoryError:
        print_status("Error: out of memory; try fewer rows, shorter n-grams or a smaller -k")
    except (ValueError, TypeError, ImportError) as error:
        print_status(t"Error: {error}")
    return 1
