"""The pool's members, the most dispensable first: python -m benchmarks.mining.prune

Each in turn is the one whose removal does the seed's held-out Brier scores least harm for the time
that it saves. The last member of a learner stays. The benchmarks' families are left out.
"""

import numpy as np

from benchmarks.mining.seed_fits import measured_families
from metacleo.ensembles.gram import brier_of, spread_weights
from metacleo.metalearning.planning.past_results import PastResults, among, log_brier
from metacleo.repository.seed import SeedRepository
from metacleo.training.shape import Shape

_WORTH_OF_A_MINUTE = 0.0002  # in log Brier score; the minute is spent over all tasks


def mean_loss(past: PastResults, members: list[int]) -> float:
    shapes = Shape(*past.shapes.T)
    weights = spread_weights(among(past.selection_gram, members), shapes.held_rows * shapes.folds)
    return float(log_brier(brier_of(weights, among(past.scoring_gram, members))).mean())


def main() -> None:
    past = PastResults.of(SeedRepository(measured_families()))
    minutes = (Shape(*past.shapes.T).folds + 1) @ past.fit_seconds / 60
    kept = list(range(len(past.pool)))
    whole = mean_loss(past, kept)
    print("members left, their minutes, change in Brier score, member removed")
    while True:
        learners = [past.pool[place].learner for place in kept]
        spare = [place for place in kept if learners.count(past.pool[place].learner) > 1]
        if not spare:
            return
        losses = np.array([mean_loss(past, [p for p in kept if p != gone]) for gone in spare])
        best = int(np.argmin(losses - _WORTH_OF_A_MINUTE * minutes[spare]))
        kept.remove(spare[best])
        change = f"{losses[best] - whole:+.2%}"
        print(len(kept), f"{minutes[kept].sum():.0f}", change, past.pool[spare[best]])


if __name__ == "__main__":
    main()
