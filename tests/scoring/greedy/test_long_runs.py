"""Progress and Ctrl-C. Uninterrupted, each selection would take far longer than its test."""

import logging
import sys

import pytest

import fastig
from fastig.scoring import greedy_methods
from support import matrices
from support.interrupts import assert_interrupted

METHODS = {name: (name, 20_000) for name in ("mrmr", "jmi", "cmim")}
METHODS["forward"] = (fastig.Forward(pool=6000), 6000)
for_each_method = pytest.mark.parametrize("name", METHODS)


@pytest.fixture(scope="module")
def labeled_matrix():
    return matrices.make_large()


class StopSelection(Exception):
    pass


@for_each_method
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_sigint_interrupts_selection(labeled_matrix, name, n_jobs):
    method, k = METHODS[name]
    with assert_interrupted("select_forward" if name == "forward" else "select_by_information"):
        fastig.rank(*labeled_matrix, method, k=k, n_jobs=n_jobs)
    assert len(fastig.rank(*labeled_matrix, method, k=2, n_jobs=n_jobs)) == 2


@for_each_method
@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_is_logged_and_shown_on_a_terminal(
    labeled_matrix, name, is_terminal, monkeypatch, caplog, capsys
):
    method, k = METHODS[name]

    def stop_at_second_record(record):
        if caplog.records:
            raise StopSelection
        return True

    monkeypatch.setattr(greedy_methods, "_SECONDS_BETWEEN_REPORTS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(logging.getLogger("fastig"), "filters", [stop_at_second_record])
    with caplog.at_level(logging.INFO, "fastig"), pytest.raises(StopSelection):
        fastig.rank(*labeled_matrix, method, k=k, n_jobs=1)
    (message,) = caplog.messages
    assert message.startswith(f"{name}: selected ")
    assert message.endswith(f" of {k:,} features")
    assert capsys.readouterr() == ("", f"{message}\n" if is_terminal else "")
