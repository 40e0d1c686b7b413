"""Where tables are built side by side: on this machine's cores, or on a Dask cluster."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from joblib import Parallel, parallel_config

from metacleo.errors import MetaCLEOError
from metacleo.runtime.threads import allowed_cores

_PATIENCE_SECONDS = 8
_one_by_one = partial(Parallel, return_as="generator_unordered", batch_size=1, max_nbytes=None)


@contextmanager
def build_backend(jobs: int, n_jobs: int, scheduler: str | None) -> Iterator[tuple[Parallel, int]]:
    """What runs the jobs, and the cores that each may use."""
    with warnings.catch_warnings():
        # joblib replaces a worker whose memory has grown, which is harmless between two tables.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        # A table travels inside its job, so that the scheduler can send it again.
        warnings.filterwarnings("ignore", "Sending large graph")
        if scheduler:
            with _client(scheduler), parallel_config(backend="dask"):
                yield _one_by_one(-1), 1
        else:
            processes = max(1, min(allowed_cores(n_jobs), jobs))
            yield _one_by_one(processes), allowed_cores(n_jobs) // processes


@contextmanager
def _client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        message = "--scheduler needs Dask. Install metacleo with its extra: pip install '.[dask]'"
        raise MetaCLEOError(message) from error
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise MetaCLEOError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE_SECONDS)
            yield client
        except (TimeoutError, KilledWorker) as error:
            raise MetaCLEOError(f"The Dask cluster at {address} failed: {error}") from None
