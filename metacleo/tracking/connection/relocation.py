"""Keeps the artifacts of a SQLite store beside it, also after its folder was moved or copied.

MLflow stores absolute paths and has no call that changes one, so this edits its tables.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote, unquote
from urllib.request import url2pathname

_EXPERIMENTS = ("experiments", "artifact_location")
_FILES = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)
_ROOT, _OURS = "/mlruns/", "metacleo"


def artifact_root(database: Path) -> str:
    """Where our experiments keep their artifacts."""
    return _location(database.parent / "mlruns" / _OURS)


def settle_default_experiment(draft: Path, database: Path) -> None:
    """Of a new store. MLflow would put its artifacts in whichever folder is the current one."""
    with closing(sqlite3.connect(draft)) as store, store:
        location = _location(database.parent / "mlruns" / "0")
        store.execute("update experiments set artifact_location = ?", (location,))


def relocate(database: Path) -> None:
    """A store that cannot be written keeps its paths."""
    here = database.parent / "mlruns"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(database)) as store, store:
        experiments = list(_elsewhere(store, here, *_EXPERIMENTS))
        former = {root for _, root, tail in experiments if tail == _OURS}
        for old, root, tail in experiments:
            if root in former or ((here / tail).exists() and not _path(old).exists()):
                _update(store, *_EXPERIMENTS, {old: here / tail})
        for table, column in _FILES:
            moves = {
                old: here / tail
                for old, root, tail in _elsewhere(store, here, table, column)
                if _belongs_at(old, here / tail, root in former)
            }
            _update(store, table, column, moves)


def _belongs_at(old: str, new: Path, is_from_former_place: bool) -> bool:
    """Files that stayed behind, when only the database was moved, are still read from there."""
    if old == new.as_posix() and _path(old).exists() and not new.exists():
        new.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(_path(old), new)  # MLflow took a %20 in the folder's name for a space
    return new.exists() or (is_from_former_place and not _path(old).exists())


def _elsewhere(
    store: sqlite3.Connection, here: Path, table: str, column: str
) -> Iterator[tuple[str, str, str]]:
    """Local paths in another `mlruns` folder: whole, before that name and after it."""
    where = f"instr({column}, ?) != 1 and instr({column}, ?)"
    rows = store.execute(
        f"select {column} from {table} where {where}", (f"{_location(here)}/", _ROOT)
    )
    for (old,) in rows.fetchall():
        if old.startswith(("/", "file:")):
            root, _, tail = old.rpartition(_ROOT)
            yield old, root, unquote(tail)


def _update(store: sqlite3.Connection, table: str, column: str, moves: dict[str, Path]) -> None:
    """In one pass over the table, which has no index on the column."""
    if moves:
        store.create_function(
            "moved", 1, lambda old: _location(moves[old]) if old in moves else old
        )
        store.execute(f"update {table} set {column} = moved({column})")


def _location(path: Path) -> str:
    """MLflow reads even a plain path as a URI, but in 3.16 cannot load a model from every URI."""
    return path.as_uri() if set(str(path)) & set("%#?\\") else str(path)


def _path(location: str) -> Path:
    return Path(url2pathname(quote(location.removeprefix("file:"), safe="/%:")))
