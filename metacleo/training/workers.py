"""Threads that share the table, each on one core."""

import os
import signal
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from multiprocessing import current_process
from threading import Event
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from metacleo.autologging import without_autologging
from metacleo.runtime.predictor import allowed_cores

_IDLE_SECONDS = 30
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_native_thread() -> AbstractContextManager:
    """Our threads fill the cores, so the libraries' own would only compete with them."""
    return _native_pools().limit(limits=1)


def _one_openmp_thread() -> None:
    _native_pools().limit(limits=1, user_api="openmp")  # this limit holds per thread


@cache
def _processes(count: int, owner: int) -> ProcessPoolExecutor:
    """They start when first used, and stay a while for the next fit of the process `owner`."""
    return ProcessPoolExecutor(
        count,
        timeout=_IDLE_SECONDS,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env=dict.fromkeys(_THREAD_LIMITS, "1"),
    )


class Workers(ThreadPoolExecutor):
    """A thread may hand its fit to a process and wait, so cores are never overbooked."""

    def __init__(self, cores: int) -> None:
        super().__init__(cores, initializer=_one_openmp_thread)
        self.stop = Event()  # tells running fits to end
        may_start_processes = cores > 1 and not current_process().daemon
        self._apart = _processes(cores, os.getpid()) if may_start_processes else None

    def call_apart(self, function: Callable, *arguments: Any) -> Any:
        if self._apart is None:
            return function(*arguments)
        try:
            return self._apart.submit(function, *arguments).result()
        except BrokenExecutor:
            _processes.cache_clear()  # the next fit gets new ones
            raise

    def kill_processes(self) -> None:
        if self._apart:
            _processes.cache_clear()
            self._apart.shutdown(kill_workers=True)


@contextmanager
def workers(n_jobs: int | None) -> Iterator[Workers]:
    """On an error or Ctrl-C, waiting work is dropped and running work is told to stop."""
    with one_native_thread(), without_autologging(), warnings.catch_warnings():
        # Members are stopped early on purpose, and judged by their validation score alone.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", module=r"sklearn\.")
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        executor = Workers(allowed_cores(n_jobs))
        try:
            yield executor
        except KeyboardInterrupt, SystemExit:
            executor.kill_processes()
            raise
        finally:
            executor.stop.set()
            executor.shutdown(cancel_futures=True)
