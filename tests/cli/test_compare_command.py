import re
from pathlib import Path

import pytest
from sklearn.datasets import dump_svmlight_file

import fastig
from fastig.text import Ngrams


def test_means_match_the_library(run_cli, reviews, write_csv):
    rows = zip(reviews.texts, reviews.ratings, reviews.items, strict=True)
    write_csv("a.csv", [("Review", "Stars", "Recipe"), *rows])
    actual = run_cli(
        "compare a.csv --group Recipe -m mig -m chi2,df -s global -s round-robin -k 10,40 --cv 2 "
        "--ngrams 1-2 --decide topsis -j 1 --format json"
    ).json
    methods = {name: name for name in ("mig", "chi2", "df")}
    methods |= {f"{m} round-robin": fastig.Selector(m, strategy="round-robin") for m in methods}
    study = fastig.compare(
        reviews.texts,
        reviews.ratings,
        methods,
        k=[10, 40],
        cv=2,
        groups=reviews.items.astype(str),  # The reader returns strings, which set the fold order.
        vectorizer=Ngrams(ngram_range=(1, 2), min_count=4),
        n_jobs=1,
    )
    assert [(row["label"], row["macro_f1"], row["recall_4"]) for row in actual] == [
        (row["label"], row["macro_f1"], row["recall"][4]) for row in study.means
    ]
    assert {row["method"] for row in actual if row["topsis_rank"] is None} == {"none", "majority"}


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("random,none", {"random", "none"}),
        ("random --baselines none", {"random", "none"}),
        ("", set()),
    ],
)
def test_baselines_are_selectable(run_cli, reviews, option, expected):
    command = f"compare reviews.csv -m mig -k 10 --cv 2:1 -j 1 --format json --baselines={option}"
    assert {row["method"] for row in run_cli(command).json} == {"mig", *expected}


def test_metric_ranks_the_cells(run_cli, reviews, write_csv):
    write_csv("a.csv", [("text", "stars"), *zip(reviews.texts, reviews.ratings, strict=True)])
    for metric, is_descending in (("mae", False), ("recall:1", True)):
        rows = run_cli(f"compare a.csv -m mig -k 9 --cv 2 --metric {metric} --format json").json
        scores = [row[metric] for row in rows]
        assert scores == sorted(scores, reverse=is_descending)


def test_multilabel_scores_keep_their_label_names(run_cli, reviews, write_csv):
    flags = [(reviews.ratings > 3).astype(int), (reviews.ratings % 2).astype(int)]
    write_csv("a.csv", [("text", "good", "odd"), *zip(reviews.texts, *flags, strict=True)])
    rows = run_cli("compare a.csv --label good --label odd -m mig -k 9 --cv 2 --format json").json
    assert rows[0]["support_good"] == flags[0].sum() / 2
    assert rows[0]["support_odd"] == flags[1].sum() / 2


def test_a_study_of_a_matrix_resumes(run_cli, reviews):
    dump_svmlight_file(Ngrams().fit_transform(reviews.texts), reviews.ratings, "a.svm")
    command = "compare a.svm -m mig -k 10 --cv 2:1 -j 1 --resume kept.jsonl --format csv"
    first = run_cli(command)
    assert (first.status, len(first.out.splitlines())) == (0, 4)
    assert run_cli(command).out == first.out  # Equal timings show that nothing was refitted.


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--report reviews.csv", "would change the input"),
        ("--resume reviews.csv", "would change the input"),
        ("--baselines randm", "Unknown --baselines 'randm'. Did you mean 'random'?"),
        ("--decide topsys", "Did you mean 'topsis'?"),
        ("--weights qualty=1", "Did you mean 'quality'?"),
        ("-k 10,many", "'many' is not a number"),
        ("--cv 300", "fewer than the 300 folds. Lower --cv"),
        ("--report study.pdf", "not match .pdf"),
        ("--output means.xlsx", "not match .xlsx"),
        ("--strata length -m chi2", "cannot be conditional on --strata"),
    ],
)
def test_invalid_options_are_rejected_before_fitting(run_cli, reviews, arguments, message):
    resume = "" if "--resume" in arguments else "--resume kept.jsonl"
    assert message in run_cli(f"compare reviews.csv {resume} {arguments}").error
    assert not Path("kept.jsonl").exists()


def test_demo_prints_results_and_writes_a_report(run_cli):
    status, out, _ = run_cli("demo --report study.html")
    assert status == 0
    assert re.search("synthetic reviews.*features by mig.*majority", out, re.DOTALL)
    assert "majority" in Path("study.html").read_text()
