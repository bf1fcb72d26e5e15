"""The options that several commands share. The library checks their values."""

import csv
import re
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import click

from fastig.cli.sections import Section


def make_option(declarations: str, metavar: str | None, help: str, **settings: Any) -> click.Option:
    """An option of a section, which is ``None`` unless it is given."""
    return click.Option(declarations.split(), metavar=metavar, help=help, default=None, **settings)


def _concatenate_lists(_: click.Context, __: click.Parameter, lists: tuple[list[Any], ...]) -> Any:
    return list(chain.from_iterable(lists)) if lists else None


#: The settings of an option whose type gives a list, and whose repeats extend that list.
ACCUMULATING: dict[str, Any] = {"multiple": True, "callback": _concatenate_lists}


def split_labels(text: str) -> list[str]:
    """Split a comma-separated list of labels. A label that contains a comma is in double quotes."""
    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True)) or [""]


def _parse_merge(text: str) -> list[tuple[str, str]]:
    old_labels, separator, new_label = text.rpartition("=")
    if not separator or re.search(r"(?<![<>])=", re.sub(r'"[^"]*"', "", old_labels)):
        raise ValueError(f"expected LABEL,LABEL=NEW, such as 1,2=low, not {text!r}")
    return [(old_label, new_label) for old_label in split_labels(old_labels)]


def _check_merge(_: click.Context, __: click.Parameter, lists: tuple[list[Any], ...]) -> Any:
    if not lists:
        return None
    from fastig.io._class_filter import check_merge_pairs

    return check_merge_pairs(chain.from_iterable(lists))


def _wrap_in_list(text: str) -> list[str]:
    return [text]


def _parse_ngram_range(text: str) -> tuple[int, int]:
    """``1-3`` or ``2``, as the shortest and the longest n-gram."""
    if not (match := re.fullmatch(r"(\d+)(?:[-,](\d+))?", text)):
        raise ValueError(f"expected a range such as 1-3, or one length, not {text!r}")
    return int(match[1]), int(match[2] or match[1])


def parse_number(text: str) -> int | float:
    """An integer, or a float if ``text`` has a decimal point or an exponent."""
    try:
        return int(text) if text.strip().isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a number") from None


def make_list_parser(parse: Callable[[str], Any]) -> Callable[[str], list[Any]]:
    """A Click type for a comma-separated list, whose items ``parse`` converts."""
    return lambda text: [parse(part.strip()) for part in text.split(",")]


READ = Section(
    "read_options",
    "Reading the file",
    [
        make_option(
            "--text",
            "COLUMN",
            "The text column, by name or number. May be repeated.  [default: detected]",
            type=_wrap_in_list,
            **ACCUMULATING,
        ),
        make_option(
            "--label",
            "COLUMN",
            "The label column; for .npz, a file. Repeat for multi-label.  [default: detected]",
            type=_wrap_in_list,
            **ACCUMULATING,
        ),
        make_option(
            "--classes", "A,B,...", "Keep only these labels.", type=split_labels, **ACCUMULATING
        ),
        make_option(
            "--merge",
            "A,B=NEW",
            "Join labels, as in 1,2=low. May be repeated.",
            type=_parse_merge,
            multiple=True,
            callback=_check_merge,
        ),
        make_option(
            "--input-format format",
            "NAME",
            "csv, tsv, jsonl, parquet, xlsx, folder, svmlight, arff or npz.  [default: by suffix]",
        ),
        make_option("--encoding", "NAME", "Such as utf-8 or cp1252.  [default: detected]"),
        make_option("--separator", "CHAR", "Such as ';' or tab.  [default: detected]"),
        make_option("--quote", "CHAR", "The quotation mark, or '' for none.  [default: detected]"),
        make_option("--sheet", "NAME", "The worksheet.  [default: the longest]"),
    ],
)

