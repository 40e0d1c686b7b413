"""The jobs that fill, list, export and prune the repository in MLflow's store."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from metacleo.errors import MetaCLEOError, unknown_name
from metacleo.options import Progress, checked_options, no_progress
from metacleo.repository.building.tasks import Built, TableSource, build_records, pool_cache
from metacleo.repository.exchange import read_export, write_export
from metacleo.sources.fetching import is_named
from metacleo.sources.files import read_yaml
from metacleo.sources.locations import Data, Frame, Place, described
from metacleo.sources.places import check_destination
from metacleo.tracking import REPOSITORY_EXPERIMENT
from metacleo.tracking.repository import MlflowRepository, open_repository

_LISTED = {
    "task_id",
    "name",
    "family",
    "source",
    "credit",
    "rows",
    "rows_used",
    "columns",
    "classes",
}


@dataclass(frozen=True)
class Addition:
    """What became of one table."""

    data: str
    outcome: Literal["added", "known", "failed"]
    error: str | None = None
    ensembles: int = 0
    holding_rows: int = 0  # how many of its models hold rows of the table


@dataclass(frozen=True)
class Forgotten:
    task_id: str
    name: str


def add_tables(
    tables: Sequence[Data],
    target: str | None = None,
    *,
    fitted: bool = False,
    n_jobs: int = -1,
    scheduler: str | None = None,
    read_options: Mapping[str, Any] = {},
    experiment: str = REPOSITORY_EXPERIMENT,
    progress: Progress = no_progress,
) -> Iterator[Addition]:
    """Builds and stores a task per table. Unless asked, only a local store gets fitted models,
    and none that would hold rows.
    """
    checked_options({"n_jobs": n_jobs})
    repository = open_repository(experiment=experiment)
    sources = [
        TableSource(data if isinstance(data, Frame) else str(data), target, dict(read_options))
        for data in tables
    ]
    builds = build_records(
        sources,
        n_jobs=n_jobs,
        scheduler=scheduler,
        known=repository.known_ids(),
        fitted="all" if fitted else "without rows" if repository.store.database else "none",
    )
    progress("Building tasks", 0, len(sources))
    for done, built in enumerate(builds, 1):
        yield _store(repository, built)
        progress("Building tasks", done, len(sources))


def listed_tables(path: Path) -> list[str]:
    """The tables of a YAML list. A number is an OpenML task, and a path starts at the list's."""
    entries = read_yaml(path)
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise MetaCLEOError(f"{str(path)!r} must hold one `- 31` or `- table.csv` on each line.")
    return [_listed(entry, path.parent) for entry in entries if entry]


def _listed(entry: str, folder: Path) -> str:
    if entry.isdecimal():
        return f"openml:task/{entry}"
    return entry if is_named(entry) or "://" in entry else str(folder / Path(entry).expanduser())


def _store(repository: MlflowRepository, built: Built) -> Addition:
    data = described(built.source.data)
    if built.error:
        return Addition(data, "failed", built.error)
    if built.record is None or not repository.add(built.record, built.models):
        return Addition(data, "known")
    holding_rows = sum(model.winner_.summary.holds_rows for model in (built.models or {}).values())
    return Addition(data, "added", ensembles=len(built.record.ensembles), holding_rows=holding_rows)


def import_seed(
    file: Place | None = None,
    *,
    experiment: str = REPOSITORY_EXPERIMENT,
    progress: Progress = no_progress,
) -> int:
    """Imports the tasks of an export, or else the package's, and counts those that were new."""
    records = read_export(file) if file else None
    repository = open_repository(experiment=experiment)
    if records is None:
        imports = [partial(repository.import_seed_task, t.task_id) for t in repository.unimported()]
    else:
        imports = [partial(repository.add, record) for record in records]
    imported = 0
    for done, run_import in enumerate(imports):
        progress("Importing tasks", done, len(imports))
        imported += run_import()
    return imported


def export_tasks(file: Place, *, experiment: str = REPOSITORY_EXPERIMENT) -> int:
    """Writes every stored task, without fitted models, and returns their number."""
    check_destination(file, [])
    repository = open_repository(experiment=experiment)
    repository.forget_cache()
    unimported = {task.task_id for task in repository.unimported()}
    stored = [task for task in repository.tasks() if task.task_id not in unimported]
    records = [record for record in map(repository.record, stored) if record.ensembles]
    write_export(records, file)
    return len(records)


def forget_task(task: str, *, experiment: str = REPOSITORY_EXPERIMENT) -> Forgotten:
    """Removes the task of that id or name for good, with what is left of earlier ones so named."""
    repository = open_repository(experiment=experiment)
    tasks, unlisted = repository.tasks(), repository.unlisted()
    found = [Forgotten(one.task_id, one.name) for one in tasks if task in (one.task_id, one.name)]
    if len(found) > 1:
        ids = ", ".join(one.task_id for one in found)
        raise MetaCLEOError(f"Several tasks are named {task!r}. Give one of their ids: {ids}.")
    found += [Forgotten(*pair) for pair in unlisted.items() if task in pair]
    if not found:
        raise unknown_name("task", task, [one.name for one in tasks])
    for one in found:
        for predictions in pool_cache().glob(f"{one.task_id}-*"):
            shutil.rmtree(predictions)
        repository.forget(one.task_id)
    return found[0]


def list_tasks(experiment: str = REPOSITORY_EXPERIMENT) -> dict[str, Any]:
    """Every task that may be a neighbour, read afresh, and notices of those that are damaged."""
    repository = open_repository(experiment=experiment)
    repository.forget_cache()
    unimported = {task.task_id for task in repository.unimported()}
    tasks = [
        task.model_dump(include=_LISTED) | {"stored": task.task_id not in unimported}
        for task in repository.tasks()
    ]
    return {"tasks": tasks, "warnings": repository.notices}
