"""The runs of a suggestion: a parent with the winner, and a child per candidate."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import mlflow
from mlflow.entities import Dataset, DatasetInput, InputTag, Run, ViewType

from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import without_secrets
from metacleo.tracking import EXPERIMENT, runs
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.children import write_children
from metacleo.tracking.failures import Missing, NotAllowed
from metacleo.tracking.models.logged import log_model
from metacleo.tracking.models.winners import copy_winner, save_winner
from metacleo.tracking.pages.markdown import DESCRIPTION, run_page
from metacleo.tracking.pages.suggestion_pages import SuggestionPages
from metacleo.tracking.runs import SOURCE_RUN, RunData
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.finding import logged_model_id
from metacleo.tracking.suggestions.pending_run import PendingRun
from metacleo.tracking.suggestions.provenance import DATA


@mlflow_calls()
def begin_run(store: Store, experiment: str | None, start: RunData) -> Run:
    """A new run. Unless an experiment is named, it is a child of the user's active run, or else
    the one that `mlflow run` made for us."""
    named = experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME")
    run = None if experiment else _child_of_active_run(store, start.name) or _launchers_run(store)
    if run is None and not named:
        run = _beside_source(store, start)
    if run is None and not named:  # on a shared server it may be another user's
        with suppress(NotAllowed):
            run = _new_run(store, EXPERIMENT, start.name)
    run = run or _new_run(store, named or f"{EXPERIMENT}-{store.login or 'user'}", start.name)
    with runs.failing(store, run.info.run_id):
        start.write(store, run)
    return run


@dataclass(frozen=True)
class SuggestionRun:
    store: Store
    run: Run

    @classmethod
    def begin(cls, store: Store, experiment: str | None, start: RunData) -> Self:
        return cls(store, begin_run(store, experiment, start))

    @classmethod
    def resume(cls, store: Store, run_id: str, pending: PendingRun) -> Self:
        """The run that the fit began, or a new one if this store does not have it."""
        with suppress(Missing, NotAllowed), mlflow_calls():
            if not runs.is_deleted(run := store.client.get_run(run_id)):
                return cls(store, run)
        return cls.begin(store, pending.experiment, pending.start)

    @property
    def run_id(self) -> str:
        return self.run.info.run_id

    @property
    def location(self) -> str:
        """The run's page on a server, or else the URI of its store."""
        uri = without_secrets(self.store.uri)
        page = run_page(self.run.info.experiment_id, self.run_id)
        return f"{uri.rstrip('/')}/{page}" if uri.startswith("http") else uri

    @mlflow_calls()
    def complete(self, pending: PendingRun, winner: Winner, saved: Path | None = None) -> str:
        """Logs what the run still lacks, finishes it, and returns the model's URI.

        `saved` is a folder that holds the winner already, in today's format.
        """
        store, run, result = self.store, self.run, pending.result
        winner = winner.with_summary(run_id=self.run_id)
        pages, dataset = SuggestionPages(store, run, pending, winner), _dataset(pending, winner)
        context = InputTag("mlflow.data.context", "training")
        store.client.log_inputs(self.run_id, [DatasetInput(dataset, [context])])
        save = partial(copy_winner, winner, saved) if saved else partial(save_winner, winner)
        about = RunData(
            name=pages.model_name,
            tags=result.tags | {DESCRIPTION: pages.model_text()},
            params=pending.start.params | result.params,
        )
        model_id = logged_model_id(run) or log_model(store, run, save, about)
        result.write(store, run, model_id, dataset)
        RunData(metrics=pages.charts() | runs.profile_metrics(pending.profile)).write(store, run)
        pages.describe_run(self._with_children(pending, pages), model_id)
        store.client.set_terminated(self.run_id)
        return f"models:/{model_id}"

    def _with_children(self, pending: PendingRun, pages: SuggestionPages) -> dict[str, str]:
        """Writes those that an earlier attempt did not. Returns the ids of all, by name."""
        earlier = filter(runs.is_finished, runs.children(self.store, self.run, ViewType.ALL))
        written = {child.info.run_name: child.info.run_id for child in earlier}
        named = (pages.child(child) for child in pending.children if child.name not in written)
        new = {child.name: child for child in named if child.name not in written}
        ids = write_children(self.store, self.run, list(new.values()))
        return written | dict(zip(new, ids, strict=True))


def _dataset(pending: PendingRun, winner: Winner) -> Dataset:
    size = json.dumps({"num_rows": int(pending.result.params["rows"])})
    places = pending.start.tags.get(DATA, "").splitlines()
    uri = places[0] if len(places) == 1 else pending.data
    name, source = Path(pending.data).name[:250], json.dumps({"uri": uri})
    return Dataset(name, str(winner.summary.digest), "local", source, None, size)


@mlflow_calls()
def _new_run(store: Store, experiment: str, name: str) -> Run:
    return store.new_run(store.experiment(experiment).experiment_id, name)


def _beside_source(store: Store, start: RunData) -> Run | None:
    """In the experiment of the run that it starts from, if that is here and open to the user."""
    with suppress(Missing, NotAllowed), mlflow_calls():
        if source := start.tags.get(SOURCE_RUN):
            experiment_id = store.client.get_run(source).info.experiment_id
            if store.client.get_experiment(experiment_id).lifecycle_stage == "active":
                return store.new_run(experiment_id, start.name)
    return None


def _child_of_active_run(store: Store, name: str) -> Run | None:
    if (parent := mlflow.active_run()) is None:
        return None
    tags = {runs.PARENT: parent.info.run_id}
    return store.new_run(parent.info.experiment_id, name, tags)


def _launchers_run(store: Store) -> Run | None:
    run_id = os.environ.get("MLFLOW_RUN_ID")
    run = store.client.get_run(run_id) if run_id else None
    return run if run and runs.KIND not in run.data.tags else None
