"""How well the cost model predicts: python -m benchmarks.costs [--extremes]

On the seed's stored costs with each task's family left out, or on real fits of two made-up tables
far outside the seed's shapes.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.datasets import make_classification

from benchmarks.simulator import SEED, STRATEGIES, Replay
from benchmarks.tasks import CACHE
from metacleo.checks.task import prepare_task
from metacleo.metalearning.planning.costs import CostModel
from metacleo.metalearning.planning.past_results import PastResults
from metacleo.metalearning.planning.task_model import Outline, TaskModel
from metacleo.profiling.task_profile import quick_profile
from metacleo.repository.building.measuring import PoolFit
from metacleo.repository.records import GRAMS, PER_MEMBER
from metacleo.training.shape import Shape
from metacleo.training.workers import workers

EXTREMES = ((200_000, 50), (200, 20_000))
_PROBES = 8
_KINDS = {"fit_seconds": 0.1, "predict_seconds": 0.005, "megabytes": 5.0}  # and the least judged


def log_errors(replay: Replay) -> Iterator[tuple[str, str, np.ndarray]]:
    """Before anything is fitted, and after the first few members, for the members still to fit."""
    probes = STRATEGIES["auto"](replay)[:_PROBES]
    outline = Outline.of(replay.past, replay.shape, replay.profile)
    moments = {"before any fit": None, f"after {_PROBES} members": replay.observed(probes)}
    for when, observed in moments.items():
        task_model = TaskModel(replay.past, outline, observed)
        predicted = CostModel(replay.past, replay.shape, task_model).predict()
        for (kind, least), values in zip(_KINDS.items(), predicted, strict=True):
            actual = getattr(replay.own, kind)[0]
            judged = actual > least
            judged[probes if observed else []] = False
            yield when, kind, np.log2(values[judged] / actual[judged])


def report(title: str, replays: Iterator[Replay]) -> None:
    errors: dict[tuple[str, str], list] = {}
    for replay in replays:
        for when, kind, values in log_errors(replay):
            errors.setdefault((when, kind), []).extend(values)
    print(title)
    for (when, kind), values in errors.items():
        if values:
            print(
                f"  {kind:16} over {_KINDS[kind]}, {when}: {np.mean(np.abs(values) <= 1):.0%} of "
                f"{len(values)} within a factor of 2; median ratio {2 ** np.median(values):.2f}"
            )


def one_per_learner(past_results: PastResults) -> PastResults:
    """The whole pool would take most of an hour on the tall table."""
    places = sorted({m.learner: place for place, m in enumerate(past_results.pool)}.values())
    arrays = {
        name: getattr(past_results, name)[:, places] for name in (*_KINDS, "accuracy", "rounds")
    }
    for name in ("selection_gram", "scoring_gram"):
        arrays[name] = getattr(past_results, name)[:, places][:, :, places]
    return replace(past_results, pool=[past_results.pool[place] for place in places], **arrays)


def measured(past_results: PastResults, rows: int, columns: int) -> Replay:
    """The pool, fitted on `rows` rows."""
    X, y = make_classification(
        rows + min(rows // 2, 70_000), columns, n_informative=15, flip_y=0.1, random_state=0
    )
    task = prepare_task(X, y)
    summary = past_results.tasks[0].model_copy(
        update={"profile": quick_profile(task.table, task.y)}
    )
    with workers(1) as executor:
        fit = PoolFit(task, None, rows, CACHE / "costs", executor)
        fit.fit(past_results.pool, keep_models=False)
    results = fit.results()
    arrays = {name: np.array([getattr(results, name)]) for name in PER_MEMBER + GRAMS}
    own = replace(
        past_results, tasks=[summary], shapes=np.array([Shape(**results.shape)]), **arrays
    )
    return Replay(own, past_results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extremes", action="store_true")
    past_results = PastResults.of(SEED)
    if parser.parse_args().extremes:
        past_results = one_per_learner(past_results)
        for rows, columns in EXTREMES:
            report(f"{rows:,} rows by {columns:,} columns", [measured(past_results, rows, columns)])
    else:
        places = range(len(past_results.tasks))
        report("Held-out families", (Replay.of(past_results, place) for place in places))


if __name__ == "__main__":
    main()
