"""Tables of OpenML: `openml:task/ID` and `openml:data/ID`."""

import re
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
import pandas as pd
from filelock import FileLock

from metacleo.errors import MetaCLEOError

SCHEME = "openml:"
PART = "openml part"  # a column of our copy of a task
TRAINING, TEST = 1, 2
_ADDRESS = re.compile(r"openml:(task|data)/([0-9]{1,9})", re.IGNORECASE)


def openml_table(address: str) -> pd.DataFrame:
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
                frame = _task(openml, number) if kind == "task" else _data(openml, number)
                frame.to_parquet(draft := copy.with_suffix(".part"))
                draft.replace(copy)
        return pd.read_parquet(copy)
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


def _task(openml: Any, number: int) -> pd.DataFrame:
    task = openml.tasks.get_task(number)
    if not isinstance(task, openml.tasks.OpenMLClassificationTask):
        raise MetaCLEOError(f"This task is {task.task_type}, not classification.")
    frame = _data(openml, task.dataset_id)
    training, test = task.get_train_test_split_indices(fold=0, repeat=0)
    part = np.zeros(len(frame), np.int8)
    part[training], part[test] = TRAINING, TEST
    frame.attrs["target"] = task.target_name
    return frame.assign(**{PART: part})


def _data(openml: Any, number: int) -> pd.DataFrame:
    dataset = openml.datasets.get_dataset(number)
    frame, *_ = dataset.get_data(dataset_format="dataframe")
    frame = pd.DataFrame({name: _plain(column) for name, column in frame.items()})
    creators = [dataset.creator] if isinstance(dataset.creator, str) else dataset.creator or []
    frame.attrs = {"name": dataset.name, "credit": ", ".join(creators)[:300]}
    if dataset.default_target_attribute in frame:
        frame.attrs["target"] = dataset.default_target_attribute
    return frame.reset_index(drop=True)


def _plain(column: pd.Series) -> pd.Series:
    """The same types whether OpenML sent ARFF or Parquet."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    return column.astype("int64") if column.dtype == "uint8" else column
