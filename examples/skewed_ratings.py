"""The protocol of Kübler, Liu and Sayyed (tables 2 to 4 and 6 to 9) on a corpus of reviews."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from common import make_argument_parser, print_table, read_corpus

import fastig
from fastig import ClassRatio, OneVsAll, Selector, Study
from fastig.sampling import group_by_item

SIZES = (500, 1000, 2500, 5000)
SIZE = 2500
# The figures in docs/reproductions.md count n-grams across sentence ends.
NGRAMS = fastig.NgramVectorizer(
    tokenizer="reviews", ngram_range=(1, 3), min_count=4, cross_boundaries=True
)

METHODS: dict[str, Callable[[int], Selector]] = {
    "BIN": lambda size: Selector(strategy="binary", k=size),
    "1-vs-ALL": lambda size: Selector(strategy="one-vs-all", k_per_task=size),
    "1-vs-NBS": lambda size: Selector(strategy="one-vs-neighbor", k_per_task=size),
    "M-IG": lambda size: Selector(k=size),
}
# The paper describes presence in documents, but the scores that it plots fit token counts.
BOTH_BASES = METHODS | {"M-IG (tokens)": lambda size: Selector(k=size, basis="tokens")}
AT_SIZE = {f"{name} {SIZE}": select(SIZE) for name, select in METHODS.items()}
MIG, NEIGHBORS, ONE_VS_ALL = (f"{name} {SIZE}" for name in ("M-IG", "1-vs-NBS", "1-vs-ALL"))

COMBINED = {
    "union": AT_SIZE[MIG] | AT_SIZE[NEIGHBORS],
    "intersection": AT_SIZE[MIG] & AT_SIZE[NEIGHBORS],
}
BY_VOTES = {
    "Remove>1": Selector(strategy=OneVsAll(max_votes=1), k_per_task=SIZE),
    "Remove>2": Selector(strategy=OneVsAll(max_votes=2), k_per_task=SIZE),
    "Keep>1": Selector(strategy=OneVsAll(min_votes=2), k_per_task=SIZE),
    "Keep>2": Selector(strategy=OneVsAll(min_votes=3), k_per_task=SIZE),
}


def sample_reviews(reviews: list[dict[str, Any]], stride: int) -> Iterable[tuple[Any, ...]]:
    """Texts, ratings and items. Every item is retained, with the mean rating of all its reviews."""
    items = group_by_item([row["item"] for row in reviews], [row["label"] for row in reviews])
    rng = np.random.default_rng(0)
    sampled = [
        (reviews[row]["text"], rating, item)
        for item, (rows, rating) in enumerate(zip(items.rows, items.ratings.tolist(), strict=True))
        for row in rng.permutation(rows)[::stride]
    ]
    return zip(*sampled, strict=True)


def make_ratio_selectors(n_classes: int) -> dict[str, Selector]:
    """The lowest rating gets one share of the features, and every other rating 2, 3 or 4."""
    ratios = [(1, *[shares] * (n_classes - 1)) for shares in (2, 3, 4)]
    return {
        f"{':'.join(map(str, ratio))} {size}": Selector(strategy=ClassRatio(ratio), k_per_task=size)
        for ratio in ratios
        for size in (600, 700, 800)
    }


def get_headings(study: Study) -> list[str]:
    by_class = [f"P / R {rating}" for rating in study.classes]
    return ["Setting", "Features", *by_class, "Accuracy", "Macro-F"]


def format_scores(study: Study, cell: Any) -> list[str]:
    """A row of the paper's tables, in per cent. Its macro-F is our ``macro_f_pr``."""
    precision, recall, accuracy, macro_f = (
        100 * study.values(cell, name)[0]
        for name in ("precision", "recall", "accuracy", "macro_f_pr")
    )
    by_class = [f"{p:.0f} / {r:.0f}" for p, r in zip(precision, recall, strict=True)]
    return [f"{study.selected(cell).n_features:,}", *by_class, f"{accuracy:.1f}", f"{macro_f:.1f}"]


def print_comparison(title: str, study: Study, base: str, others: Iterable[str]) -> None:
    rows = [
        [label, *format_scores(study, label), f"{study.mcnemar(label, base).p_value:.3f}"]
        for label in others
    ]
    heading = [*get_headings(study), f"p against {base}"]
    print_table(title, heading, [[base, *format_scores(study, base), ""], *rows])


