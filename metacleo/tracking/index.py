"""The finished task runs of a repository, cached on this machine."""

import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal

from mlflow.entities import Experiment, ViewType
from platformdirs import user_cache_path
from pydantic import BaseModel, ValidationError

from metacleo.tracking.runs import KIND
from metacleo.tracking.store import Store
from metacleo.tracking.task_runs import SUMMARY, TASK_ID

_FINISHED_TASKS = f"tags.`{KIND}` = 'task' and attributes.status = 'FINISHED'"
_CLOCK_SLACK = 600  # seconds by which another writer's clock may be behind ours
_LIFETIME = 86_400  # only a full reading notices runs that were edited or purged


class Entry(BaseModel):
    task_id: str
    summary: str  # as stored, so possibly damaged
    deleted: bool


class _Index(BaseModel):
    format_version: Literal[1] = 1
    created: float
    refreshed: float = 0
    entries: dict[str, Entry] = {}  # by run id


def cache_path(store: Store, experiment: Experiment, suffix: str) -> Path:
    """A file of this repository's in the user's cache; a store made anew gets another."""
    identity = f"{store.uri} {experiment.experiment_id} {experiment.creation_time}"
    name = sha256(identity.encode()).hexdigest()[:24]
    return user_cache_path("metacleo") / "repositories" / f"{name}{suffix}"


def forget_index(store: Store, experiment: Experiment) -> None:
    cache_path(store, experiment, ".json").unlink(missing_ok=True)


def read_index(store: Store, experiment: Experiment) -> dict[str, Entry]:
    """Every finished task run by its id. Only the recent and the deleted are fetched again."""
    path, now = cache_path(store, experiment, ".json"), time.time()
    index = _cached(path, now)
    deleted = store.runs(experiment.experiment_id, _FINISHED_TASKS, ViewType.DELETED_ONLY)
    was_deleted = {run_id for run_id, entry in index.entries.items() if entry.deleted}
    if was_deleted - {run.info.run_id for run in deleted}:  # restored or purged since
        index = _Index(created=now)
    since = int(1000 * max(0, index.refreshed - _CLOCK_SLACK))
    where = f"{_FINISHED_TASKS} and attributes.end_time >= {since}"
    for run in store.runs(experiment.experiment_id, where) + deleted:
        index.entries[run.info.run_id] = Entry(
            task_id=run.data.tags.get(TASK_ID, ""),
            summary=run.data.tags.get(SUMMARY, ""),
            deleted=run.info.lifecycle_stage != "active",
        )
    index.refreshed = now
    _keep(path, index)
    return index.entries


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
