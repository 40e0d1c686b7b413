"""A fit in a folder, from the moment it has a winner until that is logged."""

import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path
from pydantic import ValidationError

from metacleo.ensembles.winners.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.sources.places import writable
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.models.winners import PENDING_FILE, save_winner
from metacleo.tracking.suggestions.pending_run import PendingRun


@dataclass(frozen=True)
class SavedFit:
    folder: Path | None  # None if no place had room

    def update(self, pending: PendingRun) -> None:
        """If this fails, the folder stays as it was."""
        if self.folder:
            with suppress(MetaCLEOError), writable(self.folder / PENDING_FILE) as path:
                path.write_text(pending.model_dump_json(), encoding="utf-8")


def read_pending(folder: Path) -> PendingRun:
    try:
        return PendingRun.model_validate_json((folder / PENDING_FILE).read_bytes())
    except (OSError, ValidationError) as error:
        raise MetaCLEOError(
            f"{str(folder)!r} is not a folder that holds a model, or its {PENDING_FILE} is "
            "damaged or from a newer metacleo."
        ) from error


@contextmanager
def saved_until_logged(winner: Winner, pending: PendingRun) -> Iterator[SavedFit]:
    """The folder is deleted if the block ends well. Any failure gets a note that names it."""
    winner.deferred()  # so that a fault in building it is not taken for one of a place
    folder = _keep(winner, pending)
    try:
        yield SavedFit(folder)
    except BaseException as error:
        error.add_note(_whereabouts(folder or _keep(winner, pending)))
        raise
    if folder:
        shutil.rmtree(folder, ignore_errors=True)


def _keep(winner: Winner, pending: PendingRun) -> Path | None:
    """In the first place that has room. The folder gets its name only once it is whole."""
    for place in (Path.cwd, lambda: user_data_path("metacleo"), tempfile.gettempdir):
        with suppress(OSError, MetaCLEOError), mlflow_calls():
            folder = Path(place(), f"metacleo-{winner.summary.run_id}")
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
                (draft := Path(scratch, "model")).mkdir(0o700)  # the model may hold rows
                save_winner(winner, path=str(draft))
                (draft / PENDING_FILE).write_text(pending.model_dump_json(), encoding="utf-8")
                return draft.rename(folder)
    return None


def _whereabouts(folder: Path | None) -> str:
    if not folder:
        return "No folder had room to keep the model."
    command = shlex.join(["metacleo", "log", str(folder)])
    return f"The model is saved, and `metacleo predict` takes its folder. Log it later: {command}"
