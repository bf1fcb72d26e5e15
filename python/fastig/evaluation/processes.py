"""Worker processes for other libraries' estimators, which later studies reuse.

Such a fit cannot be interrupted and may use a process-wide random state, so threads do not suffice.
Each worker has its own loky executor, so that a timeout or a crash affects only one fit.
"""

import os
import signal
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, wait
from contextlib import closing, suppress
from typing import Any

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

from fastig.linear.solver import make_stop_check
from fastig.models.classifiers import fit_classifier

_IDLE_TIMEOUT = 300
_SINGLE_THREAD_ENV = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}

# By process id, because a forked child cannot use its parent's workers.
_idle_executors: dict[int, list[Any]] = defaultdict(list)


def run_in_subprocess[Result](task: Callable[[], Result], time_limit: float | None) -> Result:
    """The result of ``task``, from a process of its own."""
    with closing(Worker()) as worker:
        return worker.run(task, time_limit)


class Worker:
    """One process for one thread. It starts with the first task, and restarts if it dies."""

    def __init__(self) -> None:
        self._executor: Any = None

    def run[Result](
        self,
        task: Callable[[], Result],
        time_limit: float | None,
        closed: threading.Event | None = None,
    ) -> Result:
        """The result of ``task``. Exceeding ``time_limit`` or setting ``closed`` kills it."""
        if self._executor is None:
            with suppress(IndexError):
                self._executor = _idle_executors[os.getpid()].pop()
        # Exclude start-up from time_limit, and replace a process that died while idle.
        with suppress(BrokenExecutor):
            self._run(os.getpid, make_stop_check(None, closed))
        return self._run(task, make_stop_check(time_limit, closed))

    def close(self) -> None:
        """Keep the process for the next study."""
        if self._executor is not None:
            _idle_executors[os.getpid()].append(self._executor)
            self._executor = None

    def _run[Result](self, task: Callable[[], Result], check_stop: Callable[[], None]) -> Result:
        self._executor = self._executor or ProcessPoolExecutor(
            1,
            timeout=_IDLE_TIMEOUT,
            initializer=_initialize_worker,
            initargs=(os.getpid(),),
            env=_SINGLE_THREAD_ENV,
        )
        try:
            future = self._executor.submit(task)
            # Poll, because a blocking wait cannot be interrupted on every platform.
            while not wait([future], 0.05).done:
                check_stop()
            if isinstance(error := future.exception(), BrokenExecutor):
                raise error
        except BaseException:
            executor, self._executor = self._executor, None
            executor.shutdown(kill_workers=True)
            raise
        return future.result()  # type: ignore[no-any-return]


def _initialize_worker(parent: int) -> None:
    # The parent handles SIGINT. A warm-up fit keeps import time out of the cells' timings.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Elsewhere an orphan keeps its parent's id.
        threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()
    # OneVsRestClassifier would repeat this for each fit in which a rare label has no training row.
    warnings.filterwarnings("ignore", "Label .* is present in all training examples", UserWarning)
    fit_classifier("ovo", np.eye(2), [0, 1])


def _exit_with_parent(parent: int) -> None:
    """Exit when ``parent`` does: a killed study cannot stop its fits, which may run for hours."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
