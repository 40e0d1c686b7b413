"""The log job: logs a fit that waits in a folder, or a winner from another store."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.jobs.register import add_version_to_report
from metacleo.jobs.steps.saved_fit import SavedFit, read_pending
from metacleo.loading import load_winner
from metacleo.tracking.models.registry import Version, check_request, register_run
from metacleo.tracking.models.winners import PENDING_FILE
from metacleo.tracking.pages.suggestion_pages import link_task
from metacleo.tracking.past_tasks.fit_repository import FitRepository
from metacleo.tracking.past_tasks.repository import MlflowRepository, open_repository
from metacleo.tracking.runs import is_finished
from metacleo.tracking.store import Store
from metacleo.tracking.suggestions.finding import find_suggestion, winner_id
from metacleo.tracking.suggestions.imported_winners import imported_run
from metacleo.tracking.suggestions.pending_run import PendingRun
from metacleo.tracking.suggestions.suggestion_run import SuggestionRun


@dataclass
class Logged:
    run_id: str
    model_uri: str
    version: Version | None = None  # if it was registered
    remembered: bool = False
    warnings: list[Notice] = field(default_factory=list)


def log(
    folder: Path | str,
    *,
    register: str | None = None,
    promote: bool = False,
    new_label: bool = False,
    experiment: str | None = None,
) -> Logged:
    """Logs the model in `folder`. Repeating it is harmless.

    A fit that a job kept there is also registered and remembered, as that job was asked to.
    """
    folder = Path(folder).expanduser()
    check_request(register, promote)
    is_winner = (folder / "MLmodel").is_file() and not (folder / PENDING_FILE).exists()
    saved = SavedFit(None if is_winner else folder)
    pending = None if is_winner else read_pending(folder)
    winner, store = load_winner(str(folder)), Store()
    if pending:
        winner = winner.with_summary(warnings=winner.summary.warnings + pending.warnings)
        pending.experiment = experiment or pending.experiment
        run = SuggestionRun.resume(store, pending.run_id or str(winner.summary.run_id), pending)
    else:
        run, pending = imported_run(store, winner, experiment)
    if register:
        pending.register_as, pending.promote = register, promote
        pending.objection = pending.champion = None
    pending.run_id, pending.new_label = run.run_id, new_label or pending.new_label
    saved.update(pending)  # so that a second call finds this run
    is_logged = is_winner and is_finished(run.run)
    model_uri = f"models:/{winner_id(run.run)}" if is_logged else run.complete(pending, winner)
    repository = open_repository(None, pending.repository_experiment) if pending.task else None
    logged = share(run, model_uri, pending, repository)
    logged.warnings += pending.left_out
    pending.register_as = None  # a second call must not take the aliases back from later versions
    saved.update(pending)
    return logged


def share(
    run: SuggestionRun,
    model_uri: str,
    pending: PendingRun,
    repository: MlflowRepository | FitRepository | None,
    compare: Callable[[str], str | None] = lambda uri: "the champion has changed since the fit",
) -> Logged:
    """Remembers and registers a finished run. A user who may only read still has the model.

    `compare` is given the URI of a champion that came during the fit, and says why it must stay.
    """
    logged = Logged(run.run_id, model_uri)

    def objector(champion: int) -> str | None:
        if pending.objection or not champion or pending.champion in (None, champion):
            return pending.objection
        return compare(f"models:/{pending.register_as}/{champion}")

    try:
        logged.remembered = bool(repository and pending.task and repository.add(pending.task))
    except MetaCLEOError as error:
        logged.warnings.append(notice("memory", f"The task was not remembered. {error}"))
    if logged.remembered:
        link_task(run.store, run.run, pending)
    try:
        if pending.register_as:
            finished = find_suggestion(run.store, run.run_id)
            logged.version = register_run(
                run.store,
                finished,
                pending.register_as,
                pending.promote,
                new_label=pending.new_label,
                objector=objector,
            )
    except MetaCLEOError as error:
        raise MetaCLEOError(
            f"The model is logged at {model_uri}, but not registered. {error} To try again: "
            f"metacleo register {run.run_id} NAME"
        ) from None
    if logged.version:
        add_version_to_report(run.store, run.run_id, logged.version)
    if logged.version and logged.version.declined:
        logged.warnings.append(declined_notice(logged.version.declined))
    return logged


def declined_notice(reason: str) -> Notice:
    return notice("promotion", f"The new model is not promoted: {reason}.")
