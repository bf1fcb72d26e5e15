"""Micro- and macro-F1 of four scores on Reuters, compared with the published figures."""

from collections import Counter
from pathlib import Path
from typing import Any

from common import make_argument_parser, print_table, read_corpus

import fastig

METHODS = {
    "CHI": fastig.Selector("chi2", aggregate="avg"),
    "GI": "gini",
    "DFS": "dfs",
    "IG": "ig",
}
PUBLISHED = {
    "CHI": (0.8590, 0.6426),
    "GI": (0.8633, 0.6591),
    "DFS": (0.8579, 0.6493),
    "IG": (0.8586, 0.6492),
}
STEM_VECTORIZER = fastig.NgramVectorizer(tokenizer="[a-z]{2,}", stop_words="sklearn", stem="porter")


def load_top_ten_topics(data_directory: Path) -> list[dict[str, Any]]:
    """A row for each story and each of its topics that is among the ten largest."""
    stories = read_corpus(data_directory, "reuters21578_modapte")
    sizes = Counter(topic for story in stories for topic in story["labels"])
    largest = dict(sizes.most_common(10))
    return [
        {"text": story["text"], "label": topic, "split": story["split"], "story": index}
        for index, story in enumerate(stories)
        for topic in story["labels"]
        if topic in largest
    ]


def run_modapte_study(data_directory: Path, n_jobs: int | None) -> fastig.Study:
    rows = load_top_ten_topics(data_directory)
    train, test = (
        [index for index, row in enumerate(rows) if row["split"] == split]
        for split in ("train", "test")
    )
    return fastig.compare(
        [row["text"] for row in rows],
        [row["label"] for row in rows],
        METHODS,
        k=500,
        vectorizer=STEM_VECTORIZER,
        classifier="ovo",
        cv=[(train, test)],
        n_jobs=n_jobs,
    )


def main() -> None:
    args = make_argument_parser(__doc__).parse_args()
    study = run_modapte_study(args.data_directory, args.jobs)
    rows = []
    for method, (micro, macro) in PUBLISHED.items():
        # With one label per row, micro-F1 is accuracy.
        actual = [study.values(method, metric)[0] for metric in ("accuracy", "macro_f1")]
        rows.append([method, *(f"{f1:.4f}" for f1 in (actual[0], micro, actual[1], macro))])
    print(study)
    print_table("Reuters", ["Method", "Micro-F1", "Published", "Macro-F1", "Published"], rows)


if __name__ == "__main__":
    main()
