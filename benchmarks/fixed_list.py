"""What past tasks are worth, by real fits: python -m benchmarks.fixed_list

The planner is set beside one list of members for all tables, which is built greedily from the seed
without the tested families. The error is 1 - ROC AUC or log loss. Results are cached.
"""

import time
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from scipy.stats import gmean

from benchmarks.mining.core import error
from benchmarks.mining.prune import mean_loss
from benchmarks.tasks import CACHE, load, split, task_index
from metacleo import MetaCLEOClassifier
from metacleo.learners.member import Member
from metacleo.metalearning.member_fitter import MemberFitter
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.repository.seed import SeedRepository

_LENGTHS = (8, 16)
_ROWS = 2000


def tasks() -> pd.Index:
    """The race's, on which neither the pool nor the planner was tuned."""
    return task_index().query("race and minority_rows >= 5").index


def repository() -> SeedRepository:
    return SeedRepository(set(task_index().family[tasks()]))


def fixed_list() -> list[Member]:
    """Each next member has the largest mean gain in log Brier score for its time."""
    past = PastResults.of(repository())
    loss, seconds = partial(mean_loss, past), gmean(past.fit_seconds + 0.005)
    offered = [p for p, member in enumerate(past.pool) if not member.definition.stores_rows]
    chosen = [min(offered, key=lambda place: loss([place]) + 0.1 * np.log(seconds[place]))]
    while len(chosen) < max(_LENGTHS):
        others, now = [place for place in offered if place not in chosen], loss(chosen)
        chosen.append(max(others, key=lambda p: (now - loss([*chosen, p])) / seconds[p] ** 0.8))
    return [past.pool[place] for place in chosen]


def only(members: list[Member]) -> AbstractContextManager:
    return patch.object(MemberFitter, "fit_planned", lambda fitter: fitter.fit_all(members))


@Memory(CACHE / "fixed_list", verbose=0).cache
def measure(name: str, rows: int, members: list[dict]) -> tuple[float, float]:
    X, X_test, y, y_test = split(name, rows)
    metric = "roc_auc" if y.nunique() == 2 else "log_loss"
    options = {"time": None, "n_jobs": 1, "allow_unseen": True, "repository": repository()}
    model = MetaCLEOClassifier(metric=metric, **options)
    with only([Member(**member) for member in members]) if members else nullcontext():
        start = time.process_time()
        model.fit(X, y)
        seconds = time.process_time() - start
    return error(np.searchsorted(model.classes_, y_test), model.predict_proba(X_test)), seconds


def compare(name: str, rows: int, members: list[dict]) -> list[tuple[float, float]]:
    MetaCLEOClassifier(n_jobs=1).fit(*load("iris"))  # imports are not fitting time
    return [measure(name, rows, members[:length]) for length in (0, *_LENGTHS)]


def main() -> None:
    members = [member.model_dump() for member in fixed_list()]
    results = np.array(Parallel(-1)(delayed(compare)(name, _ROWS, members) for name in tasks()))
    for length, fixed in zip(_LENGTHS, results.swapaxes(0, 1)[1:], strict=True):
        ratios = pd.DataFrame(results[:, 0] / fixed, columns=["error", "time"])
        rest = ratios.error.nlargest(len(ratios) - 3)
        print(
            f"auto over a list of {length}: error {gmean(ratios.error):.3f} (median "
            f"{ratios.error.median():.3f}; {gmean(rest):.3f} without its three best tables), "
            f"processor time {gmean(ratios.time):.2f}"
        )


if __name__ == "__main__":
    from benchmarks import fixed_list as module  # so that the workers find its functions

    module.main()
