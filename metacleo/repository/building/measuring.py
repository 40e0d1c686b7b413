"""Fits a pool once on a task, and caches each member's predictions and costs on disk."""

import pickle
import tracemalloc
from dataclasses import dataclass, fields, replace
from hashlib import sha256
from pathlib import Path
from secrets import token_hex

import numpy as np

from metacleo.checks.task import Task
from metacleo.columns.row_hashes import row_keys
from metacleo.ensembles.fitted import member_probabilities
from metacleo.ensembles.gram import residual_gram
from metacleo.errors import MetaCLEOError
from metacleo.learners.machine import load_lightgbm, work_seconds
from metacleo.learners.member import Member
from metacleo.repository.records import PoolResults, StoredMember, bounded
from metacleo.repository.task_results import current_revisions
from metacleo.targets.calibration import Calibration, LinearCalibration
from metacleo.targets.scores import are_amounts
from metacleo.training.deadline import Deadline
from metacleo.training.fitted_member import FittedMember
from metacleo.training.folds import FoldViews
from metacleo.training.refitting import all_rows, refit, refit_seconds
from metacleo.training.shape import shape_of
from metacleo.training.splitting import Splitter
from metacleo.training.validation import FitLimits, Validated, Validation
from metacleo.training.workers import Workers

_COSTS = ("rounds", "fit_seconds", "predict_seconds", "megabytes")
_HELD_ROWS = 5000
# Costs are stored in seconds of a reference machine, so that they carry over to any other. It is
# defined as one that runs the workload below in this time.
_REFERENCE_SECONDS = 0.02


@dataclass(frozen=True)
class _Measurement:
    held: np.ndarray  # probabilities of the held-out rows
    costs: np.ndarray  # in the order of `_COSTS`


