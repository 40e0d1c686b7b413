"""Where tables are built side by side: on this machine's cores, or on a Dask cluster."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from joblib import Parallel, parallel_config

from metacleo.runtime.threads import allowed_cores
from metacleo.training.cluster import dask_client

_one_by_one = partial(Parallel, return_as="generator_unordered", batch_size=1, max_nbytes=None)


@contextmanager
def build_backend(jobs: int, n_jobs: int, scheduler: str | None) -> Iterator[tuple[Parallel, int]]:
    """What runs the jobs, and the cores that each may use."""
    with warnings.catch_warnings():
        # joblib replaces a worker whose memory has grown, which is harmless between two tables.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        if scheduler:
            with dask_client(scheduler) as client, parallel_config(backend="dask", client=client):
                yield _one_by_one(-1), 1
        else:
            processes = max(1, min(allowed_cores(n_jobs), jobs))
            yield _one_by_one(processes), allowed_cores(n_jobs) // processes
