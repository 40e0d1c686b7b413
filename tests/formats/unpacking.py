"""Unpacks what commit e5f8955 stored. `write_e5f8955.py` says what that is."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

ARCHIVE = Path(__file__).with_name("e5f8955.tar.xz")
PLACEHOLDER = "/STORE"
# MLflow keeps absolute locations in these columns, by table.
LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def unpack(folder):
    """Makes `folder` a working store, with the samples and their `index.json` beside it."""
    folder = Path(folder).resolve()
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    with closing(sqlite3.connect(folder / "mlflow.db")) as database, database:
        for table, column in LOCATIONS.items():
            update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
            database.execute(update, (PLACEHOLDER, folder.as_posix()))