def known_and_held(
    task: Task, row_cap: int, test_rows: np.ndarray | None = None
) -> tuple[Task, Task]:
    """At most `row_cap` rows to learn from, and others to score on: by default about a third."""
    splitter = Splitter.of(task, seed=0)
    if test_rows is None:
        splits = splitter.split(4 if len(task) > 4 * _HELD_ROWS else 3)
    else:
        is_held = np.isin(task.positions, test_rows)
        splits = [(np.flatnonzero(~is_held), np.flatnonzero(is_held))]
    if not splits or not all(map(len, splits[-1])):
        raise MetaCLEOError("The table has too few different rows to hold any out.")
    known, held = (splitter.fair_order(rows) for rows in splits[-1])
    return task.take(known[:row_cap]), task.take(held[: max(_HELD_ROWS, row_cap // 3)])


class PoolFit:
    """The pool's predictions for a task's out-of-fold rows and its held-out rows."""

    def __init__(
        self, task: Task, test_rows: np.ndarray | None, row_cap: int, cache: Path, executor: Workers
    ) -> None:
        known, self.held = known_and_held(task, row_cap, test_rows)
        self.validation = Validation(known, 0, executor, Deadline())
        self.models: dict[Member, list[FittedMember]] = {}
        self._measurements: dict[Member, _Measurement] = {}
        digest = sha256(row_keys(known.table).data)
        for deciding in (known.groups, known.times):  # of the folds
            digest.update(b"" if deciding is None else deciding.tobytes())
        self._folder = cache / f"{task.task_id}-{digest.hexdigest()[:16]}"
        self._folder.mkdir(parents=True, exist_ok=True)

    def fit(self, pool: list[Member], keep_models: bool) -> None:
        """The cache holds no models, so to keep them every member is fitted."""
        whole, slower = all_rows(self.validation), 0.0
        for member in pool:
            path = self._folder / f"{member.name}-{member.definition.revision}.npz"
            if keep_models or not path.exists():
                slower = slower or slowness()
                self._measure(member, whole, slower, path)
            if not keep_models:
                self.models.pop(member, None)
            self._load(member, path)

    def held_probabilities(self, members: tuple[Member, ...]) -> np.ndarray:
        return np.stack([self._measurements[member].held for member in members])

    def results(self) -> PoolResults:
        validation, members = self.validation, tuple(self._measurements)
        held = self.held_probabilities(members)
        costs = np.array([self._measurements[member].costs for member in members])
        scoring = residual_gram(held, self.held.y, self.held.weights)
        if are_amounts(self.held.y):
            accuracy = 1 - scoring.diagonal() / self.held.target.baseline_error(
                self.held.y, self.held.weights
            )
        else:
            accuracy = np.average(held.argmax(axis=2) == self.held.y, 1, self.held.weights)
        selection = residual_gram(validation.stacked(members), validation.y, validation.weights)
        return PoolResults(
            members=[*map(StoredMember.model_validate, members)],
            revisions=current_revisions(members),
            shape=shape_of(validation)._asdict(),
            accuracy=accuracy.clip(0).tolist(),
            selection_gram=bounded(selection),
            scoring_gram=bounded(scoring),
            **dict(zip(_COSTS, costs.T.tolist(), strict=True)),
        )

    def _measure(self, member: Member, whole: FoldViews, slower: float, path: Path) -> None:
        self.validation.add({member: FitLimits()})
        self.validation.raise_failures()
        fitted = self.validation.members[member]
        self.models[member], megabytes = refit_with_memory(self.validation, member, whole)
        start = work_seconds()
        (held,) = member_probabilities([self.models[member]], [fitted.calibration], self.held.table)
        predict_seconds = (work_seconds() - start) * 1000 / len(held)
        fit_seconds = fitted.fit_seconds + fitted.view_seconds
        unfinished = path.with_suffix(f".{token_hex(4)}.npz")
        np.savez(
            unfinished,
            out_of_fold=fitted.probabilities,
            of_contemporaries=fitted.of_contemporaries,
            held=held.astype(np.float32),
            costs=[fitted.rounds_done, fit_seconds / slower, predict_seconds / slower, megabytes],
            **vars(fitted.calibration),
        )
        unfinished.replace(path)

    def _load(self, member: Member, path: Path) -> None:
        with np.load(path) as saved:
            kind = LinearCalibration if are_amounts(self.held.y) else Calibration
            calibration = kind(*(saved[field.name][()] for field in fields(kind)))
            validated = Validated(saved["out_of_fold"], calibration)
            if self.validation.splitter.looks_forward:
                validated = replace(validated, of_contemporaries=saved["of_contemporaries"])
            self.validation.members[member] = validated
            self._measurements[member] = _Measurement(saved["held"], saved["costs"])


def refit_with_memory(
    validation: Validation, member: Member, whole: FoldViews
) -> tuple[list[FittedMember], float]:
    """The refit, and the megabytes of its views, its working arrays and its model."""
    views = whole.of_first(validation.members[member].rows)[0].bytes_for(member.view)
    tracemalloc.start()
    try:
        fitted = refit(validation, member, whole) if refit_seconds(validation, member) else None
        models = [fitted] if fitted else validation.members[member].folds
        _, arrays = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    # Compiled libraries allocate their trees unseen, so these are measured by their pickle.
    return models, (views + arrays + len(pickle.dumps(models[0].handle.load()))) / 1e6


def slowness() -> float:
    """How many times longer this machine takes than the reference machine."""
    return min(_workload_seconds() for _ in range(3)) / _REFERENCE_SECONDS


def _workload_seconds() -> float:
    """Boosting and matrix products, which is what members mostly spend their time on."""
    lightgbm = load_lightgbm()
    X = np.random.default_rng(0).standard_normal((2000, 20), np.float32)
    start = work_seconds()
    params = {"num_threads": 1, "verbosity": -1, "force_row_wise": True, "max_bin": 63}
    lightgbm.train(params, lightgbm.Dataset(X, X[:, 0] * X[:, 1]), num_boost_round=25)
    np.exp(-np.abs(X @ X.T)) @ X
    return work_seconds() - start
