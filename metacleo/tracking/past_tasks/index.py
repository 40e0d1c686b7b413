"""The finished task runs of a repository, cached on this machine."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from secrets import token_hex

import pandas as pd
from mlflow.entities import Experiment, Run, ViewType
from pydantic import ValidationError

from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import TaskSummary
from metacleo.tracking.past_tasks.cache_files import UNREADABLE, cache_file, read_cache, write_cache
from metacleo.tracking.past_tasks.task_runs import SUMMARY, TASK_ID
from metacleo.tracking.runs import KIND, is_deleted
from metacleo.tracking.store import Store

_FINISHED_TASKS = f"tags.`{KIND}` = 'task' and attributes.status = 'FINISHED'"
_LAST_ADDITION = "metacleo.last_addition"  # an experiment tag that changes with each new task
_CLOCK_SLACK = 600  # seconds by which another writer's clock may be behind ours
_LIFETIME = 86_400  # only a full reading notices runs that were edited or purged


@dataclass(frozen=True)
class _State:
    """How fresh a cached index is."""

    created: float
    refreshed: float = 0
    last_addition: str | None = None


def announce_addition(store: Store, experiment_id: str) -> None:
    store.client.set_experiment_tag(experiment_id, _LAST_ADDITION, token_hex(8))


def read_index(store: Store, experiment: Experiment) -> pd.DataFrame:
    """A catalogue's rows by run id, with `deleted` and `artifacts`. A damaged task has no `about`.

    Only the recent and the deleted runs are fetched again.
    """
    path, now = cache_file(store, experiment, "tasks"), time.time()
    deleted = store.runs(experiment.experiment_id, _FINISHED_TASKS, ViewType.DELETED_ONLY)
    index, state = _cached(path, now, {run.info.run_id for run in deleted})
    addition = experiment.tags.get(_LAST_ADDITION)
    has_grown = addition != state.last_addition
    since = int(1000 * max(0, state.refreshed - has_grown * _CLOCK_SLACK))
    where = f"{_FINISHED_TASKS} and attributes.end_time >= {since}"
    known = set(index.index[index.deleted])
    news = store.runs(experiment.experiment_id, where)
    news += [run for run in deleted if run.info.run_id not in known]
    if has_grown or news:
        rows = _rows(news)
        index = pd.concat([index.drop(rows.index, errors="ignore"), rows])
        state = replace(state, refreshed=now, last_addition=addition)
        write_cache(path, index, asdict(state))
    return index


def _rows(runs: list[Run]) -> pd.DataFrame:
    by_id = {run.info.run_id: run for run in runs}
    sound = {run_id: summary for run_id, run in by_id.items() if (summary := _summary(run))}
    rows = Catalogue.of(sound.values()).table.set_axis(list(sound)).reindex(list(by_id))
    ids = pd.Series([run.data.tags.get(TASK_ID, "") for run in by_id.values()], rows.index, "str")
    deleted = pd.Series([*map(is_deleted, by_id.values())], rows.index, bool)
    artifacts = pd.Series([run.info.artifact_uri for run in by_id.values()], rows.index, "str")
    return rows.assign(task_id=ids, deleted=deleted, artifacts=artifacts)


def _summary(run: Run) -> TaskSummary | None:
    with suppress(ValidationError):
        summary = TaskSummary.model_validate_json(run.data.tags.get(SUMMARY, ""))
        return summary if summary.task_id == run.data.tags.get(TASK_ID) else None
    return None


def _cached(path: Path, now: float, deleted: set[str]) -> tuple[pd.DataFrame, _State]:
    """Nothing if the cache is old or damaged, or a deleted run was since restored or purged."""
    with suppress(*UNREADABLE):
        index, facts = read_cache(path)
        state = _State(**facts)
        is_current = 0 <= now - state.created < _LIFETIME and {*index} >= {*_rows([])}
        if is_current and deleted >= {*index.index[index.deleted]}:
            return index, state
    return _rows([]), _State(created=now)
