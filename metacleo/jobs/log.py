"""The log job: a fit that could not be logged waits in a folder, and is logged from there."""

from dataclasses import dataclass, field
from pathlib import Path

from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.jobs.saved_fit import SavedFit, read_pending
from metacleo.loading import load_winner
from metacleo.tracking.fit_repository import FitRepository
from metacleo.tracking.pending_run import PendingRun
from metacleo.tracking.registry import Version, register_run
from metacleo.tracking.repository import MlflowRepository, open_repository
from metacleo.tracking.store import Store
from metacleo.tracking.suggestion import SuggestionRun, find_suggestion


@dataclass
class Logged:
    run_id: str
    model_uri: str
    version: Version | None = None  # if it was registered
    remembered: bool = False
    warnings: list[Notice] = field(default_factory=list)


def log(folder: Path | str) -> Logged:
    """Logs, registers and remembers a fit that was kept in `folder`. Repeating it is harmless."""
    saved, pending = SavedFit(Path(folder)), read_pending(Path(folder))
    store, winner = Store(), load_winner(str(folder))
    winner = winner.with_summary(warnings=winner.summary.warnings + pending.warnings)
    run = SuggestionRun.resume(store, pending.run_id or str(winner.summary.run_id), pending)
    pending.run_id = run.run_id
    saved.update(pending)  # so that a second call finds this run
    model_uri = run.complete(pending, winner)
    logged = share(run, model_uri, pending, open_repository(None, pending.repository_experiment))
    logged.warnings += pending.left_out
    pending.register_as = None  # a second call must not take the aliases back from later versions
    saved.update(pending)
    return logged


def share(
    run: SuggestionRun,
    model_uri: str,
    pending: PendingRun,
    repository: MlflowRepository | FitRepository,
) -> Logged:
    """Remembers and registers a finished run. A user who may only read still has the model."""
    logged = Logged(run.run_id, model_uri)
    try:
        logged.remembered = pending.task is not None and repository.add(pending.task)
    except MetaCLEOError as error:
        logged.warnings.append(notice("memory", f"The task was not remembered. {error}"))
    try:
        if pending.register_as:
            finished = find_suggestion(run.store, run.run_id)
            logged.version = register_run(run.store, finished, pending.register_as, pending.promote)
    except MetaCLEOError as error:
        raise MetaCLEOError(
            f"The model is logged at {model_uri}, but not registered. {error} To try again: "
            f"metacleo register {run.run_id} NAME"
        ) from None
    return logged
