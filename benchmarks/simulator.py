"""Replays strategies on the seed repository's stored results, without fitting anything.

python -m benchmarks.simulator [STRATEGY ...]
Each task's family is left out. Members and weights are chosen on its out-of-fold rows, and
scored on its held-out rows. Regret is the Brier score's excess over that of the whole pool.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from metacleo.ensembles.gram import brier_of, greedy_weights
from metacleo.metalearning.experience import Experience, log_brier
from metacleo.metalearning.gains import Analogy, Observed
from metacleo.metalearning.planner import Planner
from metacleo.metalearning.ranking import RANKINGS, ranked
from metacleo.metalearning.similarity import thesis_neighbors
from metacleo.options import Options
from metacleo.repository.seed import SeedRepository
from metacleo.training.shape import Shape

SEED = SeedRepository()
# Regret is averaged over these shares of the whole pool's time.
_TIME_SHARES = np.geomspace(0.01, 0.5, 30)


@dataclass(frozen=True)
class Replay:
    """One task's stored results, and those of all other families."""

    own: Experience
    past: Experience

    @classmethod
    def of(cls, experience: Experience, place: int) -> "Replay":
        families = np.array([task.family for task in experience.tasks])
        others = np.flatnonzero(families != families[place])
        return cls(experience.take(np.array([place])), experience.take(others))

    @property
    def shape(self) -> Shape:
        return Shape(*self.own.shapes[0])

    def observed(self, members: list[int]) -> Observed:
        gram = self.own.selection_gram[0][np.ix_(members, members)]
        return Observed(self.shape, members, gram, self.own.rounds[0, members])

    def brier(self, members: list[int]) -> float:
        weights = greedy_weights(self.observed(members).gram)
        return float(brier_of(weights, self.own.scoring_gram[0][np.ix_(members, members)]))

    def seconds(self, members: list[int]) -> float:
        """Processor time of the folds and one refit."""
        return float(self.own.fit_seconds[0, members].sum() * (self.shape.folds + 1))


class _StaticPlanner(Planner):
    def task_weights(self, analogy: Analogy) -> np.ndarray:
        return np.full(len(analogy.task_weights), 1 / len(analogy.task_weights))


class _RandomPlanner(Planner):
    def task_weights(self, analogy: Analogy) -> np.ndarray:
        return np.random.default_rng(0).permutation(analogy.task_weights)


def planned(
    kind: type[Planner], replay: Replay, budget: float = Options.time_budget
) -> Iterator[int]:
    planner = kind(replay.past, replay.shape, budget)
    members = [planner.first_answer().member]
    while steps := planner.next_steps(replay.observed(members)):
        members += [step.member for step in steps]
    yield from members


def nearest(replay: Replay) -> Iterator[int]:
    """The members of the thesis's nearest task's top ensembles, recombined."""
    neighbor = thesis_neighbors(replay.past.tasks, replay.own.tasks[0].profile)[0]
    best = ranked(SEED.ensembles(neighbor.task.task_id), RANKINGS[Options.ranking])[: Options.top_h]
    yield from dict.fromkeys(SEED.pool.index(m) for record in best for m in record.recipe.members)


# A strategy yields the members that it fits, in order, as places in the pool.
STRATEGIES: dict[str, Callable[[Replay], Iterator[int]]] = {
    "auto": partial(planned, Planner),
    "static": partial(planned, _StaticPlanner),
    "random": partial(planned, _RandomPlanner),
    "nearest": nearest,
}


def outcome(replay: Replay, members: list[int]) -> tuple[float, float, float, int]:
    """The final regret, the mean regret over time, the seconds and the number of members."""
    everything = list(range(len(replay.own.pool)))
    prefixes = [members[:count] for count in range(1, len(members) + 1)]
    regrets = log_brier(np.array([replay.brier(prefix) for prefix in prefixes]))
    regrets = np.minimum(regrets - log_brier(replay.brier(everything)), 0.5)
    seconds = [replay.seconds(prefix) for prefix in prefixes]
    finished = np.searchsorted(seconds, _TIME_SHARES * replay.seconds(everything), side="right")
    return regrets[-1], regrets[np.maximum(finished - 1, 0)].mean(), seconds[-1], len(members)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("strategies", nargs="*", default=list(STRATEGIES))
    experience = Experience.of(SEED)
    for name in parser.parse_args().strategies:
        start = time.perf_counter()
        replays = (Replay.of(experience, place) for place in range(len(experience.tasks)))
        with threadpool_limits(1):
            rows = np.array([outcome(r, list(STRATEGIES[name](r))) for r in replays])
        final, area, _, members = rows.mean(axis=0)
        print(
            f"{name:8} regret {final:.2%} at the end, {area:.2%} over time; {members:.1f} members "
            f"in {np.exp(np.log(rows[:, 2]).mean()):.2f} s; "
            f"{len(rows)} tasks replayed in {time.perf_counter() - start:.0f} s"
        )


if __name__ == "__main__":
    main()
