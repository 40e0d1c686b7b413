"""Tables of OpenML: `openml:task/ID` and `openml:data/ID`."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from metacleo.errors import MetaCLEOError
from metacleo.sources.formats.columnar import read_parquet
from metacleo.sources.formats.statistical import read_arff
from metacleo.sources.frames import EXACT_FLOATS
from metacleo.sources.places import writable
from metacleo.sources.source_table import SourceTable, read_cached, write_cached

if TYPE_CHECKING:
    from metacleo.sources.remote.openml_api import Server

SCHEME = "openml:"
PART = "openml part"  # a column of our copy of a task
TRAINING, TEST = 1, 2
_FACTS = ("name", "credit", "target", "labels")
_ADDRESS = re.compile(r"openml:(task|data)/([0-9]{1,9})", re.IGNORECASE)
_SUPERVISED = {"1", "2", "3"}  # the types of task: classification, regression, learning curve


def openml_table(address: str) -> SourceTable:
    """Without its id and ignored columns. A task's first split is in the column `PART`."""
    if not (found := _ADDRESS.fullmatch(address.strip())):
        raise MetaCLEOError("An OpenML address has the form openml:task/31 or openml:data/31.")
    from openml import config  # it takes seconds, and creates folders

    from metacleo.sources.remote.openml_api import Server

    kind, number = found[1].lower(), int(found[2])
    copy = Path(config.get_cache_directory(), "metacleo", f"{kind}-{number}.parquet")
    if not copy.exists():
        server = Server(config.server, config.apikey, config.connection_n_retries)
        table = _task(server, number) if kind == "task" else _data(server, str(number))
        with writable(copy) as draft:
            write_cached(draft, table.frame, {fact: getattr(table, fact) for fact in _FACTS})
    try:
        frame, facts = read_cached(copy)
    except (OSError, ValueError) as error:
        raise MetaCLEOError(f"Its copy {str(copy)!r} is damaged. Delete it.") from error
    return SourceTable(frame, **{fact: facts[fact] for fact in _FACTS if fact in facts})


def _task(server: Server, number: int) -> SourceTable:
    task = server.describe(f"task/{number}")
    if task.one("task_type_id") not in _SUPERVISED:
        raise MetaCLEOError(
            f"This task is {task.one('task_type')}, not classification or regression."
        )
    table = _data(server, task.one("data_set_id"))
    splits = _arff(server.fetch(task.one("data_splits_url")))
    part = np.zeros(len(table.frame), np.int8)
    try:
        first = splits[(splits.filter(["repeat", "fold", "sample"]) == 0).all(axis="columns")]
        part[first["rowid"].astype(int)] = np.where(first["type"] == "TEST", TEST, TRAINING)
    except LookupError, ValueError:
        raise MetaCLEOError("The task's split does not fit its table.") from None
    frame = table.frame.assign(**{PART: part})
    return replace(table, frame=frame, target=task.one("target_feature"))


def _data(server: Server, number: str) -> SourceTable:
    about, frame = server.describe(f"data/{number}"), None
    for url in about.all("parquet_url"):
        with suppress(MetaCLEOError):  # many tables name a Parquet file that was never made
            frame = read_parquet(server.fetch(url)).frame
    if frame is None:
        frame = _arff(server.fetch(about.one("url"), *about.all("md5_checksum")))
    unused = _columns(about.all("row_id_attribute") + about.all("ignore_attribute"), frame)
    frame = pd.DataFrame({name: _plain(frame[name]) for name in frame if name not in unused})
    labels = _columns(about.all("default_target_attribute"), frame)
    return SourceTable(
        frame,
        name=about.one("name"),
        credit=", ".join(about.all("creator"))[:300],
        target=labels[0] if len(labels) == 1 else None,
        labels=labels,
    )


def _columns(entries: list[str], frame: pd.DataFrame) -> list[str]:
    """An entry may list several, with commas."""
    names = (n for entry in entries for n in ([entry] if entry in frame else entry.split(",")))
    return [name for name in map(str.strip, names) if name in frame]


def _arff(content: bytes) -> pd.DataFrame:
    return read_arff(content.decode(errors="replace").encode()).frame


def _plain(column: pd.Series) -> pd.Series:
    """The same types whether OpenML sent ARFF or Parquet. Nominal values have no order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.as_unordered()
    is_whole = (
        column.dtype.kind in "uf" and ((column % 1 == 0) & (column.abs() < EXACT_FLOATS)).all()
    )
    return column.astype("int64") if is_whole else column
