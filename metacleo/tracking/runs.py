"""Writing one run: its tags, its values, and an end whatever happens."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import isfinite
from typing import TYPE_CHECKING, Any

from mlflow.entities import Dataset, Metric, Param, Run, RunTag
from pydantic import BaseModel, field_validator

from metacleo.tracking.calls import if_possible
from metacleo.tracking.store import Store

if TYPE_CHECKING:  # it would import scikit-learn
    from metacleo.ensembles.recipe import Recipe

KIND = "metacleo.kind"  # task, ensemble, suggestion, candidate, trial or evaluation
TASK_NAME = "metacleo.task"
HOLDS_ROWS = "metacleo.holds_rows"
PICKLED = "metacleo.pickled_parts"
FORMAT = "metacleo.format_version"  # of a model
SUSPECTS = "metacleo.suspects"  # a run with this tag must not be registered or remembered
SOURCE_RUN = "metacleo.source_run_id"
PARENT = "mlflow.parentRunId"
RECIPE_FILE = "recipe.json"


class RunData(BaseModel):
    """What a run is to hold, as plain data that can wait on disk for a store."""

    name: str = ""
    tags: dict[str, str] = {}
    params: dict[str, Any] = {}
    metrics: dict[str, Any] = {}
    files: dict[str, str] = {}

    @field_validator("params")
    @classmethod
    def _as_text(cls, params: dict[str, Any]) -> dict[str, str]:
        return {key: str(value) for key, value in params.items()}

    @field_validator("metrics")
    @classmethod
    def _only_defined(cls, metrics: dict[str, Any]) -> dict[str, float]:
        return {
            re.sub(r"[^\w\-. /]", "_", key): float(value)
            for key, value in metrics.items()
            if value is not None and isfinite(value)
        }

    def write(
        self,
        store: Store,
        run: Run,
        model_id: str | None = None,
        data: Dataset | None = None,
        step: int = 0,
    ) -> None:
        """Params that are there already, such as those of `mlflow run`, are kept."""
        run_id, now = run.info.run_id, int(time.time() * 1000)
        of_data = (data.name, data.digest) if data else ()
        store.log_batch(
            run_id,
            [
                Metric(key, value, now, step, model_id, *of_data)
                for key, value in self.metrics.items()
            ],
            [Param(key, value) for key, value in self.params.items() if key not in run.data.params],
            [RunTag(key, value) for key, value in self.tags.items() if key not in run.data.tags],
        )
        self.write_files(store, run_id)

    def write_files(self, store: Store, run_id: str) -> None:
        for name, text in self.files.items():
            store.client.log_text(run_id, text, name)


@contextmanager
def failing(store: Store, *run_ids: str) -> Iterator[None]:
    """Ends the runs as FAILED on an error, and as KILLED on an interrupt."""
    try:
        yield
    except BaseException as error:
        status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
        with if_possible():
            for run_id in run_ids:
                store.client.set_terminated(run_id, status)
        raise


@contextmanager
def finishing(store: Store, run: Run) -> Iterator[Run]:
    with failing(store, run.info.run_id):
        yield run
        store.client.set_terminated(run.info.run_id)


def children(store: Store, parent: Run, view: int) -> list[Run]:
    where = f"tags.`{PARENT}` = '{parent.info.run_id}'"
    return store.runs(parent.info.experiment_id, where, view)


def is_finished(run: Run) -> bool:
    return run.info.status == "FINISHED"


def is_deleted(run: Run) -> bool:
    return run.info.lifecycle_stage != "active"


def profile_metrics(profile: Mapping[str, float]) -> dict[str, float]:
    return {f"mf.{name}": value for name, value in profile.items()}


def recipe_outline(recipe: Recipe) -> dict[str, Any]:
    learners = sorted({member.learner for member in recipe.members})
    return {"fusion": recipe.fusion, "members": len(recipe.members), "learners": " ".join(learners)}


def recipe_file(recipe: Recipe) -> dict[str, str]:
    return {RECIPE_FILE: recipe.model_dump_json(indent=1)}
