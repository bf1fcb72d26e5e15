"""Scheduling of classifier fits: on fastig's workers, or on the active joblib backend."""

import bisect
import threading
from collections.abc import Hashable, Iterator
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Protocol

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend

from fastig._utils.errors import Parameter, ParameterError
from fastig._validation.parameters import resolve_thread_count
from fastig.evaluation.jobs import FitJob
from fastig.evaluation.processes import Worker
from fastig.evaluation.records import PredictionResult
from fastig.linear.solver import make_stop_check, poll_cancellation

#: A job's key and result.
type Completion = tuple[Hashable, PredictionResult]

# Jobs are queued up to this total nnz, so that the longest fits can start first.
_MAX_PENDING_NNZ = 10_000_000
_MAX_PENDING_JOBS = 1000


class Executor(Protocol):
    """Runs jobs in any order. Every submitted job is returned once, by one of the iterators."""

    def submit(self, job: FitJob) -> None:
        """Queue ``job``."""

    def poll(self) -> Iterator[Completion]:
        """The completed jobs. Blocks only while the queue is full."""

    def finish_fold(self) -> Iterator[Completion]:
        """Like `poll`, after the last job of a fold. After the last fold, it waits for all jobs."""

    def close(self) -> None:
        """Cancel the remaining jobs."""


def uses_own_workers() -> bool:
    """Whether joblib has its default backend, and not a cluster or threads."""
    return isinstance(get_active_backend()[0], LokyBackend)


def make_executor(fold_count: int, n_jobs: int | None, time_limit: float | None) -> Executor:
    """The executor for the active joblib configuration."""
    backend, configured = get_active_backend()
    n_jobs = n_jobs or configured
    if uses_own_workers():
        return _LocalExecutor(fold_count, resolve_thread_count(n_jobs), time_limit)
    if time_limit is not None:
        raise ParameterError(
            t"{Parameter('time_limit')} needs fastig's own workers, but joblib is set to "
            t"{type(backend).__name__}",
            "time_limit",
            time_limit,
        )
    return _JoblibExecutor(fold_count, n_jobs or -1)


class _JoblibExecutor:
    """Runs jobs in batches, because a backend would consume a generator from its own threads."""

    def __init__(self, fold_count: int, n_jobs: int) -> None:
        self._remaining_folds, self._n_jobs = fold_count, n_jobs
        self._pending: list[FitJob] = []

    def submit(self, job: FitJob) -> None:
        self._pending.append(job)

    def poll(self) -> Iterator[Completion]:
        if len(self._pending) >= 8 * effective_n_jobs(self._n_jobs):
            yield from self._run_batch()

    def finish_fold(self) -> Iterator[Completion]:
        self._remaining_folds -= 1
        if self._pending and not self._remaining_folds:
            yield from self._run_batch()

    def close(self) -> None:
        self._pending.clear()

    def _run_batch(self) -> Iterator[Completion]:
        batch, self._pending = sorted(self._pending, key=lambda job: -job.cost), []
        results = Parallel(self._n_jobs, batch_size=1)(delayed(FitJob.run)(job) for job in batch)
        return zip((job.key for job in batch), results, strict=True)


class _LocalExecutor:
    """Each thread takes the pending job of highest cost.

    It runs a thread-safe job itself, and sends any other to a worker process of its own.
    """

    def __init__(self, fold_count: int, thread_count: int, time_limit: float | None) -> None:
        self._remaining_folds = fold_count
        self._thread_count, self._time_limit = thread_count, time_limit
        self._pending: list[FitJob] = []
        self._completed: SimpleQueue[Completion] = SimpleQueue()
        self._outstanding_count = 0
        self._condition = threading.Condition()
        self._threads: list[threading.Thread] = []
        self._closed = threading.Event()

    def submit(self, job: FitJob) -> None:
        self._outstanding_count += 1
        if self._thread_count == 1 and job.is_thread_safe:
            self._completed.put((job.key, self._run_on_this_thread(job)))
            return
        with self._condition:
            bisect.insort(self._pending, job, key=lambda job: job.cost)
            self._condition.notify()
        if len(self._threads) < min(self._thread_count, self._outstanding_count):
            self._threads.append(threading.Thread(target=self._run_jobs, daemon=True))
            self._threads[-1].start()

    def poll(self) -> Iterator[Completion]:
        while not self._completed.empty() or self._is_full():
            yield from self._collect_next()

    def finish_fold(self) -> Iterator[Completion]:
        self._remaining_folds -= 1
        while self._outstanding_count and not self._remaining_folds:
            yield from self._collect_next()

    def close(self) -> None:
        with self._condition:
            self._closed.set()
            self._condition.notify_all()
        for thread in self._threads:
            thread.join()

    def _is_full(self) -> bool:
        with self._condition:
            count, nnz = len(self._pending), sum(job.nnz for job in self._pending)
        return count > _MAX_PENDING_JOBS or (count > self._thread_count and nnz > _MAX_PENDING_NNZ)

    def _collect_next(self) -> Iterator[Completion]:
        """At most one completion. The timeout keeps the wait interruptible on every platform."""
        with suppress(Empty):
            completion = self._completed.get(timeout=0.1)
            self._outstanding_count -= 1
            yield completion

    def _run_on_this_thread(self, job: FitJob) -> PredictionResult:
        with poll_cancellation(make_stop_check(self._time_limit, self._closed)):
            return job.run()

    def _take_job(self) -> FitJob | None:
        with self._condition:
            self._condition.wait_for(lambda: self._pending or self._closed.is_set())
            return None if self._closed.is_set() else self._pending.pop()

    def _run_jobs(self) -> None:
        with closing(Worker()) as worker:
            while (job := self._take_job()) is not None:
                try:
                    if job.is_thread_safe:
                        prediction = self._run_on_this_thread(job)
                    else:
                        prediction = worker.run(job.run, self._time_limit, self._closed)
                except BaseException as error:  # An estimator's SystemExit fails only its cell.
                    prediction = PredictionResult.from_error(error)
                self._completed.put((job.key, prediction))
