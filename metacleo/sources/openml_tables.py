"""Tables of OpenML: `openml:task/ID` and `openml:data/ID`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
import pandas as pd
from filelock import FileLock

from metacleo.errors import MetaCLEOError
from metacleo.sources.source_table import SourceTable, read_cached, write_cached

SCHEME = "openml:"
PART = "openml part"  # a column of our copy of a task
TRAINING, TEST = 1, 2
_FACTS = ("name", "credit", "target")
_ADDRESS = re.compile(r"openml:(task|data)/([0-9]{1,9})", re.IGNORECASE)


def openml_table(address: str) -> SourceTable:
    """Without its id and ignored columns. A task's first split is in the column `PART`."""
    if not (found := _ADDRESS.fullmatch(address.strip())):
        raise MetaCLEOError("An OpenML address has the form openml:task/31 or openml:data/31.")
    import openml  # it takes seconds, and creates folders

    kind, number = found[1].lower(), int(found[2])
    # Our own copy, since openml deletes what it has cached whenever a call fails.
    copy = Path(openml.config.get_cache_directory(), "metacleo", f"{kind}-{number}.parquet")
    try:
        with FileLock(copy.with_name("lock")):
            if not copy.exists():
                table = _task(openml, number) if kind == "task" else _data(openml, number)
                facts = {fact: getattr(table, fact) for fact in _FACTS}
                write_cached(draft := copy.with_suffix(".part"), table.frame, facts)
                draft.replace(copy)
        frame, facts = read_cached(copy)
        return SourceTable(frame, **{fact: facts[fact] for fact in _FACTS if fact in facts})
    except MetaCLEOError:
        raise
    except (
        openml.exceptions.PyOpenMLError,
        # What openml lets through from a dead server, a damaged answer or an unknown sort of task.
        OSError,
        ExpatError,
        LookupError,
        ValueError,
        NotImplementedError,
    ) as error:
        cause = " ".join(str(error).split())[:300]
        raise MetaCLEOError(f"OpenML did not deliver it: {cause}") from None


def _task(openml: Any, number: int) -> SourceTable:
    task = openml.tasks.get_task(number)
    if not isinstance(task, openml.tasks.OpenMLClassificationTask):
        raise MetaCLEOError(f"This task is {task.task_type}, not classification.")
    table = _data(openml, task.dataset_id)
    training, test = task.get_train_test_split_indices(fold=0, repeat=0)
    part = np.zeros(len(table.frame), np.int8)
    part[training], part[test] = TRAINING, TEST
    return replace(table, frame=table.frame.assign(**{PART: part}), target=task.target_name)


def _data(openml: Any, number: int) -> SourceTable:
    dataset = openml.datasets.get_dataset(number)
    frame, *_ = dataset.get_data(dataset_format="dataframe")
    frame = pd.DataFrame({name: _plain(column) for name, column in frame.items()})
    creators = [dataset.creator] if isinstance(dataset.creator, str) else dataset.creator or []
    target = dataset.default_target_attribute
    return SourceTable(
        frame.reset_index(drop=True),
        name=dataset.name,
        credit=", ".join(creators)[:300],
        target=target if target in frame else None,
    )


def _plain(column: pd.Series) -> pd.Series:
    """The same types whether OpenML sent ARFF or Parquet."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    return column.astype("int64") if column.dtype == "uint8" else column
