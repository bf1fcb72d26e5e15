"""``NgramVectorizer`` against ``CountVectorizer`` and the faster baselines."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

import inputs
from fastig import NgramVectorizer
from memory import measure_peak_memory
from support import corpora
from timing import format_duration, format_ratio, report_row, time_interleaved

LARGE = inputs.INPUTS["large"][2]


def vectorize_with_polars(texts):
    """The matrix of "large", and its names, as one query."""
    words = (
        pl.LazyFrame({"text": texts})
        .with_row_index("row")
        .select("row", word=pl.col("text").str.to_lowercase().str.extract_all(r"\w\w+"))
        .explode("word", empty_as_null=False)
    )

    def select_ngrams(n):
        term = pl.concat_str([pl.col("word").shift(-step) for step in range(n)], separator=" ")
        within = pl.col("row") == pl.col("row").shift(1 - n)
        return words.select("row", term=term, within=within).filter("within").drop("within")

    cells = pl.concat(map(select_ngrams, (1, 2, 3))).group_by("term", "row").len().collect()
    terms = cells.group_by("term").len("df").filter(pl.col("df") >= LARGE["min_df"])
    terms = terms.sort("term").with_row_index("column")
    cells = cells.join(terms, on="term")
    X = sparse.csr_array((cells["len"], (cells["row"], cells["column"])), (len(texts), len(terms)))
    return X, terms["term"]


def add_row(label, seconds, baseline_seconds, target=None):
    row = {
        "job": label,
        "fastig": format_duration(seconds),
        "baseline": format_duration(baseline_seconds),
    }
    report_row(
        "text, against CountVectorizer unless stated",
        row | {"ratio": format_ratio(baseline_seconds / seconds, target)},
    )


def test_large(benchmark):
    texts, _ = inputs.load_texts("large")
    baseline, results = CountVectorizer(**LARGE), {}
    vectorizer = NgramVectorizer(tokenizer="sklearn", **LARGE)

    def fit_transform(**options):
        # Every tokenizer counts across sentence ends, as the baselines do.
        return NgramVectorizer(**LARGE, cross_boundaries=True, **options).fit_transform(texts)

    def fit_with_names():
        return vectorizer.fit_transform(texts), vectorizer.get_feature_names_out()

    times = time_interleaved(
        benchmark,
        lambda: fit_transform(tokenizer="sklearn"),
        {
            "sklearn": lambda: results.update(sklearn=baseline.fit_transform(texts)),
            "sklearn transform": lambda: baseline.transform(texts),
            "hashing": lambda: HashingVectorizer(ngram_range=(1, 3), norm=None).transform(texts),
            "polars": lambda: results.update(polars=vectorize_with_polars(texts)),
            "names": fit_with_names,
            "transform": lambda: vectorizer.transform(texts),
            "words": fit_transform,
            "reviews": lambda: fit_transform(tokenizer="reviews", stem="porter"),
            "one thread": lambda: fit_transform(tokenizer="sklearn", n_jobs=1),
        },
        rounds=5,
    )
    X, names = fit_with_names()
    assert np.array_equal(names, baseline.get_feature_names_out())
    assert (results["sklearn"] != X).nnz == (vectorizer.transform(texts) != X).nnz == 0
    # Rust's and Python's definitions of a word character differ for a few symbols.
    assert results["polars"][0].nnz == pytest.approx(X.nnz, rel=1e-3)

    add_row("large, fit_transform", times["fastig"], times["sklearn"], 30)
    add_row("... with the names", times["names"], times["sklearn"], 30)
    add_row('... tokenizer="words"', times["words"], times["sklearn"], 30)
    add_row("... against HashingVectorizer", times["fastig"], times["hashing"], 10)
    add_row("... against a Polars query", times["fastig"], times["polars"], 10)
    add_row("... against one thread", times["fastig"], times["one thread"])
    add_row('... "reviews" with stems, against "words"', times["reviews"], times["words"], 0.5)
    add_row("large, transform", times["transform"], times["sklearn transform"], 20)


@pytest.mark.parametrize("name", ["small", "wide", "clothing", "german", "chinese"])
def test_other_corpora(benchmark, name):
    (texts, _), options = inputs.load_texts(name), inputs.INPUTS[name][2]
    results = []
    vectorizer = NgramVectorizer(tokenizer="sklearn", **options)
    baseline = {"sklearn": lambda: results.append(CountVectorizer(**options).fit_transform(texts))}
    times = time_interleaved(
        benchmark, lambda: vectorizer.fit_transform(texts), baseline, time_budget=3
    )
    assert (vectorizer.fit_transform(texts) != results[0]).nnz == 0
    add_row(
        f"{name}, fit_transform", times["fastig"], times["sklearn"], 8 if name == "small" else None
    )


def test_one_short_document(benchmark):
    texts, _ = inputs.load_texts("small")
    vectorizer = NgramVectorizer(tokenizer="sklearn").fit(texts)
    baseline = CountVectorizer().fit(texts)
    baselines = {"sklearn": lambda: baseline.transform(texts[:1])}
    times = time_interleaved(
        benchmark, lambda: vectorizer.transform(texts[:1]), baselines, rounds=500
    )
    add_row("one short document, transform", times["fastig"], times["sklearn"], 1)


def test_brown_clusters(benchmark):
    texts, _ = inputs.load_texts("clothing")
    times = time_interleaved(
        benchmark, lambda: NgramVectorizer(brown_clusters=1000).fit(texts), {}, rounds=3
    )
    report_row(
        "Brown clusters",
        {"job": "1,000 clusters of clothing", "time": format_duration(times["fastig"])},
    )


RANKED = {"ngram_range": (1, 3), "min_count": 4, "dtype": "int32", "cross_boundaries": True}


@pytest.mark.parametrize(
    ("label", "rows", "statement"),
    [
        ("large, CountVectorizer", 50_000, f"CountVectorizer(**{LARGE}).fit_transform(texts)"),
        (
            "large, NgramVectorizer",
            50_000,
            f"NgramVectorizer(**{LARGE}, cross_boundaries=True).fit_transform(texts)",
        ),
        (
            "all hotel reviews, text to ranking",
            None,
            f"rank(texts, y, k=2500, vectorizer=NgramVectorizer(**{RANKED}))",
        ),
    ],
)
def test_memory(label, rows, statement, tmp_path):
    # Reading the corpus itself would inflate the RSS of both sides.
    (path := tmp_path / "texts").write_bytes(
        pickle.dumps(corpora.load_labeled_texts("tripadvisor_hotels", rows))
    )
    setup = f"""
        import pickle
        from sklearn.feature_extraction.text import CountVectorizer
        from fastig import NgramVectorizer, rank
        with open({str(path)!r}, "rb") as file:
            texts, y = pickle.load(file)
    """
    seconds, growth, peak = measure_peak_memory(setup, statement)
    row = {"job": label, "time": format_duration(seconds), "added": f"{growth / 1e6:.0f} MB"}
    report_row("text, in a fresh process", row | {"peak of the process": f"{peak / 1e6:.0f} MB"})