TEXT = Section(
    "text_options",
    "From texts to features",
    [
        make_option(
            "--ngrams ngram_range",
            "A-B",
            "N-gram lengths.  [default: 1-3]",
            type=_parse_ngram_range,
        ),
        make_option("--min-count", "N", "Minimum count of an n-gram.  [default: 4]", type=int),
        make_option(
            "--min-df", "N", "Minimum texts with it; 0.01 is a fraction.", type=parse_number
        ),
        make_option(
            "--max-df", "N", "Maximum texts with it; 0.9 is a fraction.", type=parse_number
        ),
        make_option("--max-features", "N", "Keep only the most frequent n-grams.", type=int),
        make_option("--vocabulary", "FILE", "Count only these n-grams, one per line."),
        make_option(
            "--tokenizer", "NAME", "words, reviews, sklearn or a pattern.  [default: words]"
        ),
        make_option("--analyzer", "NAME", "word, char or char_wb.  [default: word]"),
        make_option("--lowercase/--keep-case", None, "Ignore letter case.  [default: lowercase]"),
        make_option(
            "--stop-words", "FILE", "Words to drop, one per line, or 'english' or 'sklearn'."
        ),
        make_option(
            "--cross-boundaries",
            None,
            "Let n-grams cross sentence ends and stop words.",
            is_flag=True,
        ),
        make_option("--stem", "NAME", "porter, or a language such as german."),
        make_option("--pos", "MODEL", "Add part-of-speech n-grams, by a spaCy model."),
        make_option("--brown-clusters", "N", "Replace each word by one of N clusters.", type=int),
        make_option("--binary", None, "Count an n-gram once per text.", is_flag=True),
    ],
)

SELECTION = Section(
    "selection_options",
    "Selecting features",
    [
        make_option("--aggregate", "max|avg", "Score each class against the rest, and combine."),
        make_option("--order", "A,B,C", "The classes, lowest first, if they are not numbers."),
        make_option(
            "--balanced sample_weight", None, "Weight all classes equally.", flag_value="balanced"
        ),
        make_option(
            "--strata", "COLUMN", "Score features within each value of a column, or 'length'."
        ),
        make_option("--basis", "NAME", "documents, tokens or tokens-per-document."),
        make_option("--present-above", "X", "A larger value is present.  [default: 0]", type=float),
        make_option("--min-class-count", "N", "Minimum count in a feature's best class.", type=int),
        make_option("--fdr", "RATE", "Keep what passes this false discovery rate.", type=float),
    ],
)

RUN = Section(
    "run_options",
    "Running",
    [
        click.Option(
            ["--seed", "random_state"],
            metavar="N",
            default=0,
            show_default=True,
            help="The random seed.",
        ),
        make_option("-j --jobs n_jobs", "N", "Cores to use.  [default: all]", type=int),
    ],
)


def _check_single_value(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str:
    # Click would silently keep the last value.
    if len(values) > 1:
        raise click.UsageError(f"Pass one {option.opts[-1]}; 'fastig compare' accepts several")
    return values[0]


_make_name_option = partial(
    click.option, metavar="NAME", multiple=True, callback=_check_single_value, show_default=True
)
add_method = _make_name_option(
    "-m", "--method", default=["mig"], help="The score; 'fastig methods' lists them."
)
add_strategy = _make_name_option(
    "-s", "--strategy", default=["global"], help="How classes compete."
)
add_k_per_task = click.option(
    "--k-per-task", metavar="N", type=int, help="In place of -k, each subtask's quota."
)
add_output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    help="[default: by the suffix of --output, else table]",
)
add_scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://host:8786."
)
add_output = click.option("-o", "--output", metavar="FILE", help="Write here, not to the terminal.")

_UNSECTIONED_NAMES = (
    *("method", "methods", "strategy", "k_per_task", "memory_limit", "group", "features"),
    *("sampling", "classifier", "cv", "repeats", "unit", "metric", "time_limit", "decide"),
    *("weights", "baselines", "objective", "folds"),
)
#: The command-line spelling of each of the library's parameters.
FLAGS = {
    **{
        str(option.name): option.opts[-1]
        for section in (READ, TEXT, SELECTION, RUN)
        for option in section.options
    },
    **{name: "--" + name.replace("_", "-") for name in _UNSECTIONED_NAMES},
    "k": "-k",
    "groups": "--group",
    "has_header": "--header",
    "output": "--resume",
    "min_votes": "min-votes",
    "max_votes": "max-votes",
}
