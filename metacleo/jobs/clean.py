"""The clean job: removes old suggestions that no registered version needs."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from metacleo.errors import MetaCLEOError
from metacleo.options import Progress, no_progress
from metacleo.tracking.calls import mlflow_calls
from metacleo.tracking.failures import NotAllowed
from metacleo.tracking.runs import is_deleted
from metacleo.tracking.store import Store, existing_store
from metacleo.tracking.suggestions.cleaning import OldSuggestion, old_suggestions, registered_ids

_SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_REGISTRY_SECONDS = 2  # for so long, one reading of the registry counts as current


@dataclass(frozen=True)
class Removal:
    """A suggestion that goes. It has no name if `mlflow gc` has purged its run."""

    run_id: str
    name: str
    date: str
    runs: int
    models: int
    bytes: int


@dataclass
class Cleaning:
    removed: bool  # or else only listed
    suggestions: list[Removal] = field(default_factory=list)
    bytes: int = 0
    kept: dict[str, str] = field(default_factory=dict)  # why, by the run id of an old suggestion


def clean(
    older_than: str,
    *,
    yes: bool = False,
    experiment: str | None = None,
    progress: Progress = no_progress,
) -> Cleaning:
    """Lists the suggestions that ended before an age such as `90d`, and with `yes` removes them."""
    before, store = time.time() - _seconds(older_than), existing_store()
    old = [
        one
        for key in _experiments(store, experiment)
        for one in old_suggestions(store, key, before)
    ]
    result = Cleaning(removed=yes)
    for done, (one, registered) in enumerate(zip(old, _registry_readings(store), strict=False)):
        progress("Removing suggestions" if yes else "Measuring suggestions", done, len(old))
        if one.ids & registered:
            result.kept[one.run_id] = "a registered version needs it"
        elif one.is_shared:
            result.kept[one.run_id] = "it holds a run or model that is not metacleo's"
        else:
            try:
                _remove(store, one, result)
            except NotAllowed:
                result.kept[one.run_id] = "you may not delete it"
    return result


def _seconds(age: str) -> float:
    if not (parts := re.fullmatch(r"(\d{1,6}) ?([hdwy])", age.strip().lower())):
        raise MetaCLEOError(
            f"{age!r} is no age. Give hours, days, weeks or years, as in 12h, 90d, 8w or 1y."
        )
    return int(parts[1]) * _SECONDS[parts[2]]


@mlflow_calls()
def _experiments(store: Store, name: str | None) -> list[str]:
    if name is None:
        return store.experiments()
    if not (found := store.find_experiment(name)):
        raise MetaCLEOError(f"There is no MLflow experiment {name!r}.")
    return [found.experiment_id]


def _registry_readings(store: Store) -> Iterator[set[str]]:
    """A colleague may register an old run while we clean."""
    while True:
        ids, read = registered_ids(store), time.monotonic()
        yield ids
        while time.monotonic() - read < _REGISTRY_SECONDS:
            yield ids


@mlflow_calls()
def _remove(store: Store, one: OldSuggestion, result: Cleaning) -> None:
    erasure, size = one.erasure, one.erasure.size(store)
    if not (size or erasure.models) and all(map(is_deleted, erasure.runs)):
        return  # only `mlflow gc` can do more
    if result.removed:
        erasure.carry_out(store)
    date = datetime.fromtimestamp(one.ended, UTC).date().isoformat()
    counts = len(erasure.runs), len(erasure.models)
    result.suggestions.append(Removal(one.run_id, one.name, date, *counts, size))
    result.bytes += size
