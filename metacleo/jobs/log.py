"""The log job: a fit that could not be logged waits in a folder, and is logged from there."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_data_path
from pydantic import ValidationError

from metacleo.ensembles.winner import Winner
from metacleo.errors import MetaCLEOError, Notice, notice
from metacleo.loading import load_winner
from metacleo.sources.places import writable
from metacleo.tracking.pending_run import PendingRun
from metacleo.tracking.registry import Version, register_run
from metacleo.tracking.repository import MlflowRepository, open_repository
from metacleo.tracking.store import Store
from metacleo.tracking.suggestion import SuggestionRun, find_suggestion
from metacleo.tracking.winners import save_winner

_FILE = "logbook.json"


@dataclass
class Logged:
    run_id: str
    model_uri: str
    version: Version | None = None  # if it was registered
    remembered: bool = False
    warnings: list[Notice] = field(default_factory=list)


def log(folder: Path | str) -> Logged:
    """Logs, registers and remembers a fit that was kept in `folder`. Repeating it is harmless."""
    try:
        pending = PendingRun.model_validate_json(Path(folder, _FILE).read_bytes())
    except (OSError, ValidationError) as error:
        raise MetaCLEOError(
            f"{str(folder)!r} is not a folder in which this metacleo kept a fit: its {_FILE} is "
            "missing, damaged or newer."
        ) from error
    store, winner = Store(), load_winner(str(folder))
    run = SuggestionRun.resume(store, pending.run_id or str(winner.summary.run_id), pending)
    _note(pending, folder, run_id=run.run_id)  # so that a second call finds this run
    model_uri = run.complete(pending, winner)
    logged = share(run, model_uri, pending, open_repository(None, pending.repository_experiment))
    # A second call must not take the aliases back from later versions.
    _note(pending, folder, run_id=run.run_id, register_as=None)
    return logged


def _note(pending: PendingRun, folder: Path | str, **changes: str | None) -> None:
    with suppress(MetaCLEOError), writable(Path(folder, _FILE)) as path:
        path.write_text(pending.model_copy(update=changes).model_dump_json(), encoding="utf-8")


def share(
    run: SuggestionRun, model_uri: str, pending: PendingRun, repository: MlflowRepository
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


def keep_for_later(pending: PendingRun, winner: Winner) -> Path | None:
    """A model's folder with the pending run in it, in the first place that has room."""
    for place in (Path.cwd, lambda: user_data_path("metacleo"), tempfile.gettempdir):
        with suppress(OSError):
            folder = Path(place(), f"metacleo-{winner.summary.run_id}")
            folder.mkdir(0o700, parents=True)  # the model may hold rows
            try:
                save_winner(winner, path=str(folder))
                (folder / _FILE).write_text(pending.model_dump_json(), encoding="utf-8")
            except OSError:
                shutil.rmtree(folder)
                raise
            return folder
    return None
