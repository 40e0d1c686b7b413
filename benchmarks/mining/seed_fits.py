"""A pool's predictions on the seed's tasks outside the ladder's and the race's families.

They come from the cache that building the seed fills. A member that it lacks is fitted.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from benchmarks.ladder import ladder_families
from benchmarks.tasks import CACHE, DATA, ROOT, amounts_index, task_index
from metacleo.learners.member import Member
from metacleo.options import TaskKind
from metacleo.repository.building.measuring import PoolFit
from metacleo.repository.building.seeding import CONF, seed_sources
from metacleo.repository.building.tasks import TableSource, checked_task, read_source
from metacleo.repository.task_ids import known_id
from metacleo.training.workers import workers


class Fits(NamedTuple):
    family: str
    gram: np.ndarray  # of the out-of-fold residuals
    rows: int  # that it was measured on
    test_y: np.ndarray
    test: np.ndarray  # members, rows, classes
    seconds: np.ndarray


def measured_families() -> set[str]:
    """Those that the benchmarks report on, so that nothing may be chosen on them."""
    indexes = task_index(), amounts_index()
    return ladder_families().union(*(index.family[index.race] for index in indexes))


def fits(source: TableSource, members: list[Member]) -> Fits:
    examples = read_source(source).examples
    task, options = checked_task(source, examples)
    task = replace(task, task_id=known_id(task, examples, options, {}))
    with workers(1) as executor:
        fit = PoolFit(task, None, source.row_cap, CACHE / "pool", executor)
        fit.fit(members, keep_models=False)
    results = fit.results()
    return Fits(
        source.description["family"],
        np.array(results.selection_gram),
        len(fit.validation.rows),
        fit.held.y,
        fit.held_probabilities(tuple(members)),
        np.array(results.fit_seconds) * len(fit.validation.folds),
    )


def all_fits(task: TaskKind, members: list[Member]) -> list[Fits]:
    folder = DATA / task if task == "regression" else DATA
    sources = seed_sources(folder, task, ROOT / CONF[task] / "seed_tasks.yaml").values()
    left_out = measured_families()
    sources = [source for source in sources if source.description["family"] not in left_out]
    return Parallel(-1)(delayed(fits)(source, members) for source in sources)
