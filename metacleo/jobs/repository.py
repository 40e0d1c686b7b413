"""The jobs that fill, list, export and prune the repository in MLflow's store."""

import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

from metacleo.errors import MetaCLEOError, Notice, unknown_name
from metacleo.options import Options, Progress, checked_options, no_progress
from metacleo.repository.building.tasks import (
    Built,
    TableSource,
    build_records,
    cached_names,
    pool_cache,
)
from metacleo.repository.exchange import read_export, write_export
from metacleo.repository.histories import check_task_name, histories, in_history
from metacleo.repository.records import TaskSummary
from metacleo.sources.fetching import is_named
from metacleo.sources.files import read_yaml
from metacleo.sources.locations import Data, Place, described
from metacleo.sources.places import check_destination
from metacleo.tracking import REPOSITORY_EXPERIMENT
from metacleo.tracking.past_tasks.repository import MlflowRepository, open_repository

_LISTED = (
    *("task_id", "name", "family", "label", "source", "credit"),
    *("rows", "rows_used", "columns", "classes"),
)
# The options of a suggestion that say what a table is, or where to work. The others steer a search.
_APPLIED = {
    *Options().about_columns(),
    *("task", "metric", "positive", "cost_ratio", "repository", "n_jobs"),
    *("sample_rows", "random_state", "scheduler"),
}


@dataclass(frozen=True)
class Addition:
    """What became of one table."""

    data: str
    outcome: Literal["added", "known", "failed"]
    error: str | None = None
    ensembles: int = 0
    holding_rows: int = 0  # how many of its models hold rows of the table
    warnings: Sequence[Notice] = ()


@dataclass(frozen=True)
class Forgotten:
    task_id: str
    name: str
    versions: int  # 0 if only remains of it were left


def add_tables(
    tables: Sequence[Data],
    target: str | None = None,
    options: Mapping[str, Any] = {},
    *,
    weight: str | None = None,
    name: str | None = None,
    fitted: bool = False,
    n_jobs: int = -1,
    scheduler: str | None = None,
    read_options: Mapping[str, Any] = {},
    experiment: str = REPOSITORY_EXPERIMENT,
    progress: Progress = no_progress,
) -> Iterator[Addition]:
    """Builds and stores a task per table. Unless asked, only a local store gets fitted models,
    and none that would hold rows. `options` are the estimator's.
    """
    checked = checked_options({"n_jobs": n_jobs, "scheduler": scheduler, **options})
    applied = Options(**{key: getattr(checked, key) for key in _APPLIED - {"repository"}})
    check_task_name(name)
    if name and len(tables) > 1:
        raise MetaCLEOError(f"--name names one task, but {len(tables)} tables were given.")
    repository = open_repository(checked.repository, experiment)
    own = partial(TableSource, target=target, options=applied, weight=weight, name=name)
    sources = [own(data, read_options=dict(read_options)) for data in tables]
    builds = build_records(
        sources,
        n_jobs=checked.n_jobs or -1,
        scheduler=checked.scheduler,
        known=repository.known_ids(),
        fitted="all" if fitted else "without rows" if repository.store.database else "none",
    )
    progress("Building tasks", 0, len(sources))
    for done, built in enumerate(builds, 1):
        yield _store(repository, built)
        progress("Building tasks", done, len(sources))


def idle_options(options: Mapping[str, Any]) -> list[str]:
    """Those that `add_tables` accepts and has no use for, since it fits the whole pool."""
    return [name for name in options if name not in _APPLIED]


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
        return Addition(data, "failed", built.error, warnings=built.notices)
    if built.record is None:
        return Addition(data, "known")
    dated = built.record.summary.model_copy(update={"added_at": time.time()})
    record = built.record.model_copy(update={"summary": dated})
    if not repository.add(in_history(record, repository.catalogue(), by_name=True), built.models):
        return Addition(data, "known")
    holding_rows = sum(model.winner_.summary.holds_rows for model in (built.models or {}).values())
    return Addition(data, "added", None, len(record.ensembles), holding_rows, built.notices)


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


def export_tasks(
    file: Place, *, tasks: Sequence[str] = (), experiment: str = REPOSITORY_EXPERIMENT
) -> int:
    """Writes the `tasks` of these names or ids, or else all stored ones, and returns their number.

    They come with their histories, and without fitted models.
    """
    check_destination(file, [])
    repository = open_repository(experiment=experiment)
    repository.forget_cache()
    unimported, known = {task.task_id for task in repository.unimported()}, repository.tasks()
    chosen = {} if tasks else {t.task_id: t for t in known if t.task_id not in unimported}
    for task in tasks:
        if not (versions := _versions_named(task, known)):
            raise unknown_name("task", task, [one.name for one in known])
        chosen |= {one.task_id: one for one in versions}
    records = [record for record in map(repository.record, chosen.values()) if record.ensembles]
    write_export(records, file)
    return len({record.summary.first_id for record in records})


def forget_task(task: str, *, experiment: str = REPOSITORY_EXPERIMENT) -> Forgotten:
    """Removes the task of that id or name for good, with what is left of earlier ones so named."""
    repository = open_repository(experiment=experiment)
    tasks = repository.tasks()
    listed = {one.task_id for one in tasks}
    unlisted = {k: name for k, name in cached_names().items() if k not in listed}
    unlisted |= repository.unlisted()
    versions = _versions_named(task, tasks)
    leftovers = [pair for pair in unlisted.items() if task in pair]
    if not versions and not leftovers:
        raise unknown_name("task", task, [one.name for one in tasks])
    found = [(one.task_id, one.name) for one in versions] + leftovers
    for task_id, _ in reversed(found):  # the first version, which names the task, goes last
        for predictions in pool_cache().glob(f"{task_id}-*"):
            shutil.rmtree(predictions)
        repository.forget(task_id)
    return Forgotten(*found[0], len(versions))


def _versions_named(task: str, tasks: list[TaskSummary]) -> list[TaskSummary]:
    """All of a task, which has its first version's name and id; or else that one later version."""
    all_versions = histories(tasks)
    found = [some for some in all_versions if task in (some[0].task_id, some[0].name)]
    found = found or [[one] for one in tasks if task in (one.task_id, one.name)]
    if len(found) > 1:
        ids = ", ".join(some[0].task_id for some in found)
        raise MetaCLEOError(f"Several tasks are named {task!r}. Give one of their ids: {ids}.")
    return found[0] if found else []


def list_tasks(experiment: str = REPOSITORY_EXPERIMENT) -> dict[str, Any]:
    """Every task that may be a neighbour, read afresh, and notices of those that are damaged."""
    repository = open_repository(experiment=experiment)
    repository.forget_cache()
    unimported = {task.task_id for task in repository.unimported()}
    tasks = [
        _entry(versions[-1])
        | versions[0].model_dump(include={"task_id", "name"})
        | {"stored": versions[0].task_id not in unimported, "history": [*map(_entry, versions)]}
        for versions in histories(repository.tasks())
    ]
    return {"tasks": tasks, "warnings": repository.notices}


def _entry(task: TaskSummary) -> dict[str, Any]:
    when = task.remembered_at or task.added_at
    date = datetime.fromtimestamp(when, UTC).date().isoformat() if 0 < when < 1e11 else None
    return {key: getattr(task, key) for key in _LISTED} | {"date": date}
