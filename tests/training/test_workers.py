"""A fit leaves the process as it found it."""

import logging
import os
import signal
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from threading import Event

import joblib
import numpy as np
import psutil
import pytest
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info, threadpool_limits

from metacleo import MetaCLEOClassifier, meta_features
from metacleo.training import process_pools
from metacleo.training.workers import workers
from tests.cli.commands import customers
from tests.servers import running, wait_until

needs_two_cores = pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core")


def threads(apis=("blas", "openmp")):
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] in apis]


def state():
    loggers = [logging.getLogger(name).level for name in ("", "optuna", "mlflow")]
    generator = np.random.get_state()
    return (
        threads(),
        warnings.filters[:],
        dict(os.environ),
        loggers,
        generator[1].sum(),
        generator[2],
    )


@pytest.fixture
def two_blas_threads():
    """Set by a thread that ends, since threadpoolctl lets no other change them while it lives."""

    def apart(function, *arguments):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(function, *arguments).result()

    limits = apart(threadpool_limits, 2, "blas")
    yield
    apart(limits.restore_original_limits)


def test_fits_on_threads_change_nothing(two_blas_threads):
    def work(rows):
        X = customers(rows)
        y = X.pop("has left")
        MetaCLEOClassifier(time_budget=5, refine_trials=2).fit(X, y).predict(X)
        meta_features(X, y)

    work(60)  # libraries change some of this as they are imported
    with ThreadPoolExecutor(3) as users:
        before = state()
        list(users.map(work, (60, 300, 150)))
        assert state() == before


def test_limits_hold_until_the_last_fit_ends_even_if_the_first_ends_before(two_blas_threads):
    began, may_end = Event(), Event()

    def second():
        with workers(1) as executor:
            began.set()
            may_end.wait()
            return executor.submit(threads, ["blas"]).result()

    with ThreadPoolExecutor(1) as user:
        before = threads()
        with workers(1):
            inside = user.submit(second)
            began.wait()
        may_end.set()
        assert set(inside.result()) == {1}
        assert threads() == before


def test_only_a_fits_own_threads_are_silenced():
    def warn(text):
        warnings.warn(text, ConvergenceWarning, stacklevel=1)
        warnings.warn_explicit(text, UserWarning, "base.py", 1, "sklearn.base")

    with warnings.catch_warnings(record=True, action="always") as shown:
        with workers(1) as executor, ThreadPoolExecutor(1) as user:
            warn("caller")
            executor.submit(warn, "worker").result()
            user.submit(warn, "user").result()
        warn("afterwards")
    assert [str(one.message) for one in shown] == ["user"] * 2 + ["afterwards"] * 2


def worker_id():
    with workers(2) as executor:
        return executor.call_apart(os.getpid)


@needs_two_cores
def test_workers_serve_the_next_fit_and_then_end():
    first = worker_id()
    children = {child.pid for child in psutil.Process().children()}
    assert worker_id() in children
    wait_until(lambda: not psutil.pid_exists(first), seconds=25)


def with_workers_that_would_stay():
    process_pools._KEPT_SECONDS = 3600
    worker_id()


@needs_two_cores
def test_a_child_of_multiprocessing_does_not_wait_for_idle_workers():
    child = get_context("spawn").Process(target=with_workers_that_would_stay)
    child.start()
    try:
        child.join(120)
        assert child.exitcode == 0
    finally:
        child.kill()


@needs_two_cores
def test_workers_end_with_a_parent_that_is_killed():
    program = (
        f"import {__name__} as t; t.with_workers_that_would_stay(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running([sys.executable, "-c", program], **pipes) as parent:
        parent.stdout.readline()
        assert psutil.Process(parent.pid).children()
        parent.send_signal(signal.SIGKILL)
        parent.communicate(timeout=120)  # until no process holds the pipe
