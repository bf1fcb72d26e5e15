"""``NgramVectorizer`` in scikit-learn's meta-estimators, and with threads and processes."""

import pickle
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted

from fastig.models.vectorizer import NgramVectorizer

# Only the order of the words distinguishes the classes.
TEXTS = ["good not bad", "bad not good"] * 6
LABELS = [1, 0] * 6
LARGE_INPUT_SETUP = """
from fastig.text import Ngrams
texts = [f"a{row % 97} b{row % 89} c{row % 83} " * 20 for row in range(5000)]
ngrams = Ngrams(ngram_range=(1, 3), n_jobs=2)
"""


def run_in_subprocess(*code):
    script = "".join(map(textwrap.dedent, code))
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert process.returncode == 0, process.stderr.decode()
    return process.stdout.decode().strip()


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_mixin_order,
    ],
)
def test_sklearn_estimator_checks_pass(check):
    check("NgramVectorizer", NgramVectorizer())


def test_grid_search_tunes_ngram_range():
    pipeline = make_pipeline(NgramVectorizer(), LinearSVC())
    search = GridSearchCV(pipeline, {"ngramvectorizer__ngram_range": [(1, 1), (1, 2)]}, cv=2)
    assert search.fit(TEXTS, LABELS).cv_results_["mean_test_score"].tolist() == [0.5, 1]
    assert pickle.loads(pickle.dumps(search)).predict(TEXTS).tolist() == LABELS


def test_column_transformer_reports_feature_names():
    columns = make_column_transformer((NgramVectorizer(), "text"), verbose_feature_names_out=False)
    columns.fit(pd.DataFrame({"text": TEXTS}))
    assert columns.get_feature_names_out().tolist() == ["bad", "good", "not"]


def test_fitted_state_follows_sklearn_conventions():
    vectorizer = NgramVectorizer()
    for call in check_is_fitted, lambda unfitted: unfitted.transform(TEXTS):
        with pytest.raises(NotFittedError):
            call(vectorizer)
    assert vectorizer.fit(TEXTS).vocabulary_ == {"bad": 0, "good": 1, "not": 2}
    assert not hasattr(clone(vectorizer), "vocabulary_")
    assert clone(vectorizer.restrict([2, 0])).transform(["not not bad"]).data.tolist() == [2, 1]


def test_threads_share_a_vectorizer():
    vectorizer = NgramVectorizer(ngram_range=(1, 3))
    expected = vectorizer.fit_transform(TEXTS * 2000)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(vectorizer.transform, [TEXTS * 2000] * 8))
    assert [(result != expected).nnz for result in results] == [0] * 8


def test_ngrams_imports_no_optional_library():
    code = """
        import sys
        ngrams.fit_transform(texts[:9])
        print({"sklearn", "pandas", "spacy"} & set(sys.modules))
    """
    assert run_in_subprocess(LARGE_INPUT_SETUP, code) == "set()"


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_forked_child_can_count_after_a_parallel_call():
    code = """
        import os
        before = ngrams.fit_transform(texts)
        if os.fork() == 0:
            os._exit((ngrams.fit_transform(texts) != before).nnz > 0)
        print(os.wait()[1])
    """
    assert run_in_subprocess(LARGE_INPUT_SETUP, code) == "0"
