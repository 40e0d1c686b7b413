"""The runs of a suggestion: a parent with the winner, and a child per candidate."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Run

from metacleo.classifier import MetaCLEOClassifier
from metacleo.ensembles.evidence import Evidence
from metacleo.ensembles.recipe import Recipe
from metacleo.errors import MetaCLEOError
from metacleo.tables.imprint import Imprint
from metacleo.tables.task import Task
from metacleo.tracking import EXPERIMENT, runs
from metacleo.tracking.models import log_model
from metacleo.tracking.origin import Origin, Setup
from metacleo.tracking.repository import MlflowRepository
from metacleo.tracking.store import Store, mlflow_calls, without_login
from metacleo.tracking.winner import Winner, save_winner

SUSPECTS = "metacleo.suspects"  # a run with this tag must not be registered or remembered
SOURCE_RUN = "metacleo.source_run_id"
_CANDIDATE_METRICS = (
    "score",
    "accuracy",
    "balanced_accuracy",
    "brier",
    "log_loss",
    "double_fault",
    "disagreement",
)


@contextmanager
def suggestion_run(store: Store, experiment: str | None, name: str) -> Iterator["SuggestionRun"]:
    """A new run or, unless an experiment is named, the one that `mlflow run` made for us."""
    with mlflow_calls():
        run = None if experiment else _launchers_run(store)
        if run is None:
            experiment = experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
            experiment_id = store.experiment(experiment).experiment_id
            run = store.client.create_run(experiment_id, run_name=name[:250])
        with runs.finishing(store, run):
            runs.log_values(store, run, tags={runs.KIND: "suggestion"})
            yield SuggestionRun(store, run)


@mlflow_calls()
def find_suggestion(store: Store, run_id: str) -> Run:
    run = store.client.get_run(run_id)
    if run.data.tags.get(runs.KIND) != "suggestion" or run.info.lifecycle_stage != "active":
        raise MetaCLEOError(f"Run {run_id} was deleted, or is not one that `suggest` printed.")
    return run


def winner_id(run: Run) -> str:
    if not (run.outputs and run.outputs.model_outputs):
        raise MetaCLEOError(
            f"Run {run.info.run_id} ended without a model. Repeat its command: finished trials "
            "are kept."
        )
    return run.outputs.model_outputs[0].model_id


def lineage_tags(run: Run) -> dict[str, str]:
    """What a registered version says of its score, its data and its run."""
    keys = ("metacleo.score", "metacleo.metric", "metacleo.digest", runs.HOLDS_ROWS)
    return {key: run.data.tags[key] for key in keys} | {SOURCE_RUN: run.info.run_id}


def _launchers_run(store: Store) -> Run | None:
    run_id = os.environ.get("MLFLOW_RUN_ID")
    run = store.client.get_run(run_id) if run_id else None
    return run if run and runs.KIND not in run.data.tags else None


def _page(experiment_id: str, run_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs/{run_id}"


@dataclass(frozen=True)
class SuggestionRun:
    store: Store
    run: Run

    @property
    def run_id(self) -> str:
        return self.run.info.run_id

    @property
    def location(self) -> str:
        """The run's page on a server, or else the URI of its store."""
        uri, experiment_id = without_login(self.store.uri), self.run.info.experiment_id
        return (
            uri.rstrip("/") + "/" + _page(experiment_id, self.run_id) if uri[:4] == "http" else uri
        )

    def log_setup(self, data: str, setup: Setup, parent_run_id: str | None) -> None:
        given = {"data": data, "target": setup.target, "weight": setup.weight, **setup.options}
        params = {name: value for name, value in given.items() if value not in (None, (), [])}
        tags = {SOURCE_RUN: parent_run_id} if parent_run_id else {}
        runs.log_values(self.store, self.run, params=params, tags=tags)

    def log_lineage(self, data: str, task: Task) -> None:
        profile = json.dumps({"num_rows": task.given_rows})
        dataset = Dataset(
            Path(data).name[:250], task.digest, "local", json.dumps({"uri": data}), profile=profile
        )
        context = InputTag("mlflow.data.context", "training")
        self.store.client.log_inputs(self.run_id, [DatasetInput(dataset, [context])])

    def log_winner(
        self,
        model: MetaCLEOClassifier,
        evidence: Evidence,
        setup: Setup,
        extra: Mapping[str, float],
    ) -> str:
        """Logs the model, how it scored and what to beware of; returns the model's URI."""
        recipe, score, task = model.ensemble_.recipe, model.score_, evidence.task
        winner = model.leaderboard_.iloc[0]
        metrics = {key: winner[key] for key in _CANDIDATE_METRICS} | {
            "score": float(score),
            "score_low": score.interval[0],
            "score_high": score.interval[1],
            "baseline": score.baseline,
            "fit_seconds": evidence.seconds,
            **extra,
        }
        tags = {
            "metacleo.metric": score.metric,
            "metacleo.digest": task.digest,
            "metacleo.score": f"{score:.6g}",
            runs.HOLDS_ROWS: str(model.predictor_.holds_rows).lower(),
        }
        if task.suspects:
            tags[SUSPECTS] = json.dumps(task.suspects[:20])
        params = {"rows": task.given_rows, "classes": len(task.classes)}
        params |= runs.recipe_outline(recipe)
        runs.log_values(self.store, self.run, params=params, tags=tags)
        runs.log_recipe(self.store, self.run, recipe)
        origin = Origin(
            run_id=self.run_id, setup=setup, digest=task.digest, score=score, **vars(score)
        )
        save = partial(save_winner, Winner(model.predictor_, origin, Imprint.of(task.table)))
        model_id = log_model(self.store, self.run, save, tags)
        runs.log_values(self.store, self.run, metrics=metrics, model_id=model_id)
        return f"models:/{model_id}"

    def log_candidate(
        self, row: Mapping[str, Any], recipe: Recipe, repository: MlflowRepository
    ) -> None:
        """Logs a row of the leaderboard, linked to the run of `repository` that it came from."""
        tags = {runs.KIND: "candidate", "metacleo.winner": str(row["winner"]).lower()}
        if row["task"]:
            tags[runs.TASK_NAME] = row["task"]
        if row["run_id"]:
            tags[SOURCE_RUN] = row["run_id"]
        if row["run_id"] and repository.store.uri == self.store.uri:
            address = _page(repository.experiment_id, row["run_id"])
            tags["mlflow.note.content"] = f"Retrained from [this repository run]({address})."
        child = runs.child_run(self.store, self.run, row["candidate"][:250], tags)
        with runs.finishing(self.store, child):
            metrics = {key: row[key] for key in _CANDIDATE_METRICS}
            params = {**runs.recipe_outline(recipe), "fitted_members": row["fitted_members"]}
            runs.log_values(self.store, child, metrics=metrics, params=params)
            runs.log_recipe(self.store, child, recipe)

    def log_profile(self, profile: Mapping[str, float]) -> None:
        runs.log_values(self.store, self.run, metrics=runs.profile_metrics(profile))

    def log_file(self, name: str, text: str) -> None:
        self.store.client.log_text(self.run.info.run_id, text, name)
