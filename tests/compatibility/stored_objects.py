"""The results of a stored object as JSON data, read through the public API only."""

import json

import numpy as np
from sklearn.pipeline import Pipeline

import fastig


def describe_stored_object(value, texts):
    """What ``value`` returns for ``texts``. A later version must return the same."""
    return json.loads(json.dumps(collect_results(value, texts), default=lambda a: a.tolist()))


def collect_results(value, texts):
    match value:
        case (fastig.text.Corpus() as corpus, vectorizer):
            return collect_results(vectorizer.fit(corpus), corpus)
        case fastig.text.Corpus():
            return [value.tokens(row) for row in range(len(value))]
        case fastig.text.Ngrams():
            return list_columns(value, texts)
        case fastig.Counts():
            table = value.tosparse()
            cells = [table.data, table.indices, table.indptr]
            return [value.classes, value.class_sizes, value.names, value.strata, *cells]
        case fastig.Ranking():
            vectorizer = list_columns(value.vectorizer, texts)
            return [value.indices, value.names, value.scores, value.shares, vectorizer]
        case fastig.Study():
            return [value.rows, value.means, value.selected(value.best, fold=1).features]
        case Pipeline():
            ranking = value[1].ranking_
            selected = value[:-1].transform(texts).toarray()
            return [value.predict(texts), selected, ranking.indices, ranking.scores, ranking.votes]
    raise TypeError(f"Unsupported fixture type {type(value).__name__}")


def list_columns(vectorizer, texts):
    X = vectorizer.transform(texts)
    return [vectorizer.get_feature_names_out(), np.asarray(X.data), X.indices, X.indptr]
