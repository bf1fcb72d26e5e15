import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import save_npz
from scipy.stats import chi2_contingency
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer

import fastig
from fastig.cli import inputs, options, paths
from fastig.text import Ngrams
from support import corpora


def get_feature_scores(records):
    return [(record["feature"], record["score"]) for record in records]


def test_scores_and_shares_agree_with_scipy(run_cli, reviews):
    records = run_cli("rank reviews.csv -m chi2 -k 10 --tokenizer sklearn --format json").json
    vectorizer = CountVectorizer(ngram_range=(1, 3), binary=True)
    X = vectorizer.fit_transform(reviews.texts).toarray()
    assert len(records) == 10
    for record in records:
        table = pd.crosstab(reviews.ratings, X[:, vectorizer.vocabulary_[record["feature"]]])
        shares = table[1] / table.sum(axis=1)
        assert record["score"] == pytest.approx(chi2_contingency(table).statistic)
        assert [record[f"share_{stars}"] for stars in shares.index] == pytest.approx(list(shares))
        assert shares[record["class"]] > table[1].sum() / len(X)
    tokenizer = Ngrams(ngram_range=(1, 3), min_count=4, tokenizer="sklearn")
    expected = fastig.rank(
        reviews.texts, reviews.ratings, method="chi2", k=10, vectorizer=tokenizer
    )
    assert [record["class"] for record in records] == expected.points_to.tolist()


