"""Rewrites models of format 1 where they are. Each is copied first, so a repeat starts afresh."""

import pickle
import shutil
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import joblib

from metacleo.errors import MetaCLEOError
from metacleo.migrations.winners import OWN_FILES, read_format_1
from metacleo.options import Progress
from metacleo.runtime.model_files import FORMAT_VERSION, folder_version
from metacleo.runtime.pickled_parts import require_pickles_allowed
from metacleo.sources.places import writable
from metacleo.tracking import runs
from metacleo.tracking.calls import if_possible, mlflow_calls
from metacleo.tracking.models.logged import description_of, logged_models, recipe_model_saver
from metacleo.tracking.models.winners import save_winner, winner_tags
from metacleo.tracking.store import Store

_BACKUP = "format-1"
_FITTED_ENSEMBLES = f"tags.`{runs.KIND}` = 'ensemble' and params.fitted = 'True'"


@dataclass(frozen=True)
class Upgrade:
    """What became of one model."""

    model: str
    backup: str | None = None
    error: str | None = None


def upgrade_store(store: Store, progress: Progress) -> list[Upgrade]:
    """Every URI, version and alias goes on naming the same model."""
    upgrades, older = [], _older_models(store)
    if older:
        require_pickles_allowed("A model of format 1")
    for done, model in enumerate(older):
        progress("Upgrading models", done, len(older))
        try:
            with mlflow_calls(), TemporaryDirectory() as folder:
                _upgrade_logged(store, model, Path(folder))
            upgrades.append(Upgrade(model.model_uri, f"runs:/{model.source_run_id}/{_BACKUP}.zip"))
        except MetaCLEOError as error:
            upgrades.append(Upgrade(model.model_uri, error=str(error)))
    return upgrades


@mlflow_calls()
def _older_models(store: Store) -> list[Any]:
    older = []
    for experiment in store.experiments():
        fitted = {run.info.run_id for run in store.runs(experiment, _FITTED_ENSEMBLES)}
        older += [
            model
            for model in logged_models(store, experiment)
            if model.status == "READY" and runs.FORMAT not in model.tags
            if "metacleo.score" in model.tags or model.source_run_id in fitted
        ]
    return older


def _upgrade_logged(store: Store, model: Any, scratch: Path) -> None:
    client, old, new = store.client, _original(store, model, scratch), scratch / "new"
    is_winner = "metacleo.score" in model.tags
    tags = {runs.HOLDS_ROWS: "true", runs.FORMAT: str(FORMAT_VERSION)}
    if is_winner:
        winner = read_format_1(old)
        tags |= winner_tags(winner)
        save_winner(winner, path=str(new), mlflow_model=description_of(model))
    else:
        estimator = _unpickled(old / "model.pkl")
        recipe_model_saver(estimator)(path=str(new), mlflow_model=description_of(model))
    # The description says which files are the model, so it changes once the new ones are there.
    description = (new / "MLmodel").rename(scratch / "MLmodel")
    client.log_model_artifacts(model.model_id, str(new))
    client.log_model_artifact(model.model_id, str(description))
    for name in OWN_FILES if is_winner else ():
        with if_possible():  # not every writer may delete, and nothing reads them any more
            store.delete_artifacts(model.artifact_location, name)
    client.set_logged_model_tags(model.model_id, tags)


def _original(store: Store, model: Any, scratch: Path) -> Path:
    """The model as it was before any upgrade began, of which its run then has a copy."""
    run, folder = store.client.get_run(model.source_run_id), scratch / "old"
    with suppress(BadZipFile), ZipFile(BytesIO(store.read_artifact(run, f"{_BACKUP}.zip"))) as kept:
        kept.extractall(folder)
        return folder
    folder = store.download(model.artifact_location, scratch / "downloaded")
    with ZipFile(
        backup := scratch / f"{_BACKUP}.zip", "w", ZIP_DEFLATED, strict_timestamps=False
    ) as kept:
        for file in filter(Path.is_file, folder.rglob("*")):
            kept.write(file, file.relative_to(folder))
    store.client.log_artifact(run.info.run_id, str(backup))
    return folder


def upgrade_path(path: Path) -> list[Upgrade]:
    backup = path.resolve().with_name(f"{path.resolve().name}.{_BACKUP}")
    if not path.exists() and backup.is_dir():  # interrupted between the two moves below
        backup.rename(path)
    try:
        is_old = (
            _upgrade_folder(path.resolve(), backup)
            if path.is_dir()
            else _upgrade_file(path, backup)
        )
    except OSError as error:
        raise MetaCLEOError(f"Cannot upgrade {str(path)!r}: {error.strerror}.") from error
    return [Upgrade(str(path), str(backup))] if is_old else []


def _upgrade_folder(folder: Path, backup: Path) -> bool:
    if folder_version(folder) == FORMAT_VERSION:
        return False
    with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch, mlflow_calls():
        save_winner(read_format_1(folder), path=str(new := Path(scratch, "model")))
        for file in folder.iterdir():  # such as a saved fit's pending run
            if file.is_file() and file.name not in OWN_FILES and not (new / file.name).exists():
                shutil.copy(file, new)
        shutil.copymode(folder, new)
        folder.rename(backup)
        new.rename(folder)
    return True


def _upgrade_file(file: Path, backup: Path) -> bool:
    content = file.read_bytes()
    if b"model_files" in content and b"metacleo.ensembles.predictor" not in content:
        return False
    upgraded = pickle.dumps(_unpickled(file))
    if b"model_files" not in upgraded:
        raise MetaCLEOError(f"{str(file)!r} holds no fitted estimator of metacleo's.")
    if backup.exists() and backup.read_bytes() != content:
        raise MetaCLEOError(f"{str(backup)!r} is in the way of the old file's copy. Move it.")
    with writable(backup) as draft:
        shutil.copy(file, draft)
    with writable(file) as draft:
        draft.write_bytes(upgraded)
    return True


def _unpickled(file: Path) -> Any:
    require_pickles_allowed(repr(file.name))
    try:
        return joblib.load(file)  # which reads plain pickles too
    except Exception as error:  # a damaged pickle can raise anything
        raise MetaCLEOError(f"{file.name!r} cannot be unpickled: {error!r}") from error
