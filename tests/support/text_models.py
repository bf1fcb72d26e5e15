"""Random text models, and their margins in NumPy."""

import numpy as np
from scipy import sparse

import fastig
from fastig.prediction import TextModel

TEXTS = [
    *fastig.datasets.make_reviews(60).texts,
    "",
    "It's NOT the best. Sooo goood :) see http://example.com, 25 stars!!",
    "Die Häuser waren schön. ΟΔΟΣ İstanbul cafe\u0301 café 很好吃 👍🏽 \ud800",
    "new york, new  york,new york city, a b, s",
    "running runs " * 300,
]


def make_model(features, classes=(1, 2, 5), *, grouped=False, seed=0, **options):
    """A model of two views. ``features`` is their number or a fitted vectorizer."""
    vectorizer = None if isinstance(features, int) else features
    feature_count = features if vectorizer is None else len(vectorizer.get_feature_names_out())
    rng, class_count = np.random.default_rng(seed), len(classes)
    output_count = class_count * (1 + grouped)
    return TextModel(
        classes,
        rng.random((2, feature_count)) * (rng.random((2, feature_count)) < 0.8),
        rng.normal(size=(2, feature_count, output_count)),
        rng.normal(size=output_count) / 10,
        np.diag(1 + rng.random(class_count)) + rng.random((class_count, class_count)) / 2,
        vectorizer=vectorizer,
        grouped=grouped,
        **options,
    )


def compute_outputs(model, counts):
    logarithms = np.log1p(counts.toarray() if sparse.issparse(counts) else counts, dtype=float)
    outputs = np.tile(model.intercepts, (len(logarithms), 1))
    for scales, weights in zip(model.scales, model.weights, strict=True):
        view = logarithms * scales
        norms = np.linalg.norm(view, axis=1, keepdims=True)
        outputs += view / np.where(norms > 0, norms, 1) @ weights
    return outputs


def compute_group_margins(model, counts):
    text_count = counts.shape[0]
    mean = compute_outputs(model, counts).mean(axis=0) if text_count else model.intercepts
    first, second = np.split(mean, 2)
    return first + second / np.sqrt(max(text_count, 1))