def print_methods(study: Study) -> None:
    """Each method at its best size on the test set, which is how the paper chooses."""
    accuracy = {
        name: {f"{name} {size}": study.values(f"{name} {size}", "accuracy")[0] for size in SIZES}
        for name in BOTH_BASES
    }
    rows = [[name, *(f"{100 * a:.1f}" for a in accuracy[name].values())] for name in accuracy]
    print_table("Figure 1: accuracy by size", ["Method", *map(str, SIZES)], rows)
    binary, *others = (max(sizes, key=sizes.__getitem__) for sizes in accuracy.values())
    print_comparison("Table 2: methods", study, binary, [*others, "majority"])


def print_features(study: Study) -> None:
    rows = [
        [name, " ".join(f"`{ngram}`" for ngram in study.selected(f"{name} {SIZE}").features[:10])]
        for name in BOTH_BASES
    ]
    print_table("Table 3: the first ten features", ["Method", "Features"], rows)


def print_coverage(study: Study) -> None:
    rows = [
        [label, study.selected(label).n_features, *study.selected(label).n_by_class]
        for label in (ONE_VS_ALL, *BY_VOTES)
    ]
    print_table("Table 9: features by class", ["Setting", "Total", *map(str, study.classes)], rows)


def main() -> None:
    parser = make_argument_parser(__doc__)
    parser.add_argument("corpus", help="its rows need a text, a label (the rating) and an item")
    parser.add_argument(
        "results", type=Path, help="a directory for the studies, which resume from it"
    )
    parser.add_argument("--pos", action="store_true", help="add the POS rows, which need spaCy")
    parser.add_argument("--one-in", type=int, default=1, metavar="N", help="keep one review in N")
    parser.add_argument(
        "--limit", type=float, help="the timeout in seconds for each fit of the last two studies"
    )
    args = parser.parse_args()
    texts, ratings, items = sample_reviews(
        read_corpus(args.data_directory, args.corpus), args.one_in
    )
    args.results.mkdir(parents=True, exist_ok=True)

    def run_study(name: str, methods: Any, **settings: Any) -> Study:
        """Every study gets the same split, as they share the data and the seed."""
        return fastig.compare(
            texts,
            ratings,
            methods,
            vectorizer=NGRAMS,
            cv="2:1",
            groups=items,
            unit="item",
            output=args.results / f"{args.corpus}-{name}.jsonl",
            n_jobs=args.jobs,
            **{"classifier": "paper", "baselines": ["majority"]} | settings,
        )

    sized = {f"{name} {size}": BOTH_BASES[name](size) for name in BOTH_BASES for size in SIZES}
    ratios = make_ratio_selectors(len(set(ratings)))
    words = run_study("words", sized | ratios | COMBINED | BY_VOTES)
    print_methods(words)
    print_features(words)
    print_comparison("Table 6: features in a ratio of classes", words, MIG, ratios)
    print_comparison("Table 7: combinations", words, MIG, [NEIGHBORS, *COMBINED])
    print_comparison("Table 8: features that several subtasks chose", words, ONE_VS_ALL, BY_VOTES)
    print_coverage(words)

    variants = {
        "words": words,
        "over-sampled": run_study("over", AT_SIZE, sampling="over"),
        "10 reviews": run_study("ten-reviews", AT_SIZE, sampling=10),
    }
    for features in ["stems", "brown", "pos"] if args.pos else ["stems", "brown"]:
        variants[features] = run_study(features, AT_SIZE, features=features)
    rows = [
        [f"{method}, {variant}", *format_scores(study, method)]
        for method in AT_SIZE
        for variant, study in variants.items()
    ]
    print_table("Table 4: help for the small classes", get_headings(words), rows)

    # Lasso selects as it fits, so the paper's row is that classifier with no selection before it.
    for name, classifier in {"lasso": "lasso", "svm": "paper"}.items():
        study = run_study(
            name,
            {MIG: AT_SIZE[MIG]},
            classifier=classifier,
            baselines=["majority", "none"],
            time_limit=args.limit,
        )
        finished = [cell.method for cell in study.ranked if cell.method != "majority"]
        print_comparison(f"Table 2: all n-grams, {name}", study, "majority", finished)


if __name__ == "__main__":
    main()
