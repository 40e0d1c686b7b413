"""The simulator beside real fits on ten tasks: python -m benchmarks.simulator_check

The real fit trains on the rows that the stored results came from, and is scored on their
held-out rows. Times are processor seconds of the reference machine.
"""

import time

import numpy as np

from benchmarks.simulator import SEED, STRATEGIES, Replay
from benchmarks.tasks import load, task_index
from metacleo import MetaCLEOClassifier
from metacleo.checks.task import prepare_task
from metacleo.fitting import Start, fit_table
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.options import Options
from metacleo.repository.building.measuring import known_and_held, slowness
from metacleo.repository.seed import SeedRepository
from metacleo.sources.examples import Examples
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
        known, held = known_and_held(prepare_task(X, y, stored_rows=True), summary.rows_used)
        options, others = Options(n_jobs=1, stored_rows=True), SeedRepository([summary.family])
        start = time.process_time()
        winner = fit_table(Examples(X, y, None, {}), options, others, Start(task=known)).winner
        seconds = (time.process_time() - start) / slowness()
        answers = winner.predictor.answers(X.iloc[held.positions])
        real = brier(answers.probabilities, held.y, held.weights)
        fitted = max(row["fitted_members"] for row in winner.summary.leaderboard)
        simulated = replay.brier(members), replay.seconds(members)
        ratios.append((real / simulated[0], seconds / simulated[1]))
        print(
            f"{summary.name:28} Brier {simulated[0]:.4f} simulated, {real:.4f} real; "
            f"{simulated[1]:.1f} s and {seconds:.1f} s; "
            f"{len(members)} and {fitted} members"
        )
    score_ratio, time_ratio = np.median(ratios, axis=0)
    print(f"median of real over simulated: Brier {score_ratio:.3f}, time {time_ratio:.2f}")


if __name__ == "__main__":
    main()
