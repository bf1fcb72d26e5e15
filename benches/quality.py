"""Macro-F1 of the default classifier after each kind of selection, as Markdown tables.

Run ``PYTHONPATH=tests python benches/quality.py``. It takes about 6 minutes.
"""

from collections import Counter, defaultdict

import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.feature_selection import chi2
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

import fastig
from fastig.models import Classifier
from support import corpora

SPLITS = 5
MIN_DF = 4


def vectorize_texts(texts, labels, **options):
    # The published tables count bigrams across sentence ends.
    vectorizer = fastig.NgramVectorizer(
        ngram_range=(1, 2), min_df=MIN_DF, cross_boundaries=True, **options
    )
    return vectorizer.fit_transform(texts), np.asarray(labels)


def load_reuters():
    """The stories that have one topic, of the topics that have 40 such stories."""
    stories = [
        row for row in corpora.load_records("reuters21578_modapte") if len(row["labels"]) == 1
    ]
    sizes = Counter(row["labels"][0] for row in stories)
    stories = [row for row in stories if sizes[row["labels"][0]] >= 40]
    return vectorize_texts([row["text"] for row in stories], [row["labels"][0] for row in stories])


def make_text_loader(corpus, sample=None, **options):
    return lambda: vectorize_texts(*corpora.load_labeled_texts(corpus, sample), **options)


def make_forman_loader(name):
    return lambda: load_svmlight_file(corpora.get_path(f"forman_{name}.svmlight.gz"))


#: The defaults of ``forward`` were chosen on the first four only.
CORPORA = {
    "used for the defaults": {
        "20 Newsgroups": make_text_loader("20newsgroups_bydate"),
        "Reuters": load_reuters,
        "clothing reviews": make_text_loader("womens_clothing"),
        "GermEval 2018": make_text_loader("germeval2018_de"),
    },
    "held out": {
        "hotel reviews": make_text_loader("tripadvisor_hotels", 20_000),
        "instrument reviews": make_text_loader("amazon_musical_instruments"),
        "recipe reviews": make_text_loader("recipe_reviews_uci"),
        "SMS spam": make_text_loader("sms_spam"),
        "Chinese shopping": make_text_loader("online_shopping_zh", 20_000, analyzer="char"),
        **{name: make_forman_loader(name) for name in ("re0", "wap", "oh0", "tr23")},
    },
}


def make_ranker(method, **options):
    return lambda X, y, k: fastig.rank(X, y, method, k=k, n_jobs=1, **options).indices


#: The ranking function of each method, and its values of k.
METHODS = {
    "mig": (make_ranker("mig"), (100, 250, 400, 1000)),
    "chi2": (lambda X, y, k: np.argsort(-chi2(X, y)[0], kind="stable"), (100, 250, 400, 1000)),
    "mig by length": (make_ranker("mig", strata="length"), (100, 250, 1000)),
    "mrmr": (make_ranker("mrmr"), (100,)),
    "jmi": (make_ranker("jmi"), (100,)),
    "cmim": (make_ranker("cmim"), (100, 250, 1000)),
    "forward": (make_ranker("forward"), (100, 250, 1000)),
    "forward, balanced": (make_ranker("forward", sample_weight="balanced"), (100,)),
}
#: The target: ``forward`` at k=100 against the better of these, at each of these sizes.
BASELINES, BASELINE_SIZES = ("mig", "chi2"), (250, 400)


def measure_macro_f1(X, y):
    """The macro-F1 of each split, in percent, by method and number of features."""
    results = defaultdict(list)
    for seed in range(SPLITS):
        X_train, X_test, y_train, y_test = train_test_split(
            X, y, test_size=1 / 3, stratify=y, random_state=seed
        )
        # The test rows must not affect the vocabulary.
        known = np.flatnonzero(fastig.count(X_train, y_train).df >= MIN_DF)
        X_train, X_test = X_train[:, known], X_test[:, known]
        for name, (rank, sizes) in METHODS.items():
            order = rank(X_train, y_train, min(max(sizes), len(known)))
            for k in sizes:
                model = Classifier().fit(X_train[:, order[:k]], y_train)
                predicted = model.predict(X_test[:, order[:k]])
                results[name, k].append(100 * f1_score(y_test, predicted, average="macro"))
    return {cell: np.array(scores) for cell, scores in results.items()}


def compare_with_baselines(scores):
    forward = scores["forward", 100]
    row = {"forward, 100": forward}
    for k in BASELINE_SIZES:
        better = max((scores[name, k] for name in BASELINES), key=np.mean)
        row |= {f"baseline, {k}": better, f"lead on {k}": forward - better}
    return row


def make_size_filter(k):
    return lambda scores: {name: splits for (name, size), splits in scores.items() if size == k}


def print_table(title, make_row, measured):
    """A row for each corpus, and the mean of each group of corpora."""
    rows = {}
    for group, by_corpus in measured.items():
        group_rows = {corpus: make_row(scores) for corpus, scores in by_corpus.items()}
        headings = next(iter(group_rows.values()))
        mean = {h: np.mean([row[h] for row in group_rows.values()], axis=0) for h in headings}
        rows |= group_rows | {f"**mean, {group}**": mean}
    print(f"\n| {title} | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}")
    for corpus, row in rows.items():
        cells = (
            f"{splits.mean():+.1f} ± {splits.std(ddof=1):.1f}"
            if heading.startswith("lead")
            else f"{splits.mean():.1f}"
            for heading, splits in row.items()
        )
        print(f"| {corpus} | {' | '.join(cells)} |")


def print_tables(measured):
    print_table("corpus", compare_with_baselines, measured)
    for k in (100, 250, 1000):
        print_table(f"k={k}", make_size_filter(k), measured)


if __name__ == "__main__":
    print_tables(
        {
            group: {name: measure_macro_f1(*load()) for name, load in loaders.items()}
            for group, loaders in CORPORA.items()
        }
    )
