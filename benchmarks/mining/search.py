"""Searches each learner for the members that add most per second to a growing portfolio.

python -m benchmarks.mining.search --minutes 30 [--tall] [--seed N]
Results are cached, so a run resumes, and runs with other seeds may work side by side.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from benchmarks.mining.bench import Bench, Portfolio, Result
from metacleo.learners.catalogue import LEARNERS
from metacleo.learners.definition import Range
from metacleo.learners.member import Member
from metacleo.repository.building.seeding import read_pool
from metacleo.training.workers import workers

_TRIALS_PER_STAGE = 30
_PORTFOLIO_SIZES = (1, 2, 3, 4, 6, 8, 11)
_RUNGS = (0.16, 0.44, 1.0)  # shares of the tasks; most trials end at an early one
_COST_EXPONENTS = (0.3, 0.5, 0.8)


def distributions(learner: str) -> dict:
    found = {"view": CategoricalDistribution(LEARNERS[learner].views)}
    for name, space in LEARNERS[learner].space.items():
        if isinstance(space, Range):
            kind = IntDistribution if space.whole else FloatDistribution
            found[name] = kind(space.low, space.high, log=space.log)
        else:
            found[name] = CategoricalDistribution(space)
    return found


def grown(results: list[Result], size: int, exponent: float) -> Portfolio:
    """A portfolio built greedily by gain per cost to the power `exponent`."""
    portfolio = Portfolio([min(results, key=lambda r: Portfolio([r]).brier * r.cost**0.05)])
    while len(portfolio.results) < size:
        others = [result for result in results if all(result is not r for r in portfolio.results)]
        best = max(others, key=lambda r: portfolio.gains(r).mean() / r.cost**exponent)
        portfolio = Portfolio([*portfolio.results, best])
    return portfolio


class Stage:
    """Trials against one portfolio. Every earlier result is scored anew and guides them."""

    def __init__(self, bench: Bench, portfolio: Portfolio, exponent: float, seed: int) -> None:
        self.bench, self.portfolio, self.exponent = bench, portfolio, exponent
        self.rng = np.random.default_rng(seed)
        self.complete = bench.complete()
        self._gains = np.array([portfolio.gains(result) for result in self.complete])
        self._log_seconds = np.log(np.add([result.seconds for result in self.complete], 0.005))
        self._values = self._gains.mean(axis=1) / np.exp(self._log_seconds.mean(1)) ** exponent
        self._studies: dict[str, optuna.Study] = {}

    def value(self, result: Result) -> float:
        """Gain per cost; from only the first tasks, it is scaled as the complete results scale."""
        tasks = len(result.seconds)
        good = self._values >= np.median(self._values)
        gain_scale = self._gains[good].clip(0).mean() / self._gains[good, :tasks].clip(0).mean()
        cost_scale = np.exp(self._log_seconds.mean() - self._log_seconds[:, :tasks].mean())
        gain = self.portfolio.gains(result).mean() * np.clip(gain_scale, 0.3, 2)
        return float(gain / (result.cost * cost_scale) ** self.exponent)

    def run_trial(self) -> None:
        learner = self._promising_learner()
        study = self._study(learner)
        trial = study.ask(distributions(learner))
        params = {k: float(f"{v:.2g}") if type(v) is float else v for k, v in trial.params.items()}
        member = Member(learner=learner, view=params.pop("view"), params=params)
        for share, keep in zip(_RUNGS, (0.45, 0.7, 0), strict=True):
            result = self.bench.measure(member, max(2, round(share * len(self.bench.validations))))
            if self.value(result) < keep * np.sort(self._values)[-3]:
                break
        self.bench.save(result)
        study.tell(trial, self.value(result))

    def _promising_learner(self) -> str:
        """Mostly the learners that do well, and now and then any other."""
        best = dict.fromkeys(LEARNERS, 0.0)
        for result, value in zip(self.complete, self._values, strict=True):
            best[result.member.learner] = max(best[result.member.learner], value)
        sizes = np.array([len(LEARNERS[name].space) for name in best])
        values = np.array(list(best.values())) / self._values.max()
        odds = (values**1.5 + (0.005 if self.bench.kind == "tall" else 0.04)) * sizes
        return str(self.rng.choice(list(best), p=odds / odds.sum()))

    def _study(self, learner: str) -> optuna.Study:
        if learner not in self._studies:
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=4, seed=int(self.rng.integers(2**31))
            )
            study = self._studies[learner] = optuna.create_study(
                direction="maximize", sampler=sampler
            )
            study.add_trials(
                optuna.trial.create_trial(
                    params={"view": member.view, **member.params},
                    distributions=distributions(learner),
                    value=self.value(result),
                )
                for member, result in self.bench.results.items()
                if member.learner == learner
            )
        return self._studies[learner]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="of processor time")
    parser.add_argument("--tall", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    rng = np.random.default_rng(arguments.seed)
    with workers(1) as executor:
        bench = Bench("tall" if arguments.tall else "short", executor)
        for member in read_pool(Path(__file__).with_name(f"start_{bench.kind}.yaml")):
            bench.save(bench.measure(member, len(bench.validations)))
        while time.process_time() < 60 * arguments.minutes:
            bench.reload()
            exponent, size = rng.choice(_COST_EXPONENTS), rng.choice(_PORTFOLIO_SIZES)
            size = min(size, len(bench.complete()) - 2)
            # One member is left out, so that the search can also find a better one in its place.
            members = grown(bench.complete(), size + 1, exponent).results
            del members[rng.integers(len(members))]
            stage = Stage(bench, Portfolio(members), exponent, int(rng.integers(2**31)))
            for _ in range(_TRIALS_PER_STAGE // (3 if arguments.tall else 1)):
                stage.run_trial()
            best = grown(bench.complete(), 8, 0.5)
            print(
                f"{time.process_time() / 60:.1f} min, {len(bench.results)} trials, "
                f"{len(bench.complete())} complete; eight members: Brier {best.brier:.4f} "
                f"in {sum(result.cost for result in best.results):.3f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