@pytest.mark.parametrize(
    ("arguments", "keywords", "text"),
    [
        *((f"-m {name}", {"method": name}, {}) for name in fastig.METHODS),
        *((f"-s {name}", {"strategy": name}, {}) for name in fastig.STRATEGIES),
        ("-m cppd:threshold=0.5", {"method": fastig.CPPD(0.5)}, {}),
        ("-m forward:pool=50:ridge=2.5", {"method": fastig.Forward(50, 2.5)}, {}),
        ("--strata length", {"strata": "length"}, {}),
        ("-s binary:positive=1,3", {"strategy": fastig.Binary([1, 3])}, {}),
        ("-s class-ratio:ratio=1,3,3,3", {"strategy": fastig.ClassRatio([1, 3, 3, 3])}, {}),
        ("-s binary --order 2,4,1,3", {"strategy": "binary", "order": [2, 4, 1, 3]}, {}),
        ("--balanced --aggregate avg", {"sample_weight": "balanced", "aggregate": "avg"}, {}),
        ("--basis tokens --binary", {"basis": "tokens"}, {"binary": True}),
        ("--min-class-count 30 --fdr 0.01", {"min_class_count": 30, "fdr": 0.01}, {}),
        ("--ngrams 2 --stem porter", {}, {"ngram_range": (2, 2), "stem": "porter"}),
        (
            "--keep-case --min-df 9 --max-df .1",
            {},
            {"lowercase": False, "min_df": 9, "max_df": 0.1},
        ),
        ("--stop-words english", {}, {"stop_words": "english"}),
        ("--stop-words words.txt", {}, {"stop_words": ["not", "the"]}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_options_are_passed_to_the_library(run_cli, reviews, arguments, keywords, text):
    Path("words.txt").write_text("not\n\nthe\n")
    vectorizer = Ngrams(**{"ngram_range": (1, 3), "min_count": 4} | text)
    expected = fastig.rank(
        reviews.texts, reviews.ratings, k=10, vectorizer=vectorizer, random_state=0, **keywords
    )
    actual = run_cli(f"rank reviews.csv -k 10 --format json {arguments}").json
    assert get_feature_scores(actual) == list(zip(expected.names, expected.scores, strict=True))


def test_strata_come_from_a_column(run_cli, reviews, write_csv):
    sources = np.where(reviews.items % 2, "web site", "app")
    rows = zip(reviews.texts, reviews.ratings, sources, strict=True)
    write_csv("a.csv", [("Review", "Stars", "Source"), *rows])
    expected = fastig.rank(reviews.texts, reviews.ratings, k=5, strata=sources)
    actual = run_cli("rank a.csv --strata source -k 5 --format json").json
    assert get_feature_scores(actual) == list(zip(expected.names, expected.scores, strict=True))
    assert run_cli("select a.csv --strata source -k 5 -o s.svm --also reviews.csv").status == 0
    assert "qid" not in Path("s.svm").read_text()


def test_the_table_goes_to_stdout_and_notes_to_stderr(run_cli, reviews):
    status, out, err = run_cli("rank reviews.csv -k 30")
    assert (status, len(out.splitlines())) == (0, 32)
    headings = out.splitlines()[1].split()
    assert headings[:7] == ["rank", "feature", "score", "class", "p-value", "in", "1"]
    assert "Chose column 'Stars' as the label" in err
    assert f"400 rows in 4 classes (1: {np.sum(reviews.ratings == 1)}, 2: " in err


def test_the_plot_does_not_interpret_markup_in_names(run_cli, write_csv):
    write_csv("a.csv", [("text", "label"), *[("$^_^$ <b>", "$^$"), ("plain", "_low")] * 4])
    assert run_cli(r"rank a.csv --tokenizer \S+ --ngrams 1 -k 3 --plot a.svg").status == 0
    assert all(name in Path("a.svg").read_text() for name in ("$^_^$", "&lt;b&gt;", "$^$", "_low"))
    assert "must end in" in run_cli("rank a.csv --plot a.doc").error


def test_the_suffix_of_the_output_is_its_format(run_cli, reviews):
    assert (
        run_cli("rank reviews.csv --all -o a.csv").out
        == run_cli("rank reviews.csv --all -o a.json").out
    )
    records = json.loads(Path("a.json").read_text())
    assert len(records) == len(fastig.rank(reviews.texts, reviews.ratings))
    rows = csv.DictReader(io.StringIO(Path("a.csv").read_text()))
    assert list(rows) == [{name: str(cell) for name, cell in row.items()} for row in records]


@pytest.mark.parametrize("base", [0, 1])
def test_matrix_features_are_named_by_their_index_in_the_file(run_cli, base):
    X, y = np.array([[1, 0, 1], [1, 0, 1], [1, 2, 0], [1, 2, 1]]), [0, 0, 1, 1]
    dump_svmlight_file(X, y, "a.svm", zero_based=not base)
    assert run_cli("rank a.svm -k 1 --format json").json[0]["feature"] == 1 + base


def test_a_matrix_takes_its_labels_from_a_file_that_is_not_overwritten(run_cli, reviews):
    X = Ngrams().fit_transform(reviews.texts)
    save_npz("X.npz", X)
    np.save("y.npy", reviews.ratings)
    actual = run_cli("rank X.npz --label y.npy -k 5 --format json").json
    assert [row["feature"] for row in actual] == list(fastig.rank(X, reviews.ratings, k=5).indices)
    assert "would change the input y.npy" in run_cli("rank X.npz --label y.npy -o y.npy").error
    assert "--stem does not apply" in run_cli("rank X.npz --label y.npy --stem porter").error


def test_multilabel_classes_keep_their_names(run_cli):
    rows = [("wheat up", ["grain"]), ("oil up", ["crude"]), ("wheat oil", ["grain", "crude"])] * 4
    Path("a.jsonl").write_text(
        "".join(json.dumps({"text": t, "labels": y}) + "\n" for t, y in rows)
    )
    actual = run_cli("rank a.jsonl -k 2 --ngrams 1 -s round-robin --format json").json
    assert {row["feature"]: row["class"] for row in actual} == {"wheat": "grain", "oil": "crude"}
    assert "--aggregate max" in run_cli("rank a.jsonl").error


@pytest.mark.parametrize(
    ("name", "arguments", "summary"),
    [
        ("spam.csv", "", "5,575 rows in 2 classes ('ham': 4,825, 'spam': 750)"),
        ("Restaurant_Reviews.tsv", "", "1,000 rows in 2 classes (0: 500, 1: 500)"),
        ("magaza_yorumlari_duygu_analizi.csv", "", "11,428 rows in 3 classes ('Olumlu': 4,253, "),
        ("amazon.xlsx", "--text review --label star", "5,611 rows in 5 classes (1: 368, 2: 214, "),
        ("tr23.wc.arff", "", "204 rows in 6 classes"),
        ("ReutersGrain-test.arff", "", "604 rows in 2 classes (0: 547, 1: 57)"),
    ],
)
def test_published_files(run_cli, name, arguments, summary):
    result = run_cli(f"rank --format json {arguments}", corpora.get_path(f"files/{name}"))
    assert len(result.json) == 25
    assert summary in result.err


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_formulas_and_escapes_stay_text(run_cli, write_csv, format):
    rows = [("=cmd and the rest of a long text", "@a\x1b[2J"), ("-1+2 and so on", "b\x9b")] * 40
    write_csv("a.csv", [("text", "label"), *rows])
    status, out, err = run_cli(rf"rank a.csv --tokenizer \S+ --ngrams 1 --format {format}")
    assert status == 0
    assert (out + err).replace("\n", "").isprintable()
    if format == "csv":
        cells = {cell for row in csv.reader(io.StringIO(out)) for cell in row}
        assert {"'=cmd", "'-1+2", r"'@a\x1b[2J"} <= cells
    if format == "json":
        assert {row["class"] for row in json.loads(out)} == {label for _, label in rows}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.csv", "missing.csv: No such file"),
        ("reviews.csv --text Body", "reviews.csv: there is no column 'Body'; the columns are"),
        ("reviews.csv --input-format svmlight", "reviews.csv, line 2: expected index:value"),
        ("reviews.csv --sheet A", "--sheet option does not apply"),
        ("reviews.csv -m chi", "Did you mean 'chi2'?"),
        ("reviews.csv -m chi2 -m mig", "Pass one --method; 'fastig compare' accepts several"),
        ("reviews.csv -s binary -s global", "Pass one --strategy"),
        ("reviews.csv -m round-robin", "not a method. Pass --strategy round-robin"),
        ("reviews.csv -m InfoGain", "is 'mig'"),
        ("reviews.csv -o words.XLSX", "not match .xlsx; use the suffix .txt or .csv or .json"),
        ("reviews.csv -o words.csv.gz", "not match .gz"),
        ("reviews.csv -m jmi:name=3", "jmi has no options"),
        ("reviews.csv -s binary:postive=3", "Did you mean 'positive'?"),
        ("reviews.csv -s binary:positive=9", "Unknown class '9'"),
        ("reviews.csv -s one-vs-all:min-votes=2", "pass --k-per-task"),
        ("reviews.csv -k 0", "at least 1"),
        ("reviews.csv -k x", "'x' is not a valid integer"),
        ("reviews.csv -k 3 --all", "cannot be combined"),
        ("reviews.csv --ngrams 1-1000000", "at most 100"),
        ("reviews.csv --ngrams many", "such as 1-3"),
        ("reviews.csv --min-count 99999", "--min-count"),
        ("reviews.csv -o nowhere/a.csv", "directory that exists"),
    ],
)
def test_invalid_arguments_are_rejected(run_cli, reviews, arguments, message):
    assert message in run_cli(f"rank {arguments}").error


def test_too_many_classes(run_cli, write_csv):
    write_csv("a.csv", [("text", "label"), *(("a b", n) for n in range(inputs.MAX_CLASSES + 1))])
    assert "10,001 classes exceed the limit of 10,000; check --label" in run_cli("rank a.csv").error


@pytest.mark.parametrize("extra_arguments", ["", "--memory-limit 1GB"])
def test_swapped_columns(run_cli, write_csv, extra_arguments):
    write_csv("a.csv", [("review", "stars"), *((f"a word {n}", n % 5) for n in range(30))])
    result = run_cli(f"rank a.csv --text stars --label review {extra_arguments}")
    assert "own class; check --label" in result.error


def test_as_many_labels_as_rows(run_cli):
    Path("a.svm").write_text("".join(f"{n},{(n + 1) % 30} {n % 4 + 1}:1\n" for n in range(30)))
    assert run_cli("rank a.svm -k 2 --aggregate max").status == 0


def test_no_input_is_overwritten(run_cli, reviews):
    before = Path("reviews.csv").read_bytes()
    Path("soft.csv").symlink_to("reviews.csv")
    Path("hard.csv").hardlink_to("reviews.csv")
    for output in ("reviews.csv", "./reviews.csv", "soft.csv", "hard.csv"):
        assert "would change the input" in run_cli("rank reviews.csv -o", output).error
    assert "would change the input" in run_cli("rank . -o new.csv").error
    assert Path("reviews.csv").read_bytes() == before


def test_the_lists_of_names_are_complete(run_cli):
    listed = {line.split()[0] for line in run_cli("methods").out.splitlines() if line}
    assert {*fastig.METHODS, *fastig.STRATEGIES} <= listed
    assert all(name in run_cli("rank --help").out for name in fastig.io.FORMATS)
    offered = {option.name for option in options.TEXT.options}
    assert set(Ngrams().get_params()) - offered == {"grouped", "dtype", "n_jobs"}


def test_an_unwritable_directory_is_rejected_before_reading(run_cli, reviews, monkeypatch):
    monkeypatch.setattr(paths.os, "access", lambda *_: False)  # root may write anywhere
    assert (
        run_cli("rank reviews.csv -o a.csv").err
        == "Error: Cannot write 'a.csv': its directory is not writable\n"
    )
