"""The greedy methods together with strata and weights, from the command line."""

import pytest

import fastig

REVIEWS = fastig.datasets.make_reviews(400)
SITES = [["web", "app"][item % 2] for item in REVIEWS.items]


@pytest.fixture
def get_records(run_cli, write_csv):
    rows = zip(REVIEWS.texts, REVIEWS.ratings, SITES, REVIEWS.items, strict=True)
    write_csv("reviews.csv", [("Review", "Stars", "Site", "Item"), *rows])
    return lambda command, arguments: (
        run_cli(f"{command} reviews.csv {arguments} --label Stars --format json").json
    )


@pytest.mark.parametrize("method", ["mrmr", "jmi", "cmim", "forward"])
@pytest.mark.parametrize(("strata_argument", "strata"), [("Site", SITES), ("length", "length")])
def test_rank_matches_the_library(get_records, method, strata_argument, strata):
    options = {"k": 8, "strata": strata, "sample_weight": "balanced"}
    expected = fastig.rank(REVIEWS.texts, REVIEWS.ratings, method, **options)
    actual = get_records("rank", f"-m {method} -k 8 --strata {strata_argument} --balanced")
    assert [row["feature"] for row in actual] == list(expected.names)
    assert [row["score"] for row in actual] == list(expected.scores)


def test_compare_matches_the_library(get_records):
    methods = {name: fastig.Selector(name, strata="length") for name in ("mig", "forward")}
    study = fastig.compare(REVIEWS.texts, REVIEWS.ratings, methods, k=8, cv=2, n_jobs=1)
    actual = get_records("compare", "-m mig,forward -k 8 --strata length --cv 2 -j 1")
    assert [row["macro_f1"] for row in actual] == [row["macro_f1"] for row in study.means]


@pytest.mark.parametrize(("arguments", "groups"), [("", None), ("--group Item", REVIEWS.items)])
def test_compare_within_a_column_of_strata(get_records, arguments, groups):
    options = {"k": 8, "cv": 2, "n_jobs": 1, "strata": SITES}
    groups = None if groups is None else groups.astype(str)
    study = fastig.compare(REVIEWS.texts, REVIEWS.ratings, "cmim", groups=groups, **options)
    actual = get_records("compare", f"-m cmim -k 8 --strata Site --cv 2 -j 1 {arguments}")
    assert [row["macro_f1"] for row in actual] == [row["macro_f1"] for row in study.means]
