"""Worker processes for fits that hold the interpreter. They end soon after the last fit."""

import os
import signal
import time
from functools import cache
from multiprocessing.util import Finalize
from threading import Thread, Timer

from joblib.externals.loky import ProcessPoolExecutor

_KEPT_SECONDS = 3  # they are slow to start, so the fits of a loop hand them on
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def new_pool(size: int) -> ProcessPoolExecutor:
    limits = dict.fromkeys(_THREAD_LIMITS, "1")
    return ProcessPoolExecutor(size, initializer=_prepare, initargs=(os.getpid(),), env=limits)


def kept_pool(size: int) -> ProcessPoolExecutor | None:
    """The pool that a fit has just left, which is then the caller's alone."""
    pool, timer = _kept(os.getpid()).pop(size, (None, None))
    if timer:
        timer.cancel()
    return pool


def keep_briefly(pool: ProcessPoolExecutor, size: int) -> None:
    timer = Timer(_KEPT_SECONDS, _end, [size])
    timer.daemon = True
    if _kept(os.getpid()).setdefault(size, (pool, timer))[0] is pool:
        timer.start()
    else:
        pool.shutdown()


@cache
def _kept(owner: int) -> dict[int, tuple[ProcessPoolExecutor, Timer]]:
    """The idle pools of the process `owner`, by size. A fork must not use its parent's."""
    # A child of multiprocessing runs no `atexit`, and waits for its own children. The priority
    # puts this before the closing of their queues.
    Finalize(None, lambda: _end(*_kept(owner)), exitpriority=20)
    return {}


def _end(*sizes: int) -> None:
    for pool in filter(None, map(kept_pool, sizes)):
        pool.shutdown()


def _prepare(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    Thread(target=_exit_with, args=[parent], daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed cannot end its workers, which would hold its pipes open."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)
