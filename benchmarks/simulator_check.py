"""The simulator beside real fits on ten tasks: python -m benchmarks.simulator_check

The real fit trains on the rows that the stored results came from, and is scored on their
held-out rows. Times are processor seconds of the reference machine.
"""

import time
from unittest.mock import patch

import numpy as np

from benchmarks.simulator import SEED, STRATEGIES, Replay
from benchmarks.tasks import load, task_index
from metacleo import MetaCLEOClassifier, classifier
from metacleo.checks.task import prepare_task
from metacleo.metalearning.past_results import PastResults
from metacleo.repository.building.measuring import known_and_held, slowness
from metacleo.repository.seed import SeedRepository
from metacleo.targets.scores import brier


def main() -> None:
    past_results = PastResults.of(SEED)
    chosen = task_index().query("not race and 500 <= rows <= 10000 and features < 100")
    names = set(chosen.sample(10, random_state=0).index)
    MetaCLEOClassifier().fit(*load("iris"))  # imports are not fitting time
    ratios = []
    for place, summary in enumerate(past_results.tasks):
        if summary.name not in names:
            continue
        replay = Replay.of(past_results, place)
        members = STRATEGIES["auto"](replay)
        X, y = load(summary.name)
        known, held = known_and_held(prepare_task(X, y), summary.rows_used)
        model = MetaCLEOClassifier(repository=SeedRepository([summary.family]), n_jobs=1)
        start = time.process_time()
        with patch.object(classifier, "prepare_task", return_value=known):
            model.fit(X, y)
        seconds = (time.process_time() - start) / slowness()
        real = brier(model.ensemble_.predict_proba(held.table), held.y, held.weights)
        simulated = replay.brier(members), replay.seconds(members)
        ratios.append((real / simulated[0], seconds / simulated[1]))
        print(
            f"{summary.name:28} Brier {simulated[0]:.4f} simulated, {real:.4f} real; "
            f"{simulated[1]:.1f} s and {seconds:.1f} s; "
            f"{len(members)} and {model.leaderboard_.fitted_members.max()} members"
        )
    score_ratio, time_ratio = np.median(ratios, axis=0)
    print(f"median of real over simulated: Brier {score_ratio:.3f}, time {time_ratio:.2f}")


if __name__ == "__main__":
    main()
