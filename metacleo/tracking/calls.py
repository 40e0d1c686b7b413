"""The settings under which MLflow is called. It takes them from the environment only."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from metacleo.switches import SharedSwitch
from metacleo.tracking.failures import StoreFailure, worded_failures

_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its own 7 wait four minutes for a dead server
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_UV_AUTO_DETECT": "false",  # a uv.lock nearby would replace a model's requirements
}
_added: dict[str, str] = {}  # those that are in the environment now, and are not the user's


@contextmanager
def mlflow_calls() -> Iterator[None]:
    """Our settings, except where the user has set a value, and failures worded for a user."""
    with _shared_settings(), worded_failures():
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
def _settings() -> Iterator[None]:
    _added.update({name: value for name, value in _SETTINGS.items() if name not in os.environ})
    os.environ.update(_added)
    try:
        yield
    finally:
        for name, value in _added.items():
            if os.environ.get(name) == value:
                del os.environ[name]
        _added.clear()


_shared_settings = SharedSwitch(_settings)
