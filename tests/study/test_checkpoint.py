"""Study files: resuming, fingerprints, version 1, damage and failed writes."""

import json
import os
import pickle
import threading
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.svm import LinearSVC

import fastig
from fastig.evaluation import checkpoint, split_half

VERSION_1 = Path(__file__).parents[1] / "compatibility" / "0.1.0" / "study.jsonl"


@pytest.fixture(scope="module")
def saved_text(study, tmp_path_factory):
    study.save(path := tmp_path_factory.mktemp("study") / "study.jsonl")
    return path.read_text()


def test_version_1_has_no_chance_corrected_stability(tmp_path):
    study = fastig.Study.load(VERSION_1)
    study.save(tmp_path / "study.jsonl")
    for loaded in (study, fastig.Study.load(tmp_path / "study.jsonl")):
        tanimoto, *corrected = loaded.stability(loaded.best)
        assert 0 < tanimoto < 1
        assert corrected == [None, None]
        assert "Stability is omitted" in repr(loaded.decide())
        assert loaded.corrected_score < loaded.mean(loaded.best, "macro_f1")


def test_stability_is_measured_once_and_only_when_needed(X, y, tmp_path, monkeypatch):
    calls, measure = [], split_half.measure_stabilities
    monkeypatch.setattr(
        split_half, "measure_stabilities", lambda *args: calls.extend(args[1]) or measure(*args)
    )
    options = {"methods": "mig", "k": 9, "cv": 2, "classifier": "naive-bayes"}
    study = fastig.compare(X, y, **options)
    study.summary()
    study.decide(weights={"quality": 1})
    assert not calls
    expected = pickle.loads(pickle.dumps(study)).stability("mig")
    assert expected.nogueira.value > 0
    for _ in range(2):
        resumed = fastig.compare(X, y, output=tmp_path / "study.jsonl", **options)
        loaded = fastig.Study.load(tmp_path / "study.jsonl")
        assert study.stability("mig") == resumed.stability("mig") == expected
        assert loaded.stability("mig") == expected
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        ((0, "version"), 3),
        ((0, "layout"), []),
        ((0, "layout", "truth", 0), 99),
        ((0, "layout", "truth"), [0, 1]),
        ((0, "layout", "tests", 0, 0), -1),
        ((0, "layout", "tests", 0, 0), 2**70),
        ((0, "layout", "tests"), []),
        ((0, "layout", "classes"), [1]),
        ((0, "layout", "blocks"), [0]),
        ((0, "layout", "cells", 2), ["mig"]),
        ((0, "layout", "mean_train_size"), "many"),
        ((-2, "fold"), 3),
        ((-2, "cell", 0), "unknown"),
        ((-2, "trial", "predicted"), [0]),
        ((-2, "trial", "predicted"), None),
        ((-2, "trial", "predicted", 0), 99),
        ((-2, "trial", "predicted", 0), 0.5),
        ((-2, "trial", "train_time"), None),
        ((-2, "selected"), {}),
        ((-2, "selected", "features", 0), []),
        ((-1, "stability", 0, "nogueira"), [0.5]),
        ((-1,), 7),
    ],
    ids=str,
)
def test_a_corrupt_file_is_rejected_at_load(saved_text, tmp_path, keys, value):
    records = [json.loads(line) for line in saved_text.splitlines()]
    records[1:-1] = sorted(records[1:-1], key=lambda record: record["cell"][1] or 0)
    reduce(getitem, keys[:-1], records)[keys[-1]] = value
    (path := tmp_path / "damaged.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    with pytest.raises(ValueError, match=r"damaged.jsonl is not a study .* \(line \d+: "):
        fastig.Study.load(path)


def test_a_truncated_file_is_rejected_or_reports_its_missing_results(saved_text, tmp_path):
    (path := tmp_path / "study.jsonl").write_text(saved_text[:200])
    with pytest.raises(ValueError, match="line 1"):
        fastig.Study.load(path)
    path.write_text(saved_text[: len(saved_text) * 3 // 4])
    assert "results are missing" in fastig.Study.load(path).summary()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_failed_append_names_the_path():
    with pytest.raises(OSError, match="/dev/full"):
        checkpoint.append_record("/dev/full", {})


def make_power_selector(power):
    return SelectKBest(lambda X, y: X.sum(axis=0) ** power)


@pytest.mark.parametrize(
    ("changes", "part"),
    [
        (lambda X, y: {"X": X * 2}, "data"),
        (lambda X, y: {"y": y[::-1]}, "data"),
        (lambda X, y: {"k": 6}, "settings"),
        (lambda X, y: {"random_state": 1}, "settings"),
        (lambda X, y: {"methods": make_power_selector(2)}, "settings"),
        (lambda X, y: {"classifier": {"svm": "svm-unweighted"}}, "settings"),
    ],
)
def test_a_file_of_another_study_is_rejected(X, y, tmp_path, changes, part):
    path = tmp_path / "study.jsonl"
    options = {"X": X, "y": y, "methods": make_power_selector(1), "k": 5, "cv": 2, "output": path}
    first, written = fastig.compare(**options), path.read_bytes()
    with pytest.raises(ValueError, match=f"made from other {part}"):
        fastig.compare(**options | changes(X, y))
    assert path.read_bytes() == written
    assert fastig.compare(**options, n_jobs=1).rows == first.rows  # The timings are equal too.


@pytest.mark.parametrize(
    "content", ["my notes\n", "[1]", json.dumps({"format": "fastig study", "version": 3})]
)
def test_an_invalid_output_file_is_not_overwritten(X, y, tmp_path, content):
    (path := tmp_path / "notes").write_text(content)
    with pytest.raises(ValueError, match="not a study that this fastig can read"):
        fastig.compare(X, y, output=path)
    assert path.read_text() == content


def test_a_copy_of_a_study_can_be_resumed(X, y, tmp_path):
    path, options = tmp_path / "study.jsonl", {"methods": "mig", "k": 5, "cv": 2}
    first = fastig.compare(X, y, **options)
    first.save(path)
    for copy in (fastig.Study.load(path), pickle.loads(pickle.dumps(first))):
        copy.save(path)
        assert fastig.compare(X, y, output=path, **options).rows == first.rows


def test_a_study_is_saved_with_the_settings_that_it_ran_with(X, y, tmp_path):
    powers = [1]
    options = {"methods": SelectKBest(lambda X, y: X.sum(axis=0) ** powers[0]), "k": 5, "cv": 2}
    study = fastig.compare(X, y, **options)
    powers[0] = 2
    study.save(path := tmp_path / "study.jsonl")
    with pytest.raises(ValueError, match="made from other settings"):
        fastig.compare(X, y, output=path, **options)


def test_fingerprints_are_computed_only_when_results_are_stored(reviews, tmp_path, monkeypatch):
    calls, compute = [], checkpoint.compute_fingerprint
    monkeypatch.setattr(checkpoint, "compute_fingerprint", lambda v: calls.append(v) or compute(v))
    selector, path = fastig.Selector("chi2"), tmp_path / "study.jsonl"
    options = {"X": reviews.texts, "y": reviews.ratings, "k": 5, "cv": "2:1"}
    study = fastig.compare(methods={"a": selector}, **options)
    assert not calls
    selector.set_params(method="df")
    study.save(path)
    pickle.dumps(study)
    assert len(calls) == 2
    with pytest.raises(fastig.ParameterError, match="made from other settings"):
        fastig.compare(methods={"a": selector}, output=path, **options)
    assert fastig.compare(methods={"a": "chi2"}, output=path, **options).rows == study.rows


@pytest.mark.parametrize("changed", ["matrix", "labels", "stop words", "classifier"])
def test_an_argument_changed_before_saving_does_not_resume(reviews, X, y, tmp_path, changed):
    stop_words, classifier = ["the"], LinearSVC()
    options = {"X": X.copy(), "y": y.copy(), "methods": "mig", "k": 5, "cv": "2:1", "n_jobs": 1}
    if changed == "stop words":
        options |= {"X": reviews.texts, "vectorizer": fastig.NgramVectorizer(stop_words=stop_words)}
    elif changed == "classifier":
        options["classifier"] = classifier
    study = fastig.compare(**options)
    stop_words.append("and")
    classifier.C = 0.5
    if changed == "matrix":
        options["X"].data[0] += 1
    elif changed == "labels":
        options["y"] *= 2
    study.save(path := tmp_path / "study.jsonl")
    with pytest.raises(ValueError, match="made from other"):
        fastig.compare(**options, output=path)


def test_settings_that_cannot_be_compared_are_never_resumed(X, y, tmp_path):
    lock, path = threading.Lock(), tmp_path / "study.jsonl"
    method = SelectKBest(lambda X, y: X.sum(axis=0) + lock.locked())
    assert fastig.compare(X, y, method, k=5, cv=2, output=path).selections
    with pytest.raises(ValueError, match="cannot be resumed: the settings"):
        fastig.compare(X, y, method, k=5, cv=2, output=path)


def test_save_and_pickle_round_trip(study, tmp_path):
    study.save(tmp_path / "study.jsonl")
    for loaded in (fastig.Study.load(tmp_path / "study.jsonl"), pickle.loads(pickle.dumps(study))):
        assert (loaded.rows, repr(loaded)) == (study.rows, repr(study))
        assert loaded.decide().rows == study.decide().rows
        with pytest.raises(ValueError, match="has no data"):
            loaded.pipeline()
