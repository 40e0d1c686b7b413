"""Replays strategies on the seed repository's stored results, without fitting anything.

python -m benchmarks.simulator [STRATEGY ...]
Each task's family is left out. Members and weights are chosen on its out-of-fold rows, and
scored on its held-out rows. Regret is the Brier score's excess over that of the whole pool.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from benchmarks.tasks import task_index
from metacleo.ensembles.gram import brier_of, spread_weights
from metacleo.metalearning.analogy import Analogy, Observed
from metacleo.metalearning.experience import Experience, log_brier
from metacleo.metalearning.planner import Planner, Step
from metacleo.metalearning.ranking import RANKINGS, ranked
from metacleo.metalearning.similarity import thesis_neighbors
from metacleo.options import Options
from metacleo.repository.seed import SeedRepository
from metacleo.training.shape import Shape

SEED = SeedRepository()
# Regret is averaged over these shares of the whole pool's time.
_TIME_SHARES = np.geomspace(0.01, 0.5, 30)
_WORST_REGRET = 0.5  # also that of having no model yet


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

    @property
    def profile(self) -> dict[str, float]:
        return self.own.tasks[0].profile

    def observed(self, members: list[int]) -> Observed:
        gram = self.own.selection_gram[0][np.ix_(members, members)]
        return Observed(members, gram, self.own.rounds[0, members])

    def brier(self, members: list[int]) -> float:
        weights = spread_weights(
            self.observed(members).gram, self.shape.held_rows * self.shape.folds
        )
        return float(brier_of(weights, self.own.scoring_gram[0][np.ix_(members, members)]))

    def seconds(self, members: list[int]) -> float:
        """Processor time of the folds and one refit."""
        return float(self.own.fit_seconds[0, members].sum() * (self.shape.folds + 1))


class _NoAnalogy(Analogy):
    """Every past task counts alike, so every table of one shape gets the same portfolio."""

    def outcomes(self, past: np.ndarray) -> np.ndarray:
        self.likelihoods = np.full(len(past), 1 / len(past))
        return past


class _RandomAnalogy(Analogy):
    def outcomes(self, past: np.ndarray) -> np.ndarray:
        return super().outcomes(np.random.default_rng(0).permutation(past))


def planned(analogy: type[Analogy], replay: Replay) -> list[int]:
    rival = type("Rival", (Planner,), {"analogy_type": analogy})
    planner = rival(replay.past, replay.shape, replay.profile, Options.time_budget)
    members = [planner.first_answer().member]

    def finish(step: Step) -> Observed:
        members.append(step.member)
        return replay.observed(members.copy())

    planner.conduct(replay.observed(members.copy()), lambda step: None, finish)
    return members


def nearest(replay: Replay) -> list[int]:
    """The members of the thesis's nearest task's top ensembles, recombined."""
    neighbor = thesis_neighbors(replay.past.tasks, replay.profile)[0]
    best = ranked(SEED.ensembles(neighbor.task.task_id), RANKINGS[Options.ranking])[: Options.top_h]
    return list(dict.fromkeys(SEED.pool.index(m) for each in best for m in each.recipe.members))


# A strategy lists the members that it fits, in order, as places in the pool.
STRATEGIES: dict[str, Callable[[Replay], list[int]]] = {
    "auto": partial(planned, Analogy),
    "static": partial(planned, _NoAnalogy),
    "random": partial(planned, _RandomAnalogy),
    "nearest": nearest,
}


def outcome(replay: Replay, members: list[int]) -> tuple[float, float, float, int]:
    """The final regret, the mean regret over time, the seconds and the number of members."""
    everything = list(range(len(replay.own.pool)))
    prefixes = [members[:count] for count in range(1, len(members) + 1)]
    regrets = log_brier(np.array([replay.brier(prefix) for prefix in prefixes]))
    regrets = np.minimum(regrets - log_brier(replay.brier(everything)), _WORST_REGRET)
    seconds = [replay.seconds(prefix) for prefix in prefixes]
    finished = np.searchsorted(seconds, _TIME_SHARES * replay.seconds(everything), side="right")
    return (
        regrets[-1],
        np.append(_WORST_REGRET, regrets)[finished].mean(),
        seconds[-1],
        len(members),
    )


def replayed(strategy: str, place: int) -> tuple[float, float, float, int]:
    replay = Replay.of(Experience.of(SEED), place)
    return outcome(replay, STRATEGIES[strategy](replay))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("strategies", nargs="*", default=list(STRATEGIES))
    parser.add_argument("--tuning", action="store_true", help="Leave out the race's families.")
    arguments, index = parser.parse_args(), task_index()
    left_out = set(index.family[index.race]) if arguments.tuning else ()
    places = [place for place, task in enumerate(SEED.tasks()) if task.family not in left_out]
    for name in arguments.strategies:
        start = time.perf_counter()
        rows = np.array(Parallel(-1)(delayed(replayed)(name, place) for place in places))
        final, area, _, members = rows.mean(axis=0)
        print(
            f"{name:8} regret {final:.2%} at the end, {area:.2%} over time; {members:.1f} members "
            f"in {np.exp(np.log(rows[:, 2]).mean()):.2f} s; "
            f"{len(rows)} tasks replayed in {time.perf_counter() - start:.0f} s"
        )


if __name__ == "__main__":
    main()
