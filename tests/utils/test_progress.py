import sys
import threading
import time

import pytest

from fastig._utils import progress
from fastig._utils.progress import print_line, report_progress, show_progress


def render_screen(output):
    """The lines that a terminal shows, where a carriage return moves to the first column."""
    lines = []
    for line in output.split("\n"):
        visible = ""
        for text in line.split("\r"):
            visible = text + visible[len(text) :]
        lines.append(visible.rstrip())
    return lines


def test_a_bar_remains_after_its_block(capsys):
    with show_progress("results", True) as update:
        update(1, 2)
        report_progress("nested")
        update(2, 2)
    bar, last_line = render_screen(capsys.readouterr().err)
    assert bar.startswith(f"[{'#' * 30}] 2/2 results, ")
    assert "nested" not in bar
    assert last_line == ""


def test_a_status_line_is_erased_around_messages_and_after_an_error(capsys):
    thread_count = threading.active_count()
    with pytest.raises(KeyboardInterrupt), show_progress("Ranking", True):  # noqa: PT012
        report_progress("selected 5 of 9")
        print_line("A note")
        report_progress("selected 6 of 9")
        raise KeyboardInterrupt
    output = capsys.readouterr().err
    assert "s (selected 5 of 9)" in output
    assert render_screen(output) == ["A note", ""]
    assert threading.active_count() <= thread_count


@pytest.mark.timeout(10)
def test_the_elapsed_time_is_redrawn_without_updates(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_REDRAW_INTERVAL_SECONDS", 0.001)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with show_progress("Reading"):
        while not (output := capsys.readouterr().err):
            time.sleep(0.001)
    assert output.startswith("\rReading, ")


def test_nothing_is_drawn_without_a_terminal(capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    with show_progress("results") as update:
        update(1, 2)
        report_progress("nested")
    assert capsys.readouterr() == ("", "")
