"""What a repository keeps of a task: no rows, no category values, and no name but the label's."""

import time
from collections.abc import Mapping
from typing import Any

from metacleo.checks.sketch import column_sketch
from metacleo.checks.task import Task
from metacleo.ensembles.fit_diagnostics import FitDiagnostics, MemberResults
from metacleo.ensembles.recipe import Recipe
from metacleo.repository.records import (
    WINNER,
    EnsembleRecord,
    PoolResults,
    StoredMember,
    TaskRecord,
    TaskSummary,
    bounded,
)
from metacleo.repository.task_results import current_revisions
from metacleo.sources.examples import Examples
from metacleo.training.splitting import Splitter


def summary_of(
    task: Task, description: Mapping[str, str], rows_used: int, profile: Mapping[str, float]
) -> TaskSummary:
    """`description` has the name, source and credit, and perhaps a family and the label."""
    return TaskSummary(
        task_id=task.task_id,
        rows=task.given_rows,
        rows_used=rows_used,
        columns=len(task.table.sources),
        classes=len(task.target.names) or None,
        profile=rounded(profile),
        sketch=task.sketch,
        column_sketch=column_sketch(task.kinds),
        validation=Splitter.of(task, seed=0).kind,
        name=description["name"],
        family=description.get("family", description["name"]),
        source=description["source"],
        credit=description["credit"],
        label=description.get("label", ""),
    )


def own_description(examples: Examples, name: str | None = None) -> dict[str, str]:
    """Of a user's table. Its source is the file's name, without the folder."""
    given = examples.description
    return {
        **given,
        "name": name or given["name"],
        "source": given["source"] or examples.title,
        "label": str(examples.y.name)[:250],
    }


def remembered_record(
    examples: Examples,
    diagnostics: FitDiagnostics,
    winner: Recipe,
    leaderboard: list[dict[str, Any]],
    profile: Mapping[str, float],
    name: str | None = None,
) -> TaskRecord:
    """A suggestion as a task: its candidates, the winner first, with their out-of-fold scores."""
    ensembles = [
        EnsembleRecord(
            name=f"runner-up-{place}" if place else WINNER,
            recipe=diagnostics.recipes[row["candidate"]] if place else winner,
            metrics=rounded({k: v for k, v in row.items() if type(v) is float and k != "score"}),
        )
        for place, row in enumerate(leaderboard)
    ]
    description = own_description(examples, name)
    summary = summary_of(diagnostics.task, description, len(diagnostics.task), profile)
    summary = summary.model_copy(update={"remembered_at": time.time()})
    return TaskRecord(summary=summary, ensembles=ensembles, pool=_results(diagnostics.members))


def _results(members: MemberResults) -> PoolResults:
    return PoolResults(
        members=[*map(StoredMember.model_validate, members.members)],
        revisions=current_revisions(members.members),
        shape=members.shape._asdict(),
        rounds=members.rounds,
        fit_seconds=members.fit_seconds,
        selection_gram=bounded(members.gram),
    )


def rounded(values: Mapping[str, float]) -> dict[str, float]:
    return {name: float(f"{value:.6g}") for name, value in values.items()}
