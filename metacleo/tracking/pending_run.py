"""All that is logged of a fit beside its model. It is plain data, so it can be logged later."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

from metacleo.classifier import MetaCLEOClassifier
from metacleo.ensembles.fit_diagnostics import FitDiagnostics
from metacleo.ensembles.recipe import Recipe
from metacleo.repository.records import TaskRecord
from metacleo.tracking import runs
from metacleo.tracking.origin import Setup
from metacleo.tracking.runs import RunData

SUSPECTS = "metacleo.suspects"  # a run with this tag must not be registered or remembered
SOURCE_RUN = "metacleo.source_run_id"
WINNER_TAGS = ("metacleo.score", "metacleo.metric", "metacleo.digest", runs.HOLDS_ROWS)
_CANDIDATE_METRICS = (
    "score",
    "accuracy",
    "balanced_accuracy",
    "brier",
    "log_loss",
    "double_fault",
    "disagreement",
)


class PendingRun(BaseModel):
    format_version: Literal[1] = 1
    experiment: str | None
    data: str
    start: RunData  # known before the fit
    result: RunData  # its metrics belong to the model too
    profile: dict[str, float]
    children: list[RunData]
    register_as: str | None
    promote: bool
    task: TaskRecord | None  # to remember
    repository_experiment: str


def start_data(name: str, data: str, setup: Setup, parent_run_id: str | None) -> RunData:
    given = {"data": data, "target": setup.target, "weight": setup.weight, **setup.options}
    return RunData(
        name=f"{setup.target} in {name}"[:250],
        tags={runs.KIND: "suggestion"} | ({SOURCE_RUN: parent_run_id} if parent_run_id else {}),
        params={key: value for key, value in given.items() if value not in (None, (), [])},
    )


def result_data(
    model: MetaCLEOClassifier, evidence: FitDiagnostics, metrics: Mapping[str, Any], report: str
) -> RunData:
    recipe, score, task = model.ensemble_.recipe, model.score_, evidence.task
    winner, holds_rows = model.leaderboard_.iloc[0], str(model.predictor_.holds_rows).lower()
    tags = dict(
        zip(WINNER_TAGS, (f"{score:.6g}", score.metric, task.digest, holds_rows), strict=True)
    )
    return RunData(
        tags=tags | ({SUSPECTS: json.dumps(task.suspects[:20])} if task.suspects else {}),
        params={"rows": task.given_rows, "classes": len(task.classes)}
        | runs.recipe_outline(recipe),
        metrics={
            **{key: winner[key] for key in _CANDIDATE_METRICS},
            "score": score,
            "score_low": score.interval[0],
            "score_high": score.interval[1],
            "baseline": score.baseline,
            "fit_seconds": evidence.seconds,
            **metrics,
        },
        files={**runs.recipe_file(recipe), "report.html": report},
    )


def candidate_data(row: Mapping[str, Any], recipe: Recipe, repository_id: str | None) -> RunData:
    """A row of the leaderboard, linked to its source if that is in the same store."""
    tags = {
        runs.KIND: "candidate",
        "metacleo.winner": str(row["winner"]).lower(),
        runs.TASK_NAME: row["task"],
        SOURCE_RUN: row["run_id"],
    }
    if row["run_id"] and repository_id:
        address = run_page(repository_id, row["run_id"])
        tags["mlflow.note.content"] = f"Retrained from [this repository run]({address})."
    return RunData(
        name=row["candidate"],
        tags={key: value for key, value in tags.items() if value},
        params={**runs.recipe_outline(recipe), "fitted_members": row["fitted_members"]},
        metrics={key: row[key] for key in _CANDIDATE_METRICS},
        files=runs.recipe_file(recipe),
    )


def run_page(experiment_id: str, run_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs/{run_id}"
