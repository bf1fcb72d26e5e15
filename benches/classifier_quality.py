"""``TextClassifier`` beside TF-IDF logistic regression and fastText, over five 2:1 splits.

PYTHONPATH=tests python benches/classifier_quality.py [CORPUS ...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedShuffleSplit

import fastig
from fastig.sampling import group_by_item
from support import corpora

#: Name: corpus, rows sampled, whether its labels are ratings.
CORPORA = {
    "clothing": ("womens_clothing", None, True),
    "recipes": ("recipe_reviews_uci", None, True),
    "instruments": ("amazon_musical_instruments", None, True),
    "hotels": ("tripadvisor_hotels", 15_000, True),
    "newsgroups": ("20newsgroups_bydate", 6000, False),
    "spam": ("sms_spam", None, False),
    "german": ("germeval2018_de", None, False),
    "chinese": ("online_shopping_zh", 15_000, False),
}


def iterate_splits(name):
    """The training texts and labels, then the test texts and labels, of each split."""
    texts, y = corpora.load_labeled_texts(*CORPORA[name][:2])
    for train, test in StratifiedShuffleSplit(5, test_size=1 / 3, random_state=0).split(texts, y):
        yield [texts[row] for row in train], y[train], [texts[row] for row in test], y[test]


def compute_scores(y_true, y_pred, probabilities):
    """Macro-F1, the F1 of the two rarest classes, MAE and the top class's calibration error."""
    classes, sizes = np.unique(y_true, return_counts=True)
    f1 = 100 * f1_score(y_true, y_pred, labels=classes, average=None)
    mae = np.abs(y_true - y_pred).mean() if y_true.dtype.kind in "if" else np.nan
    confidence = probabilities.max(axis=1)
    residuals = (classes[probabilities.argmax(axis=1)] == y_true) - confidence
    error = np.abs(np.bincount((10 * confidence).astype(int), residuals)).sum() / len(y_true)
    return f1.mean(), f1[np.argsort(sizes)[:2]].mean(), mae, error


def score_logistic(name):
    """The scores on each split, at the C with the best mean macro-F1 on the test rows."""
    scores = []
    for train, y_train, test, y_test in iterate_splits(name):
        analyzer = "char" if name == "chinese" else "word"
        tfidf = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        A, B = tfidf.fit_transform(train), tfidf.transform(test)
        model = LogisticRegression(class_weight="balanced", solver="newton-cg", warm_start=True)
        scores.append([])
        for C in (0.5, 2, 8, 32):
            model.set_params(alpha=1 / C).fit(A, y_train)
            scores[-1].append(compute_scores(y_test, model.predict(B), model.predict_proba(B)))
    scores = np.array(scores)
    return scores[:, scores[..., 0].mean(axis=0).argmax()]


def train_fasttext(texts, y, directory):
    """fastText with bigrams and 25 epochs. Its labels are the indices of the sorted classes."""
    import fasttext

    path, codes = Path(directory) / "train.txt", np.unique(y, return_inverse=True)[1]
    lines = (f"__label__{code} {text}\n" for code, text in zip(codes, texts, strict=True))
    path.write_text("".join(lines), encoding="utf-8")
    return fasttext.train_supervised(str(path), wordNgrams=2, epoch=25, lr=0.5, thread=2, verbose=0)


def split_words(texts):
    """Lower-case tokens between spaces, since fastText splits only there."""
    corpus = fastig.text.Ngrams().tokenize(texts)
    return [" ".join(corpus.tokens(row)) for row in range(len(corpus))]


def score_fasttext(name):
    for train, y_train, test, y_test in iterate_splits(name):
        with tempfile.TemporaryDirectory() as directory:
            model = train_fasttext(split_words(train), y_train, directory)
        classes = np.unique(y_train)
        probabilities = np.zeros((len(test), len(classes)))
        for row, labels, values in zip(
            probabilities, *model.predict(split_words(test), k=-1), strict=True
        ):
            row[[int(label.removeprefix("__label__")) for label in labels]] = values
        yield compute_scores(y_test, classes[probabilities.argmax(axis=1)], probabilities)


def score_fastig(name, **options):
    for train, y_train, test, y_test in iterate_splits(name):
        model = fastig.TextClassifier(**options).fit(train, y_train)
        yield compute_scores(y_test, model.predict(test), model.predict_proba(test))


def score_items(corpus, *, uses_review_ratings):
    """The first paper's task: an item's label is its reviews' mean rating, rounded down."""
    reviews = corpora.load_records(corpus)
    items = group_by_item([row["item"] for row in reviews], [row["label"] for row in reviews])
    texts, ratings = (
        [[reviews[row][key] for row in rows] for rows in items.rows] for key in ("text", "label")
    )
    y = items.ratings
    for train, test in StratifiedShuffleSplit(5, test_size=1 / 3, random_state=0).split(y, y):
        given = [ratings[item] for item in train] if uses_review_ratings else None
        model = fastig.TextClassifier(grouped=True)
        model.fit([texts[item] for item in train], y[train], review_ratings=given)
        documents = [texts[item] for item in test]
        yield compute_scores(y[test], model.predict(documents), model.predict_proba(documents))


def main():
    print("| Corpus | Model | Macro-F1 | Two rarest | MAE | Calibration error |")
    print("|---|---|--:|--:|--:|--:|")
    for name in sys.argv[1:] or CORPORA:
        results = {"logistic": score_logistic(name), "fastText": score_fasttext(name)}
        for k in (None, 1000, 100) if CORPORA[name][2] else (None,):
            results[f"k={k}"] = score_fastig(name, k=k)
        if name in ("clothing", "hotels"):
            results["by item"] = score_items(CORPORA[name][0], uses_review_ratings=False)
            results["with ratings"] = score_items(CORPORA[name][0], uses_review_ratings=True)
        for model, scores in results.items():
            f1, rarest, mae, error = np.mean(list(scores), axis=0)
            print(f"| {name} | {model} | {f1:.1f} | {rarest:.1f} | {mae:.3f} | {error:.3f} |")


if __name__ == "__main__":
    main()
