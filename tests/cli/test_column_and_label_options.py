"""Options that rank, compare and select share, and options that are repeated."""

import csv
import math
from pathlib import Path

import click
import pytest

import fastig
from fastig.cli.app import app

MEMORY_OPTIONS = ["", "--memory-limit 1GB"]


@pytest.fixture
def hotels(write_csv):
    rows = [
        ("lovely" if stars > 2 else "awful", f"room {row}", stars, int(stars < 3), row % 2)
        for stars in (1, 2, 4, 5)
        for row in range(6)
    ]
    write_csv("hotels.csv", [("title", "body", "label", "late", "rude"), *rows])


@pytest.mark.parametrize("memory_option", MEMORY_OPTIONS)
def test_rank_reads_several_text_columns(run_cli, hotels, memory_option):
    command = "rank hotels.csv --text title --text body --tokenizer sklearn --all --format json"
    records = run_cli(f"{command} -m ig --merge 1,2=low --merge 4,5=high {memory_option}").json
    scores = {record["feature"]: record["score"] for record in records}
    assert scores == pytest.approx({"awful": math.log(2), "lovely": math.log(2), "room": 0})


@pytest.mark.parametrize("memory_option", MEMORY_OPTIONS)
@pytest.mark.parametrize("classes", ["", "--classes late"])
def test_rank_reads_several_label_columns(run_cli, hotels, memory_option, classes):
    command = "rank hotels.csv --text title --label late --label rude --format json"
    result = run_cli(f"{command} {classes} {memory_option}")
    assert "'late': 12" in result.err
    assert ("'rude': 12" in result.err) == (not classes)
    shares = {record["feature"]: record["share_late"] for record in result.json}
    assert shares == {"awful": 1, "lovely": 0}


def test_compare_accumulates_lists(run_cli, hotels):
    command = "compare hotels.csv --text title --text body --classes 1 --classes 5 --cv 2"
    result = run_cli(f"{command} -m mig -k 1 -k 2 --min-count 1 --classifier tree --format json")
    assert "12 rows in 2 classes" in result.err
    assert {1, 2} <= {record["k"] for record in result.json}


def test_select_applies_the_options_to_every_file(run_cli, hotels, write_csv):
    write_csv("test.csv", [("title", "body", "label"), ("room", "awful", 2), ("a", "b", 4)])
    command = "select hotels.csv --text title --text body -k 1 -o a.svm --also test.csv"
    assert run_cli(f"{command} --merge 1,2=0 --classes 0,5").status == 0
    assert Path("a.svm").read_text().splitlines() == ["0 1:1"] * 12 + ["5"] * 6
    assert Path("a-test.svm").read_text() == "0 1:1\n"


def test_select_keeps_decimal_labels(run_cli):
    Path("a.svm").write_text("-1.000 1:1\n1.000 2:1\n")
    assert run_cli("select a.svm -k 1 -o b.svm").status == 0
    assert Path("b.svm").read_text() == "-1.000 1:1\n1.000\n"


@pytest.mark.parametrize("name", app.commands)
def test_an_option_that_does_not_accumulate_cannot_be_repeated(run_cli, name):
    for option in app.commands[name].params:
        if isinstance(option, click.Option) and not option.multiple:
            arguments = [option.opts[0], *([] if option.is_flag else ["1"])]
            assert "is given 2 times" in run_cli(name, *arguments, *arguments).error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rank --lowercase --keep-case", "--lowercase/--keep-case is given 2 times"),
        ("rank -m forward:pool=5:pool=6", "sets pool more than once"),
        ("rank --merge 1=a --merge 1,2=b", "--merge maps '1' to both 'a' and 'b'"),
        ("rank --merge 1,2", "expected LABEL,LABEL=NEW"),
        ("rank --merge 1=a,2=b", "expected LABEL,LABEL=NEW"),
        ("rank --text title --classes 1,3", "--classes option names '3'"),
        ("compare --weights time=1 --weights time=2", "more than once"),
    ],
)
def test_conflicting_options_are_rejected(run_cli, hotels, arguments, message):
    assert message in run_cli(arguments, "hotels.csv").error


def test_p_values_are_written_and_never_zero(run_cli, write_csv):
    rows = [("good", 1), ("bad", 0)] * 2000 + [("odd", 1)] * 6
    write_csv("a.csv", [("text", "label"), *rows])
    expected = fastig.rank(*map(list, zip(*rows, strict=True)), method="chi2").log_p_values
    records = run_cli("rank a.csv -m chi2 --format json").json
    assert [record["log_p"] for record in records] == expected.tolist()
    assert records[0]["p_value"] > 0 == math.exp(expected[0])
    assert records[-1]["p_value"] == pytest.approx(math.exp(expected[-1]))
    table = csv.DictReader(run_cli("rank a.csv -m chi2 --format csv").out.splitlines())
    assert [float(row["p_value"]) for row in table] == [record["p_value"] for record in records]
    exponent = math.floor(expected[0] / math.log(10))
    header, first_row = run_cli("rank a.csv -m chi2").out.splitlines()[1:3]
    assert "p-value" in header
    assert f"e{exponent}" in first_row
    assert "p_value" not in run_cli("rank a.csv -m gini --format json").json[0]
