"""Predictions and explanations equal those of a NumPy oracle."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax

import fastig
from fastig.prediction import TextModel
from fastig.text import Ngrams
from support.text_models import TEXTS, compute_group_margins, compute_outputs, make_model

COUNTS = np.random.default_rng(0).poisson(0.4, (50, 20)) * (np.arange(50) > 0)[:, None]


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-12, strict=True)


@pytest.fixture(scope="module")
def vectorizer():
    return Ngrams(ngram_range=(1, 2)).fit(TEXTS[::2])


def test_constructor_keeps_its_arrays():
    rng = np.random.default_rng(0)
    arrays = {
        "scales": rng.random((3, 7), np.float32),
        "weights": np.asfortranarray(rng.random((3, 7, 2), np.float32)),
        "intercepts": rng.random(2),
        "gains": rng.random((2, 2)),
    }
    model = TextModel(["b", "a"], **arrays)
    assert (model.classes_.tolist(), model.feature_names_) == (["b", "a"], None)
    for name, expected in arrays.items():
        assert_array_equal(getattr(model, name), expected, strict=True)
        assert expected.flags.writeable
        assert not getattr(model, name).flags.writeable


def split_entries(counts):
    """A CSR matrix with unsorted, duplicate indices."""
    doubled = sparse.csr_array(np.hstack([counts - counts // 2, counts // 2]))
    indices = doubled.indices % counts.shape[1]
    return sparse.csr_array((doubled.data, indices, doubled.indptr), shape=counts.shape)


@pytest.mark.parametrize(
    "convert",
    [
        *(np.asarray, np.asfortranarray, np.ndarray.tolist, np.float32, pd.DataFrame),
        *(sparse.csr_array, sparse.csc_array, sparse.coo_array, split_entries),
        lambda counts: split_entries(counts.T).T,
    ],
)
def test_matrix_predictions_equal_the_oracle(convert):
    model, X = make_model(20), convert(COUNTS)
    margins = compute_outputs(model, COUNTS)
    assert_close(model.decision_function(X), margins)
    assert_array_equal(model.decision_function(X), model.decision_function(COUNTS))
    assert_close(model.predict_proba(X), softmax(margins, axis=1))
    expected = model.classes_[np.argmax(softmax(margins, axis=1) @ model.gains, axis=1)]
    assert_array_equal(model.predict(X), expected)
    assert len(set(expected)) == 3


def test_first_class_wins_a_tie_and_large_margins_do_not_overflow():
    model = TextModel([3, 2, 1], [[1]], [[[0, 0, 0]]], [0, 1e4, 1e4], np.eye(3))
    assert model.predict_proba([[0.5]]).tolist() == [[0, 0.5, 0.5]]
    assert model.predict([[0.5]]).tolist() == [2]


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 3), (3, 4)])
@pytest.mark.parametrize(
    "options",
    [
        *(
            {"tokenizer": tokenizer} | extra
            for tokenizer in ("words", "reviews", "sklearn", r"[^,.]{1,9}", "pretokenized")
            for extra in (
                {},
                {"stop_words": ["the", "It's", "and"], "stem": "porter"},
                {"stop_words": ["the", "and"], "cross_boundaries": True, "lowercase": False},
            )
        ),
        {"stop_words": "english", "stem": "german", "binary": True},
        {"analyzer": "char"},
        {"analyzer": "char_wb"},
        {"analyzer": "char_wb", "tokenizer": "sklearn", "lowercase": False},
        {"tokenizer": str.split},
        {"tokenizer": re.compile(r"\w+")},
        {"pos": lambda tokens: [str(len(token)) for token in tokens]},
        {"brown_clusters": 5},
    ],
)
def test_text_margins_equal_the_oracle_on_transformed_texts(options, ngram_range, tmp_path):
    is_pretokenized = options.get("tokenizer") == "pretokenized"
    texts = [re.findall(r"\w+ y\w+|\w+|\.", text) for text in TEXTS] if is_pretokenized else TEXTS
    vectorizer = Ngrams(ngram_range=ngram_range, **options).fit(texts[30:])
    model = make_model(vectorizer)
    expected = compute_outputs(model, vectorizer.transform(texts))
    assert_close(model.decision_function(texts), expected)
    assert_close(np.vstack([model.decision_function([text]) for text in texts]), expected)
    if isinstance(vectorizer.tokenizer, str) and not {"pos", "brown_clusters"} & options.keys():
        model.save(tmp_path / "model.fastig")
        loaded = fastig.load_model(tmp_path / "model.fastig")
        assert_array_equal(loaded.decision_function(texts), model.decision_function(texts))
        assert_array_equal(loaded.feature_names_, vectorizer.get_feature_names_out())


@pytest.mark.parametrize("convert", [tuple, iter, pd.Series, lambda x: np.array(x, dtype=object)])
@pytest.mark.parametrize("text_count", [0, 20])
def test_texts_in_any_container(vectorizer, convert, text_count):
    model, texts = make_model(vectorizer), TEXTS[:text_count]
    expected = compute_outputs(model, vectorizer.transform(texts))
    assert_close(model.decision_function(convert(texts)), expected)
    assert model.predict(convert(texts)).shape == (text_count,)


def test_texts_corpus_and_counts_give_equal_margins_with_any_thread_count(vectorizer):
    texts = TEXTS * 20
    expected = make_model(vectorizer, n_jobs=1).decision_function(texts)
    for X in (texts, vectorizer.tokenize(texts), vectorizer.transform(texts)):
        assert_array_equal(make_model(vectorizer, n_jobs=3).decision_function(X), expected)


def test_margins_are_unchanged_when_the_token_cache_overflows(vectorizer):
    model = make_model(vectorizer, n_jobs=1)
    texts = [f"{' '.join(f'w{row}x{i}' for i in range(2000))} {TEXTS[row]}" for row in range(60)]
    assert_close(
        model.decision_function(texts), compute_outputs(model, vectorizer.transform(texts))
    )


def test_threads_share_a_model(vectorizer):
    model = make_model(vectorizer)
    with ThreadPoolExecutor(4) as executor:
        rows = list(executor.map(lambda text: model.decision_function([text]), TEXTS * 5))
    assert_array_equal(np.vstack(rows), model.decision_function(TEXTS * 5))


@pytest.mark.parametrize("class_count", [1, 7, 8, 9, 20])
def test_margins_for_class_counts_around_the_vector_width(class_count):
    model = make_model(20, range(class_count))
    assert model.weights.shape == (2, 20, class_count)
    assert_close(model.decision_function(COUNTS), compute_outputs(model, COUNTS))


def test_grouped_margins_equal_the_oracle(vectorizer):
    model = make_model(vectorizer, grouped=True)
    documents = [TEXTS[:7], [], TEXTS[7:8], [""], TEXTS[8:]]
    matrices = list(map(vectorizer.transform, documents))
    expected = np.array([compute_group_margins(model, matrix) for matrix in matrices])
    for X in (documents, iter(documents), matrices, documents[:2] + matrices[2:]):
        assert_close(model.decision_function(X), expected)
    without_vectorizer = make_model(matrices[0].shape[1], grouped=True)
    assert_close(without_vectorizer.decision_function(matrices), expected)
    assert without_vectorizer.predict_proba([]).shape == model.predict_proba([]).shape == (0, 3)


def test_pickle_and_refit_keep_the_predictions():
    vectorizer = Ngrams(stem="english").fit(TEXTS)
    model = make_model(vectorizer)
    expected, names = model.predict_proba(TEXTS), vectorizer.get_feature_names_out()
    vectorizer.fit(["other words"])
    content = pickle.dumps(model)
    assert set(re.findall(rb"fastig\.[a-z_.]+", content)) == {b"fastig.prediction", b"fastig.text"}
    for restored in (model, pickle.loads(content)):
        assert_array_equal(restored.predict_proba(TEXTS), expected)
        assert_array_equal(restored.feature_names_, names)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"classes": [1, 1]}, "distinct labels"),
        ({"scales": [1, 1]}, r"scales must have shape \(n_views"),
        ({"scales": [[1, -1]]}, "must not be negative"),
        ({"weights": np.full((1, 2, 2), 1e300)}, "weights contains NaN or infinity"),
        ({"gains": np.eye(3)}, r"gains must have shape \(2, 2\)"),
        ({"grouped": True}, r"intercepts must have shape \(4,\)"),
        ({"vectorizer": Ngrams()}, "not fitted"),
        ({"vectorizer": Ngrams(vocabulary=["a"])}, "has 1 columns"),
        ({"vectorizer": Ngrams(vocabulary=["a", "b"], grouped=True)}, "ungrouped"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    valid = {"classes": [1, 2], "scales": [[1, 1]], "weights": np.ones((1, 2, 2))}
    with pytest.raises((TypeError, ValueError), match=message):
        TextModel(**valid | {"intercepts": [0, 0], "gains": np.eye(2)} | arguments)


def make_out_of_range_matrix(container):
    matrix = container(np.eye(2))
    matrix.indices[1] = 7
    return matrix


@pytest.mark.parametrize(
    ("grouped", "X", "message"),
    [
        (False, "good", "not the single string"),
        (False, ["good", None], "Row 1 holds None"),
        (False, [["good"]], "grouped=True"),
        (False, np.ones((1, 3)), "X has 3 features, but the model is expecting 2"),
        (False, [[1, -1]], "Negative values"),
        (False, [[1, np.nan]], "NaN"),
        (False, sparse.csr_array(([1e308, 1e308], [0, 0], [0, 2]), shape=(1, 2)), "infinity"),
        (False, make_out_of_range_matrix(sparse.csr_array), "column index 7"),
        (False, make_out_of_range_matrix(sparse.csc_array), "row index 7"),
        (True, ["good"], "where a list of texts belongs"),
        (True, np.ones((3, 2)), "list of documents"),
    ],
)
def test_invalid_input_is_rejected(grouped, X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make_model(Ngrams(vocabulary=["bad", "good"]), grouped=grouped).predict(X)


def test_model_without_vectorizer_rejects_texts():
    with pytest.raises(TypeError, match="no vectorizer"):
        make_model(2).predict(["good"])


@pytest.mark.parametrize("label", [None, 1, 5])
@pytest.mark.parametrize("document", [TEXTS[0], "", TEXTS[:5], []], ids=range(4))
def test_contributions_equal_the_margins_of_single_weights(vectorizer, document, label):
    grouped = isinstance(document, list)
    model = make_model(vectorizer, grouped=grouped)
    explanation = model.explain(document, label)
    assert explanation.label == (label or model.predict([document])[0])
    index = model.classes_.tolist().index(explanation.label)
    assert explanation.margin == model.decision_function([document])[0, index]
    assert explanation.probability == model.predict_proba([document])[0, index]
    assert_close(explanation.intercept + explanation.contributions.sum(), explanation.margin)
    assert np.all(np.diff(np.abs(explanation.contributions)) <= 0)

    counts = vectorizer.transform(document if grouped else [document])
    totals = zip(model.feature_names_, counts.toarray().sum(axis=0), strict=True)
    actual = dict(zip(explanation.names, explanation.counts, strict=True))
    assert actual == {name: count for name, count in totals if count}
    assert_array_equal(model.explain(counts, label).contributions, explanation.contributions)
    for column, value in zip(explanation.indices[:5], explanation.contributions, strict=False):
        weights = model.weights * (np.arange(counts.shape[1]) == column)[:, None]
        arrays = (model.scales, weights, 0 * model.intercepts, model.gains)
        single = TextModel(model.classes_, *arrays, grouped=grouped)
        oracle = compute_group_margins if grouped else compute_outputs
        assert_close(value, oracle(single, counts).ravel()[index])


def test_explanation_prints_escaped_text_and_sums_the_omitted_features():
    text = "\x1b[2J \u202eabc " + " ".join(map(str, range(13)))
    vectorizer = Ngrams(tokenizer=r"\S+").fit([text, "a b c"])
    model = make_model(vectorizer, ["\x07x", "y"])
    printed = str(model.explain(text, "\x07x"))
    assert all(line.isprintable() for line in printed.split("\n"))
    assert all(escaped in printed for escaped in (r"\x07x", r"\x1b[2j", r"\u202eabc"))
    explanation = pickle.loads(pickle.dumps(model.explain(text + " a b c")))
    lines = str(explanation).split("\n")
    assert lines[-2].endswith("(3 more)")
    total = sum(float(line.split()[0]) for line in lines[2:])
    assert total == pytest.approx(explanation.margin, abs=17 * 0.0005)


def test_explain_rejects_an_unknown_label_and_several_rows():
    with pytest.raises(fastig.ParameterError, match=r"one of \[1, 2, 5\], not 3"):
        make_model(20).explain(COUNTS[1], 3)
    with pytest.raises(ValueError, match="1 row, not 50"):
        make_model(20).explain(COUNTS)
