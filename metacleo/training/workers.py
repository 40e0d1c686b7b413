"""Threads that share the table, each on one core."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import current_process
from threading import Event, Lock
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from metacleo.autologging import without_autologging
from metacleo.runtime.threads import allowed_cores
from metacleo.switches import SharedSwitch, ignore_on_this_thread, ignoring
from metacleo.training.process_pools import keep_briefly, kept_pool, new_pool


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _limits_of_process() -> Iterator[None]:
    """Set on a spare thread, so that only those change which hold for the whole process."""
    with ThreadPoolExecutor(1) as spare:
        limits = spare.submit(_native_pools().limit, limits=1).result()
        try:
            yield
        finally:
            spare.submit(limits.restore_original_limits).result()


_shared_limits = SharedSwitch(_limits_of_process)


@contextmanager
def one_native_thread() -> Iterator[None]:
    """Our threads fill the cores, so the libraries' own would only compete with them."""
    with _shared_limits(), _native_pools().limit(limits=1):  # OpenMP's limit holds per thread
        yield


def _prepare_thread() -> None:
    _native_pools().limit(limits=1)
    ignore_on_this_thread(ConvergenceWarning)


class Workers(ThreadPoolExecutor):
    """A thread may hand its fit to a process and wait, so cores are never overbooked."""

    def __init__(self, cores: int) -> None:
        super().__init__(cores, initializer=_prepare_thread)
        self.stop = Event()  # tells running fits to end
        self._cores, self._taking = cores, Lock()
        self._apart = kept_pool(cores)  # no other fit uses it meanwhile

    def call_apart(self, function: Callable, *arguments: Any) -> Any:
        if self._cores == 1 or current_process().daemon:
            return function(*arguments)
        with self._taking:
            if self.stop.is_set():
                raise CancelledError
            apart = self._apart = self._apart or new_pool(self._cores)
        try:
            return apart.submit(function, *arguments).result()
        except BrokenExecutor:
            with self._taking:
                if self._apart is apart:
                    self._apart = None  # the next call gets new ones
            raise

    def kill_processes(self) -> None:
        with self._taking:
            self.stop.set()
            apart, self._apart = self._apart, None
        if apart:
            apart.shutdown(kill_workers=True)

    def close(self) -> None:
        self.stop.set()
        try:
            self.shutdown(cancel_futures=True)
        except BaseException:  # an interrupt while waiting
            self.kill_processes()
            raise
        apart, self._apart = self._apart, None
        if apart:
            keep_briefly(apart, self._cores)


@contextmanager
def workers(n_jobs: int | None) -> Iterator[Workers]:
    """On an error or Ctrl-C, waiting work is dropped and running work is told to stop."""
    # CatBoost imports it on one thread, while scikit-learn would use the half-made module.
    if find_spec("polars"):
        import_module("polars")
    # Members are stopped early on purpose, and judged by their validation score alone.
    with one_native_thread(), without_autologging(), ignoring(ConvergenceWarning):
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")  # and is replaced
        with closing(Workers(allowed_cores(n_jobs))) as executor:
            try:
                yield executor
            except KeyboardInterrupt, SystemExit:
                executor.kill_processes()
                raise
