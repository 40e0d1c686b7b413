"""The tasks that members are mined on, and members' cached residuals there."""

import pickle
from dataclasses import dataclass, field

import numpy as np
from joblib import Memory

from benchmarks.tasks import CACHE, load, task_index
from metacleo.checks.task import Task, prepare_task
from metacleo.ensembles.gram import greedy_weights
from metacleo.learners.member import Member
from metacleo.targets.scores import one_hot
from metacleo.training.deadline import Deadline
from metacleo.training.splitting import Splitter
from metacleo.training.validation import FitLimits, Validation
from metacleo.training.workers import Workers

BRIER_FLOOR = 0.004  # differences among all but perfect scores count for little
OVERHEAD_SECONDS = 0.005  # of calibrating and weighing one more member
_LARGEST_GAIN = 0.12  # so that no one task decides


def bench_tasks(kind: str) -> list[str]:
    """One task per family. Those to mine on hold no race task and no thesis task."""
    index = task_index()
    if kind == "unseen":
        mined = index.family[bench_tasks("short") + bench_tasks("tall")]
        unseen = index[~index.family.isin(mined) & ~index.race & (index.rows >= 300)]
        unseen = unseen[unseen.features * unseen.classes < 1000].sample(frac=1, random_state=0)
        return list(unseen.drop_duplicates("family").index[:48])
    reserved = index.family[index.race | index.thesis_task_id.notna()]
    free = index[~index.family.isin(reserved)].sample(frac=1, random_state=0)
    free = free.drop_duplicates("family")
    work = free.features * free.classes
    if kind == "tall":
        return list(free[free.rows.between(17_000, 300_000) & (work < 300)].index[:10])
    free = free[free.rows.between(300, 100_000) & (work < 3000)]
    # Noisy two-class surveys abound, and all members score alike on them.
    plain = (free.classes == 2) & (free.categorical > 0)
    return list(free.index[~plain][:44]) + list(free.index[plain][:20])


@dataclass
class Result:
    """A member's residuals and seconds per fit, on the first so many tasks."""

    member: Member
    residuals: list[np.ndarray] = field(default_factory=list)  # two halves of the rows
    seconds: list[float] = field(default_factory=list)

    @property
    def cost(self) -> float:
        return float(np.exp(np.log(np.add(self.seconds, OVERHEAD_SECONDS)).mean()))


class Bench:
    def __init__(self, kind: str, executor: Workers) -> None:
        self.kind = kind
        self.folder = CACHE / "mining" / self.kind
        self.folder.mkdir(parents=True, exist_ok=True)
        names = np.random.default_rng(0).permutation(bench_tasks(kind))
        index = task_index()
        cheap_first = sorted(
            names, key=lambda name: index.features[name] * index.classes[name] > 60
        )
        self.validations = [_validation(name, kind == "tall", executor) for name in cheap_first]
        self.results: dict[Member, Result] = {}
        self.reload()

    def reload(self) -> None:
        """Picks up what other processes, or an earlier run, have measured."""
        known = {member.name for member in self.results}
        for path in sorted(self.folder.glob("*.pickle")):
            if path.stem not in known:
                result = pickle.loads(path.read_bytes())
                self.results[result.member] = result

    def measure(self, member: Member, tasks: int) -> Result:
        result = self.results.setdefault(member, Result(member))
        pending = self.validations[len(result.seconds) : tasks]
        for validation in pending:
            validation.add({member: FitLimits()})
            if member in validation.failures:
                raise RuntimeError(f"{member}: {validation.failures[member]}")
            fitted = validation.members.pop(member)
            residuals = fitted.probabilities - one_hot(
                validation.y, len(validation.task.target.names)
            )
            residuals *= np.sqrt(validation.weights / validation.weights.sum() * 2)[:, None]
            pairs = len(residuals) // 2
            halves = np.stack([residuals[half::2][:pairs].ravel() for half in (0, 1)])
            result.residuals.append(halves.astype(np.float16))
            result.seconds.append(fitted.fit_seconds + fitted.view_seconds / 2)
        return result

    def save(self, result: Result) -> None:
        unfinished = self.folder / f"{result.member.name}.part"
        unfinished.write_bytes(pickle.dumps(result))
        unfinished.replace(unfinished.with_suffix(".pickle"))

    def complete(self) -> list[Result]:
        return [r for r in self.results.values() if len(r.seconds) == len(self.validations)]


@Memory(CACHE / "mining", verbose=0).cache
def _cached_task(name: str) -> Task:
    """Cached residuals only compare on the very same rows."""
    return prepare_task(*load(name))


def _validation(name: str, tall: bool, executor: Workers) -> Validation:
    """Three folds of a small table; one split of any other."""
    task = _cached_task(name)
    splitter = Splitter.of(task, 0)
    splits = splitter.split(3)
    if len(task) > 1200:
        known, held = (splitter.fair_order(rows) for rows in splits[0])
        splits = [(known[: 16_000 if tall else 2000], held[: 8000 if tall else 2500])]
    return Validation(task, 0, executor, Deadline(), splits)


class Portfolio:
    """Members whose weights are chosen on one half of the rows and scored on the other."""

    def __init__(self, results: list[Result]) -> None:
        self.results = results
        self._fitted, self._scored = [], []
        for task in range(len(results[0].residuals)):
            halves = np.stack([r.residuals[task] for r in results], axis=1).astype(np.float32)
            weights = greedy_weights(halves @ halves.transpose(0, 2, 1)).astype(np.float32)
            self._fitted.append(np.einsum("hm,hmr->hr", weights, halves))
            self._scored.append(np.einsum("hm,hmr->hr", weights, halves[::-1]))

    @property
    def brier(self) -> float:
        return float(np.exp(np.mean([_log_brier(scored) for scored in self._scored])))

    def gains(self, result: Result) -> np.ndarray:
        """The fall in log Brier score, per task, from mixing the member in."""
        gains = []
        for own, fitted, scored in zip(result.residuals, self._fitted, self._scored, strict=False):
            own = own.astype(np.float32)
            step = own - fitted
            share = -np.vecdot(step, fitted) / (np.vecdot(step, step) + 1e-9)
            mixed = scored + share.clip(0, 1)[:, None] * (own[::-1] - scored)
            gains.append(_log_brier(scored) - _log_brier(mixed))
        return np.clip(gains, -_LARGEST_GAIN, _LARGEST_GAIN)


def _log_brier(halves: np.ndarray) -> float:
    return float(np.log(np.vecdot(halves, halves).mean() + BRIER_FLOOR))
