"""The offline stage: tables in, repository records out."""

import time
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from metacleo.ensembles.estimator import RecipeClassifier
from metacleo.ensembles.evidence import Evidence
from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.selection import Selection, Trial, ensemble_metrics
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member
from metacleo.metalearning.neighborhood import WINNER
from metacleo.metalearning.profile import task_profile
from metacleo.repository.measuring import PoolFit
from metacleo.repository.records import EnsembleRecord, TaskRecord, TaskSummary
from metacleo.repository.search import search_recipes
from metacleo.repository.seed import SeedRepository
from metacleo.tables.reading import read_table, split_label
from metacleo.tables.task import Task, prepare_task
from metacleo.training.deadline import Deadline
from metacleo.training.decision import Goal
from metacleo.training.metrics import Outcome, Scorer
from metacleo.training.workers import allowed_cores, workers

ROW_CAP = 2000


@dataclass(frozen=True)
class TableSource:
    data: str | Path
    target: str | None = None  # by default the last column
    name: str | None = None  # by default the file's
    family: str | None = None  # by default its name
    source: str = ""
    credit: str = ""
    read_options: Mapping[str, Any] = field(default_factory=dict)
    task_options: Mapping[str, Any] = field(default_factory=dict)  # for `prepare_task`
    row_cap: int = ROW_CAP  # members are fitted on at most this many rows


@dataclass(frozen=True)
class Built:
    """Neither a record nor an error means that the task was known already."""

    source: TableSource
    record: TaskRecord | None = None
    models: dict[str, RecipeClassifier] | None = None
    error: str | None = None


def build_records(
    sources: list[TableSource],
    *,
    cache: Path,
    n_jobs: int = -1,
    known: Collection[str] = (),
    fitted: bool = False,
    pool: list[Member] | None = None,
) -> Iterator[Built]:
    """Yields each source's result as it is finished. Members in `cache` are not fitted again."""
    processes = max(1, min(allowed_cores(n_jobs), len(sources)))
    build = _Builder(
        pool or SeedRepository().pool, cache, known, fitted, allowed_cores(n_jobs) // processes
    )
    parallel = Parallel(processes, return_as="generator_unordered", batch_size=1)
    with warnings.catch_warnings():
        # joblib replaces a worker whose memory has grown, which is harmless between two tables.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        yield from parallel(delayed(build)(source) for source in sources)


@dataclass(frozen=True)
class _Builder:
    pool: list[Member]
    cache: Path
    known: Collection[str]
    fitted: bool
    threads: int

    def __call__(self, source: TableSource) -> Built:
        try:
            return self._build(source)
        except MetaCLEOError as error:
            return Built(source, error=str(error))

    def _build(self, source: TableSource) -> Built:
        frame = read_table(source.data, **source.read_options)
        X, y = split_label(frame, source.target or frame.columns[-1])
        task = prepare_task(X, y, **source.task_options)
        if task.digest in self.known:
            return Built(source)
        with workers(self.threads, Deadline()) as executor:
            fit = PoolFit(task, source.row_cap, self.cache, executor)
            fit.fit(self.pool, keep_models=self.fitted)
            selection = Selection(fit.validation, Goal(Scorer.of(task, "accuracy")))
            trials = {name: selection.trial(r) for name, r in search_recipes(selection).items()}
            record = TaskRecord(
                summary=_summary(
                    source, task, len(fit.validation.task), task_profile(task.table, task.y)
                ),
                ensembles=[_held_out(name, t, selection, fit) for name, t in trials.items()],
                pool=fit.results(),
            )
            if not self.fitted:
                return Built(source, record)
            models = {
                name: RecipeClassifier(trial.recipe.model_dump(mode="json")).adopt(
                    selection.predictor(trial, fit.models), X
                )
                for name, trial in trials.items()
            }
        return Built(source, record, models)


def _summary(
    source: TableSource, task: Task, rows_used: int, profile: Mapping[str, float]
) -> TaskSummary:
    name = source.name or Path(source.data).stem
    return TaskSummary(
        task_id=task.digest,
        name=name,
        family=source.family or name,
        source=source.source,
        credit=source.credit,
        rows=task.given_rows,
        rows_used=rows_used,
        columns=len(task.table.sources),
        classes=len(task.classes),
        profile=_rounded(profile),
        sketch=task.sketch,
    )


def remembered_record(
    data: str | Path,
    evidence: Evidence,
    winner: Recipe,
    leaderboard: list[dict[str, Any]],
    profile: Mapping[str, float],
) -> TaskRecord:
    """A suggestion as a task: its candidates, the winner first, with their out-of-fold scores."""
    ensembles = [
        EnsembleRecord(
            name=f"runner-up-{place}" if place else WINNER,
            recipe=evidence.recipes[row["candidate"]] if place else winner,
            metrics=_rounded({k: v for k, v in row.items() if type(v) is float and k != "score"}),
        )
        for place, row in enumerate(leaderboard)
    ]
    summary = _summary(TableSource(data), evidence.task, len(evidence.task), profile)
    summary = summary.model_copy(update={"remembered_at": time.time()})
    return TaskRecord(summary=summary, ensembles=ensembles)


def _held_out(name: str, trial: Trial, selection: Selection, fit: PoolFit) -> EnsembleRecord:
    """The ensemble's scores on rows that played no part in choosing it."""
    members = fit.held_probabilities(trial.recipe.members)
    probabilities = trial.calibration(selection.fusion(trial.recipe).fuse(members))
    outcome = Outcome(fit.held.y, fit.held.weights, probabilities, trial.rule(probabilities))
    metrics = ensemble_metrics(selection.goal.scorer, outcome, members)
    return EnsembleRecord(name=name, recipe=trial.recipe, metrics=_rounded(metrics))


def _rounded(values: Mapping[str, float]) -> dict[str, float]:
    return {name: float(f"{value:.6g}") for name, value in values.items()}
