"""Rank four scores on quality and stability, on Reuters and on 20 Newsgroups."""

from common import make_argument_parser, print_table, read_corpus
from reuters_table import METHODS, STEM_VECTORIZER, load_top_ten_topics

import fastig


def main() -> None:
    args = make_argument_parser(__doc__).parse_args()
    reuters = load_top_ten_topics(args.data_directory)
    corpora = {
        # The rows of one story share their text, so they must stay in one fold.
        "Reuters": (reuters, [row["story"] for row in reuters]),
        "20 Newsgroups": (read_corpus(args.data_directory, "20newsgroups_bydate"), None),
    }
    for name, (rows, groups) in corpora.items():
        study = fastig.compare(
            [row["text"] for row in rows],
            [row["label"] for row in rows],
            METHODS,
            k=500,
            vectorizer=STEM_VECTORIZER,
            groups=groups,
            n_jobs=args.jobs,
        )
        # Without time, the ranks do not depend on the machine or its load.
        choice = study.decide(weights={"quality": 3, "stability": 1})
        heading, *ranks = choice.table()
        print(f"\n{study}")
        print_table(f"{name}. {choice.headline()}", heading, ranks)


if __name__ == "__main__":
    main()
