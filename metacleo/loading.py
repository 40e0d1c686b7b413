"""Opening a stored model. Nothing in its folder is imported or executed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from metacleo.errors import MetaCLEOError
from metacleo.runtime.model_files import FORMAT_VERSION, folder_version, read_files
from metacleo.runtime.stored_model import StoredModel

if TYPE_CHECKING:
    from metacleo.ensembles.winners.winner import Winner


def load_winner(model_uri: str) -> Winner:
    """The winner in a folder, or at a URI that MLflow knows."""
    with model_folder(model_uri) as folder, _faults_of(model_uri):
        return _winner_in(folder)


def load_for_predicting(model_uri: str) -> StoredModel:
    """Unless the model is of an older format, this imports no training library."""
    with model_folder(model_uri) as folder, _faults_of(model_uri):
        if folder_version(folder) == FORMAT_VERSION:
            return StoredModel.from_files(read_files(folder))
        winner = _winner_in(folder)
        return StoredModel.of(winner.predictor, winner.summary.model_dump())


@contextmanager
def model_folder(model_uri: str) -> Iterator[Path]:
    if ":/" not in model_uri or Path(model_uri).is_dir():
        yield Path(model_uri).expanduser()
        return
    from metacleo.tracking.models.aliases import download_model  # a folder needs no MLflow

    with TemporaryDirectory() as folder:
        yield download_model(model_uri, folder)


def _winner_in(folder: Path) -> Winner:
    from metacleo.ensembles.winners.winner import Winner

    if folder_version(folder) == FORMAT_VERSION:
        return Winner.from_files(read_files(folder))
    from metacleo.migrations.winners import read_format_1

    return read_format_1(folder)


@contextmanager
def _faults_of(model_uri: str) -> Iterator[None]:
    try:
        yield
    except MetaCLEOError as error:
        raise MetaCLEOError(f"{model_uri}: {error}") from error.__cause__
