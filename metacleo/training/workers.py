"""Threads that share the table, each on one core."""

import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from joblib import cpu_count, effective_n_jobs
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from metacleo.errors import MetaCLEOError
from metacleo.training.deadline import Deadline


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


def allowed_cores(n_jobs: int | None) -> int:
    if n_jobs == 0:
        raise MetaCLEOError("Option n_jobs is 0: give the number of cores, or -1 for all.")
    return min(effective_n_jobs(n_jobs), cpu_count())


def _one_openmp_thread() -> None:
    _native_pools().limit(limits=1, user_api="openmp")  # this limit holds per thread


@contextmanager
def workers(n_jobs: int | None, deadline: Deadline) -> Iterator[Executor]:
    """On an error or Ctrl-C, waiting work is dropped and running work is told to stop."""
    with _native_pools().limit(limits=1), warnings.catch_warnings():
        # Members are stopped early on purpose, and judged by their validation score alone.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", module=r"sklearn\.")
        executor = ThreadPoolExecutor(allowed_cores(n_jobs), initializer=_one_openmp_thread)
        try:
            yield executor
        finally:
            deadline.cancel()
            executor.shutdown(cancel_futures=True)
