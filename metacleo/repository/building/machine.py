"""Costs are stored in seconds of a reference machine, so that they carry over to any other."""

from time import thread_time

import numpy as np

# The reference machine is defined as one that runs the workload below in this time.
_REFERENCE_SECONDS = 0.02


def slowness() -> float:
    """How many times longer this machine takes than the reference machine."""
    return min(_workload_seconds() for _ in range(3)) / _REFERENCE_SECONDS


def _workload_seconds() -> float:
    """Boosting and matrix products, which is what members mostly spend their time on."""
    import lightgbm

    X = np.random.default_rng(0).standard_normal((2000, 20), np.float32)
    start = thread_time()
    params = {"num_threads": 1, "verbosity": -1, "force_row_wise": True, "max_bin": 63}
    lightgbm.train(params, lightgbm.Dataset(X, X[:, 0] * X[:, 1]), num_boost_round=25)
    np.exp(-np.abs(X @ X.T)) @ X
    return thread_time() - start
