"""Versions of one table are one task with a history. Each version is stored as a record."""

from collections.abc import Iterable

import numpy as np

from metacleo.errors import MetaCLEOError
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import TaskRecord, TaskSummary


def check_task_name(name: str | None) -> None:
    if name is not None and not (name.strip() and name.isprintable() and len(name) <= 250):
        raise MetaCLEOError(f"A task cannot be named {name!r}. Give up to 250 plain characters.")


def in_history(
    record: TaskRecord, tasks: Catalogue, *, by_name: bool, retrains: str | None = None
) -> TaskRecord:
    """As the next version of the task that it `retrains`, or of one with its label and columns.

    `by_name`, that one must have its name too.
    """
    summary = record.summary
    tasks = tasks.of_kind(summary.task).without(summary.task_id)
    places = np.flatnonzero(tasks.rows.task_id == retrains).tolist() + tasks.versions(
        summary.sketch
    )
    for earlier in tasks.summaries(places):
        if not by_name or earlier.name == summary.name:
            changes: dict[str, object] = {"history": earlier.first_id}
            if retrains:  # it fitted no member that was new, and would only crowd out other results
                record, changes["validation"] = record.model_copy(update={"pool": None}), None
            return record.model_copy(update={"summary": summary.model_copy(update=changes)})
    return record


def histories(tasks: Iterable[TaskSummary]) -> list[list[TaskSummary]]:
    """Each task's versions, the oldest first."""
    grouped: dict[str, list[TaskSummary]] = {}
    for task in tasks:
        grouped.setdefault(task.first_id, []).append(task)
    return [sorted(versions, key=_age) for versions in grouped.values()]


def searched_versions(latest: TaskSummary, tasks: Catalogue) -> list[TaskSummary]:
    """The earlier versions whose ensembles count too: the last suggested and the last added one."""
    if not latest.remembered_at:
        return []
    rows = tasks.rows
    is_version = (rows.first_id == latest.first_id).to_numpy(copy=True)
    if not latest.history:  # stored before there were histories
        is_version[tasks.versions(latest.sketch)] = True
    versions = sorted(tasks.summaries(np.flatnonzero(is_version)), key=_age)
    suggested = [task for task in versions if task.remembered_at and task.validation]
    added = [task for task in versions if not task.remembered_at]
    return [task for task in suggested[-1:] + added[-1:] if task.task_id != latest.task_id]


def _age(task: TaskSummary) -> tuple[bool, float]:
    return bool(task.history), task.remembered_at or task.added_at
