"""The one way to spread jobs over processes: a local pool, or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from decode_lite.base.errors import UsageError

Job = TypeVar("Job")
Done = TypeVar("Done")
CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class JobFailed:
    """A job raised, or its process died. That says nothing about the work that it was to judge."""

    error: str


def default_workers() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(
    function: Callable[[Job], Done],
    jobs: Iterable[Job],
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Job, Done | JobFailed]]:
    """Each job with its result, as they finish. Close the generator to stop the rest.

    Jobs are drawn only as workers come free, so memory stays flat. A job must carry all that it
    needs, since a cluster's workers share no files with us. It runs in a process's main thread.
    """
    if workers is not None and workers < 1:
        raise UsageError(f"--jobs is {workers}; it must be 1 or more.")
    if scheduler:
        return _on_cluster(function, jobs, workers, scheduler)
    return _on_pool(function, jobs, workers or default_workers())


def _on_pool(
    function: Callable[[Job], Done], jobs: Iterable[Job], workers: int
) -> Generator[tuple[Job, Done | JobFailed]]:
    # A pool of one for each worker: a process that dies then takes no other job with it.
    waiting, idle = iter(jobs), list[_Worker]()
    running: dict[Future[Done | JobFailed], tuple[Job, _Worker]] = {}
    try:
        while True:
            for job in islice(waiting, workers - len(running)):
                worker = idle.pop() if idle else _Worker()
                running[worker.start(function, job)] = (job, worker)
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, worker = running.pop(future)
                idle.append(worker)
                yield job, worker.result(future)
    finally:
        for worker in [*idle, *(worker for _, worker in running.values())]:
            worker.stop()


class _Worker:
    """One worker process, which is replaced if it dies and ends when its parent does."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def start(self, function: Callable[[Job], Done], job: Job) -> Future[Done | JobFailed]:
        if self._pool is None:
            context = multiprocessing.get_context("spawn")  # Forking a program's threads is unsafe.
            self._lifeline = context.Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(1, context, _follow_parent, self._lifeline[:1])
        return self._pool.submit(_attempt, function, job)

    def result(self, future: Future[Done | JobFailed]) -> Done | JobFailed:
        try:
            return future.result()
        except BrokenProcessPool:
            self.stop()
            return JobFailed("its process died")

    def stop(self) -> None:
        if self._pool is not None:
            self._lifeline[1].close()
            self._pool.shutdown()
            self._pool = None


def _follow_parent(lifeline: Any) -> None:
    """When the parent closes the pipe or dies, interrupt the job so that it cleans up."""

    def watch() -> None:
        lifeline.poll(None)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        threading.Event().wait(5)
        os._exit(1)

    def interrupt(number: int, frame: object) -> None:
        if _is_busy.is_set():
            raise KeyboardInterrupt
        os._exit(0)

    os.setsid()  # Ctrl-C is for the parent, which then stops us once.
    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=watch, daemon=True).start()


_is_busy = threading.Event()


def _attempt(function: Callable[[Job], Done], job: Job) -> Done | JobFailed:
    _is_busy.set()
    try:
        return function(job)
    except KeyboardInterrupt:
        os._exit(1)
    except BaseException as error:
        return JobFailed(f"{type(error).__name__}: {error}")
    finally:
        _is_busy.clear()


def _on_cluster(
    function: Callable[[Job], Done], jobs: Iterable[Job], workers: int | None, scheduler: str
) -> Generator[tuple[Job, Done | JobFailed]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask. Install it with `uv sync --extra dask`."
        ) from None
    with ExitStack() as stack:
        try:
            client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
            stack.enter_context(client)
            client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"--scheduler {scheduler} has no Dask scheduler with a worker ({error}). Start one."
            ) from None
        waiting, finishing = iter(jobs), as_completed(loop=client.loop, raise_errors=False)
        running: dict[Any, Job] = {}
        while True:
            room = workers or 2 * max(1, sum(client.nthreads().values()))
            for job in islice(waiting, max(0, room - len(running))):
                # Dask itself sends a lost worker's jobs to the others.
                future = client.submit(_in_own_process, _OpaqueJob(function, job), pure=False)
                running[future] = job
                finishing.add(future)
            if not running:
                return
            future = next(finishing)
            try:
                result = future.result()
            except Exception as error:
                result = JobFailed(f"{type(error).__name__}: {error}")
            yield running.pop(future), result


class _OpaqueJob:
    """Keeps Dask from looking inside a job for tasks of its own."""

    def __init__(self, function: Callable[[Any], Any], job: Any) -> None:
        self.function, self.job = function, job


_of_this_thread = threading.local()


def _in_own_process(sealed: _OpaqueJob) -> Any:
    """Dask runs jobs in threads. Each thread gets a process, so that jobs run as on the pool."""
    multiprocessing.current_process()._config["daemon"] = False  # type: ignore[attr-defined]
    worker = vars(_of_this_thread).setdefault("worker", _Worker())
    return worker.result(worker.start(sealed.function, sealed.job))
