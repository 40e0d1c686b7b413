"""What mining bought, on families that were not mined on: python -m benchmarks.mining.gain

Each pool's portfolios are built on one half of the tasks and scored on the other half.
"""

import numpy as np

from benchmarks.mining.bench import Bench, Portfolio, Result
from benchmarks.mining.search import grown
from benchmarks.tasks import ROOT
from metacleo.repository.building.seeding import read_pool
from metacleo.training.workers import workers

POOLS = {"unmined": ROOT / "benchmarks" / "unmined_pool.yaml", "mined": ROOT / "conf" / "pool.yaml"}
_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8)


def _half(results: list[Result], half: int) -> list[Result]:
    return [Result(r.member, r.residuals[half::2], r.seconds[half::2]) for r in results]


def _seconds(results: list[Result]) -> float:
    return float(np.exp(np.log(np.sum([r.seconds for r in results], axis=0)).mean()))


def best_within(results: list[Result], limits: tuple[float, ...]) -> np.ndarray:
    """(limits, 2): the Brier score and seconds per fold of the best portfolio within each limit."""
    halves = []
    for half in (0, 1):
        choosing = _half(results, half)
        scoring = {result.member: result for result in _half(results, 1 - half)}
        orders = [grown(choosing, 14, weight).results for weight in (0.0, 0.3, 0.6, 1.0)]
        prefixes = [order[:size] for order in orders for size in range(1, len(order) + 1)]
        prefixes += [[result] for result in choosing]
        prefixes.sort(key=lambda prefix: Portfolio(prefix).brier)
        best = [next(p for p in prefixes if _seconds(p) <= limit) for limit in limits]
        held = [[scoring[result.member] for result in prefix] for prefix in best]
        halves.append([(Portfolio(members).brier, _seconds(members)) for members in held])
    return np.exp(np.log(halves).mean(axis=0))


def main() -> None:
    found = {}
    with workers(1) as executor:
        bench = Bench("unseen", executor)
        for name, path in POOLS.items():
            results = [bench.measure(member, len(bench.validations)) for member in read_pool(path)]
            for result in results:
                bench.save(result)
            found[name] = best_within(results, _SECONDS)
    print(f"{len(bench.validations)} tasks; geometric means of Brier score and seconds per fold")
    for limit, old, new in zip(_SECONDS, found["unmined"], found["mined"], strict=True):
        print(
            f"within {limit:4} s: unmined {old[0]:.4f} in {old[1]:.3f} s, "
            f"mined {new[0]:.4f} in {new[1]:.3f} s: {1 - new[0] / old[0]:.1%} lower"
        )


if __name__ == "__main__":
    main()
