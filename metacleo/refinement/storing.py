"""Between Optuna's studies and their records."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from metacleo.errors import MetaCLEOError, without_secrets
from metacleo.refinement.journal import State, StudyRecord, TrialRecord
from metacleo.switches import SharedSwitch

_STATES: dict[State, TrialState] = {
    "complete": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}
_ATTRIBUTES = ("member", "objective", "score", "figures")
_ATTEMPTS = 12  # one for each of Optuna's tables


def open_storage(storage: Any) -> BaseStorage | None:
    """From a storage, the URL of a database or the path of a journal file."""
    if storage is None or isinstance(storage, BaseStorage):
        return storage
    if not isinstance(storage, str | os.PathLike):
        raise MetaCLEOError(
            f"The option storage takes an Optuna storage, a URL or a path, not a {type(storage)}."
        )
    place = os.fspath(storage)
    try:
        return _database(place) if "://" in place else _journal_file(place)
    except (SQLAlchemyError, ImportError, OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "orig", None) or error.__cause__ or error
        told = f"The Optuna storage {place} cannot be opened: {str(cause).splitlines()[0]}"
        raise MetaCLEOError(without_secrets(told)) from None


def _database(url: str) -> BaseStorage:
    for _ in range(_ATTEMPTS):
        try:
            return RDBStorage(url)
        except DBAPIError as error:  # another process may be making the tables just now
            if not any(word in str(error.orig) for word in ("already exists", "UNIQUE")):
                raise
    return RDBStorage(url)


def _journal_file(path: str) -> BaseStorage:
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            if file.read(10) not in (b"", b'{"op_code"'):
                raise ValueError("it is no journal file. For a database, write sqlite:///PATH.")
    return JournalStorage(JournalFileBackend(path))


def restored(record: StudyRecord, storage: Any = None) -> optuna.Study:
    """The study of that name in `storage`. If it has no trials there, it gets the record's."""
    with quiet():
        study = optuna.create_study(
            storage=open_storage(storage),
            study_name=record.name,
            direction=record.direction,
            load_if_exists=True,
        )
    for key in record.attributes.keys() - study.user_attrs.keys():
        study.set_user_attr(key, record.attributes[key])
    if not study.get_trials(deepcopy=False):
        study.add_trials(map(_frozen, record.trials))
    return study


def study_record(study: optuna.Study) -> StudyRecord:
    finished = study.get_trials(deepcopy=False, states=tuple(_STATES.values()))
    return StudyRecord(
        name=study.study_name,
        direction="maximize" if study.direction == StudyDirection.MAXIMIZE else "minimize",
        attributes=study.user_attrs,
        trials=[trial_record(trial) for trial in finished],
    )


def trial_record(trial: FrozenTrial, best_value: float | None = None) -> TrialRecord:
    return TrialRecord(
        number=trial.number,
        state=next(name for name, state in _STATES.items() if state == trial.state),
        params=trial.params,
        distributions={key: distribution_to_json(d) for key, d in trial.distributions.items()},
        value=trial.value if trial.state == TrialState.COMPLETE else None,
        best_value=best_value,
        intermediate_values=trial.intermediate_values,
        started=trial.datetime_start,
        finished=trial.datetime_complete,
        **{key: value for key, value in trial.user_attrs.items() if key in _ATTRIBUTES},
    )


def _frozen(record: TrialRecord) -> FrozenTrial:
    distributions = {key: json_to_distribution(d) for key, d in record.distributions.items()}
    lacks_value = record.state == "complete" and record.value is None  # as in format 1
    trial = optuna.trial.create_trial(
        state=_STATES["pruned" if lacks_value else record.state],
        value=record.value,
        params={key: record.params[key] for key in distributions},
        distributions=distributions,
        user_attrs=record.model_dump(include=set(_ATTRIBUTES), exclude_none=True),
        intermediate_values=record.intermediate_values,
    )
    if record.started and record.finished:
        trial.datetime_start, trial.datetime_complete = record.started, record.finished
    return trial


@SharedSwitch
@contextmanager
def quiet() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
