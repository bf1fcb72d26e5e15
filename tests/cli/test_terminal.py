"""Rendering the library's messages with the command line's flags."""

from pathlib import Path

import pytest

from fastig._utils.errors import Parameter
from fastig.cli.app import app
from fastig.cli.options import FLAGS
from fastig.cli.terminal import render_message


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        (Parameter("k"), "-k"),
        (Parameter("n_jobs", 1), "--jobs 1"),
        (Parameter("format", "jsonl"), "--input-format jsonl"),
        (Parameter("tokenizer", r"\S+"), r"--tokenizer '\S+'"),
        (Parameter("ngram_range", (1, 2)), "--ngrams 1,2"),
        (Parameter("binary", True), "--binary"),
        (Parameter("lowercase", False), "--keep-case"),
        (Parameter("sample_weight", "balanced"), "--balanced"),
        (Parameter("strata", None), "no --strata"),
        (Parameter("min_votes", 2), "min-votes=2"),
        (Parameter("pool", 50), "pool=50"),
    ],
)
def test_parameters_are_rendered_as_flags(parameter, expected):
    assert render_message(t"Pass {parameter}") == f"Pass {expected}"


def test_every_rendered_flag_exists():
    flags = {flag for command in app.commands.values() for p in command.params for flag in p.opts}
    assert {flag for flag in FLAGS.values() if flag.startswith("-")} <= flags


def test_user_text_that_resembles_a_parameter_is_unchanged(run_cli):
    Path("min_count").write_text("the text option,n_jobs= 1\nsome words,a\n")
    error = run_cli("rank min_count --label missing").error
    assert error.startswith("Error: min_count: ")
    assert error.endswith("'the text option', 'n_jobs= 1'")


@pytest.mark.parametrize("memory_option", ["", "--memory-limit 1GB"])
def test_notes_name_flags(run_cli, memory_option):
    Path("a.tsv").write_text('text\tlabel\nplain words\ta\n"a quotation"\tb\n')
    result = run_cli(f"rank a.tsv --min-count 1 {memory_option}")
    assert "the --quote option overrides it" in result.err


@pytest.mark.parametrize("command", ["rank", "rank --memory-limit 1GB", "compare --group item"])
def test_a_blank_stratum_names_the_strata_flag(run_cli, command):
    Path("a.csv").write_text("text,label,item,site\none,a,1,web\ntwo,b,2,\n")
    assert "line 3: the --strata column is blank" in run_cli(f"{command} a.csv --strata site").error


def test_failures_of_a_study_name_flags(run_cli, reviews):
    status, out, err = run_cli("compare reviews.csv -m mig -k 5 --cv 2 -j 1 --min-count 99999")
    assert status == 0
    assert "--min-count 99999" in out
    assert "--min-count 99999" in err
