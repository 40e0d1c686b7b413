"""The offline stage: tables in, repository records out."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from joblib import delayed
from platformdirs import user_cache_path

from metacleo.checks.task import prepare_task
from metacleo.ensembles.estimator import RecipeClassifier
from metacleo.ensembles.selection import ScoredRecipe, Selection, ensemble_metrics
from metacleo.errors import MetaCLEOError
from metacleo.learners.member import Member, added_members
from metacleo.profiling.task_profile import task_profile
from metacleo.repository.building.build_backend import build_backend
from metacleo.repository.building.measuring import PoolFit
from metacleo.repository.building.search import search_recipes
from metacleo.repository.records import EnsembleRecord, TaskRecord
from metacleo.repository.remembering import rounded, summary_of
from metacleo.repository.seed import SeedRepository
from metacleo.sources.examples import Examples
from metacleo.sources.fetching import has_own_split, own_split
from metacleo.sources.places import Place
from metacleo.targets.decision import Goal
from metacleo.targets.metrics import Outcome, Scorer
from metacleo.training.deadline import Deadline
from metacleo.training.workers import workers

ROW_CAP = 2000


@dataclass(frozen=True)
class TableSource:
    data: Place
    target: str | None = None  # by default the one that it names, or else the last column
    read_options: Mapping[str, Any] = field(default_factory=dict)
    description: Mapping[str, str] = field(default_factory=dict)  # name, family, source, credit
    row_cap: int = ROW_CAP  # members are fitted on at most this many rows


@dataclass(frozen=True)
class Built:
    """Neither a record nor an error means that the task was known already."""

    source: TableSource
    record: TaskRecord | None = None
    models: dict[str, RecipeClassifier] | None = None
    error: str | None = None


def pool_cache() -> Path:
    return user_cache_path("metacleo") / "pools"


def build_records(
    sources: list[TableSource],
    *,
    cache: Path | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
    known: Collection[str] = (),
    fitted: bool = False,
    pool: list[Member] | None = None,
) -> Iterator[Built]:
    """Yields each source's result as it is finished. Members in `cache` are not fitted again."""
    with build_backend(len(sources), n_jobs, scheduler) as (parallel, threads):
        members = pool or [*SeedRepository().pool, *added_members()]
        build = _Builder(members, cache, known, fitted, threads)
        yield from parallel(delayed(build)(_read(source)) for source in sources)


@dataclass(frozen=True)
class _Table:
    source: TableSource
    examples: Examples
    test_rows: np.ndarray | None


def _read(source: TableSource) -> _Table | Built:
    """Here and not by a worker, which may have neither the file nor the keys."""
    data, options = source.data, source.read_options
    try:
        examples = Examples.read(data, source.target, None, options, label_is_last=True)
        return _Table(source, examples, own_split(data)[1] if has_own_split(data) else None)
    except MetaCLEOError as error:
        return Built(source, error=str(error).removeprefix(f"{data}: "))


@dataclass(frozen=True, eq=False)  # Dask hashes it
class _Builder:
    pool: list[Member]
    cache: Path | None
    known: Collection[str]
    fitted: bool
    threads: int

    def __call__(self, table: _Table | Built) -> Built:
        try:
            return table if isinstance(table, Built) else self._build(table)
        except (MetaCLEOError, MemoryError, OSError) as error:
            return Built(table.source, error=str(error))

    def _build(self, table: _Table) -> Built:
        source, examples = table.source, table.examples
        task = prepare_task(examples.X, examples.y, examples.weights)
        if task.digest in self.known:
            return Built(source)
        with workers(self.threads, Deadline()) as executor:
            cache = self.cache or pool_cache()
            fit = PoolFit(task, table.test_rows, source.row_cap, cache, executor)
            fit.fit(self.pool, keep_models=self.fitted)
            selection = Selection(fit.validation, Goal(Scorer.of(task, "accuracy")))
            trials = {name: selection.trial(r) for name, r in search_recipes(selection).items()}
            description = {**examples.description, **source.description}
            profile = task_profile(task.table, task.y)
            record = TaskRecord(
                summary=summary_of(task, description, len(fit.validation.task), profile),
                ensembles=[_held_out(name, t, selection, fit) for name, t in trials.items()],
                pool=fit.results(),
            )
            if not self.fitted:
                return Built(source, record)
            models = {
                name: RecipeClassifier(trial.recipe.model_dump(mode="json")).adopt(
                    selection.predictor(trial, fit.models), examples.X
                )
                for name, trial in trials.items()
            }
        return Built(source, record, models)


def _held_out(name: str, trial: ScoredRecipe, selection: Selection, fit: PoolFit) -> EnsembleRecord:
    """The ensemble's scores on rows that played no part in choosing it."""
    members = fit.held_probabilities(trial.recipe.members)
    probabilities = trial.calibration(selection.fusion(trial.recipe).fuse(members))
    outcome = Outcome(fit.held.y, fit.held.weights, probabilities, trial.rule(probabilities))
    metrics = ensemble_metrics(selection.goal.scorer, outcome, members)
    return EnsembleRecord(name=name, recipe=trial.recipe, metrics=rounded(metrics))
