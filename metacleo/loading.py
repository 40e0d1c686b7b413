"""Opening a stored winner. Nothing in its folder is imported or executed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from metacleo.ensembles.winner import Winner
from metacleo.errors import MetaCLEOError
from metacleo.runtime.model_files import FORMAT_VERSION, folder_version, read_files


def load_winner(model_uri: str) -> Winner:
    """The winner in a folder, or at a URI that MLflow knows."""
    with model_folder(model_uri) as folder:
        try:
            if folder_version(folder) == FORMAT_VERSION:
                return Winner.from_files(read_files(folder))
            from metacleo.migrations.winners import read_format_1

            return read_format_1(folder)
        except MetaCLEOError as error:
            raise MetaCLEOError(f"{model_uri}: {error}") from error.__cause__


@contextmanager
def model_folder(model_uri: str) -> Iterator[Path]:
    if ":/" not in model_uri or Path(model_uri).is_dir():
        yield Path(model_uri).expanduser()
        return
    from metacleo.tracking.models.aliases import winners_uri  # a folder needs no MLflow
    from metacleo.tracking.models.winners import download_model

    with TemporaryDirectory() as folder:
        yield download_model(winners_uri(model_uri), folder)
