"""Files and pickles that a released version wrote load with the same results."""

import gzip
import io
import json
import pickle
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy import stats
from sklearn.base import clone

import fastig
from compatibility.stored_objects import describe_stored_object

FIXTURE_DIRECTORY = Path(__file__).parent / "0.1.0"
MANIFEST = json.loads(gzip.decompress((FIXTURE_DIRECTORY / "expected.json.gz").read_bytes()))

# The pickles also hold scikit-learn's own estimators, from the version that wrote them.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def load_fixture(name):
    path = FIXTURE_DIRECTORY / name
    if name.endswith(".pickle.gz"):
        return pickle.loads(gzip.decompress(path.read_bytes()))
    return (fastig.Counts if name.endswith(".counts") else fastig.Study).load(path)


@pytest.mark.parametrize("name", MANIFEST["expected"])
def test_fixture_gives_the_released_results(name):
    actual = describe_stored_object(load_fixture(name), MANIFEST["probe_texts"])
    assert actual == MANIFEST["expected"][name]


@pytest.mark.parametrize("name", MANIFEST["expected"])
def test_fixture_gives_the_released_results_after_pickling_again(name):
    restored = pickle.loads(pickle.dumps(load_fixture(name)))
    assert describe_stored_object(restored, MANIFEST["probe_texts"]) == MANIFEST["expected"][name]


def list_pickled_names(value):
    """The import paths of the fastig classes and functions that a pickle of ``value`` names."""
    paths = set()

    class RecordingUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            paths.add(f"{module}.{name}")
            return super().find_class(module, name)

    RecordingUnpickler(io.BytesIO(pickle.dumps(value))).load()
    return {path for path in paths if path.startswith("fastig")}


def list_public_names():
    modules = [fastig, fastig.evaluation, fastig.models, fastig.text]
    return {f"{module.__name__}.{name}" for module in modules for name in module.__all__}


@pytest.mark.parametrize("name", MANIFEST["expected"])
def test_a_new_pickle_names_only_public_objects(name):
    assert set() < list_pickled_names(load_fixture(name)) <= list_public_names()


def test_the_records_of_a_study_pickle_under_public_names():
    reviews = fastig.datasets.make_reviews(200)
    study = fastig.compare(reviews.texts, reviews.ratings, "mig", k=9, cv=2, n_jobs=1)
    records = [study.decide(), study.selected("mig"), study.score_stability("mig")]
    records += [study.t_test("mig", "none"), study.mcnemar("mig", "none")]
    expected = {f"fastig.evaluation.{name}" for name in fastig.evaluation.__all__}
    assert list_pickled_names(records) == expected | {"fastig.Study", "fastig.mcdm.Decision"}
    assert repr(pickle.loads(pickle.dumps(records))) == repr(records)


@pytest.mark.parametrize(
    ("module", "name", "expected"),
    [
        ("choice", "Choice", fastig.evaluation.Choice),
        ("mcdm", "Decision", fastig.mcdm.Decision),
        ("outcomes", "Selected", fastig.evaluation.SelectedFeatures),
        ("results", "ScoreStability", fastig.evaluation.ScoreStability),
        ("results", "Stability", fastig.evaluation.Stability),
        ("significance", "McNemar", fastig.evaluation.McNemar),
        ("significance", "TTest", fastig.evaluation.TTest),
        ("stability", "Estimate", fastig.evaluation.Estimate),
    ],
)
def test_the_released_paths_of_study_records_resolve(module, name, expected):
    assert (
        pickle.Unpickler(io.BytesIO()).find_class(f"fastig.evaluation.{module}", name) is expected
    )


def test_methods_and_strategies_pickle_under_public_names():
    objects = [*fastig.METHODS.values(), *fastig.STRATEGIES.values(), fastig.score]
    assert list_pickled_names(objects) <= list_public_names()
    assert pickle.loads(pickle.dumps(objects)) == objects


