"""What more Dask workers buy, simulated from the seed's stored costs: python -m benchmarks.cluster

The planner runs as in a fit, with each task's family left out. Folds take their stored seconds on
the first free worker, and the refits follow. No table is sent, and the fixed core is left out,
since the seed has not measured all of it. Regret is as in `benchmarks.simulator`.
"""

import heapq

import numpy as np
from scipy.stats import gmean

from benchmarks.simulator import SEED, Replay
from metacleo.metalearning.planning.past_results import PastResults, log_brier
from metacleo.metalearning.planning.planner import Planner, Step
from metacleo.metalearning.planning.task_model import Observed
from metacleo.options import DEFAULT_BUDGET
from metacleo.training.workers import one_native_thread

_TASKS = 20  # the costliest, since only they could use a cluster
_WORKERS = (2, 8, 64)
_SECONDS_PER_CALL = 0.02  # for Dask to hand a fit over and back


class Clock:
    def __init__(self, workers: int) -> None:
        self.now, self._free_at = 0.0, [0.0] * workers

    def run(self, jobs: list[float]) -> float:
        """When the last of them will end."""
        ends = []
        for seconds in jobs:
            ends.append(max(self.now, self._free_at[0]) + seconds + _SECONDS_PER_CALL)
            heapq.heapreplace(self._free_at, ends[-1])
        return max(ends)


def simulated(replay: Replay, workers: int) -> list[float]:
    """Members, processor seconds, seconds on the clock, and regret."""
    planner = Planner(replay.past, replay.shape, replay.profile, DEFAULT_BUDGET, cores=workers)
    clock, costs, ends, members = Clock(workers), replay.own.fit_seconds[0], {}, []

    def start(step: Step) -> None:
        ends[step.member] = clock.run([costs[step.member]] * int(replay.shape.folds))

    def finish(step: Step) -> Observed:
        clock.now = max(clock.now, ends[step.member])
        members.append(step.member)
        return replay.observed(members.copy())

    start(first := planner.first_answer())
    planner.conduct(finish(first), start, finish)
    end = clock.run(sorted(costs[members], reverse=True))
    regret = log_brier(replay.brier(members)) - log_brier(replay.brier(list(range(len(costs)))))
    return [len(members), replay.seconds(members), end, regret]


def main() -> None:
    past = PastResults.of(SEED)
    replays = [Replay.of(past, p) for p in np.argsort(-past.fit_seconds.sum(axis=1))[:_TASKS]]
    for workers in _WORKERS:
        members, work, seconds, regret = np.transpose([simulated(r, workers) for r in replays])
        print(
            f"{workers} workers: {members.mean():.0f} members, {gmean(work):.1f} processor seconds "
            f"in {gmean(seconds):.1f} s (at most {seconds.max():.1f}), regret {regret.mean():.1%}"
        )


if __name__ == "__main__":
    with one_native_thread():
        main()
