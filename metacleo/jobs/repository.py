"""The jobs that fill and list the repository in MLflow's store."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from platformdirs import user_cache_path

from metacleo.jobs.inputs import Source
from metacleo.metalearning.building import Built, TableSource, build_records
from metacleo.options import Progress, checked_options, no_progress
from metacleo.tracking import REPOSITORY_EXPERIMENT
from metacleo.tracking.repository import MlflowRepository, open_repository


@dataclass(frozen=True)
class Addition:
    """What became of one table."""

    data: str
    outcome: Literal["added", "known", "failed"]
    error: str | None = None
    ensembles: int = 0
    holding_rows: int = 0  # how many of its models hold rows of the table


def add_tables(
    tables: Sequence[Source],
    target: str | None = None,
    *,
    fitted: bool = False,
    n_jobs: int = -1,
    read_options: Mapping[str, Any] = {},
    experiment: str = REPOSITORY_EXPERIMENT,
    progress: Progress = no_progress,
) -> Iterator[Addition]:
    """Builds and stores a task per table. Models are fitted if asked, or if the store is local."""
    checked_options({"n_jobs": n_jobs})
    repository = open_repository(experiment=experiment)
    sources = [TableSource(str(data), target, read_options=dict(read_options)) for data in tables]
    builds = build_records(
        sources,
        cache=user_cache_path("metacleo") / "pools",
        n_jobs=n_jobs,
        known=repository.written(),
        fitted=fitted or repository.store.database is not None,
    )
    progress("Building tasks", 0, len(sources))
    for done, built in enumerate(builds, 1):
        yield _store(repository, built)
        progress("Building tasks", done, len(sources))


def _store(repository: MlflowRepository, built: Built) -> Addition:
    data = str(built.source.data)
    if built.error:
        return Addition(data, "failed", built.error)
    if built.record is None or not repository.add(built.record, built.models):
        return Addition(data, "known")
    recipes = [ensemble.recipe for ensemble in built.record.ensembles]
    holding_rows = sum(recipe.stores_rows for recipe in recipes) if built.models else 0
    return Addition(data, "added", ensembles=len(recipes), holding_rows=holding_rows)


def import_seed(experiment: str = REPOSITORY_EXPERIMENT, progress: Progress = no_progress) -> int:
    """Imports every seed task that the store has never held, and returns how many that were."""
    repository = open_repository(experiment=experiment)
    tasks, imported = repository.unimported(), 0
    for done, task in enumerate(tasks):
        progress("Importing tasks", done, len(tasks))
        imported += repository.import_seed_task(task.task_id)
    return imported


def list_tasks(experiment: str = REPOSITORY_EXPERIMENT) -> dict[str, Any]:
    """Every task that may be a neighbour, read afresh, and notices of those that are damaged."""
    repository = open_repository(experiment=experiment)
    repository.forget_cache()
    unimported = {task.task_id for task in repository.unimported()}
    tasks = [
        task.model_dump(exclude={"format_version", "profile"})
        | {"stored": task.task_id not in unimported}
        for task in repository.tasks()
    ]
    return {"tasks": tasks, "warnings": repository.notices}
