"""The only place where the clock can change a result."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic


class Deadline:
    def __init__(self, seconds: float = math.inf) -> None:
        self._start = monotonic()
        self.seconds = seconds
        self.has_cut = False

    @property
    def elapsed(self) -> float:
        return monotonic() - self._start

    def forbids(self, seconds: float = 0.0) -> bool:
        """Whether work of that length must not start; a yes is remembered."""
        late = self.elapsed + seconds > self.seconds
        self.has_cut |= late
        return late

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

    def cancel(self) -> None:
        self.seconds = 0.0
