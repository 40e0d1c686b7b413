"""How long an iterative learner goes on: early stopping, a fixed count, and the deadline."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from threading import Event
from time import monotonic

import numpy as np

from metacleo.targets.scores import are_amounts, brier

_CHECKPOINT_GROWTH = 1.25
_PATIENCE_GROWTH = 1.5
# A smaller fall in Brier score is not worth more rounds.
_RELATIVE_GAIN = 0.002
_ABSOLUTE_GAIN = 5e-5


@dataclass
class Rounds:
    """Watches validation rows if it has them; otherwise asks for `fixed` rounds."""

    ends_at: float = math.inf  # on the monotonic clock, which all processes of a machine share
    stop: Event | None = None
    fixed: int = 0
    validation: np.ndarray | None = None
    # -1 marks a class that the training rows lack.
    validation_y: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    validation_weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    keeps_every_checkpoint: bool = False
    losses: dict[int, float] = field(default_factory=dict)
    predictions: dict[int, np.ndarray] = field(default_factory=dict)
    best: int = 0
    done: int = 0
    # The learner's first question that was answered with "out of time", or 0. If it is given, a
    # fit stops exactly where an earlier one did.
    cut_at: int = 0
    asked: int = 0

    def out_of_time(self) -> bool:
        self.asked += 1
        if not self.cut_at and (monotonic() > self.ends_at or (self.stop and self.stop.is_set())):
            self.cut_at = self.asked
        return 0 < self.cut_at <= self.asked

    def checkpoints(self, first: int, most: int) -> Iterator[int]:
        """Round counts to train up to; after each, `record` the validation predictions."""
        if self.validation is None:
            yield self.fixed
            return
        count = min(first, most)
        while True:
            yield count
            stalled = count >= self.best * _PATIENCE_GROWTH + first
            if stalled or count >= most or self.out_of_time():
                return
            count = min(most, max(count + (first + 1) // 2, round(count * _CHECKPOINT_GROWTH)))

    def each_until(self, count: int) -> Iterator[int]:
        """The rounds still to do before `count`; the deadline cuts all but the very first."""
        while self.done < count and not (self.done and self.out_of_time()):
            yield self.done
            self.done += 1

    def record(self, probabilities: np.ndarray) -> bool:
        """Note the predictions after the rounds done; say whether they are the best so far."""
        loss = brier(probabilities, self.validation_y, self.validation_weights)
        self.losses[self.done] = loss
        if not np.isfinite(loss):
            raise FloatingPointError("its training diverged")
        to_beat = self.losses.get(self.best, np.inf) * (1 - _RELATIVE_GAIN)
        # An amount's error may be tiny and still matter.
        to_beat -= 0 if are_amounts(self.validation_y) else _ABSOLUTE_GAIN
        if loss < to_beat:
            self.best = self.done
        if self.keeps_every_checkpoint:
            self.predictions[self.done] = probabilities.astype(np.float32)
        elif loss < to_beat:
            self.predictions = {self.done: probabilities}
        return loss < to_beat
