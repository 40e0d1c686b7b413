"""All that is logged of a fit beside its model. It is plain data, so it can be logged later."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

from metacleo.ensembles.recipe import Recipe
from metacleo.ensembles.winners.summary import Setup
from metacleo.fitting import FitResult
from metacleo.repository.records import TaskRecord
from metacleo.tracking import runs
from metacleo.tracking.models.winners import winner_tags
from metacleo.tracking.runs import SOURCE_RUN, SUSPECTS, RunData

_CANDIDATE_METRICS = (
    "accuracy",
    "balanced_accuracy",
    "brier",
    "log_loss",
    "double_fault",
    "disagreement",
    "rmse",
    "mae",
    "r2",
    "relative_squared_error",
    "ambiguity",
    "residual_correlation",
)


class PendingRun(BaseModel):
    format_version: Literal[1, 2] = 2
    run_id: str | None = None  # if it is not the one that the model names
    experiment: str | None
    data: str
    start: RunData  # known before the fit
    result: RunData  # its metrics belong to the model too
    profile: dict[str, float]
    children: list[RunData]
    register_as: str | None
    promote: bool  # as was asked
    objection: str | None = None  # to promoting it
    champion: int | None = None  # the version that it is meant to replace, or 0
    new_label: bool = False
    task: TaskRecord | None  # to remember
    repository_experiment: str
    warnings: list[Any] = []  # found after the model was saved
    left_out: list[Any] = []  # what `log` cannot make up for, since the job ended early


def start_data(name: str, data: str, setup: Setup, parent_run_id: str | None) -> RunData:
    given = {"data": data, "target": setup.target, "weight": setup.weight}
    given |= {"window": setup.window, **setup.options}
    given["table_rows"] = str(setup.sample.table_rows) if setup.sample else None
    given["allowed_learners"] = given.pop("learners", None)  # `learners` are the winner's
    return RunData(
        name=f"{setup.target} in {name}"[:250],
        tags={runs.KIND: "suggestion"} | ({SOURCE_RUN: parent_run_id} if parent_run_id else {}),
        params={key: value for key, value in given.items() if value not in (None, (), [])},
    )


def result_data(fit: FitResult, metrics: Mapping[str, Any], report: str | None) -> RunData:
    winner, task = fit.winner, fit.diagnostics.task
    recipe, score = winner.ensemble.recipe, winner.score
    suspects = {SUSPECTS: json.dumps(task.suspects[:20])} if task.suspects else {}
    shape = {"rows": task.given_rows} | (
        {"classes": len(winner.classes)} if len(winner.classes) else {}
    )
    return RunData(
        tags=winner_tags(winner) | suspects,
        params=shape | runs.recipe_outline(recipe),
        metrics={
            **_candidate_metrics(winner.summary.leaderboard[0]),
            "score": score,
            "score_low": score.interval[0],
            "score_high": score.interval[1],
            "baseline": score.baseline,
            "fit_seconds": fit.diagnostics.seconds,
            **metrics,
        },
        files=runs.recipe_file(recipe)
        | {"plan.json": json.dumps(winner.summary.plan, indent=1)}
        | ({"report.html": report} if report else {}),
    )


def candidate_data(row: Mapping[str, Any], recipe: Recipe) -> RunData:
    """A row of the leaderboard. It gets its full name and description when it is logged."""
    tags = {
        runs.KIND: "candidate",
        "metacleo.winner": str(row["winner"]).lower(),
        runs.TASK_NAME: row["task"],
        SOURCE_RUN: row["run_id"],
    }
    return RunData(
        name=row["candidate"],
        tags={key: value for key, value in tags.items() if value},
        params={**runs.recipe_outline(recipe), "fitted_members": row["fitted_members"]},
        metrics=_candidate_metrics(row),
        files=runs.recipe_file(recipe),
    )


def _candidate_metrics(row: Mapping[str, Any]) -> dict[str, float]:
    return {key: row[key] for key in _CANDIDATE_METRICS if key in row}
