"""The only place where the clock can change a result."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

LOCAL_CORES = 2  # that a plan counts on without a cluster, so that it is the same on any machine


class Deadline:
    def __init__(self, seconds: float = math.inf, cores: int = LOCAL_CORES) -> None:
        self._start = monotonic()
        self.seconds, self.cores = seconds, max(cores, LOCAL_CORES)
        self.work = seconds * self.cores / LOCAL_CORES  # a local budget that would do as much

    @property
    def elapsed(self) -> float:
        return monotonic() - self._start

    @property
    def left(self) -> float:
        return self.seconds - self.elapsed

    @contextmanager
    def reserving(self, seconds: float) -> Iterator[None]:
        """Keeps time back for the steps that follow."""
        seconds = min(seconds, self.seconds / 3)
        self.seconds -= seconds
        yield
        self.seconds += seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = monotonic()
        yield
        self._start += monotonic() - start


class Endless(Deadline):
    """A budget that shapes the validation as it did before, and never runs out."""

    @property
    def left(self) -> float:
        return math.inf
