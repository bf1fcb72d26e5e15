"""The progress display: one status line on standard error, for terminals and notebooks."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, RLock, Thread
from time import monotonic

#: A callback that takes the completed count and the total count.
type Progress = Callable[[int, int], object]

_BAR_WIDTH = 30
_REDRAW_INTERVAL_SECONDS = 1.0


class _StatusLine:
    """A line that is overwritten in place. Notebooks support carriage returns, but no escapes."""

    def __init__(self, description: str) -> None:
        self.description = description
        #: The progress of a nested computation.
        self.detail = ""
        self.counts: tuple[int, int] | None = None
        self._start_time, self._drawn_width = monotonic(), 0

    def update_counts(self, completed: int, total: int) -> None:
        self.counts, self.detail = (completed, total), ""
        self.draw_text()

    def draw_text(self) -> None:
        with _lock:
            text = self.description
            if self.counts is not None:
                completed, total = self.counts
                bar = "#" * (_BAR_WIDTH * completed // total)
                text = f"[{bar:{_BAR_WIDTH}}] {completed}/{total} {text}"
            text += f", {monotonic() - self._start_time:.0f} s {self.detail}"
            # A carriage return cannot overwrite a line that has wrapped.
            text = text.rstrip()[: shutil.get_terminal_size().columns - 1]
            print(f"\r{text:{self._drawn_width}}", end="", file=sys.stderr, flush=True)
            self._drawn_width = len(text)

    def erase_text(self) -> None:
        with _lock:
            print(f"\r{'':{self._drawn_width}}\r", end="", file=sys.stderr, flush=True)
            self._drawn_width = 0

    def redraw_until(self, stop_event: Event) -> None:
        while not stop_event.wait(_REDRAW_INTERVAL_SECONDS):
            self.draw_text()


_lock = RLock()
_active_lines: list[_StatusLine] = []


def _is_interactive() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


@contextmanager
def show_progress(description: str, progress: bool | Progress | None = None) -> Iterator[Progress]:
    """Show ``description`` and the elapsed time while the block runs.

    Calling the yielded callback adds a bar, with ``description`` as its unit. ``progress=None``
    draws only in terminals and notebooks, and a callable receives the counts instead.
    """
    if callable(progress):
        yield progress
        return
    if not (_is_interactive() if progress is None else progress):
        yield lambda completed, total: None
        return
    line, stop_event = _StatusLine(description), Event()
    timer = Thread(target=line.redraw_until, args=[stop_event], daemon=True)
    _active_lines.append(line)
    timer.start()
    try:
        yield line.update_counts
    finally:
        stop_event.set()
        with _lock:
            _active_lines.remove(line)
        timer.join()
        if line.counts is None:
            line.erase_text()
        else:
            print(file=sys.stderr)


def report_progress(detail: str) -> None:
    """Show ``detail`` in the status line. Without one, print it in a terminal or a notebook."""
    with _lock:
        if _active_lines:
            _active_lines[-1].detail = f"({detail})"
            _active_lines[-1].draw_text()
        elif _is_interactive():
            print_line(detail)


def print_line(text: str) -> None:
    """Print ``text`` on standard error, without corrupting the status line."""
    with _lock:
        if _active_lines:
            _active_lines[-1].erase_text()
        print(text, file=sys.stderr)
