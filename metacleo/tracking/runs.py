"""Writing one run: its tags, its values, and an end whatever happens."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from math import isfinite
from typing import Any

from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from metacleo.ensembles.recipe import Recipe
from metacleo.tracking.store import Store

KIND = "metacleo.kind"  # task, ensemble, suggestion, candidate or trial
TASK_NAME = "metacleo.task"
HOLDS_ROWS = "metacleo.holds_rows"
PARENT = "mlflow.parentRunId"
RECIPE_FILE = "recipe.json"


@contextmanager
def finishing(store: Store, run: Run) -> Iterator[Run]:
    """Ends `run` as FINISHED, FAILED or, on an interrupt, KILLED."""
    try:
        yield run
        store.client.set_terminated(run.info.run_id)
    except BaseException as error:
        status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
        with suppress(MlflowException):  # the first failure is the one to tell
            store.client.set_terminated(run.info.run_id, status)
        raise


def child_run(store: Store, parent: Run, name: str, tags: Mapping[str, str]) -> Run:
    tags = {**tags, PARENT: parent.info.run_id}
    return store.client.create_run(parent.info.experiment_id, tags=tags, run_name=name)


def log_values(
    store: Store,
    run: Run,
    *,
    metrics: Mapping[str, float] = {},
    params: Mapping[str, Any] = {},
    tags: Mapping[str, str] = {},
    model_id: str | None = None,
) -> None:
    """Logs all in one call. Undefined metrics are left out, and params already there are kept."""
    defined = {k: value for k, value in metrics.items() if value is not None and isfinite(value)}
    now = int(time.time() * 1000)
    store.client.log_batch(
        run.info.run_id,
        [Metric(_key(key), value, now, 0, model_id) for key, value in defined.items()],
        [Param(key, str(value)) for key, value in params.items() if key not in run.data.params],
        [RunTag(key, value) for key, value in tags.items()],
        synchronous=True,
    )


def profile_metrics(profile: Mapping[str, float]) -> dict[str, float]:
    return {f"mf.{name}": value for name, value in profile.items()}


def recipe_outline(recipe: Recipe) -> dict[str, Any]:
    learners = sorted({member.learner for member in recipe.members})
    return {"fusion": recipe.fusion, "members": len(recipe.members), "learners": " ".join(learners)}


def log_recipe(store: Store, run: Run, recipe: Recipe) -> None:
    store.client.log_text(run.info.run_id, recipe.model_dump_json(indent=1), RECIPE_FILE)


def _key(name: str) -> str:
    return re.sub(r"[^\w\-. /]", "_", name)
