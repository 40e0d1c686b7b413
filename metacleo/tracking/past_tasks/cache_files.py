"""This machine's caches of a repository. They are Arrow files, which take no time to decode."""

import json
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
from mlflow.entities import Experiment
from platformdirs import user_cache_path

from metacleo.sources.places import writable
from metacleo.tracking.store import Store

# What reading a missing, damaged or outdated cache can raise.
UNREADABLE = (OSError, ValueError, KeyError, TypeError, pa.ArrowException)
_FACTS = b"metacleo"


def cache_file(store: Store, experiment: Experiment, what: Literal["tasks", "results"]) -> Path:
    """A store that was made anew gets another file."""
    identity = f"{store.uri} {experiment.experiment_id} {experiment.creation_time}"
    name = sha256(identity.encode()).hexdigest()[:24]
    return user_cache_path("metacleo") / "repositories" / f"{name}-{what}.arrow"


def forget_caches(store: Store, experiment: Experiment) -> None:
    cache_file(store, experiment, "tasks").unlink(missing_ok=True)
    cache_file(store, experiment, "results").unlink(missing_ok=True)


def write_cache(path: Path, frame: pd.DataFrame, facts: Mapping[str, Any]) -> None:
    """If it can: without a cache, reading is only slower."""
    table = pa.Table.from_pandas(frame)
    table = table.replace_schema_metadata(table.schema.metadata | {_FACTS: json.dumps(facts)})
    with (
        suppress(ValueError),
        writable(path) as draft,
        draft.open("wb") as file,
        pa.ipc.new_file(file, table.schema) as writer,
    ):
        writer.write_table(table)


def read_cache(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    table = pa.ipc.open_file(path.read_bytes()).read_all()
    table.validate(full=True)
    return table.to_pandas(), json.loads(table.schema.metadata[_FACTS])
