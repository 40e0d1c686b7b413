"""Members' results, read from tasks' runs. A finished run keeps its files, so they are cached."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from metacleo.repository.catalogue import Catalogue
from metacleo.repository.records import GRAMS, PER_MEMBER, PoolResults, TaskSummary
from metacleo.repository.task_results import TaskResults
from metacleo.tracking.past_tasks.cache_files import UNREADABLE, read_cache, write_cache
from metacleo.tracking.past_tasks.task_runs import POOL_FILE
from metacleo.tracking.store import Store
from metacleo.training.shape import Shape

_MOST_CACHED = 1000
_DOWNLOADS_AT_ONCE = 8
_COLUMNS = ["members", "sizes", "numbers", "grams"]


def read_results(store: Store, cache: Path, tasks: Catalogue) -> dict[str, TaskResults | None]:
    """By run id, for tasks of the index. None if the file is missing or damaged."""
    summaries = dict(zip(tasks.rows.index.tolist(), tasks, strict=True))
    packed, found = _cached(cache, summaries)
    new = [run_id for run_id in summaries if run_id not in found]
    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as threads:
        roots = tasks.rows.artifacts[new].tolist()
        read = threads.map(partial(_download, store), map(summaries.get, new), roots)
        sound = {run_id: results for run_id, results in zip(new, read, strict=True) if results}
    if sound:
        rows = pd.DataFrame([*map(_packed, sound.values())], list(sound), _COLUMNS)
        is_used = packed.index.isin(found)
        kept = pd.concat([packed[~is_used], packed[is_used], rows]).tail(_MOST_CACHED)
        write_cache(cache, kept, {})
    return dict.fromkeys(summaries) | found | sound


def _download(store: Store, task: TaskSummary, root: str) -> TaskResults | None:
    with suppress(ValidationError):
        return TaskResults.of(
            task, PoolResults.model_validate_json(store.read_file(root, POOL_FILE))
        )
    return None


def _cached(
    cache: Path, wanted: dict[str, TaskSummary]
) -> tuple[pd.DataFrame, dict[str, TaskResults]]:
    """All that the cache holds, and the wanted results among it. Nothing if it is damaged."""
    with suppress(*UNREADABLE):
        packed = read_cache(cache)[0][_COLUMNS]
        rows = packed[packed.index.isin(wanted)].itertuples()
        return packed, {run_id: _unpacked(wanted[run_id], *row) for run_id, *row in rows}
    return pd.DataFrame(columns=_COLUMNS), {}


def _packed(results: TaskResults) -> tuple[str, bytes, bytes, bytes]:
    sizes = np.array(results.shape, float).tobytes()
    return "\n".join(results.keys), sizes, results.values.tobytes(), results.grams.tobytes()


def _unpacked(
    task: TaskSummary, members: str, sizes: bytes, numbers: bytes, grams: bytes
) -> TaskResults:
    keys = tuple(members.splitlines())
    return TaskResults(
        task,
        keys,
        Shape(*np.frombuffer(sizes).tolist()),
        np.frombuffer(numbers, np.float32).reshape(len(PER_MEMBER), len(keys)),
        np.frombuffer(grams, np.float32).reshape(len(GRAMS), len(keys), len(keys)),
    )