@pytest.mark.parametrize(
    "name",
    ["mig", "neighbor", "random", "ratio", "strata", "cmim", "forward", "lasso", "svm", "binary"],
)
def test_a_stored_selector_still_follows_a_lower_k(name):
    selector = load_fixture(f"pipeline-{name}.pickle.gz")[1]
    expected = selector.ranking_.indices[:5].tolist()
    assert selector.set_params(k=5).ranking_.indices.tolist() == expected


def test_a_stored_one_sided_binary_selector_keeps_its_scores():
    vectorizer, selector = load_fixture("pipeline-binary.pickle.gz")[:2]
    stored = selector.ranking_
    assert selector.scores_[stored.indices].tolist() == stored.scores.tolist()
    refitted = clone(selector).fit(vectorizer.transform(MANIFEST["texts"]), MANIFEST["ratings"])
    assert refitted.ranking_.indices.tolist() == stored.indices.tolist()


def load_released_instance(module, name, **attributes):
    """Unpickle an instance as 0.1.0 wrote it: by its module of then, with plain attributes."""
    state = pickle.dumps(attributes, protocol=2).removesuffix(pickle.STOP)
    instance = pickle.GLOBAL + f"{module}\n{name}\n".encode() + pickle.EMPTY_TUPLE + pickle.NEWOBJ
    return pickle.loads(instance + state + pickle.BUILD + pickle.STOP)


def test_a_stored_binary_ranking_keeps_its_p_values():
    current = fastig.rank(MANIFEST["texts"], MANIFEST["ratings"], "chi2", k=9, strategy="binary")
    fields = ("indices", "scores", "names", "votes", "method")
    ranking = load_released_instance(
        "fastig.selection.ranking",
        "Ranking",
        **{name: getattr(current, name) for name in fields},
        _counts=current.counts,
        _test=SimpleNamespace(factor=1.0, dof=1),
    )
    actual = pickle.loads(pickle.dumps(ranking)).top(5).log_p_values
    assert actual == pytest.approx(stats.chi2.logsf(current.scores[:5], 1))


def test_stored_sources_are_counted(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,stars\ngood,5\nbad,1\nfine,5\nnone,\n")
    module, options = "fastig.streaming.sources", {"label": "stars", "text": "text", "group": None}
    files = load_released_instance(
        module, "Files", paths=[str(path)], notes=[], index_base=None, _options=options
    )
    rows = [(["good", "bad", "fine"], [5, 1, 5])]
    batches = load_released_instance(module, "Batches", _batches=rows, _is_spent=False)
    for source in (files, batches):
        assert fastig.count(source).class_sizes.tolist() == [1, 2]
    assert files.notes
    assert list_pickled_names([files, files.notes, batches]) == {"fastig.Files", "fastig.Batches"}


def test_the_rows_and_the_verdict_of_a_study_pickle_as_plain_data():
    X, y = [[1, 0], [0, 1]] * 10, [0, 1] * 10
    with pytest.warns(UserWarning, match="failed"):
        study = fastig.compare(X, y, ["mig", lambda counts: 1 / 0], k=1, cv=2, n_jobs=1)
    assert not list_pickled_names([study.rows, study.verdict])


@pytest.mark.parametrize("name", ["study.jsonl", "study.pickle.gz", None])
def test_a_released_study_is_not_resumed(tmp_path, name):
    path = tmp_path / "study.jsonl"
    if name is None:
        shutil.copy(FIXTURE_DIRECTORY / path.name, path)
    else:
        load_fixture(name).save(path)
    content = path.read_bytes()
    with pytest.raises(ValueError, match=r"0\.1\.0, whose splits differ.*Choose another output"):
        fastig.compare(MANIFEST["texts"], MANIFEST["ratings"], "mig", k=10, cv=3, output=path)
    assert path.read_bytes() == content


def test_a_pickle_from_a_later_version_is_rejected():
    state = fastig.Selector().__getstate__() | {"fastig_pickle_version": 99}
    with pytest.raises(ValueError, match="pickle version 99"):
        fastig.Selector().__setstate__(state)
