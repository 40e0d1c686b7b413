"""The settings under which MLflow is called, and its failures worded for a user."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from boto3.exceptions import Boto3Error
from botocore.exceptions import BotoCoreError, ClientError
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError, StatementError

from metacleo.errors import MetaCLEOError, without_secrets

_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its own 7 wait four minutes for a dead server
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_UV_AUTO_DETECT": "false",  # a uv.lock nearby would replace a model's requirements
}
_FAILURES = (MlflowException, SQLAlchemyError, OSError, Boto3Error, BotoCoreError, ClientError)
_LONGEST_CAUSE = 600


class StoreFailure(MetaCLEOError):
    """The store or its artifacts could not be reached, read or written."""


class NotAllowed(StoreFailure):
    """The server knows the user, who lacks a permission."""


class Missing(StoreFailure):
    """The store has no such run, model or experiment."""


@contextmanager
def mlflow_calls(**settings: str) -> Iterator[None]:
    """MLflow takes settings from the environment only. A value that the user has set wins."""
    added = {k: value for k, value in (_SETTINGS | settings).items() if k not in os.environ}
    os.environ.update(added)
    try:
        yield
    except _FAILURES as error:
        raise _worded(error) from None  # its traceback may quote a login
    finally:
        for name in added:
            os.environ.pop(name, None)


@contextmanager
def if_possible() -> Iterator[None]:
    """For tidying up, where an earlier failure is the one to tell."""
    with suppress(StoreFailure), mlflow_calls():
        yield


def _worded(error: Exception) -> StoreFailure:
    code = getattr(error, "error_code", None)
    if code in ("UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED"):
        return StoreFailure(
            "The MLflow server refused the login. Set MLFLOW_TRACKING_USERNAME and "
            "MLFLOW_TRACKING_PASSWORD."
        )
    cause = " ".join(str(error.orig if isinstance(error, StatementError) else error).split())
    kind = {"PERMISSION_DENIED": NotAllowed, "RESOURCE_DOES_NOT_EXIST": Missing}.get(str(code))
    whole = without_secrets(cause)  # cut only once a login is out of it
    return (kind or StoreFailure)(f"MLflow failed: {whole[:_LONGEST_CAUSE].rstrip('.')}.")
