"""False discoveries on shuffled labels, and discoveries on the real ones, at ``fdr=0.05``.

Run ``PYTHONPATH=tests python benches/false_discoveries.py [SHUFFLES]``. It prints the table of
docs/methods.md. The reference is the uncorrected G-test, which is not valid on every table.
"""

import sys

import numpy as np
from scipy import stats

import fastig
from support import corpora

FDR = 0.05
MAX_ROWS = 20_000
TEXT_CORPORA = [
    *("recipe_reviews_uci", "womens_clothing", "amazon_musical_instruments", "tripadvisor_hotels"),
    *("20newsgroups_bydate", "sms_spam", "germeval2018_de", "online_shopping_zh"),
]


def load_matrices():
    vectorizer = fastig.text.Ngrams(ngram_range=(1, 3), min_count=4, dtype=np.int32)
    for name in TEXT_CORPORA:
        texts, y = corpora.load_labeled_texts(name, MAX_ROWS)
        yield name, vectorizer.fit_transform(texts), y
    rows = corpora.load_records("reuters21578_modapte")
    X = vectorizer.fit_transform([row["text"] for row in rows])
    yield "reuters21578_modapte", X, np.array([(row["labels"] or [""])[0] for row in rows])
    for path in sorted(corpora.DATA_DIRECTORY.glob("forman_*")):
        data = fastig.io.read(path)
        yield path.name.partition(".")[0], data.matrix, data.labels


def count_g_test_discoveries(counts):
    p_values = stats.chi2.sf(2 * counts.total * fastig.score(counts), len(counts.classes) - 1)
    return np.count_nonzero(stats.false_discovery_control(p_values) <= FDR)


def print_table(shuffle_count):
    print("| Corpus | Classes | Shuffles with a discovery | Discoveries | Of the G-test's |")
    print("|---|---|---|---|---|")
    for name, X, y in load_matrices():
        rng, counts = np.random.default_rng(0), fastig.count(X, y)
        found = len(fastig.rank(counts, method="chi2", fdr=FDR))
        false_runs = sum(
            len(fastig.rank(X, rng.permutation(y), "chi2", fdr=FDR)) > 0
            for _ in range(shuffle_count)
        )
        print(
            f"| {name} | {len(counts.classes)} | {false_runs} of {shuffle_count} | {found:,} | "
            f"{found / count_g_test_discoveries(counts):.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    print_table(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
