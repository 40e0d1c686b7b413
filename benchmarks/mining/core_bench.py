"""Each candidate for the core, fitted on tables outside the ladder's and the race's families."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from joblib import Memory, Parallel, delayed
from sklearn.model_selection import train_test_split

from benchmarks.ladder import ladder_families
from benchmarks.tasks import AMOUNTS, CACHE, amounts_index, load, task_index
from metacleo.checks.task import prepare_task
from metacleo.ensembles.fitted import member_probabilities
from metacleo.learners.member import Member
from metacleo.metalearning.planning.core import core_of
from metacleo.options import TaskKind
from metacleo.repository.seed import SeedRepository
from metacleo.training.deadline import Deadline
from metacleo.training.shape import Shape
from metacleo.training.validation import FitLimits, Validation
from metacleo.training.workers import workers

_LEARNERS = "catboost extra_trees kernel_ridge lda lightgbm logistic_regression mlp random_forest"
_TRAINING_ROWS = (1000, 3000, 2000, 7000)  # in turn
_TASKS = 36


class Fits(NamedTuple):
    y: np.ndarray
    weights: np.ndarray
    out_of_fold: np.ndarray  # members, rows, classes
    test_y: np.ndarray
    test: np.ndarray  # the mean of each member's fold models
    seconds: np.ndarray


def candidates(task: TaskKind) -> list[Member]:
    pool = SeedRepository().pool_for(task)
    if task == "regression":
        return pool
    added = yaml.safe_load(Path(__file__).with_name("core_candidates.yaml").read_text())
    added += [one.member.model_dump() for one in core_of(pool, Shape(*[2] * 8), math.inf)]
    pool = [member for member in pool if member.learner in _LEARNERS.split()]
    return list(dict.fromkeys(pool + [Member(**member) for member in added]))


def tasks(task: TaskKind) -> list[tuple[str, int]]:
    if task == "regression":
        index = amounts_index()
        suited = index.query("rows >= 300 and features <= 40")
    else:
        index = task_index()
        suited = index.query(
            "rows >= 1300 and features <= 60 and classes <= 6 and minority_rows >= 80"
        )
        suited = suited[~suited.synthetic]
    suited = suited[~suited.family.isin({*ladder_families(), *index.family[index.race]})]
    names = suited.sample(frac=1, random_state=0).drop_duplicates("family").index[:_TASKS]
    return [(name, _TRAINING_ROWS[place % 4]) for place, name in enumerate(names)]


def split(name: str, rows: int) -> list:
    X, y = load(name)
    rows = min(rows, len(X) * 3 // 5)
    sizes = {"train_size": rows, "test_size": min(8000, len(X) - rows)}
    return train_test_split(
        X, y, **sizes, stratify=None if name.startswith(AMOUNTS) else y, random_state=0
    )


@Memory(CACHE / "core_bench", verbose=0).cache
def fits(name: str, rows: int, members: list[dict]) -> Fits:
    X, X_test, y, y_test = split(name, rows)
    kind = "regression" if name.startswith(AMOUNTS) else "classification"
    task, wanted = (
        prepare_task(X, y, task=kind, time=None),
        [Member(**member) for member in members],
    )
    with workers(1) as executor:
        validation = Validation(task, 0, executor, Deadline())
        validation.add(dict.fromkeys(wanted, FitLimits()))
        validation.raise_failures()
        fitted = [validation.members[member] for member in wanted]
        models, calibrations = [f.folds for f in fitted], [f.calibration for f in fitted]
        test = member_probabilities(models, calibrations, task.schema.parse(X_test))
    seconds = [len(f.folds) * (f.fit_seconds + f.view_seconds / 2) for f in fitted]
    known = validation.y, validation.weights, validation.stacked(tuple(wanted))
    return Fits(*known, task.target.encode(y_test), test.astype(np.float32), np.array(seconds))


def all_fits(task: TaskKind) -> list[Fits]:
    members = [member.model_dump() for member in candidates(task)]
    return Parallel(-1, verbose=20)(delayed(fits)(*one, members) for one in tasks(task))
