"""Fits members on a Dask cluster, by the same `fit_fold` as on this machine."""

import math
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.metadata import version
from queue import SimpleQueue
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from sklearn.exceptions import ConvergenceWarning

from metacleo.checks.task import Task
from metacleo.errors import MetaCLEOError, without_secrets
from metacleo.learners.machine import load_lightgbm
from metacleo.learners.member import Member
from metacleo.learners.views.cache import Encoders, blocks_of
from metacleo.switches import ignoring, restoring_warning_filters
from metacleo.training.fold_fit import FoldFit, fit_fold
from metacleo.training.folds import CACHED_VIEW_BYTES, Fold, FoldViews
from metacleo.training.workers import one_native_thread

_PATIENCE_SECONDS = 8
_OVERDUE_SECONDS = 30  # past the deadline; a fit that is still not back then is given up


@contextmanager
def dask_client(address: str) -> Iterator[Any]:
    """With at least one worker. A client of the user's own stays the default one."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        message = "A scheduler needs Dask. Install metacleo with its extra: pip install '.[dask]'"
        raise MetaCLEOError(message) from error
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        told = f"No Dask scheduler answers at {address}: {error}"
        raise MetaCLEOError(without_secrets(told)) from None
    with closing(client), restoring_warning_filters():
        # A table travels inside a job, so that the scheduler can send it again if workers die.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, _PATIENCE_SECONDS)
            _require_same_release(client)
            yield client
        except (TimeoutError, KilledWorker) as error:
            raise MetaCLEOError(f"The Dask cluster at {address} failed: {error}") from None


def _require_same_release(client: Any) -> None:
    ours = version("metacleo")
    for worker, theirs in client.run(version, "metacleo", on_error="return").items():
        if theirs != ours:
            found = f"metacleo {theirs}" if isinstance(theirs, str) else "no metacleo"
            raise MetaCLEOError(f"The Dask worker {worker} has {found}. Install {ours} there.")


class Cluster(ThreadPoolExecutor):
    """Has one thread for each of the cluster's, which hands a fit over and waits for it."""

    def __init__(self, client: Any) -> None:
        threads = client.nthreads()
        self.cores = sum(threads.values())
        super().__init__(self.cores)
        self._client, self._lock, self._is_silent = client, Lock(), False
        # Left to itself, Dask would queue all fits on the worker that got the table first.
        self._idle: SimpleQueue[str] = SimpleQueue()
        for turn in range(max(threads.values())):
            for worker in (worker for worker, count in threads.items() if turn < count):
                self._idle.put(worker)
        self._tables: list[tuple[Task, Any]] = []
        self._folds: WeakKeyDictionary[Fold, Any] = WeakKeyDictionary()
        self._encoders: WeakKeyDictionary[Fold, dict[int, Encoders]] = WeakKeyDictionary()
        client.run(_load_libraries)

    def fit(
        self, task: Task, fold: Fold, member: Member, seconds: float, rows: int, **settings: Any
    ) -> FoldFit:
        """If the worker dies meanwhile, Dask fits this fold again on another."""
        fit = partial(_fit_on_worker, member=member, seconds=seconds, rows=rows, **settings)
        worker = self._idle.get()
        try:
            if not self._is_silent:
                table, sent = self._sent(task, fold)
                future = self._submit(fit, table, sent, sent.key, workers=[worker])
                wait = max(seconds, 0) + _OVERDUE_SECONDS if math.isfinite(seconds) else None
                with suppress(TimeoutError):
                    return self._sharing_encoders(future.result(wait), fold, rows)
        finally:
            self._idle.put(worker)
        self._is_silent = True
        raise MetaCLEOError("The Dask cluster did not answer within the time budget.")

    def _submit(self, *call: Any, workers: list[str] | None = None) -> Any:
        return self._client.submit(
            *call, pure=False, workers=workers, allow_other_workers=bool(workers)
        )

    def _sent(self, task: Task, fold: Fold) -> tuple[Any, Any]:
        """Each leaves this machine once. The workers copy it from each other."""
        with self._lock:
            table = next((sent for known, sent in self._tables if known is task), None)
            if table is None:
                table = self._submit(partial(_WorkerTable, replace(task, encoder=None)))
                self._tables.append((task, table))
            if fold not in self._folds:
                self._folds[fold] = self._submit(partial(Fold, **vars(fold)))
            return table, self._folds[fold]

    def _sharing_encoders(self, fit: FoldFit, fold: Fold, rows: int) -> FoldFit:
        """As members fitted here do, so that the model computes each view once."""
        own, size = fit.fitted.encoders, min(rows, len(fold.training_rows))
        with self._lock:
            shared = self._encoders.setdefault(fold, {}).setdefault(size, own)
            shared.by_name.update(own.by_name | shared.by_name)
        return replace(fit, fitted=replace(fit.fitted, encoders=shared))


@contextmanager
def cluster_at(address: str | None) -> Iterator[Cluster | None]:
    if not address:
        yield None
        return
    with dask_client(address) as client:
        cluster = Cluster(client)
        try:
            yield cluster
        finally:  # closing the client then wakes the threads that still wait
            cluster.shutdown(wait=False, cancel_futures=True)


class _WorkerTable:
    """A worker's copy of the table, and the views that its fits share."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.views: dict[str, FoldViews] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.task,)


def _load_libraries() -> None:
    """Before the clock runs, and before the limit on native threads looks for them."""
    load_lightgbm()
    import_module("catboost")


def _fit_on_worker(
    table: _WorkerTable, fold: Fold, key: str, member: Member, **settings: Any
) -> FoldFit:
    views = table.views.setdefault(key, FoldViews(table.task, fold))
    with one_native_thread(), ignoring(ConvergenceWarning):
        fit = fit_fold(table.task, fold, member, views=views, **settings)
    views.keep_within(CACHED_VIEW_BYTES / len(table.views))
    encoders = fit.fitted.encoders
    own = {name: encoders.by_name[name] for name in blocks_of([member.view])}
    return replace(fit, fitted=replace(fit.fitted, encoders=replace(encoders, by_name=own)))
