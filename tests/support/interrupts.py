"""Ctrl-C during a call of the extension module."""

import signal
import sys
import threading
import time
from contextlib import contextmanager

import pytest

# Both are CPU time, which other processes' load does not stretch.
SIGNAL_DELAY_SECONDS = 0.1
MAX_LATENCY_SECONDS = 1.0


@contextmanager
def assert_interrupted(function_name):
    """Send SIGINT while the block is in the native ``function_name``, which must raise promptly.

    Python raises a pending ``KeyboardInterrupt`` after any call returns, so catching one proves
    nothing: the call itself must raise it, within ``MAX_LATENCY_SECONDS``. The signal comes from
    a Python thread, which runs only if the call releases the GIL.
    """
    event_times, finished = {}, threading.Event()

    def record_event(frame, event, function):
        if event.startswith("c_") and function.__name__ == function_name:
            event_times[event] = time.process_time()

    def send_signal():
        while not finished.wait(0.005):
            if time.process_time() - event_times.get("c_call", float("inf")) > SIGNAL_DELAY_SECONDS:
                event_times["signal"] = time.process_time()
                signal.raise_signal(signal.SIGINT)
                return

    def raise_interrupt(*_):
        # A late signal must not end the test session.
        if not finished.is_set():
            raise KeyboardInterrupt

    sender = threading.Thread(target=send_signal)
    previous_handler = signal.signal(signal.SIGINT, raise_interrupt)
    previous_profiler = sys.getprofile()
    sender.start()
    sys.setprofile(record_event)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        finished.set()
        sys.setprofile(previous_profiler)
        sender.join()
        signal.signal(signal.SIGINT, previous_handler)
    assert "c_exception" in event_times, f"{function_name} ignored SIGINT until it returned"
    latency = event_times["c_exception"] - event_times["signal"]
    assert latency < MAX_LATENCY_SECONDS, f"{function_name} ran {latency:.1f} s after SIGINT"
