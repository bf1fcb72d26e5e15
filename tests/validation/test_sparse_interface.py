"""Sparse outputs follow scikit-learn's setting, and SciPy 2 has nothing to warn about."""

import numpy as np
import pandas as pd
import pytest
import scipy
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fastig
from fastig.text import Ngrams
from support.matrices import make_spmatrix

TEXTS, LABELS = ["good food", "good tea", "bad food", "bad tea"] * 5, [1, 1, 0, 0] * 5
COUNTS = np.array([[2, 0, 1], [1, 0, 0], [0, 3, 1], [0, 1, 0]])


@pytest.fixture(params=["spmatrix", "sparray"])
def expected_class(request):
    is_matrix = request.param == "spmatrix" and scipy.__version__.startswith("1.")
    with sklearn.config_context(sparse_interface=request.param):
        yield sparse.csr_matrix if is_matrix else sparse.csr_array


def test_vectorizers_and_pipelines_follow_the_setting(expected_class):
    pipeline = make_pipeline(fastig.NgramVectorizer(), fastig.Selector(k=2), LinearSVC())
    assert pipeline.fit(TEXTS, LABELS).predict(TEXTS).tolist() == LABELS
    outputs = [
        Ngrams().fit_transform(TEXTS),
        fastig.NgramVectorizer().fit_transform(TEXTS),
        fastig.rank(TEXTS, LABELS, k=2).vectorizer.transform(TEXTS),
        pipeline[:-1].transform(TEXTS),
    ]
    assert {type(output) for output in outputs} == {expected_class}


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
def test_a_selector_accepts_both_interfaces(layout, expected_class):
    X, X_array = make_spmatrix(COUNTS, layout), getattr(sparse, f"{layout}_array")(COUNTS)
    selector = fastig.Selector(k=2).fit(X, LABELS[:4])
    assert type(selector.transform(X)) is expected_class
    assert type(selector.transform(X_array)) is sparse.csr_array
    assert_array_equal(selector.transform(X).toarray(), COUNTS[:, :2])


@pytest.mark.usefixtures("expected_class")
def test_every_method_works_with_either_setting():
    reviews = fastig.datasets.make_reviews(100)
    for method in fastig.METHODS:
        assert len(fastig.rank(reviews.texts, reviews.ratings, method, k=3, n_jobs=1)) == 3


@pytest.mark.usefixtures("expected_class")
@pytest.mark.parametrize("classifier", fastig.models.CLASSIFIERS)
def test_a_study_and_its_pipeline_work_with_either_setting(classifier):
    reviews = fastig.datasets.make_reviews(100)
    options = {"k": 10, "cv": "2:1", "classifier": classifier, "n_jobs": 1}
    study = fastig.compare(reviews.texts, reviews.ratings > 3, "mig", **options)
    assert len(study.pipeline().predict(reviews.texts)) == 100


def test_a_sparse_frame_is_read_without_a_warning():
    frame = pd.DataFrame(COUNTS).astype(pd.SparseDtype(int, 0))
    assert_array_equal(fastig.score(frame, LABELS[:4]), fastig.score(COUNTS, LABELS[:4]))


def test_a_saved_spmatrix_is_read_without_a_warning(tmp_path):
    sparse.save_npz(tmp_path / "X.npz", make_spmatrix(COUNTS, "csr"))
    np.save(tmp_path / "y.npy", LABELS[:4])
    dataset = fastig.io.read(tmp_path / "X.npz", label=str(tmp_path / "y.npy"))
    assert_array_equal(dataset.matrix.toarray(), COUNTS)
