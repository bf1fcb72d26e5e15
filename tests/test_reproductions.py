"""The examples run, and the Reuters one reproduces the published figures."""

import gzip
import json
from importlib import import_module
from pathlib import Path

import pytest

from fastig.datasets import make_reviews
from support import corpora

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_reuters_figures_match_the_published_ones(monkeypatch):
    data_directory = corpora.get_path("reuters21578_modapte.jsonl.gz").parent
    monkeypatch.syspath_prepend(EXAMPLES)
    example = import_module("reuters_table")

    study = example.run_modapte_study(data_directory, n_jobs=None)

    assert study.values("majority", "support").sum() == 2787
    assert list(example.PUBLISHED) == ["CHI", "GI", "DFS", "IG"]
    for method, published in example.PUBLISHED.items():
        actual = [study.values(method, metric)[0] for metric in ("accuracy", "macro_f1")]
        assert actual == pytest.approx(published, abs=0.015), method


@pytest.mark.filterwarnings("ignore::UserWarning")  # The corpus is too small for some settings.
def test_the_skewed_ratings_example_prints_every_table(monkeypatch, tmp_path, capsys):
    reviews = make_reviews(600)
    with gzip.open(tmp_path / "tiny.jsonl.gz", "wt", encoding="utf-8") as file:
        for row, (text, rating) in enumerate(zip(reviews.texts, reviews.ratings, strict=True)):
            print(json.dumps({"text": text, "label": int(rating), "item": row}), file=file)
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr("sys.argv", ["example", str(tmp_path), "tiny", str(tmp_path / "results")])
    example = import_module("skewed_ratings")
    # A quota above the vocabulary's size would leave no feature to only one subtask.
    monkeypatch.setattr(example, "BY_VOTES", {"Keep>1": example.BY_VOTES["Keep>1"]})

    example.main()

    titles = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Table")]
    assert [title[6] for title in titles] == list("236789422")
