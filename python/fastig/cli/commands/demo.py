"""``fastig demo``."""

import click

import fastig
from fastig.cli.sections import Command


@click.command(cls=Command)
@click.option(
    "--report",
    metavar="FILE",
    help="Where to write the study's page.  [default: in a new temporary directory]",
)
def demo(report: str | None) -> None:
    """Rank the n-grams of synthetic reviews, then run a small study."""
    import os
    from tempfile import mkdtemp

    from fastig.cli import paths, rankings, studies, terminal

    report = report or os.path.join(mkdtemp(prefix="fastig-"), "study.html")
    paths.check_outputs([report], [])
    writer = studies.StudyWriter(None, None, report, None, None)
    reviews = fastig.datasets.make_reviews(3000)
    terminal.print_result(f"{reviews.description}\n\nWhich n-grams tell the ratings apart?\n")
    rankings.write_ranking(fastig.rank(reviews.texts, reviews.ratings, k=10), None, None)
    terminal.print_result("\nWhich method, and how many features, classify best?\n")
    study = fastig.compare(
        reviews.texts, reviews.ratings, ["mig", "chi2", "df"], k=[50, 300], groups=reviews.items
    )
    writer.write_study(study)
