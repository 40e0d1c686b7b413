"""Orders the pool's members for the core: python -m benchmarks.mining.core [regression]

The error is 1 - ROC AUC, log loss or RMSE on test rows, over that of the whole pool.
Members are added by gain per second on half of the families, and measured on the others.
"""

import sys

import numpy as np
from scipy.stats import rankdata

from benchmarks.mining.seed_fits import Fits, all_fits
from benchmarks.tasks import ROOT
from metacleo.ensembles.gram import spread_weights
from metacleo.repository.building.seeding import CONF, read_pool

_FLOOR = 0.01  # differences among all but perfect scores count for little
_LENGTH = 14


def error(y: np.ndarray, probabilities: np.ndarray) -> float:
    if probabilities.shape[1] == 1:
        return _FLOOR + np.sqrt(np.square(probabilities[:, 0] - y).mean())
    if probabilities.shape[1] > 2:
        return _FLOOR - np.log(probabilities[np.arange(len(y)), y] + 1e-9).mean()
    return (
        _FLOOR
        + 1
        - (rankdata(probabilities[:, 1])[y == 1].mean() - (y.sum() + 1) / 2) / (y == 0).sum()
    )


class Bench:
    def __init__(self, fits: list[Fits]) -> None:
        self.fits = fits
        self.seconds = np.exp(np.log([f.seconds + 0.03 for f in fits]).mean(axis=0))

    def log_errors(self, members: list[int]) -> np.ndarray:
        errors = []
        for fits in self.fits:
            weights = spread_weights(fits.gram[np.ix_(members, members)], fits.rows)
            errors.append(error(fits.test_y, np.tensordot(weights, fits.test[members], 1)))
        return np.log(errors)

    def greedy(self) -> list[int]:
        chosen: list[int] = []
        for _ in range(_LENGTH):
            others = [place for place in range(len(self.seconds)) if place not in chosen]
            errors = np.array([self.log_errors([*chosen, place]) for place in others])
            # No one table may decide, and twice the time must buy a percent.
            behind = (errors - np.median(errors, axis=0)).clip(-0.05, 0.05).mean(axis=1)
            seconds = 0.5 + self.seconds[chosen].sum() + self.seconds[others]
            chosen.append(others[np.argmin(behind + 0.01 * np.log2(seconds))])
        return chosen


def main() -> None:
    task = sys.argv[1] if sys.argv[1:] else "classification"
    members = read_pool(ROOT / CONF[task] / "pool.yaml")
    members = [member for member in members if not member.definition.stores_rows]
    fits = all_fits(task, members)
    whole = Bench(fits)
    in_first = np.unique([one.family for one in fits], return_inverse=True)[1] % 2 == 0
    everyone, unseen = whole.log_errors(list(range(len(members)))), np.zeros((_LENGTH, len(fits)))
    for half in (in_first, ~in_first):
        order = Bench([fits[place] for place in np.flatnonzero(half)]).greedy()
        for count in range(_LENGTH):
            unseen[count, ~half] = whole.log_errors(order[: count + 1])[~half]
    order = whole.greedy()
    print("members, error where chosen, error of the halves' choices elsewhere, seconds, member")
    for count, place in enumerate(order, 1):
        errors = whole.log_errors(order[:count]), unseen[count - 1]
        ratios = (f"{np.exp(np.mean(one - everyone)):.4f}" for one in errors)
        print(count, *ratios, f"{whole.seconds[order[:count]].sum():.1f}", members[place])


if __name__ == "__main__":
    main()
