"""The benchmarks' matrices, as ``CountVectorizer`` makes them: int64 values, unsorted indices."""

import pickle
from functools import cache
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer

from support import corpora

#: Name: corpus, rows sampled, the vectorizer's options.
INPUTS = {
    "small": ("sms_spam", None, {}),
    "wide": ("20newsgroups_bydate", None, {"ngram_range": (1, 2), "min_df": 2}),
    "large": ("tripadvisor_hotels", 50_000, {"ngram_range": (1, 3), "min_df": 4}),
    "clothing": ("womens_clothing", None, {"ngram_range": (1, 3), "min_df": 2}),
    "german": ("germeval2018_de", None, {"ngram_range": (1, 2)}),
    "chinese": ("online_shopping_zh", None, {"analyzer": "char", "ngram_range": (1, 2)}),
}
_CACHE_DIRECTORY = Path(__file__).parents[1] / "target" / "bench-inputs"


def load_texts(name):
    """The texts and labels of an input."""
    return corpora.load_labeled_texts(*INPUTS[name][:2])


@cache
def load_matrix(name):
    """``X`` and ``y`` of an input. They are slow to build, so are cached on disk."""
    path = _CACHE_DIRECTORY / f"{name}.pickle"
    if not path.exists():
        documents, y = load_texts(name)
        X = CountVectorizer(**INPUTS[name][2]).fit_transform(documents)
        _CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps((X, y)))
    return pickle.loads(path.read_bytes())
