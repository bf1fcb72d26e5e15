"""Write the files and pickles that a user of the installed fastig version could have stored.

Run it once per release, with that release installed: ``python write_fixtures.py DIRECTORY``.
All data is synthetic. The fixtures of an earlier release are never regenerated.
"""

import gzip
import json
import pickle
import sys
from pathlib import Path

import numpy as np
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from stored_objects import describe_stored_object

import fastig

# These exercise sentence ends, negations, contractions and stop words inside an n-gram.
EXTRA_TEXTS = [
    "It does not. Good grief, it's not good! It did not work, and I wouldn't make it again.",
    "Bland? Really good. The sauce was not very good; it's really bland :( see www.example.com",
]


def make_vectorizers(texts, ratings):
    options = {
        "words": {},
        "english": {"stop_words": "english"},
        "stop-list": {"stop_words": ["the", "was", "not"], "stem": "porter"},
        "reviews": {"tokenizer": "reviews", "stop_words": "english"},
        "sklearn": {"tokenizer": "sklearn", "stop_words": "english"},
        "pattern": {"tokenizer": r"[a-z]+", "stop_words": ["the"]},
        "characters": {"analyzer": "char_wb", "max_features": 100},
        "brown": {"brown_clusters": 8},
    }
    vectorizers = {
        name: fastig.NgramVectorizer(ngram_range=(1, 2), min_count=3, **extra).fit(texts)
        for name, extra in options.items()
    }
    return vectorizers | {
        "ngrams": fastig.text.Ngrams(ngram_range=(1, 2), min_count=3).fit(texts),
        "restricted": fastig.rank(texts, ratings, k=30).vectorizer,
        "fixed": fastig.NgramVectorizer(ngram_range=(1, 2), vocabulary=["not good", "good"]),
    }


def make_pipelines(texts, ratings):
    selectors = {
        "mig": fastig.Selector(k=20),
        "fdr": fastig.Selector("chi2", k=None, fdr=0.05),
        "binary": fastig.Selector("odds-ratio", k=20, strategy=fastig.Binary(positive=[1, 2])),
        "votes": fastig.Selector("bns", k_per_task=8, strategy=fastig.OneVsAll(max_votes=2)),
        "neighbor": fastig.Selector(fastig.CPPD(0.1), k=20, strategy=fastig.OneVsNeighbor()),
        "random": fastig.Selector(k=20, strategy=fastig.RandRobin(), random_state=1),
        "ratio": fastig.Selector(k=20, strategy=fastig.ClassRatio(), sample_weight="balanced"),
        "strata": fastig.Selector(k=20, strata=fastig.LengthBins([30])),
        "cmim": fastig.Selector("cmim", k=20),
        "forward": fastig.Selector(fastig.Forward(pool=50), k=20),
        "lasso": fastig.Selector("lasso", k=20),
        "svm": fastig.Selector("svm", k=20, random_state=0),
        "strength": fastig.Selector(fastig.TermStrength(neighbors=5), k=20, random_state=0),
        "union": fastig.Selector(k=10) | fastig.Selector("dfs", k=10, strategy="round-robin"),
        "intersection": fastig.Selector(k=20) & fastig.Selector("gini", k=20, aggregate="max"),
    }
    vectorizer = fastig.NgramVectorizer(ngram_range=(1, 2), min_count=8)
    return {
        name: make_pipeline(vectorizer, selector, MultinomialNB()).fit(texts, ratings)
        for name, selector in selectors.items()
    }


def make_counts(texts, ratings):
    X = fastig.NgramVectorizer(max_features=40).fit_transform(texts)
    rows = np.arange(len(texts))
    english = fastig.NgramVectorizer(ngram_range=(1, 2), stop_words="english")
    return {
        "texts": fastig.count(texts[-20:], ratings[-20:]),
        "english": fastig.count(texts[-20:], ratings[-20:], vectorizer=english),
        "batches": fastig.count(fastig.Batches([(texts[-20:], ratings[-20:])])),
        "strata": fastig.count(X, ratings, strata=rows % 2, sample_weight=1.0 + rows % 3),
        "multilabel": fastig.count(X, np.column_stack([ratings > 3, rows % 2]).astype(int)),
    }


def write_fixtures(directory):
    reviews = fastig.datasets.make_reviews(200)
    texts = [*reviews.texts, *EXTRA_TEXTS * 4]
    ratings = np.append(reviews.ratings, [1, 2] * 4)
    probe_texts = [*texts[:10], *EXTRA_TEXTS]
    study_options = {"k": [10, 30], "cv": 3, "classifier": ["svm", "lasso"], "n_jobs": 1}
    study = fastig.compare(texts, ratings, ["mig", "chi2"], **study_options)
    half_stars = fastig.compare(texts, ratings / 2, "mig", k=10, cv=3, n_jobs=1)
    counts = make_counts(texts, ratings)
    english = fastig.NgramVectorizer(ngram_range=(1, 2), stop_words="english")
    objects = {
        **{f"vectorizer-{name}": value for name, value in make_vectorizers(texts, ratings).items()},
        **{f"pipeline-{name}": value for name, value in make_pipelines(texts, ratings).items()},
        **{f"counts-{name}": value for name, value in counts.items()},
        "corpus": fastig.NgramVectorizer().tokenize(probe_texts),
        "corpus-with-vectorizer": (english.tokenize(probe_texts), english),
        "ranking": fastig.rank(texts, ratings, k=20),
        "study": study,
        "study-pipeline-svm": study.pipeline(study.cell("mig", k=30, classifier="svm")),
        "study-pipeline-lasso": study.pipeline(study.cell("mig", k=30, classifier="lasso")),
        "study-pipeline-half-stars": half_stars.pipeline(),
    }

    directory.mkdir(parents=True, exist_ok=True)
    expected = {}
    for name, value in objects.items():
        (directory / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(value), mtime=0))
        expected[f"{name}.pickle.gz"] = describe_stored_object(value, probe_texts)
    for name, value in counts.items():
        value.save(directory / f"{name}.counts")
        expected[f"{name}.counts"] = describe_stored_object(value, probe_texts)
    study.save(directory / "study.jsonl")
    expected["study.jsonl"] = describe_stored_object(study, probe_texts)
    content = {"texts": texts, "ratings": ratings.tolist(), "probe_texts": probe_texts}
    encoded = json.dumps(content | {"expected": expected}).encode()
    (directory / "expected.json.gz").write_bytes(gzip.compress(encoded, mtime=0))


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
