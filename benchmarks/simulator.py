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
from metacleo.metalearning.planning.past_results import PastResults, log_brier
from metacleo.metalearning.planning.planner import Planner, Step
from metacleo.metalearning.planning.task_model import Observed, TaskModel
from metacleo.metalearning.ranking import RANKINGS, ranked
from metacleo.metalearning.similarity import thesis_neighbors
from metacleo.options import Options
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.seed import SeedRepository
from metacleo.training.shape import Shape

SEED = SeedRepository()
# Regret is averaged over these shares of the whole pool's time.
_TIME_SHARES = np.geomspace(0.01, 0.5, 30)
_WORST_REGRET = 0.5  # also that of having no model yet


@dataclass(frozen=True)
class Replay:
    """One task's stored results, and those of all other families."""

    own: PastResults
    past: PastResults

    @classmethod
    def of(cls, past_results: PastResults, place: int) -> Replay:
        families = np.array([task.family for task in past_results.tasks])
        others = np.flatnonzero(families != families[place])
        return cls(past_results.take(np.array([place])), past_results.take(others))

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


class _NoAnalogy(TaskModel):
    """Every past task counts alike, so every table of one shape gets the same portfolio."""

    def outcomes(self, past: np.ndarray) -> np.ndarray:
        self.likelihoods = np.full(len(past), 1 / len(past))
        return past


class _RandomAnalogy(TaskModel):
    def outcomes(self, past: np.ndarray) -> np.ndarray:
        return super().outcomes(np.random.default_rng(0).permutation(past))


def planned(task_model: type[TaskModel], replay: Replay) -> list[int]:
    rival = type("Rival", (Planner,), {"task_model_type": task_model})
    planner = rival(replay.past, replay.shape, replay.profile, Options.time_budget)
    members = [planner.first_answer().member]

    def finish(step: Step) -> Observed:
        members.append(step.member)
        return replay.observed(members.copy())

    planner.conduct(replay.observed(members.copy()), lambda step: None, finish)
    return members


def nearest(replay: Replay) -> list[int]:
    """The members of the thesis's nearest task's top ensembles, recombined."""
    neighbor = next(thesis_neighbors(Catalogue.of(replay.past.tasks), replay.profile))
    best = ranked(SEED.ensembles(neighbor.task.task_id), RANKINGS[Options.ranking])[: Options.top_h]
    return list(
        dict.fromkeys(
            SEED.pool_for("classification").index(m) for each in best for m in each.recipe.members
        )
    )


def foreseeing(replay: Replay) -> list[int]:
    """A bound, not a strategy: it knows each member's out-of-fold result and time beforehand."""
    gram, seconds = replay.own.selection_gram[0], replay.own.fit_seconds[0]
    rows = replay.shape.held_rows * replay.shape.folds
    members = [int(np.argmin(log_brier(gram.diagonal()) + 0.5 * np.log(seconds)))]
    while len(members) < 15:
        options = np.array([[*members, other] for other in range(len(gram))])
        grams = gram[options[:, :, None], options[:, None, :]].astype(float)
        losses = log_brier(brier_of(spread_weights(grams, rows), grams))
        worth = (losses[members[0]] - losses) / seconds**0.8
        worth[members] = -np.inf
        members.append(int(np.argmax(worth)))
    return members


# A strategy lists the members that it fits, in order, as places in the pool.
STRATEGIES: dict[str, Callable[[Replay], list[int]]] = {
    "auto": partial(planned, TaskModel),
    "static": partial(planned, _NoAnalogy),
    "random": partial(planned, _RandomAnalogy),
    "nearest": nearest,
    "foreseeing": foreseeing,
}


def outcome(replay: Replay, members: list[int]) -> list[float]:
    """The final regret, the seconds, the number of members, and the regret at each time."""
    everything = list(range(len(replay.own.pool)))
    prefixes = [members[:count] for count in range(1, len(members) + 1)]
    regrets = log_brier(np.array([replay.brier(prefix) for prefix in prefixes]))
    regrets = np.minimum(regrets - log_brier(replay.brier(everything)), _WORST_REGRET)
    seconds = [replay.seconds(prefix) for prefix in prefixes]
    finished = np.searchsorted(seconds, _TIME_SHARES * replay.seconds(everything), side="right")
    return [regrets[-1], seconds[-1], len(members), *np.append(_WORST_REGRET, regrets)[finished]]


def replayed(strategy: str, place: int) -> list[float]:
    replay = Replay.of(PastResults.of(SEED), place)
    return outcome(replay, STRATEGIES[strategy](replay))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("strategies", nargs="*", default=list(STRATEGIES))
    parser.add_argument("--tuning", action="store_true", help="Leave out the race's families.")
    arguments, index = parser.parse_args(), task_index()
    left_out = set(index.family[index.race]) if arguments.tuning else ()
    places = [
        place
        for place, task in enumerate(SEED.tasks("classification"))
        if task.family not in left_out
    ]
    for name in arguments.strategies:
        start = time.perf_counter()
        rows = np.array(Parallel(-1)(delayed(replayed)(name, place) for place in places))
        final, _, members, *by_time = rows.mean(axis=0)
        thirds = ", ".join(f"{part.mean():.2%}" for part in np.split(np.array(by_time), 3))
        print(
            f"{name:8} regret {final:.2%} at the end, {np.mean(by_time):.2%} over time "
            f"({thirds} by thirds); {members:.1f} members "
            f"in {np.exp(np.log(rows[:, 1]).mean()):.2f} s; "
            f"{len(rows)} tasks replayed in {time.perf_counter() - start:.0f} s"
        )


if __name__ == "__main__":
    main()
