"""The finished task runs of a repository, cached on this machine."""

import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from tempfile import NamedTemporaryFile
from typing import Literal

from mlflow.entities import Experiment, Run, ViewType
from platformdirs import user_cache_path
from pydantic import BaseModel, ValidationError

from metacleo.repository.records import TaskSummary
from metacleo.tracking.runs import KIND, is_deleted
from metacleo.tracking.store import Store
from metacleo.tracking.task_runs import SUMMARY, TASK_ID

_FINISHED_TASKS = f"tags.`{KIND}` = 'task' and attributes.status = 'FINISHED'"
_LAST_ADDITION = "metacleo.last_addition"  # an experiment tag that changes with each new task
_CLOCK_SLACK = 600  # seconds by which another writer's clock may be behind ours
_LIFETIME = 86_400  # only a full reading notices runs that were edited or purged


class Entry(BaseModel):
    task_id: str
    summary: TaskSummary | None  # None if it is damaged
    deleted: bool


class _Index(BaseModel):
    layout: Literal[2] = 2
    created: float
    refreshed: float = 0
    last_addition: str | None = None
    entries: dict[str, Entry] = {}  # by run id


def announce_addition(store: Store, experiment_id: str) -> None:
    store.client.set_experiment_tag(experiment_id, _LAST_ADDITION, token_hex(8))


def forget_index(store: Store, experiment: Experiment) -> None:
    _path(store, experiment).unlink(missing_ok=True)


def read_index(store: Store, experiment: Experiment) -> dict[str, Entry]:
    """Every finished task run by its id. Only the recent and the deleted are fetched again."""
    path, now = _path(store, experiment), time.time()
    index = _cached(path, now)
    deleted = store.runs(experiment.experiment_id, _FINISHED_TASKS, ViewType.DELETED_ONLY)
    was_deleted = {run_id for run_id, entry in index.entries.items() if entry.deleted}
    if was_deleted - {run.info.run_id for run in deleted}:  # restored or purged since
        index = _Index(created=now)
    addition = experiment.tags.get(_LAST_ADDITION)
    has_grown = addition != index.last_addition
    since = int(1000 * max(0, index.refreshed - has_grown * _CLOCK_SLACK))
    recent = store.runs(
        experiment.experiment_id, f"{_FINISHED_TASKS} and attributes.end_time >= {since}"
    )
    fetched = {run.info.run_id: _entry(run) for run in recent + deleted}
    if has_grown or any(index.entries.get(run_id) != entry for run_id, entry in fetched.items()):
        index.entries |= fetched
        index.refreshed, index.last_addition = now, addition
        _keep(path, index)
    return index.entries


def _entry(run: Run) -> Entry:
    task_id, summary = run.data.tags.get(TASK_ID, ""), None
    with suppress(ValidationError):
        summary = TaskSummary.model_validate_json(run.data.tags.get(SUMMARY, ""))
    is_its_own = summary and summary.task_id == task_id
    return Entry(task_id=task_id, summary=summary if is_its_own else None, deleted=is_deleted(run))


def _path(store: Store, experiment: Experiment) -> Path:
    """A store that was made anew gets another file."""
    identity = f"{store.uri} {experiment.experiment_id} {experiment.creation_time}"
    name = sha256(identity.encode()).hexdigest()[:24]
    return user_cache_path("metacleo") / "repositories" / f"{name}.json"


def _cached(path: Path, now: float) -> _Index:
    with suppress(OSError, ValidationError):
        index = _Index.model_validate_json(path.read_bytes())
        if 0 <= now - index.created < _LIFETIME:
            return index
    return _Index(created=now)


def _keep(path: Path, index: _Index) -> None:
    with suppress(OSError):  # without a cache, reading is only slower
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(index.model_dump_json().encode())
        Path(file.name).replace(path)
