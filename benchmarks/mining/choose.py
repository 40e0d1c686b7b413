"""Writes conf/pool.yaml from the cached search: python -m benchmarks.mining.choose"""

import numpy as np

from benchmarks.mining.bench import BRIER_FLOOR, Bench, Portfolio, Result
from benchmarks.mining.search import grown
from benchmarks.tasks import ROOT
from metacleo.learners.catalogue import LEARNERS
from metacleo.learners.member import Member
from metacleo.repository.building.seeding import write_pool
from metacleo.training.workers import workers

# Portfolios as (members, weight of cost): for a user in a hurry, and for one who is not.
_SHORT_PORTFOLIOS = ((10, 0.8), (10, 0.4))
_TALL_PORTFOLIOS = ((5, 0.7),)
_SPECIALISTS = 6
_SHORT_SOLOISTS, _TALL_SOLOISTS = 15, 5


def soloists(results: list[Result], count: int) -> list[Result]:
    """The members that are best by themselves, no two of the same learner and view."""
    best_first = sorted(results, key=lambda r: Portfolio([r]).brier * r.cost**0.03)
    by_kind: dict[tuple[str, str], Result] = {}
    for result in best_first:
        by_kind.setdefault((result.member.learner, result.member.view), result)
    return list(by_kind.values())[:count]


def specialists(results: list[Result], chosen: list[Result]) -> list[Result]:
    """Members that beat all chosen ones on some tasks, where the planner can call on them."""

    def losses(result: Result) -> np.ndarray:
        squares = [np.square(halves, dtype=np.float32).sum() / 2 for halves in result.residuals]
        return np.log(np.add(squares, BRIER_FLOOR))

    candidates = np.array([losses(result) for result in results])
    costs = np.array([result.cost for result in results])
    best, found = np.min([losses(result) for result in chosen], axis=0), []
    for _ in range(_SPECIALISTS):
        place = np.argmax(np.clip(best - candidates, 0, 0.15).mean(axis=1) / costs**0.3)
        best = np.minimum(best, candidates[place])
        found.append(results[place])
    return found


def varied(results: list[Result]) -> list[Result]:
    """Only the first two of each learner and view, since more would be near copies."""
    by_kind: dict[tuple[str, str], dict[Member, Result]] = {}
    for result in results:
        kind = by_kind.setdefault((result.member.learner, result.member.view), {})
        kind[result.member] = result
    return [result for kind in by_kind.values() for result in list(kind.values())[:2]]


def main() -> None:
    with workers(1) as executor:
        short, tall = (Bench(kind, executor) for kind in ("short", "tall"))
    results = short.complete()
    chosen = [r for size, weight in _SHORT_PORTFOLIOS for r in grown(results, size, weight).results]
    chosen += soloists(results, _SHORT_SOLOISTS)
    chosen += specialists(results, chosen)
    portfolio = Portfolio(chosen)
    for learner in set(LEARNERS) - {result.member.learner for result in chosen}:
        own = [result for result in results if result.member.learner == learner]
        chosen.append(max(own, key=lambda r: (portfolio.gains(r).mean() + 2e-3) / r.cost))
    results = tall.complete()
    for_tall = [
        r for size, weight in _TALL_PORTFOLIOS for r in grown(results, size, weight).results
    ]
    chosen = varied(chosen) + varied(soloists(results, _TALL_SOLOISTS) + for_tall)
    members = sorted({r.member for r in chosen}, key=lambda m: (m.learner, m.view, m.name))
    heading = "The members that every repository task is fitted with; see docs/repository.md."
    write_pool(ROOT / "conf" / "pool.yaml", members, heading)
    print(f"{len(members)} members, from {len(short.results) + len(tall.results)} trials")


if __name__ == "__main__":
    main()
