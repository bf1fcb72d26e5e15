"""Interleaved timing against baselines, and the summary tables of a run."""

import gc
import statistics
import time
from collections import defaultdict

#: Rows of each printed table, by its title.
TABLES = defaultdict(list)


def time_interleaved(benchmark, candidate, baselines, *, rounds=9, time_budget=6.0):
    """Return the median seconds of ``candidate`` (key "fastig") and of each of ``baselines``.

    The calls alternate, so that system noise affects all equally and none runs on a cache that
    it warmed itself. A baseline is skipped once it has used ``time_budget`` seconds.
    """
    times = defaultdict(list)

    def time_call(name, call):
        start = time.perf_counter()
        result = call()
        times[name].append(time.perf_counter() - start)
        if times[name][-1] > 0.02:
            time.sleep(0.15)  # BLAS's threads spin-wait on a core that the next call needs.
        return result

    def time_baselines():
        for name, call in baselines.items():
            if sum(times[name]) < time_budget:
                time_call(name, call)
        gc.collect(0)

    benchmark.pedantic(lambda: time_call("fastig", candidate), setup=time_baselines, rounds=rounds)
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    benchmark.extra_info.update(medians)
    return medians


def report_row(title, row):
    """Add ``row``, a dict from heading to text, to the table of that title."""
    TABLES[title].append(row)


def format_duration(seconds):
    """Format ``seconds`` in s or ms."""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def format_ratio(value, target=None, *, at_most=False):
    """Format a ratio, marked if it misses ``target``. A miss never fails the run."""
    missed = target is not None and (value > target if at_most else value < target)
    return f"{value:.{2 if value < 3 else 1}f}x" + (f" (misses {target}x)" if missed else "")
