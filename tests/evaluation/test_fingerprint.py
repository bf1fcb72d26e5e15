import os
import subprocess
import sys

import pytest

from fastig.evaluation.fingerprint import compute_fingerprint

IMPORTS = """
import dataclasses, functools, re, types, typing
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.svm import LinearSVC
import fastig
"""
SCORE = """
@dataclasses.dataclass
class Score:
    column: int
    def __call__(self, X): return X[self.column]
"""
# Each source defines ``it``, whose value depends on the digit that replaces the question mark.
SOURCES = {
    "class": "class M(BaseEstimator):\n def fit(self): return super().fit(?)\nit = M()",
    "base": "class A:\n @property\n def c(self): return ?\nclass B(A): pass\nit = B()",
    "state": SCORE + "it = SelectKBest(Score(?))",
    "method": SCORE + "it = Score(?).__call__",
    "annotated": "class A:\n c: NotYetDefined = ?\n def f(self, x: A): pass\nit = A()",
    "named tuple": "class A(typing.NamedTuple):\n c: int = ?\n def f(self): pass\nit = A()",
    "undefined": "@dataclasses.dataclass\nclass A:\n c: NotYetDefined = ?\nit = A()",
    "alias": "type C = list[?]\n@dataclasses.dataclass\nclass A:\n c: C\nit = A(1)",
    "generic": "class A[T]:\n def f(self, x: T): return ?\nit = A()",
    "keyword": "def it(*, c=?): return c",
    "global": "C = ?\ndef inner(): return [C for _ in 'a'], it\ndef it(): return inner()",
    "closure": "def make(c): return lambda: c\ninner = make(?)\nit = make(inner)",
    "cached": "@functools.cache\ndef it(): return ?",
    "partial": "it = functools.partial(chi2, y=np.log, z=len, c=?)",
    "module": "config = types.ModuleType('config')\nconfig.c = ?\ndef it(): return config.c",
    "generator": "it = LinearSVC(random_state=np.random.RandomState(?))",
    "seeded": "it = np.random.default_rng(?)",
    "fitted": "it = FrozenEstimator(DummyClassifier().fit([[0]], [?]))",
    "frame": "it = pd.DataFrame({'a': [0] * 500 + [?] + [0] * 500})",
    "words": "it = fastig.NgramVectorizer(stop_words={'a', 'b', 'c', '?'}), re.compile('a')",
    "selector": "it = fastig.Selector(fastig.Forward(pool=2?)) | fastig.Selector('chi2')",
}


def compute_digest(source, digit=0):
    namespace = {"__name__": "__main__"}
    exec(IMPORTS + source.replace("?", str(digit)), namespace)
    return compute_fingerprint(namespace["it"])


@pytest.mark.parametrize("name", SOURCES)
def test_an_edit_changes_the_fingerprint(name):
    first, again, edited = (compute_digest(SOURCES[name], digit) for digit in (0, 0, 1))
    assert None not in (first, edited)
    assert first == again != edited


def test_fingerprint_is_equal_in_another_process():
    program = "import runpy, sys; t = runpy.run_path(sys.argv[1]); "
    program += "import fastig; fastig.__version__; "  # which is loaded on first use
    program += "print(*map(t['compute_digest'], t['SOURCES'].values()))"
    output = subprocess.check_output(
        [sys.executable, "-c", program, __file__], env=os.environ | {"PYTHONHASHSEED": "1"}
    )
    assert output.decode().split() == list(map(compute_digest, SOURCES.values()))


@pytest.mark.parametrize(
    "source",
    ["it = (row for row in 'ab')", "def it(): return globals()['c']", "def it(): import my_scores"],
)
def test_unreadable_objects_have_no_fingerprint(source):
    assert compute_digest(source) is None


def test_n_jobs_does_not_affect_the_fingerprint():
    source = "it = fastig.Selector(n_jobs=?)"
    assert compute_digest(source, 1) == compute_digest(source, 2) is not None


def test_unversioned_code_is_hashed_and_lazy_imports_have_no_fingerprint(tmp_path):
    (directory := tmp_path / "site-packages").mkdir()

    def compute_digest(code):
        (directory / "mine.py").write_text(code)
        script = "import mine, fastig.evaluation.fingerprint as f; "
        script += "print(f.compute_fingerprint(mine.score))"
        return subprocess.check_output([sys.executable, "-Bc", f"{prelude}; {script}"])

    prelude = f"import sys; sys.path.append({str(directory)!r})"
    assert compute_digest("def score(): return 1") != compute_digest("def score(): return -1")
    for body in ("from .random import K", "importlib.import_module('mine')"):
        exec(f"import importlib\ndef score(): {body}", namespace := {"__name__": "__main__"})
        assert compute_fingerprint(namespace["score"]) is None
