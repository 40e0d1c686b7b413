"""The settings under which MLflow is called. It takes them from the environment only."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import mlflow
from sqlalchemy import URL

from metacleo.switches import SharedSwitch
from metacleo.tracking.failures import StoreFailure, worded_failures

_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its own 7 wait four minutes for a dead server
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_UV_AUTO_DETECT": "false",  # a uv.lock nearby would replace a model's requirements
}
_STORE = "MLFLOW_TRACKING_URI"
_added: dict[str, str] = {}  # those that are in the environment now, and are not the user's


def tracking_uri() -> str:
    """The user's, or else `mlflow.db` here.

    MLflow's own default would prefer an old file store, and in 3.16 misspells a path with a space.
    """
    if mlflow.is_tracking_uri_set():
        return mlflow.get_tracking_uri()
    return str(URL.create("sqlite", database=Path("mlflow.db").absolute().as_posix()))


@contextmanager
def mlflow_calls(in_users_store: bool = False) -> Iterator[None]:
    """Our settings, except where the user has set a value, and failures worded for a user."""
    with (
        _shared_settings(),
        nullcontext() if in_users_store else _shared_store(),
        worded_failures(),
    ):
        yield


@contextmanager
def if_possible() -> Iterator[None]:
    """For tidying up, where an earlier failure is the one to tell."""
    with suppress(StoreFailure), mlflow_calls():
        yield


def users_setting(name: str) -> str | None:
    """The value of an environment variable, unless it is ours. Ask within `mlflow_calls`."""
    value = os.environ.get(name)
    return None if value == _added.get(name) else value


@contextmanager
def _in_environment(settings: dict[str, str]) -> Iterator[None]:
    added = {name: value for name, value in settings.items() if name not in os.environ}
    _added.update(added)
    os.environ.update(added)
    try:
        yield
    finally:
        for name, value in added.items():
            if os.environ.get(name) == value:
                del os.environ[name]
            del _added[name]


def _our_store() -> dict[str, str]:
    """To resolve a `models:` URI, MLflow asks its default store, whichever client was called."""
    return {} if (uri := tracking_uri()) == mlflow.get_tracking_uri() else {_STORE: uri}


_shared_settings = SharedSwitch(lambda: _in_environment(_SETTINGS))
_shared_store = SharedSwitch(lambda: _in_environment(_our_store()))
