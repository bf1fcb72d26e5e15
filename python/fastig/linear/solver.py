"""Calls of the core's linear solvers."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastig import _core
from fastig.linear.problems import Problems

type Objective = Literal["squared-hinge", "crammer-singer", "l1-logistic"]

#: The core solves this many problems in one pass over the matrix.
_LANE_COUNT = 8
#: The weights that one call of the core returns, per thread.
_MAX_WEIGHTS = 2**21

_check_cancelled: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)


class SolverOptions(NamedTuple):
    """See ``SolverOptions`` in the core. The bindings read these attributes by name."""

    objective: Objective
    tolerance: float
    c: float = 1.0
    fit_intercept: bool = True
    #: Whether values become log(1 + x), in rows of unit length.
    scales_rows: bool = False
    #: A factor for each column's log(1 + x).
    column_scales: NDArray[np.float32] | None = None
    seed: int = 0


class Solution(NamedTuple):
    """The weights of each problem by column, its intercept, and whether all converged."""

    weights: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    converged: bool


def solve_problems(problems: Problems, options: SolverOptions, threads: int) -> Solution:
    """Fit one linear model per problem. The result does not depend on ``threads``."""
    count = len(problems.positives)
    weights, intercepts = np.empty((count, problems.rows.shape[1])), np.empty(count)
    all_converged = True
    for index, fit in enumerate(_iterate_fits(problems, options, threads)):
        weights[index], intercepts[index], converged = fit
        all_converged &= converged
    return Solution(weights, intercepts, all_converged)


def find_largest_weights(
    problems: Problems, options: SolverOptions, threads: int
) -> tuple[NDArray[np.float64], bool]:
    """Each column's largest absolute weight in any problem, and whether all converged."""
    largest, all_converged = np.zeros(problems.rows.shape[1]), True
    for weights, _, converged in _iterate_fits(problems, options, threads):
        np.maximum(largest, np.abs(weights, out=weights), out=largest)
        all_converged &= converged
    return largest, all_converged


def _iterate_fits(
    problems: Problems, options: SolverOptions, threads: int
) -> Iterator[tuple[NDArray[np.float64], float, bool]]:
    """Each problem's weights, intercept and convergence, solved in chunks to bound memory."""
    count, column_count = len(problems.positives), max(problems.rows.shape[1], 1)
    chunk_size = threads * _LANE_COUNT * max(_MAX_WEIGHTS // (_LANE_COUNT * column_count), 1)
    if options.objective == "crammer-singer":
        chunk_size = count
    for start in range(0, count, chunk_size):
        chunk = problems.take(slice(start, start + chunk_size))
        yield from _core.fit_linear(chunk, options, threads, _check_cancelled.get())


@contextmanager
def poll_cancellation(check: Callable[[], None]) -> Iterator[None]:
    """Make this thread's solvers call ``check`` every 50 ms. It stops them by raising."""
    with _check_cancelled.set(check):
        yield


def make_stop_check(
    time_limit: float | None, closed: threading.Event | None = None
) -> Callable[[], None]:
    """A function that raises ``time_limit`` seconds from now, or once ``closed`` is set."""
    deadline = time.monotonic() + (time_limit or math.inf)

    def check_stop() -> None:
        if closed is not None and closed.is_set():
            raise RuntimeError("The fit was cancelled")
        if time.monotonic() > deadline:
            raise TimeoutError(f"the fit exceeded time_limit={time_limit} s")

    return check_stop
