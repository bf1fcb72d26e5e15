"""Copies of a row are never on both sides of a split that fastig makes."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

import fastig
from fastig._validation.labels import encode_labels
from fastig.splitting.block_folds import assign_folds
from fastig.splitting.duplicates import find_row_copies, find_text_copies

OPTIONS = {"methods": "mig", "k": 100, "classifier": "naive-bayes", "n_jobs": 1}
WORDS = fastig.NgramVectorizer()


def make_texts(count, seed=0):
    words = np.random.default_rng(seed).integers(2000, size=(count, 12))
    return [" ".join(f"w{word}" for word in row) for row in words]


def make_labels(count):
    return np.random.default_rng(1).permutation(count) % 2


@pytest.mark.parametrize("as_matrix", [False, True])
@pytest.mark.parametrize("splitting", [{"cv": 5}, {"cv": "2:1"}, {"cv": 2, "repeats": 2}], ids=str)
def test_doubled_rows_with_shuffled_labels_score_chance(as_matrix, splitting):
    texts = make_texts(400)
    texts += [text.upper().replace(" ", ",  ") + "!" for text in texts]
    X = WORDS.fit_transform(texts) if as_matrix else texts
    options = OPTIONS | splitting | ({} if as_matrix else {"vectorizer": WORDS})
    study = fastig.compare(X, np.tile(make_labels(400), 2), **options)
    assert max(mean["accuracy"] for mean in study.means) < 0.58
    assert len({split.test.tobytes() for split in study._experiment.splits}) == study.n_folds
    for train, test in study._experiment.splits:
        assert not set(train % 400) & set(test % 400)


def test_copies_ignore_case_spacing_and_punctuation_only():
    texts = [
        "Très bon café, vraiment",
        "TRE\u0300S  BON «CAFÉ»… vraiment",
        "Tres bon cafe, vraiment",
    ]
    texts += ["", "", "Great!", "Great!", "!" * 40, "!" * 40, "किताब अच्छी है", "कातिब अच्छी है"]
    codes = find_text_copies(texts)
    assert codes[0] == codes[1]
    assert len(set(codes[1:])) == len(texts) - 1


def test_short_rows_of_a_matrix_are_independent():
    texts = make_texts(100) + ["", "great", "great product"] * 20
    assert find_row_copies(sparse.csr_array(WORDS.fit_transform(texts))) is None


@pytest.mark.parametrize("nnz", [2, 3])
def test_equal_short_rows_of_rare_columns_are_copies(nnz):
    columns = np.random.default_rng(0).permutation(2000)[: 300 * nnz]
    rows = sparse.csr_array((np.ones(len(columns)), (np.arange(300).repeat(nnz), columns)))
    assert find_row_copies(sparse.vstack([rows, rows])).tolist() == [*range(300)] * 2


@pytest.mark.parametrize(("column_count", "level_count"), [(1, 2), (10, 2), (6, 4), (3, 10)])
def test_rows_that_are_equal_by_chance_keep_the_folds_of_sklearn(column_count, level_count):
    X = np.random.default_rng(0).integers(level_count, size=(600, column_count))
    y = make_labels(600)
    study = fastig.compare(X, y, **OPTIONS | {"k": 1})
    expected = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    assert [s.test.tolist() for s in study._experiment.splits] == [t.tolist() for _, t in expected]


def test_groups_without_copies_keep_the_folds_of_sklearn():
    texts, y, groups = make_texts(200), make_labels(200), np.arange(200) // 3
    study = fastig.compare(texts, y, groups=groups, vectorizer=WORDS, **OPTIONS)
    expected = StratifiedGroupKFold(5, shuffle=True, random_state=0).split(y, y, groups)
    assert [s.test.tolist() for s in study._experiment.splits] == [t.tolist() for _, t in expected]


@pytest.mark.parametrize("unit", ["review", "item"])
def test_copies_link_their_items(unit):
    items, y = np.arange(400) // 2, np.tile(np.repeat(make_labels(100), 2), 2)
    texts = make_texts(400)
    texts[200::2] = texts[:200:2]
    study = fastig.compare(texts, y, groups=items, unit=unit, vectorizer=WORDS, **OPTIONS)
    owners = items if unit == "review" else np.arange(200)
    for train, test in study._experiment.splits:
        assert not set(owners[train] % 100) & set(owners[test] % 100)


@pytest.mark.parametrize("unit", ["review", "item"])
def test_a_phrase_that_links_all_items_is_dropped_from_training(unit):
    texts, items = make_texts(300), np.arange(300) // 3
    texts[::3] = ["posted from my telephone"] * 100
    y = make_labels(100)[items]
    options = OPTIONS | {"methods": "df", "k": 5}
    study = fastig.compare(texts, y, groups=items, unit=unit, vectorizer=WORDS, **options)
    for fold in range(5):
        assert "telephone" not in study.selected("df", fold).features
    assert np.ptp(study.values("df", "support").sum(axis=1)) <= 6
    assert not any("copy" in sentence for sentence in study.verdict)


def test_the_verdict_counts_the_copies_in_a_given_split(tmp_path):
    texts, y = make_texts(100), make_labels(100)
    texts[93:] = texts[:7]
    options = OPTIONS | {"vectorizer": WORDS}
    study = fastig.compare(texts, y, cv=[(range(70), range(70, 100))], **options)
    study.save(tmp_path / "study.jsonl")
    assert "7 test rows have a copy" in fastig.Study.load(tmp_path / "study.jsonl").summary()
    assert "14 test rows have a copy" in fastig.compare(texts, y, cv=KFold(2), **options).summary()


def test_a_class_with_too_few_distinct_rows_is_named():
    texts = make_texts(50) + make_texts(2, seed=1) * 10
    with pytest.raises(ValueError, match=r"class 'rare' has 2 distinct row\(s\), fewer than the 5"):
        fastig.compare(texts, ["common"] * 50 + ["rare"] * 20)


@pytest.mark.parametrize("block_count", [2_000, 150_000])
def test_folds_of_blocks_are_balanced(block_count):
    rng = np.random.default_rng(0)
    labels = rng.choice(4, 200_000, p=[0.7, 0.2, 0.09, 0.01]).astype(np.uint32)
    blocks = rng.integers(block_count, size=len(labels))
    blocks[:20_000] = 0
    blocks = np.unique(blocks, return_inverse=True)[1]
    folds = assign_folds(labels, blocks, 5, np.random.RandomState(0))
    assert len(np.unique(blocks * 5 + folds)) == blocks.max() + 1
    fractions = np.bincount(folds * 4 + labels).reshape(5, 4) / np.bincount(labels)
    assert fractions == pytest.approx(0.2, abs=0.005)


def test_long_labels_take_memory_linear_in_their_text():
    texts = ["x" * 20_000, *make_texts(2000)]
    tracemalloc.start()
    try:
        labels = encode_labels(texts, "groups")
        decoded = labels.classes[labels.codes]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert decoded.tolist() == texts
    assert peak < 10 * sum(map(len, texts))


def test_long_labels_work_as_classes_groups_and_strata():
    texts, codes = make_texts(60), make_labels(60)
    y = ["a" * 100 + str(code) for code in codes]
    strata = ["b" * 100 + str(row % 2) for row in range(60)]
    study = fastig.compare(texts, y, groups=texts, strata=strata, vectorizer=WORDS, **OPTIONS)
    assert set(study.pipeline().predict(texts)) == set(y)
